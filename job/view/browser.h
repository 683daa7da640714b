/* What browse.c and search.c share. */
#pragma once

#include "job/view/browse.h"

enum { BL_BATCH_RECORDS_MAX = 512 };

/* Consecutive records of an input, or of a window on one. */
typedef struct {
    const bl_input *input;
    const uint64_t *starts; /* A window's, or NULL. */
    uint64_t first;
    size_t count, capacity;
    uint8_t *records;
    bool is_flawed[BL_BATCH_RECORDS_MAX];
} bl_batch;

typedef struct {
    bl_arena *arena;
    const bl_browsing *browsing;
    const bl_file *file;
    bl_input input;
    bl_error fault; /* What opening the input ran into; else its code is clean. */
    bl_batch batch;
    bl_browsed *result;
    bl_error *error;
} bl_browser;

/* Opens the input, anew if it was open. Unless `records` is 0, it may stop counting after so many. */
void bl_browser_open(bl_browser *browser, uint64_t records);
/* Fails with the fault, if there is one. */
bool bl_browser_verify_whole(const bl_browser *browser);
/* Fills the batch with up to `count` records. */
bool bl_browser_read(bl_browser *browser, const bl_input *input, uint64_t first, uint64_t count);
bl_record_place bl_batch_place(const bl_batch *batch, size_t row);
/* Counts a record of the batch, and shows it unless it is skipped. Sets `has_more` if it is one too many. */
void bl_browser_meet(bl_browser *browser, size_t row);

bool bl_browser_search(bl_browser *browser);
