/* Pairs the items of two outlines by name, applies the terms, and finds the fastest way to compare each. */
#include "engine/steps/comparison/plan.h"

#include <stdlib.h>
#include <strings.h>

#include "engine/io/format.h"
#include "engine/record/show.h"

/* A name in the terms, as each layout has it. One may be NULL. */
typedef struct {
    const bl_field *fields[BL_HANDS];
    const bl_tolerance *tolerance; /* NULL if it is ignored. */
    bool covers_numbers;
} mention;

typedef struct {
    bl_arena *arena;
    bl_comparison *comparison;
    comparison_plan *plan;
    BL_VECTOR(mention) mentions;
    const bl_decimal *general_tolerance;
    bool ignores_filler;
    bl_error *error;
} planner;

/* Terms */

static bool add_mention(planner *p, const char *name, const bl_tolerance *tolerance) {
    mention m = {.tolerance = tolerance};
    for (bl_hand hand = BL_HANDS; hand-- > 0;)
        m.fields[hand] = bl_layout_find(p->plan->files[hand]->layout, name, p->error);
    BL_PUSH(p->arena, p->mentions, m);
    return m.fields[BL_LEFT] || m.fields[BL_RIGHT];
}

static bool read_terms(planner *p, const bl_comparison_terms *terms) {
    BL_EACH (name, terms->ignored) {
        const bool is_filler = strcasecmp(*name, "FILLER") == 0;
        p->ignores_filler |= is_filler;
        BL_TRY(is_filler || add_mention(p, *name, NULL));
    }
    BL_EACH (tolerance, terms->tolerances) {
        if (!tolerance->name) p->general_tolerance = &tolerance->amount;
        BL_TRY(!tolerance->name || add_mention(p, tolerance->name, tolerance));
    }
    return true;
}

static bool is_within(const bl_field *field, const bl_field *outer) {
    if (outer && outer->level == BL_LEVEL_RENAMES)
        return is_within(field, outer->parent) && field->offset - outer->offset < outer->size;
    while (field && field != outer)
        field = field->parent;
    return field;
}

static bool is_ignored(const planner *p, bl_hand hand, const bl_field *field) {
    BL_EACH (m, p->mentions)
        if (!m->tolerance && is_within(field, m->fields[hand])) return true;
    return !field->name && p->ignores_filler;
}

static bool is_in_key(const planner *p, const item *it) {
    BL_EACH (key_part, p->plan->files[BL_LEFT]->key)
        if (is_within(it->cells[BL_LEFT].field, key_part->field)) return true;
    return false;
}

/* The last that names the item holds, or else the general one. */
static const bl_decimal *find_tolerance(const planner *p, item *it) {
    const bl_field *left = it->cells[BL_LEFT].field, *right = it->cells[BL_RIGHT].field;
    if (!has_value(left) && !has_value(right)) return NULL;
    const bl_decimal *tolerance = p->general_tolerance;
    BL_EACH (m, p->mentions) {
        if (!m->tolerance || !(is_within(left, m->fields[BL_LEFT]) || is_within(right, m->fields[BL_RIGHT])))
            continue;
        tolerance = &m->tolerance->amount;
        m->covers_numbers = it->is_named = true;
    }
    return tolerance;
}

static bool verify_tolerances(const planner *p) {
    BL_EACH (m, p->mentions) {
        if (!m->tolerance || m->covers_numbers) continue;
        bl_fail(p->error, BL_RC_CANNOT_START, "\"%s\" has a tolerance, but no number that is in both files",
                m->tolerance->name);
        return bl_fail_hint(p->error, "Give a tolerance to a number, or to a group that has numbers.");
    }
    return true;
}

/* Fields */

static size_t add_field(const planner *p, bl_compared_field field) {
    bl_comparison *c = p->comparison;
    field.counts = c->shape.counts;
    field.amounts = c->shape.amounts;
    c->shape.counts += BL_FIELD_COUNTS;
    c->shape.amounts += BL_FIELD_AMOUNTS;
    BL_PUSH(p->arena, c->fields, field);
    return c->fields.count - 1;
}

static const char *without_subscripts(bl_arena *arena, const char *name) {
    return bl_arena_copy(arena, name, strcspn(name, "("));
}

static void plan_narrow(item *it, const bl_compared_field *field) {
    int64_t factors[BL_HANDS];
    for (bl_hand hand = 0; hand < BL_HANDS; hand++) {
        const bl_field *own = it->cells[hand].field;
        const int shift = field->scale - own->number.scale;
        if (own->kind != BL_FIELD_NUMBER || !bl_number_is_narrow(&own->number) ||
            shift > BL_NARROW_DIGITS_MAX ||
            bl_number_range(&own->number).high * bl_power_of_ten(shift) > INT64_MAX / 4)
            return;
        factors[hand] = (int64_t)bl_power_of_ten(shift);
    }
    memcpy(it->factors, factors, sizeof factors);
    bl_decimal tolerance = field->tolerance ? *field->tolerance : (bl_decimal){0};
    for (; tolerance.scale > field->scale; tolerance.scale--)
        tolerance.units /= 10;
    bl_int128 units = 0;
    const bool fits = bl_decimal_rescale(tolerance, field->scale, &units) && units < INT64_MAX;
    it->tolerated_units = fits ? (uint64_t)units : INT64_MAX;
}

static void plan_field(const planner *p, item *it) {
    const bl_field *left = it->cells[BL_LEFT].field, *right = it->cells[BL_RIGHT].field;
    it->is_ignored = is_ignored(p, BL_LEFT, left) || is_ignored(p, BL_RIGHT, right);
    it->field = left->name ? it->first_entry->field : FILLER_FIELD;
    if (!left->name) return;
    it->is_named = it->is_ignored;
    const bl_decimal *tolerance = find_tolerance(p, it);
    if (it == it->first_entry)
        it->field = add_field(
            p, (bl_compared_field){without_subscripts(p->arena, it->label),
                                   .is_summed = bl_field_holds_number(left) && bl_field_holds_number(right) &&
                                                !it->is_ignored && !is_in_key(p, it),
                                   BL_MAX(left->number.scale, right->number.scale), tolerance});
    if (p->comparison->fields.items[it->field].is_summed)
        plan_narrow(it, &p->comparison->fields.items[it->field]);
}

/* Pairing */

static int by_label(const void *a, const void *b) {
    return strcasecmp((*(item *const *)a)->label, (*(item *const *)b)->label);
}

/* Of a table with more entries than the other's, names the first that is left over. */
static void list_unpaired(const planner *p, bl_hand hand, item_list items) {
    BL_EACH (each, items) {
        const item *it = *each;
        item *first = it->first_entry;
        if (it->is_paired || !it->cells->field->name || first->is_reported ||
            is_ignored(p, hand, it->cells->field))
            continue;
        first->is_reported = true;
        BL_PUSH(p->arena, p->comparison->unpaired[hand],
                it == first ? without_subscripts(p->arena, it->label) : it->label);
    }
}

static bool pair_items(const planner *p, item_list left, item_list right) {
    item **sorted = bl_arena_copy(p->arena, right.items, right.count * sizeof *sorted);
    qsort(sorted, right.count, sizeof *sorted, by_label);
    BL_EACH (each, left) {
        item *it = *each, **partner = bsearch(each, sorted, right.count, sizeof *sorted, by_label);
        if (!partner || (it->cells->field->name && it != it->first_entry && !it->first_entry->is_paired))
            continue;
        it->cells[BL_RIGHT] = (*partner)->cells[0];
        it->is_paired = (*partner)->is_paired = true;
        plan_field(p, it);
    }
    list_unpaired(p, BL_LEFT, left);
    list_unpaired(p, BL_RIGHT, right);
    const bl_field_names *unpaired = p->comparison->unpaired;
    if (p->comparison->fields.count > FILLER_FIELD + 1 ||
        unpaired[BL_LEFT].count + unpaired[BL_RIGHT].count == 0)
        return true;
    bl_fail(p->error, BL_RC_CANNOT_START, "layouts \"%s\" and \"%s\" have no field in common",
            p->plan->files[BL_LEFT]->layout->path, p->plan->files[BL_RIGHT]->layout->path);
    return bl_fail_hint(p->error, "Fields pair by name. COPY with REPLACING can rename those of a copybook.");
}

/* By name, or else by their order. */
static bool pair_types(const planner *p) {
    const bl_shape *left = &p->plan->files[BL_LEFT]->shape, *right = &p->plan->files[BL_RIGHT]->shape;
    if ((left->types.count == 0) != (right->types.count == 0)) {
        bl_fail(p->error, BL_RC_CANNOT_START, "only one of the two files has record types");
        return bl_fail_hint(p->error, "Give types to both.");
    }
    size_t *partners = p->plan->partner_types = BL_NEW_ARRAY(p->arena, size_t, left->types.count + 1);
    for (size_t i = 0; i < left->types.count; i++) {
        partners[i] = i;
        for (size_t j = 0; j < right->types.count; j++)
            if (bl_field_is_named(right->types.items[j].view, bl_field_name(left->types.items[i].view)))
                partners[i] = j;
    }
    return true;
}

/* Shortcuts */

static bool views_agree(const comparison_plan *plan, const bl_cell *cells) {
    const bl_shape *left = &plan->files[BL_LEFT]->shape, *right = &plan->files[BL_RIGHT]->shape;
    if (!cells[BL_LEFT].view || !cells[BL_RIGHT].view) return cells[BL_LEFT].view == cells[BL_RIGHT].view;
    for (size_t i = 0; i < left->types.count; i++) {
        const size_t partner = plan->partner_types[i];
        BL_TRY((left->types.items[i].view == cells[BL_LEFT].view) ==
               (partner < right->types.count && right->types.items[partner].view == cells[BL_RIGHT].view));
    }
    return true;
}

static void add_counter(const planner *p, const bl_entry_guard *left, const bl_entry_guard *right) {
    for (size_t i = p->plan->counters.count; i-- > 0;) {
        const bl_entry_guard *const *known = p->plan->counters.items[i].guards;
        if (known[BL_LEFT]->table == left->table && known[BL_RIGHT]->table == right->table &&
            known[BL_LEFT]->counter_offset == left->counter_offset &&
            known[BL_RIGHT]->counter_offset == right->counter_offset)
            return;
        if (known[BL_LEFT]->table == left->table) break;
    }
    BL_PUSH(p->arena, p->plan->counters, (counter_pair){{left, right}});
}

static bool guards_agree(const planner *p, const bl_entry_guard *left, const bl_entry_guard *right) {
    for (; left && right && left->entry == right->entry; left = left->outer, right = right->outer)
        if (left->entry == 0) add_counter(p, left, right);
    return !left && !right;
}

/* Whether zoned numbers that are equal as text are equal: signs differ from one encoding to another. */
static bool is_sound_as_text(const comparison_plan *plan, const bl_field *left, const bl_field *right) {
    const bl_number_format *formats[] = {&left->number, &right->number};
    const size_t sign = left->number.is_signed && left->number.sign_leads ? 0 : left->size - 1;
    uint8_t bytes[BL_HANDS][UINT8_MAX + BL_PADDING_BYTES] = {0};
    for (bl_hand hand = 0; hand < BL_HANDS; hand++)
        bl_number_encode(formats[hand], 1, bytes[hand]);
    for (size_t byte = 0; byte < 256; byte++) {
        bl_int128 values[BL_HANDS] = {0};
        bytes[BL_LEFT][sign] = (uint8_t)byte;
        bytes[BL_RIGHT][sign] = plan->sieve.translation[byte];
        BL_TRY(bl_number_decode(formats[BL_LEFT], bytes[BL_LEFT], &values[BL_LEFT]) ==
                   bl_number_decode(formats[BL_RIGHT], bytes[BL_RIGHT], &values[BL_RIGHT]) &&
               values[BL_LEFT] == values[BL_RIGHT]);
    }
    return true;
}

static bool is_stored_alike(const bl_field *left, const bl_field *right) {
    BL_TRY(left->kind == right->kind && left->size == right->size);
    if (left->kind == BL_FIELD_FLOAT) return left->floats == right->floats;
    if (left->kind == BL_FIELD_EDITED_NUMBER)
        return strcmp(left->edit_symbols, right->edit_symbols) == 0 &&
               left->number.scale == right->number.scale &&
               left->is_blank_when_zero == right->is_blank_when_zero &&
               left->has_decimal_comma == right->has_decimal_comma;
    bl_number_format format = right->number;
    format.zones = left->number.zones;
    return left->kind != BL_FIELD_NUMBER || memcmp(&left->number, &format, sizeof format) == 0;
}

static void add_to_sieve(const planner *p, item *it) {
    const bl_field *left = it->cells[BL_LEFT].field, *right = it->cells[BL_RIGHT].field;
    const bool is_number = left->kind == BL_FIELD_NUMBER,
               is_zoned = is_number && left->number.usage == BL_ZONED;
    const bool is_text =
        is_number ? is_zoned : left->kind != BL_FIELD_FLOAT && left->kind != BL_FIELD_NATIONAL;
    const bool crosses = !bl_encoding_same(p->plan->encodings[BL_LEFT], p->plan->encodings[BL_RIGHT]);
    if (!is_stored_alike(left, right)) return;
    if (is_zoned && crosses && !it->first_entry->patches.count && !is_sound_as_text(p->plan, left, right))
        return;
    it->patches = bl_sieve_add(p->arena, &p->plan->sieve,
                               (uint32_t[]){it->cells[BL_LEFT].offset, it->cells[BL_RIGHT].offset},
                               left->size, is_text && crosses);
}

/* Parts */

static bool plan_parts(const planner *p, part_list *parts, view *around);

/* An ignored field that takes all of a choice's bytes takes its other views with it. */
static bool plan_choice(const planner *p, const part *choice, view *around) {
    BL_EACH (v, choice->views) {
        const item *lone = v->parts.count == 1 ? v->parts.items->item : NULL;
        if (lone && lone->is_ignored && lone->cells->field->name) return false;
    }
    bool has_whole = false;
    uint32_t number_bytes = 0;
    BL_EACH (v, choice->views) {
        v->is_whole &= plan_parts(p, &v->parts, v);
        has_whole |= v->is_whole;
        number_bytes = BL_MAX(number_bytes, v->number_bytes);
        if (around) around->is_named |= v->is_named;
    }
    if (around) around->number_bytes += number_bytes;
    if (around) around->is_whole &= has_whole;
    return true;
}

static bool plan_item(const planner *p, item *it, view *around) {
    const bl_cell *cells = it->cells;
    BL_TRY(it->is_paired && cells[BL_LEFT].field->size + cells[BL_RIGHT].field->size > 0);
    /* Within a view, all of them help to tell whether it is the right one. */
    BL_TRY(around || !(it->is_ignored || is_in_key(p, it)));
    it->is_in_step =
        views_agree(p->plan, cells) && guards_agree(p, cells[BL_LEFT].guard, cells[BL_RIGHT].guard);
    if (it->is_in_step) add_to_sieve(p, it);
    if (around) around->is_named |= it->is_named;
    if (around && has_value(cells->field)) around->number_bytes += cells->field->size;
    p->plan->item_count++;
    return true;
}

/* Drops the parts that need no comparing. False if there were any. */
static bool plan_parts(const planner *p, part_list *parts, view *around) {
    const size_t count = parts->count;
    parts->count = 0;
    for (size_t i = 0; i < count; i++) {
        const part each = parts->items[i];
        if (each.item ? plan_item(p, each.item, around) : plan_choice(p, &each, around))
            parts->items[parts->count++] = each;
    }
    return parts->count == count;
}

static bool has_sums(const bl_comparison *comparison, const part *p) {
    BL_EACH (v, p->views)
        BL_EACH (inner, v->parts)
            if (has_sums(comparison, inner)) return true;
    return p->item && comparison->fields.items[p->item->field].is_summed;
}

static void list_sums(const planner *p) {
    BL_EACH (each, p->plan->parts) {
        part_list *list = is_plain_number(each) ? &p->plan->plain_sums : &p->plan->other_sums;
        if (has_sums(p->comparison, each)) BL_PUSH(p->arena, *list, *each);
    }
}

static void add_file(comparison_plan *plan, bl_hand hand, const bl_file *file) {
    bl_buffer shown = {0};
    plan->files[hand] = file;
    plan->encodings[hand] = file->layout->convention.encoding;
    plan->trims_low_values |= file->format->is_text;
    for (size_t byte = 0; byte < 256; byte++)
        plan->prints[hand][byte] =
            bl_encoding_show(plan->encodings[hand], &(uint8_t){(uint8_t)byte}, 1, &shown);
    bl_buffer_free(&shown);
}

const bl_comparison *bl_comparison_plan(bl_arena *arena, const bl_comparison_terms *terms, bl_error *error) {
    comparison_plan *made = BL_NEW(arena, comparison_plan);
    bl_comparison *comparison = BL_NEW(arena, bl_comparison);
    *comparison = (bl_comparison){.shape = {BL_HANDS, bl_outcome_count(BL_OUTCOMES)}, .plan = made};
    for (bl_hand hand = 0; hand < BL_HANDS; hand++)
        add_file(made, hand, terms->files[hand]);
    made->translation = bl_translation_make(arena, made->encodings[BL_LEFT], made->encodings[BL_RIGHT]);
    made->mixes_utf8 =
        bl_carries_utf8(made->encodings[BL_LEFT]) != bl_carries_utf8(made->encodings[BL_RIGHT]);
    made->sieve = bl_sieve_make(made->translation);

    planner p = {arena, comparison, made, .ignores_filler = made->trims_low_values, .error = error};
    add_field(&p, (bl_compared_field){"(type)"});
    add_field(&p, (bl_compared_field){"FILLER"});
    const outline left = bl_comparison_outline(arena, terms->files[BL_LEFT]),
                  right = bl_comparison_outline(arena, terms->files[BL_RIGHT]);
    if (!(read_terms(&p, terms) && pair_types(&p) && pair_items(&p, left.items, right.items) &&
          verify_tolerances(&p)))
        return NULL;
    made->parts = left.parts;
    plan_parts(&p, &made->parts, NULL);
    list_sums(&p);
    return comparison;
}
