#include "job/run.h"

#include <signal.h>

#include "cli/commands.h"
#include "cli/diagnosis.h"
#include "cli/print.h"
#include "cli/progress.h"
#include "cli/report.h"
#include "cli/report_file.h"
#include "cli/runs.h"
#include "engine/base/suggest.h"
#include "engine/base/time.h"

static bl_stop stop_request;

typedef struct {
    const char *job_path, *report_path;
    cli_texts settings, held_keys;
    bl_run_options options;
} arguments;

typedef struct {
    json_t *report;
    FILE *table_out;
    cli_progress bar;
    const char *resume_command;
} listener;

static bool choose_io(const char *name, bl_io_choice *io, bl_error *error) {
    static const char *const names[] = {"uring", "sync"};
    size_t index = 0;
    BL_TRY(bl_choose("I/O back end", name, names, BL_COUNT(names), &index, error));
    *io = index == 0 ? BL_IO_URING : BL_IO_SYNC;
    return true;
}

static bool parse(cli_call *call, arguments *args) {
    bl_run_options *run = &args->options;
    uint64_t threads = 0, partitions = 0, block_bytes = 0;
    const char *io = NULL, *simulation = NULL, *date = NULL;
    const cli_option options[] = {
        {"set", "NAME=VALUE", CLI_TEXTS, &args->settings, "give a parameter a value; may be repeated"},
        {"date", "DATE", CLI_TEXT, &date, "the business date, such as 2027-01-29"},
        {"report", "FILE", CLI_TEXT, &args->report_path, "write the control report as JSON, on failure too"},
        CLI_STATE_OPTION(run->state),
        {"fresh", NULL, CLI_FLAG, &run->is_fresh, "discard the work that a failed run saved"},
        {"again", NULL, CLI_FLAG, &run->is_again, "post although the master's stamp shows a posting like it"},
        {"mended", NULL, CLI_FLAG, &run->is_mended,
         "the master was edited by hand, and still has all that its stamp lists"},
        {"hold-key", "KEY", CLI_TEXTS, &args->held_keys,
         "pass this master through and reject its transactions; may be repeated"},
        {"threads", "N", CLI_COUNT, &threads, "workers (default: one for each core)", 1, BL_THREADS_MAX},
        {"partitions", "N", CLI_COUNT, &partitions, "key ranges to cut the inputs into", 1,
         BL_PARTITIONS_MAX},
        {"memory", "SIZE", CLI_SIZE, &run->memory_bytes, "memory to stay within, such as 256M", 1},
        {"io", "uring|sync", CLI_TEXT, &io, "io_uring, or plain reads and writes"},
        {"no-sync", NULL, CLI_FLAG, &run->no_sync, "skip syncing the outputs to disk, for scratch runs"},
        {"simulate-failure", "WHAT=N", CLI_TEXT, &simulation,
         "fail on purpose, as in partition=3 or record=1000"},
        {"simd", "NAME", CLI_TEXT, &run->simd, "baseline, avx2 or avx512 (default: the widest)"},
        {"block-size", "SIZE", CLI_SIZE, &block_bytes, "input that a worker takes at a time", 1,
         BL_BLOCK_BYTES_MAX},
        {0},
    };
    BL_TRY(cli_parse(call, options, &args->job_path, 1));
    run->threads = threads;
    run->partitions = partitions;
    run->block_bytes = block_bytes;
    run->held_keys = (bl_names){args->held_keys.items, args->held_keys.count};
    return (!date || bl_date_parse(date, &run->date, call->error)) &&
           (!io || choose_io(io, &run->io, call->error)) &&
           (!run->simd || bl_kernels_choose(run->simd, call->error)) &&
           (!simulation || bl_simulation_parse(simulation, &run->simulation, call->error));
}

static void show_progress(void *context, const char *step, uint64_t done_bytes, uint64_t total_bytes) {
    cli_progress_show(&((listener *)context)->bar, step, done_bytes, total_bytes);
}

static void show_note(void *context, const char *text) {
    cli_progress_wipe(&((listener *)context)->bar);
    cli_print_note(NULL, text);
}

static void show_step(void *context, const bl_step_outcome *outcome) {
    listener *self = context;
    cli_progress_wipe(&self->bar);
    const json_t *steps = json_object_get(self->report, "steps");
    cli_report_print_step(json_array_get(steps, json_array_size(steps) - 1), self->table_out);
    fflush(self->table_out);
    if (outcome->return_code > BL_RC_WARNING) cli_print_diagnosis(outcome, self->resume_command);
}

static void request_stop(int number) {
    (void)number;
    stop_request = true;
}

/* A second signal ends the process at once, which is as safe as any crash. */
static void catch_signals(void) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < BL_COUNT(numbers); i++) {
        struct sigaction old;
        sigaction(numbers[i], NULL, &old);
        /* Under nohup, a hangup stays ignored. */
        if (numbers[i] != SIGHUP || old.sa_handler != SIG_IGN)
            sigaction(numbers[i],
                      &(struct sigaction){.sa_handler = request_stop, .sa_flags = SA_RESTART | SA_RESETHAND},
                      NULL);
    }
}

static bl_return_code run_job(const bl_job *job, bl_run_options options, listener *self) {
    options.listener = self;
    options.note = show_note;
    options.progress = cli_progress_is_wanted() ? show_progress : NULL;
    options.step_ended = show_step;
    options.stop = &stop_request;
    catch_signals();
    bl_error error;
    const bl_return_code code = bl_job_run(job, &options, self->report, &error);
    if (error.code != BL_RC_CLEAN) cli_print_error(&error);
    return code;
}

static bool run(cli_call *call) {
    const double started = bl_seconds();
    arguments args = {0};
    const bl_job *job = NULL;
    const char *resume_command = cli_resume_command(call->arena, call->argc, call->argv);
    if (parse(call, &args))
        job = bl_job_load(call->arena, args.job_path, args.settings.items, args.settings.count, call->error);
    if (!job) cli_print_error(call->error);

    cli_report_file file = {0};
    bl_error file_error;
    if (args.report_path &&
        !cli_report_file_prepare(&file, call->arena, args.report_path, job, &file_error)) {
        *call->error = file_error;
        return false;
    }

    /* Records or JSON on standard output are for a program, which wants nothing else there. */
    const bool is_taken = file.stream == stdout || (job && job->standard_output);
    listener self = {bl_report_new(args.job_path, job), is_taken ? stderr : stdout,
                     .resume_command = resume_command};
    call->return_code = job ? run_job(job, args.options, &self) : BL_RC_CANNOT_START;
    if (!job) bl_report_set_error(self.report, call->error);
    bl_report_finish(self.report, call->return_code, bl_seconds() - started);
    if (args.report_path && !cli_report_file_write(&file, call->arena, self.report, &file_error)) {
        cli_print_error(&file_error);
        /* A higher code would tell a scheduler that the outputs are not published. */
        call->return_code = BL_MAX(call->return_code, BL_RC_WARNING);
        bl_report_finish(self.report, call->return_code, bl_seconds() - started);
    }
    if (job) cli_report_print_verdict(self.report, self.table_out);
    json_decref(self.report);
    return true;
}

const cli_command cli_run = {
    .name = "run",
    .operands = "JOB",
    .summary = "Run a job and print its control report",
    .example = "bline run update.yaml --set data=/srv/bank --report report.json",
    .run = run,
};
