/* From the text of one value to its field's bytes. Nothing is ever cut or rounded. */
#pragma once

#include "engine/io/text/numeral.h"
#include "engine/io/text/plan.h"

typedef enum {
    BL_MISSING, /* The row or the object has no place for it. */
    BL_EMPTY,   /* An empty cell, or null. */
    BL_GIVEN,
} bl_giving;

typedef struct {
    const uint8_t *text; /* UTF-8, if the file is sound. */
    uint32_t size;
    bl_giving giving;
} bl_value;

/* One call of a format's `decode`. The format sets the first four. */
typedef struct {
    const bl_file *file;
    const bl_text_plan *plan;
    const bl_notation *notation;
    bl_error *error;

    bl_value *values; /* For each column. */
    bl_numeral numeral;
    bl_buffer scratch, wanted, merged, settled;
} bl_filler;

/* What messages call a column of this format. */
BL_INLINE const char *bl_filler_term(const bl_filler *f) {
    return f->notation->is_json ? "field" : "column";
}

/* Stores a value that is given, in a field that holds spaces. */
bool bl_store_value(bl_filler *f, const bl_column *column, const bl_value *value, uint8_t *bytes);
