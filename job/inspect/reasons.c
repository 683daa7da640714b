/* Puts into words why the best reading is taken, and the others are not. */
#include <math.h>

#include "engine/record/show.h"
#include "job/inspect/inspector.h"

static const double EQUAL_QUALITY = 0.005;

static const bl_convention *convention_of(const bl_trial *trial) {
    return &trial->basis->file.layout->convention;
}

static const char *format_name(const bl_trial *trial) {
    return trial->settings.texts[BL_SET_FORMAT] ? trial->settings.texts[BL_SET_FORMAT] : bl_format_fixed.name;
}

static bool is_as_good(const bl_trial *trial, const bl_trial *best) {
    return trial->is_usable && !trial->fault == !best->fault && bl_trial_is_plausible(trial) &&
           fabs(bl_evidence_quality(&trial->evidence) - bl_evidence_quality(&best->evidence)) < EQUAL_QUALITY;
}

static const char *objection(const bl_inspector *inspector, const bl_trial *trial) {
    const bl_evidence *e = &trial->evidence;
    const bl_trial *best = inspector->best;
    if (trial->fault && (e->records == 0 || bl_trial_is_plausible(trial) || !trial->file.format->split))
        return trial->fault;
    if (e->bytes == 0 && e->flawed == 0) return "it finds only empty records";
    if (trial->file.format == &bl_format_line && e->records == 1 && e->extra_bytes > 0)
        return "the file would be one long line";
    if (!is_as_good(trial, best) || trial == best) return bl_evidence_text(inspector->arena, e);
    if (e->larger > best->evidence.larger) return "more COMP-5 numbers would be large";
    if (e->extra_bytes > best->evidence.extra_bytes && !trial->line_end_bytes)
        return "more bytes would lie past the layout";
    return "fits the sample as well";
}

static const bl_trial *better(const bl_trial *a, const bl_trial *b) {
    return !a || b->score > a->score ? b : a;
}

static void explain_format(const bl_inspector *inspector) {
    const bl_trial *best = inspector->best;
    const bl_census *census = &inspector->result->census;
    const bl_format *format = best->file.format;
    const uint32_t own = best->file.layout->root->size;
    bl_remarks *reasons = &inspector->result->reasons;
    bl_remark_add(inspector, reasons, "Format", "%s: %s", format->name, format->about);
    if (format->is_text || census->records == 0) return;
    const char *sizes =
        census->shortest == census->longest
            ? bl_arena_printf(inspector->arena, "%u", census->longest)
            : bl_arena_printf(inspector->arena, "%u to %u", census->shortest, census->longest);
    if (format->keeps_lengths && best->file.shape.forms->variable)
        sizes = bl_arena_printf(inspector->arena, "with full tables, %s", sizes);
    if (best->line_end_bytes)
        bl_remark_add(inspector, reasons, "Length",
                      "%s bytes: the layout's %u and a line end. Packed and binary fields may hold one too, "
                      "so these are not read as lines",
                      sizes, own);
    else if (census->longest == own)
        bl_remark_add(inspector, reasons, "Length", "%s bytes, as in the layout", sizes);
    else
        bl_remark_add(inspector, reasons, "Length", "%s bytes, where the layout has %u%s", sizes, own,
                      census->longest > own ? ". If that surprises you, check the copybook's version" : "");
}

/* The best trial that differs from the best of all in its dialect, or else in how tables are stored. */
static const bl_trial *find_alternative(const bl_inspector *inspector, bool in_dialect) {
    const bl_trial *best = inspector->best, *found = NULL;
    BL_EACH (each, inspector->trials) {
        const bl_trial *trial = *each;
        if (trial->file.format != best->file.format ||
            convention_of(trial)->encoding->is_ebcdic != convention_of(best)->encoding->is_ebcdic)
            continue;
        if (in_dialect ? trial->basis != best->basis
                       : trial->basis == best->basis && trial->file.shape.shifts != best->file.shape.shifts)
            found = better(found, trial);
    }
    return found;
}

static void explain_choice(const bl_inspector *inspector, const char *subject, const bl_trial *alternative,
                           const char *taken, const char *other) {
    if (alternative)
        bl_remark_add(inspector, &inspector->result->reasons, subject, "%s (with %s: %s)", taken, other,
                      objection(inspector, alternative));
}

void bl_inspector_give_reasons(const bl_inspector *inspector) {
    static const char *const DIALECTS[] = {[BL_DIALECT_IBM] = "ibm", [BL_DIALECT_GNUCOBOL] = "gnucobol"};
    static const char *const TABLES[] = {"full", "shifting"};
    const bl_trial *best = inspector->best;
    const bl_convention *convention = convention_of(best);
    const bool shifts = best->file.shape.shifts;
    explain_format(inspector);
    explain_choice(inspector, "Depending", find_alternative(inspector, false), TABLES[shifts],
                   TABLES[!shifts]);
    explain_choice(inspector, "Dialect", find_alternative(inspector, true), DIALECTS[convention->dialect],
                   DIALECTS[!convention->dialect]);
    if (!best->file.format->is_text)
        bl_remark_add(inspector, &inspector->result->reasons, "Encoding", "%s: %s",
                      convention->encoding->is_ebcdic ? "EBCDIC" : "ASCII",
                      bl_evidence_text(inspector->arena, &best->evidence));
}

static void add_rival(const bl_inspector *inspector, const bl_trial *trial) {
    const bl_format *format = trial->file.format;
    const char *name = format_name(trial);
    if (!format->split) name = bl_arena_printf(inspector->arena, "%s %u", name, trial->file.length);
    if (!format->is_text)
        name = bl_arena_printf(inspector->arena, "%s, %s", name,
                               convention_of(trial)->encoding->is_ebcdic ? "EBCDIC" : "ASCII");
    bl_remark_add(inspector, &inspector->result->rivals, name, "%s", objection(inspector, trial));
}

/* Other lengths are tried on the off chance, and are not worth a line. */
static const bl_trial *find_rival(const bl_inspector *inspector, const bl_format *format, bool is_ebcdic) {
    const bl_trial *found = NULL;
    BL_EACH (each, inspector->trials) {
        const bl_trial *trial = *each;
        if (trial->is_usable && trial->file.format == format &&
            (format->is_text || convention_of(trial)->encoding->is_ebcdic == is_ebcdic) &&
            trial->settings.texts[BL_SET_LENGTH] == inspector->given.texts[BL_SET_LENGTH])
            found = better(found, trial);
    }
    return found;
}

void bl_inspector_list_rivals(const bl_inspector *inspector) {
    const bl_trial *best = inspector->best;
    const bool is_ebcdic = convention_of(best)->encoding->is_ebcdic;
    const bool is_taken = inspector->result->verdict != BL_NOTHING_FITS;
    const bl_trial *foreign = find_rival(inspector, best->file.format, !is_ebcdic);
    if (foreign && !best->file.format->is_text) add_rival(inspector, foreign);
    bl_buffer hopeless = {0};
    const bl_format *format = NULL;
    for (size_t i = 0; (format = bl_format_at(i)); i++) {
        const bl_trial *trial = find_rival(inspector, format, is_ebcdic);
        if (!trial || (is_taken && trial == best)) continue;
        const bool is_marked = format->prefix.size > 0 || format->is_text;
        const bool is_credible =
            bl_trial_is_plausible(trial) && (!trial->fault || trial->evidence.records > 2);
        if (is_marked && !is_credible && !inspector->given.texts[BL_SET_FORMAT])
            bl_buffer_printf(&hopeless, "%s%s", hopeless.size ? ", " : "", format->name);
        else
            add_rival(inspector, trial);
    }
    if (hopeless.size > 0) {
        bl_buffer start = {0};
        bl_show_hex(&start, inspector->head.bytes, BL_MIN(inspector->head.size, 8));
        bl_remark_add(inspector, &inspector->result->rivals, "the rest",
                      "a file that starts with %s does not read as %s", bl_buffer_text(&start),
                      bl_buffer_text(&hopeless));
        bl_buffer_free(&start);
    }
    bl_buffer_free(&hopeless);
}
