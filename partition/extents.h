/* Reads a stretch of a file on all threads, to checksum it and perhaps to copy it. */
#pragma once

#include "engine/io/writer.h"
#include "partition/work.h"

typedef struct {
    int fd;
    const char *path; /* For errors. */
    uint64_t offset, size;
} bl_extent;

/* Takes bytes in order from one thread at a time, like a conveyor's `pass`, and then pushes from any. */
typedef struct {
    void *target;
    bool (*append)(void *target, const uint8_t *bytes, size_t size_bytes, bl_error *error);
    void (*push)(void *target);
} bl_extent_sink;

/* `sink` may be zeroed. `found` is short where the file is. */
bool bl_extent_copy(bl_extent extent, bl_extent_sink sink, size_t threads, const bl_stop *stop,
                    bl_checksum *found, bl_error *error);
/* The same on a step's threads, into `copy` unless that is NULL. */
bool bl_extent_read(const bl_work *work, bl_extent extent, bl_writer *copy, bl_checksum *found,
                    bl_error *error);

/* Checksums a stretch on a thread of its own, which waits for the disk while the workers compute. */
typedef struct bl_preview bl_preview;
/* NULL if it cannot start. */
bl_preview *bl_preview_start(const char *path, uint64_t offset, uint64_t size);
/* What it read, which is short after any failure. Sets `started` to NULL, which it may already be. */
bl_checksum bl_preview_end(bl_preview **started, bool is_wanted);

/* The checksum of the input's records from `first` up to `end`. */
bool bl_extent_checksum_input(const bl_work *work, size_t input, uint64_t first, uint64_t end,
                              bl_checksum *checksum, bl_error *error);
/* Of all its records, as by bl_file_checksum_records. */
bool bl_extent_checksum_content(const bl_work *work, size_t input, bl_checksum *checksum, bl_error *error);
