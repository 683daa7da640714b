/* Clauses that name other fields, which can be followed only once every field has its place. */
#pragma once

#include "engine/record/copybook.h"
#include "engine/record/entry.h"

typedef BL_VECTOR(bl_entry) bl_entries;

/* Gives each of the `entries` what its DEPENDING ON or RENAMES names. A level 66 joins its record only now.
 */
bool bl_links_resolve(bl_arena *arena, const bl_field *root, const bl_entries *entries, bl_copybook_use use,
                      bl_error *error);
