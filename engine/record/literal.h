/* Constants, as VALUE clauses and rules write them. */
#pragma once

#include "engine/record/encoding.h"
#include "engine/record/tokens.h"

/* A constant may serve as a number, as text, or as both (123, ZERO). */
typedef struct {
    bool is_number;
    bl_decimal number;
    const uint8_t *bytes; /* In the record's encoding; a number has its characters as written. */
    uint32_t size;
    const char *text; /* In UTF-8; NULL for what is only bytes, such as X'00' and LOW-VALUES. */
    bool is_national; /* The bytes are UTF-16BE. */
    bool repeats;     /* SPACES, ZERO, ALL 'ab' and the like fill whatever they meet. */
    bl_position position;
} bl_literal;

bool bl_literal_is_next(const bl_tokens *tokens);
bool bl_literal_parse(bl_arena *arena, bl_tokens *tokens, const bl_encoding *encoding, bl_literal *literal);
/* Also takes N'text' and NX'0041', and gives UTF-16BE. */
bool bl_literal_parse_national(bl_arena *arena, bl_tokens *tokens, bl_literal *literal);
/* From UTF-8 text that did not come through the tokenizer. It is also a number if it reads as one. */
bool bl_literal_from_text(bl_arena *arena, const char *text, const bl_encoding *encoding, bl_literal *literal,
                          bl_error *error);
/* Makes the bytes UTF-16BE, unless they are only bytes. */
bool bl_literal_make_national(bl_arena *arena, bl_literal *literal, bl_error *error);
/* Fills `size` bytes as MOVE does: repeated, or cut or padded with spaces (on the left if `justified`). */
void bl_literal_fill(const bl_literal *literal, const bl_encoding *encoding, bool justified, uint8_t *bytes,
                     size_t size);
