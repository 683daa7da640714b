/* What commonly happens to a file on its way. Damage is named only if undoing it on the start of the file
 * gives records that are clearly better than those of any reading. */
#include <math.h>

#include "engine/record/show.h"
#include "job/inspect/inspector.h"

enum { REPAIRED_RECORDS_MAX = 400, EXCERPT_BYTES = 40, RARE = 10 /* One record in so many. */ };

static const double CLEAR_GAIN = 0.04, CONVINCING = 0.85, SPOTLESS = 0.98;

static bool convinces(const bl_inspector *inspector, const bl_evidence *repaired) {
    const bl_trial *best = inspector->best;
    const double quality = bl_evidence_quality(repaired);
    return repaired->records > 1 && quality >= CONVINCING &&
           (!bl_trial_is_plausible(best) || quality > bl_evidence_quality(&best->evidence) + CLEAR_GAIN);
}

static bool convinces_as_fixed(const bl_inspector *inspector, const bl_basis *basis, const uint8_t *bytes,
                               size_t size) {
    bl_evidence evidence = {0};
    const size_t length = basis->file.length;
    bl_evidence_add(&evidence, &basis->review, bytes, length, BL_MIN(size / length, REPAIRED_RECORDS_MAX),
                    NULL);
    return convinces(inspector, &evidence);
}

static bool was_translated(bl_inspector *inspector) {
    const bl_trial *found = NULL;
    BL_EACH (each, inspector->trials) {
        const bl_trial *trial = *each;
        const bl_evidence *now = &trial->evidence, *before = &trial->untranslated;
        const bool is_mended =
            2 * (before->invalid + before->unlikely_bytes) < now->invalid + now->unlikely_bytes;
        const double quality = bl_evidence_quality(before);
        if (is_mended && quality >= fmax(CONVINCING, bl_evidence_quality(&inspector->best->evidence)) &&
            (!found || quality + trial->score > bl_evidence_quality(&found->untranslated) + found->score))
            found = trial;
    }
    BL_TRY(found);
    inspector->best = found;
    bl_remark_add(
        inspector, &inspector->result->findings, "Text-mode transfer",
        "The file was translated from EBCDIC to ASCII, packed and binary fields too: translated back, "
        "they make sense. Even those that still look valid may be wrong. Transfer it again in binary mode.");
    return true;
}

static bool has_added_returns(const bl_inspector *inspector, const bl_basis *basis) {
    const bl_buffer *head = &inspector->head;
    bl_buffer repaired = {0};
    bool has_bare_lf = false;
    for (size_t i = 0; i < head->size; i++) {
        const bool is_lf = head->bytes[i] == '\n', follows_cr = i > 0 && head->bytes[i - 1] == '\r';
        has_bare_lf |= is_lf && !follows_cr;
        repaired.size -= is_lf && follows_cr;
        bl_buffer_append(&repaired, &head->bytes[i], 1);
    }
    const bool has_them = !has_bare_lf && repaired.size < head->size &&
                          convinces_as_fixed(inspector, basis, repaired.bytes, repaired.size);
    bl_buffer_free(&repaired);
    if (has_them)
        bl_remark_add(
            inspector, &inspector->result->findings, "Text-mode transfer",
            "A CR was put before every byte X'0A', in packed and binary fields too: without them, the "
            "records fit. Transfer the file again in binary mode.");
    return has_them;
}

static const char *excerpt(const bl_inspector *inspector, const bl_file *file, const uint8_t *bytes,
                           size_t size) {
    bl_buffer text = {0};
    bl_show_characters(&text, file->layout->convention.encoding, bytes, BL_MIN(size, EXCERPT_BYTES));
    const char *kept = bl_arena_text(inspector->arena, bl_buffer_text(&text));
    bl_buffer_free(&text);
    return kept;
}

static bool has_short_header(const bl_inspector *inspector, const bl_basis *basis) {
    const bl_buffer *head = &inspector->head;
    const size_t extra = inspector->source.size % basis->file.length;
    BL_TRY(bl_inspector_knows_size(inspector) && extra > 0 && extra < head->size &&
           convinces_as_fixed(inspector, basis, head->bytes + extra, head->size - extra));
    bl_remark_add(
        inspector, &inspector->result->findings, "Short header",
        "Fixed records of %u bytes fit after the first %zu bytes, \"%s\". In a fixed file a header is as "
        "long as the other records: pad it, or cut it off with: tail -c +%zu",
        basis->file.length, extra, excerpt(inspector, &basis->file, head->bytes, extra), extra + 1);
    return true;
}

/* Takes records that follow each other, as long as their types and counters say. Returns the bytes taken. */
static size_t follow_counters(const bl_buffer *head, const bl_review *review, bl_evidence *evidence) {
    const bl_file *file = review->file;
    bl_arena arena = {0};
    uint8_t *stored = bl_arena_alloc(&arena, file->length), *full = bl_arena_alloc(&arena, file->length);
    size_t at = 0;
    while (at < head->size && evidence->records < REPAIRED_RECORDS_MAX) {
        uint32_t unused = 0;
        memcpy(stored, head->bytes + at, BL_MIN(file->length, head->size - at));
        const bl_form *form = bl_shape_form(&file->shape, stored);
        if (!bl_form_reshape(&file->shape, form, BL_EXPAND, stored, full, file->length, &unused,
                             &(bl_error){0}) ||
            form->full_bytes == unused || at + form->full_bytes - unused > head->size)
            break;
        bl_evidence_add(evidence, review, full, file->length, 1, NULL);
        at += form->full_bytes - unused;
    }
    bl_arena_free(&arena);
    return at;
}

static bool has_lost_prefixes(const bl_inspector *inspector, const bl_basis *basis) {
    bl_file file;
    BL_TRY(bl_reading_make(inspector, basis, (bl_settings){{[BL_SET_DEPENDING] = "shifting"}}, false, &file,
                           &(bl_error){0}));
    const bl_review review = bl_reading_review(basis, &file);
    bl_evidence evidence = {0};
    const size_t taken = follow_counters(&inspector->head, &review, &evidence);
    const bool goes_through =
        taken == inspector->source.size || evidence.records == REPAIRED_RECORDS_MAX ||
        (inspector->head.size < inspector->source.size && taken + file.length > inspector->head.size);
    BL_TRY(goes_through && taken < evidence.records * file.length && convinces(inspector, &evidence));
    bl_remark_add(
        inspector, &inspector->result->findings, "No RDWs",
        "The records vary in length, as their counters or types say, but have lost their prefixes. FTP "
        "drops them unless it is told \"quote site rdw\": transfer the file again with that, in binary "
        "mode.");
    return true;
}

static bool has_other_length(const bl_inspector *inspector) {
    const bl_trial *best = inspector->best;
    const uint32_t period = inspector->period, own = best->file.layout->root->size;
    const bool is_plausible = bl_trial_is_plausible(best), is_fixed = !best->file.format->split;
    const bool is_framed = is_plausible && !is_fixed, is_given = inspector->given.texts[BL_SET_LENGTH];
    const uint32_t length = is_plausible || is_given ? best->file.length : own;
    /* Tables repeat too, so the layout's own length stands where its numbers bear it out. */
    const bl_evidence *e = &best->evidence;
    const bool is_borne_out = is_plausible && length == own && !best->fault && e->valid > RARE * e->invalid &&
                              bl_evidence_quality(e) >= SPOTLESS;
    BL_TRY(period && !is_framed && !is_borne_out);
    /* Several short records may pass for a long one that the layout is the start of. */
    const bool joins_records = period < own && length > own && !is_given && !best->line_end_bytes;
    BL_TRY(joins_records || (length % period != 0 && period % length != 0));
    bl_remark_add(inspector, &inspector->result->findings, "Another length",
                  "The file's pattern repeats every %u bytes, but %s has %u. Check that the copybook is this "
                  "file's, in the right version, and compare it with \"bline layout\".",
                  period, is_given ? "the given length" : "the layout", is_given ? length : own);
    return true;
}

bool bl_inspector_find_damage(bl_inspector *inspector) {
    if (was_translated(inspector)) return true;
    BL_EACH (basis, inspector->bases)
        if (has_short_header(inspector, *basis) || has_added_returns(inspector, *basis) ||
            has_lost_prefixes(inspector, *basis)) {
            inspector->result->verdict = BL_NOTHING_FITS;
            return true;
        }
    BL_TRY(has_other_length(inspector));
    if (inspector->best->file.length > inspector->period &&
        inspector->best->settings.texts[BL_SET_LENGTH] != inspector->given.texts[BL_SET_LENGTH])
        inspector->result->verdict = BL_NOTHING_FITS;
    return true;
}

static bool starts_like_end(const char *text) {
    static const char *const WORDS[] = {"HDR", "HEADER", "TRL", "TLR", "TRAILER"};
    for (size_t i = 0; i < BL_COUNT(WORDS); i++)
        if (strncmp(text, WORDS[i], strlen(WORDS[i])) == 0) return true;
    return false;
}

static bool look_at_end(const bl_inspector *inspector, const bl_input *input, bl_end end) {
    const bl_census *census = &inspector->result->census;
    const bl_file *file = input->file;
    const bl_review review = bl_reading_review(inspector->best->basis, file);
    uint8_t *pair = bl_arena_alloc(inspector->arena, 2 * (size_t)file->stride);
    BL_TRY(bl_review_read(&review, input, end == BL_HEADER ? 0 : census->records - 2, 2, pair, (bool[2]){0},
                          inspector->error));
    const char *texts[] = {excerpt(inspector, file, pair, file->length),
                           excerpt(inspector, file, pair + file->stride, file->length)};
    const uint64_t others =
        census->bad_records - census->is_end_bad[BL_HEADER] - census->is_end_bad[BL_TRAILER];
    const bool is_odd = census->is_end_bad[end] && others * RARE < census->records;
    const bool is_named =
        file->shape.types.count == 0 && starts_like_end(texts[end]) && !starts_like_end(texts[!end]);
    if (is_odd || is_named)
        bl_remark_add(inspector, &inspector->result->findings, end == BL_HEADER ? "A header?" : "A trailer?",
                      "The %s record is unlike the others: \"%s\". If it is a %s, give the file's entry a "
                      "\"%s\" with its layout.",
                      end == BL_HEADER ? "first" : "last", texts[end], bl_end_name(end), bl_end_name(end));
    return true;
}

bool bl_inspector_explain_faults(const bl_inspector *inspector, const bl_input *input) {
    bl_inspection *result = inspector->result;
    const bl_census *census = &result->census;
    const uint32_t own = input->file->layout->root->size;
    if (2 * census->bad_records > census->records && census->longest < own)
        bl_remark_add(
            inspector, &result->findings, "Another length",
            "No record has more than %u of the layout's %u bytes. Check that the copybook is this file's, "
            "in the right version.",
            census->longest, own);
    if (census->records < 3 || result->verdict >= BL_COMES_CLOSE || input->file->format->is_text) return true;
    return look_at_end(inspector, input, BL_HEADER) && look_at_end(inspector, input, BL_TRAILER);
}
