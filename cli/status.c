#include "cli/commands.h"
#include "cli/runs.h"

static bool status(cli_call *call) {
    cli_runs runs = {.query.is_only_current = true};
    const cli_option options[] = {CLI_RUNS_OPTIONS(runs), {0}};
    return cli_parse(call, options, NULL, 0) && cli_runs_show(call, &runs);
}

const cli_command cli_status = {
    .name = "status",
    .operands = "",
    .summary = "Show what is running, and how each job last ended",
    .example = "bline status --job daily-update",
    .run = status,
};
