/* Free-format COBOL text as tokens, for copybooks and rules alike. */
#pragma once

#include "engine/base/decimal.h"
#include "engine/base/source.h"

enum { BL_WORD_LENGTH_MAX = 63 };

typedef enum {
    BL_TOKEN_END,
    BL_TOKEN_WORD,
    BL_TOKEN_NUMBER,
    BL_TOKEN_TEXT,    /* 'quoted', in UTF-8 */
    BL_TOKEN_HEX,     /* X'C1', as bytes */
    BL_TOKEN_PICTURE, /* What follows PIC or PICTURE [IS] */
    BL_TOKEN_SYMBOL,  /* . ( ) : + - * ** / = < > <= >= <> */
} bl_token_kind;

typedef struct {
    bl_token_kind kind;
    const char *text; /* As written; for TEXT and HEX, the content. */
    size_t size;
    bl_decimal number;
    bl_position position;
} bl_token;

/* A level 78 or CONSTANT entry. */
typedef struct {
    const char *name;
    const char *value; /* As source text; NULL if it is more than one literal. */
} bl_named_constant;

typedef BL_VECTOR(bl_named_constant) bl_named_constants;

/* A parser's place among the tokens. It stays on the last one, which is BL_TOKEN_END. */
typedef struct {
    const bl_token *next;
    bl_error *error;
} bl_tokens;

/* Drops `*>` comments and the commas and semicolons that separate. */
bool bl_tokenize(bl_arena *arena, const bl_source *source, bl_tokens *tokens, bl_error *error);

/* Turns a TEXT token of hexadecimal digits into a HEX token. */
bool bl_token_read_hex(bl_arena *arena, bl_token *token, bl_error *error);

/* `words` is one upper-case word or symbol, or several with | between them: "THRU|THROUGH". */
bool bl_token_is(const bl_token *token, const char *words);
const bl_token *bl_tokens_take(bl_tokens *tokens);
/* Takes the next token if it is one of `words`. */
bool bl_tokens_accept(bl_tokens *tokens, const char *words);
bool bl_tokens_expect(bl_tokens *tokens, const char *words);
/* Fails with "expected WHAT, found ..." at the next token. */
#define bl_tokens_unexpected(tokens, what) (bl_tokens_report_unexpected(tokens, what), bl_failed())
void bl_tokens_report_unexpected(const bl_tokens *tokens, const char *what);
