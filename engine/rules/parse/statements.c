/* Lists of statements and their scopes. A list stops at a period, a terminator or the next phrase, and leaves
 * that word to the statements around it: the innermost that can take it does, and the others end there. */
#include "engine/base/suggest.h"
#include "engine/rules/parse/parser.h"

#define TERMINATORS "END-IF|END-EVALUATE|END-ADD|END-SUBTRACT|END-MULTIPLY|END-DIVIDE|END-COMPUTE|END-READ"

static const char KEYWORDS[] = TERMINATORS
    "|END-WRITE|END-DELETE|END|ELSE|WHEN|THEN|OTHER|ALSO|ANY|TRUE|FALSE|THRU|THROUGH|TO|FROM|BY|INTO|"
    "GIVING|REMAINDER|ROUNDED|ON|NOT|SIZE|INVALID|AND|OR|IS|EQUAL|EQUALS|LESS|GREATER|OF|IN|"
    "FUNCTION|REPLACING|WITH|FILLER";

/* These are verbs only where no data has their name. */
static const char UNSUPPORTED_VERBS[] = "STRING|UNSTRING|INSPECT|SEARCH|PERFORM|NEXT|DISPLAY|EXIT";
static const char PROGRAM_VERBS[] =
    "GO|GOTO|CALL|EXEC|ALTER|CANCEL|ENTRY|INVOKE|GOBACK|STOP|ACCEPT|OPEN|CLOSE|"
    "START|REWRITE|SORT|MERGE|RELEASE|RETURN|COMMIT|ROLLBACK|COPY";

static bl_verb_parser parse_if, parse_continue;

static const struct {
    const char *word;
    bl_verb_parser *parse;
} VERBS[] = {
    {"ADD", bl_parse_add},
    {"COMPUTE", bl_parse_compute},
    {"CONTINUE", parse_continue},
    {"DELETE", bl_parse_delete},
    {"DIVIDE", bl_parse_divide},
    {"EVALUATE", bl_parse_evaluate},
    {"FAIL", bl_parse_fail},
    {"IF", parse_if},
    {"INITIALIZE", bl_parse_initialize},
    {"INSERT", bl_parse_insert},
    {"MOVE", bl_parse_move},
    {"MULTIPLY", bl_parse_multiply},
    {"READ", bl_parse_read},
    {"REJECT", bl_parse_reject},
    {"SET", bl_parse_set},
    {"SUBTRACT", bl_parse_subtract},
    {"WARN", bl_parse_warn},
    {"WRITE", bl_parse_write},
};

static bl_verb_parser *find_verb(const bl_token *token) {
    for (size_t i = 0; i < BL_COUNT(VERBS); i++)
        if (bl_token_is(token, VERBS[i].word)) return VERBS[i].parse;
    return NULL;
}

bool bl_parse_is_verb(const bl_parser *p, const bl_token *token) {
    if (find_verb(token)) return true;
    return (bl_token_is(token, UNSUPPORTED_VERBS) || bl_token_is(token, PROGRAM_VERBS)) &&
           !bl_parse_knows(p, token->text, BL_SYMBOLS_OF_DATA);
}

bool bl_parse_is_reserved(const bl_parser *p, const bl_token *token) {
    return bl_token_is(token, KEYWORDS) || bl_parse_is_verb(p, token);
}

const char *bl_parse_line_word(size_t index) {
    static const char *const OTHERS[] = {"ELSE", "WHEN", "END-IF", "END-EVALUATE"};
    if (index < BL_COUNT(VERBS)) return VERBS[index].word;
    index -= BL_COUNT(VERBS);
    return index < BL_COUNT(OTHERS) ? OTHERS[index] : NULL;
}

bool bl_parse_emit(bl_parser *p, bl_statements *out, bl_statement statement) {
    size_t size =
        1 + bl_node_size(statement.value) + bl_node_size(statement.code) + bl_node_size(statement.reason);
    BL_EACH (target, statement.targets) {
        size += bl_reference_size(&target->reference);
    }
    if (statement.remainder) size += bl_reference_size(statement.remainder);
    BL_PUSH(p->arena, *out, statement);
    return bl_parse_spend(p, size, statement.position);
}

static bool refuse_statement(bl_parser *p) {
    const bl_token *word = p->tokens.next, *after = bl_parse_peek(p, 1);
    if (bl_token_is(word, UNSUPPORTED_VERBS)) {
        const bool is_next = bl_token_is(word, "NEXT");
        bl_fail_at(p->error, word->position, "%s is not supported in this version",
                   is_next ? "NEXT SENTENCE" : word->text);
        if (is_next || bl_token_is(word, "EXIT")) bl_error_hint(p->error, "Use CONTINUE, and END-IF.");
        if (bl_token_is(word, "DISPLAY")) bl_error_hint(p->error, "Use WARN, or WRITE to an output.");
        return false;
    }
    if (bl_token_is(word, PROGRAM_VERBS)) {
        const bool has_two_words = bl_token_is(word, "GO|EXEC|STOP") && after->kind == BL_TOKEN_WORD;
        bl_fail_at(p->error, word->position, "rules cannot use %s%s%s", word->text, has_two_words ? " " : "",
                   has_two_words ? after->text : "");
        bl_error_detail(
            p->error,
            "Rules run from top to bottom for one record, and the step does the reading and writing.");
        return bl_fail_hint(p->error, "Such logic needs a whole program, which is the work of a \"program\" "
                                      "step. This version has none.");
    }
    bl_parse_report_unexpected(p, "a statement");
    if (!bl_parse_is_name(p, word) || p->error->hint[0]) return false;
    if (bl_token_is(after, "="))
        return bl_fail_hint(p->error, "Write COMPUTE %s = ..., or MOVE ... TO %s.", word->text, word->text);

    bl_suggestion suggestion = {.wanted = word->text};
    for (size_t i = 0; bl_parse_line_word(i); i++)
        bl_suggest_offer(&suggestion, bl_parse_line_word(i));
    if (!bl_token_is(after, ".|SECTION|DIVISION") || suggestion.distance <= 1 ||
        !bl_parse_starts_line(p, word))
        return bl_suggest_hint(&suggestion, p->error);
    bl_fail_at(p->error, word->position, "paragraph names such as \"%s\" are not supported in this version",
               word->text);
    return bl_fail_hint(p->error, "Leave the name out: a block is one paragraph.");
}

/* Where the phrase "[NOT] [ON] SIZE ERROR" or "[NOT] INVALID [KEY]" that is next ends, or NULL. */
static const bl_token *handler_end(const bl_parser *p, bl_statement_kind kind) {
    const bl_token *token = p->tokens.next;
    token += bl_token_is(token, "NOT");
    if (kind == BL_STATEMENT_READ)
        return bl_token_is(token, "INVALID") ? token + 1 + bl_token_is(token + 1, "KEY") : NULL;
    token += bl_token_is(token, "ON");
    return bl_token_is(token, "SIZE") && bl_token_is(token + 1, "ERROR") ? token + 2 : NULL;
}

static bool list_ends(const bl_parser *p) {
    return p->tokens.next->kind == BL_TOKEN_END || bl_parse_at(p, ".|ELSE|WHEN|" TERMINATORS) ||
           handler_end(p, BL_STATEMENT_COMPUTE) || handler_end(p, BL_STATEMENT_READ);
}

static bool parse_list(bl_parser *p, bl_statements *out) {
    while (!list_ends(p)) {
        bl_verb_parser *parse = find_verb(p->tokens.next);
        BL_TRY(parse ? parse(p, bl_tokens_take(&p->tokens), out) : refuse_statement(p));
    }
    return true;
}

bool bl_parse_body(bl_parser *p, bl_statements *out) {
    if (list_ends(p)) {
        bl_parse_report_unexpected(p, "a statement");
        return bl_fail_hint(p->error, "%s",
                            bl_parse_at(p, ".") ? "A period ends every open statement: remove it."
                                                : "Write CONTINUE where nothing is to be done.");
    }
    BL_TRY(bl_parse_enter(p) && parse_list(p, out));
    bl_parse_leave(p);
    return true;
}

void bl_parse_terminator(bl_parser *p, const bl_token *verb, const char *terminator) {
    if (bl_parse_at(p, "."))
        p->closing_period = p->tokens.next;
    else if (!bl_parse_accept(p, terminator))
        bl_parse_remark_open(p, verb, terminator);
}

/* In "ON SIZE ERROR ADD 1 TO N NOT ON SIZE ERROR ...", the second phrase is the inner ADD's. */
static void remark_taken_phrase(bl_parser *p, const bl_statement *outer) {
    if (outer->then.count == 0) return;
    const bl_statement *last = &outer->then.items[outer->then.count - 1];
    if (last->kind != outer->kind || last->has_handler || last->otherwise.count == 0) return;
    bl_parse_remark(
        p, last->position,
        "the NOT phrase that follows belongs to this statement, not to the one around it; end this "
        "one first with its END- word if that is not meant");
}

bool bl_parse_handlers(bl_parser *p, const bl_token *verb, const char *terminator, bl_statement *statement) {
    bool has_otherwise = false;
    for (const bl_token *end; (end = handler_end(p, statement->kind));) {
        const bool is_negated = bl_parse_at(p, "NOT");
        bool *is_written = is_negated ? &has_otherwise : &statement->has_handler;
        if (*is_written) break;
        *is_written = true;
        p->tokens.next = end;
        BL_TRY(bl_parse_body(p, is_negated ? &statement->otherwise : &statement->then));
    }
    if (!has_otherwise) remark_taken_phrase(p, statement);
    if (statement->has_handler || has_otherwise)
        bl_parse_terminator(p, verb, terminator);
    else
        bl_parse_accept(p, terminator);
    return true;
}

static bool parse_continue(bl_parser *p, const bl_token *verb, bl_statements *out) {
    (void)p, (void)verb, (void)out;
    return true;
}

static bool parse_if(bl_parser *p, const bl_token *verb, bl_statements *out) {
    bl_statement statement = {BL_STATEMENT_IF, verb->position};
    bl_branch first = {0};
    BL_TRY(bl_parse_condition(p, &first.condition));
    bl_parse_accept(p, "THEN");
    BL_TRY(bl_parse_body(p, &first.body));
    BL_PUSH(p->arena, statement.branches, first);
    if (bl_parse_accept(p, "ELSE")) BL_TRY(bl_parse_body(p, &statement.otherwise));
    bl_parse_terminator(p, verb, "END-IF");

    if (statement.otherwise.count == 1 && statement.otherwise.items[0].kind == BL_STATEMENT_IF) {
        const bl_statement *inner = &statement.otherwise.items[0];
        BL_EACH (branch, inner->branches) {
            BL_PUSH(p->arena, statement.branches, *branch);
        }
        statement.otherwise = inner->otherwise;
    }
    return bl_parse_emit(p, out, statement);
}

/* A word that ends a list, where no statement is open to take it. */
static bool refuse_stray(bl_parser *p) {
    const bl_token *word = p->tokens.next;
    const char *name = word->text, *owner = NULL;
    if (handler_end(p, BL_STATEMENT_COMPUTE)) {
        name = "SIZE ERROR";
        owner = "arithmetic statement";
    } else if (handler_end(p, BL_STATEMENT_READ)) {
        name = "INVALID KEY";
        owner = "READ";
    } else if (bl_token_is(word, "ELSE|WHEN")) {
        owner = bl_token_is(word, "ELSE") ? "IF" : "EVALUATE";
    } else {
        owner = word->text + sizeof "END-" - 1;
    }
    bl_fail_at(p->error, word->position, "this %s belongs to no open %s", name, owner);
    if (!p->closing_period)
        return bl_fail_hint(
            p->error, "Check that each statement above has its own END-IF or END-EVALUATE, and only one.");
    bl_error_detail(p->error, "The period at line %u ended every statement that was open.",
                    p->closing_period->position.line);
    return bl_fail_hint(p->error, "Remove that period if the %s was meant to go on.", owner);
}

bool bl_parse_block(bl_parser *p, bl_statements *out) {
    do
        BL_TRY(parse_list(p, out));
    while (bl_parse_accept(p, "."));
    return p->tokens.next->kind == BL_TOKEN_END || refuse_stray(p);
}
