/* SplitMix64. Integers only, so a seed gives the same data on every machine. Each piece of work starts a
 * stream of its own, so the data does not depend on which thread takes it. Draw once a statement: C does not
 * fix the order of operands. */
#pragma once

#include "engine/base/compiler.h"

typedef struct {
    uint64_t state;
} bl_random;

BL_INLINE uint64_t bl_random_next(bl_random *random) {
    uint64_t bits = random->state += 0x9E3779B97F4A7C15;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
    return bits ^ (bits >> 31);
}

BL_INLINE bl_random bl_random_start(uint64_t seed, uint64_t stream) {
    bl_random random = {seed};
    random.state = bl_random_next(&random) + stream;
    return (bl_random){bl_random_next(&random)};
}

/* Where part `index` of `parts` equal parts of `total` starts. */
BL_INLINE uint64_t bl_share(uint64_t total, uint64_t index, uint64_t parts) {
    return (uint64_t)((bl_uint128)total * index / parts);
}

/* From 0 to `limit` - 1. */
BL_INLINE uint64_t bl_random_below(bl_random *random, uint64_t limit) {
    return (uint64_t)(((bl_uint128)bl_random_next(random) * limit) >> 64);
}

/* A random place in part `index` of those. */
BL_INLINE uint64_t bl_random_in_share(bl_random *random, uint64_t total, uint64_t index, uint64_t parts) {
    const uint64_t first = bl_share(total, index, parts);
    return first + bl_random_below(random, bl_share(total, index + 1, parts) - first);
}

BL_INLINE bool bl_random_one_in(bl_random *random, uint64_t odds) {
    return bl_random_below(random, odds) == 0;
}
