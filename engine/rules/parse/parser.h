/* What the files of the rule parser share. It descends recursively and stops at the first mistake.
 * I1: every path of recursion passes bl_parse_enter, and no operation is deeper than BL_NESTING_MAX, so the
 *     parser and whatever walks its tree use a bounded stack.
 * I2: a node is charged to bl_parse_spend each time it is used, so a walk that enters shared nodes again and
 *     again is bounded too.
 * I3: every expression comes from nodes.c, which keeps its depth and size beside it. */
#pragma once

#include "engine/rules/parse.h"

enum {
    BL_NESTING_MAX = 200,
    BL_NODES_MAX = 500000, /* In one block or check. */
};

/* Bits, so that a place in the grammar can ask for several. */
typedef enum {
    BL_SYMBOL_AREA = 1 << 0,
    BL_SYMBOL_RECORD = 1 << 1, /* A field at level 01 of a file. */
    BL_SYMBOL_FIELD = 1 << 2,
    BL_SYMBOL_CONDITION = 1 << 3,
    BL_SYMBOL_TOTAL = 1 << 4,
    BL_SYMBOL_PARAMETER = 1 << 5,
    BL_SYMBOL_FILE = 1 << 6,       /* For COUNT. */
    BL_SYMBOL_FILE_FIELD = 1 << 7, /* For SUM. */
    BL_SYMBOL_CONSTANT = 1 << 8,

    BL_SYMBOLS_OF_BYTES = BL_SYMBOL_AREA | BL_SYMBOL_RECORD | BL_SYMBOL_FIELD,
    BL_SYMBOLS_IN_AREAS = BL_SYMBOLS_OF_BYTES | BL_SYMBOL_CONDITION,
    BL_SYMBOLS_OF_DATA = BL_SYMBOLS_IN_AREAS | BL_SYMBOL_TOTAL | BL_SYMBOL_PARAMETER,
} bl_symbol_kind;

/* One meaning of a name. */
typedef struct {
    const char *name;
    bl_symbol_kind kind;
    uint32_t index;        /* Among the scope's areas, totals, parameters or files. */
    bl_names owner;        /* The names of its area or file. */
    const bl_field *field; /* For a condition, the field that it tests. */
    const bl_condition_name *condition;
    const bl_named_constant *constant;
    size_t order; /* Of declaration. */
} bl_symbol;

typedef BL_VECTOR(bl_symbol) bl_symbols;

/* What a name must stand for in some place. */
typedef struct {
    const char *what; /* "a field" */
    unsigned kinds;
    unsigned roles;   /* Bits: of several meanings, one in an area with such a role wins. */
    bool may_be_text; /* A literal could stand here, so an unknown name may only lack its quotes. */
} bl_wanted;

typedef struct {
    bl_arena *arena;
    bl_arena scratch; /* For what the tree does not keep. */
    const bl_scope *scope;
    bool is_check;
    bl_rule_block block; /* Unless it is a check. */
    bl_remarks *remarks;
    bl_error *error;
    bl_symbols symbols; /* By name. */

    bl_tokens tokens;
    const bl_token *first;
    const bl_token *closing_period; /* The last one that ended an open statement. */
    unsigned depth;                 /* I1 */
    size_t spent;                   /* I2 */
    bool in_list;                   /* Of subscripts or arguments. */
} bl_parser;

/* A target that a CORRESPONDING phrase pairs with its source. */
typedef struct {
    const bl_expression *value;
    bl_reference target;
} bl_pair;

typedef BL_VECTOR(bl_pair) bl_pairs;

/* The token `count` after the next, or the end. */
BL_INLINE const bl_token *bl_parse_peek(const bl_parser *p, size_t count) {
    const bl_token *token = p->tokens.next;
    for (; count > 0 && token->kind != BL_TOKEN_END; count--)
        token++;
    return token;
}

BL_INLINE bool bl_parse_at(const bl_parser *p, const char *words) {
    return bl_token_is(p->tokens.next, words);
}

BL_INLINE bool bl_parse_accept(bl_parser *p, const char *words) {
    return bl_tokens_accept(&p->tokens, words);
}

BL_INLINE bl_position bl_parse_here(const bl_parser *p) {
    return p->tokens.next->position;
}

BL_INLINE bool bl_parse_in(const bl_parser *p, bl_rule_block block) {
    return !p->is_check && p->block == block;
}

/* parser.c */

bool bl_parse_enter(bl_parser *p);
void bl_parse_leave(bl_parser *p);
bool bl_parse_spend(bl_parser *p, size_t nodes, bl_position position);
void bl_parse_remark(bl_parser *p, bl_position position, const char *text);
/* The ")" that matches `open`, or the end. */
const bl_token *bl_parse_closer(const bl_token *open);
/* Takes the ")" that matches `open`. */
bool bl_parse_close(bl_parser *p, const bl_token *open);

/* slips.c: what an ordinary mistake was meant to be. */

#define bl_parse_unexpected(p, what) (bl_parse_report_unexpected(p, what), bl_failed())
void bl_parse_report_unexpected(bl_parser *p, const char *what);
bool bl_parse_expect(bl_parser *p, const char *word);
bool bl_parse_starts_line(const bl_parser *p, const bl_token *token);
/* Adds a hint and returns true if `token` is a habit from another language. */
bool bl_parse_hint_habit(bl_parser *p, const bl_token *token);
/* Adds to an error what the text at its position shows. */
void bl_parse_hint_source(const bl_source *source, bl_error *error);
/* Remarks on a statement that was left open by `verb` and so takes in lines indented as if it had ended. */
void bl_parse_remark_open(bl_parser *p, const bl_token *verb, const char *terminator);

/* names.c */

void bl_parse_index_names(bl_parser *p);
/* The part of the index that has `name`. */
bl_symbols bl_parse_namesakes(const bl_parser *p, const char *name);
/* Whether `name` has any meaning among `kinds`. */
bool bl_parse_knows(const bl_parser *p, const char *name, unsigned kinds);
/* Whether a list of names goes on at `token`. */
bool bl_parse_is_name(const bl_parser *p, const bl_token *token);
/* Takes NAME [OF QUALIFIER]... */
bool bl_parse_name(bl_parser *p, bl_wanted wanted, const bl_symbol **symbol);
bool bl_parse_condition_name_is_next(bl_parser *p);
/* "a total" */
const char *bl_parse_symbol_noun(const bl_symbol *symbol);
const char *bl_parse_area_name(const bl_parser *p, uint32_t area);

/* constants.c */

/* Turns the names of the layouts' constants, among the tokens, into their literals. */
bool bl_parse_put_constants(bl_parser *p);

/* nodes.c: expressions that are not read from the text. */

const bl_expression *bl_node_literal(bl_parser *p, bl_literal literal);
bool bl_node_parameter(bl_parser *p, const bl_parameter *parameter, bl_position position,
                       const bl_expression **result);
const bl_expression *bl_node_integer(bl_parser *p, uint32_t value, bl_position position);
/* ZERO or SPACE. */
const bl_expression *bl_node_figurative(bl_parser *p, char character, bl_position position);
const bl_expression *bl_node_field(bl_parser *p, bl_reference reference);
const bl_expression *bl_node_figure(bl_parser *p, bl_figure figure, bl_position position);
/* `right` is NULL for a function of one argument. */
bool bl_node_operation(bl_parser *p, bl_expression_kind kind, bl_position position, const bl_expression *left,
                       const bl_expression *right, const bl_expression **result);
/* In nodes, for I2. NULL has none. */
size_t bl_node_size(const bl_expression *expression);
size_t bl_reference_size(const bl_reference *reference);
bool bl_node_is_parameter(const bl_expression *expression);
/* Whether its scale proves it to be a whole number. */
bool bl_node_is_whole(const bl_expression *expression);
/* For messages: `field "NAME"`, `parameter "rate"`, `this literal`. */
const char *bl_node_describe(bl_parser *p, const bl_expression *expression);
const char *bl_reference_describe(bl_parser *p, const bl_reference *reference);
bool bl_node_require_number(bl_parser *p, const bl_expression *expression);
bool bl_node_require_divisor(bl_parser *p, const bl_expression *expression);

/* references.c */

typedef struct {
    uint32_t offset, size;
} bl_extent;

/* Takes the subscripts and reference modification that follow the name of `symbol`. */
bool bl_parse_reference(bl_parser *p, const bl_symbol *symbol, bl_position position, bl_reference *reference);
/* The bytes of its record that a reference can reach. */
bl_extent bl_reference_extent(const bl_reference *reference);

/* expressions.c */

bool bl_parse_operand_is_next(const bl_parser *p);
/* A literal, parameter, field, function or figure. */
bool bl_parse_operand(bl_parser *p, const bl_expression **result);
/* An operand that is a literal, a parameter or a field. */
bool bl_parse_plain_operand(bl_parser *p, const char *what, const bl_expression **result);
bool bl_parse_expression(bl_parser *p, const bl_expression **result);
/* An expression among subscripts or arguments, where "A (B)" may be two of them. */
bool bl_parse_list_item(bl_parser *p, const bl_expression **result);

/* conditions.c */

bool bl_parse_condition(bl_parser *p, const bl_condition **result);
/* Whether what follows, up to ALSO or WHEN, is a condition rather than a value. */
bool bl_parse_condition_is_next(bl_parser *p);
/* Whether what follows is a condition that lacks its subject: "> 5", "NOT NUMERIC". */
bool bl_parse_partial_is_next(const bl_parser *p);
bool bl_parse_partial(bl_parser *p, const bl_expression *subject, const bl_condition **result);

const bl_condition *bl_condition_true(bl_parser *p);
const bl_condition *bl_condition_not(bl_parser *p, const bl_condition *condition);
/* Gathers the parts of an AND or an OR, and then makes it, or its only part, a node. */
void bl_condition_add(bl_parser *p, bl_condition *list, const bl_condition *part);
const bl_condition *bl_condition_finish(bl_parser *p, bl_condition list);
/* `subject` is `low`, or if there is a `high`, between the two. */
bool bl_condition_among(bl_parser *p, const bl_expression *subject, const bl_expression *low,
                        const bl_expression *high, const bl_condition **result);

/* stores.c: what rules may change. */

/* Takes a name that is to be changed. With `is_sum`, it may be a total. */
bool bl_parse_target(bl_parser *p, bool is_sum, bl_target *target);
bool bl_store_check_area(bl_parser *p, const bl_reference *target);
/* `moved` is the source of a MOVE, or NULL for any other store. */
bool bl_store_check_key(bl_parser *p, const bl_reference *target, const bl_expression *moved);

/* moves.c */

/* Adds a MOVE, if its source suits its target. */
bool bl_move_emit(bl_parser *p, bl_position position, const bl_expression *value, bl_reference target,
                  bl_statements *out);
/* A repeating literal meets a number byte for byte, so ALL '9' suits only one that is stored as digits. */
bool bl_move_check_repeated(bl_parser *p, const bl_expression *value, const bl_reference *number);

/* corresponding.c */

/* Takes the source group of a CORRESPONDING phrase. */
bool bl_parse_source_group(bl_parser *p, bl_reference *group);
/* Takes a target group and pairs its fields with those of `source`. */
bool bl_parse_pairs(bl_parser *p, const bl_reference *source, bool only_numbers, bl_pairs *pairs);

/* statements.c */

bool bl_parse_block(bl_parser *p, bl_statements *out);
/* One statement or more, as far as the word that ends them. */
bool bl_parse_body(bl_parser *p, bl_statements *out);
/* Takes [NOT] ON SIZE ERROR phrases, or for a READ [NOT] INVALID KEY, and the statement's terminator. */
bool bl_parse_handlers(bl_parser *p, const bl_token *verb, const char *terminator, bl_statement *statement);
/* Ends a statement that holds others. */
void bl_parse_terminator(bl_parser *p, const bl_token *verb, const char *terminator);
bool bl_parse_emit(bl_parser *p, bl_statements *out, bl_statement statement);
/* Whether `token` starts a statement, be it one that is refused. */
bool bl_parse_is_verb(const bl_parser *p, const bl_token *token);
/* Whether it is a verb or another word of the grammar. */
bool bl_parse_is_reserved(const bl_parser *p, const bl_token *token);
/* The words that can start a line, for suggestions; NULL after the last. */
const char *bl_parse_line_word(size_t index);

/* Each takes what follows its verb and adds the statements that it stands for. */
typedef bool bl_verb_parser(bl_parser *p, const bl_token *verb, bl_statements *out);
bl_verb_parser bl_parse_move, bl_parse_set, bl_parse_initialize, bl_parse_evaluate;
bl_verb_parser bl_parse_add, bl_parse_subtract, bl_parse_multiply, bl_parse_divide, bl_parse_compute;
bl_verb_parser bl_parse_insert, bl_parse_delete, bl_parse_write, bl_parse_read;
bl_verb_parser bl_parse_reject, bl_parse_warn, bl_parse_fail;
