/* Writes generated files. Threads make pieces of them side by side, and pass them on in order. */
#pragma once

#include "engine/io/format.h"

enum { BL_FILLED_FILES_MAX = 2 };

/* A piece's run of records in one file. */
typedef struct {
    const bl_encoder *encoder;
    struct bl_sink *sink; /* NULL if the file is not wanted. */
    bl_buffer records, frames;
    bool has_turn; /* The pieces before it are written, so it need not keep its records. */
    bool has_failed;
    bl_error *error;
} bl_stretch;

/* Room for the next record, with the file's stride. */
uint8_t *bl_stretch_next(bl_stretch *stretch);

typedef struct {
    const bl_file *file; /* Without a path it is made but not written. */
    uint64_t records;
} bl_filled_file;

typedef struct {
    bl_filled_file files[BL_FILLED_FILES_MAX];
    size_t file_count, threads;
    uint64_t pieces;
    const void *plan;
    /* Has a stretch for each file, and may stop once one has failed. */
    bool (*fill)(const void *plan, uint64_t piece, bl_stretch *stretches, bl_error *error);
    /* Whether a piece has too many records to wait in memory. May be NULL. */
    bool (*is_long)(const void *plan, uint64_t piece);
} bl_filling;

/* Publishes all the files or none. Fails with a clean code if the reader of a pipe has left. */
bool bl_fill(const bl_filling *filling, bl_error *error);
