#include "engine/steps/comparison/judge.h"

#include <stdlib.h>

#include "engine/record/edit.h"
#include "engine/record/float.h"
#include "engine/record/national.h"
#include "engine/record/show.h"

/* Values */

static bool read_float(bl_buffer *text, const bl_field *field, const uint8_t *bytes, bl_decimal *number) {
    BL_TRY(bl_float_to_text(text, field, bytes));
    char *exponent = strchrnul(bl_buffer_text(text), 'e');
    const long shift = *exponent ? strtol(exponent + 1, NULL, 10) : 0;
    *exponent = '\0';
    BL_TRY(bl_decimal_parse((const char *)text->bytes, number));
    number->scale -= (int)shift;
    return true;
}

bool bl_judge_read_number(judge *j, const item *it, bl_hand hand, const uint8_t *bytes, bl_decimal *number) {
    const bl_field *field = it->cells[hand].field;
    bl_buffer *text = &j->texts[hand];
    *number = (bl_decimal){.scale = field->number.scale};
    text->size = 0;
    switch (field->kind) {
    case BL_FIELD_NUMBER: return bl_number_decode(&field->number, bytes, &number->units);
    case BL_FIELD_EDITED_NUMBER:
        return bl_edit_read_stored(field, j->plan->encodings[hand], bytes, &number->units);
    case BL_FIELD_FLOAT: return read_float(text, field, bytes, number);
    default: bl_show_field(text, j->plan->encodings[hand], field, bytes);
    }
    const char *digits = bl_buffer_text(text);
    return bl_decimal_parse(digits + strspn(digits, " "), number);
}

void bl_big_set_scaled(mpz_t units, bl_decimal number, int scale) {
    bl_big_set(units, number.units);
    for (; number.scale < scale; number.scale++)
        mpz_mul_ui(units, units, 10);
}

int bl_judge_subtract(judge *j, const bl_decimal numbers[BL_HANDS]) {
    const int scale = BL_MAX(numbers[BL_LEFT].scale, numbers[BL_RIGHT].scale);
    for (bl_hand hand = 0; hand < BL_HANDS; hand++)
        bl_big_set_scaled(j->scratch[hand], numbers[hand], scale);
    mpz_sub(j->amount, j->scratch[BL_RIGHT], j->scratch[BL_LEFT]);
    return scale;
}

static bool is_tolerated(judge *j, bl_decimal numbers[BL_HANDS], bl_decimal tolerance) {
    mpz_ptr amount = j->amount;
    int scale = bl_judge_subtract(j, numbers);
    for (; scale < tolerance.scale; scale++)
        mpz_mul_ui(amount, amount, 10);
    bl_big_set_scaled(j->scratch[0], tolerance, scale);
    return mpz_cmpabs(amount, j->scratch[0]) <= 0;
}

bool bl_judge_show(judge *j, const item *it, bl_hand hand, const uint8_t *bytes) {
    const bl_field *field = it->cells[hand].field;
    const bl_encoding *encoding = j->plan->encodings[hand];
    bl_buffer *text = &j->texts[hand];
    text->size = 0;
    if (!is_characters(field))
        return bl_show_field(text, encoding, field, bytes) &&
               (field->kind == BL_FIELD_NUMBER || field->kind == BL_FIELD_FLOAT);
    if (bl_show_characters(text, encoding, bytes, field->size)) return false;
    /* In full, since the difference may be anywhere. */
    text->size = 0;
    bl_buffer_append_text(text, "X'");
    bl_show_hex_digits(text, bytes, field->size);
    bl_buffer_append_text(text, "'");
    return false;
}

/* Text */

typedef struct {
    const uint8_t *bytes;
    size_t size;
} span;

static span without_padding(const comparison_plan *plan, const finding *f, bl_hand hand) {
    const bl_cell *cells = f->item->cells;
    const uint8_t space = plan->encodings[hand]->from_ascii[' '], low = plan->trims_low_values ? 0 : space;
    span s = {f->bytes[hand], cells[hand].field->size};
    while (s.size > 0 && (s.bytes[s.size - 1] == space || s.bytes[s.size - 1] == low))
        s.size--;
    const bool pads_left = (cells[BL_LEFT].field->is_justified || cells[BL_RIGHT].field->is_justified) &&
                           cells[BL_LEFT].field->size != cells[BL_RIGHT].field->size;
    while (pads_left && s.size > 0 && *s.bytes == space)
        s = (span){s.bytes + 1, s.size - 1};
    return s;
}

static bool is_filled_alike(span left, span right) {
    return left.size > 0 && right.size > 0 && left.bytes[0] == right.bytes[0] &&
           (left.bytes[0] == 0 || left.bytes[0] == BL_HIGH_VALUE) &&
           memcmp(left.bytes, left.bytes + 1, left.size - 1) == 0 &&
           memcmp(right.bytes, right.bytes + 1, right.size - 1) == 0;
}

static bool has_same_texts(judge *j) {
    return j->texts[BL_LEFT].size == j->texts[BL_RIGHT].size &&
           memcmp(bl_buffer_text(&j->texts[BL_LEFT]), bl_buffer_text(&j->texts[BL_RIGHT]), j->texts->size) ==
               0;
}

/* A character of a code page is several bytes in UTF-8. */
static bool reads_alike(judge *j, const span *spans) {
    for (bl_hand hand = 0; hand < BL_HANDS; hand++) {
        j->texts[hand].size = 0;
        BL_TRY(bl_show_characters(&j->texts[hand], j->plan->encodings[hand], spans[hand].bytes,
                                  spans[hand].size));
    }
    return has_same_texts(j);
}

/* LOW-VALUES and HIGH-VALUES are the same in any length and encoding. */
static bool has_same_characters(judge *j, const finding *f) {
    const comparison_plan *plan = j->plan;
    const span left = without_padding(plan, f, BL_LEFT), right = without_padding(plan, f, BL_RIGHT);
    size_t i = 0;
    while (i < left.size && left.size == right.size &&
           plan->translation->bytes[left.bytes[i]] == right.bytes[i])
        i++;
    return (i == left.size && i == right.size) ||
           (plan->mixes_utf8 && left.size != right.size && reads_alike(j, (span[]){left, right})) ||
           is_filled_alike((span){f->bytes[BL_LEFT], f->item->cells[BL_LEFT].field->size},
                           (span){f->bytes[BL_RIGHT], f->item->cells[BL_RIGHT].field->size});
}

static bool has_same_bytes(const finding *f) {
    const uint32_t size = f->item->cells[BL_LEFT].field->size;
    return size == f->item->cells[BL_RIGHT].field->size &&
           memcmp(f->bytes[BL_LEFT], f->bytes[BL_RIGHT], size) == 0;
}

/* What has no known meaning may have been translated, or carried over as it was. */
static bool is_same_either_way(judge *j, const finding *f) {
    return has_same_bytes(f) || has_same_characters(j, f);
}

static bool has_same_national(judge *j, const finding *f) {
    for (bl_hand hand = 0; hand < BL_HANDS; hand++) {
        const bl_field *field = f->item->cells[hand].field;
        bl_buffer *text = &j->texts[hand];
        text->size = 0;
        if (!(field->kind == BL_FIELD_NATIONAL
                  ? bl_national_to_text(text, f->bytes[hand], field->size)
                  : bl_show_characters(text, j->plan->encodings[hand], f->bytes[hand], field->size)))
            return field->kind == f->item->cells[!hand].field->kind && has_same_bytes(f);
    }
    return has_same_texts(j);
}

/* Items */

/* Lowers the verdict if their difference is within the tolerance. */
static bool has_same_number(judge *j, finding *f) {
    bl_decimal numbers[BL_HANDS];
    const bool is_valid = bl_judge_read_number(j, f->item, BL_LEFT, f->bytes[BL_LEFT], &numbers[BL_LEFT]);
    BL_TRY(is_valid == bl_judge_read_number(j, f->item, BL_RIGHT, f->bytes[BL_RIGHT], &numbers[BL_RIGHT]));
    if (!is_valid) return is_same_either_way(j, f);
    if (numbers[BL_LEFT].scale == numbers[BL_RIGHT].scale) {
        if (numbers[BL_LEFT].units == numbers[BL_RIGHT].units) return true;
    } else {
        bl_judge_subtract(j, numbers);
        if (mpz_sgn(j->amount) == 0) return true;
    }
    const bl_decimal *tolerance = j->comparison->fields.items[f->item->field].tolerance;
    if (tolerance && is_tolerated(j, numbers, *tolerance)) f->verdict = VERDICT_TOLERATED;
    return false;
}

static bool is_equal(judge *j, finding *f) {
    const bl_field *left = f->item->cells[BL_LEFT].field, *right = f->item->cells[BL_RIGHT].field;
    if (has_value(left) || has_value(right)) return has_same_number(j, f);
    if (!is_characters(left) || !is_characters(right)) return has_same_national(j, f);
    return left->name ? has_same_characters(j, f) : is_same_either_way(j, f);
}

bool bl_judge_has_cell(const bl_cell *cell, const bl_form *form, const uint8_t *record) {
    BL_TRY(!cell->view || cell->view == form->view);
    uint32_t count = 0;
    for (const bl_entry_guard *guard = cell->guard; guard; guard = guard->outer)
        BL_TRY(!bl_table_count(guard->table, record + guard->counter_offset, &count) || guard->entry < count);
    return true;
}

static void judge_item(judge *j, const item *it) {
    finding f = {it, VERDICT_DIFFERENT};
    for (bl_hand hand = 0; hand < BL_HANDS; hand++)
        if (j->records[hand] && bl_judge_has_cell(&it->cells[hand], j->forms[hand], j->records[hand]))
            f.bytes[hand] = j->records[hand] + it->cells[hand].offset;
    if (f.bytes[BL_LEFT] && f.bytes[BL_RIGHT]) {
        if (is_equal(j, &f)) return;
    } else if (!f.bytes[BL_LEFT] && !f.bytes[BL_RIGHT]) {
        return;
    } else if (it->field == FILLER_FIELD ||
               (j->is_mismatched && (it->cells->view || !j->records[BL_LEFT] || !j->records[BL_RIGHT]))) {
        f.verdict = VERDICT_IMPLIED;
    }
    if (it->is_ignored) f.verdict = VERDICT_IGNORED;
    j->findings[j->finding_count++] = f;
}

/* Choices */

static bool is_plausible(judge *j, const item *it, bl_hand hand) {
    const bl_cell *cell = &it->cells[hand];
    const uint8_t *record = j->records[hand];
    if (!record || !cell->field->name || !bl_judge_has_cell(cell, j->forms[hand], record)) return true;
    if (has_value(cell->field))
        return bl_judge_read_number(j, it, hand, record + cell->offset, &(bl_decimal){0});
    for (uint32_t i = 0; i < cell->field->size && is_characters(cell->field); i++)
        BL_TRY(j->plan->prints[hand][record[cell->offset + i]]);
    return true;
}

/* The fields that hold an invalid number, or text that does not print, in either record. */
static size_t count_misfits(judge *j, const view *v) {
    size_t count = 0;
    BL_EACH (p, v->parts) {
        size_t fewest =
            p->item ? !is_plausible(j, p->item, BL_LEFT) || !is_plausible(j, p->item, BL_RIGHT) : SIZE_MAX;
        BL_EACH (inner, p->views) {
            const size_t misfits = count_misfits(j, inner);
            fewest = BL_MIN(fewest, misfits);
        }
        count += fewest;
    }
    return count;
}

static bool is_preferred(const view *v, const view *other) {
    return v->number_bytes != other->number_bytes ? v->number_bytes > other->number_bytes
                                                  : v->is_named > other->is_named;
}

/* Keeps the findings of the view that fits best, or none if a whole view has none. */
static void judge_choice(judge *j, const part *choice) {
    const size_t first = j->finding_count;
    const view *best = NULL;
    size_t fewest = SIZE_MAX;
    BL_EACH (v, choice->views) {
        const size_t start = j->finding_count;
        BL_EACH (p, v->parts)
            bl_judge_part(j, p);
        const size_t count = j->finding_count - start;
        j->finding_count = count == 0 && v->is_whole ? first : start;
        if (count == 0 && v->is_whole) return;
        if (count == 0) continue;
        size_t misfits = count_misfits(j, v);
        for (const finding *f = j->findings + start; f < j->findings + start + count; f++)
            misfits += f->item->field == FILLER_FIELD && f->bytes[BL_LEFT] && f->bytes[BL_RIGHT];
        if (best && (misfits > fewest || (misfits == fewest && !is_preferred(v, best)))) continue;
        best = v;
        fewest = misfits;
        memmove(j->findings + first, j->findings + start, count * sizeof *j->findings);
        j->finding_count = first + count;
    }
}

bool bl_choice_is_clean(const part *choice, const uint64_t *flags, size_t pitch) {
    bool are_all_clean = true;
    BL_EACH (v, choice->views) {
        size_t clean = 0;
        while (clean < v->parts.count && part_is_clean(&v->parts.items[clean], flags, pitch))
            clean++;
        if (clean == v->parts.count && v->is_whole) return true;
        are_all_clean &= clean == v->parts.count;
    }
    return are_all_clean;
}

void bl_judge_part(judge *j, const part *p) {
    if (j->flags && part_is_clean(p, j->flags, j->pitch)) return;
    if (p->item)
        judge_item(j, p->item);
    else
        judge_choice(j, p);
}

/* Couples */

void bl_judge_take(judge *j, const uint8_t *left, const uint8_t *right) {
    const bl_shape *shapes[] = {&j->plan->files[BL_LEFT]->shape, &j->plan->files[BL_RIGHT]->shape};
    j->records[BL_LEFT] = left;
    j->records[BL_RIGHT] = right;
    for (bl_hand hand = 0; hand < BL_HANDS; hand++)
        j->forms[hand] = j->records[hand] ? bl_shape_form(shapes[hand], j->records[hand]) : NULL;
    j->is_mismatched = !left || !right ||
                       j->plan->partner_types[j->forms[BL_LEFT] - shapes[BL_LEFT]->forms] !=
                           (size_t)(j->forms[BL_RIGHT] - shapes[BL_RIGHT]->forms);
    j->flags = NULL;
    j->finding_count = 0;
}

bool bl_judge_is_in_step(const judge *j) {
    BL_TRY(!j->is_mismatched);
    BL_EACH (pair, j->plan->counters) {
        uint32_t counts[BL_HANDS];
        for (bl_hand hand = 0; hand < BL_HANDS; hand++) {
            const bl_entry_guard *guard = pair->guards[hand];
            if (!bl_table_count(guard->table, j->records[hand] + guard->counter_offset, &counts[hand]))
                counts[hand] = UINT32_MAX;
        }
        BL_TRY(counts[BL_LEFT] == counts[BL_RIGHT]);
    }
    return true;
}
