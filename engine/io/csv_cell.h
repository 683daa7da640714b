/* Writes one cell of a CSV file. Texts are UTF-8. */
#pragma once

#include "engine/base/memory.h"

typedef enum {
    BL_CELL_EXACT,
    /* An apostrophe goes before what a spreadsheet would run or make a number or a date of, and before an
     * apostrophe, so that a reader can take one off. */
    BL_CELL_AS_TEXT,
    BL_CELL_UNCHANGED, /* The same, but a number stays one if a spreadsheet would keep its digits. */
} bl_cell_style;

/* For a number that a spreadsheet would round, the style that makes it text. */
bl_cell_style bl_csv_number_style(const uint8_t *text, size_t size);

/* Quotes the text if it must. Takes at most 2 * size + 3 bytes, and returns their end. */
uint8_t *bl_csv_write_cell(uint8_t *out, const uint8_t *text, size_t size, char delimiter,
                           bl_cell_style style);

/* For reports that people open: appends a comma and a cell that a spreadsheet neither runs nor changes. */
void bl_csv_add_cell(bl_buffer *csv, const char *text);
