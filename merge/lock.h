/* The sole right to write some files. The kernel holds it, so it ends with its process and is never stale. */
#pragma once

#include "engine/io/disk.h"

#define BL_LOCK_REFUSAL "another bline is writing" /* How the error starts. */

/* Zeroed, it holds nothing. */
typedef struct {
    BL_VECTOR(struct bl_lock) held;
    bool is_refused; /* The last attempt met another holder. */
} bl_locks;

/* Takes all or none, without waiting. Paths are resolved. Anyone who is refused is told of `holder`. */
bool bl_locks_take(bl_arena *arena, bl_locks *locks, bl_paths paths, const char *holder, bl_error *error);
void bl_locks_release(bl_locks *locks);
