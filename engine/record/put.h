/* Stores values that come from outside the rules: from job files and command lines. */
#pragma once

#include "engine/record/layout.h"

/* Stores UTF-8 `text`, or the bytes that X'...' spells, in the field that starts at `bytes`. Fails, without a
 * position, where MOVE would lose a character or a digit. */
bool bl_field_put(const bl_field *field, const bl_encoding *encoding, const char *text, uint8_t *bytes,
                  bl_error *error);
/* The field as a plain number: itself, or for text of up to 38 bytes, its digits. Otherwise NULL. */
const bl_field *bl_field_as_number(bl_arena *arena, const bl_field *field, const bl_convention *convention);
