#include "job/inspect/inspect.h"

#include "cli/commands.h"
#include "cli/file_options.h"
#include "cli/inspect_entry.h"
#include "cli/print.h"
#include "cli/recovery.h"

enum { FIELDS_SHOWN = 50 };

typedef struct {
    const cli_call *call;
    cli_file_options options;
    const char *path;
} description;

static bool describe(void *describer, const bl_settings *settings, bl_file *file, bl_error *error) {
    description d = *(description *)describer;
    cli_call call = *d.call;
    call.error = error;
    d.options.settings = *settings;
    return cli_describe_file(&call, &d.options, d.path, file);
}

static void print_verdict(const description *d, const bl_inspection *inspection) {
    const bl_census *census = &inspection->census;
    const char *layout = d->options.layout, *plural = census->records == 1 ? "" : "s";
    if (inspection->verdict >= BL_COMES_CLOSE)
        cli_print_line("%s does not fit %s in any reading.", d->path, layout);
    else if (census->bad_records > 0)
        cli_print_line("%s fits %s: %s record%s, %s with invalid values.", d->path, layout,
                       BL_GROUPED(census->records), plural, BL_GROUPED(census->bad_records));
    else
        cli_print_line("%s fits %s: %s record%s, no invalid values.", d->path, layout,
                       BL_GROUPED(census->records), plural);
}

static void print_remarks(const char *heading, bl_remarks remarks) {
    size_t width = 0;
    BL_EACH (remark, remarks)
        width = BL_MAX(width, strlen(remark->subject));
    if (remarks.count > 0) printf("\n%s:\n", heading);
    BL_EACH (remark, remarks)
        cli_print_hanging(remark->subject, width, remark->text);
}

static void add_fault(cli_table *table, const char *name, int name_size, const bl_fault_count *fault) {
    cli_table_add(table, "%.*s", name_size, name);
    cli_table_add(table, "%s", BL_GROUPED(fault->count));
    cli_table_add(table, "%s", BL_GROUPED(fault->record + 1));
    cli_table_add(table, "%s", fault->example);
}

static void print_invalid(bl_arena *arena, const bl_inspection *inspection, bool in_views) {
    static const char *const HEADINGS[] = {"Field", "Count", "First record", "There"};
    const bl_census *census = &inspection->census;
    cli_table table = {.arena = arena, .alignments = "lrrl", .indent = "  "};
    size_t fields = 0;
    for (size_t i = 0; i < BL_COUNT(HEADINGS); i++)
        cli_table_add(&table, "%s", HEADINGS[i]);
    if (!in_views && census->flaws.count > 0) add_fault(&table, "(the record)", -1, &census->flaws);
    BL_EACH (field, census->fields)
        if (field->invalid.count > 0 && field->cell->is_ambiguous == in_views && fields++ < FIELDS_SHOWN)
            add_fault(&table, field->cell->name, (int)strcspn(field->cell->name, "("), &field->invalid);
    if (table.cells.count == BL_COUNT(HEADINGS)) return;
    printf("\n%s", in_views ? "Invalid only in a view that a record may not have (--type says which it has)"
                            : "Invalid values");
    if (inspection->is_sampled) printf(", in the first %s records", BL_GROUPED(census->records));
    puts(":");
    cli_table_print(&table, stdout);
    if (fields > FIELDS_SHOWN) printf("  and %s more fields\n", BL_GROUPED(fields - FIELDS_SHOWN));
}

static void print_inspection(const description *d, const bl_inspection *inspection) {
    bl_arena *arena = d->call->arena;
    const bool fits = inspection->verdict < BL_COMES_CLOSE,
               has_reading = inspection->verdict != BL_NOTHING_FITS;
    cli_file_options found = d->options;
    found.settings = inspection->settings;
    print_verdict(d, inspection);
    print_remarks(fits ? "Take note" : "The likely cause", inspection->findings);
    if (has_reading) print_remarks(fits ? "The reading" : "The closest reading", inspection->reasons);
    print_remarks("Characters that depend on the code page", inspection->code_pages);
    print_invalid(arena, inspection, false);
    print_invalid(arena, inspection, true);
    print_remarks(has_reading ? "Other readings" : "Readings tried", inspection->rivals);
    if (!fits && inspection->findings.count == 0)
        puts("\nCheck that the copybook is this file's, and that the file came in binary mode. If its "
             "records\n"
             "vary in length, FTP drops their RDWs unless it is told \"quote site rdw\".");
    if (fits) {
        puts("\nFor a job file in this folder:\n");
        cli_print_entry(arena, &found, d->path);
    }
    printf("\nTo see its %s:\n  ", has_reading ? "records" : "bytes");
    cli_print_view_command(arena, has_reading ? &found : &d->options, !has_reading, d->path);
}

static bool inspect(cli_call *call) {
    static const bl_return_code CODES[] = {[BL_FITS] = BL_RC_CLEAN,
                                           [BL_FITS_WITH_FAULTS] = BL_RC_WARNING,
                                           [BL_COMES_CLOSE] = BL_RC_FAILED,
                                           [BL_NOTHING_FITS] = BL_RC_FAILED};
    description d = {call};
    const cli_option options[] = {CLI_FILE_OPTIONS(d.options), {0}};
    BL_TRY(cli_parse(call, options, &d.path, 1) && cli_recover_file(call, d.path));
    bl_inspection inspection;
    BL_TRY(bl_inspect(call->arena, &(bl_inspecting){d.path, d.options.settings, describe, &d}, &inspection,
                      call->error));
    print_inspection(&d, &inspection);
    call->return_code = CODES[inspection.verdict];
    return true;
}

const cli_command cli_inspect = {
    .name = "inspect",
    .operands = "FILE",
    .summary = "Find the format and encoding of a file, and count its invalid values",
    .example = "bline inspect --layout master.cpy master.dat\n"
               "bline inspect --layout master.cpy --encoding cp273 master.dat",
    .run = inspect,
};
