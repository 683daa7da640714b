#include "cli/commands.h"
#include "cli/exchange.h"

static bool run(cli_call *call) {
    return cli_exchange(call, CLI_IMPORT);
}

const cli_command cli_import = {
    .name = "import",
    .operands = "FILE [OUTPUT]",
    .summary = "Make records from CSV or JSON Lines",
    .example = "bline import --layout master.cpy master.csv master.dat\n"
               "bline import --layout master.cpy --encoding cp037 --format rdw --from jsonl - master.vb",
    .run = run,
    .is_last_optional = true,
};
