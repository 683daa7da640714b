/* A job file, read, checked and planned. Loading reads copybooks, but no records. */
#pragma once

#include "engine/steps/update.h"
#include "job/path.h"

enum { BL_LIMIT_DECIMALS_MAX = 9 }; /* Of a percentage. */

typedef struct {
    enum { BL_LIMIT_NONE, BL_LIMIT_COUNT, BL_LIMIT_PERCENT } kind;
    bl_decimal value; /* Rejects up to and including this pass. */
    const char *text; /* As written. */
} bl_limit;

typedef struct {
    const bl_step *step;
    bl_position position;
    bl_limit reject_limit;
} bl_job_step;

typedef struct {
    bl_path_identity identity; /* When the job was loaded. */
    const char *purpose;       /* "the job file" */
} bl_job_path;

typedef struct {
    const char *name;
    const char *path;
    bl_parameters parameters;
    bl_files files;
    BL_VECTOR(bl_job_step) steps; /* They run in this order. */
    BL_VECTOR(bl_job_path) paths; /* All that the job reads, writes or declares. */
} bl_job;

/* `settings` are the "name=value" of --set. */
const bl_job *bl_job_load(bl_arena *arena, const char *path, const char *const *settings,
                          size_t setting_count, bl_error *error);
/* NULL if the file is none of the job's. */
const bl_job_path *bl_job_find_path(const bl_job *job, bl_path_identity identity);
