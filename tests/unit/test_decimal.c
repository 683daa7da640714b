#include "tests/unit/copybook_fixture.h"

#define NINES_38 "99999999999999999999999999999999999999"

static void numbers_keep_their_scale_through_text(void **state) {
    (void)state;
    static const char *const CASES[][2] = {
        {"0", "0"},        {"-0.00", "0.00"},    {"+007.50", "7.50"},
        {"-.05", "-0.05"}, {NINES_38, NINES_38}, {"-0." NINES_38, "-0." NINES_38},
    };
    for (size_t i = 0; i < BL_COUNT(CASES); i++) {
        bl_decimal number;
        assert_true(bl_decimal_parse(CASES[i][0], &number));
        bl_decimal_format(&text, number);
        assert_string_equal(take_text(), CASES[i][1]);
    }
    bl_decimal_format(&text, (bl_decimal){-12, -3});
    assert_string_equal(take_text(), "-12000");
    bl_decimal_format(&text, (bl_decimal){0, -3});
    assert_string_equal(take_text(), "0");
}

static void other_text_is_not_a_number(void **state) {
    (void)state;
    static const char *const CASES[] = {"",      "-",   ".",  "1.", "1.2.3",
                                        "1,000", "1e3", " 1", "1-", ("1" NINES_38)};
    for (size_t i = 0; i < BL_COUNT(CASES); i++)
        assert_false(bl_decimal_parse(CASES[i], &(bl_decimal){0}));
}

static void rescaling_loses_no_digit(void **state) {
    (void)state;
    bl_int128 units = 0;
    assert_true(bl_decimal_rescale((bl_decimal){-150, 2}, 4, &units) && units == -15000);
    assert_true(bl_decimal_rescale((bl_decimal){1200, 0}, -2, &units) && units == 12);
    assert_false(bl_decimal_rescale((bl_decimal){155, 2}, 1, &units));
    assert_false(bl_decimal_rescale((bl_decimal){2, 0}, 38, &units));
}

static void big_numbers_come_back_while_they_fit(void **state) {
    (void)state;
    mpz_t big;
    bl_int128 value = 0;
    mpz_init_set_str(big, "-" NINES_38, 10);
    assert_true(bl_big_get(big, &value) && value == 1 - bl_power_of_ten(38));
    bl_big_set(big, -value);
    bl_big_format(&text, big, 0);
    assert_string_equal(take_text(), NINES_38);
    mpz_ui_pow_ui(big, 2, 127);
    assert_false(bl_big_get(big, &value));
    mpz_clear(big);
}

static void counts_are_grouped_in_threes(void **state) {
    (void)state;
    assert_string_equal(BL_GROUPED(999), "999");
    assert_string_equal(BL_GROUPED(1000), "1,000");
    assert_string_equal(BL_GROUPED(UINT64_MAX), "18,446,744,073,709,551,615");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_keep_their_scale_through_text),
        cmocka_unit_test(other_text_is_not_a_number),
        cmocka_unit_test(rescaling_loses_no_digit),
        cmocka_unit_test(big_numbers_come_back_while_they_fit),
        cmocka_unit_test(counts_are_grouped_in_threes),
    };
    return cmocka_run_group_tests(tests, NULL, release_fixture);
}
