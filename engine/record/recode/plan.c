/* Every field, in every view, claims its bytes of the target. The claims must agree, and become the runs. */
#include <string.h>

#include "engine/record/recode/runs.h"

typedef struct {
    const bl_field *field; /* NULL if nothing has claimed the byte. */
    run_kind kind;
    uint32_t from;
    uint32_t start; /* Of the field, in the target. */
    bool is_also_text;
} claim;

typedef struct {
    bl_arena *arena;
    bl_recoder *recoder;
    claim *claims;             /* For each byte of the target. */
    uint32_t limit;            /* The bytes of the target that have a source. */
    uint32_t from_end, to_end; /* Of the last fields. */
    bool is_filler_turn;       /* FILLER only gets the bytes that are left. */
    BL_VECTOR(recode_run) numbers;
    bl_error *error;
} planner;

bool bl_convention_same(const bl_convention *a, const bl_convention *b) {
    return bl_encoding_same(a->encoding, b->encoding) && a->dialect == b->dialect && a->zones == b->zones &&
           a->floats == b->floats;
}

bl_convention bl_convention_in(const bl_convention *convention, const bl_encoding *encoding) {
    bl_convention other = *convention;
    other.encoding = encoding;
    if (encoding->is_ebcdic != convention->encoding->is_ebcdic)
        other.zones = encoding->is_ebcdic ? BL_ZONES_EBCDIC : BL_ZONES_ASCII;
    return other;
}

static bool numbers_correspond(const bl_number_format *a, const bl_number_format *b) {
    return a->usage == b->usage && a->digits == b->digits && a->scale == b->scale &&
           a->is_signed == b->is_signed && a->sign_leads == b->sign_leads &&
           a->sign_is_separate == b->sign_is_separate && a->is_native == b->is_native;
}

bool bl_fields_correspond(const bl_field *a, const bl_field *b) {
    BL_TRY(a->kind == b->kind && a->children.count == b->children.count);
    if (a->kind == BL_FIELD_NUMBER) return numbers_correspond(&a->number, &b->number);
    for (size_t i = 0; i < a->children.count; i++) {
        const bl_field *x = a->children.items[i], *y = b->children.items[i];
        BL_TRY(x->occurs == y->occurs && !x->redefines == !y->redefines && bl_fields_correspond(x, y));
    }
    return a->children.count > 0 || a->size == b->size;
}

static uint32_t sign_index(const bl_field *field) {
    return field->number.sign_leads ? 0 : field->size - 1;
}

static bool has_signed_digit(const bl_number_format *number) {
    return number->is_signed && !number->sign_is_separate;
}

bool bl_field_is_text(const bl_field *field, uint32_t from, uint32_t to) {
    BL_EACH (each, field->children) {
        const bl_field *child = *each;
        uint32_t start = child->offset - field->offset;
        for (uint32_t entry = 0; entry < BL_MAX(child->occurs, 1) && start < to;
             entry++, start += child->size)
            if (start + child->size > from)
                BL_TRY(bl_field_is_text(child, BL_MAX(from, start) - start, BL_MIN(to - start, child->size)));
    }
    if (field->kind != BL_FIELD_NUMBER)
        return field->kind != BL_FIELD_FLOAT && field->kind != BL_FIELD_NATIONAL;
    return field->number.usage == BL_ZONED &&
           (!has_signed_digit(&field->number) || sign_index(field) < from || sign_index(field) >= to);
}

static run_kind text_kind(const bl_recoder *recoder) {
    return recoder->translates ? RUN_TEXT : RUN_KEPT;
}

static run_kind kind_of(const bl_recoder *recoder, const bl_field *source, const bl_field *target) {
    const bl_number_format *number = &source->number;
    const run_kind text = text_kind(recoder);
    if (source->kind == BL_FIELD_NATIONAL) return RUN_KEPT;
    if (source->kind == BL_FIELD_FLOAT)
        return recoder->from.floats == recoder->to.floats ? RUN_KEPT : RUN_FLOAT;
    if (source->kind != BL_FIELD_NUMBER) return text;
    if (number->usage == BL_ZONED) {
        const bool stays = text == RUN_KEPT && recoder->from.zones == recoder->to.zones;
        return has_signed_digit(number) && !stays ? RUN_SIGNED : text;
    }
    const bool stays = source->size == target->size &&
                       (source->size == 1 || number->is_little_endian == target->number.is_little_endian);
    return stays ? RUN_KEPT : RUN_BINARY;
}

static const char *describe(const bl_field *field) {
    switch (field->kind) {
    case BL_FIELD_NUMBER: return bl_number_usage_name(&field->number);
    case BL_FIELD_FLOAT: return "floating point";
    case BL_FIELD_NATIONAL: return "national text";
    default: return "text";
    }
}

static bool refuse_views(const planner *p, const bl_field *a, const bl_field *b) {
    const bl_convention *from = &p->recoder->from, *to = &p->recoder->to;
    if (bl_encoding_same(from->encoding, to->encoding))
        bl_fail(p->error, BL_RC_CANNOT_START, "cannot convert bytes with two meanings to another dialect");
    else
        bl_fail(p->error, BL_RC_CANNOT_START, "cannot convert bytes with two meanings from %s to %s",
                from->encoding->name, to->encoding->name);
    bl_error_detail(p->error, "Field \"%s\" (%s) and field \"%s\" (%s) lie over the same bytes.",
                    bl_field_name(a), describe(a), bl_field_name(b), describe(b));
    return bl_fail_hint(p->error,
                        "Nothing says which of them a record holds. MOVE the fields that apply one by one, "
                        "or use layouts that describe these bytes in one way.");
}

static bool claim_byte(const planner *p, uint32_t to, claim wanted) {
    claim *held = &p->claims[to];
    if (!held->field) *held = wanted;
    if (p->is_filler_turn) return true;
    const bool is_whole_number = wanted.kind == RUN_BINARY || wanted.kind == RUN_FLOAT;
    const bool is_same =
        held->kind == wanted.kind &&
        (!is_whole_number || (held->start == wanted.start && held->field->size == wanted.field->size));
    const run_kind text = text_kind(p->recoder);
    const bool is_sign_and_text = (held->kind == RUN_SIGNED && wanted.kind == text) ||
                                  (held->kind == text && wanted.kind == RUN_SIGNED);
    if (held->from != wanted.from || !(is_same || is_sign_and_text))
        return refuse_views(p, held->field, wanted.field);
    held->is_also_text |= is_sign_and_text || (wanted.kind == RUN_SIGNED && held->start != wanted.start);
    return true;
}

static bool claim_field(planner *p, const bl_field *source, const bl_field *target, uint32_t from,
                        uint32_t to) {
    const run_kind text = text_kind(p->recoder);
    run_kind kind = kind_of(p->recoder, source, target);
    /* What is left of a number that is cut has no value to keep. */
    if (kind > RUN_TEXT && to + target->size > p->limit) kind = kind == RUN_SIGNED ? text : RUN_KEPT;
    if (kind > RUN_TEXT)
        BL_PUSH(p->arena, p->numbers, (recode_run){kind, from, to, target->size, source, target});
    for (uint32_t i = 0; i < target->size && to + i < p->limit; i++) {
        const run_kind own = kind == RUN_SIGNED && i != sign_index(target) ? text : kind;
        BL_TRY(claim_byte(p, to + i, (claim){source, own, from + i, to}));
    }
    return true;
}

static bool claim_all(planner *p, const bl_field *source, const bl_field *target, uint32_t from,
                      uint32_t to) {
    bl_assert(source->children.count == 0 || (source->children.items && target->children.items));
    for (size_t i = 0; i < source->children.count; i++) {
        const bl_field *a = source->children.items[i], *b = target->children.items[i];
        if (a->level == BL_LEVEL_RENAMES && a->redefines) continue; /* It only repeats other fields. */
        for (uint32_t entry = 0; entry < BL_MAX(a->occurs, 1); entry++)
            BL_TRY(claim_all(p, a, b, from + a->offset - source->offset + entry * a->size,
                             to + b->offset - target->offset + entry * b->size));
    }
    if (source->children.count > 0) return true;
    p->from_end = BL_MAX(p->from_end, from + source->size);
    p->to_end = BL_MAX(p->to_end, to + target->size);
    const bool is_filler =
        !source->name && source->kind == BL_FIELD_TEXT && source->level != BL_LEVEL_RENAMES;
    return is_filler != p->is_filler_turn || claim_field(p, source, target, from, to);
}

/* A copy of `field` that keeps its place and size, with the COMP-5 and floats of another convention. */
static const bl_field *in_dialect(bl_arena *arena, const bl_field *field, const bl_convention *convention) {
    bl_field *copy = bl_arena_copy(arena, field, sizeof *field);
    copy->number.is_little_endian = field->number.is_native && convention->dialect == BL_DIALECT_GNUCOBOL;
    copy->floats = convention->floats;
    copy->children = (__typeof__(copy->children)){0};
    BL_EACH (child, field->children)
        BL_PUSH(arena, copy->children, (bl_field *)in_dialect(arena, *child, convention));
    return copy;
}

static bool claim_sides(planner *p, const bl_field *source, const bl_field *target) {
    const bool is_paired = bl_fields_correspond(source, target);
    const bl_field *source_after = is_paired ? target : in_dialect(p->arena, source, &p->recoder->to);
    const bl_field *target_before = is_paired ? NULL : in_dialect(p->arena, target, &p->recoder->from);
    p->limit = is_paired ? target->size : BL_MIN(source->size, target->size);
    for (int turn = 0; turn < 2; turn++) {
        p->is_filler_turn = turn == 1;
        BL_TRY(claim_all(p, source, source_after, 0, 0) &&
               (is_paired || claim_all(p, target_before, target, 0, 0)));
    }
    if (p->from_end >= source->size) return true;
    bl_field *rest = BL_NEW(p->arena, bl_field);
    *rest = (bl_field){.kind = BL_FIELD_TEXT, .size = source->size - p->from_end};
    return claim_field(p, rest, rest, p->from_end, p->to_end);
}

/* Where X'FF' is a letter, HIGH-VALUES can only be told field by field. */
static bool continues(const bl_recoder *recoder, const recode_run *run, const claim *next, uint32_t to) {
    return run->kind == next->kind && run->to + run->size == to &&
           (run->kind == RUN_SPACES || run->from + run->size == next->from) &&
           (run->kind != RUN_TEXT || next->start != to ||
            recoder->text->bytes[BL_HIGH_VALUE] == BL_HIGH_VALUE);
}

static void end_run(const planner *p, recode_run *run) {
    BL_PUSH(p->arena, p->recoder->runs, *run);
    run->size = 0;
}

static void make_runs(const planner *p) {
    bl_recoder *recoder = p->recoder;
    bool *is_signed = BL_NEW_ARRAY(p->arena, bool, recoder->size);
    BL_EACH (run, p->numbers) {
        if (run->kind != RUN_SIGNED) continue;
        run->is_also_text = p->claims[run->to + sign_index(run->target)].is_also_text;
        memset(is_signed + run->to, true, run->size);
    }
    recode_run run = {0};
    for (uint32_t to = 0; to < recoder->size; to++) {
        const claim *byte = &p->claims[to];
        if (byte->kind > RUN_TEXT || is_signed[to]) continue;
        if (run.size > 0 && !continues(recoder, &run, byte, to)) end_run(p, &run);
        if (run.size == 0) run = (recode_run){byte->kind, byte->from, to};
        run.size++;
    }
    if (run.size > 0) end_run(p, &run);
    BL_EACH (number, p->numbers)
        end_run(p, number);
}

static bl_number_format two_digits(const bl_convention *convention) {
    return (bl_number_format){BL_ZONED, (uint8_t)convention->zones, .size = 2, .digits = 2,
                              .is_signed = true};
}

int bl_signed_digit_value(const bl_convention *convention, uint8_t byte) {
    const bl_number_format format = two_digits(convention);
    const uint8_t bytes[2 + BL_PADDING_BYTES] = {convention->encoding->from_ascii['1'], byte};
    const int64_t value = bl_number_decode_narrow(&format, bytes);
    return value == BL_INVALID_NUMBER ? 0 : (int)value;
}

static void fill_signs(bl_recoder *recoder) {
    const bl_number_format format = two_digits(&recoder->to);
    for (size_t byte = 0; byte < 256; byte++) {
        uint8_t bytes[2 + BL_PADDING_BYTES];
        const int value = bl_signed_digit_value(&recoder->from, (uint8_t)byte);
        bl_number_encode_narrow(&format, value, bytes);
        recoder->signs[byte] = value ? bytes[1] : BL_LACKING;
        recoder->is_sign[byte] = bl_signed_digit_value(&recoder->to, (uint8_t)byte) != 0;
    }
}

bool bl_recoder_make(bl_arena *arena, bl_item from, bl_item to, const bl_recoder **recoder, bl_error *error) {
    *recoder = NULL;
    if (bl_convention_same(from.convention, to.convention)) return true;
    bl_recoder *made = BL_NEW(arena, bl_recoder);
    *made = (bl_recoder){from.field,
                         to.field->size,
                         *from.convention,
                         *to.convention,
                         bl_translation_make(arena, from.convention->encoding, to.convention->encoding),
                         !bl_encoding_same(from.convention->encoding, to.convention->encoding)};
    fill_signs(made);
    bl_arena scratch = {0};
    planner p = {arena, made, BL_NEW_ARRAY(&scratch, claim, made->size), .error = error};
    const bool is_planned = claim_sides(&p, from.field, to.field);
    if (is_planned) make_runs(&p);
    bl_arena_free(&scratch);
    *recoder = made;
    return is_planned;
}
