/* Finds what a name means, or says why it means nothing or too much. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "engine/base/suggest.h"
#include "engine/rules/parse/parser.h"

enum { MEANINGS_SHOWN_MAX = 6 };

/* NAME OF QUALIFIER OF ..., as written. */
typedef struct {
    const bl_token *word;
    bl_names qualifiers;
} written_name;

typedef BL_VECTOR(const bl_symbol *) symbol_list;

static bool is_among(bl_names names, const char *name) {
    BL_EACH (each, names) {
        if (strcasecmp(*each, name) == 0) return true;
    }
    return false;
}

static void declare(bl_parser *p, const char *name, bl_symbol_kind kind, bl_symbol symbol) {
    symbol.name = name;
    symbol.kind = kind;
    symbol.order = p->symbols.count;
    BL_PUSH(&p->scratch, p->symbols, symbol);
}

static void declare_area(bl_parser *p, uint32_t index) {
    const bl_area *area = &p->scope->areas.items[index];
    if (!area->layout || area->role == BL_AREA_LOOKUP_KEY) return;
    bl_symbol symbol = {.index = index, .owner = area->names, .field = area->record};
    for (bl_names earlier = {area->names.items, 0, 0}; earlier.count < area->names.count; earlier.count++) {
        const char *name = area->names.items[earlier.count];
        if (!is_among(earlier, name)) declare(p, name, BL_SYMBOL_AREA, symbol);
    }
    BL_EACH (constant, area->layout->constants)
        declare(p, constant->name, BL_SYMBOL_CONSTANT, (bl_symbol){.index = index, .constant = constant});
    const bool is_file = area->role != BL_AREA_WORKING && area->role != BL_AREA_REJECT;
    const bl_field *root = area->layout->root;
    for (const bl_field *field = root; field; field = bl_field_next(root, field)) {
        symbol.field = field;
        symbol.condition = NULL;
        if (field->name)
            declare(p, field->name, is_file && field->level == 1 ? BL_SYMBOL_RECORD : BL_SYMBOL_FIELD,
                    symbol);
        BL_EACH (condition, field->conditions) {
            symbol.condition = condition;
            declare(p, condition->name, BL_SYMBOL_CONDITION, symbol);
        }
    }
}

static void declare_file(bl_parser *p, uint32_t index) {
    const bl_file *file = p->scope->files.items[index];
    if (!file->layout) return;
    bl_symbol symbol = {.index = index};
    BL_PUSH(&p->scratch, symbol.owner, file->name);
    declare(p, file->name, BL_SYMBOL_FILE, symbol);
    const bl_field *root = file->layout->root;
    for (symbol.field = root; symbol.field; symbol.field = bl_field_next(root, symbol.field))
        if (symbol.field->name) declare(p, symbol.field->name, BL_SYMBOL_FILE_FIELD, symbol);
}

static int compare_symbols(const void *left, const void *right) {
    const bl_symbol *a = left, *b = right;
    const int order = strcasecmp(a->name, b->name);
    return order ? order : (a->order > b->order) - (a->order < b->order);
}

void bl_parse_index_names(bl_parser *p) {
    const bl_scope *scope = p->scope;
    for (uint32_t i = 0; i < scope->areas.count; i++)
        declare_area(p, i);
    for (uint32_t i = 0; i < scope->totals.count; i++)
        declare(p, scope->totals.items[i], BL_SYMBOL_TOTAL, (bl_symbol){.index = i});
    for (uint32_t i = 0; i < scope->parameters.count; i++)
        declare(p, scope->parameters.items[i].name, BL_SYMBOL_PARAMETER, (bl_symbol){.index = i});
    for (uint32_t i = 0; p->is_check && i < scope->files.count; i++)
        declare_file(p, i);
    if (p->symbols.count > 0) qsort(p->symbols.items, p->symbols.count, sizeof(bl_symbol), compare_symbols);
}

bl_symbols bl_parse_namesakes(const bl_parser *p, const char *name) {
    size_t low = 0;
    for (size_t high = p->symbols.count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (strcasecmp(p->symbols.items[middle].name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    size_t end = low;
    while (end < p->symbols.count && strcasecmp(p->symbols.items[end].name, name) == 0)
        end++;
    return (bl_symbols){end > low ? p->symbols.items + low : NULL, end - low, 0};
}

bool bl_parse_knows(const bl_parser *p, const char *name, unsigned kinds) {
    const bl_symbols symbols = bl_parse_namesakes(p, name);
    BL_EACH (symbol, symbols) {
        if (symbol->kind & kinds) return true;
    }
    return false;
}

bool bl_parse_is_name(const bl_parser *p, const bl_token *token) {
    if (token->kind != BL_TOKEN_WORD || bl_literal_is_next(&(bl_tokens){token, NULL})) return false;
    return !bl_parse_is_reserved(p, token) || bl_token_is(token + 1, "OF|IN");
}

const char *bl_parse_symbol_noun(const bl_symbol *symbol) {
    switch (symbol->kind) {
    case BL_SYMBOL_AREA:
    case BL_SYMBOL_FILE: return "a file";
    case BL_SYMBOL_RECORD: return "a record";
    case BL_SYMBOL_CONDITION: return "a condition name";
    case BL_SYMBOL_TOTAL: return "a total";
    case BL_SYMBOL_PARAMETER: return "a parameter";
    case BL_SYMBOL_CONSTANT: return "a constant, which takes no OF";
    default: return "a field";
    }
}

const char *bl_parse_area_name(const bl_parser *p, uint32_t area) {
    const bl_names *names = &p->scope->areas.items[area].names;
    return names->count > 0 ? names->items[0] : "record";
}

/* Why a symbol cannot be used in this block, or NULL if it can. */
static const char *absence(const bl_parser *p, const bl_symbol *symbol) {
    if (!(symbol->kind & BL_SYMBOLS_IN_AREAS)) return NULL;
    if (p->is_check)
        return "A check runs after the last record: it reads totals, parameters, COUNT(file) and "
               "SUM(field OF file).";
    if (symbol->index == BL_AREA_TRANSACTION && p->block == BL_ON_MASTER)
        return "It belongs to the transaction, and on-master runs when a key's transactions are over. Keep "
               "what it needs in a working item.";
    if (symbol->index == BL_AREA_REJECT && p->block != BL_ON_REJECT)
        return "It describes a reject, so only on-reject has it.";
    return NULL;
}

static bool is_usable(const bl_parser *p, const bl_symbol *symbol, bl_wanted wanted) {
    return (symbol->kind & wanted.kinds) && !absence(p, symbol);
}

/* The innermost item that can qualify a symbol, or NULL if none can. */
static const bl_field *container(const bl_symbol *symbol) {
    if (!symbol->field || symbol->kind == BL_SYMBOL_AREA) return NULL;
    return symbol->condition ? symbol->field : symbol->field->parent;
}

static bool fits_by_owner(const bl_symbol *symbol, bl_names qualifiers) {
    return qualifiers.count > 0 && container(symbol) &&
           is_among(symbol->owner, qualifiers.items[qualifiers.count - 1]) &&
           bl_field_is_within(container(symbol), qualifiers.items, qualifiers.count - 1);
}

static bool fits(const bl_symbol *symbol, bl_names qualifiers) {
    return qualifiers.count == 0 || fits_by_owner(symbol, qualifiers) ||
           (container(symbol) && bl_field_is_within(container(symbol), qualifiers.items, qualifiers.count));
}

static int rank(const bl_parser *p, const bl_symbol *symbol, const written_name *name, bl_wanted wanted) {
    const bool has_role = (symbol->kind & BL_SYMBOLS_IN_AREAS) &&
                          (wanted.roles >> p->scope->areas.items[symbol->index].role & 1);
    return 2 * has_role + fits_by_owner(symbol, name->qualifiers);
}

/* A file is often named like its record, its key or a total. Whether the file is then meant, not `other`. */
static bool file_wins(const bl_symbol *other, bl_wanted wanted) {
    if (other->kind != BL_SYMBOL_RECORD) return other->kind == BL_SYMBOL_TOTAL;
    return other->field->kind == BL_FIELD_GROUP || !(wanted.kinds & BL_SYMBOL_FIELD);
}

static bool yields(const bl_symbol *symbol, const bl_symbol *other, bl_wanted wanted) {
    if (symbol->kind != BL_SYMBOL_AREA) return other->kind == BL_SYMBOL_AREA && file_wins(symbol, wanted);
    return container(other) && other->index == symbol->index && !file_wins(other, wanted);
}

static symbol_list find_meanings(bl_parser *p, const written_name *name, bl_wanted wanted) {
    const bl_symbols symbols = bl_parse_namesakes(p, name->word->text);
    symbol_list best = {0}, meanings = {0};
    int best_rank = 0;
    BL_EACH (symbol, symbols) {
        if (!is_usable(p, symbol, wanted) || !fits(symbol, name->qualifiers)) continue;
        const int own_rank = rank(p, symbol, name, wanted);
        if (own_rank > best_rank) best.count = 0;
        best_rank = BL_MAX(best_rank, own_rank);
        if (own_rank == best_rank) BL_PUSH(&p->scratch, best, symbol);
    }
    if (best.count <= 1) return best;
    BL_EACH (symbol, best) {
        bool stays = true;
        BL_EACH (other, best) {
            stays = stays && !yields(*symbol, *other, wanted);
        }
        if (stays) BL_PUSH(&p->scratch, meanings, *symbol);
    }
    return meanings;
}

static const char *spell(bl_parser *p, const char *name, bl_names qualifiers) {
    for (size_t i = 0; i < qualifiers.count && strlen(name) < BL_ERROR_TEXT_MAX; i++)
        name = bl_arena_printf(&p->scratch, "%s OF %s", name, qualifiers.items[i]);
    return name;
}

static bool fits_another(const bl_symbol *symbol, bl_names qualifiers, symbol_list meanings) {
    BL_EACH (other, meanings) {
        if (*other != symbol && fits(*other, qualifiers)) return true;
    }
    return false;
}

/* The name with its file, and with as many of its groups as tell it from the other meanings. */
static const char *spell_apart(bl_parser *p, const bl_symbol *symbol, symbol_list meanings) {
    bl_names qualifiers = {0};
    const bl_field *group = container(symbol);
    for (;; group = group->parent) {
        if (symbol->owner.count > 0) BL_PUSH(&p->scratch, qualifiers, symbol->owner.items[0]);
        if (!group || (qualifiers.count > 0 && !fits_another(symbol, qualifiers, meanings))) break;
        qualifiers.count -= symbol->owner.count > 0;
        if (group->name) BL_PUSH(&p->scratch, qualifiers, group->name);
    }
    return spell(p, symbol->name, qualifiers);
}

static void hint_qualified(bl_parser *p, symbol_list meanings) {
    const char *ways = NULL;
    size_t shown = 0;
    BL_EACH (symbol, meanings) {
        if (!container(*symbol) || shown++ >= MEANINGS_SHOWN_MAX) continue;
        const char *way = spell_apart(p, *symbol, meanings);
        ways = ways ? bl_arena_printf(&p->scratch, "%s or %s", ways, way) : way;
    }
    if (ways) bl_error_hint(p->error, "Write %s%s.", ways, shown > MEANINGS_SHOWN_MAX ? ", and so on" : "");
}

static bool fail_ambiguous(bl_parser *p, const written_name *name, symbol_list meanings) {
    bl_fail_at(p->error, name->word->position, "\"%s\" is ambiguous",
               spell(p, name->word->text, name->qualifiers));
    hint_qualified(p, meanings);
    BL_EACH (symbol, meanings) {
        if (container(*symbol)) continue;
        bl_error_detail(p->error, "It is the name of %s.", bl_parse_symbol_noun(*symbol));
        bl_error_hint(p->error, "To use it as %s, rename that.", bl_parse_symbol_noun(*symbol));
    }
    return false;
}

static bool is_name_or_number(const bl_parser *p, const char *text) {
    return bl_parse_knows(p, text, BL_SYMBOLS_OF_DATA) || strspn(text, "0123456789") == strlen(text);
}

/* A hyphen joins words, so A-B is one name. */
static bool hint_subtraction(bl_parser *p, const char *word) {
    for (const char *hyphen = strchr(word, '-'); hyphen; hyphen = strchr(hyphen + 1, '-')) {
        const char *left = bl_arena_copy(&p->scratch, word, (size_t)(hyphen - word));
        if (!is_name_or_number(p, left) || !is_name_or_number(p, hyphen + 1)) continue;
        bl_error_hint(p->error, "To subtract, put spaces around the sign: %s - %s.", left, hyphen + 1);
        return true;
    }
    return false;
}

static bool fail_unknown(bl_parser *p, const written_name *name, bl_wanted wanted) {
    const bl_token *word = name->word;
    const bool is_file = !(wanted.kinds & (BL_SYMBOL_FIELD | BL_SYMBOL_FILE_FIELD));
    bl_fail_at(p->error, word->position, "unknown %s \"%s\"", is_file ? "file" : "name",
               spell(p, word->text, name->qualifiers));
    if (bl_parse_hint_habit(p, word) || hint_subtraction(p, word->text)) return false;

    bl_suggestion suggestion = {.wanted = word->text};
    const char *offered = "";
    BL_EACH (symbol, p->symbols) {
        if (!is_usable(p, symbol, wanted) || !fits(symbol, name->qualifiers)) continue;
        if (strcasecmp(offered, symbol->name) != 0) bl_suggest_offer(&suggestion, symbol->name);
        offered = symbol->name;
    }
    /* A list of names takes in the misspelt verb that follows it. */
    for (size_t i = 0; !p->is_check && bl_parse_starts_line(p, word) && bl_parse_line_word(i); i++)
        bl_suggest_offer(&suggestion, bl_parse_line_word(i));
    bl_suggest_hint(&suggestion, p->error);
    const bool is_near = suggestion.nearest && suggestion.distance * 3 < word->size;
    if (wanted.may_be_text && name->qualifiers.count == 0 && !is_near)
        bl_error_hint(p->error, "If it is text, put it in quotes: '%s'.", word->text);
    return false;
}

static bool fail_meaningless(bl_parser *p, const written_name *name, bl_wanted wanted) {
    const bl_token *word = name->word;
    const char *written = spell(p, word->text, name->qualifiers);
    const bl_symbols symbols = bl_parse_namesakes(p, word->text);
    const bl_symbol *other_kind = NULL;
    symbol_list elsewhere = {0};
    BL_EACH (symbol, symbols) {
        if (!fits(symbol, name->qualifiers)) {
            if (is_usable(p, symbol, wanted)) BL_PUSH(&p->scratch, elsewhere, symbol);
        } else if (symbol->kind & wanted.kinds) {
            bl_fail_at(p->error, word->position, "\"%s\" cannot be used here", written);
            bl_error_detail(p->error, "%s", absence(p, symbol));
            return false;
        } else if (!other_kind) {
            other_kind = symbol;
        }
    }
    if (elsewhere.count > 0) {
        bl_fail_at(p->error, word->position, "there is no \"%s\"", written);
        hint_qualified(p, elsewhere);
        return false;
    }
    if (!other_kind) return fail_unknown(p, name, wanted);
    return bl_fail_at(p->error, word->position, "expected %s, but \"%s\" is %s", wanted.what, written,
                      absence(p, other_kind) && p->is_check ? "not in a file that the step counts"
                                                            : bl_parse_symbol_noun(other_kind));
}

static bool take_name(bl_parser *p, bl_wanted wanted, written_name *name) {
    const bl_token *word = p->tokens.next;
    /* Where only a name can stand, it may be spelt like a word of the grammar. */
    if (!bl_parse_is_name(p, word) &&
        !(word->kind == BL_TOKEN_WORD && bl_parse_knows(p, word->text, wanted.kinds)))
        return bl_parse_unexpected(p, wanted.what);
    *name = (written_name){.word = bl_tokens_take(&p->tokens)};
    while (bl_parse_accept(p, "OF|IN")) {
        if (p->tokens.next->kind != BL_TOKEN_WORD) return bl_parse_unexpected(p, "a group or a file");
        BL_PUSH(&p->scratch, name->qualifiers, bl_tokens_take(&p->tokens)->text);
    }
    return true;
}

bool bl_parse_name(bl_parser *p, bl_wanted wanted, const bl_symbol **symbol) {
    written_name name;
    BL_TRY(take_name(p, wanted, &name));
    const symbol_list meanings = find_meanings(p, &name, wanted);
    if (meanings.count == 0) return fail_meaningless(p, &name, wanted);
    if (meanings.count > 1) return fail_ambiguous(p, &name, meanings);
    *symbol = meanings.items[0];
    return true;
}

bool bl_parse_condition_name_is_next(bl_parser *p) {
    const bl_token *word = p->tokens.next;
    if (word->kind != BL_TOKEN_WORD || !bl_parse_knows(p, word->text, BL_SYMBOL_CONDITION)) return false;
    /* A name that fails here fails again when it is read as an operand. */
    const bl_symbol *symbol = NULL;
    bl_parse_name(p, (bl_wanted){"a condition", BL_SYMBOLS_OF_DATA}, &symbol);
    p->tokens.next = word;
    return symbol && symbol->kind == BL_SYMBOL_CONDITION;
}
