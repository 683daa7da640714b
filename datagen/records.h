/* Made-up records for any layout. Every named field gets a valid value: one that its level 88s name, if it
 * has any. FILLER keeps its VALUE or stays blank. Where fields overlap, the one that is redefined decides. */
#pragma once

#include "engine/record/key.h"

typedef struct {
    const bl_layout *layout;
    bl_key_parts key; /* If it has parts, the records ascend by it and no two share it. */
    uint64_t records, seed;
} bl_records_options;

bool bl_records_generate(bl_arena *arena, const bl_records_options *options, const char *path,
                         bl_error *error);
