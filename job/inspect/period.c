/* In fixed records each column keeps its kind of byte. So the kinds agree best when the file is laid over
 * itself at the distance of a record, whatever the layout says. */
#include "job/inspect/inspector.h"

enum { COMPARED_BYTES = 16 << 10, PERIOD_MIN = 3, CLEAR_REPEATS = 6, CLEAR_RISE_PERMILLE = 15 };

/* In ASCII or in EBCDIC. */
static uint8_t kind_of(uint8_t byte) {
    enum { ZERO, SPACE, DIGIT, LETTER, OTHER };
    if (byte == 0) return ZERO;
    if (byte == 0x20 || byte == 0x40) return SPACE;
    if ((byte >> 4 == 0x3 || byte >> 4 == 0xF) && (byte & 15) <= 9) return DIGIT;
    return byte > 0x40 ? LETTER : OTHER;
}

static int agreements(const uint8_t *kinds, size_t count, size_t distance) {
    int same = 0;
#pragma omp simd reduction(+ : same)
    for (size_t i = 0; i < count; i++)
        same += kinds[i] == kinds[i + distance];
    return same;
}

/* Runs of spaces agree at any distance, so what counts is how far one stands above those next to it. */
static int rise(const int *same, size_t distance) {
    return same[distance] - BL_MAX(same[distance - 1], same[distance + 1]);
}

uint32_t bl_find_period(const bl_buffer *bytes, uint32_t longest, bool *is_clear) {
    *is_clear = false;
    longest = (uint32_t)BL_MIN(longest, bytes->size / 3);
    if (longest < PERIOD_MIN) return 0;
    const size_t count = BL_MIN(COMPARED_BYTES, bytes->size - longest - 1);
    bl_arena arena = {0};
    uint8_t *kinds = bl_arena_alloc(&arena, count + longest + 1);
    int *same = BL_NEW_ARRAY(&arena, int, longest + 2), level = 0;
    for (size_t i = 0; i <= count + longest; i++)
        kinds[i] = kind_of(bytes->bytes[i]);
    for (size_t distance = PERIOD_MIN - 1; distance <= longest + 1; distance++)
        same[distance] = agreements(kinds, count, distance);

    uint32_t best = PERIOD_MIN, period = PERIOD_MIN;
    for (uint32_t distance = PERIOD_MIN; distance <= longest; distance++)
        if (rise(same, distance) > 0 && same[distance] > level) level = same[best = distance];
    /* Its multiples agree about as well. */
    const int slack = rise(same, best) / 2;
    while (period < best &&
           (best % period != 0 || same[period] < level - slack || rise(same, period) < slack))
        period++;
    *is_clear = level > 0 && bytes->size / period >= CLEAR_REPEATS &&
                (size_t)rise(same, best) * 1000 >= count * CLEAR_RISE_PERMILLE &&
                (size_t)level * 4 >= count * 3;
    bl_arena_free(&arena);
    return level > 0 ? period : 0;
}
