/* Fills a generated file. Its size is known beforehand, so threads write their own stretches in any order. */
#pragma once

#include "merge/draft.h"

typedef struct {
    bl_draft draft;
    size_t record_bytes;
} bl_generated;

/* Opens the draft and reserves the space. Close the draft whatever the result. */
bool bl_generated_open(bl_arena *arena, bl_generated *file, const char *path, size_t record_bytes,
                       uint64_t records, bl_error *error);

/* One thread's run of consecutive records. Start with {file, first record}. */
typedef struct {
    const bl_generated *file;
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
