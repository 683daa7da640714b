/* Builds the tree of fields from the level numbers of a copybook's entries. */
#pragma once

#include "engine/record/copybook.h"

/* Returns the root, with every field placed and checked. */
const bl_field *bl_hierarchy_parse(bl_arena *arena, bl_tokens *tokens, bl_copybook_use use,
                                   const bl_convention *convention, bool has_decimal_comma);
