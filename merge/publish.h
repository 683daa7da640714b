/* Replaces a set of files, all or none.
 *
 * P1: every new file is whole, reconciled and synced before any intent record is written.
 * P2: a copy of the intent record is synced beside each file before the first is replaced.
 * P3: the copies are removed only after all the replacements are synced.
 * So whoever finds a copy can finish the job from it, and whoever finds none sees a whole set. */
#pragma once

#include "engine/base/checksum.h"
#include "merge/lock.h"

typedef struct {
    const char *from, *to;
    bl_checksum checksum;
    bool is_done;
} bl_replacement;

/* Paths are resolved. */
typedef struct {
    BL_VECTOR(bl_replacement) replacements; /* They happen in this order. */
    bl_paths removals;                      /* These follow. */
    bool is_durable;
    bool is_committed; /* The result: even if publishing failed, it will be completed. Leave the new files
                          alone. */
} bl_publication;

/* The caller holds the locks of the files that are replaced. */
bool bl_publish(bl_arena *arena, bl_publication *publication, bl_error *error);

typedef void bl_note_taker(void *listener, const char *text);

/* Completes any publication of `paths` that was cut off, and notes that it did. Call it before reading them.
 */
bool bl_publish_recover(bl_arena *arena, bl_paths paths, bl_note_taker *note, void *listener,
                        bl_error *error);
/* Recovers `paths`, makes their folders, and takes their locks. */
bool bl_publish_claim(bl_arena *arena, bl_locks *locks, bl_paths paths, const char *holder, bool is_durable,
                      bl_note_taker *note, void *listener, bl_error *error);
