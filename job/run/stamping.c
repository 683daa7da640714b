/* Exactly once: the master's stamp is consulted before a step and carried forward with its output. */
#include <string.h>
#include <unistd.h>

#include "job/report.h"
#include "job/run/step_run.h"
#include "job/stamp.h"
#include "partition/extents.h"

static const char *old_stamp_path(const bl_step_run_state *run) {
    return bl_job_stamp_path(run->arena, run->inputs[0].file->path);
}

static const char *new_stamp_path(const bl_step_run_state *run) {
    return bl_job_stamp_path(run->arena, bl_step_output(run->step, 0)->file->path);
}

const char *bl_run_stamp_draft(const bl_step_run_state *run) {
    return bl_path_companion(run->arena, new_stamp_path(run), "work");
}

static bl_posting posting_of(const bl_step_run_state *run, const bl_checksum *inputs) {
    const bl_date date = run->options->date;
    return (bl_posting){run->job, run->planned, date.year ? bl_arena_text(run->arena, BL_ISO_DATE(date)) : "",
                        inputs, run->options->is_again};
}

static bool read_stamp(bl_step_run_state *run) {
    const char *path = old_stamp_path(run);
    bl_document_state state = BL_DOCUMENT_MISSING;
    BL_TRY(bl_document_read(path, bl_stamp_kind, &state, &run->stamp, run->error));
    if (state == BL_DOCUMENT_NEWER) {
        bl_fail(run->error, BL_RC_CANNOT_START, "the stamp \"%s\" is from a later version of bline", path);
        return bl_fail_hint(run->error, "Use that version for this master.");
    }
    if (state != BL_DOCUMENT_DAMAGED || run->options->is_again) return true;
    bl_fail(run->error, BL_RC_CANNOT_START,
            "the stamp \"%s\" is damaged, so what the master has received is unknown", path);
    return bl_fail_hint(run->error, "Restore it from backup. Or, if the master has not had this posting, add "
                                    "--again to start a new stamp.");
}

static bool read_output_stamp(bl_step_run_state *run) {
    return run->planned->is_in_place ||
           bl_document_read(new_stamp_path(run), bl_stamp_kind, &(bl_document_state){0}, &run->output_stamp,
                            run->error);
}

static void align(bl_step_run_state *run, bl_checksum master) {
    if (run->is_stamp_aligned) return;
    run->is_stamp_aligned = true;
    /* The last output has become the master, and its stamp was left behind. */
    if (bl_stamp_ends_with(run->output_stamp, master) && !bl_stamp_ends_with(run->stamp, master)) {
        json_decref(run->stamp);
        run->stamp = json_deep_copy(run->output_stamp);
    }
    run->stamp_fit =
        run->stamp ? bl_stamp_align(run->stamp, master, run->options->is_mended) : BL_STAMP_AGREES;
    if (run->stamp_fit != BL_STAMP_AGREES)
        bl_work_note(run->work, "\"%s\" %s", run->inputs[0].file->path,
                     run->stamp_fit == BL_STAMP_IS_AHEAD
                         ? "has been restored from a backup; the later postings in its stamp no longer count"
                         : "has been changed or replaced outside bline since its stamp was written");
}

bool bl_run_consult_stamp(bl_step_run_state *run) {
    BL_TRY(read_stamp(run) && read_output_stamp(run));
    bl_checksum *inputs = BL_NEW_ARRAY(run->arena, bl_checksum, run->step->input_count);
    const bl_posting posting = posting_of(run, inputs);
    for (size_t i = 0; i < run->step->input_count; i++)
        inputs[i].bytes = i == 0 ? bl_input_record_bytes(run->inputs)
                                 : run->inputs[i].records * run->inputs[i].file->stride;
    /* An ordinary day reads nothing twice. */
    const bool may_be_rotated = run->output_stamp && bl_stamp_may_object(run->output_stamp, &posting);
    if (!may_be_rotated && (!run->stamp || !bl_stamp_may_object(run->stamp, &posting))) return true;
    BL_TRY(bl_extent_checksum_input(run->work, 0, 0, run->inputs[0].records, &inputs[0], run->error));
    align(run, inputs[0]);
    if (!run->stamp) return true;
    for (size_t i = 1; i < run->step->input_count; i++)
        BL_TRY(bl_extent_checksum_content(run->work, i, &inputs[i], run->error));
    const json_t *done = NULL;
    BL_TRY(bl_stamp_judge(run->stamp, &posting, &done, run->error));
    if (!done) return true;
    BL_TRY(bl_run_hand_over(run, done));
    run->outcome->is_already_done = true;
    run->outcome->original = json_incref(json_object_get(done, "results"));
    run->outcome->return_code = (bl_return_code)bl_json_count_of(done, "return_code");
    return true;
}

static bool write_draft(const bl_step_run_state *run, const bl_buffer *text, bl_replacement *draft) {
    const int fd = bl_disk_open_private(draft->from, false, run->error);
    BL_TRY(fd >= 0);
    bl_checksum_add(&draft->checksum, text->bytes, text->size);
    /* Whoever may read the new master needs its stamp. */
    const bool ok = bl_disk_write(fd, draft->to, 0, text->bytes, text->size, run->error) &&
                    bl_disk_set_access(fd, run->outputs.items[0].path, run->outputs.sources, run->error);
    if (!ok) close(fd);
    return ok && bl_disk_close(fd, draft->to, run->publication.is_durable, run->error);
}

static void warn(const bl_step_run_state *run, const char *code, const char *reason) {
    bl_work_note(run->work, "%s", reason);
    bl_tally_count_code(&run->outcome->tally, code, reason, true, 1);
}

/* Nobody reads the notes of a run that ends with 0, and a day's money may be missing. */
static void warn_of_losses(const bl_step_run_state *run, const bl_posting *posting) {
    json_t *skipped = bl_stamp_take_skipped(run->stamp, posting), *entry;
    size_t i;
    json_array_foreach (skipped, i, entry)
        warn(run, "RESTORED",
             bl_arena_printf(
                 run->arena,
                 "step \"%s\" for %s was lost when the master was restored, and is not posted again",
                 bl_json_text_of(entry, "step"), bl_json_text_of(entry, "date")));
    json_decref(skipped);
    if (run->stamp_fit == BL_STAMP_IS_OF_OTHER_HISTORY)
        warn(run, "RESTORED", "the master is one from before a restore, and may lack what was posted since");
    if (run->stamp_fit == BL_STAMP_IS_OF_OTHER_CONTENT)
        warn(run, "CHANGED",
             "the master may lack postings that its stamp lists; if it was only edited, --mended says so");
}

bool bl_run_stamp(bl_step_run_state *run) {
    const bl_checksum *checksums = run->outcome->tally.checksums;
    align(run, checksums[0]);
    if (!run->stamp && !run->options->date.year) {
        /* A stamp that described the file being replaced goes with it. Any other file of that name is not
         * ours. */
        if (run->output_stamp) BL_PUSH(run->arena, run->publication.removals, new_stamp_path(run));
        return true;
    }
    if (!run->stamp) run->stamp = bl_stamp_new();
    bl_checksum inputs[BL_INPUTS_MAX];
    for (const bl_stream *stream = run->step->streams.items; stream->index < run->step->input_count; stream++)
        inputs[stream->index] = checksums[stream->content ? stream->content : stream->index];
    const bl_posting posting = posting_of(run, inputs);
    warn_of_losses(run, &posting);
    bl_stamp_add(run->stamp, &posting, checksums[run->step->input_count], bl_run_published_code(run),
                 run->outcome->held_keys, bl_report_results(run->outcome));
    bl_replacement draft = {bl_run_stamp_draft(run), new_stamp_path(run)};
    bl_buffer text = {0};
    bl_document_format(&text, bl_stamp_kind, run->stamp);
    const bool ok = write_draft(run, &text, &draft);
    bl_buffer_free(&text);
    BL_PUSH(run->arena, run->publication.replacements, draft);
    return ok;
}
