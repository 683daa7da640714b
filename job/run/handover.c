/* An update in place never runs twice, so what it leaves for the steps after it cannot be made again. These
 * guards keep one day's files from being overwritten unread, or taken for another day's. */
#include <string.h>
#include <strings.h>

#include "job/report.h"
#include "job/run/step_run.h"
#include "job/stamp.h"

static bool compare(const bl_step_run_state *run, const bl_handover *handover, bool *is_same) {
    bl_checksum found;
    BL_TRY(bl_disk_read(handover->path, &(bool){0}, NULL, &found, run->error));
    json_t *checksum = bl_report_checksum(found);
    *is_same = strcmp(json_string_value(checksum), handover->checksum) == 0;
    json_decref(checksum);
    return true;
}

static bool verify_deliverable(const bl_step_run_state *run, const bl_file *file,
                               const bl_handover *handover) {
    bool is_same = false;
    BL_TRY(compare(run, handover, &is_same));
    if (is_same) return true;
    bl_fail(run->error, BL_RC_CANNOT_START, "step \"%s\" is posted for %s, and cannot send \"%s\" again",
            handover->step, BL_ISO_DATE(run->options->date), file->name);
    bl_error_detail(run->error, "\"%s\" keeps only the latest of them.", file->path);
    return bl_fail_hint(run->error, "Check the date. To go on without it, give that file a path.");
}

bool bl_run_hand_over(const bl_step_run_state *run, const json_t *done) {
    const json_t *files = json_object_get(json_object_get(done, "results"), "files");
    bl_handovers *handovers = run->handovers;
    /* Later steps of the same day may have moved the master on. */
    for (size_t i = bl_stamp_ends_on(run->stamp, bl_json_text_of(done, "date"));
         i < bl_step_output_count(run->step); i++) {
        const bl_file *file = bl_step_output(run->step, i)->file;
        const bl_handover handover = {
            bl_path_identify(handovers->arena, file->path).resolved, run->step->name,
            bl_arena_text(handovers->arena, bl_json_text_of(json_object_get(files, file->name), "checksum"))};
        BL_PUSH(handovers->arena, handovers->files, handover);
        if (file == run->job->standard_output) BL_TRY(verify_deliverable(run, file, &handover));
    }
    return true;
}

static bool verify_handover(const bl_step_run_state *run, const bl_file *file, const bl_handover *handover) {
    bool is_same = false;
    BL_TRY(compare(run, handover, &is_same));
    if (is_same) return true;
    bl_fail(run->error, BL_RC_CANNOT_START, "\"%s\" is not what step \"%s\" wrote for %s", file->path,
            handover->step, BL_ISO_DATE(run->options->date));
    bl_error_detail(run->error,
                    "That step is posted and does not run again, and the file has changed since.");
    return bl_fail_hint(run->error, "Put back that day's file, or restore that step's master to before that "
                                    "day. If the file was only mended, add --mended.");
}

bool bl_run_verify_handovers(const bl_step_run_state *run) {
    /* A master that is updated in place answers to its own stamp. */
    for (size_t i = run->planned->is_in_place; i < run->input_count && !run->options->is_mended; i++) {
        const bl_file *file = run->inputs[i].file;
        BL_EACH (handover, run->handovers->files)
            if (strcmp(handover->path, bl_path_identify(run->arena, file->path).resolved) == 0)
                BL_TRY(verify_handover(run, file, handover));
    }
    return true;
}

static bool lacks_day(const bl_step_run_state *run, const bl_job_step *later, const char *date,
                      bool *is_lacking) {
    bl_document_state state = BL_DOCUMENT_MISSING;
    json_t *stamp = NULL;
    BL_TRY(bl_document_read(bl_job_stamp_path(run->arena, later->step->streams.items[0].file->path),
                            bl_stamp_kind, &state, &stamp, run->error));
    *is_lacking = !bl_stamp_knows_day(stamp, later->step->name, date);
    json_decref(stamp);
    return true;
}

bool bl_run_verify_last_day(const bl_step_run_state *run) {
    const json_t *last = bl_stamp_last_posting(run->stamp, run->job->name, run->step->name), *name;
    const char *date = bl_json_text_of(last, "date");
    if (!run->planned->is_in_place || run->options->is_again ||
        strcmp(date, BL_ISO_DATE(run->options->date)) >= 0)
        return true;
    size_t i;
    json_array_foreach (json_object_get(last, "then"), i, name)
        BL_EACH (later, run->job->steps) {
            bool is_lacking = false;
            if (!later->is_in_place || !json_is_string(name) ||
                strcasecmp(later->step->name, json_string_value(name)) != 0)
                continue;
            BL_TRY(lacks_day(run, later, date, &is_lacking));
            if (!is_lacking) continue;
            bl_fail(run->error, BL_RC_CANNOT_START,
                    "the run for %s is not finished: step \"%s\" has not been posted", date,
                    later->step->name);
            return bl_fail_hint(
                run->error,
                "Finish it first, with --date %s and that day's files. To go on without it, add --again.",
                date);
        }
    return true;
}
