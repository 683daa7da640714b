#include "engine/record/tokens.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct {
    bl_arena *arena;
    const char *at, *line_start;
    bl_position line; /* Of `line_start`. */
    BL_VECTOR(bl_token) tokens;
    bl_error *error;
} scanner;

static bl_position here(const scanner *s) {
    bl_position position = s->line;
    position.column += (uint32_t)(s->at - s->line_start);
    return position;
}

static bool is_digit(char c) {
    return isdigit((unsigned char)c);
}

static bool is_word_part(char c) {
    return isalnum((unsigned char)c) || c == '_' || c == '-';
}

static bool is_blank_or_end(char c) {
    return c == '\0' || isspace((unsigned char)c);
}

/* In "1,000" the comma is a mistake to report, not a separator between 1 and 000. */
static bool at_thousands_comma(const scanner *s) {
    const bl_token *last = s->tokens.count ? &s->tokens.items[s->tokens.count - 1] : NULL;
    return *s->at == ',' && last && last->kind == BL_TOKEN_NUMBER && is_digit(s->at[-1]) &&
           is_digit(s->at[1]) && is_digit(s->at[2]) && is_digit(s->at[3]);
}

static void skip_separators(scanner *s) {
    for (;;) {
        if (*s->at == '\n') {
            s->line_start = ++s->at;
            s->line.line++;
        } else if (s->at[0] == '*' && s->at[1] == '>') {
            s->at = strchrnul(s->at, '\n');
        } else if (*s->at && strchr(" \t\r\f\v,;", *s->at) && !at_thousands_comma(s)) {
            s->at++;
        } else {
            return;
        }
    }
}

static void take_text(scanner *s, bl_token *token, bl_token_kind kind, const char *end) {
    token->kind = kind;
    token->size = (size_t)(end - s->at);
    token->text = bl_arena_copy(s->arena, s->at, token->size);
    s->at = end;
}

static bool scan_quoted(scanner *s, bl_token *token) {
    const char quote = *s->at++, *end = s->at;
    for (; *end != quote || end[1] == quote; end += 1 + (*end == quote)) {
        if (*end != '\0' && *end != '\n') continue;
        bl_fail_at(s->error, token->position, "this literal has no closing %c", quote);
        return bl_fail_hint(s->error, "Close it on the same line; write the quote twice to include one.");
    }
    char *text = bl_arena_alloc(s->arena, (size_t)(end - s->at) + 1);
    for (; s->at < end; s->at += 1 + (*s->at == quote))
        text[token->size++] = *s->at;
    s->at++;
    token->kind = BL_TOKEN_TEXT;
    token->text = text;
    return true;
}

bool bl_token_read_hex(bl_arena *arena, bl_token *token, bl_error *error) {
    if (token->size == 0 || token->size % 2 || strspn(token->text, "0123456789abcdefABCDEF") != token->size) {
        bl_fail_at(error, token->position, "X'%s' is not a hexadecimal literal", token->text);
        return bl_fail_hint(error, "Write two of 0-9 and A-F for each byte.");
    }
    token->size /= 2;
    char *bytes = bl_arena_alloc(arena, token->size + 1);
    for (size_t i = 0; i < token->size; i++)
        bytes[i] = (char)strtol((char[]){token->text[2 * i], token->text[2 * i + 1], '\0'}, NULL, 16);
    token->kind = BL_TOKEN_HEX;
    token->text = bytes;
    return true;
}

static bool scan_hex(scanner *s, bl_token *token) {
    s->at++;
    return scan_quoted(s, token) && bl_token_read_hex(s->arena, token, s->error);
}

/* A sign belongs to a number only at the start of an operand: "A -1" is two operands, "(A)-1" is not. */
static const char *number_end(const scanner *s) {
    const char *end = s->at;
    if ((*end == '+' || *end == '-') && (end == s->line_start || strchr(" \t(,;:=<>*/", end[-1]))) end++;
    const char *digits = end;
    while (is_digit(*end))
        end++;
    if (*end == '.' && is_digit(end[1])) {
        for (end++; is_digit(*end);)
            end++;
    }
    /* Names may start with digits, as in 30-DAY-RATE. Looking no further than a name keeps time linear. */
    for (const char *rest = end;
         digits == s->at && rest - digits <= BL_WORD_LENGTH_MAX && is_word_part(*rest); rest++)
        if (!is_digit(*rest) && *rest != '-' && !memchr(digits, '.', (size_t)(end - digits))) return NULL;
    return end > digits ? end : NULL;
}

/* Only a number with a point can have an exponent, of one or two digits. */
static bool scan_number(scanner *s, bl_token *token, const char *end) {
    const char *digits = bl_arena_copy(s->arena, s->at, (size_t)(end - s->at));
    const char *power = toupper((unsigned char)*end) == 'E' && strchr(digits, '.') ? end + 1 : NULL;
    long exponent = 0;
    if (power && is_digit(power[*power == '+' || *power == '-'])) exponent = strtol(power, (char **)&end, 10);
    take_text(s, token, BL_TOKEN_NUMBER, end);
    bl_decimal *number = &token->number;
    bool fits = bl_decimal_parse(digits, number) && exponent >= number->scale - BL_DIGITS_MAX &&
                exponent < BL_DIGITS_MAX;
    if (fits) number->scale -= (int)exponent;
    if (fits && number->scale < 0) {
        fits = bl_decimal_rescale(*number, 0, &number->units);
        number->scale = 0;
    }
    return fits ||
           bl_fail_at(s->error, token->position, "this number has more than %d digits", BL_DIGITS_MAX);
}

static bool scan_word(scanner *s, bl_token *token) {
    const char *end = s->at;
    while (is_word_part(*end))
        end++;
    while (end[-1] == '-')
        end--;
    take_text(s, token, BL_TOKEN_WORD, end);
    return token->size <= BL_WORD_LENGTH_MAX ||
           bl_fail_at(s->error, token->position, "this name is longer than the limit of %d characters",
                      BL_WORD_LENGTH_MAX);
}

static bool picture_is_next(const scanner *s) {
    const bl_token *tokens = s->tokens.items;
    size_t count = s->tokens.count;
    if (count > 0 && bl_token_is(&tokens[count - 1], "PIC|PICTURE"))
        return strncasecmp(s->at, "IS", 2) != 0 || !is_blank_or_end(s->at[2]);
    return count > 1 && bl_token_is(&tokens[count - 2], "PIC|PICTURE") &&
           bl_token_is(&tokens[count - 1], "IS");
}

static const char *picture_end(const char *end) {
    const char *start = end;
    while (!is_blank_or_end(*end) && !(end[0] == '*' && end[1] == '>'))
        end++;
    return end > start && strchr(".,;", end[-1]) ? end - 1 : end;
}

static bool refuse_character(const scanner *s, bl_position position) {
    if (*s->at == ',') {
        bl_fail_at(s->error, position, "a comma stands inside this number");
        return bl_fail_hint(s->error, "Write 1000.50, not 1,000.50; between two numbers, add a space.");
    }
    if (isprint((unsigned char)*s->at)) return bl_fail_at(s->error, position, "unexpected \"%c\"", *s->at);
    bl_fail_at(s->error, position, "unexpected byte X'%02X' outside a literal", (unsigned char)*s->at);
    return bl_fail_hint(s->error, "Retype it: word processors put in curly quotes, long dashes and "
                                  "no-break spaces. A file in EBCDIC must be transferred as text.");
}

static bool scan_token(scanner *s, bl_token *token) {
    const char c = *s->at, *end = NULL;
    if (picture_is_next(s) && (end = picture_end(s->at)) > s->at) {
        take_text(s, token, BL_TOKEN_PICTURE, end);
        return true;
    }
    if (c == '\'' || c == '"') return scan_quoted(s, token);
    if ((c == 'X' || c == 'x') && (s->at[1] == '\'' || s->at[1] == '"')) return scan_hex(s, token);
    if ((end = number_end(s))) return scan_number(s, token, end);
    if (isalnum((unsigned char)c)) return scan_word(s, token);
    if (!strchr(".():+-*/=<>", c)) return refuse_character(s, token->position);
    bool is_pair = (c == '*' && s->at[1] == '*') || (c == '<' && s->at[1] == '>') ||
                   ((c == '<' || c == '>') && s->at[1] == '=');
    take_text(s, token, BL_TOKEN_SYMBOL, s->at + 1 + is_pair);
    return true;
}

/* Seldom too few: what stands between spaces is mostly a word and at most a period. */
static size_t estimate_tokens(const char *text) {
    size_t count = 1;
    for (; *text; text++)
        count += !is_blank_or_end(*text) && (is_blank_or_end(text[1]) || text[1] == '.');
    return count;
}

bool bl_tokenize(bl_arena *arena, const bl_source *source, bl_tokens *tokens, bl_error *error) {
    scanner s = {arena, source->text, source->text, source->start, .error = error};
    s.tokens.capacity = estimate_tokens(source->text);
    s.tokens.items = BL_NEW_ARRAY(arena, bl_token, s.tokens.capacity);
    bl_position end = source->start;
    for (skip_separators(&s); *s.at; skip_separators(&s)) {
        bl_token token = {.position = here(&s)};
        BL_TRY(scan_token(&s, &token));
        BL_PUSH(arena, s.tokens, token);
        end = here(&s);
    }
    BL_PUSH(arena, s.tokens, (bl_token){.kind = BL_TOKEN_END, .text = "", .position = end});
    *tokens = (bl_tokens){s.tokens.items, error};
    return true;
}

bool bl_token_is(const bl_token *token, const char *words) {
    if (token->kind != BL_TOKEN_WORD && token->kind != BL_TOKEN_SYMBOL) return false;
    for (;;) {
        const char *end = strchrnul(words, '|');
        if ((size_t)(end - words) == token->size && strncasecmp(words, token->text, token->size) == 0)
            return true;
        if (!*end) return false;
        words = end + 1;
    }
}

const bl_token *bl_tokens_take(bl_tokens *tokens) {
    return tokens->next->kind == BL_TOKEN_END ? tokens->next : tokens->next++;
}

bool bl_tokens_accept(bl_tokens *tokens, const char *words) {
    if (!bl_token_is(tokens->next, words)) return false;
    tokens->next++;
    return true;
}

bool bl_tokens_expect(bl_tokens *tokens, const char *words) {
    if (bl_tokens_accept(tokens, words)) return true;
    char first[BL_WORD_LENGTH_MAX + 3];
    snprintf(first, sizeof first, "\"%.*s\"", (int)strcspn(words, "|"), words);
    return bl_tokens_unexpected(tokens, first);
}

void bl_tokens_report_unexpected(const bl_tokens *tokens, const char *what) {
    const bl_token *token = tokens->next;
    if (token->kind == BL_TOKEN_END || token->kind == BL_TOKEN_HEX)
        bl_fail_at(tokens->error, token->position, "expected %s, found %s", what,
                   token->kind == BL_TOKEN_END ? "the end of the text" : "a hexadecimal literal");
    else
        bl_fail_at(tokens->error, token->position, "expected %s, found \"%.80s\"", what, token->text);
}
