/* Whole records of one file as those of another, which has the same fields in another encoding, dialect or
 * format. A record with a type is converted as its view. */
#pragma once

#include "engine/io/file.h"

typedef struct bl_conversion bl_conversion;

/* Whether they have the same fields, by the same names, and as many bytes after them. */
bool bl_files_correspond(const bl_file *a, const bl_file *b);
/* For files that correspond, or have one convention and length. `conversion` becomes NULL if their records
 * can be copied. */
bool bl_conversion_make(bl_arena *arena, const bl_file *from, const bl_file *to,
                        const bl_conversion **conversion, bl_error *error);
/* Returns the index of the first record that cannot be converted, or `count`. */
size_t bl_convert(const bl_conversion *conversion, const uint8_t *from, size_t count, uint8_t *to);
/* Fails with the reason for that record, without saying which it was. */
bool bl_conversion_fail(const bl_conversion *conversion, const uint8_t *record, bl_error *error);
