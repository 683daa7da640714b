/* The arithmetic of operations, whether they run on one record or across many. */
#pragma once

#include "engine/rules/machine/state.h"

BL_INLINE bool is_inside(int64_t value, const bl_op *op) {
    return (uint64_t)value - (uint64_t)op->low <= op->span;
}

BL_INLINE int64_t divide_by_constant(int64_t dividend, const bl_op *op) {
    const uint64_t sign = (uint64_t)(dividend >> 63);
    const uint64_t magnitude = ((uint64_t)dividend ^ sign) - sign + op->bias;
    const uint64_t quotient = (uint64_t)((bl_uint128)magnitude * op->multiplier >> 64) >> op->mode;
    return (int64_t)((quotient ^ sign) - sign);
}

/* The divisor is positive. False if the quotient needs rounding that is prohibited. */
BL_INLINE bool divide_wide(bl_int128 dividend, bl_uint128 divisor, bl_rounding rounding, bl_int128 *result) {
    const bool is_negative = dividend < 0;
    const bl_uint128 magnitude = (bl_uint128)(is_negative ? -dividend : dividend);
    /* Pictures allow for more than most values need. */
    bl_uint128 quotient =
        (magnitude | divisor) >> 64 ? magnitude / divisor : (uint64_t)magnitude / (uint64_t)divisor;
    const bl_uint128 remainder = magnitude - quotient * divisor, rest = divisor - remainder;
    quotient += remainder &&
                rounds_away(rounding, is_negative, quotient & 1, (remainder > rest) - (remainder < rest));
    *result = is_negative ? -(bl_int128)quotient : (bl_int128)quotient;
    return remainder == 0 || rounding != BL_ROUNDING_PROHIBITED;
}

BL_INLINE bool divide(int64_t dividend, int64_t divisor, bl_rounding rounding, int64_t *result) {
    const int64_t sign = dividend >> 63, magnitude = (dividend ^ sign) - sign;
    const int64_t quotient = magnitude / divisor, remainder = magnitude % divisor, rest = divisor - remainder;
    const bool is_rounded =
        (remainder != 0) & rounds_away(rounding, sign, quotient & 1, (remainder > rest) - (remainder < rest));
    *result = ((quotient + is_rounded) ^ sign) - sign;
    return remainder == 0 || rounding != BL_ROUNDING_PROHIBITED;
}

BL_INLINE int64_t pick(bool condition, int64_t if_true, int64_t if_false) {
    return if_false ^ ((if_true ^ if_false) & -(int64_t)condition);
}

BL_INLINE void add_wide_to_sum(addend_sum *sum, bl_int128 value) {
    sum->low += (uint64_t)value;
    sum->high += value >> 64;
}
