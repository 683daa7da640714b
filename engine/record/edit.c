#include "engine/record/edit.h"

#include <string.h>

#include "engine/record/picture.h"

/* The first symbol of a floating string is only room for the sign or $. */
static bool is_digit_position(const char *symbols, const char *symbol, char floating) {
    return strchr("9Z*", *symbol) || (*symbol == floating && symbol != strchr(symbols, floating));
}

static bool takes_a_byte(char symbol) {
    return symbol != 'V' && symbol != 'P';
}

/* What a symbol that holds no digit prints. */
static char inserted(const char *symbols, const char *symbol, bool negative) {
    bool is_credit_or_debit = strchr("CRD", *symbol) || (symbol > symbols && symbol[-1] == 'D');
    if (*symbol == '+') return negative ? '-' : '+';
    if (*symbol == '-' || is_credit_or_debit) return (char)(negative ? *symbol : ' ');
    return (char)(*symbol == 'B' ? ' ' : *symbol);
}

static void write_digits(bl_int128 units, size_t count, char *digits) {
    bl_uint128 rest = (bl_uint128)(units < 0 ? -units : units);
    for (; rest > UINT64_MAX; rest /= 10)
        digits[--count] = (char)('0' + (int)(rest % 10));
    for (uint64_t narrow = (uint64_t)rest; count > 0; narrow /= 10)
        digits[--count] = (char)('0' + narrow % 10);
}

/* Writes every symbol, then wipes from the first suppressible position to the first that must print. */
static void edit_ascii(const bl_field *field, bl_int128 units, char *text) {
    const char *symbols = field->edit_symbols, floating = bl_picture_floating_symbol(symbols);
    const char fill = strchr(symbols, '*') ? '*' : ' ';
    char digits[BL_DIGITS_MAX] = {0}, *out = text, *wipe_start = NULL, *wipe_end = NULL;
    const char *digit = digits;
    write_digits(units, field->number.digits, digits);
    for (const char *symbol = symbols; *symbol; symbol++) {
        bool is_digit = is_digit_position(symbols, symbol, floating);
        if (!wipe_end && (strchr("9.VP", *symbol) || (is_digit && *digit != '0'))) wipe_end = out;
        if (!wipe_start && !wipe_end && (is_digit || *symbol == floating)) wipe_start = out;
        if (takes_a_byte(*symbol))
            *out++ = (char)(is_digit ? *digit++ : inserted(symbols, symbol, units < 0));
    }
    if (units == 0 && (field->is_blank_when_zero || !strchr(symbols, '9'))) {
        for (out = text; out < text + field->size; out++)
            if (fill != '*' || *out != '.') *out = fill;
    } else if (wipe_start && wipe_end) {
        memset(wipe_start, fill, (size_t)(wipe_end - wipe_start));
        if (floating) wipe_end[-1] = inserted(symbols, strchr(symbols, floating), units < 0);
    }
}

/* S999.99 is a zoned number but for its point. */
static bool is_zoned(const bl_field *field, bl_number_format *format, size_t *point) {
    if (*field->edit_symbols != 'S') return false;
    *format = field->number;
    format->size = format->digits;
    *point = (size_t)(format->digits - format->scale);
    return true;
}

static uint8_t byte_for(const bl_field *field, const bl_encoding *encoding, char character) {
    return encoding->from_ascii[(uint8_t)bl_picture_localize(field, character)];
}

void bl_edit_number(const bl_field *field, const bl_encoding *encoding, bl_int128 units, uint8_t *bytes) {
    bl_number_format zoned;
    size_t point = 0;
    if (is_zoned(field, &zoned, &point)) {
        bl_number_encode(&zoned, units, bytes);
        memmove(bytes + point + 1, bytes + point, zoned.size - point);
        bytes[point] = byte_for(field, encoding, '.');
        return;
    }
    char text[BL_EDIT_SYMBOLS_MAX] = {0};
    edit_ascii(field, units, text);
    for (size_t i = 0; i < field->size; i++)
        bytes[i] = byte_for(field, encoding, text[i]);
}

static bool edits_to(const bl_field *field, const bl_encoding *encoding, bl_int128 units,
                     const uint8_t *bytes) {
    uint8_t edited[BL_EDIT_SYMBOLS_MAX];
    bl_edit_number(field, encoding, units, edited);
    return memcmp(edited, bytes, field->size) == 0;
}

bool bl_edit_read_number(const bl_field *field, const bl_encoding *encoding, const uint8_t *bytes,
                         bl_int128 *units) {
    const char *symbols = field->edit_symbols, floating = bl_picture_floating_symbol(symbols);
    bl_number_format zoned;
    size_t point = 0;
    if (is_zoned(field, &zoned, &point)) {
        uint8_t digits[BL_DIGITS_MAX + BL_PADDING_BYTES] = {0};
        memcpy(digits, bytes, point);
        memcpy(digits + point, bytes + point + 1, zoned.size - point);
        return bytes[point] == byte_for(field, encoding, '.') && bl_number_decode(&zoned, digits, units);
    }
    const uint8_t *byte = bytes;
    *units = 0;
    for (const char *symbol = symbols; *symbol; byte += takes_a_byte(*symbol++)) {
        if (!is_digit_position(symbols, symbol, floating)) continue;
        uint32_t digit = encoding->to_unicode[*byte] - '0';
        *units = *units * 10 + (digit <= 9 ? digit : 0);
    }
    if (edits_to(field, encoding, *units, bytes)) return true;
    *units = -*units;
    return edits_to(field, encoding, *units, bytes);
}

/* "789.09     " for 9(8).99. Only a point says where the digits belong: "12   " may be 12000 cut short. */
static bool read_unaligned(const bl_field *field, const bl_encoding *encoding, const uint8_t *bytes,
                           bl_int128 *units) {
    const bl_range capacity = bl_number_capacity(&field->number);
    char text[BL_EDIT_SYMBOLS_MAX + 1] = {0};
    size_t size = field->size;
    while (size > 0 && (bytes[size - 1] == 0 || bytes[size - 1] == encoding->from_ascii[' ']))
        size--;
    for (size_t i = 0; i < size; i++) {
        const uint32_t character = encoding->to_unicode[bytes[i]];
        BL_TRY(character > 0 && character < 128);
        text[i] = (char)character;
    }
    bl_decimal number;
    BL_TRY(bl_decimal_parse(text + strspn(text, " "), &number) && number.scale == field->number.scale &&
           (number.scale > 0 || size == field->size));
    *units = number.units;
    return number.units >= capacity.low && number.units <= capacity.high;
}

/* "  12+" for ZZZ9- */
static bool read_with_plus(const bl_field *field, const bl_encoding *encoding, const uint8_t *bytes,
                           bl_int128 *units) {
    const uint8_t *plus = memchr(bytes, encoding->from_ascii['+'], field->size);
    uint8_t mended[BL_EDIT_SYMBOLS_MAX];
    BL_TRY(plus && strchr(field->edit_symbols, '-'));
    memcpy(mended, bytes, field->size);
    mended[plus - bytes] = encoding->from_ascii['-'];
    BL_TRY(bl_edit_read_number(field, encoding, mended, units));
    *units = -*units;
    return true;
}

bool bl_edit_read_stored(const bl_field *field, const bl_encoding *encoding, const uint8_t *bytes,
                         bl_int128 *units) {
    return bl_edit_read_number(field, encoding, bytes, units) ||
           read_with_plus(field, encoding, bytes, units) || read_unaligned(field, encoding, bytes, units);
}

void bl_edit_text(const bl_field *field, const bl_encoding *encoding, const uint8_t *text, size_t text_size,
                  uint8_t *bytes) {
    uint8_t edited[BL_EDIT_SYMBOLS_MAX];
    for (size_t i = 0, used = 0; i < field->size; i++) {
        char symbol = field->edit_symbols[i];
        if (strchr("XA9", symbol) && used < text_size)
            edited[i] = text[used++];
        else
            edited[i] = encoding->from_ascii[symbol == '0' || symbol == '/' ? symbol : ' '];
    }
    memcpy(bytes, edited, field->size);
}
