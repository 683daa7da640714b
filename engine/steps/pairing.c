#include "engine/steps/pairing.h"

enum { RUN_ROWS = 16 };

bl_couples bl_couples_make(bl_arena *arena, size_t capacity) {
    return (bl_couples){{BL_NEW_ARRAY(arena, uint32_t, capacity), BL_NEW_ARRAY(arena, uint32_t, capacity)},
                        capacity};
}

static bool runs_are_equal(const bl_key_list *a, size_t i, const bl_key_list *b, size_t j,
                           size_t word_count) {
    for (size_t w = 0; w < word_count; w++) {
        const uint64_t *x = a->words + w * a->pitch + i, *y = b->words + w * b->pitch + j;
        uint64_t differing = 0;
#pragma omp simd reduction(| : differing)
        for (size_t k = 0; k < RUN_ROWS; k++)
            differing |= x[k] ^ y[k];
        BL_TRY(!differing);
    }
    return true;
}

BL_INLINE void count_from(size_t first, uint32_t *rows) {
#pragma omp simd
    for (uint32_t k = 0; k < RUN_ROWS; k++)
        rows[k] = (uint32_t)first + k;
}

void bl_pair_keys(const bl_key_list lists[BL_HANDS], size_t word_count, bl_couples *couples) {
    const bl_key_list a = lists[BL_LEFT], b = lists[BL_RIGHT];
    uint32_t *left = couples->rows[BL_LEFT], *right = couples->rows[BL_RIGHT];
    const size_t capacity = couples->capacity;
    size_t i = 0, j = 0, count = 0;
    while (count < capacity && (i < a.count || j < b.count)) {
        /* Most keys are in both files, so they are tried a run at a time. */
        const size_t room = BL_MIN(capacity - count, BL_MIN(a.count - i, b.count - j));
        if (room >= RUN_ROWS && a.step == 1 && b.step == 1 && runs_are_equal(&a, i, &b, j, word_count)) {
            count_from(i, left + count);
            count_from(j, right + count);
            i += RUN_ROWS, j += RUN_ROWS, count += RUN_ROWS;
            continue;
        }
        for (const size_t end = count + BL_MAX(BL_MIN(room, RUN_ROWS), 1); count < end; count++) {
            const int order = room == 0 ? (i == a.count) - (j == b.count)
                                        : bl_key_compare(a.words + i * a.step, a.pitch, b.words + j * b.step,
                                                         b.pitch, word_count);
            left[count] = (uint32_t)i | -(uint32_t)(order > 0);
            right[count] = (uint32_t)j | -(uint32_t)(order < 0);
            i += order <= 0;
            j += order >= 0;
        }
    }
    couples->count = count;
    couples->taken[BL_LEFT] = i;
    couples->taken[BL_RIGHT] = j;
}
