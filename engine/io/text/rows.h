/* The frames of both text formats. Each is a row, with the blank rows before it. */
#pragma once

#include "engine/io/input.h"

/* The `format_state` of a text input starts with this. */
typedef struct {
    char terminator; /* LF, or CR where that is alone. */
    char delimiter;  /* 0 where rows have neither cells nor quoted line breaks. */
} bl_rows;

/* Skips a byte order mark, appends the next `size` bytes to `sample`, and sets the input's `line_end` and the
 * terminator by the first line. */
bool bl_rows_begin(bl_input *input, bl_rows *rows, size_t size, bl_buffer *sample, bl_error *error);
bool bl_rows_split(const bl_input *input, bl_splitting *s, bl_error *error);
uint32_t bl_rows_guess(const bl_input *input, const uint8_t *bytes, uint32_t size);

/* The line, from 1, of the first row at or after `offset` that is not blank. Reads the file up to there. */
uint64_t bl_rows_line_at(const bl_input *input, uint64_t offset);
