/* The values that a field's level 88s name. */
#pragma once

#include "datagen/domain.h"

/* Leaves out what the field cannot hold, so it may have no spans. */
bl_domain bl_condition_domain(bl_arena *arena, const bl_field *field, const bl_encoding *encoding);
