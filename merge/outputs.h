/* A step's work files: one beside each output, hidden and private. Blocks are only ever appended to them,
 * after room for the bytes that start the output, and publishing renames them. Work that follows a gap, such
 * as a failed partition, waits in a side file until the merger can append it. An output that is
 * compressed or blocked is packed from its work file into a third, and publishing renames that. */
#pragma once

#include "engine/io/disk.h"
#include "engine/io/writer.h"
#include "merge/publish.h"
#include "partition/extents.h"

typedef struct {
    const char *path;
    int fd; /* Or -1. */
} bl_work_file;

typedef struct {
    const char *path;
    bl_work_file work, side;
    uint64_t head_bytes;
    const char *packed_path; /* NULL if the work file is published. */
    bl_preview *preview;     /* Of the work that earlier runs left in place, or NULL. */
} bl_output;

typedef struct {
    bl_work *work;
    bool is_durable, use_uring;
    bl_statuses sources; /* Of the files that the step reads. */
    size_t count;
    bl_output *items;
    bl_writer **writers, **side_writers;
    bl_checksum *written; /* By each writer, once finished. */
    bool is_spoilt; /* A write or a sync failed, so what the files seem to hold may not be on the disk. */
} bl_outputs;

/* Only names the files. Each will start with as many bytes as its head has. */
bl_outputs bl_outputs_make(bl_work *work, const bl_bytes *heads, bl_statuses sources, bool is_durable,
                           bool use_uring);
/* Opens the work files, and undoes the saved pieces that they are too short to hold. */
bool bl_outputs_open(bl_outputs *outputs, bl_error *error);
void bl_outputs_close(bl_outputs *outputs);

/* Moves aside the pieces in the work files that follow a gap, and sets `placed` to where the others end. */
bool bl_outputs_make_way(bl_outputs *outputs, bl_cut *placed, bool *has_moved, bl_error *error);
/* Opens `writers` after those, for the partitions that are pending. */
bool bl_outputs_start(bl_outputs *outputs, bl_error *error);
/* Opens `side_writers`, unless they are open. */
bool bl_outputs_start_aside(bl_outputs *outputs, bl_error *error);
/* Puts all pieces on the disk, for a checkpoint. */
bool bl_outputs_sync(bl_outputs *outputs, bl_error *error);
/* Closes the writers and sets `written`. */
bool bl_outputs_finish(bl_outputs *outputs, bl_error *error);

/* Reads back the pieces of earlier runs, and appends those that are aside. If some are
 * damaged, it undoes them and `is_whole` is false. */
bool bl_outputs_merge(bl_outputs *outputs, bool *is_whole, bl_error *error);
