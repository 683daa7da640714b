/* Operands and arithmetic expressions. */
#include "engine/rules/parse/parser.h"

static const bl_wanted VALUE = {"a value", BL_SYMBOLS_OF_DATA, .may_be_text = true};

static const struct {
    const char *name;
    bl_expression_kind kind;
    size_t arguments;
} FUNCTIONS[] = {
    {"ABS", BL_EXPRESSION_ABS, 1},
    {"INTEGER", BL_EXPRESSION_INTEGER, 1},
    {"INTEGER-PART", BL_EXPRESSION_INTEGER_PART, 1},
    {"MOD", BL_EXPRESSION_MOD, 2},
    {"REM", BL_EXPRESSION_REM, 2},
};

/* All associate to the left, as in COBOL. */
static const struct {
    const char *symbol;
    bl_expression_kind kind;
    int precedence;
} OPERATORS[] = {
    {"+", BL_EXPRESSION_ADD, 0},    {"-", BL_EXPRESSION_SUBTRACT, 0}, {"*", BL_EXPRESSION_MULTIPLY, 1},
    {"/", BL_EXPRESSION_DIVIDE, 1}, {"**", BL_EXPRESSION_POWER, 2},
};

static bool parse_literal(bl_parser *p, const bl_expression **result) {
    bl_literal literal;
    const bl_token *last = bl_parse_peek(p, bl_parse_at(p, "ALL"));
    const bl_encoding *encoding =
        bl_scope_encoding_for(p->scope, last->kind == BL_TOKEN_TEXT ? last->text : NULL);
    BL_TRY(bl_literal_parse(p->arena, &p->tokens, encoding, &literal));
    *result = bl_node_literal(p, literal);
    return true;
}

static bool parse_named(bl_parser *p, const bl_symbol *symbol, bl_position position,
                        const bl_expression **result) {
    if (symbol->kind == BL_SYMBOL_PARAMETER)
        return bl_node_parameter(p, &p->scope->parameters.items[symbol->index], position, result);
    if (symbol->kind == BL_SYMBOL_TOTAL && p->is_check) {
        *result = bl_node_figure(p, (bl_figure){.kind = BL_FIGURE_TOTAL, .index = symbol->index}, position);
        return true;
    }
    if (symbol->kind == BL_SYMBOL_TOTAL) {
        bl_fail_at(p->error, position, "total \"%s\" can only be read in checks", symbol->name);
        bl_error_detail(p->error,
                        "Keys are processed in parallel, so a total has no value until the step ends.");
        return bl_fail_hint(p->error, "For a sum over one key's transactions, use a working item.");
    }
    if (symbol->kind == BL_SYMBOL_CONDITION) {
        bl_fail_at(p->error, position, "\"%s\" is a condition name, not a value", symbol->name);
        return bl_fail_hint(p->error, "Test it alone: IF %s, or WHEN %s under EVALUATE TRUE.", symbol->name,
                            symbol->name);
    }
    bl_reference reference;
    BL_TRY(bl_parse_reference(p, symbol, position, &reference));
    *result = bl_node_field(p, reference);
    return true;
}

static bool refuse_varying_length(bl_parser *p, const bl_reference *group, const bl_field *table,
                                  bl_position position) {
    bl_fail_at(p->error, position, "cannot tell the length of %s", bl_reference_describe(p, group));
    bl_error_detail(p->error, "It varies with table \"%s\".", bl_field_name(table));
    return bl_fail_hint(p->error, "COMPUTE it from \"%s\" and LENGTH OF an entry.",
                        bl_field_name(table->depending));
}

/* Takes the entries that are not in use off `size`. */
static bool measure_in_use(bl_parser *p, const bl_reference *group, bl_position position,
                           const bl_expression **size) {
    const bl_field *table = bl_field_varying_end(group->field), *around[BL_DIMENSIONS_MAX];
    BL_EACH (child, group->field->children)
        for (const bl_field *inner = *child; inner; inner = bl_field_next(*child, inner))
            if (inner->depending && inner != table) return refuse_varying_length(p, group, inner, position);
    if (!table) return true;
    if (bl_field_tables(table->depending, around) > 0 && !group->subscripts[0])
        return refuse_varying_length(p, group, table, position);
    bl_reference counter = *group;
    counter.field = table->depending;
    counter.position = position;
    const uint32_t fixed_bytes = group->field->size - (uint32_t)bl_field_extent(table);
    return bl_node_operation(p, BL_EXPRESSION_MULTIPLY, position, bl_node_field(p, counter),
                             bl_node_integer(p, table->size, position), size) &&
           bl_node_operation(p, BL_EXPRESSION_ADD, position, *size, bl_node_integer(p, fixed_bytes, position),
                             size);
}

static bool parse_length(bl_parser *p, bl_position position, const bl_expression **result) {
    const bl_expression *item = NULL;
    if (bl_literal_is_next(&p->tokens)) {
        BL_TRY(parse_literal(p, &item));
    } else {
        const bl_position name_position = bl_parse_here(p);
        const bl_symbol *symbol = NULL;
        BL_TRY(bl_parse_name(p, (bl_wanted){"a field", BL_SYMBOLS_OF_BYTES | BL_SYMBOL_PARAMETER}, &symbol));
        /* All entries of a table are as long, so it needs no subscripts. */
        if (symbol->field && !bl_parse_at(p, "("))
            item = bl_node_field(p, (bl_reference){.area = symbol->index, .field = symbol->field});
        else
            BL_TRY(parse_named(p, symbol, name_position, &item));
    }
    if (item->kind == BL_EXPRESSION_LITERAL) {
        *result = bl_node_integer(p, item->literal.size, position);
        return true;
    }
    const bl_reference *reference = &item->reference;
    const bl_expression *size = bl_node_integer(p, reference->field->size, position);
    *result = reference->length ? reference->length : size;
    if (!reference->start) return measure_in_use(p, reference, position, result);
    if (reference->length) return true;
    if (reference->start->kind != BL_EXPRESSION_LITERAL)
        return bl_node_operation(p, BL_EXPRESSION_SUBTRACT, position,
                                 bl_node_integer(p, reference->field->size + 1, position), reference->start,
                                 result);
    *result = bl_node_integer(
        p, reference->field->size + 1 - (uint32_t)reference->start->literal.number.units, position);
    return true;
}

static bool parse_arguments(bl_parser *p, size_t function, bl_position position,
                            const bl_expression **result) {
    const bl_token *open = p->tokens.next;
    const bl_expression *arguments[2] = {NULL, NULL};
    const size_t wanted = FUNCTIONS[function].arguments;
    BL_TRY(bl_parse_expect(p, "(") && bl_parse_list_item(p, &arguments[0]));
    if (wanted == 2 && !bl_parse_at(p, ")")) BL_TRY(bl_parse_list_item(p, &arguments[1]));
    if ((wanted == 2 && !arguments[1]) || bl_parse_operand_is_next(p)) {
        bl_fail_at(p->error, position, "FUNCTION %s takes %s", FUNCTIONS[function].name,
                   wanted == 1 ? "one argument" : "two arguments");
        if (wanted == 2 && !arguments[1] && arguments[0]->kind == BL_EXPRESSION_SUBTRACT)
            bl_error_hint(p->error, "A comma is only a space: write (-B) for an argument with a sign.");
        return false;
    }
    BL_TRY(bl_parse_close(p, open));
    return bl_node_operation(p, FUNCTIONS[function].kind, position, arguments[0], arguments[1], result);
}

static bool parse_function(bl_parser *p, bl_position position, const bl_expression **result) {
    if (p->tokens.next->kind != BL_TOKEN_WORD) return bl_parse_unexpected(p, "the name of a function");
    const bl_token *name = bl_tokens_take(&p->tokens);
    for (size_t i = 0; i < BL_COUNT(FUNCTIONS); i++)
        if (bl_token_is(name, FUNCTIONS[i].name)) return parse_arguments(p, i, position, result);
    if (bl_token_is(name, "LENGTH"))
        return bl_parse_expect(p, "(") && parse_length(p, position, result) && bl_parse_close(p, name + 1);
    bl_fail_at(p->error, name->position, "FUNCTION %s is not supported in this version", name->text);
    return bl_fail_hint(p->error, "The functions are ABS, INTEGER, INTEGER-PART, LENGTH, MOD and REM.");
}

static bool check_summed(bl_parser *p, const bl_field *field, bl_position position) {
    const bl_field *tables[BL_DIMENSIONS_MAX];
    if (field->kind != BL_FIELD_NUMBER)
        return bl_fail_at(p->error, position, "SUM takes a numeric field, and \"%s\" is not one",
                          field->name);
    if (bl_field_tables(field, tables) == 0) return true;
    bl_fail_at(p->error, position, "SUM cannot take \"%s\", which is in a table", field->name);
    return bl_fail_hint(p->error, "Add its entries to a total in the rules, and check that.");
}

static bool parse_figure(bl_parser *p, const bl_expression **result) {
    const bl_token *word = bl_tokens_take(&p->tokens), *open = bl_tokens_take(&p->tokens);
    if (!p->is_check) {
        bl_fail_at(p->error, word->position, "%s(...) can only be used in checks", word->text);
        return bl_fail_hint(p->error, "It covers a whole file, so it has no value until the step ends.");
    }
    const bool is_sum = bl_token_is(word, "SUM");
    const bl_wanted wanted = is_sum ? (bl_wanted){"a field of a file", BL_SYMBOL_FILE_FIELD}
                                    : (bl_wanted){"a file", BL_SYMBOL_FILE};
    const bl_symbol *symbol = NULL;
    BL_TRY(bl_parse_name(p, wanted, &symbol));
    if (is_sum) BL_TRY(check_summed(p, symbol->field, open[1].position));
    const bl_figure figure = {is_sum ? BL_FIGURE_SUM : BL_FIGURE_COUNT, symbol->index, symbol->field};
    *result = bl_node_figure(p, figure, word->position);
    return bl_parse_close(p, open);
}

bool bl_parse_operand_is_next(const bl_parser *p) {
    return bl_literal_is_next(&p->tokens) || bl_parse_at(p, "FUNCTION") ||
           bl_parse_is_name(p, p->tokens.next);
}

/* A field may be called LENGTH, as in LENGTH OF TRANS. */
static bool length_is_next(bl_parser *p) {
    const bl_token *word = p->tokens.next;
    if (!bl_token_is(word, "LENGTH") || !bl_token_is(word + 1, "OF")) return false;
    const bl_symbol *symbol = NULL;
    const bool is_field = bl_parse_knows(p, word->text, BL_SYMBOL_FIELD) && bl_parse_name(p, VALUE, &symbol);
    p->tokens.next = word;
    return !is_field;
}

bool bl_parse_operand(bl_parser *p, const bl_expression **result) {
    const bl_token *token = p->tokens.next;
    if (bl_literal_is_next(&p->tokens)) return parse_literal(p, result);
    if (bl_parse_accept(p, "FUNCTION")) return parse_function(p, token->position, result);
    if (length_is_next(p)) {
        p->tokens.next += 2;
        return parse_length(p, token->position, result);
    }
    if (token->kind == BL_TOKEN_WORD && bl_token_is(token + 1, "(")) {
        const bool is_known = bl_parse_knows(p, token->text, BL_SYMBOLS_OF_DATA);
        if (bl_token_is(token, "SUM|COUNT") && (p->is_check || !is_known)) return parse_figure(p, result);
        for (size_t i = 0; !is_known && i < BL_COUNT(FUNCTIONS); i++) {
            if (!bl_token_is(token, FUNCTIONS[i].name)) continue;
            bl_fail_at(p->error, token->position, "unknown name \"%s\"", token->text);
            return bl_fail_hint(p->error, "Write FUNCTION %s(...).", FUNCTIONS[i].name);
        }
    }
    const bl_symbol *symbol = NULL;
    return bl_parse_name(p, VALUE, &symbol) && parse_named(p, symbol, token->position, result);
}

bool bl_parse_plain_operand(bl_parser *p, const char *what, const bl_expression **result) {
    const bl_token *token = p->tokens.next;
    const bool is_known = token->kind == BL_TOKEN_WORD && bl_parse_knows(p, token->text, BL_SYMBOLS_OF_DATA);
    if (!bl_parse_operand_is_next(p) && !is_known) return bl_parse_unexpected(p, what);
    BL_TRY(bl_parse_operand(p, result));
    if ((*result)->kind == BL_EXPRESSION_LITERAL || (*result)->kind == BL_EXPRESSION_FIELD) return true;
    bl_fail_at(p->error, token->position, "%s must be a literal, a parameter or a field", what);
    return bl_fail_hint(p->error, "COMPUTE it in a working item first.");
}

/* A sign binds tighter than any operator: - A ** 2 is positive. */
static bool parse_signed(bl_parser *p, const bl_expression **result) {
    const bl_token *token = p->tokens.next;
    if (bl_parse_accept(p, "(")) return bl_parse_expression(p, result) && bl_parse_close(p, token);
    if (!bl_parse_accept(p, "+|-")) return bl_parse_operand(p, result);
    BL_TRY(bl_parse_enter(p) && parse_signed(p, result));
    bl_parse_leave(p);
    if (bl_token_is(token, "+")) return bl_node_require_number(p, *result);
    return bl_node_operation(p, BL_EXPRESSION_SUBTRACT, token->position,
                             bl_node_integer(p, 0, token->position), *result, result);
}

static bool parse_operations(bl_parser *p, int least_precedence, const bl_expression **result) {
    BL_TRY(parse_signed(p, result));
    for (;;) {
        size_t i = 0;
        while (i < BL_COUNT(OPERATORS) && !bl_parse_at(p, OPERATORS[i].symbol))
            i++;
        if (i == BL_COUNT(OPERATORS) || OPERATORS[i].precedence < least_precedence) return true;
        const bl_position position = bl_tokens_take(&p->tokens)->position;
        const bl_expression *right = NULL;
        BL_TRY(parse_operations(p, OPERATORS[i].precedence + 1, &right));
        BL_TRY(bl_node_operation(p, OPERATORS[i].kind, position, *result, right, result));
    }
}

bool bl_parse_expression(bl_parser *p, const bl_expression **result) {
    BL_TRY(bl_parse_enter(p) && parse_operations(p, 0, result));
    bl_parse_leave(p);
    return true;
}

bool bl_parse_list_item(bl_parser *p, const bl_expression **result) {
    const bool was_in_list = p->in_list;
    p->in_list = true;
    BL_TRY(bl_parse_expression(p, result));
    p->in_list = was_in_list;
    return true;
}
