/* The control report of a run, as the JSON that docs/commands.md describes. It needs nothing else to be
 * understood, so it can be stored and printed again later. */
#pragma once

#include <jansson.h>

#include "job/run.h"

enum { BL_REPORT_FORMAT = 1 }; /* Rises when a key goes away or changes its meaning. */

/* `job` is NULL if it did not load. Release the report with json_decref. */
json_t *bl_report_new(const char *job_path, const bl_job *job);
void bl_report_set_date(json_t *report, bl_date date);
void bl_report_add_step(json_t *report, const bl_step_outcome *outcome);
/* A file's "checksum", as the report, the ledger and stamps spell it. */
json_t *bl_report_checksum(bl_checksum checksum);
/* The figures of a step that is being published, which do not depend on how or where it ran. */
json_t *bl_report_results(const bl_step_outcome *outcome);
/* For a failure outside any step. */
void bl_report_set_error(json_t *report, const bl_error *error);
void bl_report_finish(json_t *report, bl_return_code return_code, double seconds);

/* Appends the report as text, with a final line break. */
void bl_report_format(bl_buffer *text, const json_t *report);
