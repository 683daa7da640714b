/* From the values of a row or an object to a record, for both text formats. */
#pragma once

#include "engine/io/text/store.h"

/* As `decode`. `parse` sets the filler's values from one row. Text that it must unescape goes to `room`,
 * which is as long as the row. */
size_t bl_fill_records(bl_filler *f, const bl_input *input, const uint8_t *bytes, const bl_frame *frames,
                       size_t count, uint8_t *records,
                       bool (*parse)(const bl_input *input, const uint8_t *row, const uint8_t *end,
                                     uint8_t *room, bl_value *values, bl_error *error));

/* Fails unless every field has a value that is not missing. Of views that redefine each other, one is enough.
 * Without a record, it asks only for what all records have. */
bool bl_fill_verify_complete(const bl_filler *f, const uint8_t *record);
