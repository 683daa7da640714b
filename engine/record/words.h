/* COBOL's text words, the units that COPY and REPLACE work on. They are finer than tokens: ":TAG:-ID" is four
 * and the picture "X(10)" is four. Words that touch become one token again when they are tokenized. */
#pragma once

#include "engine/record/tokens.h"

typedef struct {
    const char *text; /* Has no NUL after it. */
    uint32_t size;
    bool touches; /* The word before it. */
    bl_position position;
} bl_word;

/* A list's last word is followed by an empty one, which is not counted. */
typedef BL_VECTOR(bl_word) bl_words;

/* An empty list. One that grows leaves its old copies in the arena, which counts in a large copybook. */
bl_words bl_words_with_room(bl_arena *arena, size_t count);
/* Takes text without margins or comments. */
bl_words bl_words_split(bl_arena *arena, const bl_source *source);
/* Puts the empty word after the last. */
void bl_words_end(bl_arena *arena, bl_words *words, bl_position position);
/* The tokens have the positions of the words, in whichever files those are. */
bool bl_words_tokenize(bl_arena *arena, bl_words words, bl_tokens *tokens, bl_error *error);

/* As bl_token_is. */
bool bl_word_is(const bl_word *word, const char *choices);
/* Steps over the word if it is one of `choices`. */
bool bl_word_accept(const bl_word **word, const char *choices);
/* Otherwise fails with "expected ..., found ...". */
bool bl_word_expect(const bl_word **word, const char *choices, bl_error *error);
bool bl_word_refuse(const bl_word *word, const char *expected, bl_error *error);
bool bl_word_is_literal(const bl_word *word);
/* The word after those that touch `word`, or the period that ends them. */
const bl_word *bl_word_run_end(const bl_word *word);
