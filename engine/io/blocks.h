/* IBM's variable blocked records, RECFM=VB and VBS. A block is a BDW and segments; a segment is an SDW and
 * all or part of a record. The rest of bline sees frames instead: each record whole, after its length in 4
 * big-endian bytes. Both directions take their bytes cut anywhere. */
#pragma once

#include "engine/io/file.h"

/* Start with {file}. */
typedef struct {
    const bl_file *file;
    uint64_t offset;       /* Of the next descriptor. */
    uint64_t block, whole; /* How many blocks have begun, and how many records have ended. */
    uint32_t block_left;
    bool is_spanning;
    bl_buffer record; /* The segments so far. */
} bl_unblocker;

/* Moves what it can from the start of `blocks` to the end of `frames`. */
bool bl_unblock(bl_unblocker *unblocker, bl_buffer *blocks, bool ends_file, bl_buffer *frames,
                bl_error *error);
void bl_unblocker_free(bl_unblocker *unblocker);

/* Start with {block_bytes}. */
typedef struct {
    uint32_t block_bytes;
    bl_buffer frame; /* The start of one that was cut. */
    bl_buffer block;
} bl_blocker;

/* Appends the blocks that these bytes fill. Only a record that no block could hold is spanned. */
void bl_blocker_add(bl_blocker *blocker, const uint8_t *frames, size_t size_bytes, bl_buffer *blocks);
/* Appends the block that is begun, if there is one. */
void bl_blocker_flush(bl_blocker *blocker, bl_buffer *blocks);
void bl_blocker_free(bl_blocker *blocker);
