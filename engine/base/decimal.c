#include "engine/base/decimal.h"

#include <ctype.h>
#include <endian.h>
#include <inttypes.h>
#include <string.h>

#include "engine/base/error.h"

bl_int128 bl_power_of_ten(int exponent) {
    bl_assert(exponent >= 0 && exponent <= BL_DIGITS_MAX);
    static const uint32_t SMALL[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000};
    bl_int128 power = SMALL[exponent % 8];
    for (; exponent >= 8; exponent -= 8)
        power *= 100000000;
    return power;
}

bool bl_decimal_parse(const char *text, bl_decimal *number) {
    bool negative = *text == '-', fraction = false, has_digit = false;
    const bl_int128 full = bl_power_of_ten(BL_DIGITS_MAX - 1);
    *number = (bl_decimal){0};
    for (text += negative || *text == '+'; *text; text++) {
        if (*text == '.' && !fraction && text[1]) {
            fraction = true;
            continue;
        }
        if (!isdigit((unsigned char)*text) || number->units >= full || number->scale == BL_DIGITS_MAX)
            return false;
        number->units = number->units * 10 + (*text - '0');
        number->scale += fraction;
        has_digit = true;
    }
    if (negative) number->units = -number->units;
    return has_digit;
}

bool bl_decimal_rescale(bl_decimal number, int scale, bl_int128 *units) {
    *units = number.units;
    for (; number.scale > scale; number.scale--, *units /= 10)
        if (*units % 10 != 0) return false;
    for (; number.scale < scale; number.scale++)
        if (__builtin_mul_overflow(*units, 10, units)) return false;
    return true;
}

void bl_big_format(bl_buffer *text, const mpz_t units, int scale) {
    bl_buffer scratch = {0};
    char *digits = mpz_get_str((char *)bl_buffer_extend(&scratch, mpz_sizeinbase(units, 10) + 2), 10, units);
    if (*digits == '-') bl_buffer_append(text, digits++, 1);
    int length = (int)strlen(digits);
    if (length <= scale) bl_buffer_append_text(text, "0");
    for (int place = BL_MAX(length, scale); place > 0; place--) {
        if (place == scale) bl_buffer_append_text(text, ".");
        bl_buffer_append(text, place <= length ? &digits[length - place] : "0", 1);
    }
    for (; scale < 0 && mpz_sgn(units) != 0; scale++)
        bl_buffer_append_text(text, "0");
    bl_buffer_free(&scratch);
}

/* As bytes from 0 to 9, the first lowest. Halves the digits three times, in all parts of the word at once. */
BL_INLINE uint64_t eight_digits(uint64_t value) {
    uint64_t word = value / 10000 | value % 10000 << 32;
    uint64_t high = word * 10486 >> 20 & UINT64_C(0x0000007F0000007F);
    word = high | (word - high * 100) << 16;
    high = word * 103 >> 10 & UINT64_C(0x000F000F000F000F);
    return high | (word - high * 10) << 8;
}

/* Writes those after the first `skipped` of sixteen. Shifting them in registers beats reading them back. */
BL_INLINE void write_digits(uint8_t *out, bl_uint128 digits, size_t skipped) {
    const uint64_t zeros = UINT64_C(0x3030303030303030);
    digits >>= 8 * skipped;
    const uint64_t first = htole64((uint64_t)digits | zeros),
                   second = htole64((uint64_t)(digits >> 64) | zeros);
    memcpy(out, &first, sizeof first);
    memcpy(out + sizeof first, &second, sizeof second);
}

uint8_t *bl_print_units(uint8_t *out, int64_t units, size_t scale, char mark) {
    const uint64_t eight = 100000000, sixteen = eight * eight;
    uint64_t magnitude = units < 0 ? -(uint64_t)units : (uint64_t)units;
    size_t most_zeros = BL_PRINT_SCALE_MAX - scale;
    *out = '-';
    out += units < 0;
    if (BL_UNLIKELY(magnitude >= sixteen)) {
        out = bl_print_units(out, (int64_t)(magnitude / sixteen), 0, mark);
        magnitude %= sixteen;
        most_zeros = 0;
    }
    const uint64_t high = magnitude < eight ? 0 : eight_digits(magnitude / eight),
                   low = eight_digits(magnitude % eight);
    const bl_uint128 digits = (bl_uint128)low << 64 | high;
    const size_t zeros =
        (size_t)(high ? __builtin_ctzll(high) : 64 + __builtin_ctzll(low | UINT64_C(1) << 63)) / 8;
    const size_t skipped = BL_MIN(zeros, most_zeros);
    write_digits(out, digits, skipped);
    out += sizeof digits - skipped - scale;
    if (scale == 0) return out;
    *out++ = (uint8_t)mark;
    write_digits(out, digits, sizeof digits - scale);
    return out + scale;
}

void bl_decimal_format(bl_buffer *text, bl_decimal number) {
    if (number.units == (int64_t)number.units && number.scale >= 0 && number.scale <= BL_PRINT_SCALE_MAX) {
        uint8_t *out = bl_buffer_extend(text, BL_SPILL_BYTES);
        text->size =
            (size_t)(bl_print_units(out, (int64_t)number.units, (size_t)number.scale, '.') - text->bytes);
        return;
    }
    mpz_t units;
    mpz_init(units);
    bl_big_set(units, number.units);
    bl_big_format(text, units, number.scale);
    mpz_clear(units);
}

_Static_assert(GMP_NUMB_BITS == 64, "a bl_int128 is two limbs");

void bl_big_add(mpz_t big, bl_int128 value) {
    const bl_uint128 magnitude = value < 0 ? -(bl_uint128)value : (bl_uint128)value;
    const mp_limb_t limbs[] = {(mp_limb_t)magnitude, (mp_limb_t)(magnitude >> 64)};
    mpz_t addend;
    mpz_add(big, big, mpz_roinit_n(addend, limbs, value < 0 ? -2 : 2));
}

void bl_big_set(mpz_t big, bl_int128 value) {
    mpz_set_ui(big, 0);
    bl_big_add(big, value);
}

bool bl_big_get(const mpz_t big, bl_int128 *value) {
    if (mpz_size(big) > 2 || mpz_getlimbn(big, 1) >> 63) return false;
    *value = (bl_int128)mpz_getlimbn(big, 1) << 64 | mpz_getlimbn(big, 0);
    if (mpz_sgn(big) < 0) *value = -*value;
    return true;
}

bl_count_text bl_count_format(uint64_t count) {
    char digits[21];
    bl_count_text grouped = {{0}};
    char *out = grouped.text;
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0) *out++ = ',';
        *out++ = digits[i];
    }
    return grouped;
}
