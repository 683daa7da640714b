/* Conditions. COBOL lets a relation leave out its subject, or its subject and operator, and take those of the
 * relation before it: A > 1 AND < 5 OR = 8 OR 9. */
#include "engine/rules/parse/parser.h"

#define RELATION_WORDS "=|<|>|<=|>=|<>|EQUAL|EQUALS|LESS|GREATER"
#define CLASS_WORDS "NUMERIC|ALPHABETIC|ALPHABETIC-UPPER|ALPHABETIC-LOWER|POSITIVE|NEGATIVE"
#define ZERO_WORDS "ZERO|ZEROS|ZEROES"

typedef struct {
    bl_relation relation;
    bool is_negated;
} comparison;

/* What the next relation may leave out. */
typedef struct {
    const bl_expression *subject;
    bool has_operator;
    comparison how;
} implied;

static const struct {
    const char *words;
    comparison how;
} OPERATORS[] = {
    {"=|EQUAL|EQUALS", {BL_EQUAL, false}},
    {"<|LESS", {BL_LESS, false}},
    {">|GREATER", {BL_GREATER, false}},
    {"<>", {BL_EQUAL, true}},
    {">=", {BL_LESS, true}},
    {"<=", {BL_GREATER, true}},
};

static const char *const CLASSES[] = {
    [BL_NUMERIC] = "NUMERIC",
    [BL_ALPHABETIC] = "ALPHABETIC",
    [BL_ALPHABETIC_UPPER] = "ALPHABETIC-UPPER",
    [BL_ALPHABETIC_LOWER] = "ALPHABETIC-LOWER",
};

static const bl_condition *make(bl_parser *p, bl_condition condition) {
    return bl_arena_copy(p->arena, &condition, sizeof condition);
}

const bl_condition *bl_condition_true(bl_parser *p) {
    return make(p, (bl_condition){.kind = BL_CONDITION_TRUE});
}

void bl_condition_add(bl_parser *p, bl_condition *list, const bl_condition *part) {
    BL_PUSH(p->arena, list->parts, part);
}

const bl_condition *bl_condition_finish(bl_parser *p, bl_condition list) {
    if (list.parts.count == 0) return bl_condition_true(p);
    return list.parts.count == 1 ? list.parts.items[0] : make(p, list);
}

const bl_condition *bl_condition_not(bl_parser *p, const bl_condition *condition) {
    if (condition->kind == BL_CONDITION_NOT) return condition->parts.items[0];
    bl_condition negation = {.kind = BL_CONDITION_NOT};
    bl_condition_add(p, &negation, condition);
    return make(p, negation);
}

/* Whether `number` has characters to compare with `text`. */
static bool check_against_text(bl_parser *p, const bl_expression *number, const bl_expression *text,
                               bl_position position) {
    if (number->kind == BL_EXPRESSION_LITERAL) return true;
    if (bl_node_is_parameter(text)) return bl_node_require_number(p, text);
    if (number->kind == BL_EXPRESSION_FIELD) {
        const bool is_literal = text->kind == BL_EXPRESSION_LITERAL;
        if (is_literal && text->literal.repeats) return bl_move_check_repeated(p, text, &number->reference);
        if (bl_node_is_whole(number) ||
            (!is_literal && bl_reference_kind(&text->reference) == BL_FIELD_GROUP))
            return true;
    }
    bl_fail_at(p->error, position, "cannot compare %s with %s, which is text", bl_node_describe(p, number),
               bl_node_describe(p, text));
    return bl_fail_hint(p->error, "%s",
                        text->kind == BL_EXPRESSION_LITERAL
                            ? "Write a number, without quotes."
                            : "MOVE the text to a numeric working item first.");
}

static bool compare(bl_parser *p, const bl_expression *left, comparison how, const bl_expression *right,
                    const bl_condition **result) {
    const bool left_is_number = bl_expression_is_number(left);
    if (left_is_number != bl_expression_is_number(right))
        BL_TRY(check_against_text(p, left_is_number ? left : right, left_is_number ? right : left,
                                  right->position));
    *result =
        make(p, (bl_condition){BL_CONDITION_COMPARE, .left = left, .right = right, .relation = how.relation});
    if (how.is_negated) *result = bl_condition_not(p, *result);
    return bl_parse_spend(p, 1 + bl_node_size(left) + bl_node_size(right), right->position);
}

bool bl_condition_among(bl_parser *p, const bl_expression *subject, const bl_expression *low,
                        const bl_expression *high, const bl_condition **result) {
    if (!high) return compare(p, subject, (comparison){BL_EQUAL, false}, low, result);
    bl_condition both = {.kind = BL_CONDITION_AND};
    BL_TRY(compare(p, subject, (comparison){BL_LESS, true}, low, result));
    bl_condition_add(p, &both, *result);
    BL_TRY(compare(p, subject, (comparison){BL_GREATER, true}, high, result));
    bl_condition_add(p, &both, *result);
    *result = bl_condition_finish(p, both);
    return true;
}

/* A value from the copybook, placed where the rules use it. */
static const bl_expression *value_at(bl_parser *p, bl_literal literal, bl_position position) {
    literal.position = position;
    return bl_node_literal(p, literal);
}

static bool parse_condition_name(bl_parser *p, const bl_condition **result) {
    const bl_position position = bl_parse_here(p);
    const bl_symbol *symbol = NULL;
    bl_reference reference;
    BL_TRY(bl_parse_name(p, (bl_wanted){"a condition name", BL_SYMBOL_CONDITION}, &symbol));
    BL_TRY(bl_parse_reference(p, symbol, position, &reference));
    const bl_expression *subject = bl_node_field(p, reference);
    bl_condition any = {.kind = BL_CONDITION_OR};
    BL_EACH (value, symbol->condition->values) {
        const bl_expression *high = value->is_range ? value_at(p, value->high, position) : NULL;
        BL_TRY(bl_condition_among(p, subject, value_at(p, value->low, position), high, result));
        bl_condition_add(p, &any, *result);
    }
    *result = bl_condition_finish(p, any);
    return true;
}

/* Whether [IS] [NOT] and one of `words` start at `token`. */
static bool test_starts(const bl_token *token, const char *words) {
    token += bl_token_is(token, "IS");
    token += bl_token_is(token, "NOT");
    return bl_token_is(token, words);
}

/* Takes [IS] [NOT], and tells whether there was a NOT. */
static bool take_negation(bl_parser *p) {
    bl_parse_accept(p, "IS");
    return bl_parse_accept(p, "NOT");
}

static bool parse_presence(bl_parser *p, const bl_condition **result) {
    const bl_position position = bl_parse_here(p);
    const bl_wanted wanted = {"a file", BL_SYMBOL_AREA | BL_SYMBOL_RECORD,
                              1U << BL_AREA_MASTER | 1U << BL_AREA_LOOKUP};
    const bl_symbol *symbol = NULL;
    BL_TRY(bl_parse_name(p, wanted, &symbol));
    if (!(wanted.roles >> p->scope->areas.items[symbol->index].role & 1)) {
        bl_fail_at(p->error, position, "\"%s\" is always present", symbol->name);
        return bl_fail_hint(p->error, "Only the master and a lookup's record can be absent.");
    }
    *result = make(p, (bl_condition){BL_CONDITION_PRESENT, .area = symbol->index});
    if (take_negation(p)) *result = bl_condition_not(p, *result);
    bl_tokens_take(&p->tokens);
    return bl_parse_spend(p, 1, position);
}

static bool parse_class(bl_parser *p, const bl_expression *subject, const bl_condition **result) {
    const bl_token *word = bl_tokens_take(&p->tokens);
    if (bl_token_is(word, ZERO_WORDS))
        return bl_condition_among(p, subject, bl_node_figurative(p, '0', word->position), NULL, result);
    if (bl_token_is(word, "POSITIVE|NEGATIVE")) {
        const comparison sign = {bl_token_is(word, "POSITIVE") ? BL_GREATER : BL_LESS, false};
        return bl_node_require_number(p, subject) &&
               compare(p, subject, sign, bl_node_integer(p, 0, word->position), result);
    }
    bl_class tested = BL_NUMERIC;
    while (tested < BL_ALPHABETIC_LOWER && !bl_token_is(word, CLASSES[tested]))
        tested++;
    if (subject->kind != BL_EXPRESSION_FIELD || (tested != BL_NUMERIC && bl_expression_is_number(subject))) {
        bl_fail_at(p->error, word->position, "%s cannot be tested for %s", bl_node_describe(p, subject),
                   CLASSES[tested]);
        return bl_fail_hint(p->error, "This test takes a %s.", tested == BL_NUMERIC ? "field" : "text field");
    }
    *result = make(p, (bl_condition){BL_CONDITION_CLASS, .left = subject, .class = tested});
    return bl_parse_spend(p, 1 + bl_node_size(subject), word->position);
}

static bool parse_operator(bl_parser *p, comparison *result) {
    const bl_token *token = bl_tokens_take(&p->tokens);
    for (size_t i = 0; i < BL_COUNT(OPERATORS); i++)
        if (bl_token_is(token, OPERATORS[i].words)) *result = OPERATORS[i].how;
    if (token->kind == BL_TOKEN_SYMBOL && bl_parse_at(p, "=|<|>")) {
        bl_fail_at(p->error, token->position, "\"%s%s\" is not a comparison", token->text,
                   p->tokens.next->text);
        return bl_fail_hint(p->error, "Write one of =, <>, <, >, <= and >=.");
    }
    bl_parse_accept(p, result->relation == BL_EQUAL ? "TO" : "THAN");
    if (result->relation != BL_EQUAL && !result->is_negated && bl_parse_at(p, "OR") &&
        bl_token_is(bl_parse_peek(p, 1), "EQUAL|=")) {
        p->tokens.next += 2;
        bl_parse_accept(p, "TO");
        *result = (comparison){result->relation == BL_LESS ? BL_GREATER : BL_LESS, true};
    }
    return true;
}

static bool parse_list(bl_parser *p, bl_condition_kind kind, implied *last, const bl_condition **result);

static bool parse_group(bl_parser *p, implied *last, const bl_condition **result) {
    const bl_token *open = bl_tokens_take(&p->tokens);
    BL_TRY(bl_parse_enter(p) && parse_list(p, BL_CONDITION_OR, last, result));
    bl_parse_leave(p);
    return bl_parse_close(p, open);
}

/* As in A = (1 OR 2). */
static bool objects_are_next(const bl_parser *p) {
    if (!bl_parse_at(p, "(")) return false;
    for (const bl_token *token = bl_parse_closer(p->tokens.next); token > p->tokens.next; token--)
        if (bl_token_is(token, "AND|OR")) return true;
    return false;
}

/* What follows the subject: a relation, a class or a sign. */
static bool parse_test(bl_parser *p, implied *last, const bl_condition **result) {
    const bool is_negated = take_negation(p);
    last->has_operator = bl_parse_at(p, RELATION_WORDS);
    if (!last->has_operator) {
        BL_TRY(parse_class(p, last->subject, result));
        if (is_negated) *result = bl_condition_not(p, *result);
        return true;
    }
    BL_TRY(parse_operator(p, &last->how));
    last->how.is_negated ^= is_negated;
    if (objects_are_next(p)) return parse_group(p, last, result);
    const bl_expression *object = NULL;
    return bl_parse_expression(p, &object) && compare(p, last->subject, last->how, object, result);
}

static bool any_test_starts(const bl_token *token) {
    return test_starts(token, RELATION_WORDS "|" CLASS_WORDS "|" ZERO_WORDS);
}

/* Parentheses hold arithmetic, not a condition, if what follows them goes on with their value. */
static bool group_is_next(const bl_parser *p) {
    if (!bl_parse_at(p, "(")) return false;
    const bl_token *closer = bl_parse_closer(p->tokens.next);
    return closer->kind == BL_TOKEN_END ||
           !(bl_token_is(closer + 1, "+|-|*|/|**") || any_test_starts(closer + 1));
}

bool bl_parse_partial_is_next(const bl_parser *p) {
    return test_starts(p->tokens.next, RELATION_WORDS "|" CLASS_WORDS) ||
           (bl_parse_at(p, "IS") && any_test_starts(p->tokens.next));
}

static bool parse_simple(bl_parser *p, implied *last, const bl_condition **result) {
    if (group_is_next(p)) return parse_group(p, last, result);
    const bool is_presence =
        p->tokens.next->kind == BL_TOKEN_WORD && test_starts(p->tokens.next + 1, "PRESENT");
    if (is_presence || bl_parse_condition_name_is_next(p)) {
        *last = (implied){0};
        return is_presence ? parse_presence(p, result) : parse_condition_name(p, result);
    }
    if (last->subject && bl_parse_partial_is_next(p)) return parse_test(p, last, result);

    const bl_expression *value = NULL;
    BL_TRY(bl_parse_expression(p, &value));
    if (any_test_starts(p->tokens.next)) {
        last->subject = value;
        return parse_test(p, last, result);
    }
    if (last->has_operator) return compare(p, last->subject, last->how, value, result);
    /* As in A IS POSITIVE OR ZERO. */
    if (last->subject && value->kind == BL_EXPRESSION_LITERAL && value->literal.is_number &&
        value->literal.repeats)
        return bl_condition_among(p, last->subject, value, NULL, result);
    take_negation(p);
    return bl_parse_unexpected(p, "a comparison such as = or >");
}

static bool parse_negated(bl_parser *p, implied *last, const bl_condition **result) {
    bool is_negated = false;
    /* The NOT of "AND NOT < 5" is part of the operator, which later relations may take. */
    while (!(last->subject && bl_parse_partial_is_next(p)) && bl_parse_accept(p, "NOT"))
        is_negated = !is_negated;
    BL_TRY(parse_simple(p, last, result));
    if (is_negated) *result = bl_condition_not(p, *result);
    return true;
}

/* An OR of ANDs, or one AND. */
static bool parse_list(bl_parser *p, bl_condition_kind kind, implied *last, const bl_condition **result) {
    const bool is_or = kind == BL_CONDITION_OR;
    bl_condition list = {.kind = kind};
    do {
        BL_TRY(is_or ? parse_list(p, BL_CONDITION_AND, last, result) : parse_negated(p, last, result));
        bl_condition_add(p, &list, *result);
    } while (bl_parse_accept(p, is_or ? "OR" : "AND"));
    *result = bl_condition_finish(p, list);
    return true;
}

bool bl_parse_partial(bl_parser *p, const bl_expression *subject, const bl_condition **result) {
    return parse_list(p, BL_CONDITION_OR, &(implied){.subject = subject}, result);
}

bool bl_parse_condition(bl_parser *p, const bl_condition **result) {
    return bl_parse_partial(p, NULL, result);
}

bool bl_parse_condition_is_next(bl_parser *p) {
    const bl_token *start = p->tokens.next;
    while (bl_parse_at(p, "("))
        bl_tokens_take(&p->tokens);
    const bool is_named = bl_parse_condition_name_is_next(p);
    p->tokens.next = start;
    for (const bl_token *token = start; token->kind != BL_TOKEN_END && !bl_token_is(token, "ALSO|WHEN|.");
         token++) {
        if (bl_token_is(token, "IS|NOT|PRESENT|" RELATION_WORDS "|" CLASS_WORDS)) return true;
        if (token > start && bl_token_is(token, ZERO_WORDS) && !bl_token_is(token - 1, "(|+|-|*|/|**"))
            return true;
    }
    return is_named;
}
