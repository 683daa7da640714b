/* An input that is a pipe, compressed or blocked cannot be read at many places at once. So its frames are
 * unpacked into a scratch file, which has no name, and becomes the input's `data_fd`. */
#pragma once

#include "partition/intake.h"

typedef struct bl_unpacker bl_unpacker;

/* Sets `unpacker` to NULL if the input can be read as it is. Close it whatever the result. */
bool bl_unpack_open(bl_unpacker **unpacker, bl_input *input, bl_intake intake, bl_error *error);
/* Goes on until the input's `size` is at least `size_bytes`. Sets `is_partial` unless it met the end. After a
 * failure, the bytes before it can be read. */
bool bl_unpack(bl_unpacker *unpacker, uint64_t size_bytes, bl_error *error);
void bl_unpack_close(bl_unpacker *unpacker);
