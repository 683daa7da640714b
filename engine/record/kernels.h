/* Loops over one field of many records, built once for each vector width and chosen at run time.
 * `field` points into the first record, and each record starts `stride` bytes after the one before.
 * Every width gives the same results. None writes a byte outside its field or reads more than
 * BL_PADDING_BYTES past the last one. Number formats must be narrow. */
#pragma once

#include "engine/base/error.h"
#include "engine/record/number.h"

enum { BL_SPARE_PLACES = 66 };

typedef struct {
    const char *name; /* "baseline", "avx2" or "avx512" */
    unsigned lanes;   /* The 64-bit integers in a vector: 1, 4 or 8. */

    /* Invalid bytes give BL_INVALID_NUMBER. */
    void (*decode)(const bl_number_format *format, const uint8_t *field, size_t stride, size_t count,
                   int64_t *values);
    /* Adds the valid values to `sum` and returns how many were invalid. */
    size_t (*sum)(const bl_number_format *format, const uint8_t *field, size_t stride, size_t count,
                  bl_int128 *sum);
    /* Stores the values whose `changed` byte is not 0. The others may hold anything. */
    void (*encode)(const bl_number_format *format, const int64_t *values, const uint8_t *changed,
                   uint8_t *field, size_t stride, size_t count);

    /* Makes `size` bytes (1 to 8) into a word that orders as they do: big-endian, filled with zeros on the
     * right, then XORed with `flip`. */
    void (*load_words)(const uint8_t *field, size_t size, uint64_t flip, size_t stride, size_t count,
                       uint64_t *words);
    /* Where order[i] is 0, makes it 1, 0 or -1 as words[i] is above, equal to or below words[i - 1], which
     * exists for i = 0 too. Called once for each word of a key, most significant first, it compares keys. */
    void (*order_neighbours)(const uint64_t *words, size_t count, int8_t *order);

    /* Stores the places of the first `most` bytes that are `wanted`, and returns how many there are. `places`
     * has room for BL_SPARE_PLACES more. */
    size_t (*find_bytes)(const uint8_t *bytes, uint32_t size, uint8_t wanted, uint32_t *places, size_t most);
} bl_kernels;

/* By name, or with NULL the widest that this processor runs. Fails on one that it cannot run. */
const bl_kernels *bl_kernels_choose(const char *name, bl_error *error);
