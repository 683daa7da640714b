#include "cli/runs.h"

#include <inttypes.h>
#include <string.h>

#include "cli/print.h"
#include "cli/report.h"
#include "job/report.h"
#include "partition/document.h"

static const char *describe(bl_arena *arena, const json_t *run) {
    const json_t *report = json_object_get(run, "report"), *progress = json_object_get(run, "progress");
    const char *state = bl_json_text_of(run, "state");
    if (strcmp(state, "ended") == 0) {
        const char *message = bl_json_text_of(json_object_get(report, "error"), "message");
        return bl_arena_printf(arena, "%s%s%s", cli_report_meaning(report), *message ? ": " : "", message);
    }
    const uint64_t total_bytes = bl_json_count_of(progress, "total_bytes");
    if (json_is_object(progress))
        state =
            bl_arena_printf(arena, "%s: step %s, %" PRIu64 "%%", state, bl_json_text_of(progress, "step"),
                            total_bytes ? bl_json_count_of(progress, "done_bytes") * 100 / total_bytes : 0);
    return bl_arena_printf(arena, "%s (process %" PRIu64 " on %s)", state, bl_json_count_of(run, "process"),
                           bl_json_text_of(run, "host"));
}

static void print_table(bl_arena *arena, const json_t *runs) {
    static const char *const headings[] = {"Run", "Job", "Date", "Started", "Seconds", "Code", "State"};
    cli_table table = {arena, "rlllrrl"};
    for (size_t i = 0; i < BL_COUNT(headings); i++)
        cli_table_add(&table, "%s", headings[i]);
    size_t i;
    const json_t *run;
    json_array_foreach (runs, i, run) {
        const bool has_ended = json_is_integer(json_object_get(run, "return_code"));
        const double seconds = json_number_value(json_object_get(json_object_get(run, "report"), "seconds"));
        cli_table_add(&table, "%" PRIu64, bl_json_count_of(run, "number"));
        cli_table_add(&table, "%s", bl_json_text_of(run, "job"));
        cli_table_add(&table, "%s", *bl_json_text_of(run, "date") ? bl_json_text_of(run, "date") : "-");
        cli_table_add(&table, "%s", bl_json_text_of(run, "started"));
        cli_table_add(&table, has_ended ? "%.3f" : "-", seconds);
        cli_table_add(&table, has_ended ? "%" PRIu64 : "-", bl_json_count_of(run, "return_code"));
        cli_table_add(&table, "%s", describe(arena, run));
    }
    cli_table_print(&table, stdout);
}

static void print_steps(const json_t *run) {
    size_t i;
    const json_t *step;
    json_array_foreach (json_object_get(json_object_get(run, "report"), "steps"), i, step) {
        if (i == 0) putchar('\n');
        cli_report_print_step(step, stdout);
    }
}

bool cli_runs_show(const cli_call *call, const cli_runs *runs) {
    json_t *found = bl_ledger_read(runs->state, runs->query, call->error);
    BL_TRY(found);
    const bool is_empty = json_array_size(found) == 0;
    json_t *answer = BL_PACK("{si so}", "format", BL_REPORT_FORMAT, "runs", found);
    bl_buffer text = {0};
    if (runs->is_json) {
        bl_report_format(&text, answer);
        fputs(bl_buffer_text(&text), stdout);
    } else if (is_empty) {
        fputs("bline: nothing to show: the ledger has no such run; --state names another\n", stderr);
    } else {
        print_table(call->arena, found);
        if (runs->query.run) print_steps(json_array_get(found, 0));
    }
    bl_buffer_free(&text);
    json_decref(answer);
    return true;
}
