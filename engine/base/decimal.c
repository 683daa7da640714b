#include "engine/base/decimal.h"

#include <ctype.h>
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

void bl_decimal_format(bl_buffer *text, bl_decimal number) {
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
