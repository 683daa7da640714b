/* Works out where fields lie: offsets, the sizes of groups, and slack bytes. */
#pragma once

#include "engine/record/layout.h"

/* Needs the size and alignment of every field that is not a group. */
bool bl_place_fields(bl_field *root, bl_dialect dialect, bl_error *error);
