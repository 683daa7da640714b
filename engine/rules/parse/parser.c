/* The parser's entry points and its limits. */
#include "engine/rules/parse/parser.h"

bool bl_parse_enter(bl_parser *p) {
    if (++p->depth <= BL_NESTING_MAX) return true;
    bl_fail_at(p->error, bl_parse_here(p), "statements and parentheses nest deeper than the limit of %d",
               BL_NESTING_MAX);
    return bl_fail_hint(p->error,
                        "End each IF with END-IF, and write a long chain of ELSE IF as an EVALUATE.");
}

void bl_parse_leave(bl_parser *p) {
    p->depth--;
}

bool bl_parse_spend(bl_parser *p, size_t nodes, bl_position position) {
    p->spent += nodes;
    if (p->spent <= BL_NODES_MAX) return true;
    bl_fail_at(p->error, position, "these rules are larger than the limit of %s operations",
               BL_GROUPED(BL_NODES_MAX));
    bl_error_detail(p->error, "EVALUATE, condition names, INITIALIZE and CORRESPONDING count as all the "
                              "comparisons and moves that they stand for.");
    return bl_fail_hint(p->error, "Put long lists of values in a lookup file, or split the step.");
}

void bl_parse_remark(bl_parser *p, bl_position position, const char *text) {
    BL_PUSH(p->arena, *p->remarks, (bl_remark){position, text});
}

const bl_token *bl_parse_closer(const bl_token *open) {
    size_t depth = 0;
    for (const bl_token *token = open;; token++) {
        if (token->kind == BL_TOKEN_END) return token;
        if (token->kind != BL_TOKEN_SYMBOL) continue;
        if (token->text[0] == '(') depth++;
        if (token->text[0] == ')' && --depth == 0) return token;
    }
}

bool bl_parse_close(bl_parser *p, const bl_token *open) {
    if (bl_parse_expect(p, ")")) return true;
    bl_error_detail(p->error, "The \"(\" at line %u, column %u is still open.", open->position.line,
                    open->position.column);
    return false;
}

static bool start(bl_parser *p, const bl_source *source) {
    BL_TRY(bl_tokenize(p->arena, source, &p->tokens, p->error));
    p->first = p->tokens.next;
    bl_parse_index_names(p);
    return bl_parse_put_constants(p);
}

static bool finish(bl_parser *p, const bl_source *source, bool succeeded) {
    if (!succeeded) bl_parse_hint_source(source, p->error);
    bl_arena_free(&p->scratch);
    return succeeded;
}

bool bl_rules_parse(bl_arena *arena, const bl_scope *scope, bl_rule_block block, const bl_source *source,
                    bl_statements *statements, bl_remarks *remarks, bl_error *error) {
    bl_parser p = {.arena = arena, .scope = scope, .block = block, .remarks = remarks, .error = error};
    *statements = (bl_statements){0};
    return finish(&p, source, start(&p, source) && bl_parse_block(&p, statements));
}

static bool parse_check(bl_parser *p, const bl_condition **condition) {
    BL_TRY(bl_parse_condition(p, condition));
    bl_parse_accept(p, ".");
    return p->tokens.next->kind == BL_TOKEN_END ||
           bl_parse_unexpected(p, p->is_check ? "AND, OR or the end of the check" : "AND, OR or the end");
}

static const bl_condition *parse_alone(bl_parser p, const bl_source *source) {
    const bl_condition *condition = NULL;
    return finish(&p, source, start(&p, source) && parse_check(&p, &condition)) ? condition : NULL;
}

const bl_condition *bl_condition_parse(bl_arena *arena, const bl_scope *scope, const bl_source *source,
                                       bl_error *error) {
    return parse_alone(
        (bl_parser){.arena = arena, .scope = scope, .remarks = &(bl_remarks){0}, .error = error}, source);
}

const bl_condition *bl_check_parse(bl_arena *arena, const bl_scope *scope, const bl_source *source,
                                   bl_remarks *remarks, bl_error *error) {
    return parse_alone(
        (bl_parser){.arena = arena, .scope = scope, .is_check = true, .remarks = remarks, .error = error},
        source);
}
