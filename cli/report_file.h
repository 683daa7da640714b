/* Where --report goes. A regular file is replaced whole or not at all; a pipe or a device is written to. */
#pragma once

#include "job/report.h"

typedef struct {
    const char *path; /* As given. */
    bl_path_identity identity;
    FILE *stream; /* If the path leads to standard output or standard error. */
} cli_report_file;

/* Before the run: refuses a path that cannot be written or that the job needs. `job` is NULL if it did not
 * load. Missing folders are made. */
bool cli_report_file_prepare(cli_report_file *file, bl_arena *arena, const char *path, const bl_job *job,
                             bl_error *error);
bool cli_report_file_write(const cli_report_file *file, bl_arena *arena, const json_t *report,
                           bl_error *error);
