/* A side file held in memory, in any order, for READ to find records by key. */
#pragma once

#include "engine/base/checksum.h"
#include "engine/io/input.h"

typedef struct bl_lookup {
    const bl_key *key;
    const uint8_t *records;
    size_t stride, count;
    bl_checksum checksum;
    uint64_t *words; /* Each record's key in turn. */
    uint32_t *slots; /* An open hash table of record numbers from 1. */
    size_t slot_mask;
} bl_lookup;

/* Fails on an invalid or repeated key. */
bool bl_lookup_load(bl_arena *arena, const bl_input *input, const bl_key *key, bl_lookup *lookup,
                    bl_error *error);
/* The record with the key that `pattern`, a record of the same layout, has; or NULL. */
const uint8_t *bl_lookup_find(const bl_lookup *lookup, const uint8_t *pattern);
