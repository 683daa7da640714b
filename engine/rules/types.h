/* The conditions that tell a file's record types apart. They are asked of single records, by readers that run
 * no machine, so they may only compare fields with literals. */
#pragma once

#include "engine/record/shape.h"

/* Adds the type whose view is called `name`. `condition` may be the word OTHER. */
bool bl_types_add(bl_arena *arena, bl_shape *shape, const char *name, const bl_source *condition,
                  bl_error *error);
