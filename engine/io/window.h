/* Some records from the middle of a line or prefixed file, found without reading what comes before them. */
#pragma once

#include "engine/io/input.h"

/* Whether windows can be opened on a file: its frames can be told from any byte of it. */
bool bl_window_suits(const bl_file *file);

/* Finds a place at or soon after `offset` where a frame certainly starts, given that the file's framing is
 * sound. It is the file's size if no such place is near. */
bool bl_window_find_frame(const bl_input *whole, uint64_t offset, uint64_t *start, bl_error *error);

enum { BL_WINDOW_RECORDS_MAX = 128 };

typedef struct {
    bl_input input; /* Counts its records from the window's first. It borrows the file, so never close it. */
    bl_mark marks[2];
    uint64_t starts[BL_WINDOW_RECORDS_MAX], end; /* Offsets in the file. */
} bl_window;

/* Opens on the next few kilobytes of frames from `start`. It has no records only at the end of the file. */
bool bl_window_open(bl_window *window, const bl_input *whole, uint64_t start, bl_error *error);
