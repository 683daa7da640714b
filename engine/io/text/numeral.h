/* Numbers as people and programs write them: -1234.5, 1.234,50, (1,234.50), 1 234,5-. */
#pragma once

#include "engine/base/decimal.h"

/* How one file writes its numbers. */
typedef struct {
    char mark;            /* Of decimals, or 0 if nothing shows which it is. */
    bool is_stated;       /* A number with the other mark is an error. */
    bool is_json;         /* There is no grouping, and an exponent loses no digits. */
    bool may_be_exported; /* Three digits after a point are decimals where export would write them so. */
} bl_notation;

/* Its value is the digits times ten to the exponent. */
typedef struct {
    bl_buffer digits; /* Without zeros at either end. */
    int64_t exponent;
    bool is_negative;
    bool is_rounded; /* Its exponent stands for digits that are not written, as in 1.23E+11. */
    char mark;       /* The decimal mark that it shows or implies, or 0. */
    /* It has the form 1.234 or 1,234, and the notation has no mark. It was read with decimals. */
    bool is_doubtful;
} bl_numeral;

/* False if it is no number in this notation. `numeral` may be used again, and its digits must be freed. */
bool bl_numeral_read(const bl_notation *notation, const uint8_t *text, size_t size, bl_numeral *numeral);

/* The fast way, for -1234.5: the units at a scale of 0 to 18. False leaves the text to bl_numeral_read. */
BL_INLINE bool bl_numeral_read_plain(const bl_notation *notation, const uint8_t *text, size_t size, int scale,
                                     int64_t *units) {
    const uint8_t *end = text + size, *point = NULL;
    const uint8_t mark = notation->mark ? (uint8_t)notation->mark : '.';
    const bool is_negative = *text == '-';
    uint64_t magnitude = 0;
    text += is_negative;
    for (const uint8_t *at = text; at < end; at++) {
        const unsigned digit = *at - (unsigned)'0';
        if (digit <= 9)
            magnitude = magnitude * 10 + digit;
        else if (*at == mark && !point)
            point = at;
        else
            return false;
    }
    const ptrdiff_t whole = (point ? point : end) - text;
    ptrdiff_t decimals = point ? end - point - 1 : 0;
    if (whole < 1 || whole + scale > BL_NARROW_DIGITS_MAX || decimals > scale ||
        (decimals == 3 && !notation->mark))
        return false;
    for (; decimals < scale; decimals++)
        magnitude *= 10;
    *units = is_negative ? -(int64_t)magnitude : (int64_t)magnitude;
    return true;
}
