/* Edited pictures: numbers and text laid out for people. */
#pragma once

#include "engine/record/layout.h"

/* Writes the field's bytes for `units`, at the field's scale and within bl_number_capacity(&field->number).
 */
void bl_edit_number(const bl_field *field, const bl_encoding *encoding, bl_int128 units, uint8_t *bytes);
/* Reads an edited number back. False unless the bytes are what bl_edit_number writes for some value. */
bool bl_edit_read_number(const bl_field *field, const bl_encoding *encoding, const uint8_t *bytes,
                         bl_int128 *units);
/* The same for the file tools. Programs fill edited fields through their groups too, so it also takes a plus
 * in the place of a minus, and a plain number with the picture's decimals. */
bool bl_edit_read_stored(const bl_field *field, const bl_encoding *encoding, const uint8_t *bytes,
                         bl_int128 *units);
/* Spreads `text` over the field's character positions. The two may overlap. */
void bl_edit_text(const bl_field *field, const bl_encoding *encoding, const uint8_t *text, size_t text_size,
                  uint8_t *bytes);
