/* Single numbers: bytes as the compilers write them, and every format against the model. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "tests/unit/number_model.h"

enum { MARGIN_BYTES = BL_PADDING_BYTES, AREA_BYTES = MARGIN_BYTES + FIELD_BYTES_MAX + BL_PADDING_BYTES };

static bool decode_text(bl_number_format format, const char *text, bl_int128 *value) {
    uint8_t bytes[AREA_BYTES] = {0};
    memcpy(bytes, text, format.size);
    return bl_number_decode(&format, bytes, value);
}

static void assert_reads(bl_number_format format, const char *text, bl_int128 expected) {
    bl_int128 value = 1;
    assert_true(decode_text(format, text, &value));
    assert_true(value == expected);
}

static void assert_stored_as(bl_number_format format, const char *text, bl_int128 value) {
    uint8_t bytes[AREA_BYTES] = {0};
    bl_number_encode(&format, value, bytes);
    assert_memory_equal(bytes, text, format.size);
    assert_reads(format, text, value);
}

static void assert_invalid(bl_number_format format, const char *text) {
    bl_int128 value;
    assert_false(decode_text(format, text, &value));
}

static void assert_range(bl_range range, bl_int128 low, bl_int128 high) {
    assert_true(range.low == low);
    assert_true(range.high == high);
}

static void zoned_patterns(void **state) {
    (void)state;
    const bl_number_format ebcdic = zoned_format(3, BL_ZONES_EBCDIC, TRAILING);
    const bl_number_format ascii = zoned_format(3, BL_ZONES_ASCII, TRAILING);
    const bl_number_format braces = zoned_format(3, BL_ZONES_BRACES, TRAILING);
    assert_stored_as(ebcdic, "\xF1\xF2\xD3", -123);
    assert_stored_as(ebcdic, "\xF0\xF0\xC0", 0);
    assert_stored_as(ascii, "12s", -123);
    assert_stored_as(ascii, "123", 123);
    assert_stored_as(braces, "12L", -123);
    assert_stored_as(braces, "12{", 120);
    assert_stored_as(braces, "12}", -120);
    assert_stored_as(zoned_format(3, BL_ZONES_EBCDIC, NO_SIGN), "\xF1\xF2\xF3", 123);
    assert_stored_as(zoned_format(3, BL_ZONES_ASCII, LEADING), "q23", -123);
    assert_stored_as(zoned_format(3, BL_ZONES_ASCII, LEADING_SEPARATE), "+123", 123);
    assert_stored_as(zoned_format(3, BL_ZONES_EBCDIC, TRAILING_SEPARATE), "\xF1\xF2\xF3\x60", -123);
    assert_reads(ebcdic, "\xF1\xF2\xF3", 123);
    assert_reads(ascii, "12L", -123);
    assert_reads(braces, "12s", -123);
    assert_reads(ascii, "00p", 0);
    assert_invalid(ascii, " 12");
    assert_invalid(ebcdic, "\x40\x40\x40");
    assert_invalid(zoned_format(3, BL_ZONES_ASCII, NO_SIGN), "12C");
    assert_invalid(zoned_format(3, BL_ZONES_EBCDIC, NO_SIGN), "\xF1\xF2\xC3");
    assert_invalid(zoned_format(3, BL_ZONES_ASCII, LEADING_SEPARATE), " 123");
}

static void packed_patterns(void **state) {
    (void)state;
    const bl_number_format odd = packed_format(3, true), even = packed_format(4, false);
    assert_stored_as(odd, "\x12\x3C", 123);
    assert_stored_as(odd, "\x12\x3D", -123);
    assert_stored_as(odd, "\x00\x0C", 0);
    assert_stored_as(even, "\x01\x23\x4F", 1234);
    assert_stored_as(packed_format(21, true), "\x10\x00\x00\x00\x00\x00\x00\x00\x00\x00\x0D",
                     -bl_power_of_ten(20));
    assert_reads(odd, "\x12\x3A", 123);
    assert_reads(odd, "\x12\x3B", -123);
    assert_reads(odd, "\x00\x0D", 0);
    assert_reads(even, "\x01\x23\x4C", 1234);
    assert_invalid(odd, "\x1A\x3C");
    assert_invalid(odd, "\x12\x34");
    assert_invalid(even, "\x01\x23\x4D");
    assert_invalid(even, "\x11\x23\x4F");
}

static void binary_patterns(void **state) {
    (void)state;
    const bl_int128 limit = bl_power_of_ten(18);
    assert_stored_as(binary_format(2, SIGNED), "\xFF\x85", -123);
    assert_stored_as(binary_format(4, SIGNED | NATIVE | LITTLE), "\x85\xFF\xFF\xFF", -123);
    assert_stored_as(binary_format(8, NATIVE), "\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF", UINT64_MAX);
    assert_stored_as(binary_format(8, SIGNED | NATIVE), "\x80\x00\x00\x00\x00\x00\x00\x00", INT64_MIN);
    assert_stored_as(binary_format(8, SIGNED), "\x0D\xE0\xB6\xB3\xA7\x63\xFF\xFF", limit - 1);
    assert_stored_as(binary_format(8, SIGNED), "\xF2\x1F\x49\x4C\x58\x9C\x00\x01", 1 - limit);
    assert_reads(binary_format(2, SIGNED), "\x27\x11", 10001);
    assert_invalid(binary_format(8, SIGNED), "\x0D\xE0\xB6\xB3\xA7\x64\x00\x00");
    assert_invalid(binary_format(8, SIGNED), "\xF2\x1F\x49\x4C\x58\x9C\x00\x00");
    assert_invalid(binary_format(8, 0), "\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF");
}

static void limits_follow_picture_or_storage(void **state) {
    (void)state;
    const bl_number_format comp = binary_format(2, SIGNED), comp_5 = binary_format(2, NATIVE);
    const bl_number_format long_comp = binary_format(8, 0), long_comp_5 = binary_format(8, SIGNED | NATIVE);
    const bl_number_format narrow = packed_format(18, false), wide = packed_format(19, true);
    assert_range(bl_number_capacity(&comp), -9999, 9999);
    assert_range(bl_number_range(&comp), INT16_MIN, INT16_MAX);
    assert_range(bl_number_capacity(&comp_5), 0, UINT16_MAX);
    assert_range(bl_number_range(&long_comp), 0, bl_power_of_ten(18) - 1);
    assert_range(bl_number_range(&long_comp_5), INT64_MIN, INT64_MAX);
    assert_range(bl_number_range(&wide), 1 - bl_power_of_ten(19), bl_power_of_ten(19) - 1);
    assert_true(bl_number_is_narrow(&comp_5) && bl_number_is_narrow(&long_comp));
    assert_true(bl_number_is_narrow(&narrow));
    assert_false(bl_number_is_narrow(&long_comp_5) || bl_number_is_narrow(&wide));
}

static void assert_decodes_as_model(const bl_number_format *format, const uint8_t *bytes) {
    bl_int128 expected, value = 0;
    const bool is_valid = model_decode(format, bytes, &expected);
    assert_int_equal(bl_number_decode(format, bytes, &value), is_valid);
    if (is_valid) assert_true(value == expected);
    if (bl_number_is_narrow(format))
        assert_int_equal(bl_number_decode_narrow(format, bytes), is_valid ? expected : BL_INVALID_NUMBER);
}

static void values_round_trip_and_spare_their_neighbours(void **state) {
    (void)state;
    bl_number_format formats[FORMATS_MAX];
    uint64_t seed = 1;
    for (size_t f = all_formats(formats); f-- > 0;) {
        for (int trial = 0; trial < 500; trial++) {
            const bl_int128 value = random_value(&seed, bl_number_capacity(&formats[f]));
            uint8_t area[AREA_BYTES], expected[AREA_BYTES];
            random_fill(&seed, area, sizeof area);
            memcpy(expected, area, sizeof area);
            model_encode(&formats[f], value, expected + MARGIN_BYTES);
            bl_number_encode(&formats[f], value, area + MARGIN_BYTES);
            assert_memory_equal(area, expected, sizeof area);
            bl_int128 read = 0;
            assert_true(bl_number_decode(&formats[f], area + MARGIN_BYTES, &read));
            assert_true(read == value);
        }
    }
}

static void every_byte_at_every_position(void **state) {
    (void)state;
    bl_number_format formats[FORMATS_MAX];
    uint64_t seed = 2;
    for (size_t f = all_formats(formats); f-- > 0;) {
        for (size_t position = 0; position < formats[f].size; position++) {
            uint8_t bytes[AREA_BYTES];
            random_fill(&seed, bytes, sizeof bytes);
            model_encode(&formats[f], random_value(&seed, bl_number_capacity(&formats[f])), bytes);
            for (int byte = 0; byte < 256; byte++) {
                bytes[position] = (uint8_t)byte;
                assert_decodes_as_model(&formats[f], bytes);
            }
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(zoned_patterns),
        cmocka_unit_test(packed_patterns),
        cmocka_unit_test(binary_patterns),
        cmocka_unit_test(limits_follow_picture_or_storage),
        cmocka_unit_test(values_round_trip_and_spare_their_neighbours),
        cmocka_unit_test(every_byte_at_every_position),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
