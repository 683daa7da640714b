#include "engine/record/put.h"

#include <stdlib.h>
#include <string.h>

#include "engine/record/float.h"
#include "engine/record/national.h"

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

static bool refuse_unfit(const bl_field *field, const char *text, bl_error *error) {
    return bl_fail(error, BL_RC_CANNOT_START, "\"%s\" does not fit field \"%s\", which is %s%s", text,
                   bl_field_name(field), field->picture ? "PIC " : "",
                   field->picture ? field->picture
                   : field->usage ? field->usage
                                  : "a group");
}

static bool put_text(const bl_field *field, const bl_encoding *encoding, const char *text, uint8_t *bytes,
                     bl_error *error) {
    bl_buffer encoded = {0};
    const bool ok = bl_encoding_encode(encoding, text, strlen(text), &encoded, error) &&
                    (encoded.size <= field->size || refuse_unfit(field, text, error));
    const bl_literal literal = {.bytes = (const uint8_t *)bl_buffer_text(&encoded),
                                .size = (uint32_t)encoded.size};
    bl_literal_fill(&literal, encoding, field->is_justified, bytes, field->size);
    bl_buffer_free(&encoded);
    return ok;
}

bool bl_field_put(const bl_field *field, const bl_encoding *encoding, const char *text, uint8_t *bytes,
                  bl_error *error) {
    bool fits = false;
    if (put_hex(field, text, bytes)) return true;
    switch (field->kind) {
    case BL_FIELD_NUMBER: fits = put_number(&field->number, text, bytes); break;
    case BL_FIELD_FLOAT: fits = bl_float_from_text(field, text, bytes); break;
    case BL_FIELD_NATIONAL:
        fits = bl_national_from_text(text, strlen(text), field->is_justified, bytes, field->size);
        break;
    default: return put_text(field, encoding, text, bytes, error);
    }
    return fits || refuse_unfit(field, text, error);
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
