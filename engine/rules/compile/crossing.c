/* Text that crosses from one encoding to another. Every area keeps the bytes of its own file, so an operand
 * is brought to the encoding in which it is needed, in scratch space. Within one convention nothing is
 * emitted. */
#include <string.h>

#include "engine/rules/compile/compiler.h"

static const bl_convention *convention_of(const compiler *c, const bl_reference *reference) {
    return &c->scope->areas.items[reference->area].layout->convention;
}

/* Only the first failure is told. */
static void fail_at(compiler *c, bl_position position, const bl_error *error) {
    if (c->has_failed) return;
    c->has_failed = true;
    *c->error = *error;
    bl_error_locate(c->error, position);
}

const bl_literal *bl_literal_in(compiler *c, const bl_literal *literal, const bl_encoding *encoding) {
    if (!literal->text || literal->is_national) return literal;
    bl_literal *encoded = bl_arena_copy(c->arena, literal, sizeof *literal);
    bl_error error;
    const bool is_encoded = bl_literal_from_text(c->arena, literal->text, encoding, encoded, &error);
    encoded->repeats = literal->repeats;
    if (!is_encoded) fail_at(c, literal->position, &error);
    return is_encoded ? encoded : literal;
}

static bool is_whole_literal(const bl_expression *expression) {
    return expression && expression->kind == BL_EXPRESSION_LITERAL && expression->literal.number.scale == 0;
}

/* Whether all the bytes that it may stand for are characters. */
static bool is_text(const bl_reference *reference) {
    const bool has_start = is_whole_literal(reference->start);
    const uint32_t from = has_start ? (uint32_t)reference->start->literal.number.units - 1 : 0;
    return bl_field_is_text(reference->field, from,
                            has_start && is_whole_literal(reference->length)
                                ? from + (uint32_t)reference->length->literal.number.units
                                : reference->field->size);
}

static bool has_structure(const location *where) {
    return where->reference && !is_text(where->reference);
}

static const char *name_of(const location *where) {
    return where->reference && where->reference->field->name ? where->reference->field->name : "the text";
}

static uint32_t lacking_label(compiler *c) {
    return c->lacking ? c->lacking : bl_fault_label(c, (bl_site){BL_FAULT_ENCODING});
}

static bl_translated_text *translated(compiler *c, const location *text, const bl_encoding *encoding) {
    bl_translated_text *detail = BL_NEW(c->arena, bl_translated_text);
    *detail =
        (bl_translated_text){name_of(text), bl_translation_make(c->arena, text->place.encoding, encoding)};
    return detail;
}

static location translate(compiler *c, const location *text, const bl_encoding *encoding, uint32_t kept_size,
                          bool keeps_right) {
    if (bl_encoding_same(text->place.encoding, encoding)) return *text;
    location scratch = bl_new_constant(c, NULL, text->size, encoding);
    scratch.place.size = text->place.size;
    scratch.is_fixed = scratch.is_size_fixed = text->is_size_fixed;
    bl_op op = {BL_OP_TRANSLATE,
                .mode = keeps_right,
                .left = kept_size,
                .place = scratch.place,
                .source = bl_load_bytes(c, text),
                .detail = translated(c, text, encoding)};
    op.jump = lacking_label(c);
    bl_emit(c, op);
    return scratch;
}

/* A part of a field is described only if it is all text, and its size is known. */
static bool describe(compiler *c, const location *where, const bl_convention *convention, bl_item *item,
                     bl_error *error) {
    const bl_reference *reference = where->reference;
    *item = (bl_item){reference ? reference->field : NULL, convention};
    if (reference && !reference->start && where->is_size_fixed) return true;
    bl_field *part = BL_NEW(c->arena, bl_field);
    *part = (bl_field){name_of(where), .kind = BL_FIELD_TEXT, .size = where->size};
    item->field = part;
    if (where->is_size_fixed && !has_structure(where)) return true;
    bl_fail(error, BL_RC_CANNOT_START, "cannot convert a part of \"%s\" to or from another encoding",
            name_of(where));
    bl_error_detail(error, "It may cut through a number that is packed, binary or signed.");
    return bl_fail_hint(error, "Name whole fields or groups.");
}

static location recode(compiler *c, const location *from, const location *like,
                       const bl_convention *convention) {
    const bl_convention own = from->reference ? *convention_of(c, from->reference)
                                              : bl_convention_in(convention, from->place.encoding);
    if (bl_convention_same(&own, convention)) return *from;
    bl_item source, target;
    const bl_recoder *recoder = NULL;
    bl_error error;
    if (!describe(c, from, &own, &source, &error) || !describe(c, like, convention, &target, &error) ||
        !bl_recoder_make(c->arena, source, target, &recoder, &error)) {
        fail_at(c, c->position, &error);
        return *from;
    }
    const location scratch = bl_new_constant(c, NULL, like->size, convention->encoding);
    bl_op op = {BL_OP_RECODE, .place = scratch.place, .source = bl_load_bytes(c, from), .detail = recoder};
    op.jump = lacking_label(c);
    bl_emit(c, op);
    return scratch;
}

/* One of varying length is plain text. */
static bool is_group(const location *where) {
    return where->reference && where->is_size_fixed && bl_reference_kind(where->reference) == BL_FIELD_GROUP;
}

/* Within one encoding, bytes that one side takes for text stay as they are, whatever the dialects. */
static bool needs_recoding(const location *a, const location *b, const bl_encoding *encoding) {
    const bool is_one_encoding =
        bl_encoding_same(a->place.encoding, encoding) && bl_encoding_same(b->place.encoding, encoding);
    return (!is_one_encoding || (is_group(a) && is_group(b))) && (has_structure(a) || has_structure(b));
}

location bl_text_for(compiler *c, const location *text, const location *target, bool keeps_right) {
    const bl_encoding *encoding = target->place.encoding;
    /* An absent master is the first thing to know. */
    if (target->place.area == BL_AREA_MASTER && text->place.encoding != encoding) {
        bl_load_bytes(c, text);
        bl_ready_area(c, BL_AREA_MASTER);
    }
    /* Even a group of text has fields to name in a fault, each of which may be HIGH-VALUES. */
    const bool has_fields =
        is_group(text) && target->is_size_fixed && !bl_encoding_same(text->place.encoding, encoding);
    if (!has_fields && !needs_recoding(text, target, encoding))
        return translate(c, text, encoding, target->place.size, keeps_right);
    /* A justified field is padded on the left, which is for the move to do. */
    location like = *target;
    bl_reference part = *target->reference;
    if (keeps_right) {
        bl_field *field = bl_arena_copy(c->arena, part.field, sizeof *field);
        like.size = field->size = text->size;
        part.field = field;
        like.reference = &part;
    }
    return recode(c, text, &like, convention_of(c, target->reference));
}

/* Characters that the collation lacks come just before HIGH-VALUE, in the order of Unicode. */
static bl_collated_text collated(compiler *c, const location *text) {
    const bl_encoding *collation = c->scope->collation, *own = text->place.encoding;
    bl_collated_text side = {*translated(c, text, collation)};
    for (size_t byte = 0; byte < 256; byte++) {
        const uint32_t place = side.text.translation->bytes[byte], character = own->to_unicode[byte];
        side.ranks[byte] = character == BL_NO_CHARACTER && byte != BL_HIGH_VALUE ? BL_NO_RANK
                           : place == BL_LACKING ? BL_HIGHEST_RANK - BL_RANK_STEP + 1 + character
                                                 : place * BL_RANK_STEP;
    }
    return side;
}

bool bl_bytes_can_decide(const compiler *c, const location *text, bl_relation relation) {
    return relation == BL_EQUAL || bl_encoding_same(text->place.encoding, c->scope->collation);
}

location bl_text_in_order(compiler *c, const location *text, bl_relation relation) {
    if (bl_bytes_can_decide(c, text, relation) || !has_structure(text)) return *text;
    const bl_convention order = bl_convention_in(convention_of(c, text->reference), c->scope->collation);
    return recode(c, text, text, &order);
}

term bl_order_texts(compiler *c, location a, location b, bool b_repeats, bl_relation relation) {
    const bl_encoding *encoding = relation == BL_EQUAL ? a.place.encoding : c->scope->collation;
    if (needs_recoding(&a, &b, encoding)) {
        /* Both take the shape of the longer. */
        const location like = b.size > a.size ? b : a;
        const bl_convention *own = convention_of(c, like.reference ? like.reference
                                                    : a.reference  ? a.reference
                                                                   : b.reference);
        const bl_convention shared = relation == BL_EQUAL ? *own : bl_convention_in(own, encoding);
        a = recode(c, &a, &like, &shared);
        b = recode(c, &b, &like, &shared);
    }
    bl_op op = {BL_OP_COMPARE_TEXT, .mode = b_repeats, .place = bl_load_bytes(c, &a)};
    op.source = bl_load_bytes(c, &b);
    if (!bl_encoding_same(a.place.encoding, b.place.encoding) || !bl_bytes_can_decide(c, &a, relation)) {
        const bl_collated_text sides[] = {collated(c, &a), collated(c, &b)};
        op.code = BL_OP_COLLATE;
        op.detail = bl_arena_copy(c->arena, sides, sizeof sides);
        op.jump = lacking_label(c);
    }
    return bl_emit_value(c, op, BL_NARROW, -1, 1);
}
