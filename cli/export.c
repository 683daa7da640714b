#include "cli/commands.h"
#include "cli/exchange.h"

static bool run(cli_call *call) {
    return cli_exchange(call, CLI_EXPORT);
}

const cli_command cli_export = {
    .name = "export",
    .operands = "FILE [OUTPUT]",
    .summary = "Write a file's records as CSV or JSON Lines",
    .example = "bline export --layout master.cpy master.dat master.csv\n"
               "bline export --layout master.cpy --encoding cp037 --format rdw --to jsonl master.vb",
    .run = run,
    .is_last_optional = true,
};
