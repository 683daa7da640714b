/* From reconciled work files to published outputs. */
#include <string.h>

#include "engine/rules/lookup.h"
#include "engine/steps/controls.h"
#include "job/run/step_run.h"

bl_paths bl_run_work_files(const bl_step_run_state *run) {
    bl_paths paths = {0};
    const char *checkpoints[2];
    /* The checkpoint goes first, so that it never outlives what it names. */
    bl_checkpoint_files(&run->checkpoint, run->arena, checkpoints);
    for (size_t i = 0; i < BL_COUNT(checkpoints); i++)
        BL_PUSH(run->arena, paths, checkpoints[i]);
    for (size_t i = 0; i < run->outputs.count; i++) {
        BL_PUSH(run->arena, paths, run->outputs.items[i].work.path);
        BL_PUSH(run->arena, paths, run->outputs.items[i].side.path);
        if (bl_step_output(run->step, i)->holds_rejects)
            BL_PUSH(run->arena, paths, bl_path_companion(run->arena, run->outputs.items[i].path, "kept"));
    }
    BL_PUSH(run->arena, paths, bl_run_stamp_draft(run));
    return paths;
}

static bool make_end(const bl_step_run_state *run, const bl_stream *stream, bl_end end, bl_bytes *bytes) {
    const bool is_heading = end == BL_HEADER && stream->heading;
    *bytes =
        is_heading ? (bl_bytes){(const uint8_t *)stream->heading, strlen(stream->heading)} : (bl_bytes){0};
    if (!bl_file_has_end(stream->file, end)) return true;
    size_t source = 0;
    while (source < run->step->input_count && run->inputs[source].file != stream->source)
        source++;
    const bool has_source = source < run->step->input_count;
    uint8_t *record = bl_arena_alloc(run->arena, stream->file->length);
    *bytes = (bl_bytes){record, stream->file->length};
    return bl_controls_write((bl_audit){run->arena, stream, &run->outcome->tally, run->options->date}, end,
                             has_source ? &run->inputs[source] : NULL,
                             has_source ? &run->step->streams.items[source] : NULL, record, run->error);
}

static bool seal(bl_step_run_state *run, size_t output, bl_replacement *sealed) {
    const bl_stream *stream = bl_step_output(run->step, output);
    bl_bytes head, tail;
    return make_end(run, stream, BL_HEADER, &head) && make_end(run, stream, BL_TRAILER, &tail) &&
           bl_outputs_seal(&run->outputs, output, head, run->outcome->tally.checksums[stream->index], tail,
                           sealed, run->error);
}

static bl_checksum input_checksum(const bl_input *input, bl_checksum records) {
    const bl_buffer *head = &input->ends[BL_HEADER], *tail = &input->ends[BL_TRAILER];
    return bl_checksum_framed(head->bytes, head->size, records, tail->bytes, tail->size);
}

static void note_checksums(const bl_step_run_state *run, const bl_replacement *sealed) {
    const bl_step *step = run->step;
    bl_checksum *checksums = BL_NEW_ARRAY(run->arena, bl_checksum, step->streams.count + step->lookups.count);
    for (size_t i = 0; i < step->streams.count; i++)
        checksums[i] = i < step->input_count
                           ? input_checksum(&run->inputs[i], run->outcome->tally.checksums[i])
                           : sealed[i - step->input_count].checksum;
    for (size_t i = 0; i < step->lookups.count; i++)
        checksums[step->streams.count + i] =
            input_checksum(&run->inputs[step->input_count + i], run->work->context.lookups[i].checksum);
    run->outcome->checksums = checksums;
}

bl_return_code bl_run_published_code(const bl_step_run_state *run) {
    return run->outcome->tally.code_count > 0 || run->work->held_keys.count > 0 ? BL_RC_WARNING : BL_RC_CLEAN;
}

bool bl_run_release(bl_step_run_state *run) {
    bl_publication *publication = &run->publication;
    bl_replacement *sealed = BL_NEW_ARRAY(run->arena, bl_replacement, run->outputs.count);
    *publication = (bl_publication){.removals = bl_run_work_files(run), .is_durable = !run->options->no_sync};
    BL_TRY(bl_stop_is_unwanted(run->options->stop, run->error));
    for (size_t i = 0; i < run->outputs.count; i++)
        BL_TRY(seal(run, i, &sealed[i])); /* P1 */
    /* The new master goes last: whoever waits for it finds the rest in place, and a stamp is never behind it.
     */
    for (size_t i = 1; i < run->outputs.count; i++)
        BL_PUSH(run->arena, publication->replacements, sealed[i]);
    note_checksums(run, sealed);
    BL_TRY(bl_run_stamp(run));
    BL_PUSH(run->arena, publication->replacements, sealed[0]);
    BL_TRY(bl_run_verify_inputs(run, run->error));
    for (size_t i = 1; i < run->outputs.count; i++) {
        const bl_stream *stream = bl_step_output(run->step, i);
        if (stream->cites_records && stream->holds_rejects && !stream->file->is_temporary)
            BL_TRY(bl_run_keep_rejects(run, stream[-1].file, &sealed[i - 1], &sealed[i]));
    }
    BL_TRY(bl_publish(run->arena, publication, run->error));
    run->outcome->is_published = true;
    return true;
}
