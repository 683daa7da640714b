/* Names the cause of ordinary slips: habits from other languages, and fixed-format code pasted as it was. */
#include <ctype.h>
#include <string.h>

#include "engine/rules/parse/parser.h"

enum { SEQUENCE_DIGITS = 6, IDENTIFICATION_COLUMN = 73 };

static const struct {
    const char *words, *hint;
} WORD_HABITS[] = {
    {"END|ENDIF|FI", "Write END-IF or END-EVALUATE, with the hyphen."},
    {"ELIF|ELSIF|ELSEIF|ELSE-IF", "Write ELSE IF, or use EVALUATE."},
    {"NULL", "No field is null: test for SPACES, ZERO or LOW-VALUES, or whether a file IS PRESENT."},
};

/* Matched against the text where an error points, since most of these are not tokens. */
static const struct {
    const char *text, *hint;
} SYMBOL_HABITS[] = {
    {"!=", "Write NOT = or <>."},
    {"!", "Write NOT."},
    {"&&", "Write AND."},
    {"||", "Write OR."},
    {"%", "Write FUNCTION MOD(A, B) for a remainder, and 0.05 for 5%."},
    {"^", "Write ** for a power."},
    {"[", "Put subscripts in round parentheses, and count from 1."},
    {"${", "Rules read a parameter by its name alone, without ${ }."},
    {"#", "Start a comment with *>."},
    {"//", "Start a comment with *>."},
    {"/*", "Start a comment with *>."},
};

bool bl_parse_hint_habit(bl_parser *p, const bl_token *token) {
    for (size_t i = 0; i < BL_COUNT(WORD_HABITS); i++) {
        if (!bl_token_is(token, WORD_HABITS[i].words)) continue;
        bl_error_hint(p->error, "%s", WORD_HABITS[i].hint);
        return true;
    }
    return false;
}

void bl_parse_report_unexpected(bl_parser *p, const char *what) {
    const bl_token *token = p->tokens.next;
    bl_tokens_report_unexpected(&p->tokens, what);
    if (token->kind == BL_TOKEN_NUMBER && strchr("+-", token->text[0]))
        bl_error_hint(p->error,
                      "A sign that touches a number is part of it; for arithmetic, write \"%c %s\".",
                      token->text[0], token->text + 1);
    else if (bl_token_is(token, "+|-|*|/|**") && !bl_parse_starts_line(p, token))
        bl_error_hint(p->error, "Arithmetic is written in COMPUTE and in conditions: COMPUTE A = B + C.");
    else
        bl_parse_hint_habit(p, token);
}

bool bl_parse_expect(bl_parser *p, const char *word) {
    return bl_parse_accept(p, word) || bl_parse_unexpected(p, bl_arena_printf(&p->scratch, "\"%s\"", word));
}

bool bl_parse_starts_line(const bl_parser *p, const bl_token *token) {
    return token == p->first || token[-1].position.line != token->position.line;
}

static bool has_sequence_number(const char *line) {
    return strspn(line, "0123456789") == SEQUENCE_DIGITS && strchr(" */-\r\n", line[SEQUENCE_DIGITS]);
}

void bl_parse_hint_source(const bl_source *source, bl_error *error) {
    const char *line = source->text;
    for (uint32_t number = source->start.line; number < error->line && strchr(line, '\n'); number++)
        line = strchr(line, '\n') + 1;
    const size_t offset = BL_MIN(error->column - source->start.column, strcspn(line, "\n"));
    const char *indented = line + strspn(line, " \t"), *at = line + offset;

    if (has_sequence_number(indented))
        bl_error_hint(error, "Rules are in free format: remove the sequence numbers in columns 1 to 6.");
    else if (indented[0] == '*' && indented[1] != '>')
        bl_error_hint(error, "If this line is a comment, start it with *>: rules are in free format.");
    else if (offset + 1 == IDENTIFICATION_COLUMN && isalnum((unsigned char)*at) && !strncmp(at - 2, "  ", 2))
        bl_error_hint(error, "Rules are in free format: remove any identification in columns 73 to 80.");

    for (size_t i = 0; i < BL_COUNT(SYMBOL_HABITS); i++) {
        if (strncmp(at, SYMBOL_HABITS[i].text, strlen(SYMBOL_HABITS[i].text)) != 0) continue;
        error->hint[0] = '\0';
        bl_error_hint(error, "%s", SYMBOL_HABITS[i].hint);
        return;
    }
}

void bl_parse_remark_open(bl_parser *p, const bl_token *verb, const char *terminator) {
    const bl_token *margin = verb;
    while (!bl_parse_starts_line(p, margin))
        margin--;
    for (const bl_token *token = verb + 1; token < p->tokens.next; token++) {
        if (!bl_parse_starts_line(p, token) || token->position.column > margin->position.column) continue;
        if (!bl_parse_is_verb(p, token) || bl_token_is(token - 1, "ELSE")) continue;
        bl_parse_remark(p, verb->position,
                        bl_arena_printf(p->arena,
                                        "this %s has no %s of its own, so it takes in the %s at line %u",
                                        verb->text, terminator, token->text, token->position.line));
        return;
    }
}
