#include "engine/base/checksum.h"
#include "tests/unit/copybook_fixture.h"

static bl_checksum checksum_of(const void *bytes, size_t size_bytes) {
    bl_checksum checksum = {0};
    bl_checksum_add(&checksum, bytes, size_bytes);
    return checksum;
}

static void it_is_crc_64_xz(void **state) {
    (void)state;
    assert_int_equal(checksum_of("123456789", 9).crc, 0x995DC9BBDF1939FA); /* The standard's check value. */
    assert_false(bl_checksum_equal(checksum_of("", 0), checksum_of("\0", 1)));
}

static void cuts_do_not_matter(void **state) {
    (void)state;
    enum { SIZE = 0x123456 };
    static const size_t CUTS[] = {0, 1, 7, 4096, 0xFFFFF, SIZE - 1, SIZE};
    uint8_t *bytes = bl_arena_alloc(&arena, SIZE);
    for (uint32_t i = 0; i < SIZE; i++)
        bytes[i] = (uint8_t)(i * 2654435761U >> 24);
    const bl_checksum whole = checksum_of(bytes, SIZE);
    for (size_t i = 0; i < BL_COUNT(CUTS); i++) {
        bl_checksum joined = checksum_of(bytes, CUTS[i]), added = joined;
        bl_checksum_join(&joined, checksum_of(bytes + CUTS[i], SIZE - CUTS[i]));
        bl_checksum_add(&added, bytes + CUTS[i], SIZE - CUTS[i]);
        assert_true(bl_checksum_equal(joined, whole) && bl_checksum_equal(added, whole));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_is_crc_64_xz),
        cmocka_unit_test(cuts_do_not_matter),
    };
    return cmocka_run_group_tests(tests, NULL, release_fixture);
}
