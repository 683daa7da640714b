/* Valid values for the fields of any layout. */
#pragma once

#include "datagen/random.h"
#include "engine/record/layout.h"

/* The numbers that both the picture and the bytes allow. */
bl_range bl_picture_range(const bl_field *field);
/* Whether a text field's picture allows only letters. */
bool bl_is_alphabetic(const bl_field *field);
/* Stores a number, edited or not. */
void bl_put_units(const bl_field *field, const bl_encoding *encoding, bl_int128 units, uint8_t *bytes);
/* Makes up a value for a field that is not a group. */
void bl_invent_value(const bl_field *field, const bl_encoding *encoding, bl_random *random, uint8_t *bytes);
