#include "engine/record/literal.h"

#include <string.h>

#include "engine/record/national.h"

static const struct {
    const char *words;
    int character; /* ASCII, or if `is_raw`, the byte itself. */
    bool is_raw;
} FIGURATIVES[] = {
    {"ZERO|ZEROS|ZEROES", '0', false},      {"SPACE|SPACES", ' ', false},
    {"QUOTE|QUOTES", '"', false},           {"LOW-VALUE|LOW-VALUES", 0x00, true},
    {"HIGH-VALUE|HIGH-VALUES", 0xFF, true},
};

static int find_figurative(const bl_token *token) {
    for (size_t i = 0; i < BL_COUNT(FIGURATIVES); i++)
        if (bl_token_is(token, FIGURATIVES[i].words)) return (int)i;
    return -1;
}

bool bl_literal_is_next(const bl_tokens *tokens) {
    const bl_token *token = tokens->next;
    return token->kind == BL_TOKEN_NUMBER || token->kind == BL_TOKEN_TEXT || token->kind == BL_TOKEN_HEX ||
           bl_token_is(token, "ALL") || find_figurative(token) >= 0;
}

static bool encode(bl_arena *arena, const char *text, const bl_encoding *encoding, bl_literal *literal,
                   bl_error *error) {
    bl_buffer bytes = {0};
    literal->text = *text ? text : " "; /* COBOL has no empty text: '' is a space. */
    bool ok = literal->is_national
                  ? bl_national_encode(literal->text, strlen(literal->text), &bytes) ||
                        bl_fail(error, BL_RC_CANNOT_START, "this text is not UTF-8")
                  : bl_encoding_encode(encoding, literal->text, strlen(literal->text), &bytes, error);
    literal->bytes = bl_arena_copy(arena, bytes.bytes, bytes.size);
    literal->size = (uint32_t)bytes.size;
    bl_buffer_free(&bytes);
    if (!ok) bl_error_locate(error, literal->position);
    return ok;
}

/* After any ALL or N. `encoding` is NULL for a national literal. */
static bool parse_content(bl_arena *arena, bl_tokens *tokens, const bl_encoding *encoding,
                          bl_literal *literal) {
    if (!bl_literal_is_next(tokens) || bl_token_is(tokens->next, "ALL"))
        return bl_tokens_unexpected(tokens, "a literal");
    const bl_token *token = bl_tokens_take(tokens);
    int figurative = find_figurative(token);
    if (figurative >= 0) {
        const char *character = bl_arena_printf(arena, "%c", FIGURATIVES[figurative].character);
        literal->is_number = *character == '0';
        literal->repeats = true;
        if (!FIGURATIVES[figurative].is_raw)
            return encode(arena, character, encoding, literal, tokens->error);
        literal->bytes = (const uint8_t *)character;
        literal->size = 1;
        return true;
    }
    if (token->kind == BL_TOKEN_HEX) {
        literal->bytes = (const uint8_t *)token->text;
        literal->size = (uint32_t)token->size;
        return true;
    }
    literal->is_number = token->kind == BL_TOKEN_NUMBER && !literal->repeats;
    literal->number = token->number;
    return encode(arena, token->text, encoding, literal, tokens->error);
}

bool bl_literal_parse(bl_arena *arena, bl_tokens *tokens, const bl_encoding *encoding, bl_literal *literal) {
    *literal = (bl_literal){.position = tokens->next->position};
    literal->repeats = bl_tokens_accept(tokens, "ALL");
    const bool ends_with_nul = tokens->next->kind == BL_TOKEN_WORD && tokens->next[1].kind == BL_TOKEN_TEXT &&
                               bl_tokens_accept(tokens, "Z");
    BL_TRY(parse_content(arena, tokens, encoding, literal));
    literal->size += ends_with_nul; /* A copy in an arena has one after it. */
    return true;
}

bool bl_literal_parse_national(bl_arena *arena, bl_tokens *tokens, bl_literal *literal) {
    *literal = (bl_literal){.is_national = true, .position = tokens->next->position};
    literal->repeats = bl_tokens_accept(tokens, "ALL");
    if (bl_token_is(tokens->next, "NX") && tokens->next[1].kind == BL_TOKEN_TEXT) {
        bl_token hex = tokens->next[1];
        tokens->next += 2;
        BL_TRY(bl_token_read_hex(arena, &hex, tokens->error));
        literal->bytes = (const uint8_t *)hex.text;
        literal->size = (uint32_t)hex.size;
    } else {
        bl_tokens_accept(tokens, "N");
        BL_TRY(parse_content(arena, tokens, NULL, literal));
    }
    return literal->repeats || literal->size % 2 == 0 ||
           bl_fail_at(tokens->error, literal->position, "a national character takes four hexadecimal digits");
}

bool bl_literal_from_text(bl_arena *arena, const char *text, const bl_encoding *encoding, bl_literal *literal,
                          bl_error *error) {
    literal->is_number = bl_decimal_parse(text, &literal->number);
    literal->repeats = literal->is_national = false;
    return encode(arena, text, encoding, literal, error);
}

bool bl_literal_make_national(bl_arena *arena, bl_literal *literal, bl_error *error) {
    literal->is_national = true;
    return !literal->text || encode(arena, literal->text, NULL, literal, error);
}

void bl_literal_fill(const bl_literal *literal, const bl_encoding *encoding, bool justified, uint8_t *bytes,
                     size_t size) {
    if (literal->repeats) {
        for (size_t i = 0; i < size; i++)
            bytes[i] = literal->bytes[i % literal->size];
        return;
    }
    size_t kept = BL_MIN(size, literal->size);
    if (literal->is_national)
        bl_national_fill_spaces(bytes, size);
    else
        memset(bytes, encoding->from_ascii[' '], size);
    memcpy(bytes + (justified ? size - kept : 0), literal->bytes + (justified ? literal->size - kept : 0),
           kept);
}
