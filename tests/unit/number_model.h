/* Stored numbers a digit at a time, sharing no code with the engine, and every format to try them on. */
#pragma once

#include <string.h>

#include "engine/record/number.h"

enum { FORMATS_MAX = 1024, FIELD_BYTES_MAX = BL_DIGITS_MAX + 1 };

/* SplitMix64. */
static inline uint64_t random_next(uint64_t *seed) {
    uint64_t x = *seed += 0x9E3779B97F4A7C15;
    x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9;
    x = (x ^ (x >> 27)) * 0x94D049BB133111EB;
    return x ^ (x >> 31);
}

static inline void random_fill(uint64_t *seed, uint8_t *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)random_next(seed);
}

/* Favours the ends of the range, and runs of zeros and nines, where carries and estimates go wrong. */
static inline bl_int128 random_value(uint64_t *seed, bl_range range) {
    const uint64_t kind = random_next(seed) % 16;
    if (kind < 3) return kind == 0 ? range.low : kind == 1 ? range.high : 0;
    bl_uint128 bits = random_next(seed);
    bits = bits << 64 | random_next(seed);
    bl_int128 value = (bl_int128)(bits % ((bl_uint128)range.high + 1));
    const bl_int128 power = bl_power_of_ten((int)(random_next(seed) % 20));
    if (kind < 6)
        value /= power;
    else if (kind < 12 && value >= power)
        value -= value % power + kind % 2;
    return range.low < 0 && random_next(seed) % 2 ? -value : value;
}

static inline bl_number_format packed_format(int digits, bool is_signed) {
    return (bl_number_format){.usage = BL_PACKED,
                              .size = (uint8_t)(digits / 2 + 1),
                              .digits = (uint8_t)digits,
                              .is_signed = is_signed};
}

typedef enum { NO_SIGN, TRAILING, LEADING, TRAILING_SEPARATE, LEADING_SEPARATE } sign_place;

static inline bl_number_format zoned_format(int digits, bl_zones zones, sign_place sign) {
    return (bl_number_format){.usage = BL_ZONED,
                              .zones = (uint8_t)zones,
                              .size = (uint8_t)(digits + (sign >= TRAILING_SEPARATE)),
                              .digits = (uint8_t)digits,
                              .is_signed = sign != NO_SIGN,
                              .sign_leads = sign == LEADING || sign == LEADING_SEPARATE,
                              .sign_is_separate = sign >= TRAILING_SEPARATE};
}

enum { SIGNED = 1, NATIVE = 2, LITTLE = 4 };

static inline bl_number_format binary_format(int size, int flags) {
    static const uint8_t DIGITS[] = {0, 2, 4, 6, 9, 11, 14, 16, 18};
    return (bl_number_format){.usage = BL_BINARY,
                              .size = (uint8_t)size,
                              .digits = DIGITS[size],
                              .is_signed = flags & SIGNED,
                              .is_native = flags & NATIVE,
                              .is_little_endian = flags & LITTLE};
}

static inline size_t all_formats(bl_number_format formats[FORMATS_MAX]) {
    size_t count = 0;
    for (int digits = 1; digits <= BL_DIGITS_MAX; digits++) {
        formats[count++] = packed_format(digits, false);
        formats[count++] = packed_format(digits, true);
        for (bl_zones zones = BL_ZONES_ASCII; zones <= BL_ZONES_EBCDIC; zones++)
            for (sign_place sign = NO_SIGN; sign <= LEADING_SEPARATE; sign++)
                formats[count++] = zoned_format(digits, zones, sign);
    }
    for (int size = 1; size <= 8; size++)
        for (int flags = 0; flags <= (SIGNED | NATIVE | LITTLE); flags++)
            formats[count++] = binary_format(size, flags);
    return count;
}

/* ---- The model ---- */

static const char PLAIN_DIGITS[] = "0123456789", MINUS_LETTERS[] = "pqrstuvwxy";
static const char PLUS_BRACES[] = "{ABCDEFGHI", MINUS_BRACES[] = "}JKLMNOPQR";

/* 10 if `byte` is not among them. */
static inline int digit_among(const char *digits, uint8_t byte) {
    int digit = 0;
    while (digit < 10 && (uint8_t)digits[digit] != byte)
        digit++;
    return digit;
}

/* 1, -1, or 0 if it is no sign. */
static inline int nibble_sign(int nibble) {
    return nibble == 0xB || nibble == 0xD ? -1 : nibble >= 0xA;
}

static inline int nibble_at(const uint8_t *bytes, int index) {
    return index % 2 ? bytes[index / 2] & 0xF : bytes[index / 2] >> 4;
}

static inline int sign_index(const bl_number_format *format) {
    if (!format->is_signed) return -1;
    return format->sign_leads ? 0 : format->size - 1;
}

static inline uint8_t separate_sign(const bl_number_format *format, bool is_negative) {
    if (format->zones == BL_ZONES_EBCDIC) return is_negative ? 0x60 : 0x4E;
    return is_negative ? '-' : '+';
}

static inline bool model_decode_binary(const bl_number_format *format, const uint8_t *bytes,
                                       bl_int128 *value) {
    for (int i = 0; i < format->size; i++) {
        const int byte = bytes[format->is_little_endian ? format->size - 1 - i : i];
        *value = *value * 256 + (i == 0 && format->is_signed && byte >= 128 ? byte - 256 : byte);
    }
    return format->is_native || (*value < 0 ? -*value : *value) < 1000000000000000000;
}

static inline bool model_decode_packed(const bl_number_format *format, const uint8_t *bytes,
                                       bl_int128 *value) {
    const int last = 2 * format->size - 1, sign = nibble_sign(nibble_at(bytes, last));
    for (int i = 0; i < last; i++) {
        if (nibble_at(bytes, i) > (i < last - format->digits ? 0 : 9)) return false;
        *value = *value * 10 + nibble_at(bytes, i);
    }
    *value *= sign;
    return sign > 0 || (sign < 0 && format->is_signed);
}

static inline int model_overpunched_digit(const bl_number_format *format, uint8_t byte, int *sign) {
    if (format->zones == BL_ZONES_EBCDIC) {
        *sign = nibble_sign(byte >> 4);
        return byte & 0xF;
    }
    const int plus = BL_MIN(digit_among(PLAIN_DIGITS, byte), digit_among(PLUS_BRACES, byte));
    const int minus = BL_MIN(digit_among(MINUS_LETTERS, byte), digit_among(MINUS_BRACES, byte));
    *sign = minus < 10 ? -1 : 1;
    return BL_MIN(plus, minus);
}

static inline bool model_decode_zoned(const bl_number_format *format, const uint8_t *bytes,
                                      bl_int128 *value) {
    int sign = 1;
    for (int i = 0; i < format->size; i++) {
        int digit = bytes[i] - (format->zones == BL_ZONES_EBCDIC ? 0xF0 : '0');
        if (i == sign_index(format) && format->sign_is_separate) {
            sign = (bytes[i] == separate_sign(format, false)) - (bytes[i] == separate_sign(format, true));
            continue;
        }
        if (i == sign_index(format)) digit = model_overpunched_digit(format, bytes[i], &sign);
        if (digit < 0 || digit > 9) return false;
        *value = *value * 10 + digit;
    }
    *value *= sign;
    return sign != 0;
}

static inline bool model_decode(const bl_number_format *format, const uint8_t *bytes, bl_int128 *value) {
    *value = 0;
    if (format->usage == BL_BINARY) return model_decode_binary(format, bytes, value);
    if (format->usage == BL_PACKED) return model_decode_packed(format, bytes, value);
    return model_decode_zoned(format, bytes, value);
}

static inline int take_digit(bl_int128 *magnitude) {
    const int digit = (int)(*magnitude % 10);
    *magnitude /= 10;
    return digit;
}

static inline int model_zoned_byte(const bl_number_format *format, int digit, bool has_sign,
                                   bool is_negative) {
    if (format->zones == BL_ZONES_EBCDIC) return (!has_sign ? 0xF0 : is_negative ? 0xD0 : 0xC0) | digit;
    if (!has_sign) return PLAIN_DIGITS[digit];
    if (format->zones == BL_ZONES_BRACES) return (is_negative ? MINUS_BRACES : PLUS_BRACES)[digit];
    return (is_negative ? MINUS_LETTERS : PLAIN_DIGITS)[digit];
}

static inline void model_encode(const bl_number_format *format, bl_int128 value, uint8_t *bytes) {
    const bool is_negative = value < 0;
    const int last = format->size - 1, sign_nibble = !format->is_signed ? 0xF : is_negative ? 0xD : 0xC;
    bl_int128 magnitude = is_negative ? -value : value;
    for (int i = last; i >= 0; i--) {
        const bool has_sign = i == sign_index(format);
        if (format->usage == BL_BINARY) {
            bytes[i] = (uint8_t)(value >> 8 * (format->is_little_endian ? i : last - i));
        } else if (format->usage == BL_PACKED) {
            const int low = i == last ? sign_nibble : take_digit(&magnitude);
            bytes[i] = (uint8_t)(take_digit(&magnitude) << 4 | low);
        } else if (has_sign && format->sign_is_separate) {
            bytes[i] = separate_sign(format, is_negative);
        } else {
            bytes[i] = (uint8_t)model_zoned_byte(format, take_digit(&magnitude), has_sign, is_negative);
        }
    }
}
