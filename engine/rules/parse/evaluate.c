/* EVALUATE becomes an IF with a branch for each run of WHENs. Conditions change nothing, so it makes no
 * difference that each branch works out the subjects again. */
#include "engine/rules/parse/parser.h"

/* One of the two is set. TRUE and FALSE are conditions. */
typedef struct {
    const bl_expression *value;
    const bl_condition *truth;
    size_t truth_size; /* In nodes. */
} subject;

typedef BL_VECTOR(subject) subject_list;

static bool parse_truth(bl_parser *p, const bl_condition **result) {
    if (!bl_parse_at(p, "TRUE|FALSE")) return bl_parse_condition(p, result);
    *result = bl_condition_true(p);
    if (bl_token_is(bl_tokens_take(&p->tokens), "FALSE")) *result = bl_condition_not(p, *result);
    return true;
}

static bool parse_subject(bl_parser *p, subject *result) {
    *result = (subject){0};
    if (!bl_parse_at(p, "TRUE|FALSE") && !bl_parse_condition_is_next(p))
        return bl_parse_expression(p, &result->value);
    const size_t spent = p->spent;
    BL_TRY(parse_truth(p, &result->truth));
    result->truth_size = p->spent - spent;
    return true;
}

static bool is_constant(const bl_condition *condition) {
    return (condition->kind == BL_CONDITION_NOT ? condition->parts.items[0] : condition)->kind ==
           BL_CONDITION_TRUE;
}

static const bl_condition *join(bl_parser *p, bl_condition_kind kind, const bl_condition *a,
                                const bl_condition *b) {
    bl_condition list = {.kind = kind};
    bl_condition_add(p, &list, a);
    bl_condition_add(p, &list, b);
    return bl_condition_finish(p, list);
}

/* Both hold, or neither does. */
static const bl_condition *agree(bl_parser *p, const bl_condition *a, const bl_condition *b) {
    if (is_constant(a)) return a->kind == BL_CONDITION_TRUE ? b : bl_condition_not(p, b);
    if (is_constant(b)) return agree(p, b, a);
    return join(p, BL_CONDITION_OR, join(p, BL_CONDITION_AND, a, b),
                join(p, BL_CONDITION_AND, bl_condition_not(p, a), bl_condition_not(p, b)));
}

static bool parse_value_object(bl_parser *p, const bl_expression *value, const bl_condition **result) {
    if (bl_parse_partial_is_next(p)) return bl_parse_partial(p, value, result);
    const bool is_negated = bl_parse_accept(p, "NOT");
    const bl_expression *low = NULL, *high = NULL;
    BL_TRY(bl_parse_expression(p, &low));
    if (bl_parse_accept(p, "THRU|THROUGH")) BL_TRY(bl_parse_expression(p, &high));
    if (bl_parse_partial_is_next(p)) {
        bl_fail_at(p->error, bl_parse_here(p), "this WHEN has a condition, but its EVALUATE has a value");
        return bl_fail_hint(p->error, "Write EVALUATE TRUE, or leave out the subject here: WHEN > 5.");
    }
    if (bl_parse_at(p, "OR") || bl_literal_is_next(&p->tokens)) {
        bl_parse_report_unexpected(p, "a statement");
        return bl_fail_hint(p->error, "For several values, repeat the word: WHEN 1 WHEN 2.");
    }
    BL_TRY(bl_condition_among(p, value, low, high, result));
    if (is_negated) *result = bl_condition_not(p, *result);
    return true;
}

static bool parse_object(bl_parser *p, const subject *of, const bl_condition **result) {
    if (of->value) return parse_value_object(p, of->value, result);
    const bl_position position = bl_parse_here(p);
    BL_TRY(parse_truth(p, result));
    *result = agree(p, of->truth, *result);
    return bl_parse_spend(p, 1 + 2 * of->truth_size, position);
}

static bool parse_when(bl_parser *p, const bl_token *when, subject_list subjects,
                       const bl_condition **result) {
    bl_condition all = {.kind = BL_CONDITION_AND};
    size_t count = 0;
    for (; count < subjects.count && (count == 0 || bl_parse_accept(p, "ALSO")); count++) {
        if (bl_parse_accept(p, "ANY")) continue;
        BL_TRY(parse_object(p, &subjects.items[count], result));
        bl_condition_add(p, &all, *result);
    }
    *result = bl_condition_finish(p, all);
    if (count == subjects.count && !bl_parse_at(p, "ALSO")) return true;
    bl_fail_at(p->error, when->position, "this WHEN needs %zu part%s, one for each subject of its EVALUATE",
               subjects.count, subjects.count == 1 ? "" : "s");
    return bl_fail_hint(p->error, "Separate them with ALSO; ANY matches every value.");
}

static bool parse_other(bl_parser *p, const bl_token *verb, bl_statements *body) {
    BL_TRY(bl_parse_body(p, body));
    if (!bl_parse_at(p, "WHEN")) return true;
    bl_fail_at(p->error, bl_parse_here(p), "this WHEN follows the WHEN OTHER of the EVALUATE at line %u",
               verb->position.line);
    return bl_fail_hint(p->error,
                        "Put WHEN OTHER last, or if this WHEN belongs to an outer EVALUATE, end the "
                        "inner one with END-EVALUATE.");
}

bool bl_parse_evaluate(bl_parser *p, const bl_token *verb, bl_statements *out) {
    subject_list subjects = {0};
    do {
        subject next;
        BL_TRY(parse_subject(p, &next));
        BL_PUSH(&p->scratch, subjects, next);
    } while (bl_parse_accept(p, "ALSO"));
    if (!bl_parse_at(p, "WHEN")) return bl_parse_unexpected(p, "\"WHEN\"");

    bl_statement statement = {BL_STATEMENT_IF, verb->position};
    bl_condition stacked = {.kind = BL_CONDITION_OR};
    while (bl_parse_at(p, "WHEN")) {
        const bl_token *when = bl_tokens_take(&p->tokens);
        /* WHENs that are stacked on WHEN OTHER need no test. */
        if (bl_parse_accept(p, "OTHER")) {
            BL_TRY(parse_other(p, verb, &statement.otherwise));
            break;
        }
        bl_branch branch = {0};
        BL_TRY(parse_when(p, when, subjects, &branch.condition));
        bl_condition_add(p, &stacked, branch.condition);
        if (bl_parse_at(p, "WHEN")) continue;
        branch.condition = bl_condition_finish(p, stacked);
        stacked = (bl_condition){.kind = BL_CONDITION_OR};
        BL_TRY(bl_parse_body(p, &branch.body));
        BL_PUSH(p->arena, statement.branches, branch);
    }
    bl_parse_terminator(p, verb, "END-EVALUATE");
    if (statement.branches.count > 0) return bl_parse_emit(p, out, statement);
    BL_EACH (always, statement.otherwise) {
        BL_PUSH(p->arena, *out, *always);
    }
    return true;
}
