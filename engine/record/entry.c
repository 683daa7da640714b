#include "engine/record/entry.h"

#include <ctype.h>
#include <string.h>

#include "engine/base/suggest.h"
#include "engine/record/national.h"

/* Not all compilers reserve these, so they may also be names. */
#define UNSUPPORTED_CLAUSES "TYPEDEF|TYPE|SAME|LIKE|DYNAMIC"

typedef struct {
    bl_arena *arena;
    bl_tokens *tokens;
    const bl_encoding *encoding;
    bl_entry *entry;
    bool has_range; /* OCCURS has TO. */
} parser;

static bool is_name(const bl_token *token);

bool bl_entry_accept_integer(bl_tokens *tokens, uint32_t high, uint32_t *value) {
    const bl_token *token = tokens->next;
    if (token->kind != BL_TOKEN_NUMBER || !isdigit((unsigned char)*token->text) || token->number.scale != 0 ||
        token->number.units > high)
        return false;
    *value = (uint32_t)bl_tokens_take(tokens)->number.units;
    return true;
}

static bool is_national(const bl_entry *entry) {
    return entry->picture ? strpbrk(entry->picture->text, "Nn") != NULL
                          : entry->storage.usage && entry->storage.usage->form == BL_FORM_NATIONAL;
}

static bool require_utf16(const parser *p) {
    return bl_national_is_available() ||
           bl_fail_at(p->tokens->error, p->entry->field->position,
                      "national text needs UTF-16, which this system's iconv lacks");
}

static bool parse_picture(parser *p) {
    bl_tokens_take(p->tokens);
    bl_tokens_accept(p->tokens, "IS");
    if (p->tokens->next->kind != BL_TOKEN_PICTURE) return bl_tokens_unexpected(p->tokens, "a picture");
    p->entry->picture = bl_tokens_take(p->tokens);
    return !is_national(p->entry) || require_utf16(p);
}

static bool parse_usage(parser *p) {
    bl_storage *storage = &p->entry->storage;
    if (bl_tokens_accept(p->tokens, "USAGE|GROUP-USAGE")) bl_tokens_accept(p->tokens, "IS");
    const bl_token *word = p->tokens->next;
    storage->usage = bl_usage_find(word);
    if (!storage->usage) return bl_tokens_unexpected(p->tokens, "a usage such as DISPLAY, COMP or COMP-3");
    bl_tokens_take(p->tokens);
    storage->is_unsigned = bl_token_is(p->tokens->next, "UNSIGNED");
    if (storage->usage->form == BL_FORM_INTEGER) bl_tokens_accept(p->tokens, "SIGNED|UNSIGNED");
    if (storage->usage->form != BL_FORM_UNSUPPORTED) return true;
    bl_fail_at(p->tokens->error, word->position, "USAGE %s is not supported", word->text);
    return bl_fail_hint(p->tokens->error, "To carry the field's bytes unchanged, describe them as PIC X(n).");
}

static bool parse_sign(parser *p) {
    bl_storage *storage = &p->entry->storage;
    p->entry->sign = p->tokens->next;
    if (bl_tokens_accept(p->tokens, "SIGN")) bl_tokens_accept(p->tokens, "IS");
    storage->sign_leads = bl_token_is(p->tokens->next, "LEADING");
    if (!bl_tokens_accept(p->tokens, "LEADING|TRAILING"))
        return bl_tokens_unexpected(p->tokens, "LEADING or TRAILING");
    storage->sign_is_separate = bl_tokens_accept(p->tokens, "SEPARATE");
    if (storage->sign_is_separate) bl_tokens_accept(p->tokens, "CHARACTER");
    return true;
}

static bool parse_redefines(parser *p) {
    bl_tokens_take(p->tokens);
    if (!is_name(p->tokens->next)) return bl_tokens_unexpected(p->tokens, "the name of a field");
    p->entry->redefined_name = bl_tokens_take(p->tokens);
    return true;
}

static bool skip_names(parser *p) {
    if (!is_name(p->tokens->next)) return bl_tokens_unexpected(p->tokens, "a name");
    while (is_name(p->tokens->next))
        bl_tokens_take(p->tokens);
    return true;
}

static bool parse_qualified_name(parser *p, bl_qualified_name *name) {
    name->position = p->tokens->next->position;
    do {
        if (!is_name(p->tokens->next)) return bl_tokens_unexpected(p->tokens, "the name of a field");
        BL_PUSH(p->arena, name->parts, bl_tokens_take(p->tokens)->text);
    } while (bl_tokens_accept(p->tokens, "OF|IN"));
    return true;
}

static bool parse_depending(parser *p) {
    bl_tokens_take(p->tokens);
    bl_tokens_accept(p->tokens, "ON");
    return parse_qualified_name(p, &p->entry->counter);
}

/* Keys and indexes take no room in the record. */
static bool parse_table_names(parser *p) {
    bl_tokens_take(p->tokens);
    bl_tokens_accept(p->tokens, "KEY|BY");
    bl_tokens_accept(p->tokens, "IS");
    return skip_names(p);
}

static bool parse_occurs(parser *p) {
    bl_tokens *tokens = p->tokens;
    bl_field *field = p->entry->field;
    const bl_position position = bl_tokens_take(tokens)->position;
    bool has_count = bl_entry_accept_integer(tokens, BL_RECORD_BYTES_MAX, &field->occurs);
    p->has_range = has_count && bl_tokens_accept(tokens, "TO");
    if (p->has_range) {
        field->occurs_min = field->occurs;
        has_count = bl_entry_accept_integer(tokens, BL_RECORD_BYTES_MAX, &field->occurs);
    }
    if (!has_count || field->occurs == 0)
        return bl_fail_at(tokens->error, position, "OCCURS needs a whole number from 1 to %s%s",
                          BL_GROUPED(BL_RECORD_BYTES_MAX),
                          bl_token_is(tokens->next, "UNBOUNDED") ? " in place of UNBOUNDED" : "");
    if (field->occurs_min > field->occurs)
        return bl_fail_at(tokens->error, position, "OCCURS %u TO %u needs the smaller number first",
                          field->occurs_min, field->occurs);
    bl_tokens_accept(tokens, "TIMES");
    return true;
}

static bool check_table(const parser *p) {
    const bl_field *field = p->entry->field;
    const bool has_counter = p->entry->counter.parts.count > 0;
    if (has_counter && field->occurs == 0)
        return bl_fail_at(p->tokens->error, field->position, "field \"%s\" has DEPENDING ON but no OCCURS",
                          bl_field_name(field));
    if (has_counter || !p->has_range) return true;
    bl_fail_at(p->tokens->error, field->position, "table \"%s\" has OCCURS with TO but no DEPENDING ON",
               bl_field_name(field));
    return bl_fail_hint(p->tokens->error, "Name the field that counts its entries, or write OCCURS %u alone.",
                        field->occurs);
}

static bool parse_justified(parser *p) {
    bl_tokens_take(p->tokens);
    bl_tokens_accept(p->tokens, "RIGHT");
    p->entry->field->is_justified = true;
    return true;
}

static bool parse_blank(parser *p) {
    bl_tokens_take(p->tokens);
    bl_tokens_accept(p->tokens, "WHEN");
    p->entry->field->is_blank_when_zero = true;
    return bl_tokens_expect(p->tokens, "ZERO|ZEROS|ZEROES");
}

static bool parse_synchronized(parser *p) {
    bl_tokens_take(p->tokens);
    bl_tokens_accept(p->tokens, "LEFT|RIGHT");
    p->entry->storage.is_synchronized = true;
    return true;
}

/* N'text' and NX'0041', which the tokenizer knows as a word and a literal. */
static bool national_is_next(const bl_tokens *tokens) {
    const bl_token *token = tokens->next + bl_token_is(tokens->next, "ALL");
    return bl_token_is(token, "N|NX") && token[1].kind == BL_TOKEN_TEXT;
}

static bool read_literal(parser *p, bl_literal *literal) {
    if (bl_token_is(p->tokens->next, "NULL|NULLS")) {
        literal->position = bl_tokens_take(p->tokens)->position;
        return bl_literal_from_text(p->arena, "0", p->encoding, literal, p->tokens->error);
    }
    if (is_national(p->entry) || national_is_next(p->tokens))
        return require_utf16(p) && bl_literal_parse_national(p->arena, p->tokens, literal);
    return bl_literal_parse(p->arena, p->tokens, p->encoding, literal);
}

static bool parse_literal(parser *p, const bl_literal **result) {
    bl_literal *literal = BL_NEW(p->arena, bl_literal);
    *result = literal;
    return read_literal(p, literal);
}

static bool parse_value(parser *p) {
    bl_tokens_take(p->tokens);
    bl_tokens_accept(p->tokens, "IS|ARE");
    return parse_literal(p, &p->entry->field->value);
}

static const struct {
    const char *name, *first_words;
    bool (*parse)(parser *p);
} CLAUSES[] = {
    {"PIC", "PIC|PICTURE", parse_picture},
    {"USAGE", "USAGE|GROUP-USAGE", parse_usage},
    {"VALUE", "VALUE|VALUES", parse_value},
    {"REDEFINES", "REDEFINES", parse_redefines},
    {"OCCURS", "OCCURS", parse_occurs},
    {"DEPENDING", "DEPENDING", parse_depending},
    {"INDEXED", "ASCENDING|DESCENDING|INDEXED", parse_table_names},
    {"SIGN", "SIGN|LEADING|TRAILING", parse_sign},
    {"JUSTIFIED", "JUST|JUSTIFIED", parse_justified},
    {"BLANK", "BLANK", parse_blank},
    {"SYNC", "SYNC|SYNCHRONIZED|SYNCHRONISED", parse_synchronized},
};

static int find_clause(const bl_token *token) {
    for (size_t i = 0; i < BL_COUNT(CLAUSES); i++)
        if (bl_token_is(token, CLAUSES[i].first_words) ||
            (CLAUSES[i].parse == parse_usage && bl_usage_find(token)))
            return (int)i;
    return -1;
}

static bool is_name(const bl_token *token) {
    return token->kind == BL_TOKEN_WORD && find_clause(token) < 0;
}

/* Takes a clause that says nothing about the bytes. */
static bool accept_idle_clause(bl_tokens *tokens) {
    const bl_token *start = tokens->next;
    bl_tokens_accept(tokens, "IS");
    if (bl_tokens_accept(tokens, "EXTERNAL|GLOBAL|BASED|VOLATILE")) {
        if (bl_tokens_accept(tokens, "AS")) bl_tokens_take(tokens);
        return true;
    }
    if (bl_tokens_accept(tokens, "DATE") && bl_tokens_accept(tokens, "FORMAT")) {
        bl_tokens_accept(tokens, "IS");
        if (bl_tokens_take(tokens)->kind == BL_TOKEN_WORD) return true;
    }
    tokens->next = start;
    return false;
}

static bool refuse_clause(const parser *p) {
    const bl_token *token = p->tokens->next;
    bl_error *error = p->tokens->error;
    if (bl_token_is(token, "IS")) token++;
    if (bl_token_is(token, UNSUPPORTED_CLAUSES))
        return bl_fail_at(error, token->position, "%s is not supported", token->text);
    bl_tokens_report_unexpected(p->tokens, "a clause or a period");
    if (bl_token_is(token, ":|(|-") || token->kind == BL_TOKEN_TEXT)
        return bl_fail_hint(error,
                            "If this is a tag, use a copybook of one line: COPY name REPLACING ==:TAG:== BY "
                            "==PREFIX==. Write pictures without spaces.");
    if (token->kind == BL_TOKEN_NUMBER && token[-1].kind == BL_TOKEN_NUMBER &&
        token[-1].position.line == token->position.line &&
        token[-1].position.column + token[-1].size + 1 == token->position.column)
        bl_error_hint(error, "For a decimal comma, start the copybook with DECIMAL-POINT IS COMMA.");
    if (bl_token_is(token, "RENAMES")) return bl_fail_hint(error, "RENAMES needs level 66.");
    if (token->kind != BL_TOKEN_WORD)
        return bl_fail_hint(error, "End every entry with a period and a space.");
    bl_suggestion suggestion = {.wanted = token->text};
    for (size_t i = 0; i < BL_COUNT(CLAUSES); i++)
        bl_suggest_offer(&suggestion, CLAUSES[i].name);
    bl_suggest_offer(&suggestion, "COMP");
    bl_suggest_offer(&suggestion, "COMP-3");
    return bl_suggest_hint(&suggestion, error);
}

bool bl_entry_parse(bl_arena *arena, bl_tokens *tokens, const bl_encoding *encoding, bl_entry *entry) {
    parser p = {arena, tokens, encoding, entry};
    bool seen[BL_COUNT(CLAUSES)] = {0};
    if (!bl_tokens_accept(tokens, "FILLER") && is_name(tokens->next))
        entry->field->name = bl_tokens_take(tokens)->text;
    while (!bl_tokens_accept(tokens, ".")) {
        if (accept_idle_clause(tokens)) continue;
        int clause = find_clause(tokens->next);
        if (clause < 0) return refuse_clause(&p);
        if (seen[clause] && CLAUSES[clause].parse != parse_table_names)
            return bl_fail_at(tokens->error, tokens->next->position, "field \"%s\" has a second %s clause",
                              bl_field_name(entry->field), CLAUSES[clause].name);
        seen[clause] = true;
        BL_TRY(CLAUSES[clause].parse(&p));
    }
    return check_table(&p);
}

bool bl_entry_parse_renames(bl_arena *arena, bl_tokens *tokens, bl_entry *entry) {
    parser p = {arena, tokens, NULL, entry};
    if (!is_name(tokens->next)) return bl_tokens_unexpected(tokens, "a name");
    entry->field->name = bl_tokens_take(tokens)->text;
    BL_TRY(bl_tokens_expect(tokens, "RENAMES") && parse_qualified_name(&p, &entry->first_renamed));
    if (bl_tokens_accept(tokens, "THRU|THROUGH")) BL_TRY(parse_qualified_name(&p, &entry->last_renamed));
    return bl_tokens_expect(tokens, ".");
}

bool bl_entry_parse_condition(bl_arena *arena, bl_tokens *tokens, const bl_encoding *encoding,
                              bl_entry *owner, bl_condition_name *condition) {
    parser p = {arena, tokens, encoding, owner};
    if (!is_name(tokens->next)) return bl_tokens_unexpected(tokens, "the name of the condition");
    condition->name = bl_tokens_take(tokens)->text;
    BL_TRY(bl_tokens_expect(tokens, "VALUE|VALUES"));
    bl_tokens_accept(tokens, "IS|ARE");
    do {
        bl_value_range range = {0};
        BL_TRY(read_literal(&p, &range.low));
        range.high = range.low;
        range.is_range = bl_tokens_accept(tokens, "THRU|THROUGH");
        if (range.is_range) BL_TRY(read_literal(&p, &range.high));
        BL_PUSH(arena, condition->values, range);
    } while (bl_literal_is_next(tokens) || national_is_next(tokens));
    if (bl_token_is(tokens->next, "WHEN|SET|TO|FALSE")) {
        bl_tokens_accept(tokens, "WHEN");
        bl_tokens_accept(tokens, "SET");
        bl_tokens_accept(tokens, "TO");
        BL_TRY(bl_tokens_expect(tokens, "FALSE"));
        bl_tokens_accept(tokens, "IS");
        BL_TRY(parse_literal(&p, &condition->false_value));
    }
    return bl_tokens_expect(tokens, ".");
}
