#include "engine/record/show.h"
#include "tests/unit/copybook_fixture.h"

typedef struct {
    const char *picture, *encoding, *bytes, *shown;
} showing;

static bool show(const showing *s, bool with_fault) {
    const bl_field *field = field_of(s->picture, s->encoding);
    const bl_encoding *encoding = bl_encoding_open(&arena, s->encoding, &error);
    const uint8_t *bytes = bl_arena_copy(&arena, s->bytes, field->size);
    bool is_valid = bl_show_field(&text, encoding, field, bytes);
    if (with_fault) {
        bl_buffer_append_text(&text, ": ");
        bl_show_number_fault(&text, encoding, &field->number, bytes);
    }
    assert_string_equal(take_text(), s->shown);
    return is_valid;
}

static void valid_fields_show_their_values(void **state) {
    (void)state;
    static const showing CASES[] = {
        {"X(5)", "ascii", " a b ", " a b"},   {"X(3)", "ascii", "a\n ", "X'610A20'"},
        {"X(2)", "cp037", "\xC8\x89", "Hi"},  {"S9(3)V99 COMP-3", "ascii", "\x00\x00\x5D", "-0.05"},
        {"S99PP", "ascii", "1r", "-1200"},    {"S9(4) COMP", "cp037", "\xFF\xFE", "-2"},
        {"ZZ9.9", "ascii", " 12.5", " 12.5"},
    };
    for (size_t i = 0; i < BL_COUNT(CASES); i++)
        assert_true(show(&CASES[i], false));
}

static void invalid_numbers_show_their_cause(void **state) {
    (void)state;
    static const showing CASES[] = {
        {"S9(5) COMP-3", "ascii", "\x12\x3A\x5C", "X'123A5C': byte 2 holds the digit A"},
        {"S9(5) COMP-3", "ascii", "\x12\x34\xBC", "X'1234BC': byte 3 holds the digit B"},
        {"S9(3) COMP-3", "ascii", "\x12\x34", "X'1234': it ends in 4, which is not a sign"},
        {"S9(2) COMP-3", "ascii", "\x12\x3C", "X'123C': it has more than the 2 digits of its picture"},
        {"9(3) COMP-3", "ascii", "\x12\x3D", "X'123D': it has a minus sign, but its picture has no S"},
        {"S9(3) COMP-3", "cp037", "\x40\x40", "X'4040': it holds only spaces"},
        {"S9(3) COMP-3", "ascii", "\0\0", "X'0000': it holds only LOW-VALUES"},
        {"9(2)", "ascii", "\xFF\xFF", "X'FFFF': it holds only HIGH-VALUES"},
        {"9(3)", "ascii", "1 3", "X'312033': byte 2 holds a space, which is not a digit"},
        {"S9(2)", "ascii", "1#", "X'3123': byte 2 holds X'23', which is not a digit with a sign"},
        {"S9 LEADING SEPARATE", "ascii", "01", "X'3031': byte 1 holds X'30', which is not + or -"},
        {"9(18) COMP", "ascii", "\x7F\0\0\0\0\0\0\0",
         "X'7F00000000000000': it has more than the 18 digits of its picture"},
    };
    for (size_t i = 0; i < BL_COUNT(CASES); i++)
        assert_false(show(&CASES[i], true));
}

static void long_hex_is_cut_short(void **state) {
    (void)state;
    const uint8_t zeros[65] = {0};
    bl_show_hex(&text, zeros, 64);
    assert_string_equal(take_text(), bl_arena_printf(&arena, "X'%0128d'", 0));
    bl_show_hex(&text, zeros, 65);
    assert_string_equal(take_text(), bl_arena_printf(&arena, "X'%0128d...'", 0));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(valid_fields_show_their_values),
        cmocka_unit_test(invalid_numbers_show_their_cause),
        cmocka_unit_test(long_hex_is_cut_short),
    };
    return cmocka_run_group_tests(tests, NULL, release_fixture);
}
