#include "engine/record/put.h"

#include <stdlib.h>
#include <string.h>

static bool put_hex(const bl_field *field, const char *text, uint8_t *bytes) {
    const size_t digits = 2 * (size_t)field->size;
    if (strncmp(text, "X'", 2) != 0 || strspn(text + 2, "0123456789ABCDEFabcdef") != digits ||
        strcmp(text + 2 + digits, "'") != 0)
        return false;
    for (size_t i = 0; i < field->size; i++)
        bytes[i] = (uint8_t)strtoul((char[]){text[2 + 2 * i], text[3 + 2 * i], 0}, NULL, 16);
    return true;
}

static bool put_number(const bl_number_format *format, const char *text, uint8_t *bytes) {
    const bl_range capacity = bl_number_capacity(format);
    bl_decimal number;
    bl_int128 units = 0;
    BL_TRY(bl_decimal_parse(text, &number) && bl_decimal_rescale(number, format->scale, &units));
    BL_TRY(units >= capacity.low && units <= capacity.high);
    bl_number_encode(format, units, bytes);
    return true;
}

bool bl_field_put(const bl_field *field, const bl_encoding *encoding, const char *text, uint8_t *bytes,
                  bl_error *error) {
    if (put_hex(field, text, bytes)) return true;
    bl_buffer encoded = {0};
    const bool is_number = field->kind == BL_FIELD_NUMBER;
    const bool is_encoded = is_number || bl_encoding_encode(encoding, text, strlen(text), &encoded, error);
    const bool fits = is_number ? put_number(&field->number, text, bytes) : encoded.size <= field->size;
    const bl_literal literal = {.bytes = (const uint8_t *)bl_buffer_text(&encoded),
                                .size = (uint32_t)encoded.size};
    if (!is_number) bl_literal_fill(&literal, encoding, field->is_justified, bytes, field->size);
    bl_buffer_free(&encoded);
    return is_encoded &&
           (fits || bl_fail(error, BL_RC_CANNOT_START, "\"%s\" does not fit field \"%s\", which is %s%s",
                            text, bl_field_name(field), field->picture ? "PIC " : "a group",
                            field->picture ? field->picture : ""));
}

const bl_field *bl_field_as_number(bl_arena *arena, const bl_field *field, const bl_convention *convention) {
    if (field->kind == BL_FIELD_NUMBER) return field;
    if (field->kind > BL_FIELD_TEXT || field->size > BL_DIGITS_MAX) return NULL;
    bl_field *digits = bl_arena_copy(arena, field, sizeof *field);
    digits->kind = BL_FIELD_NUMBER;
    digits->number =
        (bl_number_format){BL_ZONED, (uint8_t)convention->zones, (uint8_t)field->size, (uint8_t)field->size};
    return digits;
}
