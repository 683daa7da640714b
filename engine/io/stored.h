/* Between a record in memory and its bytes as they are stored, for the formats that hold those bytes. */
#pragma once

#include "engine/io/format.h"

/* A format's `decode`. Records are padded with spaces. */
size_t bl_stored_decode(const bl_input *input, const uint8_t *bytes, const bl_frame *frames, size_t count,
                        uint8_t *records, bl_error *error);
/* A format's `encode`, which calls its `frame`. A record keeps the length that it was read with, but for what
 * rules have added to it. A new one is as long as its type and its counters say, or if it is a line, trimmed.
 */
size_t bl_stored_encode(const bl_encoder *encoder, const uint8_t *records, size_t count, bl_buffer *bytes,
                        bl_error *error);

/* The same for a header or a trailer, which has no types or tables. */
void bl_stored_decode_end(const bl_file *file, const uint8_t *data, uint32_t size, uint8_t *record);
bool bl_stored_encode_end(const bl_encoder *encoder, bl_end end, const uint8_t *record, bl_buffer *bytes,
                          bl_error *error);
