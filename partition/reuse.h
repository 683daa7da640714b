/* Decides which saved pieces still stand, now that inputs may have been mended. */
#pragma once

#include "partition/work.h"

typedef struct {
    bool may_differ[BL_INPUTS_MAX]; /* Its inode, size or times are not the saved ones. */
    bl_key_values keys_held_before;
} bl_changes;

/* Finds the saved key ranges in the inputs as they are now, and undoes the pieces whose records are not the
 * same. */
bool bl_reuse_sift(bl_work *work, const bl_changes *changes, bl_error *error);
/* Undoes the partition from piece `first` on, and says why. */
BL_PRINTF(4)
void bl_reuse_refuse(bl_work *work, bl_partition *partition, size_t first, const char *format, ...);
