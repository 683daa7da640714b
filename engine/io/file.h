/* A record file as a job or a command line describes it. */
#pragma once

#include "engine/record/key.h"

typedef struct bl_format bl_format;

typedef struct {
    const char *name;
    const char *path;
    const bl_format *format;
    const bl_layout *layout;
    uint32_t length; /* Of a record in memory; at least the layout's. */
    bl_key_parts key;
    bool is_unique;
    bool is_temporary; /* Removed when the job succeeds. */
    bl_position position;
} bl_file;

/* NULL chooses "fixed". Errors have no position. */
const bl_format *bl_format_choose(const char *name, bl_error *error);
const char *bl_format_name(const bl_format *format);
