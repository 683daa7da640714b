/* Makes expressions, checks their types, and keeps beside each what the limits and messages need (I3). */
#include <inttypes.h>

#include "engine/rules/parse/parser.h"

typedef struct {
    bl_expression expression; /* First, so that a pointer to it is a pointer to the node. */
    size_t depth, size;
    const char *parameter; /* The name of one that this literal stands for. */
} node;

static const node *node_of(const bl_expression *expression) {
    return (const node *)expression;
}

static node *make(bl_parser *p, bl_expression expression) {
    node *made = BL_NEW(p->arena, node);
    *made = (node){.expression = expression, .depth = 1, .size = 1};
    return made;
}

static void count_part(node *whole, const bl_expression *part) {
    if (!part) return;
    whole->depth = BL_MAX(whole->depth, node_of(part)->depth + 1);
    whole->size += node_of(part)->size;
}

static void count_reference(node *whole, const bl_reference *reference) {
    for (size_t i = 0; i < BL_DIMENSIONS_MAX; i++)
        count_part(whole, reference->subscripts[i]);
    count_part(whole, reference->start);
    count_part(whole, reference->length);
}

size_t bl_node_size(const bl_expression *expression) {
    return expression ? node_of(expression)->size : 0;
}

size_t bl_reference_size(const bl_reference *reference) {
    node counted = {.size = 1};
    count_reference(&counted, reference);
    return counted.size;
}

static node *make_literal(bl_parser *p, bl_literal literal) {
    return make(p, (bl_expression){BL_EXPRESSION_LITERAL, literal.position, .literal = literal});
}

const bl_expression *bl_node_literal(bl_parser *p, bl_literal literal) {
    return &make_literal(p, literal)->expression;
}

bool bl_node_parameter(bl_parser *p, const bl_parameter *parameter, bl_position position,
                       const bl_expression **result) {
    bl_literal literal = {.position = position};
    if (!bl_literal_from_text(p->arena, parameter->text, bl_scope_encoding_for(p->scope, parameter->text),
                              &literal, p->error)) {
        bl_error_detail(p->error, "It is in the value of parameter \"%s\".", parameter->name);
        return false;
    }
    node *made = make_literal(p, literal);
    made->parameter = parameter->name;
    *result = &made->expression;
    return true;
}

/* Digits and the space, which every encoding has. */
static bl_literal encode_ascii(bl_parser *p, const char *text, bl_position position) {
    bl_literal literal = {.position = position};
    const bool is_encoded = bl_literal_from_text(p->arena, text, p->scope->encoding, &literal, p->error);
    bl_assert(is_encoded);
    return literal;
}

const bl_expression *bl_node_integer(bl_parser *p, uint32_t value, bl_position position) {
    char digits[sizeof "4294967295"];
    snprintf(digits, sizeof digits, "%" PRIu32, value);
    return bl_node_literal(p, encode_ascii(p, digits, position));
}

const bl_expression *bl_node_figurative(bl_parser *p, char character, bl_position position) {
    bl_literal literal = encode_ascii(p, (char[]){character, '\0'}, position);
    literal.repeats = true;
    return bl_node_literal(p, literal);
}

const bl_expression *bl_node_field(bl_parser *p, bl_reference reference) {
    node *made = make(p, (bl_expression){BL_EXPRESSION_FIELD, reference.position, .reference = reference});
    count_reference(made, &reference);
    return &made->expression;
}

const bl_expression *bl_node_figure(bl_parser *p, bl_figure figure, bl_position position) {
    return &make(p, (bl_expression){BL_EXPRESSION_FIGURE, position, .figure = figure})->expression;
}

static void remark_quotient(bl_parser *p, const bl_expression *operand) {
    while (operand->kind == BL_EXPRESSION_ABS)
        operand = operand->left;
    if (operand->kind != BL_EXPRESSION_DIVIDE) return;
    bl_parse_remark(
        p, operand->position,
        "this quotient feeds another operation: bline keeps it exact, but COBOL compilers cut it, "
        "each in its own way; divide last to get the same digits everywhere");
}

bool bl_node_operation(bl_parser *p, bl_expression_kind kind, bl_position position, const bl_expression *left,
                       const bl_expression *right, const bl_expression **result) {
    BL_TRY(bl_node_require_number(p, left));
    if (right) {
        const bool divides =
            kind == BL_EXPRESSION_DIVIDE || kind == BL_EXPRESSION_MOD || kind == BL_EXPRESSION_REM;
        BL_TRY(divides ? bl_node_require_divisor(p, right) : bl_node_require_number(p, right));
        remark_quotient(p, left);
        remark_quotient(p, right);
    }
    node *made = make(p, (bl_expression){kind, position, .left = left, .right = right});
    count_part(made, left);
    count_part(made, right);
    *result = &made->expression;
    if (made->depth <= BL_NESTING_MAX) return true;
    bl_fail_at(p->error, position, "this expression is deeper than the limit of %d operations",
               BL_NESTING_MAX);
    return bl_fail_hint(p->error, "Group its terms with parentheses, or compute a part in a working item.");
}

bool bl_node_is_parameter(const bl_expression *expression) {
    return node_of(expression)->parameter != NULL;
}

bool bl_node_is_whole(const bl_expression *expression) {
    if (!bl_expression_is_number(expression)) return false;
    switch (expression->kind) {
    case BL_EXPRESSION_LITERAL: return expression->literal.number.scale <= 0;
    case BL_EXPRESSION_FIELD: return expression->reference.field->number.scale <= 0;
    case BL_EXPRESSION_FIGURE:
    case BL_EXPRESSION_DIVIDE:
    case BL_EXPRESSION_POWER: return false;
    case BL_EXPRESSION_INTEGER:
    case BL_EXPRESSION_INTEGER_PART: return true;
    case BL_EXPRESSION_ABS: return bl_node_is_whole(expression->left);
    default: return bl_node_is_whole(expression->left) && bl_node_is_whole(expression->right);
    }
}

const char *bl_reference_describe(bl_parser *p, const bl_reference *reference) {
    const bl_field *field = reference->field;
    const char *part = reference->start ? "a part of " : "";
    if (field == p->scope->areas.items[reference->area].record)
        return bl_arena_printf(&p->scratch, "%sthe record of \"%s\"", part,
                               bl_parse_area_name(p, reference->area));
    if (!field->picture) return bl_arena_printf(&p->scratch, "%sgroup \"%s\"", part, bl_field_name(field));
    return bl_arena_printf(&p->scratch, "%sfield \"%s\" (PIC %s)", part, bl_field_name(field),
                           field->picture);
}

const char *bl_node_describe(bl_parser *p, const bl_expression *expression) {
    if (expression->kind == BL_EXPRESSION_FIELD) return bl_reference_describe(p, &expression->reference);
    if (bl_node_is_parameter(expression))
        return bl_arena_printf(&p->scratch, "parameter \"%s\"", node_of(expression)->parameter);
    return expression->kind == BL_EXPRESSION_LITERAL ? "this literal" : "this computed number";
}

bool bl_node_require_number(bl_parser *p, const bl_expression *expression) {
    if (bl_expression_is_number(expression)) return true;
    bl_fail_at(p->error, expression->position, "%s is not a number", bl_node_describe(p, expression));
    if (expression->kind == BL_EXPRESSION_FIELD)
        return bl_fail_hint(p->error, "If it holds one, MOVE it to a numeric working item and use that.");
    return bl_fail_hint(p->error, "%s such as -1234.50, without quotes or commas.",
                        bl_node_is_parameter(expression) ? "Set it to a number" : "Write a number");
}

bool bl_node_require_divisor(bl_parser *p, const bl_expression *expression) {
    BL_TRY(bl_node_require_number(p, expression));
    if (expression->kind != BL_EXPRESSION_LITERAL || expression->literal.number.units != 0) return true;
    bl_fail_at(p->error, expression->position, "division by zero");
    if (!bl_node_is_parameter(expression)) return false;
    bl_error_detail(p->error, "The divisor is %s.", bl_node_describe(p, expression));
    return bl_fail_hint(p->error,
                        "If the rules allow for zero, MOVE it to a working item and divide by that.");
}
