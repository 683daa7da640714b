/* Keys in their order, without repeats, any of which can be made without making those before it. They depend
 * only on how many there are and on what their fields can hold, so the files of two copybooks can share them.
 */
#pragma once

#include "datagen/domain.h"
#include "engine/record/key.h"

typedef struct bl_sequence bl_sequence;

/* Has `count` keys, or as many as its fields can hold, which must not overlap. They keep to the values that
 * level 88s and types name, if that leaves `least` keys. */
const bl_sequence *bl_sequence_plan(bl_arena *arena, const bl_shape *shape, bl_domains given,
                                    bl_key_parts key, uint64_t least, uint64_t count);
uint64_t bl_sequence_count(const bl_sequence *sequence);
/* Writes key number `index` into the record. */
void bl_sequence_put(const bl_sequence *sequence, uint64_t index, uint8_t *record);
