/* Text that people write: a job file, a copybook, or a block of either inside a job file. */
#pragma once

#include "engine/base/error.h"
#include "engine/base/memory.h"

enum { BL_SOURCE_BYTES_MAX = 4 << 20 };

typedef struct {
    const char *text; /* Ends with a NUL and holds no other. */
    size_t size;
    bl_position start; /* Of the first character. Later lines start in the same column. */
} bl_source;

/* Reads a whole file, without its UTF-8 byte order mark. `what` names it in errors: "copybook". */
bool bl_source_read(bl_arena *arena, const char *path, const char *what, bl_source *source, bl_error *error);
