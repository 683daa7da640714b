/* How an entry's clauses decide the bytes of its field, and whether they agree with each other. */
#pragma once

#include "engine/record/entry.h"

/* Gives an entry without fields under it its kind, size and number format. */
bool bl_storage_define(bl_arena *arena, const bl_entry *entry, const bl_convention *convention,
                       bl_error *error);
/* Checks VALUE, JUSTIFIED and BLANK WHEN ZERO against a field or group whose size is known. */
bool bl_storage_check(const bl_field *field, const bl_encoding *encoding, bl_error *error);
