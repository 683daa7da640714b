#include <string.h>

#include "cli/commands.h"
#include "datagen/bank.h"
#include "datagen/records.h"
#include "engine/record/copybook.h"
#include "engine/record/key_names.h"

#define NOT_GIVEN UINT64_MAX
#define RECORDS_MAX UINT64_C(1000000000000) /* Of the longest records, still a size that a file can have. */

typedef struct {
    uint64_t accounts, transactions, hot_percent, records, seed;
    const char *layout, *key, *encoding, *dialect, *overpunch;
} gen_arguments;

static bool misused(cli_call *call, const char *message) {
    bl_error_set(call->error, BL_RC_CANNOT_START, "%s", message);
    return bl_fail_hint(call->error, "See \"bline gen --help\" for an example of each form.");
}

static void print_written(const char *path, uint64_t records) {
    fprintf(stderr, "Wrote %s record%s to %s\n", BL_GROUPED(records), records == 1 ? "" : "s", path);
}

static bool generate_bank(cli_call *call, const gen_arguments *given, const char *folder) {
    if (given->layout || given->records != NOT_GIVEN || given->key || given->dialect || given->overpunch)
        return misused(call, "\"gen bank\" takes no --layout, --records, --key, --dialect or --overpunch");
    if (given->accounts == NOT_GIVEN || given->transactions == NOT_GIVEN)
        return misused(call, "\"gen bank\" needs --accounts and --transactions");
    bl_convention convention;
    BL_TRY(bl_convention_choose(call->arena, given->encoding, NULL, NULL, &convention, call->error));
    bl_bank_options options = {.accounts = given->accounts,
                               .transactions = given->transactions,
                               .seed = given->seed,
                               .hot_percent = given->hot_percent == NOT_GIVEN ? 0 : given->hot_percent,
                               .encoding = convention.encoding};
    const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
    const char *masters = bl_arena_printf(call->arena, "%s%smaster.dat", folder, slash);
    const char *transactions = bl_arena_printf(call->arena, "%s%strans.dat", folder, slash);
    BL_TRY(bl_bank_generate(call->arena, &options, masters, transactions, call->error));
    print_written(masters, options.accounts);
    print_written(transactions, options.transactions);
    return true;
}

static bool find_key(cli_call *call, const bl_layout *layout, const char *names, bl_key_parts *key) {
    BL_TRY(bl_key_parse_names(call->arena, layout, names, key, call->error));
    BL_EACH (part, *key)
        if (part->descending) return misused(call, "the keys that \"gen\" makes only ascend");
    return true;
}

static bool generate_records(cli_call *call, const gen_arguments *given, const char *path) {
    if (given->accounts != NOT_GIVEN || given->transactions != NOT_GIVEN || given->hot_percent != NOT_GIVEN)
        return misused(call, "--accounts, --transactions and --hot-key belong to \"gen bank DIR\"");
    if (!given->layout || given->records == NOT_GIVEN)
        return misused(call, "\"gen\" needs --layout and --records, or \"bank\" and a folder");
    bl_convention convention;
    BL_TRY(bl_convention_choose(call->arena, given->encoding, given->dialect, given->overpunch, &convention,
                                call->error));
    bl_records_options options = {.records = given->records, .seed = given->seed};
    options.layout = bl_copybook_read(call->arena, given->layout, &convention, call->error);
    BL_TRY(options.layout);
    if (given->key) BL_TRY(find_key(call, options.layout, given->key, &options.key));
    BL_TRY(bl_records_generate(call->arena, &options, path, call->error));
    print_written(path, options.records);
    return true;
}

/* The form decides how many operands there are, so it must be known before parsing. */
static bool mentions_bank(const cli_call *call) {
    for (int i = 1; i < call->argc; i++)
        if (strcmp(call->argv[i], "bank") == 0 && strcmp(call->argv[i - 1], "--key") != 0) return true;
    return false;
}

static bool run(cli_call *call) {
    gen_arguments given = {NOT_GIVEN, NOT_GIVEN, NOT_GIVEN, NOT_GIVEN, .seed = 1};
    const cli_option options[] = {
        {"accounts", "N", CLI_COUNT, &given.accounts, "bank: records in DIR/master.dat", 0,
         BL_BANK_ACCOUNTS_MAX},
        {"transactions", "N", CLI_COUNT, &given.transactions, "bank: records in DIR/trans.dat", 0,
         RECORDS_MAX},
        {"hot-key", "PERCENT", CLI_COUNT, &given.hot_percent, "bank: one account's share of them", 0, 100},
        {"layout", "FILE", CLI_TEXT, &given.layout, "the copybook of FILE's records"},
        {"records", "N", CLI_COUNT, &given.records, "records in FILE", 0, RECORDS_MAX},
        {"key", "A,B", CLI_TEXT, &given.key, "fields that ascend through FILE and never repeat"},
        {"seed", "N", CLI_COUNT, &given.seed, "the same seed gives the same bytes (default 1)"},
        {"encoding", "NAME", CLI_TEXT, &given.encoding, "ascii (default), or a code page such as cp037"},
        {"dialect", "NAME", CLI_TEXT, &given.dialect, "whose binary fields: ibm or gnucobol"},
        {"overpunch", "NAME", CLI_TEXT, &given.overpunch, "signs of ASCII zoned numbers: letters or braces"},
        {0},
    };
    const char *operands[2];
    bool is_bank = mentions_bank(call);
    BL_TRY(cli_parse(call, options, operands, is_bank ? 2 : 1));
    if (is_bank && strcmp(operands[0], "bank") != 0) return misused(call, "\"bank\" comes before its folder");
    const char *path = operands[is_bank ? 1 : 0];
    if (!*path) return misused(call, "the name to write to is empty");
    return is_bank ? generate_bank(call, &given, path) : generate_records(call, &given, path);
}

const cli_command cli_gen = {
    .name = "gen",
    .operands = "FILE | bank DIR",
    .summary = "Make seeded test data for any copybook, or for the bank example",
    .example = "bline gen bank --accounts 1M --transactions 2M data\n"
               "bline gen --layout order.cpy --records 1000 --key REGION,ORDER-ID orders.dat",
    .run = run,
};
