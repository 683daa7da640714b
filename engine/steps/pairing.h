/* Pairs the records of two sorted inputs one to one, by key. The duplicates of a key pair in their order, and
 * those left over stay alone. Keys of no words are all equal, which pairs records by position. */
#pragma once

#include "engine/record/key.h"

typedef enum { BL_LEFT, BL_RIGHT, BL_HANDS } bl_hand;

#define BL_NO_ROW UINT32_MAX

/* Word w of key i is words[w * pitch + i * step]. */
typedef struct {
    const uint64_t *words;
    size_t pitch, step, count;
} bl_key_list;

/* In key order. Couple i is rows[BL_LEFT][i] and rows[BL_RIGHT][i], of which one may be BL_NO_ROW. */
typedef struct {
    uint32_t *rows[BL_HANDS];
    size_t capacity, count;
    size_t taken[BL_HANDS]; /* The rows that they hold are the first so many of each list. */
} bl_couples;

bl_couples bl_couples_make(bl_arena *arena, size_t capacity);
/* Refills `couples` from the start of the lists, until it is full or both have ended. */
void bl_pair_keys(const bl_key_list lists[BL_HANDS], size_t word_count, bl_couples *couples);
