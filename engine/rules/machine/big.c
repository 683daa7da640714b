/* Arithmetic past 128 bits. */
#include <stdlib.h>

#include "engine/rules/machine/state.h"

#include <mpfr.h> /* After gmp.h and stdio.h. */

enum {
    POWER_BITS_MAX = 1 << 22,
    FRACTIONAL_POWER_DIGITS = 40,
    FRACTIONAL_POWER_BITS = 384, /* Enough that all those digits are right. */
};

/* The divisor is positive. */
static bool divide(mpz_t quotient, const mpz_t dividend, const mpz_t divisor, bl_rounding rounding) {
    mpz_t twice_remainder;
    mpz_init(twice_remainder);
    mpz_tdiv_qr(quotient, twice_remainder, dividend, divisor);
    mpz_mul_2exp(twice_remainder, twice_remainder, 1);
    const int sign = mpz_sgn(twice_remainder);
    if (sign != 0 &&
        rounds_away(rounding, sign < 0, mpz_odd_p(quotient), mpz_cmpabs(twice_remainder, divisor)))
        bl_big_add(quotient, sign);
    mpz_clear(twice_remainder);
    return sign == 0 || rounding != BL_ROUNDING_PROHIBITED;
}

static bool whole_power(mpq_t base, const mpz_t exponent) {
    if (mpq_sgn(base) == 0) return mpz_sgn(exponent) > 0;
    if (mpz_sgn(exponent) < 0) mpq_inv(base, base);
    const size_t bits = BL_MAX(mpz_sizeinbase(mpq_numref(base), 2), mpz_sizeinbase(mpq_denref(base), 2));
    if (bits > 1 && mpz_cmpabs_ui(exponent, POWER_BITS_MAX / bits) > 0) return false;
    /* Of 1 and -1, only whether the exponent is odd matters. */
    const unsigned long count = bits > 1 ? mpz_get_ui(exponent) : (unsigned long)mpz_odd_p(exponent);
    mpz_pow_ui(mpq_numref(base), mpq_numref(base), count);
    mpz_pow_ui(mpq_denref(base), mpq_denref(base), count);
    return true;
}

static bool fractional_power(mpq_t base, const mpq_t exponent) {
    if (mpq_sgn(base) <= 0) return mpq_sgn(base) == 0 && mpq_sgn(exponent) > 0;
    mpfr_t x, y;
    mpfr_inits2(FRACTIONAL_POWER_BITS, x, y, (mpfr_ptr)NULL);
    mpfr_set_q(x, base, MPFR_RNDN);
    mpfr_set_q(y, exponent, MPFR_RNDN);
    mpfr_pow(x, x, y, MPFR_RNDN);
    const bool has_value = mpfr_regular_p(x) && labs(mpfr_get_exp(x)) <= POWER_BITS_MAX;
    if (has_value) {
        char digits[FRACTIONAL_POWER_DIGITS + 8];
        mpfr_exp_t point = 0;
        mpfr_get_str(digits, &point, 10, FRACTIONAL_POWER_DIGITS, x, MPFR_RNDN);
        const long scale = FRACTIONAL_POWER_DIGITS - point;
        mpz_set_str(mpq_numref(base), digits, 10);
        mpz_ui_pow_ui(mpq_denref(base), 10, (unsigned long)labs(scale));
        if (scale < 0) {
            mpz_mul(mpq_numref(base), mpq_numref(base), mpq_denref(base));
            mpz_set_ui(mpq_denref(base), 1);
        }
    }
    mpfr_clears(x, y, (mpfr_ptr)NULL);
    mpfr_free_cache2(MPFR_FREE_LOCAL_CACHE);
    return has_value;
}

static void init_fraction(mpq_t fraction, const mpz_t numerator, const mpz_t denominator) {
    mpq_init(fraction);
    mpq_set_num(fraction, numerator);
    mpq_set_den(fraction, denominator);
    mpq_canonicalize(fraction);
}

static bool power(mpz_t *bigs, const bl_op *op) {
    mpq_t base, exponent;
    init_fraction(base, bigs[op->left], bigs[op->right]);
    init_fraction(exponent, bigs[op->other], bigs[op->index]);
    const bool has_value = mpz_cmp_ui(mpq_denref(exponent), 1) == 0 ? whole_power(base, mpq_numref(exponent))
                                                                    : fractional_power(base, exponent);
    mpq_get_num(bigs[op->to], base);
    mpq_get_den(bigs[op->to + 1], base);
    mpq_clears(base, exponent, NULL);
    return has_value;
}

bool bl_execute_big(bl_machine *m, const bl_op *op) {
    mpz_t *bigs = m->bigs;
    bl_int128 wide = 0;
    switch (op->code) {
    case BL_OP_TO_BIG: bl_big_set(bigs[op->to], get_wide(m->registers, op->left)); return false;
    case BL_OP_FROM_BIG:
        if (!bl_big_get(bigs[op->left], &wide)) return true;
        set_wide(m->registers, op->to, wide);
        return false;
    case BL_OP_ADD_BIG: mpz_add(bigs[op->to], bigs[op->left], bigs[op->right]); return false;
    case BL_OP_SUBTRACT_BIG: mpz_sub(bigs[op->to], bigs[op->left], bigs[op->right]); return false;
    case BL_OP_MULTIPLY_BIG: mpz_mul(bigs[op->to], bigs[op->left], bigs[op->right]); return false;
    case BL_OP_DIVIDE_BIG: return !divide(bigs[op->to], bigs[op->left], bigs[op->right], op->mode);
    case BL_OP_SIGN_BIG: m->registers[op->to] = mpz_sgn(bigs[op->left]); return false;
    default: bl_assert(op->code == BL_OP_POWER); return !power(bigs, op);
    }
}
