/* A YAML file as a tree that knows where each of its nodes was written. Scalars stay text: the reader of a
 * setting decides what "010" or "no" means. */
#pragma once

#include "engine/base/source.h"

typedef enum { BL_YAML_NOTHING, BL_YAML_TEXT, BL_YAML_LIST, BL_YAML_MAP } bl_yaml_kind;

typedef struct bl_yaml bl_yaml;

typedef struct {
    const bl_yaml *key; /* Text; NULL in a list. */
    const bl_yaml *value;
} bl_yaml_entry;

typedef BL_VECTOR(bl_yaml_entry) bl_yaml_entries;

struct bl_yaml {
    bl_yaml_kind kind;
    bl_position position;
    const char *text;
    bl_yaml_entries entries;
    const struct bl_yaml_span *span; /* Of text. */
};

/* Takes exactly one document, in which no map has two keys that are equal but for case. */
const bl_yaml *bl_yaml_parse(bl_arena *arena, const bl_source *source, bl_error *error);

/* NULL if the map lacks the key. */
const bl_yaml_entry *bl_yaml_find(const bl_yaml *map, const char *key);
/* NULL also if the key has no value. */
const bl_yaml *bl_yaml_get(const bl_yaml *map, const char *key);
/* `what` names the map in the error: "this step". */
const bl_yaml *bl_yaml_require(const bl_yaml *map, const char *key, const char *what, bl_error *error);
/* The items of a list. Any other node is a list of one, and NULL a list of none. */
bl_yaml_entries bl_yaml_items(bl_arena *arena, const bl_yaml *node);

/* `names` ends with NULL, or is NULL. */
bool bl_yaml_is_among(const char *name, const char *const *names);
bool bl_yaml_expect(const bl_yaml *node, bl_yaml_kind kind, const char *what, bl_error *error);
/* Expects a map with no keys but `keys`. Those among `unsupported`, which may be NULL, get their own error.
 * Both lists end with NULL. */
bool bl_yaml_expect_keys(const bl_yaml *node, const char *what, const char *const *keys,
                         const char *const *unsupported, bl_error *error);

/* Text with the line breaks that it has in the file, even where YAML folds them into spaces: positions then
 * stay true, and a COBOL comment ends where its writer saw it end. */
bool bl_yaml_source(bl_arena *arena, const bl_yaml *node, bl_source *source, bl_error *error);
