/* Writes an output's frames as its file stores them: in blocks, compressed, both or neither. The bytes depend
 * only on the frames, never on how they were handed over or on the threads. Like a bl_writer, it takes
 * appends from one thread at a time and pushes from any, and its first failure sticks. */
#pragma once

#include "engine/io/format.h"
#include "engine/io/writer.h"
#include "partition/extents.h"

typedef struct bl_packer bl_packer;

typedef struct {
    int fd; /* The caller still owns it. */
    const char *path;
    bool is_pipe; /* Or anything else that takes bytes where it stands. Otherwise an empty file. */
    bl_writer_options writer;
    size_t threads;
    const bl_stop *stop;
} bl_packer_target;

BL_INLINE bool bl_file_is_packed(const bl_file *file) {
    return file->compression != BL_UNCOMPRESSED || (file->format && file->format->is_blocked);
}

bl_packer *bl_packer_open(const bl_file *file, bl_packer_target target);
/* Takes NULL too. */
void bl_packer_close(bl_packer *packer);

bool bl_packer_append(bl_packer *packer, const uint8_t *bytes, size_t size_bytes, bl_error *error);
/* Appends a stretch of a file, on all threads. `found` is short where the file is, or the reader has left. */
bool bl_packer_copy(bl_packer *packer, bl_extent extent, bl_checksum *found, bl_error *error);
void bl_packer_push(bl_packer *packer);
/* Writes the rest, without syncing. `written` describes a file; a pipe leaves it alone. */
bool bl_packer_finish(bl_packer *packer, bl_checksum *written, bl_error *error);
/* That is no failure: what follows is dropped. */
bool bl_packer_reader_has_left(const bl_packer *packer);
