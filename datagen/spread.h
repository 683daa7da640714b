/* Which key each record of a sorted file has, and where a shuffle puts it. Both are worked out for one record
 * at a time, with no memory for each record or key. */
#pragma once

#include "datagen/random.h"
#include "engine/base/memory.h"

enum { BL_SKEW_NONE = 50 };

/* Keys that share their records about evenly. */
typedef struct {
    uint64_t first_key, keys, first_record, records;
} bl_key_zone;

typedef struct {
    uint64_t seed;
    BL_VECTOR(bl_key_zone) zones; /* In order. Each has records. */
    uint64_t keys_used;
} bl_spread;

/* `skew` percent of the records go to 100 - `skew` percent of the keys, and so again among those, which makes
 * a power law. With more records than keys, each key gets at least one. */
bl_spread bl_spread_plan(bl_arena *arena, uint64_t records, uint64_t keys, uint64_t skew, uint64_t seed);

/* The records that have one key. */
typedef struct {
    uint64_t key, first_record, records;
} bl_key_run;

bl_key_run bl_spread_find(const bl_spread *spread, uint64_t record);

/* Where a random order of `count` things, which the seed decides, puts the one at `index`. */
uint64_t bl_permute(uint64_t index, uint64_t count, uint64_t seed);
