/* An input is an update's on-transaction, on-master, on-reject and one check, which are parsed and compiled.
 * Its size chooses the files' encodings. */
#include "engine/record/key_names.h"
#include "engine/steps/update.h"
#include "tests/fuzz/harness.h"

static const char MASTER[] = "01 ACCOUNT. 05 ACCT PIC X(4). 05 NAME PIC X(9).\n"
                             "05 BALANCE PIC S9(11)V99 COMP-3. 05 WIDE PIC S9(30)V9(8).\n"
                             "05 STATE PIC X. 88 ACTIVE VALUE 'A' 'K' THRU 'M' FALSE 'C'.\n"
                             "05 USED PIC 9. 05 PAID PIC S999 OCCURS 0 TO 3 DEPENDING USED.\n";
static const char TRANS[] = "01 POSTING. 05 ACCT PIC X(4). 05 KIND PIC X. 05 NAME PIC X(7).\n"
                            "05 AMOUNT PIC S9(7)V99 SIGN LEADING SEPARATE.\n";
static const char AUDIT[] = "01 AUDIT-LINE. 05 NAME PIC X(5). 05 AMOUNT PIC $$,$$9.99CR.\n";
static const char RATES[] = "01 RATE-ROW. 05 TIER PIC 9. 05 RATE PIC VPP9(4).\n";
static const char WORKING[] = "01 A PIC S9(5)V99. 01 B PIC S9(18) COMP-5. 01 H PIC 99PP.\n"
                              "01 I PIC 99 COMP. 01 T PIC X(8). 01 J PIC X(6) JUST.\n"
                              "01 D PIC XX/XX. 01 F COMP-2. 01 N PIC N(3).\n"
                              "01 GRID. 05 R OCCURS 2. 10 C PIC 9 OCCURS 3. 88 EMPTY VALUE 0.\n"
                              "01 G. 05 P PIC 99. 05 Q REDEFINES P PIC XX. 05 NAME PIC A(3).\n";

static bl_arena lasting;

static bl_source source_of(const char *text) {
    return (bl_source){text, strlen(text), {"fixture", 1, 1}};
}

static const bl_file *make_file(const char *name, const char *settings, const char *copybook,
                                const char *key) {
    bl_error error = {0};
    bl_file *file = BL_NEW(&lasting, bl_file);
    const bl_source source = source_of(copybook);
    file->name = file->path = name;
    fuzz_require(fuzz_describe(&lasting, settings, &source, file, &error) &&
                     (!key || bl_key_parse_names(&lasting, file->layout, key, &file->key, &error)),
                 &error);
    return file;
}

static bl_update_spec make_spec(const char *settings, const char *others) {
    bl_update_spec spec = {"step", .working = source_of(WORKING)};
    spec.master = make_file("master", settings, MASTER, "ACCT");
    spec.output = make_file("fresh", settings, MASTER, "ACCT");
    spec.rejects = make_file("rejects", others, TRANS, NULL);
    BL_PUSH(&lasting, spec.transactions, make_file("trans", others, TRANS, "ACCT"));
    BL_PUSH(&lasting, spec.outputs, make_file("audit", others, AUDIT, NULL));
    BL_PUSH(&lasting, spec.lookups, make_file("rates", others, RATES, "TIER"));
    BL_PUSH(&lasting, spec.totals, source_of("POSTED"));
    BL_PUSH(&lasting, spec.parameters, (bl_parameter){"cap", "12.50"});
    BL_PUSH(&lasting, spec.parameters, (bl_parameter){"label", "night"});
    return spec;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const SETTINGS[][2] = {
        {"", ""}, {"encoding=cp037", "encoding=cp037"}, {"encoding=cp037", ""}};
    static bl_update_spec specs[BL_COUNT(SETTINGS)];
    const size_t chosen = size % 32 == 0 ? 2 : size % 2; /* A mixed step is slow to plan. */
    if (!specs[chosen].name) specs[chosen] = make_spec(SETTINGS[chosen][0], SETTINGS[chosen][1]);
    bl_update_spec spec = specs[chosen];
    bl_arena arena = {0};
    bl_error error = {0};
    fuzz_input input = {data, size};
    for (bl_rule_block block = 0; block < BL_RULE_BLOCKS && (block == 0 || input.size > 0); block++)
        spec.rules[block] = fuzz_take(&arena, &input, "rules");
    if (input.size > 0) BL_PUSH(&arena, spec.checks, fuzz_take(&arena, &input, "check"));
    fuzz_explains(bl_update_plan(&arena, &spec, &error), &error);
    bl_arena_free(&arena);
    return 0;
}
