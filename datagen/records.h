/* Made-up records for any layout. Each is made from the seed and its place in the sorted file alone. */
#pragma once

#include "datagen/domain.h"
#include "engine/io/file.h"

typedef struct {
    const bl_file *file; /* If its key has parts, the records are in that order. */
    size_t subkey_parts; /* The last of them, which only order the records that share the others. */
    uint64_t records, seed;
    uint64_t keys, skew; /* See bl_spread_plan. */
    uint64_t bad_records;
    bool is_shuffled;
    bl_domains given;
    size_t threads;
} bl_records_options;

/* `keys_used` is how many different keys the records have. Fails as bl_fill does. */
bool bl_records_generate(bl_arena *arena, const bl_records_options *options, uint64_t *keys_used,
                         bl_error *error);
