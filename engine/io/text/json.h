/* What the parts of the JSON Lines format share. */
#pragma once

#include "engine/io/text/names.h"
#include "engine/io/text/store.h"

typedef enum { BL_JSON_VALUE, BL_JSON_OBJECT, BL_JSON_ARRAY } bl_json_kind;

/* A record's object as a tree, with a node for each entry of each table. */
typedef struct bl_json_node bl_json_node;
struct bl_json_node {
    bl_json_kind kind;
    const bl_field *field; /* The named one that it is, or is an entry of. */
    const bl_field *view;  /* See bl_shape_view_of. */
    const char *name;      /* Of a member. */
    const char *key;       /* The same with its quotes and colon. */
    uint32_t key_size;
    uint32_t column;         /* Of a value. */
    const bl_field *table;   /* Of an array with DEPENDING ON. */
    uint32_t counter_offset; /* Of that table. */
    BL_VECTOR(bl_json_node *) children;
    bl_names names; /* Of an object's children. */
};

/* A file's `format_plan`. */
typedef struct {
    bl_text_plan text;
    bl_json_node root;
    size_t syntax_bytes;
} bl_json_plan;

/* The format's `plan` and `decode`. */
bool bl_json_plan_make(bl_arena *arena, bl_file *file, bl_error *error);
size_t bl_json_decode(const bl_input *input, const uint8_t *bytes, const bl_frame *frames, size_t count,
                      uint8_t *records, bl_error *error);
