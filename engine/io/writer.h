/* Writes a file from start to end in large aligned chunks. One thread at a time appends; any thread may then
 * push, so that the copy into the kernel does not hold up the next append.
 * The first failure sticks: no later call reports success. */
#pragma once

#include "engine/base/checksum.h"
#include "engine/base/error.h"

typedef struct bl_writer bl_writer;

typedef struct {
    bool is_durable;
    bool use_uring;
    uint64_t expected_bytes; /* A guess, for reserving space; 0 if there is none. */
} bl_writer_options;

/* Appends to `fd` from `offset` on; what lies beyond is overwritten. The caller still owns `fd`, which is
 * open for reading too. `path` is for errors. */
bl_writer *bl_writer_open(int fd, const char *path, uint64_t offset, bl_writer_options options);
void bl_writer_close(bl_writer *writer);

bool bl_writer_append(bl_writer *writer, const uint8_t *bytes, size_t size_bytes, bl_error *error);
/* Where the next appended byte will be. */
uint64_t bl_writer_offset(const bl_writer *writer);
/* Writes the full chunks, unless another thread is doing so. */
void bl_writer_push(bl_writer *writer);
/* Puts all that was appended in the file, without syncing. Appending may go on. */
bool bl_writer_drain(bl_writer *writer, bl_error *error);
/* Puts all that was appended in the file and ends the file there, without syncing. `written` describes the
 * bytes as they were handed to the system. */
bool bl_writer_finish(bl_writer *writer, bl_checksum *written, bl_error *error);
