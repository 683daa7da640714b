/* ADD, SUBTRACT, MULTIPLY, DIVIDE and COMPUTE, which all become one value stored in some targets. */
#include "engine/base/suggest.h"
#include "engine/rules/parse/parser.h"

static const char *const ROUNDINGS[] = {
    [BL_TRUNCATION] = "TRUNCATION",
    [BL_NEAREST_AWAY_FROM_ZERO] = "NEAREST-AWAY-FROM-ZERO",
    [BL_NEAREST_TOWARD_ZERO] = "NEAREST-TOWARD-ZERO",
    [BL_NEAREST_EVEN] = "NEAREST-EVEN",
    [BL_AWAY_FROM_ZERO] = "AWAY-FROM-ZERO",
    [BL_TOWARD_GREATER] = "TOWARD-GREATER",
    [BL_TOWARD_LESSER] = "TOWARD-LESSER",
    [BL_ROUNDING_PROHIBITED] = "PROHIBITED",
};

static bool parse_rounding(bl_parser *p, bl_rounding *rounding) {
    *rounding = BL_TRUNCATION;
    if (!bl_parse_accept(p, "ROUNDED")) return true;
    *rounding = BL_NEAREST_AWAY_FROM_ZERO;
    if (!bl_parse_accept(p, "MODE")) return true;
    bl_parse_accept(p, "IS");
    if (p->tokens.next->kind != BL_TOKEN_WORD) return bl_parse_unexpected(p, "a rounding mode");
    const bl_token *mode = bl_tokens_take(&p->tokens);
    size_t index = 0;
    if (!bl_choose("rounding mode", mode->text, ROUNDINGS, BL_COUNT(ROUNDINGS), &index, p->error)) {
        bl_error_locate(p->error, mode->position);
        return false;
    }
    *rounding = (bl_rounding)index;
    return true;
}

static bool check_field_target(bl_parser *p, const bl_target *target) {
    const bl_reference *reference = &target->reference;
    const bl_field_kind kind = bl_reference_kind(reference);
    if (kind == BL_FIELD_NUMBER ||
        (kind == BL_FIELD_EDITED_NUMBER && target->operation == BL_EXPRESSION_FIELD))
        return bl_store_check_key(p, reference, NULL);
    bl_fail_at(p->error, reference->position, "%s is not a number", bl_reference_describe(p, reference));
    return bl_fail_hint(p->error, "%s",
                        kind == BL_FIELD_EDITED_NUMBER
                            ? "An edited field only takes a result: use GIVING or COMPUTE."
                            : "Do the arithmetic in a numeric working item, and MOVE that.");
}

static bool has_quotient(const bl_expression *value) {
    if (!value || value->kind < BL_EXPRESSION_ADD) return false;
    return value->kind == BL_EXPRESSION_DIVIDE || value->kind == BL_EXPRESSION_POWER ||
           has_quotient(value->left) || has_quotient(value->right);
}

static bool check_total_target(bl_parser *p, const bl_target *target, const bl_expression *value) {
    if (target->rounding == BL_TRUNCATION && !has_quotient(value)) return true;
    bl_fail_at(p->error, target->reference.position, "total \"%s\" is exact, so it takes no %s",
               p->scope->totals.items[target->total], has_quotient(value) ? "division or power" : "rounding");
    return bl_fail_hint(p->error, "COMPUTE the amount in a working item, and use that.");
}

static bool parse_targets(bl_parser *p, bl_expression_kind operation, bl_statement *statement) {
    const bool is_sum = operation == BL_EXPRESSION_ADD || operation == BL_EXPRESSION_SUBTRACT;
    do {
        bl_target target;
        BL_TRY(bl_parse_target(p, is_sum, &target) && parse_rounding(p, &target.rounding));
        target.operation = operation;
        BL_TRY(target.is_total ? check_total_target(p, &target, statement->value)
                               : check_field_target(p, &target));
        BL_PUSH(p->arena, statement->targets, target);
    } while (bl_parse_is_name(p, p->tokens.next));
    return true;
}

static bool parse_number(bl_parser *p, const bl_expression **result) {
    return bl_parse_operand(p, result) && bl_node_require_number(p, *result);
}

static bool parse_sum(bl_parser *p, const bl_expression **sum) {
    BL_TRY(parse_number(p, sum));
    while (bl_parse_operand_is_next(p)) {
        const bl_expression *term = NULL;
        BL_TRY(bl_parse_operand(p, &term) &&
               bl_node_operation(p, BL_EXPRESSION_ADD, term->position, *sum, term, sum));
    }
    return true;
}

/* After TO, FROM, BY or INTO come targets, unless GIVING follows. */
static bool giving_follows(const bl_parser *p) {
    const bl_token *token = bl_parse_peek(p, 1);
    while (token->kind != BL_TOKEN_END && !bl_token_is(token, ".") &&
           (!bl_parse_is_reserved(p, token) || bl_token_is(token, "OF|IN|FUNCTION")))
        token++;
    return bl_token_is(token, "GIVING");
}

/* Takes "B GIVING targets", which get `B operation value`, or else targets that are their own B. */
static bool parse_results(bl_parser *p, bl_expression_kind operation, bl_statement *statement) {
    if (!giving_follows(p)) return parse_targets(p, operation, statement);
    const bl_expression *left = NULL;
    BL_TRY(bl_parse_operand(p, &left));
    BL_TRY(bl_node_operation(p, operation, statement->position, left, statement->value, &statement->value));
    return bl_parse_expect(p, "GIVING") && parse_targets(p, BL_EXPRESSION_FIELD, statement);
}

static bool finish(bl_parser *p, const bl_token *verb, const char *terminator, bl_statement statement,
                   bl_statements *out) {
    return bl_parse_handlers(p, verb, terminator, &statement) && bl_parse_emit(p, out, statement);
}

static void append(bl_parser *p, bl_statements *out, bl_statements more, size_t first) {
    for (size_t i = first; i < more.count; i++)
        BL_PUSH(p->arena, *out, more.items[i]);
}

/* ON SIZE ERROR runs once, after all the pairs. So each pair that fits goes on to the next, and the first
 * that does not is followed by the rest, with handlers that do nothing, and then by the real one. */
static bool chain_pairs(bl_parser *p, bl_statements pairs, const bl_statement *phrases, size_t size,
                        bl_statements *out) {
    BL_TRY(bl_parse_spend(p, size * pairs.count, phrases->position));
    BL_EACH (pair, pairs) {
        pair->has_handler = true;
    }
    bl_statements rest = phrases->otherwise;
    for (size_t i = pairs.count; i-- > 0;) {
        bl_statement link = pairs.items[i];
        append(p, &link.then, pairs, i + 1);
        append(p, &link.then, phrases->then, 0);
        link.otherwise = rest;
        rest = (bl_statements){0};
        BL_PUSH(p->arena, rest, link);
    }
    append(p, out, rest, 0);
    return true;
}

static bool parse_corresponding(bl_parser *p, const bl_token *verb, bl_expression_kind operation,
                                bl_statements *out) {
    const bool adds = operation == BL_EXPRESSION_ADD;
    const size_t spent = p->spent;
    bl_reference source;
    bl_pairs pairs = {0};
    bl_target target = {.operation = operation};
    BL_TRY(bl_parse_source_group(p, &source) && bl_parse_expect(p, adds ? "TO" : "FROM"));
    BL_TRY(bl_parse_pairs(p, &source, true, &pairs) && parse_rounding(p, &target.rounding));
    bl_statements sums = {0};
    BL_EACH (pair, pairs) {
        bl_statement sum = {BL_STATEMENT_COMPUTE, verb->position, pair->value};
        target.reference = pair->target;
        BL_PUSH(p->arena, sum.targets, target);
        BL_TRY(check_field_target(p, &target) && bl_parse_emit(p, &sums, sum));
    }

    /* In a chain the phrases lie one level deeper for each pair (I1). */
    bl_statement phrases = {BL_STATEMENT_COMPUTE, verb->position};
    p->depth += (unsigned)pairs.count;
    BL_TRY(bl_parse_handlers(p, verb, adds ? "END-ADD" : "END-SUBTRACT", &phrases));
    p->depth -= (unsigned)pairs.count;
    if (phrases.has_handler) return chain_pairs(p, sums, &phrases, p->spent - spent, out);
    append(p, out, sums, 0);
    append(p, out, phrases.otherwise, 0);
    return true;
}

bool bl_parse_add(bl_parser *p, const bl_token *verb, bl_statements *out) {
    if (bl_parse_accept(p, "CORRESPONDING|CORR")) return parse_corresponding(p, verb, BL_EXPRESSION_ADD, out);
    bl_statement statement = {BL_STATEMENT_COMPUTE, verb->position};
    BL_TRY(parse_sum(p, &statement.value));
    if (bl_parse_accept(p, "GIVING"))
        BL_TRY(parse_targets(p, BL_EXPRESSION_FIELD, &statement));
    else
        BL_TRY(bl_parse_expect(p, "TO") && parse_results(p, BL_EXPRESSION_ADD, &statement));
    return finish(p, verb, "END-ADD", statement, out);
}

bool bl_parse_subtract(bl_parser *p, const bl_token *verb, bl_statements *out) {
    if (bl_parse_accept(p, "CORRESPONDING|CORR"))
        return parse_corresponding(p, verb, BL_EXPRESSION_SUBTRACT, out);
    bl_statement statement = {BL_STATEMENT_COMPUTE, verb->position};
    BL_TRY(parse_sum(p, &statement.value) && bl_parse_expect(p, "FROM"));
    return parse_results(p, BL_EXPRESSION_SUBTRACT, &statement) &&
           finish(p, verb, "END-SUBTRACT", statement, out);
}

static bool refuse_constant_target(bl_parser *p, const char *example) {
    const bl_token *token = p->tokens.next;
    if (!bl_literal_is_next(&p->tokens) || giving_follows(p)) return true;
    bl_fail_at(p->error, token->position, "the result would go to this literal");
    return bl_fail_hint(p->error, "The second operand takes the result: write %s, or add GIVING.", example);
}

bool bl_parse_multiply(bl_parser *p, const bl_token *verb, bl_statements *out) {
    bl_statement statement = {BL_STATEMENT_COMPUTE, verb->position};
    BL_TRY(parse_number(p, &statement.value) && bl_parse_expect(p, "BY"));
    BL_TRY(refuse_constant_target(p, "MULTIPLY 2 BY A"));
    return parse_results(p, BL_EXPRESSION_MULTIPLY, &statement) &&
           finish(p, verb, "END-MULTIPLY", statement, out);
}

static bool parse_divide_by(bl_parser *p, bl_statement *statement) {
    const bl_expression *divisor = NULL;
    BL_TRY(bl_parse_operand(p, &divisor));
    BL_TRY(bl_node_operation(p, BL_EXPRESSION_DIVIDE, statement->position, statement->value, divisor,
                             &statement->value));
    if (bl_parse_accept(p, "GIVING")) return parse_targets(p, BL_EXPRESSION_FIELD, statement);
    bl_parse_report_unexpected(p, "\"GIVING\"");
    return bl_fail_hint(p->error, "To divide a field in place, write DIVIDE 2 INTO A.");
}

static bool parse_remainder(bl_parser *p, bl_statement *statement) {
    const bl_token *word = bl_tokens_take(&p->tokens);
    if (statement->targets.count != 1 || statement->targets.items[0].operation != BL_EXPRESSION_FIELD)
        return bl_fail_at(p->error, word->position, "REMAINDER must follow GIVING and one field");
    bl_target *remainder = BL_NEW(p->arena, bl_target);
    statement->remainder = &remainder->reference;
    return bl_parse_target(p, false, remainder) && check_field_target(p, remainder);
}

bool bl_parse_divide(bl_parser *p, const bl_token *verb, bl_statements *out) {
    bl_statement statement = {BL_STATEMENT_COMPUTE, verb->position};
    BL_TRY(parse_number(p, &statement.value));
    if (bl_parse_accept(p, "BY"))
        BL_TRY(parse_divide_by(p, &statement));
    else if (bl_parse_accept(p, "INTO"))
        BL_TRY(bl_node_require_divisor(p, statement.value) && refuse_constant_target(p, "DIVIDE 2 INTO A") &&
               parse_results(p, BL_EXPRESSION_DIVIDE, &statement));
    else
        return bl_parse_unexpected(p, "INTO or BY");
    if (bl_parse_at(p, "REMAINDER")) BL_TRY(parse_remainder(p, &statement));
    return finish(p, verb, "END-DIVIDE", statement, out);
}

bool bl_parse_compute(bl_parser *p, const bl_token *verb, bl_statements *out) {
    bl_statement statement = {BL_STATEMENT_COMPUTE, verb->position};
    BL_TRY(parse_targets(p, BL_EXPRESSION_FIELD, &statement));
    BL_TRY(bl_parse_accept(p, "EQUAL|EQUALS") || bl_parse_expect(p, "="));
    BL_TRY(bl_parse_expression(p, &statement.value) && bl_node_require_number(p, statement.value));
    if (!bl_parse_at(p, "ROUNDED")) return finish(p, verb, "END-COMPUTE", statement, out);
    bl_fail_at(p->error, bl_parse_here(p), "ROUNDED belongs after the field that takes the result");
    return bl_fail_hint(p->error, "Write COMPUTE A ROUNDED = B / C.");
}
