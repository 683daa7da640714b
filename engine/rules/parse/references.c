/* What follows a field's name: subscripts, then reference modification. Constants are checked here. */
#include "engine/rules/parse/opaque.h"

/* The value of a whole expression that is made of literals, unless it is too large to work out. */
static bool fold(const bl_expression *expression, bl_int128 *value) {
    const bl_expression_kind kind = expression->kind;
    if (kind == BL_EXPRESSION_LITERAL) return bl_decimal_rescale(expression->literal.number, 0, value);
    if (kind != BL_EXPRESSION_ADD && kind != BL_EXPRESSION_SUBTRACT && kind != BL_EXPRESSION_MULTIPLY)
        return false;
    bl_int128 left = 0, right = 0;
    BL_TRY(fold(expression->left, &left) && fold(expression->right, &right));
    if (kind == BL_EXPRESSION_ADD) return !__builtin_add_overflow(left, right, value);
    if (kind == BL_EXPRESSION_SUBTRACT) return !__builtin_sub_overflow(left, right, value);
    return !__builtin_mul_overflow(left, right, value);
}

/* A subscript, start or length that check_place has passed: its value, or 0 if it is not a constant. */
static uint32_t constant(const bl_expression *place) {
    return place && place->kind == BL_EXPRESSION_LITERAL ? (uint32_t)place->literal.number.units : 0;
}

/* Makes sure that `place` can lie between 1 and `most`, and turns it into a literal if it is constant. */
static bool check_place(bl_parser *p, const bl_reference *reference, const char *what, uint32_t most,
                        const bl_expression **place) {
    const bl_position position = (*place)->position;
    const char *name =
        reference->field->name ? reference->field->name : bl_parse_area_name(p, reference->area);
    BL_TRY(bl_node_require_number(p, *place));
    if (!bl_node_is_whole(*place)) {
        bl_fail_at(p->error, position, "the %s of \"%s\" is not a whole number", what, name);
        return bl_fail_hint(p->error, "Use a number without decimal places, or FUNCTION INTEGER(...).");
    }
    bl_int128 value = 0;
    if (!fold(*place, &value)) return true;
    if (value < 1 || value > most) {
        bl_fail_at(p->error, position, "the %s of \"%s\" is out of range", what, name);
        bl_error_detail(p->error, "It must be from 1 to %u.", most);
        return false;
    }
    *place = bl_node_integer(p, (uint32_t)value, position);
    return true;
}

static bool modification_is_next(const bl_parser *p) {
    if (!bl_parse_at(p, "(")) return false;
    const bl_token *token = p->tokens.next + 1;
    while (token->kind != BL_TOKEN_END && !bl_token_is(token, ":|)")) {
        if (bl_token_is(token, "(")) token = bl_parse_closer(token);
        token += token->kind != BL_TOKEN_END;
    }
    return bl_token_is(token, ":");
}

static bool subscripts_are_next(const bl_parser *p, size_t dimensions) {
    if (!bl_parse_at(p, "(") || modification_is_next(p)) return false;
    /* Commas are gone, so only the gap shows that MOD(A, (B + 1)) has two arguments. */
    const bl_token *open = p->tokens.next;
    const bool touches =
        !bl_parse_starts_line(p, open) && open[-1].position.column + open[-1].size == open->position.column;
    return dimensions > 0 || !p->in_list || touches;
}

static bool parse_subscripts(bl_parser *p, const char *name, bl_reference *reference) {
    const bl_field *tables[BL_DIMENSIONS_MAX];
    const size_t dimensions = bl_field_tables(reference->field, tables);
    size_t count = 0;
    if (subscripts_are_next(p, dimensions)) {
        const bl_token *open = bl_tokens_take(&p->tokens);
        do {
            const bl_expression *subscript = NULL;
            BL_TRY(bl_parse_list_item(p, &subscript));
            if (count < dimensions) reference->subscripts[count] = subscript;
            count++;
        } while (bl_parse_operand_is_next(p) || bl_parse_at(p, "("));
        BL_TRY(bl_parse_close(p, open));
    }
    if (count != dimensions && dimensions == 0) {
        bl_fail_at(p->error, reference->position, "\"%s\" is not in a table, so it takes no subscript", name);
        return bl_fail_hint(p->error, "For some of its bytes, write %s(start:length).", name);
    }
    if (count != dimensions) {
        bl_fail_at(p->error, reference->position, "\"%s\" takes %zu subscript%s, not %zu", name, dimensions,
                   dimensions == 1 ? "" : "s", count);
        for (size_t i = 0; i < dimensions; i++)
            bl_error_detail(p->error, "\"%s\" occurs %u times.", bl_field_name(tables[i]), tables[i]->occurs);
        return false;
    }
    for (size_t i = 0; i < dimensions; i++)
        BL_TRY(check_place(p, reference, "subscript", tables[i]->occurs, &reference->subscripts[i]));
    return true;
}

static bool parse_modification(bl_parser *p, bl_reference *reference) {
    const bl_token *open = bl_tokens_take(&p->tokens);
    const uint32_t size = reference->field->size;
    BL_TRY(bl_parse_expression(p, &reference->start));
    BL_TRY(check_place(p, reference, "starting position", size, &reference->start));
    BL_TRY(bl_parse_expect(p, ":"));
    if (!bl_parse_at(p, ")")) {
        const uint32_t skipped = BL_MAX(constant(reference->start), 1) - 1;
        BL_TRY(bl_parse_expression(p, &reference->length));
        BL_TRY(check_place(p, reference, "length", size - skipped, &reference->length));
    }
    return bl_parse_close(p, open);
}

bool bl_parse_any_reference(bl_parser *p, const bl_symbol *symbol, bl_position position,
                            bl_reference *reference) {
    *reference = (bl_reference){.area = symbol->index, .field = symbol->field, .position = position};
    BL_TRY(parse_subscripts(p, symbol->name, reference));
    if (symbol->condition || !modification_is_next(p)) return true;
    return bl_field_is_opaque(symbol->field) ? bl_opaque_refuse(p, symbol->field, position)
                                             : parse_modification(p, reference);
}

bool bl_parse_reference(bl_parser *p, const bl_symbol *symbol, bl_position position,
                        bl_reference *reference) {
    if (bl_field_is_opaque(symbol->field)) return bl_opaque_refuse(p, symbol->field, position);
    return bl_parse_any_reference(p, symbol, position, reference);
}

bl_extent bl_reference_extent(const bl_reference *reference) {
    bl_extent extent = {reference->field->offset, reference->field->size};
    if (constant(reference->start)) {
        const uint32_t skipped = constant(reference->start) - 1;
        extent.offset += skipped;
        extent.size = constant(reference->length) ? constant(reference->length) : extent.size - skipped;
    }
    const bl_field *tables[BL_DIMENSIONS_MAX];
    for (size_t i = bl_field_tables(reference->field, tables); i-- > 0;) {
        const uint32_t entry = constant(reference->subscripts[i]);
        if (entry)
            extent.offset += (entry - 1) * tables[i]->size;
        else
            extent.size += (tables[i]->occurs - 1) * tables[i]->size;
    }
    return extent;
}
