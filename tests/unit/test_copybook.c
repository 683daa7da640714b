/* What `bline layout` does not print. Offsets, formats and refusals are in tests/test_layout.py. */
#include "tests/unit/copybook_fixture.h"

static void assert_literal(const bl_literal *literal, const char *expected) {
    assert_int_equal(literal->size, strlen(expected));
    assert_memory_equal(literal->bytes, expected, literal->size);
}

static void pictures_give_digits_and_scale(void **state) {
    (void)state;
    static const struct {
        const char *picture;
        int digits, scale;
        bool is_signed;
    } CASES[] = {
        {"s9(3)v99", 5, 2, true}, {"V9", 1, 1, false},        {"9V", 1, 0, false},
        {"PP99", 2, 4, false},    {"SVP(3)9", 1, 4, true},    {"99PPPV", 2, -3, false},
        {"S9(38)", 38, 0, true},  {"$$,$$9.99", 6, 2, false}, {"--9", 2, 0, true},
        {"$ZZ9.9cr", 4, 1, true},
    };
    for (size_t i = 0; i < BL_COUNT(CASES); i++) {
        const bl_number_format *number = &field_of(CASES[i].picture, "ascii")->number;
        assert_int_equal(number->digits, CASES[i].digits);
        assert_true(number->scale == CASES[i].scale && number->is_signed == CASES[i].is_signed);
    }
    assert_string_equal(field_of("z(3)9.9(2)cr", "ascii")->edit_symbols, "ZZZ9.99CR");
}

static void byte_order_of_comp_5_follows_the_dialect(void **state) {
    (void)state;
    assert_true(field_of("9(4) COMP-5", "ascii")->number.is_little_endian);
    assert_false(field_of("9(4) COMP-5", "cp037")->number.is_little_endian);
    assert_false(field_of("9(4) COMP", "ascii")->number.is_little_endian);
}

static void conditions_keep_their_values(void **state) {
    (void)state;
    const bl_layout *layout = parse("01 G. 88 EMPTY VALUE SPACES.\n"
                                    "  05 F PIC X.\n"
                                    "    88 GOOD VALUES ARE 'a', 'c' THRU 'f' WHEN SET TO FALSE IS 'z'.\n"
                                    "    88 ODD VALUE X'01' FALSE 'y'.\n");
    assert_string_equal(find(layout, "G")->conditions.items[0].name, "EMPTY");
    assert_int_equal(find(layout, "F")->conditions.count, 2);
    const bl_condition_name *good = find(layout, "F")->conditions.items, *odd = good + 1;
    assert_int_equal(good->values.count, 2);
    assert_true(!good->values.items[0].is_range && good->values.items[1].is_range);
    assert_literal(&good->values.items[1].high, "f");
    assert_literal(good->false_value, "z");
    assert_literal(&odd->values.items[0].low, "\x01");
    assert_literal(odd->false_value, "y");
}

static void working_items_follow_each_other(void **state) {
    (void)state;
    const char *copybook = "77 A PIC X(3).\n01 B. 05 C PIC X. 05 D PIC 9(4) COMP SYNC.\n"
                           "01 E REDEFINES B PIC X(9).\n01 F PIC X.";
    const bl_layout *working = parse_as(copybook, "ascii", BL_COPYBOOK_WORKING);
    assert_int_equal(find(working, "D")->offset, 5); /* SYNC counts from the 01 level. */
    assert_int_equal(find(working, "E")->offset, 3);
    assert_int_equal(find(working, "F")->offset, 12);
    assert_int_equal(parse(copybook)->root->size, 9);
    assert_int_equal(parse_as("*> nothing yet", "ascii", BL_COPYBOOK_WORKING)->root->size, 0);
}

static void continued_literals_run_to_column_72(void **state) {
    (void)state;
    const bl_layout *layout = parse("       01 F PIC X(60) VALUE 'a\n"
                                    "      * between\n"
                                    "      -    'b *> c'.\n");
    assert_literal(find(layout, "F")->value, bl_arena_printf(&arena, "%-43sb *> c", "a"));
    layout = parse(bl_arena_printf(&arena, "%-68s'it'\n      -    ''s'.", "       01 F PIC X(4) VALUE"));
    assert_literal(find(layout, "F")->value, "it's");
}

static void positions_are_those_of_the_job_file(void **state) {
    (void)state;
    bl_source source = source_of("01 A PIC X.\n01 B PIC Q.\n");
    source.start = (bl_position){"job.yaml", 20, 7};
    assert_null(
        bl_copybook_parse(&arena, &source, BL_COPYBOOK_WORKING, &parse("01 A PIC X.")->convention, &error));
    assert_string_equal(error.path, "job.yaml");
    assert_int_equal(error.line, 21);
    assert_int_equal(error.column, 16);
}

static uint32_t next_random(uint64_t *seed, size_t bound) {
    *seed = *seed * 6364136223846793005 + 1442695040888963407;
    return (uint32_t)((*seed >> 33) % bound);
}

static void damaged_copybooks_give_a_sound_layout_or_a_place(void **state) {
    (void)state;
    static const char SEED_TEXT[] = "       01 R.\n"
                                    "       05 A PIC S9(3)V9 COMP-3 VALUE -1.5. 88 B VALUE 1 THRU 2.\n"
                                    "       05 T OCCURS 3. 10 C PIC 9(5) COMP SYNC. 10 D PIC $$,$$9.99CR.\n"
                                    "       05 E PIC X(70) VALUE 'a\n"
                                    "      -    'b'. 05 F REDEFINES E PIC XX/XX. 05 G PIC ++9PP.\n"
                                    "       78 K VALUE 2. REPLACE ==:Q:== BY ==H== LEADING ==Z-== BY ====.\n"
                                    "       05 :Q: PIC 9(K) COMP-6. 05 Z-I COMP-1 VALUE 1. 05 J PIC N VALUE\n"
                                    "       N'a'. 05 V PIC X OCCURS 1 TO K DEPENDING H OF R.\n"
                                    "       66 W RENAMES A THRU J.\n";
    static const char DAMAGE[] = " \n\t\r.-*/'()019$+ZPVSXDN=:,>\xC3";
    uint64_t seed = 1;
    parse(SEED_TEXT);
    for (int round = 0; round < 5000; round++) {
        char *copybook = bl_arena_text(&arena, SEED_TEXT);
        for (int i = 0; i <= round % 3; i++) {
            uint32_t at = next_random(&seed, sizeof SEED_TEXT - 1);
            copybook[at] = DAMAGE[next_random(&seed, sizeof DAMAGE)];
        }
        const bl_layout *layout = try_parse(copybook, "ascii", BL_COPYBOOK_RECORD);
        if (layout) {
            const uint32_t size = layout->root->size;
            for (const bl_field *field = layout->root; field; field = bl_field_next(layout->root, field))
                assert_in_range(field->offset + bl_field_extent(field), 1, size);
            bl_layout_blank(layout, bl_arena_alloc(&arena, size), size);
        } else {
            assert_true(error.code == BL_RC_CANNOT_START && error.line > 0 && error.column > 0);
        }
        bl_arena_free(&arena);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pictures_give_digits_and_scale),
        cmocka_unit_test(byte_order_of_comp_5_follows_the_dialect),
        cmocka_unit_test(conditions_keep_their_values),
        cmocka_unit_test(working_items_follow_each_other),
        cmocka_unit_test(continued_literals_run_to_column_72),
        cmocka_unit_test(positions_are_those_of_the_job_file),
        cmocka_unit_test(damaged_copybooks_give_a_sound_layout_or_a_place),
    };
    return cmocka_run_group_tests(tests, NULL, release_fixture);
}
