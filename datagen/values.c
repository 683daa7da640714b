#include "datagen/values.h"

#include <string.h>

#include "engine/record/edit.h"
#include "engine/record/float.h"
#include "engine/record/national.h"

enum { TEXT_BYTES_MAX = 256 };

bl_range bl_picture_range(const bl_field *field) {
    bl_range range = bl_number_capacity(&field->number);
    bl_int128 most = bl_power_of_ten(field->number.digits) - 1;
    return (bl_range){BL_MAX(range.low, -most), BL_MIN(range.high, most)};
}

bool bl_is_alphabetic(const bl_field *field) {
    return strpbrk(field->picture, "Aa") && !strpbrk(field->picture, "Xx");
}

void bl_put_units(const bl_field *field, const bl_encoding *encoding, bl_int128 units, uint8_t *bytes) {
    if (field->kind == BL_FIELD_NUMBER)
        bl_number_encode(&field->number, units, bytes);
    else
        bl_edit_number(field, encoding, units, bytes);
}

/* Each count of digits is as likely as any other, so small and large values both occur. */
static bl_int128 invent_number(const bl_field *field, bl_random *random) {
    bl_range range = bl_picture_range(field);
    bl_int128 limit = bl_power_of_ten(1 + (int)bl_random_below(random, field->number.digits));
    bl_uint128 bits = bl_random_next(random);
    if (field->number.digits > BL_NARROW_DIGITS_MAX) bits = bits << 64 | bl_random_next(random);
    bl_int128 units = (bl_int128)(bits % (bl_uint128)BL_MIN(limit, range.high + 1));
    return range.low < 0 && bl_random_one_in(random, 4) ? -units : units;
}

static void invent_letters(const bl_encoding *encoding, bl_random *random, uint8_t *bytes, size_t count) {
    static const char consonants[] = "BCDFGHKLMNPRSTVZ", vowels[] = "AEIOUAEO";
    for (uint64_t i = 0, bits = 0; i < count; i++) {
        bits = i % 16 ? bits >> 4 : bl_random_next(random);
        bytes[i] = encoding->from_ascii[(uint8_t)(i % 2 ? vowels[bits % 8] : consonants[bits % 16])];
    }
}

static void invent_text(const bl_field *field, const bl_encoding *encoding, bl_random *random,
                        uint8_t *bytes) {
    size_t most = BL_MIN(field->size, TEXT_BYTES_MAX);
    size_t count = most <= 4 ? most : most - bl_random_below(random, most - 3);
    memset(bytes, encoding->from_ascii[' '], field->size);
    invent_letters(encoding, random, bytes + (field->is_justified ? field->size - count : 0), count);
}

/* Digits suit every position but A. */
static void invent_edited_text(const bl_field *field, const bl_encoding *encoding, bl_random *random,
                               uint8_t *bytes) {
    size_t count = 0;
    for (const char *symbol = field->edit_symbols; *symbol; symbol++) {
        if (*symbol == 'A')
            invent_letters(encoding, random, bytes + count++, 1);
        else if (*symbol == 'X' || *symbol == '9')
            bytes[count++] = encoding->from_ascii['0' + bl_random_below(random, 10)];
    }
    bl_edit_text(field, encoding, bytes, count, bytes);
}

static void invent_national(const bl_field *field, bl_random *random, uint8_t *bytes) {
    static const char *const SYLLABLES[] = {"KA", "RO", "MI", "ÅS", "ÉL", "ŁU", "ΩΝ", "ЖИ", "東京"};
    char text[TEXT_BYTES_MAX] = "N",
         *end = text + field->size / 2 % 2; /* An odd length starts with one letter. */
    const size_t most = BL_MIN(field->size / 4, TEXT_BYTES_MAX / 8);
    for (size_t count = most ? 1 + bl_random_below(random, most) : 0; count > 0; count--)
        end = stpcpy(end, SYLLABLES[bl_random_below(random, BL_COUNT(SYLLABLES))]);
    bl_assert(bl_national_from_text(text, (size_t)(end - text), field->is_justified, bytes, field->size));
}

static void invent_float(const bl_field *field, bl_random *random, uint8_t *bytes) {
    char text[sizeof "-999999e-9"];
    const char *sign = bl_random_one_in(random, 4) ? "-" : "";
    const unsigned digits = (unsigned)bl_random_below(random, 1000000);
    snprintf(text, sizeof text, "%s%ue-%u", sign, digits % 1000000, (unsigned)bl_random_below(random, 7) % 7);
    bl_assert(bl_float_from_text(field, text, bytes));
}

void bl_invent_value(const bl_field *field, const bl_encoding *encoding, bl_random *random, uint8_t *bytes) {
    if (bl_field_holds_number(field))
        bl_put_units(field, encoding, invent_number(field, random), bytes);
    else if (field->kind == BL_FIELD_EDITED_TEXT)
        invent_edited_text(field, encoding, random, bytes);
    else if (field->kind == BL_FIELD_FLOAT)
        invent_float(field, random, bytes);
    else if (field->kind == BL_FIELD_NATIONAL)
        invent_national(field, random, bytes);
    else
        invent_text(field, encoding, random, bytes);
}
