/* What a PICTURE string says about a field. */
#pragma once

#include "engine/record/layout.h"

enum { BL_EDIT_SYMBOLS_MAX = 255 };

/* Sets the field's kind, picture, size as USAGE DISPLAY, digits, scale and is_signed, and for all but plain
 * text its edit_symbols. */
bool bl_picture_analyse(bl_arena *arena, const bl_token *picture, bl_field *field, bl_error *error);

/* From a symbol as the field's picture and bytes have it to that of its edit_symbols, or back. */
BL_INLINE char bl_picture_localize(const bl_field *field, char symbol) {
    return (char)(!field->has_decimal_comma ? symbol : symbol == '.' ? ',' : symbol == ',' ? '.' : symbol);
}

/* The one of $, + and - that floats because `symbols` repeats it, or NUL. */
char bl_picture_floating_symbol(const char *symbols);
