#include <stdarg.h>
#include <stdlib.h>

#include "job/inspect/inspector.h"
#include "partition/intake.h"

enum {
    UNPACKED_BYTES = 8 << 20, /* Room for a few of the longest records. */
    HEAD_BYTES = 256 << 10,
};

static const double CLOSE_QUALITY = 0.45;

void bl_remark_add(const bl_inspector *inspector, bl_remarks *remarks, const char *subject,
                   const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) < 0) text = NULL;
    va_end(arguments);
    BL_PUSH(inspector->arena, *remarks,
            (bl_remark){subject, bl_arena_text(inspector->arena, bl_allocated(text))});
    free(text);
}

const char *bl_inspector_quote(const bl_inspector *inspector, const char *text) {
    const char *found = strstr(text, inspector->sample_path);
    if (!found) return bl_arena_text(inspector->arena, text);
    return bl_arena_printf(inspector->arena, "%.*s%s%s", (int)(found - text), text,
                           inspector->inspecting->path, found + strlen(inspector->sample_path));
}

static bool open_source(bl_inspector *inspector, const char *compression, bl_error *error) {
    const char *path = inspector->inspecting->path;
    bl_layout *layout = BL_NEW(inspector->arena, bl_layout);
    bl_file *file = BL_NEW(inspector->arena, bl_file);
    layout->root = bl_arena_copy(inspector->arena, &(bl_field){.size = 1}, sizeof(bl_field));
    *file = (bl_file){path, path, .layout = layout};
    inspector->given.texts[BL_SET_COMPRESSION] = compression;
    bl_input_close(&inspector->source);
    return bl_settings_apply(&(bl_settings){{[BL_SET_COMPRESSION] = compression}}, file, &(bl_setting){0},
                             error) &&
           bl_file_finish(inspector->arena, file, error) &&
           bl_intake_open(&inspector->source, file,
                          (bl_intake){.records_wanted = bl_rereadable_bytes(path) > 0 ? UNPACKED_BYTES : 0,
                                      .is_trial = true},
                          error);
}

/* Opening fails where the first bytes contradict the compression that the name implies. */
static bool find_compression(bl_inspector *inspector) {
    static const char *const NAMES[] = {"gzip", "zstd", "none"};
    const char *given = inspector->given.texts[BL_SET_COMPRESSION];
    if (open_source(inspector, given, inspector->error)) return true;
    BL_TRY(!given && bl_rereadable_bytes(inspector->inspecting->path) > 0 &&
           inspector->error->code == BL_RC_FAILED);
    const bool is_named = inspector->source.file->compression != BL_UNCOMPRESSED;
    BL_TRY(inspector->source.data_fd == inspector->source.fd);
    for (size_t i = 0; i < BL_COUNT(NAMES) - !is_named; i++) {
        bl_error error;
        if (open_source(inspector, NAMES[i], &error)) return true;
        if (inspector->source.data_fd == inspector->source.fd) continue;
        *inspector->error = error; /* It starts as it should, and is damaged further on. */
        break;
    }
    return false;
}

/* All trials read the bytes that were unpacked once. */
static bool take_sample(bl_inspector *inspector) {
    BL_TRY(find_compression(inspector));
    const bl_input *source = &inspector->source;
    const char *path = inspector->inspecting->path, *compression = inspector->given.texts[BL_SET_COMPRESSION];
    const bool is_as_stored = source->data_fd == source->fd && bl_rereadable_bytes(path) > 0;
    inspector->sample_path =
        is_as_stored ? path : bl_arena_printf(inspector->arena, "/dev/fd/%d", source->data_fd);
    if (compression != inspector->inspecting->given.texts[BL_SET_COMPRESSION])
        bl_remark_add(inspector, &inspector->result->reasons, "Compression",
                      "%s, by its first bytes and against its name", compression);
    return bl_input_peek(source, 0, HEAD_BYTES, &inspector->head, inspector->error);
}

static void report_fault(const bl_inspector *inspector, const bl_error *fault) {
    bl_inspection *result = inspector->result;
    result->verdict = BL_COMES_CLOSE;
    if (result->findings.count > 0) return;
    const char *advice = strstr(fault->hint, BL_INSPECT_HINT);
    bl_remark_add(inspector, &result->findings, "Framing", "%s. %s %.*s",
                  bl_inspector_quote(inspector, fault->message), bl_inspector_quote(inspector, fault->detail),
                  advice ? (int)(advice - fault->hint) : BL_ERROR_TEXT_MAX, fault->hint);
}

/* Of the whole file, unless the reading is already known not to fit. */
static bool take_census(const bl_inspector *inspector) {
    bl_inspection *result = inspector->result;
    const bl_trial *best = inspector->best;
    const bl_basis *basis = best->basis;
    bl_file file;
    if (result->settings.texts[BL_SET_FLOATS] != basis->settings.texts[BL_SET_FLOATS])
        BL_TRY(basis = bl_basis_make(inspector, result->settings, inspector->error));
    const bool is_whole = result->verdict < BL_COMES_CLOSE;
    BL_TRY(bl_reading_make(inspector, basis, result->settings, is_whole, &file, inspector->error));

    bl_input input;
    bl_error fault;
    const bool is_framed =
        bl_reading_open(inspector, &file, is_whole ? 0 : best->evidence.records, &input, &fault);
    const uint64_t records = is_whole ? input.records : BL_MIN(input.records, best->evidence.records);
    const bl_review review = bl_reading_review(basis, &file);
    result->is_sampled = records < input.records || input.is_partial;
    if (!is_framed && is_whole) report_fault(inspector, &fault);
    const bool ok =
        bl_census_take(inspector->arena, &review, &input, records, bl_inspector_telling_bytes(inspector),
                       &result->census, inspector->error) &&
        bl_inspector_explain_faults(inspector, &input);
    bl_input_close(&input);
    if (file.format->keeps_lengths && !inspector->given.texts[BL_SET_LENGTH] &&
        result->census.longest > file.layout->root->size)
        result->settings.texts[BL_SET_LENGTH] =
            bl_arena_printf(inspector->arena, "%u", result->census.longest);
    return ok;
}

static bool conclude(bl_inspector *inspector) {
    bl_inspection *result = inspector->result;
    if (inspector->head.size == 0) {
        result->settings = inspector->given;
        result->verdict = BL_FITS_WITH_FAULTS;
        bl_remark_add(inspector, &result->findings, "Empty",
                      "The file has no bytes, so it tells nothing about its settings.");
        return true;
    }
    const bl_trial *best = inspector->best;
    result->verdict = bl_trial_is_plausible(best) ? BL_FITS
                      : bl_evidence_quality(&best->evidence) >= CLOSE_QUALITY && best->score >= CLOSE_QUALITY
                          ? BL_COMES_CLOSE
                          : BL_NOTHING_FITS;
    if (bl_inspector_find_damage(inspector) && result->verdict == BL_FITS) result->verdict = BL_COMES_CLOSE;
    result->settings = inspector->best->settings;
    if (result->verdict != BL_NOTHING_FITS) {
        const bl_remarks numerals = bl_inspector_choose_numerals(inspector);
        BL_TRY(take_census(inspector));
        bl_inspector_give_reasons(inspector);
        bl_inspector_choose_code_page(inspector);
        BL_EACH (reason, numerals)
            BL_PUSH(inspector->arena, result->reasons, *reason);
    }
    bl_inspector_list_rivals(inspector);
    if (result->verdict == BL_FITS && (result->census.bad_records > 0 || result->findings.count > 0))
        result->verdict = BL_FITS_WITH_FAULTS;
    return true;
}

bool bl_inspect(bl_arena *arena, const bl_inspecting *inspecting, bl_inspection *result, bl_error *error) {
    bl_inspector inspector = {arena, inspecting, result, error, inspecting->given};
    *result = (bl_inspection){0};
    const bool ok = take_sample(&inspector) && bl_inspector_try_readings(&inspector) && conclude(&inspector);
    bl_input_close(&inspector.source);
    bl_buffer_free(&inspector.head);
    return ok;
}
