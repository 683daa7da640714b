/* Writes one cell of a CSV file. Texts are UTF-8. */
#pragma once

#include "engine/base/memory.h"

typedef enum {
    BL_CELL_EXACT,
    BL_CELL_NO_FORMULA, /* An apostrophe goes before what a spreadsheet would run. */
    /* Also before what it would make a number or a date of, and before an apostrophe, so that a reader can
     * take one off. */
    BL_CELL_AS_TEXT,
} bl_cell_style;

/* Quotes the text if it must. Takes at most 2 * size + 3 bytes, and returns their end. */
uint8_t *bl_csv_write_cell(uint8_t *out, const uint8_t *text, size_t size, char delimiter,
                           bl_cell_style style);

/* For reports that people open: appends a comma and a cell that is never a formula. */
void bl_csv_add_cell(bl_buffer *csv, const char *text);
