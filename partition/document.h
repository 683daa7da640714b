/* What bline stores beside its outputs (checkpoints, intent records, stamps) is JSON in one envelope: its
 * kind, the version of its format, its body and a checksum of the body. */
#pragma once

#include <jansson.h>

#include "engine/base/checksum.h"
#include "engine/base/decimal.h"
#include "engine/base/error.h"
#include "engine/base/memory.h"

/* Jansson returns NULL only when memory runs out, once text is known to be valid. */
#define BL_PACK(...) ((json_t *)bl_allocated(json_pack(__VA_ARGS__)))

typedef struct {
    const char *name;
    int format;
    bool is_shared; /* It holds no figures, and other users must be able to read it. */
} bl_document_kind;

typedef enum {
    BL_DOCUMENT_MISSING,
    BL_DOCUMENT_WHOLE,
    BL_DOCUMENT_DAMAGED,
    BL_DOCUMENT_NEWER
} bl_document_state;

void bl_document_format(bl_buffer *text, bl_document_kind kind, json_t *body);
/* Makes a new file, private unless its kind is shared, or leaves none. */
bool bl_document_write(const char *path, bl_document_kind kind, json_t *body, bool is_durable,
                       bl_error *error);
/* Fails only if the file cannot be read. `body` is NULL unless it is whole; release it with json_decref. */
bool bl_document_read(const char *path, bl_document_kind kind, bl_document_state *state, json_t **body,
                      bl_error *error);

/* Text for people. Bytes that are not UTF-8 become U+FFFD, and NULL gives null. */
json_t *bl_json_text(const char *text);
/* Any bytes, such as a path's, kept exactly: those that are not printable ASCII become %XX. */
json_t *bl_json_exact(const char *bytes);
const char *bl_json_exact_value(bl_arena *arena, const json_t *json);
json_t *bl_json_count(uint64_t count);
uint64_t bl_json_count_value(const json_t *json);
json_t *bl_json_amount(const mpz_t units, int scale);
json_t *bl_json_checksum(bl_checksum checksum);
bl_checksum bl_json_checksum_value(const json_t *json);

/* A member's value; empty, 0 or false if there is none. */
const char *bl_json_text_of(const json_t *object, const char *key);
uint64_t bl_json_count_of(const json_t *object, const char *key);
bool bl_json_is_true(const json_t *object, const char *key);
