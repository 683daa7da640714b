/* The control report as a short table for people. It is made from the JSON alone (job/report.h). */
#pragma once

#include <jansson.h>
#include <stdio.h>

void cli_report_print_step(const json_t *step, FILE *out);
/* The last lines: the steps that were not tried, and the return code with its meaning. */
void cli_report_print_verdict(const json_t *report, FILE *out);
/* Of its return code. */
const char *cli_report_meaning(const json_t *report);
