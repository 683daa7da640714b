#include "tests/unit/copybook_fixture.h"

static const char ORDER[] = "01 ORD.\n"
                            "  05 BUYER.  10 NAME PIC X(4).\n"
                            "  05 SELLER. 10 NAME PIC X(4).\n"
                            "  05 ITEM OCCURS 2. 10 PART OCCURS 3. 15 QUANTITY PIC 9.\n"
                            "  05 PIC X.\n";

static void conventions_follow_the_encoding(void **state) {
    (void)state;
    bl_convention c;
    assert_true(bl_convention_choose(&arena, NULL, NULL, NULL, &c, &error));
    assert_true(c.dialect == BL_DIALECT_GNUCOBOL && c.zones == BL_ZONES_ASCII);
    assert_true(bl_convention_choose(&arena, "cp037", NULL, "braces", &c, &error));
    assert_true(c.dialect == BL_DIALECT_IBM && c.zones == BL_ZONES_EBCDIC);
    assert_true(bl_convention_choose(&arena, "ascii", "IBM", "braces", &c, &error));
    assert_true(c.dialect == BL_DIALECT_IBM && c.zones == BL_ZONES_BRACES);
    assert_false(bl_convention_choose(&arena, NULL, "gnucobl", NULL, &c, &error));
    assert_contains(error.hint, "\"gnucobol\"");
}

static void fields_come_in_copybook_order(void **state) {
    (void)state;
    const bl_layout *layout = parse(ORDER);
    const bl_field *const tops[] = {find(layout, "ORD"), find(layout, "BUYER")};
    const char *const expected[] = {"ORD BUYER NAME SELLER NAME ITEM PART QUANTITY FILLER ", "BUYER NAME "};
    for (size_t i = 0; i < BL_COUNT(tops); i++) {
        for (const bl_field *field = tops[i]; field; field = bl_field_next(tops[i], field))
            bl_buffer_printf(&text, "%s ", bl_field_name(field));
        assert_string_equal(take_text(), expected[i]);
    }
}

static void tables_come_outermost_first(void **state) {
    (void)state;
    const bl_layout *layout = parse(ORDER);
    const bl_field *tables[BL_DIMENSIONS_MAX];
    assert_int_equal(bl_field_tables(find(layout, "BUYER"), tables), 0);
    assert_int_equal(bl_field_tables(find(layout, "QUANTITY"), tables), 2);
    assert_ptr_equal(tables[0], find(layout, "ITEM"));
    assert_ptr_equal(tables[1], find(layout, "PART"));
}

static void names_are_qualified_by_groups(void **state) {
    (void)state;
    static const char *const REFUSED[][3] = {
        {"NAME", "more than one", "NAME OF BUYER"},  {"QUANTTY", "no field", "\"QUANTITY\""},
        {"NAME OF SELER", "no field", "\"SELLER\""}, {"NAME OF ORD OF BUYER", "no field", "innermost"},
        {"NAME OF", "no field", "NAME OF GROUP"},    {"", "no field", "NAME OF GROUP"},
    };
    const bl_layout *layout = parse(ORDER);
    assert_int_equal(find(layout, "name in Seller of ORD")->offset, 4);
    for (size_t i = 0; i < BL_COUNT(REFUSED); i++) {
        assert_null(bl_layout_find(layout, REFUSED[i][0], &error));
        assert_contains(error.message, REFUSED[i][1]);
        assert_contains(error.hint, REFUSED[i][2]);
    }
}

static void check_blank(const char *copybook, const char *encoding, const char *expected, size_t size) {
    uint8_t *record = bl_arena_alloc(&arena, size);
    bl_layout_blank(parse_as(copybook, encoding, BL_COPYBOOK_RECORD), record, size);
    assert_memory_equal(record, expected, size);
}
#define CHECK_BLANK(copybook, encoding, expected)                                                            \
    check_blank(copybook, encoding, expected, sizeof(expected) - 1)

static void blank_records_hold_values_spaces_and_zeros(void **state) {
    (void)state;
    CHECK_BLANK("05 A PIC X. 05 B PIC S9(3) COMP-3. 05 C PIC 9.", "cp037", "\x40\x00\x0C\xF0\x40\x40");
    CHECK_BLANK("05 A PIC S9V9 VALUE -1.5. 05 B PIC X(3) JUST VALUE 'a'.", "ascii", "1ua  ");
    CHECK_BLANK("05 T OCCURS 2. 10 A PIC X VALUE 'a'. 10 N PIC 9 OCCURS 2 VALUE 7.", "ascii", "a77a77");
    CHECK_BLANK("05 A PIC XX. 05 N REDEFINES A PIC 99.", "ascii", "  ");
    CHECK_BLANK("01 A PIC 9. 01 B PIC 999.", "ascii", "0  ");
    CHECK_BLANK("05 G VALUE ALL 'xy'. 10 N PIC 999.", "ascii", "xyx");
    CHECK_BLANK("05 A PIC Z9.9. 05 B PIC Z9 VALUE 5. 05 C PIC Z9 VALUE '?'. 05 D PIC X/X.", "ascii",
                " 0.0 5?  / ");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(conventions_follow_the_encoding),
        cmocka_unit_test(fields_come_in_copybook_order),
        cmocka_unit_test(tables_come_outermost_first),
        cmocka_unit_test(names_are_qualified_by_groups),
        cmocka_unit_test(blank_records_hold_values_spaces_and_zeros),
    };
    return cmocka_run_group_tests(tests, NULL, release_fixture);
}
