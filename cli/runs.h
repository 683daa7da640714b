/* Runs from the ledger, as `status` and `history` show them. */
#pragma once

#include "cli/options.h"
#include "job/ledger.h"

typedef struct {
    const char *state;
    bool is_json;
    bl_ledger_query query;
} cli_runs;

#define CLI_STATE_OPTION(folder)                                                                             \
    { "state", "DIR", CLI_TEXT, &(folder), "the ledger's folder (default: ~/.local/state/bline)" }
#define CLI_RUNS_OPTIONS(runs)                                                                               \
    CLI_STATE_OPTION((runs).state),                                                                          \
        {"job", "NAME", CLI_TEXT, &(runs).query.job, "only the runs of this job"}, {                         \
        "json", NULL, CLI_FLAG, &(runs).is_json, "print JSON, with each run's control report"                \
    }

bool cli_runs_show(const cli_call *call, const cli_runs *runs);
