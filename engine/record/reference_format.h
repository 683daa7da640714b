/* Turns the lines of a copybook into text for the tokenizer: no margins, comments, continuations or listing
 * directives. Every token keeps its line and column. */
#pragma once

#include "engine/base/source.h"

typedef enum { BL_FIXED_FORMAT, BL_FREE_FORMAT } bl_reference_format;

typedef struct {
    bl_source source;
    /* How much the result looks like a copybook: lines that start an entry or a COPY, or end with a period.
     */
    size_t level_lines, period_lines;
    bool is_valid;
    bl_error error; /* Unless it is valid. */
} bl_reading;

/* `format` holds until a >>SOURCE directive names another. */
void bl_reference_format_read(bl_arena *arena, const bl_source *source, bl_reference_format format,
                              bl_reading *reading);
