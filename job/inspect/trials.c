/* Tries every reading that the given settings leave open on the start of the file, and scores each. */
#include <math.h>

#include "job/inspect/inspector.h"

enum {
    SAMPLE_BYTES = 128 << 10,
    SAMPLE_RECORDS_MIN = 4,
    SAMPLE_RECORDS_MAX = 400,
    DIVISORS_MAX = 8, /* Of the file's size, tried as lengths. */
    PERIOD_USUAL_MAX = 4096,
    PERIOD_MAX = 32760,
};

/* What is added to a reading's quality, or taken from it. */
static const double FRAMING_BONUS = 0.1, /* Prefixes that lead from one to the next are no accident. */
    BYTE_ORDER_BONUS = 0.2, EXTRA_BYTES_COST = 0.25, FAULT_COST = 0.1, UNPROVEN_COST = 0.2, PERIOD_COST = 0.1,
                    UNUSUAL_COST = 0.02, TIE_BREAK = 0.002;

static bool any_field(const bl_layout *layout, bool (*test)(const bl_field *field)) {
    for (const bl_field *field = layout->root; field; field = bl_field_next(layout->root, field))
        if (test(field)) return true;
    return false;
}

static bool is_not_characters(const bl_field *field) {
    return field->kind == BL_FIELD_FLOAT ||
           (field->kind == BL_FIELD_NUMBER && field->number.usage != BL_ZONED);
}

static bool varies(const bl_field *field) {
    return field->depending;
}

/* Judging */

static void judge_untranslated(const bl_inspector *inspector, bl_trial *trial, const bl_review *review) {
    const bl_file *file = &trial->file;
    bl_arena arena = {0};
    const bl_encoding *latin = bl_encoding_open(&arena, "iso-8859-1", inspector->error),
                      *ebcdic = bl_encoding_open(&arena, "cp037", inspector->error);
    const size_t count = latin && ebcdic ? trial->evidence.records : 0;
    const bl_translation *back = count ? bl_translation_make(&arena, latin, ebcdic) : NULL;
    uint8_t *records = bl_arena_copy(&arena, trial->records, count * file->stride);
    BL_EACH (cell, review->cells) {
        if (cell->is_ambiguous || !is_not_characters(cell->field)) continue;
        for (size_t i = 0, at = cell->offset; i < count; i++, at += file->stride)
            bl_translate(back, trial->records + at, cell->field->size, records + at);
    }
    bl_evidence_add(&trial->untranslated, review, records, file->stride, count, NULL);
    bl_arena_free(&arena);
}

static uint32_t line_end_bytes(const bl_inspector *inspector, const bl_file *file) {
    const uint32_t extra = file->length - file->layout->root->size;
    const bl_buffer *head = &inspector->head;
    if (file->format->split || extra == 0 || extra > 2 || head->size < file->length) return 0;
    for (size_t end = file->length; end <= head->size; end += file->length) {
        const uint8_t last = head->bytes[end - 1];
        if ((last != '\n' && last != 0x15 && last != 0x25) || (extra == 2 && head->bytes[end - 2] != '\r'))
            return 0;
    }
    return extra;
}

static double score_fixed(const bl_inspector *inspector, const bl_trial *trial) {
    const uint32_t length = trial->file.length, period = inspector->period;
    double score = period && length % period != 0 && period % length != 0 ? -PERIOD_COST : 0;
    /* Lines are the plainer reading, but a packed or binary field may hold a line end. */
    if (trial->line_end_bytes)
        return score + (any_field(trial->file.layout, is_not_characters) ? TIE_BREAK : -2 * TIE_BREAK);
    return score - (length > trial->file.layout->root->size ? UNUSUAL_COST : 0);
}

static double score_framed(const bl_trial *trial) {
    const bl_format *format = trial->file.format;
    const bool is_ibm = trial->file.layout->convention.dialect == BL_DIALECT_IBM;
    if (format->is_text) return trial->basis->review.cells.count > 1 ? FRAMING_BONUS : -UNUSUAL_COST;
    if (format->prefix.size == 0) return -TIE_BREAK;
    return (!trial->fault || trial->evidence.records > 2 ? FRAMING_BONUS : 0) +
           (format->is_ibm == is_ibm ? TIE_BREAK : 0);
}

static double score_trial(const bl_inspector *inspector, const bl_trial *trial, double unread_share) {
    const bl_evidence *e = &trial->evidence;
    if (e->bytes == 0) return 0;
    const double extra_share = trial->line_end_bytes ? 0 : (double)e->extra_bytes / (double)e->bytes;
    /* A few records may fit a greater length by chance. */
    const bool is_unproven = extra_share > 0 && e->records < SAMPLE_RECORDS_MIN;
    const double byte_order = ((double)e->smaller - (double)e->larger) / (double)(e->smaller + e->larger + 4);
    double score = bl_evidence_quality(e) + BYTE_ORDER_BONUS * byte_order;
    score -= EXTRA_BYTES_COST * fmax(extra_share, unread_share);
    if (is_unproven) score -= UNPROVEN_COST;
    if (trial->fault) score -= FAULT_COST;
    if (!trial->basis->is_usual) score -= UNUSUAL_COST;
    if (trial->settings.texts[BL_SET_DEPENDING]) score -= 2 * TIE_BREAK;
    return score + (trial->file.format->split ? score_framed(trial) : score_fixed(inspector, trial));
}

bool bl_trial_is_plausible(const bl_trial *trial) {
    const bl_evidence *e = &trial->evidence;
    /* A file without line ends is one long line, which starts like a record. */
    return bl_evidence_is_plausible(e) && (e->records >= SAMPLE_RECORDS_MIN || 2 * e->extra_bytes < e->bytes);
}

static size_t sample_records(const bl_file *file) {
    return BL_MAX(BL_MIN(SAMPLE_BYTES / file->stride, SAMPLE_RECORDS_MAX), SAMPLE_RECORDS_MIN);
}

static void judge_sample(const bl_inspector *inspector, bl_trial *trial, const bl_input *input) {
    const bl_file *file = &trial->file;
    const bl_review review = bl_reading_review(trial->basis, file);
    const size_t count = BL_MIN(sample_records(file), input->records);
    bool is_flawed[SAMPLE_RECORDS_MAX];
    bl_error error;
    uint8_t *records = bl_arena_alloc(inspector->arena, count * file->stride);
    trial->records = records;
    if (!bl_review_read(&review, input, 0, count, records, is_flawed, &error)) {
        trial->fault = bl_inspector_quote(inspector, error.message);
        return;
    }
    bl_evidence_add(&trial->evidence, &review, records, file->stride, count, is_flawed);
    if (!file->layout->convention.encoding->is_ebcdic && !file->format->is_text &&
        any_field(file->layout, is_not_characters))
        judge_untranslated(inspector, trial, &review);
    trial->line_end_bytes = line_end_bytes(inspector, file);
    const bool is_cut_short = trial->fault && count == input->records;
    const double read_share =
        (double)trial->evidence.bytes / (double)BL_MIN(inspector->source.size, SAMPLE_BYTES);
    trial->score = score_trial(inspector, trial, is_cut_short ? fmax(1 - read_share, 0) : 0);
}

/* Returns the trial, which is among the inspector's. */
static const bl_trial *try_reading(bl_inspector *inspector, const bl_basis *basis, bl_settings settings) {
    bl_trial *trial = BL_NEW(inspector->arena, bl_trial);
    bl_error error;
    *trial = (bl_trial){basis, settings, .score = -1};
    BL_PUSH(inspector->arena, inspector->trials, trial);
    trial->is_usable = bl_reading_make(inspector, basis, settings, false, &trial->file, &error);
    if (!trial->is_usable) {
        if (inspector->trials.count == 1) *inspector->error = error;
        trial->fault = bl_arena_text(inspector->arena, error.message);
        return trial;
    }
    bl_input input;
    if (!bl_reading_open(inspector, &trial->file, sample_records(&trial->file), &input, &error) &&
        (trial->file.format->split || bl_inspector_knows_size(inspector)))
        trial->fault = bl_inspector_quote(inspector, error.message);
    if (input.records > 0) judge_sample(inspector, trial, &input);
    bl_input_close(&input);
    if (!inspector->best || trial->score > inspector->best->score) inspector->best = trial;
    return trial;
}

/* What is tried */

static void try_tables(bl_inspector *inspector, const bl_basis *basis, bl_settings settings) {
    const bl_trial *usual = try_reading(inspector, basis, settings);
    if (settings.texts[BL_SET_DEPENDING] || !any_field(basis->file.layout, varies)) return;
    settings.texts[BL_SET_DEPENDING] = usual->file.shape.shifts ? "full" : "shifting";
    try_reading(inspector, basis, settings);
}

static void try_length(bl_inspector *inspector, const bl_basis *basis, bl_settings settings,
                       uint32_t length) {
    settings.texts[BL_SET_LENGTH] = bl_arena_printf(inspector->arena, "%u", length);
    if (length <= BL_RECORD_BYTES_MAX) try_tables(inspector, basis, settings);
}

static void try_other_lengths(bl_inspector *inspector, const bl_basis *basis, bl_settings settings,
                              uint32_t period) {
    const uint32_t own = basis->file.length;
    try_length(inspector, basis, settings, own + 1);
    try_length(inspector, basis, settings, own + 2);
    if (period > own + 2) try_length(inspector, basis, settings, period);
    for (uint32_t length = own + 3, tried = 0; length < 2 * own && tried < DIVISORS_MAX; length++) {
        if (inspector->source.size % length != 0 || length == period || !bl_inspector_knows_size(inspector))
            continue;
        try_length(inspector, basis, settings, length);
        tried++;
    }
}

static void try_formats(bl_inspector *inspector, const bl_basis *basis, uint32_t period) {
    bl_settings settings = basis->settings;
    const char *given = settings.texts[BL_SET_FORMAT];
    const bl_format *format = NULL, *only = given ? bl_format_choose(given, inspector->error) : NULL;
    for (size_t i = 0; (format = bl_format_at(i)); i++) {
        /* Text is UTF-8 whatever the encoding, and has no binary fields. */
        if (only ? format != only : format->is_text && basis != inspector->bases.items[0]) continue;
        if (!only) settings.texts[BL_SET_FORMAT] = format == &bl_format_fixed ? NULL : format->name;
        try_tables(inspector, basis, settings);
        if (!format->split && !settings.texts[BL_SET_LENGTH])
            try_other_lengths(inspector, basis, settings, period);
    }
}

static bool lie_alike(const bl_layout *a, const bl_layout *b) {
    const bl_field *x = a->root, *y = b->root;
    while (x && y && x->offset == y->offset && x->size == y->size &&
           (x->size == 1 || x->number.is_little_endian == y->number.is_little_endian)) {
        x = bl_field_next(a->root, x);
        y = bl_field_next(b->root, y);
    }
    return !x && !y;
}

/* The other dialect counts only if it makes a difference. */
static void add_bases(bl_inspector *inspector, const char *encoding) {
    bl_settings settings = inspector->given;
    bl_error error;
    settings.texts[BL_SET_ENCODING] = encoding;
    const bl_basis *usual = bl_basis_make(inspector, settings, inspector->error);
    if (usual) BL_PUSH(inspector->arena, inspector->bases, usual);
    if (settings.texts[BL_SET_DIALECT]) return;
    const bool is_ibm = usual && usual->file.layout->convention.dialect == BL_DIALECT_IBM;
    settings.texts[BL_SET_DIALECT] = is_ibm ? "gnucobol" : "ibm";
    const bl_basis *other = bl_basis_make(inspector, settings, &error);
    if (other && !(usual && lie_alike(usual->file.layout, other->file.layout)))
        BL_PUSH(inspector->arena, inspector->bases, other);
}

bool bl_inspector_try_readings(bl_inspector *inspector) {
    const char *const *given = inspector->given.texts;
    BL_TRY(bl_format_choose(given[BL_SET_FORMAT], inspector->error));
    add_bases(inspector, given[BL_SET_ENCODING]);
    if (!given[BL_SET_ENCODING]) add_bases(inspector, "cp037");
    BL_TRY(inspector->bases.count > 0);

    bool is_clear = false;
    const uint32_t twice = 2 * inspector->bases.items[0]->file.length;
    const uint32_t period =
        bl_find_period(&inspector->head, BL_MIN(BL_MAX(twice, PERIOD_USUAL_MAX), PERIOD_MAX), &is_clear);
    if (is_clear && (!bl_inspector_knows_size(inspector) || inspector->source.size % period == 0))
        inspector->period = period;
    BL_EACH (basis, inspector->bases)
        try_formats(inspector, *basis, period);
    return inspector->best;
}
