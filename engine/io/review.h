/* Reads records for people to look at, where one that contradicts its layout is marked and not refused. Such
 * a flaw is the whole record's: it is too short, has a bad counter, is of no type, or is a row of text that
 * cannot be stored. Any thread may read. */
#pragma once

#include "engine/io/input.h"
#include "engine/record/cells.h"

typedef struct {
    const bl_file *file;
    bl_cells cells;
    BL_VECTOR(struct bl_counter) counters;
} bl_review;

bl_review bl_review_make(bl_arena *arena, const bl_file *file);

/* Sets is_flawed[i] for each record. */
bool bl_review_read(const bl_review *review, const bl_input *input, uint64_t first, size_t count,
                    uint8_t *records, bool *is_flawed, bl_error *error);
/* Says what is wrong with a flawed record, as the error that a job would give. */
void bl_review_explain(const bl_review *review, const bl_input *input, uint64_t record, bl_error *flaw);
/* How many of a record's first bytes were stored, and are known to be at their fields' offsets. */
uint32_t bl_review_placed_bytes(const bl_review *review, const uint8_t *record, bool is_flawed);

/* The size of a file that can be opened again; 0 for a pipe or standard input. */
uint64_t bl_rereadable_bytes(const char *path);

/* False for the kinds of field that may hold any bytes. */
BL_INLINE bool bl_field_can_be_invalid(const bl_field *field) {
    return bl_field_holds_number(field) || field->kind == BL_FIELD_FLOAT || field->kind == BL_FIELD_NATIONAL;
}
bool bl_field_is_valid(const bl_encoding *encoding, const bl_field *field, const uint8_t *bytes);
/* Appends "X'001A5C' is invalid packed decimal: byte 2 holds the digit A". */
void bl_field_explain_invalid(bl_buffer *text, const bl_encoding *encoding, const bl_field *field,
                              const uint8_t *bytes);
