/* What both text formats work out once about a file: its columns and its characters. */
#pragma once

#include "engine/io/format.h"
#include "engine/record/cells.h"
#include "engine/record/kernels.h"

/* The kinds that have a fast way in and out. */
typedef enum { BL_COLUMN_TEXT, BL_COLUMN_NARROW, BL_COLUMN_OTHER } bl_column_kind;

#define BL_NO_SLOT UINT32_MAX

typedef struct {
    bl_cell cell;
    uint32_t size;
    bl_column_kind kind;
    uint32_t slot;  /* Its place among the numbers that are decoded by column, or BL_NO_SLOT. */
    bool is_usual;  /* Every record has it, and its bytes have no other meaning. */
    bl_range range; /* Of the units that a number may hold. */
} bl_column;

typedef struct {
    BL_VECTOR(bl_column) columns;
    uint32_t slots;
    bool varies; /* Some column is not usual. */
    const bl_kernels *kernels;
    size_t value_bytes_max; /* Of all columns, in either format. */

    const bl_encoding *encoding;
    uint8_t space;
    bool is_utf8;          /* Text is stored as it is written. */
    char to_utf8[256][4];  /* For each byte whose character is past ASCII; empty if it has none. */
    const uint16_t *bytes; /* For each UTF-16 unit, its byte plus one, or 0. */

    const uint8_t *blanks; /* For each form, a record of spaces and of the VALUE clauses of its FILLER. */
} bl_text_plan;

bool bl_text_plan_make(bl_arena *arena, const bl_file *file, bl_text_plan *plan, bl_error *error);

/* Whether its value is text, as opposed to a number. */
BL_INLINE bool bl_column_is_text(const bl_column *column) {
    return column->kind == BL_COLUMN_TEXT || column->cell.field->kind == BL_FIELD_NATIONAL;
}

/* Whether a record of this form has the column, if its tables are full. */
BL_INLINE bool bl_column_is_in(const bl_column *column, const bl_form *form) {
    return !column->cell.view || column->cell.view == form->view;
}

/* The innermost table around the column whose counter is bad, where the entries around that are in use. NULL
 * if there is none, or if the table is only one view of its bytes. */
const bl_entry_guard *bl_column_bad_counter(const bl_column *column, const bl_shape *shape,
                                            const uint8_t *record);
