/* The conditions that tell a file's record types apart. They are asked of single records, by readers that run
 * no machine, so they may only compare fields with literals. */
#pragma once

#include "engine/rules/tree.h"

/* Adds the type whose view is called `name`. `condition` may be the word OTHER. */
bool bl_types_add(bl_arena *arena, bl_shape *shape, const char *name, const bl_source *condition,
                  bl_error *error);
/* The offset and size of what a type's condition tests: a field, or a constant part of one. */
uint32_t bl_types_locate(const bl_reference *reference, uint32_t *size);
