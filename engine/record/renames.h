/* Level 66: another name for a field, or for a run of fields. */
#pragma once

#include "engine/record/layout.h"

/* Makes `alias` cover the fields from `first` to `last`. Unless that is one elementary field, it becomes a
 * group of nameless copies, so that what opens a group finds the numbers in it. `work` adds up the fields
 * that this goes through, for a limit. */
bool bl_renames_define(bl_arena *arena, bl_field *alias, const bl_field *first, const bl_field *last,
                       size_t *work, bl_error *error);
