#include "engine/rules/types.h"

#include <string.h>
#include <strings.h>

#include "engine/rules/parse.h"

/* Testing */

static bool is_field(const bl_expression *expression) {
    return expression->kind == BL_EXPRESSION_FIELD;
}

uint32_t bl_types_locate(const bl_reference *reference, uint32_t *size) {
    const uint32_t skipped = reference->start ? (uint32_t)reference->start->literal.number.units - 1 : 0;
    *size = reference->length ? (uint32_t)reference->length->literal.number.units
                              : reference->field->size - skipped;
    return reference->field->offset + skipped;
}

static int compare_text(const uint8_t *bytes, uint32_t size, const bl_literal *literal, uint8_t space) {
    for (uint32_t i = 0; i < (literal->repeats ? size : BL_MAX(size, literal->size)); i++) {
        const int left = i < size ? bytes[i] : space;
        const int right = literal->repeats    ? literal->bytes[i % literal->size]
                          : i < literal->size ? literal->bytes[i]
                                              : space;
        if (left != right) return left - right;
    }
    return 0;
}

/* An invalid number is neither equal to anything, nor less, nor greater. */
static bool compares(const bl_condition *condition, const bl_encoding *encoding, const uint8_t *record) {
    const bool is_reversed = !is_field(condition->left);
    const bl_expression *field = is_reversed ? condition->right : condition->left;
    const bl_literal *literal = &(is_reversed ? condition->left : condition->right)->literal;
    uint32_t size = 0;
    const uint8_t *bytes = record + bl_types_locate(&field->reference, &size);
    int order = 0;
    if (bl_expression_is_number(field) && literal->is_number) {
        const bl_number_format *format = &field->reference.field->number;
        bl_int128 value = 0, wanted = 0;
        BL_TRY(bl_number_decode(format, bytes, &value) &&
               bl_decimal_rescale(literal->number, format->scale, &wanted));
        order = (value > wanted) - (value < wanted);
    } else {
        order = compare_text(bytes, size, literal, encoding->from_ascii[' ']);
    }
    return condition->relation == BL_EQUAL
               ? order == 0
               : order != 0 && (order < 0) == ((condition->relation == BL_LESS) != is_reversed);
}

static bool is_numeric(const bl_reference *reference, const bl_encoding *encoding, const uint8_t *record) {
    uint32_t size = 0;
    const uint8_t *bytes = record + bl_types_locate(reference, &size);
    if (bl_reference_kind(reference) == BL_FIELD_NUMBER)
        return bl_number_decode(&reference->field->number, bytes, &(bl_int128){0});
    for (uint32_t i = 0; i < size; i++)
        BL_TRY(encoding->to_unicode[bytes[i]] - '0' <= 9);
    return true;
}

static bool holds(const bl_condition *condition, const bl_encoding *encoding, const uint8_t *record) {
    if (condition->kind == BL_CONDITION_COMPARE) return compares(condition, encoding, record);
    if (condition->kind == BL_CONDITION_CLASS)
        return is_numeric(&condition->left->reference, encoding, record);
    const bool needs_all = condition->kind == BL_CONDITION_AND || condition->kind == BL_CONDITION_TRUE;
    bool result = needs_all;
    for (size_t i = 0; i < condition->parts.count && result == needs_all; i++)
        result = holds(condition->parts.items[i], encoding, record);
    return result != (condition->kind == BL_CONDITION_NOT);
}

/* Planning */

static bool is_constant(const bl_expression *expression) {
    return !expression || expression->kind == BL_EXPRESSION_LITERAL;
}

static bool is_fixed_field(const bl_expression *expression) {
    return is_field(expression) && !expression->reference.subscripts[0] &&
           is_constant(expression->reference.start) && is_constant(expression->reference.length);
}

static bool follows_table(const bl_layout *layout, const bl_field *field) {
    const uint32_t offset = field->offset;
    for (const bl_field *other = layout->root; other; other = bl_field_next(layout->root, other)) {
        const bl_field *group = other;
        while (group && !bl_field_shares_bytes(group))
            group = group->parent;
        const bl_field *own = field;
        while (own && own != group)
            own = own->parent;
        if (other->depending && other->offset <= offset && own == group) return true;
    }
    return false;
}

static bool verify_test(const bl_shape *shape, const bl_condition *condition, bl_position position,
                        bl_error *error) {
    const bl_expression *field = condition->left, *literal = condition->right;
    if (condition->kind == BL_CONDITION_COMPARE && !is_field(field)) {
        field = condition->right;
        literal = condition->left;
    }
    if (!field || !is_fixed_field(field) || !is_constant(literal) ||
        (!literal && condition->class != BL_NUMERIC)) {
        bl_fail_at(error, position, "this condition is too much for a record type");
        return bl_fail_hint(error, "Compare fields outside tables with literals, or use their 88 levels or "
                                   "NUMERIC, joined by AND, OR and NOT.");
    }
    const bl_field *tested = field->reference.field;
    if (literal && literal->literal.is_number && bl_expression_is_number(field) &&
        !bl_decimal_rescale(literal->literal.number, tested->number.scale, &(bl_int128){0}))
        return bl_fail_at(error, position, "this number has digits that field \"%s\" lacks",
                          bl_field_name(tested));
    return !shape->shifts || !follows_table(shape->layout, tested) ||
           bl_fail_at(error, position, "field \"%s\" cannot tell a record's type, since a table shifts it",
                      bl_field_name(tested));
}

static bool verify(const bl_shape *shape, const bl_condition *condition, bl_position position,
                   bl_error *error) {
    BL_EACH (part, condition->parts)
        BL_TRY(verify(shape, *part, position, error));
    return condition->kind < BL_CONDITION_COMPARE || verify_test(shape, condition, position, error);
}

static const bl_condition *parse(bl_arena *arena, const bl_layout *layout, const bl_source *source,
                                 bl_error *error) {
    bl_scope *scope = BL_NEW(arena, bl_scope);
    scope->encoding = layout->convention.encoding;
    for (bl_area_role role = 0; role <= BL_AREA_REJECT; role++)
        BL_PUSH(arena, scope->areas, (bl_area){role});
    bl_area *area = &scope->areas.items[BL_AREA_TRANSACTION];
    area->layout = layout;
    area->record = layout->root;
    BL_PUSH(arena, area->names, "this-record");
    return bl_condition_parse(arena, scope, source, error);
}

static bool verify_view(const bl_shape *shape, const bl_field *view, bl_position position, bl_error *error) {
    const bl_field *tables[BL_DIMENSIONS_MAX];
    const bool is_first = shape->types.count == 0;
    if (!is_first && !shape->types.items[shape->types.count - 1].condition)
        return bl_fail_at(error, position, "no type can follow the one for OTHER");
    if (bl_field_tables(view, tables) == 0 &&
        (is_first ? bl_field_shares_bytes(view) || bl_level_is_record(view->level)
                  : bl_shape_view_of(shape, view) == view))
        return true;
    bl_fail_at(error, position, "\"%s\" cannot be a record type", view->name);
    return bl_fail_hint(
        error,
        "A file's types are its 01 levels, or groups outside tables that all redefine the same bytes.");
}

bool bl_types_add(bl_arena *arena, bl_shape *shape, const char *name, const bl_source *condition,
                  bl_error *error) {
    bl_record_type type = {bl_layout_find(shape->layout, name, error)};
    if (!type.view) bl_error_locate(error, condition->start);
    BL_TRY(type.view && verify_view(shape, type.view, condition->start, error));
    if (strcasecmp(condition->text + strspn(condition->text, " "), "OTHER") != 0) {
        BL_TRY(type.condition = parse(arena, shape->layout, condition, error));
        BL_TRY(verify(shape, type.condition, condition->start, error));
    }
    shape->holds = holds;
    bl_checksum_add_text(&shape->text, name);
    bl_checksum_add_text(&shape->text, condition->text);
    BL_PUSH(arena, shape->types, type);
    return true;
}
