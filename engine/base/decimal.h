/* Exact decimal numbers: an integer and the count of its digits that follow the point. */
#pragma once

#include <stdio.h> /* Before gmp.h, which looks for it. */

#include <gmp.h>

#include "engine/base/memory.h"

enum {
    BL_NARROW_DIGITS_MAX = 18, /* Fit an int64_t. */
    BL_DIGITS_MAX = 38,        /* Fit a bl_int128. */
};

/* The value is units / 10^scale. A negative scale (P in a picture) stands for trailing zeros. */
typedef struct {
    bl_int128 units;
    int scale;
} bl_decimal;

bl_int128 bl_power_of_ten(int exponent);
/* Accepts [+-]digits[.digits] of up to BL_DIGITS_MAX digits, and nothing else. */
bool bl_decimal_parse(const char *text, bl_decimal *number);
/* The units of `number` at another scale; false if that would lose a digit at either end. */
bool bl_decimal_rescale(bl_decimal number, int scale, bl_int128 *units);

/* These append text such as "-1234.50". */
void bl_decimal_format(bl_buffer *text, bl_decimal number);
void bl_big_format(bl_buffer *text, const mpz_t units, int scale);

enum { BL_PRINT_SCALE_MAX = 15, BL_SPILL_BYTES = 48 };
/* The fast way. Returns the end of the number, and may write up to BL_SPILL_BYTES from `out`. */
uint8_t *bl_print_units(uint8_t *out, int64_t units, size_t scale, char mark);

void bl_big_set(mpz_t big, bl_int128 value);
void bl_big_add(mpz_t big, bl_int128 value);
/* False if `big` is past the range of a bl_int128. */
bool bl_big_get(const mpz_t big, bl_int128 *value);

/* A count for people, such as "5,000,000". */
typedef struct {
    char text[27];
} bl_count_text;
bl_count_text bl_count_format(uint64_t count);
#define BL_GROUPED(count) (bl_count_format(count).text)
