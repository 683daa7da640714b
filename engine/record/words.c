#include "engine/record/words.h"

#include <ctype.h>
#include <string.h>

enum { LITERAL_PREFIX_MAX = 2 }; /* NX'0041' */

static bool is_blank_or_end(char c) {
    return c == '\0' || isspace((unsigned char)c);
}

static bool is_quote(char c) {
    return c == '\'' || c == '"';
}

static bool is_delimiter(const char *at) {
    return at[0] == '=' && at[1] == '=';
}

/* Inside a number or a picture, these three are ordinary characters. */
static bool is_punctuation(const char *at) {
    return strchr(".,;", *at) && (is_blank_or_end(at[1]) || is_delimiter(at + 1));
}

/* One that is not closed ends with its line, and the tokenizer refuses it. */
static const char *literal_end(const char *at) {
    const char quote = *at++;
    for (; *at && *at != '\n'; at++)
        if (*at == quote && *++at != quote) break;
    return at;
}

static const char *word_end(const char *start) {
    if (is_delimiter(start)) return start + 2;
    if (strchr("():", *start) || is_punctuation(start)) return start + 1;
    const char *at = start;
    while (!is_blank_or_end(*at) && !strchr("():'\"", *at) && !is_punctuation(at) && !is_delimiter(at))
        at++;
    const size_t size = (size_t)(at - start);
    const bool is_prefix = size <= LITERAL_PREFIX_MAX && (size == 0 || isalpha((unsigned char)at[-1]));
    return is_quote(*at) && is_prefix ? literal_end(at) : at;
}

void bl_words_end(bl_arena *arena, bl_words *words, bl_position position) {
    BL_PUSH(arena, *words, (bl_word){.text = "", .position = position});
    words->count--;
}

bl_words bl_words_with_room(bl_arena *arena, size_t count) {
    return (bl_words){BL_NEW_ARRAY(arena, bl_word, count + 1), 0, count + 1};
}

static size_t count_words(const char *at) {
    size_t count = 0;
    for (; *at; at = is_blank_or_end(*at) ? at + 1 : word_end(at))
        count += !is_blank_or_end(*at);
    return count;
}

bl_words bl_words_split(bl_arena *arena, const bl_source *source) {
    bl_words words = bl_words_with_room(arena, count_words(source->text));
    bl_position line = source->start, end = source->start;
    const char *line_start = source->text, *last_end = NULL;
    for (const char *at = source->text; *at;) {
        if (*at == '\n') {
            line_start = ++at;
            line.line++;
        } else if (is_blank_or_end(*at) || (*at != '.' && is_punctuation(at))) {
            at++;
        } else {
            bl_word word = {at, (uint32_t)(word_end(at) - at), at == last_end, line};
            word.position.column += (uint32_t)(at - line_start);
            BL_PUSH(arena, words, word);
            last_end = at += word.size;
            end = word.position;
            end.column += word.size;
        }
    }
    bl_words_end(arena, &words, end);
    return words;
}

/* Finds the words again in a text that has a line for each run of words that touch. */
typedef struct {
    const bl_word *word;
    uint32_t line, column; /* Of the word. */
} locator;

/* Takes places in rising order. */
static bl_position locate(locator *l, uint32_t line, uint32_t column) {
    for (; l->word->size > 0; l->word++) {
        const bool touches = l->word[1].touches;
        if (l->line == line && (!touches || column < l->column + l->word->size)) break;
        l->line += !touches;
        l->column = touches ? l->column + l->word->size : 0;
    }
    bl_position position = l->word->position;
    position.column += column - l->column;
    return position;
}

bool bl_words_tokenize(bl_arena *arena, bl_words words, bl_tokens *tokens, bl_error *error) {
    bl_buffer text = {0};
    BL_EACH (word, words) {
        if (!word->touches && word > words.items) bl_buffer_append(&text, "\n", 1);
        bl_buffer_append(&text, word->text, word->size);
    }
    const bool ok = bl_tokenize(arena, &(bl_source){bl_buffer_text(&text), text.size, {""}}, tokens, error);
    bl_buffer_free(&text);
    bl_assert(words.items);
    locator l = {words.items};
    if (!ok) {
        bl_error_locate(error, locate(&l, error->line, error->column));
        return false;
    }
    bl_token *token = (bl_token *)tokens->next;
    for (; token->kind != BL_TOKEN_END; token++)
        token->position = locate(&l, token->position.line, token->position.column);
    token->position = words.items[words.count].position;
    return true;
}

bool bl_word_is(const bl_word *word, const char *choices) {
    return bl_token_is(&(bl_token){BL_TOKEN_WORD, word->text, word->size}, choices);
}

bool bl_word_accept(const bl_word **word, const char *choices) {
    const bool is_there = bl_word_is(*word, choices);
    *word += is_there;
    return is_there;
}

bool bl_word_refuse(const bl_word *word, const char *expected, bl_error *error) {
    if (word->size == 0)
        return bl_fail_at(error, word->position, "expected %s, found the end of the text", expected);
    return bl_fail_at(error, word->position, "expected %s, found \"%.*s\"", expected,
                      (int)BL_MIN(word->size, BL_WORD_LENGTH_MAX), word->text);
}

bool bl_word_expect(const bl_word **word, const char *choices, bl_error *error) {
    if (bl_word_accept(word, choices)) return true;
    char quoted[BL_WORD_LENGTH_MAX + 3];
    snprintf(quoted, sizeof quoted, "\"%s\"", choices);
    return bl_word_refuse(*word, quoted, error);
}

bool bl_word_is_literal(const bl_word *word) {
    return word->size > 1 && is_quote(word->text[word->size - 1]);
}

const bl_word *bl_word_run_end(const bl_word *word) {
    if (word->size == 0 || bl_word_is(word, ".")) return word;
    for (word++; word->touches && !bl_word_is(word, ".");)
        word++;
    return word;
}
