/* Keys that ascend without repeating, any of which can be made without making those before it. */
#pragma once

#include "datagen/random.h"
#include "engine/record/key.h"

typedef struct bl_sequence bl_sequence;

/* Fails if the key's fields cannot hold `count` different keys. Every part ascends. */
const bl_sequence *bl_sequence_plan(bl_arena *arena, const bl_layout *layout, bl_key_parts key,
                                    uint64_t count, bl_error *error);
/* Writes key number `index` into the record. */
void bl_sequence_put(const bl_sequence *sequence, uint64_t index, bl_random *random, uint8_t *record);
