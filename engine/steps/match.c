#include "engine/steps/match.h"

bl_matcher bl_matcher_make(bl_arena *arena, const bl_window *masters, size_t master_capacity,
                           const bl_window *transactions, size_t transaction_capacity, size_t word_count) {
    const size_t room = transaction_capacity + 2;
    return (bl_matcher){masters,
                        transactions,
                        word_count,
                        transaction_capacity,
                        .new_key_places = BL_NEW_ARRAY(arena, uint32_t, 2 * room),
                        .key_starts = BL_NEW_ARRAY(arena, uint32_t, room),
                        .key_rows = BL_NEW_ARRAY(arena, uint32_t, room),
                        .events = BL_NEW_ARRAY(arena, bl_event, room),
                        .all_events = BL_NEW_ARRAY(arena, bl_event, master_capacity + 2 * room)};
}

void bl_matcher_start(bl_matcher *matcher) {
    matcher->new_key_count = matcher->next_master = 0;
    matcher->finished_masters = matcher->finished_new_keys = 0;
}

/* Which of two sorted lists comes next is a coin toss, so this has no branches to mispredict. */
BL_INLINE void find_rows(bl_matcher *matcher, size_t key_count, size_t word_count) {
    const uint64_t *masters = matcher->masters->words, *transactions = matcher->transactions->words;
    const size_t master_pitch = matcher->masters->pitch, transaction_pitch = matcher->transactions->pitch;
    const size_t master_count = matcher->masters->count;
    const uint32_t *starts = matcher->key_starts;
    uint32_t *rows = matcher->key_rows + 1, *places = matcher->new_key_places;
    size_t master = matcher->next_master, key = 0, new_keys = matcher->new_key_count;
    while (key < key_count && master < master_count) {
        bool is_below = false, is_above = false;
        for (size_t w = word_count; w-- > 0;) {
            const uint64_t a = masters[w * master_pitch + master],
                           b = transactions[w * transaction_pitch + starts[key]];
            is_below = (a < b) | ((a == b) & is_below);
            is_above = (a > b) | ((a == b) & is_above);
        }
        rows[key] = (uint32_t)(is_above ? master_count + new_keys : master);
        places[new_keys] = (uint32_t)master;
        new_keys += is_above;
        master += !is_above;
        key += !is_below;
    }
    for (; key < key_count; key++) {
        rows[key] = (uint32_t)(master_count + new_keys);
        places[new_keys++] = (uint32_t)master;
    }
    matcher->next_master = master;
    matcher->new_key_count = new_keys;
}

bool bl_matcher_match(bl_matcher *matcher) {
    const size_t count = matcher->transactions->count;
    const uint8_t *starts_key = matcher->transactions->starts_key;
    uint32_t *starts = matcher->key_starts, *rows = matcher->key_rows;
    size_t key_count = 0;
    for (size_t i = 0; i < count; i++) {
        starts[key_count] = (uint32_t)i;
        key_count += starts_key[i];
    }
    switch (matcher->word_count) {
    case 1: find_rows(matcher, key_count, 1); break;
    case 2: find_rows(matcher, key_count, 2); break;
    default: find_rows(matcher, key_count, matcher->word_count);
    }
    bl_event *events = matcher->events;
    rows[0] = matcher->last_row;
    for (size_t i = 0; i < count; i++) {
        rows += starts_key[i];
        events[i] = (bl_event){*rows, (uint32_t)i};
    }
    matcher->last_row = *rows;
    return matcher->new_key_count <= matcher->new_keys_max;
}

/* The row of the lowest key whose on-master is still to come. */
static uint32_t unfinished_row(const bl_matcher *matcher) {
    const size_t new_key = matcher->finished_new_keys;
    const bool is_new =
        new_key < matcher->new_key_count && matcher->new_key_places[new_key] == matcher->finished_masters;
    return (uint32_t)(is_new ? matcher->masters->count + new_key : matcher->finished_masters);
}

static bl_event finish_row(bl_matcher *matcher, uint32_t row) {
    ++*(row < matcher->masters->count ? &matcher->finished_masters : &matcher->finished_new_keys);
    return (bl_event){row, BL_NO_TRANSACTION};
}

size_t bl_matcher_add_masters(bl_matcher *matcher, bool is_last_window) {
    bl_event *next = matcher->all_events;
    for (size_t i = 0; i < matcher->transactions->count; i++) {
        for (uint32_t row = 0; (row = unfinished_row(matcher)) != matcher->events[i].master;)
            *next++ = finish_row(matcher, row);
        *next++ = matcher->events[i];
    }
    while (is_last_window && matcher->finished_new_keys < matcher->new_key_count)
        *next++ = finish_row(matcher, unfinished_row(matcher));
    const size_t first = matcher->finished_masters,
                 rest = is_last_window ? matcher->masters->count - first : 0;
#pragma omp simd
    for (size_t i = 0; i < rest; i++)
        next[i] = (bl_event){(uint32_t)(first + i), BL_NO_TRANSACTION};
    return (size_t)(next - matcher->all_events) + rest;
}
