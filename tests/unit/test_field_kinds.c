/* Floats, national text and the rarer numbers, between bytes and text. */
#include <math.h>
#include <stdlib.h>

#include "engine/record/edit.h"
#include "engine/record/float.h"
#include "engine/record/put.h"
#include "engine/record/show.h"
#include "tests/unit/copybook_fixture.h"
#include "tests/unit/number_model.h"

static const bl_layout *describe(const char *description, const char *encoding) {
    return parse_as(bl_arena_printf(&arena, "01 F %s.", description), encoding, BL_COPYBOOK_RECORD);
}

static const char *hex_of(const uint8_t *bytes, size_t size) {
    bl_show_hex_digits(&text, bytes, size);
    return take_text();
}

static void values_have_known_bytes(void **state) {
    (void)state;
    static const struct {
        const char *description, *encoding, *value, *hex;
    } CASES[] = {
        {"COMP-1", "cp037", "-118.625", "C276A000"},
        {"COMP-1", "cp037", "0.1", "4019999A"},
        {"COMP-1", "cp037", "7.237005e+75", "7FFFFFFF"},
        {"COMP-2", "cp037", "0.1", "401999999999999A"},
        {"COMP-2", "cp037", "0.99999999999999999", "40FFFFFFFFFFFFFF"},
        {"COMP-2", "cp037", "0", "0000000000000000"},
        {"COMP-1", "ascii", "-0", "00000080"},
        {"COMP-1", "ascii", "1e-45", "01000000"},
        {"COMP-2", "ascii", "1e+23", "F64AE1C7022DB544"},
        {"PIC N(4)", "cp037", "é😀", "00E9D83DDE000020"},
        {"PIC N(2) JUST", "ascii", " a", "00200061"},
        {"PIC 9(5) COMP-6", "ascii", "12345", "012345"},
        {"PIC X(3) COMP-X", "ascii", "16777214", "FFFFFE"},
        {"BINARY-SHORT", "ascii", "-2", "FEFF"},
        {"BINARY-DOUBLE UNSIGNED", "cp037", "18446744073709551614", "FFFFFFFFFFFFFFFE"},
        {"PIC S9(20) COMP", "cp037", "-18446744073709551617", "FEFFFFFFFFFFFFFFFF"},
        {"PIC 9(20) COMP-5", "ascii", "18446744073709551618", "020000000000000001"},
    };
    for (size_t i = 0; i < BL_COUNT(CASES); i++) {
        const bl_layout *layout = describe(CASES[i].description, CASES[i].encoding);
        const bl_field *field = find(layout, "F");
        uint8_t *bytes = bl_arena_alloc(&arena, field->size);
        assert_true(bl_field_put(field, layout->convention.encoding, CASES[i].value, bytes, &error));
        assert_string_equal(hex_of(bytes, field->size), CASES[i].hex);
        assert_true(bl_show_field(&text, layout->convention.encoding, field, bytes));
        assert_string_equal(take_text(), CASES[i].value);
    }
}

static void what_does_not_fit_or_is_invalid_is_refused(void **state) {
    (void)state;
    static const char *const CASES[][3] = {
        {"COMP-1", "3.5e38", "X'0000807F'"},
        {"COMP-1", "1e-46", "X'0100C0FF'"},
        {"COMP-2", "inf", "X'000000000000F07F'"},
        {"COMP-2", "1e", "X'010000000000F0FF'"},
        {"PIC N", "😀", "X'D83D'"},
        {"PIC N(2)", "\xFF", "X'DE000041'"},
        {"PIC 9(3) COMP-6", "1000", "X'1000'"},
        {"PIC 9(4) COMP-6", "-1", "X'123C'"},
        {"PIC 9(19) COMP", "-1", "X'008AC7230489E80000'"},
        {"PIC 9(38) COMP", "-1", "X'FFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFF'"},
    };
    for (size_t i = 0; i < BL_COUNT(CASES); i++) {
        const bl_layout *layout = describe(CASES[i][0], "ascii");
        const bl_field *field = find(layout, "F");
        uint8_t *bytes = bl_arena_alloc(&arena, field->size);
        assert_false(bl_field_put(field, layout->convention.encoding, CASES[i][1], bytes, &error));
        assert_true(bl_field_put(field, layout->convention.encoding, CASES[i][2], bytes, &error));
        assert_false(bl_show_field(&text, layout->convention.encoding, field, bytes));
        assert_string_equal(take_text(), CASES[i][2]);
    }
}

static int significant_digits(const char *number) {
    int count = 0, zeros = 0;
    for (number += strspn(number, "-0."); *number && *number != 'e'; number++) {
        count += *number != '.';
        zeros = *number == '0' ? zeros + 1 : *number == '.' ? zeros : 0;
    }
    return count - zeros;
}

static void doubles_agree_with_the_c_library(void **state) {
    (void)state;
    const bl_field *field = find(describe("COMP-2", "ascii"), "F");
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        uint64_t bits = random_next(&seed) & UINT64_MAX << round % 53, back = 0;
        double value = 0;
        memcpy(&value, &bits, sizeof value);
        assert_int_equal(bl_float_to_text(&text, field, (const uint8_t *)&bits), isfinite(value) != 0);
        const char *shown = take_text();
        if (!isfinite(value) || value == 0) continue;
        assert_true(strtod(shown, NULL) == value);
        assert_true(bl_float_from_text(field, shown, (uint8_t *)&back) && back == bits);
        const int digits = significant_digits(shown);
        if (digits > 1)
            assert_true(strtod(bl_arena_printf(&arena, "%.*e", digits - 2, value), NULL) != value);
    }
}

static void hexadecimal_floats_read_back(void **state) {
    (void)state;
    uint64_t seed = 2;
    for (int round = 0; round < 20000; round++) {
        const bl_field field = {.size = round % 2 ? 4 : 8, .floats = BL_FLOATS_HEX};
        uint8_t bytes[8] = {0}, back[8] = {0};
        random_fill(&seed, bytes, BL_MIN(field.size, 1U + round % 15));
        if (bytes[1] < 0x10) bytes[1] = 0x10;
        assert_true(bl_float_to_text(&text, &field, bytes));
        const char *shown = take_text();
        assert_true(bl_float_from_text(&field, shown, back));
        assert_memory_equal(back, bytes, field.size);
        double value = 0;
        for (size_t i = field.size; i-- > 1;)
            value = (value + bytes[i]) / 256;
        value = ldexp(bytes[0] < 0x80 ? value : -value, 4 * (bytes[0] % 0x80 - 64));
        assert_true(fabs(strtod(shown, NULL) / value - 1) < (field.size == 4 ? 1e-6 : 1e-15));
    }
}

static void blank_records_are_valid(void **state) {
    (void)state;
    const bl_layout *layout =
        parse_as("05 A COMP-1. 05 B COMP-1 VALUE 1. 05 C PIC N. 05 D PIC NN VALUE 'Ω'.\n"
                 "05 E VALUE ALL N'é' PIC NN. 05 F PIC N VALUE NX'3042'. 05 G POINTER VALUE NULL.\n"
                 "05 N PIC 9. 05 T PIC X OCCURS 2 TO 3 DEPENDING N. 05 H PIC S9.9 VALUE -1.2.",
                 "cp037", BL_COPYBOOK_RECORD);
    uint8_t *record = bl_arena_alloc(&arena, layout->root->size);
    bl_layout_blank(layout, record, layout->root->size);
    assert_string_equal(hex_of(record, layout->root->size),
                        "0000000041100000002003A9002000E900E9304200000000F2404040F14BD2");
    bl_int128 units = 0;
    const bl_field *pointed = find(layout, "H");
    assert_true(bl_edit_read_number(pointed, layout->convention.encoding, record + pointed->offset, &units));
    assert_true(units == -12);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_have_known_bytes),
        cmocka_unit_test(what_does_not_fit_or_is_invalid_is_refused),
        cmocka_unit_test(doubles_agree_with_the_c_library),
        cmocka_unit_test(hexadecimal_floats_read_back),
        cmocka_unit_test(blank_records_are_valid),
    };
    return cmocka_run_group_tests(tests, NULL, release_fixture);
}
