#include "tests/unit/copybook_fixture.h"

static const bl_encoding *open_encoding(const char *name) {
    const bl_encoding *encoding = bl_encoding_open(&arena, name, &error);
    bl_assert(encoding);
    return encoding;
}

static bool encode(const char *name, const char *utf8) {
    text.size = 0;
    return bl_encoding_encode(open_encoding(name), utf8, strlen(utf8), &text, &error);
}

/* The bytes are those of Python's codecs of the same names, and for cp1047 of IBM's chart. */
static void code_pages_differ_where_they_should(void **state) {
    (void)state;
    static const char *const CASES[][3] = {
        {"cp037", "A a9[", "\xC1\x40\x81\xF9\xBA"},
        {"cp500", "[", "\x4A"},
        {"CP1047", "[", "\xAD"},
        {"cp273", "äü", "\xC0\xD0"},
        {"cp1140", "€", "\x9F"},
        {"cp1252", "€", "\x80"},
    };
    for (size_t i = 0; i < BL_COUNT(CASES); i++) {
        assert_true(encode(CASES[i][0], CASES[i][1]));
        const char *bytes = take_text();
        assert_string_equal(bytes, CASES[i][2]);
        assert_true(
            bl_encoding_show(open_encoding(CASES[i][0]), (const uint8_t *)bytes, strlen(bytes), &text));
        assert_string_equal(take_text(), CASES[i][1]);
    }
}

static void pages_are_compared_by_content(void **state) {
    (void)state;
    assert_true(bl_encoding_same(open_encoding("cp037"), open_encoding("IBM037")));
    assert_false(bl_encoding_same(open_encoding("cp037"), open_encoding("cp1140")));
    assert_true(open_encoding("cp037")->is_ebcdic);
    assert_false(open_encoding("iso-8859-1")->is_ebcdic);
}

static void bytes_that_do_not_print_are_dots(void **state) {
    (void)state;
    assert_false(bl_encoding_show(open_encoding("ascii"), (const uint8_t *)"a\0\x1B\x7F\xE9z", 6, &text));
    assert_string_equal(take_text(), "a····z");
}

static void missing_characters_are_named(void **state) {
    (void)state;
    assert_false(encode("cp037", "5€"));
    assert_contains(error.message, "no character \"€\"");
    assert_false(encode("ascii", "é"));
    assert_contains(error.message, "no character \"é\"");
    assert_false(encode("ascii", "\uFFFD"));
    assert_false(encode("cp037", "caf\xE9"));
    assert_contains(error.message, "X'E9', which is not UTF-8");
}

static void only_single_byte_pages_open(void **state) {
    (void)state;
    static const char *const CASES[][2] = {
        {"utf-8", "single-byte"}, {"utf-16", "single-byte"},    {"ibm930", "single-byte"},
        {"", "unknown"},          {"cp037//IGNORE", "unknown"}, {"cp0377", "unknown"},
    };
    for (size_t i = 0; i < BL_COUNT(CASES); i++) {
        assert_null(bl_encoding_open(&arena, CASES[i][0], &error));
        assert_contains(error.message, CASES[i][1]);
    }
    assert_contains(error.hint, "\"cp037\"");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(code_pages_differ_where_they_should),
        cmocka_unit_test(pages_are_compared_by_content),
        cmocka_unit_test(bytes_that_do_not_print_are_dots),
        cmocka_unit_test(missing_characters_are_named),
        cmocka_unit_test(only_single_byte_pages_open),
    };
    return cmocka_run_group_tests(tests, NULL, release_fixture);
}
