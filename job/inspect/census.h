/* Counts the invalid values of each field in a file, and the bytes of text that tell encodings apart. */
#pragma once

#include "engine/io/review.h"

typedef struct {
    uint64_t count;
    uint64_t record;     /* The first, from 0. */
    const char *example; /* What is wrong there. */
} bl_fault_count;

typedef struct {
    const bl_cell *cell; /* Its first. All entries of a table count together. */
    bl_fault_count invalid;
} bl_field_census;

typedef struct {
    uint64_t counts[256];
    uint64_t within_words[256];
    uint64_t utf8_pairs; /* Bytes that start a UTF-8 character, and are followed as they should be. */
} bl_telling_bytes;

typedef struct {
    uint64_t records;
    uint64_t bad_records; /* With a flaw, or an invalid value that is not ambiguous. */
    bool is_end_bad[BL_ENDS];
    uint32_t shortest, longest;
    bl_fault_count flaws;
    BL_VECTOR(bl_field_census) fields;
    bl_telling_bytes telling;
    const uint8_t *telling_text; /* The first field with such a byte, or NULL. */
    uint32_t telling_size;
} bl_census;

/* Of the first `records`. `is_telling` has an entry for each byte, or is NULL. */
bool bl_census_take(bl_arena *arena, const bl_review *review, const bl_input *input, uint64_t records,
                    const bool *is_telling, bl_census *census, bl_error *error);
