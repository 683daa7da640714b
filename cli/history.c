#include "cli/commands.h"
#include "cli/runs.h"

static bool history(cli_call *call) {
    cli_runs runs = {.query.limit = 50};
    const cli_option options[] = {
        CLI_RUNS_OPTIONS(runs),
        {"run", "N", CLI_COUNT, &runs.query.run, "only this run, with its control report", 1, INT64_MAX},
        {"limit", "N", CLI_COUNT, &runs.query.limit, "the latest N runs (default: 50; 0 for all)", 0,
         INT64_MAX},
        {0},
    };
    return cli_parse(call, options, NULL, 0) && cli_runs_show(call, &runs);
}

const cli_command cli_history = {
    .name = "history",
    .operands = "",
    .summary = "List past runs, newest first",
    .example = "bline history --job daily-update --limit 10\nbline history --run 42 --json",
    .run = history,
};
