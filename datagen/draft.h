/* A generated file in the making. Its size is known beforehand, so threads fill their own stretches of it in
 * any order. It takes its name only when it is whole and on the disk. */
#pragma once

#include "engine/base/error.h"
#include "engine/base/memory.h"

typedef struct {
    const char *path;
    const char *draft_path; /* NULL unless the draft exists. */
    int fd;
    size_t record_bytes;
} bl_draft;

/* Makes missing folders and reserves the space. Close the draft whatever the result. */
bool bl_draft_open(bl_arena *arena, bl_draft *draft, const char *path, size_t record_bytes, uint64_t records,
                   bl_error *error);
/* Syncs all the drafts, then renames them all. */
bool bl_drafts_publish(bl_draft *drafts, size_t count, bl_error *error);
/* Removes a draft that was not published. Does nothing to a zeroed one. */
void bl_draft_close(bl_draft *draft);

/* One thread's run of consecutive records. Start with {draft, first record}. */
typedef struct {
    const bl_draft *draft;
    uint64_t first_record; /* Of those in the buffer. */
    bl_buffer buffer;
    int error_number; /* Sticks. */
} bl_stretch;

/* Room for the next record. */
uint8_t *bl_stretch_next(bl_stretch *stretch);
/* Writes what is left and frees the stretch. */
bool bl_stretch_finish(bl_stretch *stretch, bl_error *error);

typedef bool bl_piece_filler(const void *plan, uint64_t piece, bl_error *error);
/* Calls `fill` for each piece, on all cores, until one fails. */
bool bl_pieces_fill(uint64_t piece_count, bl_piece_filler *fill, const void *plan, bl_error *error);
