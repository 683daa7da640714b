/* Gives a record a type, by changing the fields that the types' conditions test. */
#pragma once

#include "datagen/domain.h"

/* Tries to make the type's condition hold, and none before it. One change may undo another, so the caller
 * must classify the record. */
void bl_steer_to_type(const bl_shape *shape, size_t type, bl_random *random, uint8_t *record);
/* Adds the values that the conditions single out for the bytes that the domain's field has at `offset`, and
 * one more if a type takes all others. */
void bl_add_type_values(bl_arena *arena, const bl_shape *shape, uint32_t offset, bl_domain *domain);
