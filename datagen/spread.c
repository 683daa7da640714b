#include "datagen/spread.h"

enum { FEISTEL_ROUNDS = 3 };

static void add_zone(bl_arena *arena, bl_spread *spread, bl_key_zone zone) {
    if (zone.records > 0) BL_PUSH(arena, spread->zones, zone);
    spread->keys_used += BL_MIN(zone.keys, zone.records);
}

/* The busy keys lie together at a random place in the zone. */
static void divide(bl_arena *arena, bl_spread *spread, bl_key_zone zone, uint64_t skew, bool fills_keys,
                   bl_random *random) {
    if (skew == BL_SKEW_NONE || zone.keys <= 1) {
        add_zone(arena, spread, zone);
        return;
    }
    const uint64_t quiet_keys = zone.keys - BL_MAX(bl_share(zone.keys, 100 - skew, 100), 1);
    const uint64_t quiet_records =
        BL_MAX(bl_share(zone.records, 100 - skew, 100), fills_keys ? quiet_keys : 0);
    bl_key_zone before = {zone.first_key, bl_random_below(random, quiet_keys + 1), zone.first_record};
    before.records = bl_share(quiet_records, before.keys, quiet_keys);
    const bl_key_zone busy = {zone.first_key + before.keys, zone.keys - quiet_keys,
                              zone.first_record + before.records, zone.records - quiet_records};
    add_zone(arena, spread, before);
    divide(arena, spread, busy, skew, fills_keys, random);
    add_zone(arena, spread,
             (bl_key_zone){busy.first_key + busy.keys, quiet_keys - before.keys,
                           busy.first_record + busy.records, quiet_records - before.records});
}

bl_spread bl_spread_plan(bl_arena *arena, uint64_t records, uint64_t keys, uint64_t skew, uint64_t seed) {
    bl_spread spread = {seed};
    divide(arena, &spread, (bl_key_zone){0, keys, 0, records}, skew, records > keys, &(bl_random){seed});
    return spread;
}

/* A random place in the key's equal share of the zone's records, so every key has at least one. */
static uint64_t run_start(const bl_spread *spread, const bl_key_zone *zone, uint64_t key) {
    if (key == 0 || key == zone->keys) return key ? zone->records : 0;
    bl_random random = {spread->seed + zone->first_key + key};
    return bl_random_in_share(&random, zone->records, key - 1, zone->keys) + 1;
}

bl_key_run bl_spread_find(const bl_spread *spread, uint64_t record) {
    const bl_key_zone *zone = spread->zones.items;
    while (record >= zone->first_record + zone->records)
        zone++;
    const uint64_t place = record - zone->first_record;
    if (zone->records == zone->keys) return (bl_key_run){zone->first_key + place, record, 1};
    if (zone->records < zone->keys) {
        bl_random random = {spread->seed + record};
        return (bl_key_run){zone->first_key + bl_random_in_share(&random, zone->keys, place, zone->records),
                            record, 1};
    }
    uint64_t key = bl_share(zone->keys, place, zone->records);
    uint64_t start = run_start(spread, zone, key), end = run_start(spread, zone, key + 1);
    while (end <= place) {
        start = end;
        end = run_start(spread, zone, ++key + 1);
    }
    return (bl_key_run){zone->first_key + key, zone->first_record + start, end - start};
}

/* A Feistel network permutes all numbers of as many bits. Those past the count go through it again. */
uint64_t bl_permute(uint64_t index, uint64_t count, uint64_t seed) {
    const int bits = 64 - __builtin_clzll((count - 1) | 3), low_bits = bits / 2;
    const uint64_t low_mask = (UINT64_C(1) << low_bits) - 1,
                   high_mask = (UINT64_C(1) << (bits - low_bits)) - 1;
    do {
        uint64_t low = index & low_mask, high = index >> low_bits;
        for (uint64_t round = 0; round < FEISTEL_ROUNDS; round++) {
            high ^= bl_random_next(&(bl_random){seed + (low << 8 | 2 * round)}) & high_mask;
            low ^= bl_random_next(&(bl_random){seed + (high << 8 | (2 * round + 1))}) & low_mask;
        }
        index = high << low_bits | low;
    } while (index >= count);
    return index;
}
