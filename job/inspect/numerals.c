/* The settings that no value contradicts: both overpunches are always read, and almost any bytes are a float.
 */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#include "engine/record/float.h"
#include "job/inspect/inspector.h"

enum { FLOAT_FORMS = 3, IMPOSSIBLE_COST = 100 };

static const char *const FLOATS[FLOAT_FORMS] = {"hex", "ieee-big", "ieee-little"};
static const double CLEAR_GAIN = 0.9;

typedef struct {
    uint64_t letters, braces;
    double costs[FLOAT_FORMS];
    const bl_cell *example; /* The first float that is not zero. */
    const uint8_t *example_bytes;
    bl_remarks reasons;
} numerals;

static void see_sign(numerals *n, const bl_number_format *format, const uint8_t *bytes) {
    const uint8_t sign = bytes[format->sign_leads ? 0 : format->size - 1];
    if (!isdigit(sign)) (*(islower(sign) ? &n->letters : &n->braces))++;
}

static bool show_float(bl_buffer *text, const bl_field *field, bl_floats form, const uint8_t *bytes) {
    bl_field variant = *field;
    variant.floats = form;
    return bl_float_to_text(text, &variant, bytes);
}

/* Real values have few digits and are neither huge nor tiny, and a mainframe stores them normalised. */
static double float_cost(const bl_field *field, bl_floats form, const uint8_t *bytes) {
    bl_buffer text = {0};
    const bool is_valid = show_float(&text, field, form, bytes);
    const double value = fabs(strtod(bl_buffer_text(&text), NULL)), digits = (double)text.size;
    bl_buffer_free(&text);
    if (!is_valid || (form == BL_FLOATS_HEX && value != 0 && bytes[1] >> 4 == 0)) return IMPOSSIBLE_COST;
    return value == 0 ? 0 : digits + fabs(log10(value));
}

static void see_float(numerals *n, const bl_cell *cell, const uint8_t *bytes) {
    for (bl_floats form = 0; form <= BL_FLOATS_IEEE_LITTLE; form++)
        n->costs[form] += float_cost(cell->field, form, bytes);
    if (n->example || n->costs[BL_FLOATS_IEEE_BIG] == 0) return;
    n->example = cell;
    n->example_bytes = bytes;
}

static void choose_overpunch(const bl_inspector *inspector, numerals *n) {
    bl_inspection *result = inspector->result;
    if (inspector->given.texts[BL_SET_OVERPUNCH] || n->letters + n->braces == 0) return;
    const bool has_braces = n->braces > n->letters;
    if (has_braces) result->settings.texts[BL_SET_OVERPUNCH] = "braces";
    bl_remark_add(inspector, &n->reasons, "Overpunch", "%s. This only decides how signs are written",
                  has_braces ? "braces: signs are { A-I and } J-R" : "letters: minus signs are p-y");
}

static void choose_floats(const bl_inspector *inspector, numerals *n, bl_floats usual) {
    bl_inspection *result = inspector->result;
    if (inspector->given.texts[BL_SET_FLOATS] || !n->example) return;
    bl_floats best = usual;
    for (bl_floats form = 0; form <= BL_FLOATS_IEEE_LITTLE; form++)
        if (n->costs[form] < fmin(n->costs[best], n->costs[usual] * CLEAR_GAIN)) best = form;
    if (best != usual) result->settings.texts[BL_SET_FLOATS] = FLOATS[best];
    bl_buffer values = {0};
    for (size_t i = 0; i < FLOAT_FORMS; i++) {
        const bl_floats form = (best + i) % FLOAT_FORMS;
        if (!show_float(&values, n->example->field, form, n->example_bytes))
            bl_buffer_append_text(&values, "no number");
        bl_buffer_printf(&values, " as %s%s", FLOATS[form], i + 1 < FLOAT_FORMS ? ", " : "");
    }
    bl_remark_add(inspector, &n->reasons, "Floats", "%s, by a guess: check it. One %s is %s", FLOATS[best],
                  n->example->name, bl_buffer_text(&values));
    bl_buffer_free(&values);
}

bl_remarks bl_inspector_choose_numerals(const bl_inspector *inspector) {
    const bl_trial *best = inspector->best;
    const bl_convention *convention = &best->file.layout->convention;
    numerals n = {0};
    for (size_t i = 0; i < best->evidence.records && !best->file.format->is_text; i++) {
        const uint8_t *record = best->records + i * best->file.stride;
        const bl_form *form = bl_shape_form(&best->file.shape, record);
        BL_EACH (cell, best->basis->review.cells) {
            const bl_field *field = cell->field;
            const bl_number_format *format = &field->number;
            if (cell->is_ambiguous || !bl_cell_is_present(cell, form, record)) continue;
            if (field->kind == BL_FIELD_FLOAT) see_float(&n, cell, record + cell->offset);
            if (field->kind == BL_FIELD_NUMBER && format->usage == BL_ZONED && format->is_signed &&
                !format->sign_is_separate && !convention->encoding->is_ebcdic &&
                bl_field_is_valid(convention->encoding, field, record + cell->offset))
                see_sign(&n, format, record + cell->offset);
        }
    }
    choose_overpunch(inspector, &n);
    choose_floats(inspector, &n, convention->floats);
    return n.reasons;
}
