/* A level 78 stands for its literal wherever a literal can stand, so its name is replaced before parsing. */
#include <string.h>

#include "engine/rules/parse/parser.h"

/* Not a qualified name, a qualifier, a function or a word of the grammar. */
static bool stands_alone(const bl_parser *p, const bl_token *word) {
    const size_t index = (size_t)(word - p->first);
    const bool is_measured = index >= 2 && bl_token_is(word - 2, "LENGTH") && bl_token_is(word - 1, "OF");
    return bl_parse_is_name(p, word) && !bl_token_is(word + 1, "OF|IN") &&
           (index == 0 || is_measured || !bl_token_is(word - 1, "OF|IN|FUNCTION"));
}

/* Files often share a copybook, and so its constants. */
static bool agrees(const bl_symbol *other, const bl_named_constant *constant) {
    return other->constant && other->constant->value && strcmp(other->constant->value, constant->value) == 0;
}

static bool put_constant(bl_parser *p, bl_token *word) {
    const bl_symbols meanings = bl_parse_namesakes(p, word->text);
    const bl_named_constant *constant = NULL;
    BL_EACH (symbol, meanings)
        if (symbol->constant) constant = symbol->constant;
    if (!constant) return true;
    bl_tokens value;
    if (!constant->value ||
        !bl_tokenize(p->arena, &(bl_source){constant->value, strlen(constant->value), word->position}, &value,
                     p->error) ||
        !bl_literal_is_next(&value) || value.next[1].kind != BL_TOKEN_END) {
        bl_fail_at(p->error, word->position, "constant \"%s\" is not a plain literal", word->text);
        return bl_fail_hint(p->error, "Write its value as one number or one text in quotes.");
    }
    BL_EACH (symbol, meanings) {
        if (agrees(symbol, constant)) continue;
        bl_fail_at(p->error, word->position, "\"%s\" is ambiguous", word->text);
        bl_error_detail(p->error, "It names a constant, and also %s.",
                        symbol->constant ? "one with another value" : bl_parse_symbol_noun(symbol));
        return bl_fail_hint(p->error, "Write the value itself, or qualify the other name with OF.");
    }
    *word = *value.next;
    return bl_parse_spend(p, word->size / BL_WORD_LENGTH_MAX, word->position);
}

bool bl_parse_put_constants(bl_parser *p) {
    for (bl_token *token = (bl_token *)p->first; token->kind != BL_TOKEN_END; token++)
        if (stands_alone(p, token)) BL_TRY(put_constant(p, token));
    return true;
}
