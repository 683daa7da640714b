/* Makes a record bad in the way that real ones are: one packed or zoned number holds spaces, LOW-VALUES or
 * HIGH-VALUES. Its key, type and counters stay sound, so the file can still be read and the record rejected.
 */
#pragma once

#include "datagen/random.h"
#include "engine/record/cells.h"
#include "engine/record/key.h"

typedef struct {
    const bl_shape *shape;
    bl_cells cells; /* That may be spoilt. */
} bl_spoiler;

bl_spoiler bl_spoiler_make(bl_arena *arena, const bl_shape *shape, bl_key_parts key);
/* Fails, and leaves the record as it is, if it has no such number. */
bool bl_spoil(const bl_spoiler *spoiler, bl_random *random, uint8_t *record, bl_error *error);
