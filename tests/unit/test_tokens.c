#include "tests/unit/copybook_fixture.h"

static bool tokenize(const char *content, bl_tokens *tokens) {
    const bl_source source = source_of(content);
    return bl_tokenize(&arena, &source, tokens, &error);
}

/* Each token is a letter for its kind, then its text. */
static void text_splits_into_tokens(void **state) {
    (void)state;
    static const char KINDS[] = {[BL_TOKEN_WORD] = 'w', [BL_TOKEN_NUMBER] = 'n',  [BL_TOKEN_TEXT] = 't',
                                 [BL_TOKEN_HEX] = 'x',  [BL_TOKEN_PICTURE] = 'p', [BL_TOKEN_SYMBOL] = 's'};
    static const char *const CASES[][2] = {
        {"A-B - C", "wA-B s- wC "},
        {"A -1 (A)-1", "wA n-1 s( wA s) s- n1 "},
        {"30-DAY-RATE 1.5. .5", "w30-DAY-RATE n1.5 s. n.5 "},
        {"A>=B<>C**2", "wA s>= wB s<> wC s** n2 "},
        {"'it''s' \"*>\" x'4142' *> gone\nA;B, C", "tit's t*> xAB wA wB wC "},
        {"PIC IS $Z,ZZ9.99. pic 9(3), COMP", "wPIC wIS p$Z,ZZ9.99 s. wpic p9(3) wCOMP "},
        {"T(1,2) F(1:2)", "wT s( n1 n2 s) wF s( n1 s: n2 s) "},
    };
    for (size_t i = 0; i < BL_COUNT(CASES); i++) {
        bl_tokens tokens;
        assert_true(tokenize(CASES[i][0], &tokens));
        for (; tokens.next->kind != BL_TOKEN_END; bl_tokens_take(&tokens))
            bl_buffer_printf(&text, "%c%s ", KINDS[tokens.next->kind], tokens.next->text);
        assert_string_equal(take_text(), CASES[i][1]);
    }
}

static void mistakes_have_a_place(void **state) {
    (void)state;
    static const struct {
        const char *content, *message;
        uint32_t line, column;
    } CASES[] = {
        {"A\n  'open\n'", "no closing '", 2, 3},
        {"X'ABC'", "not a hexadecimal literal", 1, 1},
        {"ADD 1,000", "comma stands inside", 1, 6},
        {"A \u201Cb\u201D", "X'E2'", 1, 3},
        {"A & B", "unexpected \"&\"", 1, 3},
        {"123456789012345678901234567890123456789", "more than 38 digits", 1, 1},
    };
    for (size_t i = 0; i < BL_COUNT(CASES); i++) {
        bl_tokens tokens;
        assert_false(tokenize(CASES[i].content, &tokens));
        assert_contains(error.message, CASES[i].message);
        assert_int_equal(error.line, CASES[i].line);
        assert_int_equal(error.column, CASES[i].column);
    }
}

static void parsers_accept_and_expect_words(void **state) {
    (void)state;
    bl_tokens tokens;
    assert_true(tokenize("through 'TO'", &tokens));
    assert_false(bl_tokens_accept(&tokens, "THROUGHOUT|THRO"));
    assert_true(bl_tokens_accept(&tokens, "THRU|THROUGH"));
    assert_false(bl_tokens_expect(&tokens, "TO"));
    bl_tokens_take(&tokens);
    assert_int_equal(bl_tokens_take(&tokens)->kind, BL_TOKEN_END);
    assert_false(bl_tokens_expect(&tokens, "TO|INTO"));
    assert_string_equal(error.message, "expected \"TO\", found the end of the text");
}

static void literals_fill_fields_as_move_does(void **state) {
    (void)state;
    static const char *const CASES[][3] = {
        {"'ab'", "ab ", " ab"},
        {"'abcd'", "abc", "bcd"},
        {"ALL 'ab'", "aba", "aba"},
        {"zeroes", "000", "000"},
        {"12", "12 ", " 12"},
        {"''", "   ", "   "},
        {"HIGH-VALUES", "\xFF\xFF\xFF", "\xFF\xFF\xFF"},
    };
    const bl_encoding *ascii = bl_encoding_open(&arena, "ascii", &error);
    for (size_t i = 0; i < BL_COUNT(CASES); i++) {
        bl_tokens tokens;
        bl_literal literal;
        assert_true(tokenize(CASES[i][0], &tokens) && bl_literal_parse(&arena, &tokens, ascii, &literal));
        for (int justified = 0; justified <= 1; justified++) {
            uint8_t bytes[3];
            bl_literal_fill(&literal, ascii, justified, bytes, sizeof bytes);
            assert_memory_equal(bytes, CASES[i][1 + justified], sizeof bytes);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_splits_into_tokens),
        cmocka_unit_test(mistakes_have_a_place),
        cmocka_unit_test(parsers_accept_and_expect_words),
        cmocka_unit_test(literals_fill_fields_as_move_does),
    };
    return cmocka_run_group_tests(tests, NULL, release_fixture);
}
