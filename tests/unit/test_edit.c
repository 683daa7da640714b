#include "engine/record/edit.h"
#include "tests/unit/copybook_fixture.h"

typedef struct {
    const char *picture, *moved, *result;
} move;

/* What GnuCOBOL 3.1.2 displays after each MOVE. */
static const move NUMBER_MOVES[] = {
    {"ZZ9.99", "0", "  0.00"},
    {"ZZ9.99", "12.3", " 12.30"},
    {"ZZZ.ZZ", "0", "      "},
    {"ZZZ.ZZ", "0.05", "   .05"},
    {"***.**", "0", "***.**"},
    {"*,***.99", "12.5", "***12.50"},
    {"Z,ZZZ,ZZ9", "1000", "    1,000"},
    {"Z,ZZZ,ZZ9", "999", "      999"},
    {"$$$,$$9.99", "123.4", "   $123.40"},
    {"$$$,$$9.99", "99999.99", "$99,999.99"},
    {"$$$,$$$.$$", "0", "          "},
    {"$$$,$$$.$$", "0.07", "      $.07"},
    {"$$,999", "12", "  $012"},
    {"$ZZ9.99CR", "-1.5", "$  1.50CR"},
    {"$ZZ9.99CR", "1.5", "$  1.50  "},
    {"$**,**9.99DB", "-12", "$****12.00DB"},
    {"$**,**9.99DB", "12", "$****12.00  "},
    {"$***.**CR", "0", "****.****"},
    {"+999", "0", "+000"},
    {"+999", "-7", "-007"},
    {"-999", "7", " 007"},
    {"999-", "-7", "007-"},
    {"++++9", "12", "  +12"},
    {"----9.99", "-0.01", "   -0.01"},
    {"-,---,--9", "-123", "     -123"},
    {"+++.++", "0", "      "},
    {"+++.++", "0.1", "  +.10"},
    {"+ZZZ", "0", "    "},
    {"-$$$9.99", "-12", "- $12.00"},
    {"$+++9", "-5", "$  -5"},
    {"$$$9.99-", "-5", "  $5.00-"},
    {"99/99/99", "10203", "01/02/03"},
    {"ZZBZZ9", "1203", " 1 203"},
    {"**B**9", "12", "****12"},
    {"999000", "12", "012000"},
    {"ZZ9V99", "1.2", "  120"},
    {"ZZZVZZ", "0.01", "   01"},
    {".ZZZ", "0.001", ".001"},
    {"ZZ9PP", "1200", " 12"},
    {"ZZ9.99BCR", "-3", "  3.00 CR"},
    {"-9(20).9(18)", "-12034567891203456789.120345678912034567", "-12034567891203456789.120345678912034567"},
    {"$ZZ9.99 BLANK WHEN ZERO", "0", "       "},
};
static const move TEXT_MOVES[] = {
    {"XX/XX", "abcd", "ab/cd"},
    {"XBX0X", "abcdef", "a b0c"},
    {"AABAA/", "a", "a    /"},
};

/* Worked out from the standard's editing rules, which GnuCOBOL 3.1.2 does not follow here. */
static const move STANDARD_MOVES[] = {
    {"ZZ/ZZ/ZZ", "120", "    1/20"},
    {"-$$9", "5", "  $5"},
    {"+$ZZ9", "-5", "-$  5"},
    {"VPP99-", "-0.0012", "12-"},
    {"9(3)V9 BLANK WHEN ZERO", "0", "    "}, /* GnuCOBOL gives this V a byte. */
    {"9(3)V9 BLANK WHEN ZERO", "1.5", "0015"},
};

static void check_number_move(const move *m, const char *encoding_name) {
    const bl_field *field = field_of(m->picture, encoding_name);
    const bl_encoding *encoding = bl_encoding_open(&arena, encoding_name, &error);
    uint8_t *bytes = bl_arena_alloc(&arena, field->size);
    bl_decimal number;
    bl_int128 units = 0, read_back = 0;
    assert_true(bl_decimal_parse(m->moved, &number) &&
                bl_decimal_rescale(number, field->number.scale, &units));
    bl_edit_number(field, encoding, units, bytes);
    bl_encoding_show(encoding, bytes, field->size, &text);
    assert_string_equal(take_text(), m->result);
    assert_true(bl_edit_read_number(field, encoding, bytes, &read_back) && read_back == units);
}

static void numbers_are_edited_and_read_back(void **state) {
    (void)state;
    for (size_t i = 0; i < BL_COUNT(NUMBER_MOVES); i++) {
        check_number_move(&NUMBER_MOVES[i], "ascii");
        check_number_move(&NUMBER_MOVES[i], "cp037");
    }
    for (size_t i = 0; i < BL_COUNT(STANDARD_MOVES); i++)
        check_number_move(&STANDARD_MOVES[i], "ascii");
}

static void other_bytes_are_not_read_as_numbers(void **state) {
    (void)state;
    static const char *const WRONG[] = {"012.30 ", " 12,30 ", "1 2.30 ", " 12.30+",
                                        "  0.00-", "       ", "12.3   "};
    const bl_field *field = field_of("ZZ9.99-", "ascii");
    const bl_encoding *ascii = bl_encoding_open(&arena, "ascii", &error);
    bl_int128 units = 0;
    for (size_t i = 0; i < BL_COUNT(WRONG); i++)
        assert_false(bl_edit_read_number(field, ascii, (const uint8_t *)WRONG[i], &units));
}

static void text_is_edited_in_place(void **state) {
    (void)state;
    const bl_encoding *ascii = bl_encoding_open(&arena, "ascii", &error);
    for (size_t i = 0; i < BL_COUNT(TEXT_MOVES); i++) {
        const bl_field *field = field_of(TEXT_MOVES[i].picture, "ascii");
        uint8_t *bytes = (uint8_t *)bl_arena_text(&arena, TEXT_MOVES[i].moved);
        bl_edit_text(field, ascii, bytes, strlen(TEXT_MOVES[i].moved), bytes);
        assert_int_equal(field->size, strlen(TEXT_MOVES[i].result));
        assert_memory_equal(bytes, TEXT_MOVES[i].result, field->size);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_edited_and_read_back),
        cmocka_unit_test(other_bytes_are_not_read_as_numbers),
        cmocka_unit_test(text_is_edited_in_place),
    };
    return cmocka_run_group_tests(tests, NULL, release_fixture);
}
