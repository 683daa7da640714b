/* What the first bytes of an input say about its compression. */
#pragma once

#include "engine/io/input.h"

enum { BL_SIGNATURE_BYTES = 8 };

/* Fails if they contradict the file's setting or its name. Only a pipe or standard input, which has no name
 * to go by, is taken for what it starts like. */
bool bl_signature_check(const bl_input *input, const bl_buffer *first, bl_compression *compression,
                        bl_error *error);
