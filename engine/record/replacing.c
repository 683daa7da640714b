#include "engine/record/replacing.h"

#include <search.h>
#include <string.h>
#include <strings.h>

enum { SOUGHT_WORDS_MAX = 1000 };

typedef struct {
    const bl_word *first;
    size_t count;
} phrase;

typedef struct bl_replacement {
    enum { WHOLE, LEADING, TRAILING } part;
    phrase sought, given;
} replacement;

bool bl_replacer_grow(bl_replacer *r, size_t size_bytes, bl_position position) {
    r->text_bytes += size_bytes;
    return r->text_bytes <= BL_SOURCE_BYTES_MAX ||
           bl_fail_at(r->error, position,
                      "with all that is copied and replaced, the copybook is larger than the limit of %d MB",
                      BL_SOURCE_BYTES_MAX >> 20);
}

static bool parse_phrase(const bl_word **word, phrase *result, bl_error *error) {
    const bl_word *first = *word;
    if (bl_word_accept(word, "==")) {
        while ((*word)->size > 0 && !bl_word_is(*word, "=="))
            ++*word;
        *result = (phrase){first + 1, (size_t)(*word - first - 1)};
        return bl_word_accept(word, "==") || bl_fail_at(error, first->position, "this == has no closing ==");
    }
    do {
        *word = bl_word_run_end(*word);
    } while (*word > first && bl_word_accept(word, "OF|IN"));
    *result = (phrase){first, (size_t)(*word - first)};
    return result->count > 0 || bl_word_refuse(first, "a word, a literal or ==text==", error);
}

static bool parse_pair(bl_replacer *r, const bl_word **word, replacement *pair) {
    const bl_position position = (*word)->position;
    pair->part = bl_word_accept(word, "LEADING")    ? LEADING
                 : bl_word_accept(word, "TRAILING") ? TRAILING
                                                    : WHOLE;
    BL_TRY(parse_phrase(word, &pair->sought, r->error) && bl_word_expect(word, "BY", r->error) &&
           parse_phrase(word, &pair->given, r->error));
    if (pair->sought.count == 0) return bl_fail_at(r->error, position, "the text to replace is empty");
    if (pair->part != WHOLE && (pair->sought.count > 1 || pair->given.count > 1)) {
        bl_fail_at(r->error, position, "LEADING and TRAILING take part of one word");
        return bl_fail_hint(r->error, "A tag between colons or parentheses is replaced without them.");
    }
    r->sought_words += pair->sought.count;
    return r->sought_words <= SOUGHT_WORDS_MAX ||
           bl_fail_at(r->error, position, "more than the limit of %s words are to be replaced at once",
                      BL_GROUPED(SOUGHT_WORDS_MAX));
}

bool bl_replacements_parse(bl_replacer *r, const bl_word **word, bl_replacements *pairs) {
    do {
        replacement pair;
        BL_TRY(parse_pair(r, word, &pair));
        BL_PUSH(r->arena, *pairs, pair);
    } while ((*word)->size > 0 && !bl_word_is(*word, "."));
    return true;
}

static int compare_words(const bl_word *a, const bl_word *b) {
    if (a->size != b->size) return a->size < b->size ? -1 : 1;
    return bl_word_is_literal(a) ? memcmp(a->text, b->text, a->size) : strncasecmp(a->text, b->text, a->size);
}

static bool matches(const replacement *pair, const bl_word *word, const bl_word *end) {
    const bl_word *sought = pair->sought.first;
    if (pair->part != WHOLE)
        return word->size >= sought->size && !bl_word_is_literal(word) &&
               strncasecmp(word->text + (pair->part == TRAILING ? word->size - sought->size : 0),
                           sought->text, sought->size) == 0;
    if ((*word->text | ' ') != (*sought->text | ' ')) return false; /* Settles most, in either case. */
    for (size_t i = 0; i < pair->sought.count; i++)
        if (word + i == end || compare_words(sought + i, word + i) != 0) return false;
    return true;
}

/* Appends `given` in the place of `old`. */
static bool put(bl_replacer *r, phrase given, bl_word old, bl_words *out) {
    for (size_t i = 0; i < given.count; i++) {
        bl_word word = given.first[i];
        word.position = old.position;
        if (i == 0) word.touches = old.touches;
        BL_PUSH(r->arena, *out, word);
        BL_TRY(bl_replacer_grow(r, word.size + 1, old.position));
    }
    return true;
}

static bool put_part(bl_replacer *r, const replacement *pair, bl_word old, bl_words *out) {
    const int cut = (int)pair->sought.first->size, kept = (int)old.size - cut;
    const int added = pair->given.count > 0 ? (int)pair->given.first->size : 0;
    const char *given = pair->given.first->text;
    const bl_word word = {pair->part == LEADING
                              ? bl_arena_printf(r->arena, "%.*s%.*s", added, given, kept, old.text + cut)
                              : bl_arena_printf(r->arena, "%.*s%.*s", kept, old.text, added, given),
                          (uint32_t)(kept + added)};
    return put(r, (phrase){&word, word.size > 0}, old, out);
}

bool bl_replacements_apply(bl_replacer *r, bl_replacements pairs, const bl_word *word, const bl_word *end,
                           bl_words *out) {
    /* Where a word is replaced by nothing, the space before it stays. */
    for (bool follows_space = true; word < end;) {
        bl_word old = *word;
        old.touches &= !follows_space;
        const size_t count = out->count;
        size_t i = 0;
        while (i < pairs.count && !matches(&pairs.items[i], word, end))
            i++;
        if (i == pairs.count)
            BL_PUSH(r->arena, *out, old);
        else
            BL_TRY(pairs.items[i].part == WHOLE ? put(r, pairs.items[i].given, old, out)
                                                : put_part(r, &pairs.items[i], old, out));
        word += i == pairs.count ? 1 : pairs.items[i].sought.count;
        follows_space = out->count == count && !old.touches;
    }
    BL_EACH (pair, pairs)
        r->sought_words -= pair->sought.count;
    return true;
}

bool bl_replace_by_statements(bl_replacer *r, bl_words *words) {
    bl_words out = {0};
    bl_replacements pairs = {0};
    const bl_word *word = words->items;
    for (;;) {
        const bl_word *start = word;
        while (word->size > 0 && (word->touches || !bl_word_is(word, "REPLACE")))
            word++;
        if (start == words->items && word->size == 0) return true;
        BL_TRY(bl_replacements_apply(r, pairs, start, word, &out));
        if (!bl_word_accept(&word, "REPLACE")) break;
        pairs = (bl_replacements){0};
        BL_TRY(bl_word_accept(&word, "OFF") || bl_replacements_parse(r, &word, &pairs));
        BL_TRY(bl_word_expect(&word, ".", r->error));
    }
    bl_words_end(r->arena, &out, word->position);
    *words = out;
    return true;
}

bool bl_replace_decimal_commas(bl_replacer *r, bl_words *words, bool *has_decimal_comma) {
    const bl_word *rest = words->items;
    *has_decimal_comma = bl_word_accept(&rest, "DECIMAL-POINT");
    if (!*has_decimal_comma) return true;
    bl_word_accept(&rest, "IS");
    BL_TRY(bl_word_expect(&rest, "COMMA", r->error));
    bl_word_accept(&rest, ".");
    const size_t taken = (size_t)(rest - words->items);
    *words = (bl_words){words->items + taken, words->count - taken, words->capacity - taken};
    bool is_picture = false;
    BL_EACH (word, *words) {
        if (word > words->items && !word->touches)
            is_picture = bl_word_is(word - 1, "PIC|PICTURE") || (is_picture && bl_word_is(word - 1, "IS"));
        const char *comma = memchr(word->text, ',', word->size);
        if (!comma || is_picture || bl_word_is_literal(word)) continue;
        char *text = bl_arena_copy(r->arena, word->text, word->size);
        text[comma - word->text] = '.';
        word->text = text;
    }
    return true;
}

typedef struct {
    bl_word name;
    const bl_word *value; /* NULL if it is more than a literal. */
} constant;

static int compare_constants(const void *a, const void *b) {
    return compare_words(&((const constant *)a)->name, &((const constant *)b)->name);
}

static const constant *find_constant(void *const *constants, const bl_word *name) {
    const constant *const *found = tfind(&(constant){*name}, constants, compare_constants);
    return found ? *found : NULL;
}

static bool starts_constant(const bl_word *word) {
    return bl_word_is(word, "78") ||
           (bl_word_is(word, "01|1") && word[1].size > 0 && bl_word_is(word + 2, "CONSTANT"));
}

static bool define_constant(bl_replacer *r, const bl_word **word, void **constants) {
    const bl_word *name = ++*word;
    if (bl_word_run_end(name) != name + 1) return bl_word_refuse(name, "the name of a constant", r->error);
    ++*word;
    if (!bl_word_accept(word, "CONSTANT")) BL_TRY(bl_word_expect(word, "VALUE", r->error));
    while (bl_word_accept(word, "IS|GLOBAL|AS"))
        continue;
    const bl_word *value = *word;
    while ((*word)->size > 0 && !bl_word_is(*word, ".|PIC|PICTURE"))
        ++*word;
    const constant *alias = find_constant(constants, value);
    constant *defined = BL_NEW(r->arena, constant);
    *defined = (constant){*name, *word != value + 1 ? NULL : alias ? alias->value : value};
    /* Each alias keeps a copy of the value. */
    if (alias && defined->value) BL_TRY(bl_replacer_grow(r, defined->value->size, value->position));
    if (*(constant **)bl_allocated(tsearch(defined, constants, compare_constants)) != defined)
        return bl_fail_at(r->error, name->position, "constant \"%.*s\" is defined twice", (int)name->size,
                          name->text);
    return bl_word_expect(word, ".", r->error);
}

/* A constant named X must leave PIC X(X) its first X. */
static bool may_name_constant(const bl_word *word, const bl_words *before) {
    if (before->count == 0) return false;
    const bl_word *last = &before->items[before->count - 1];
    if (word->touches) return bl_word_is(last, "(");
    return !bl_word_is(before->count > 1 && bl_word_is(last, "IS") ? last - 1 : last, "PIC|PICTURE");
}

static bool put_constants(bl_replacer *r, const bl_word *word, void **constants, bl_words *out) {
    while (word->size > 0) {
        if ((out->count == 0 || bl_word_is(&out->items[out->count - 1], ".")) && starts_constant(word)) {
            BL_TRY(define_constant(r, &word, constants));
            continue;
        }
        const constant *named = find_constant(constants, word);
        if (!named || !may_name_constant(word, out)) {
            BL_PUSH(r->arena, *out, *word);
        } else if (named->value) {
            BL_TRY(put(r, (phrase){named->value, 1}, *word, out));
        } else {
            bl_fail_at(r->error, word->position, "constant \"%.*s\" is an expression, which is not supported",
                       (int)word->size, word->text);
            return bl_fail_hint(r->error, "Write its value as one literal.");
        }
        word++;
    }
    bl_words_end(r->arena, out, word->position);
    return true;
}

static void leave_to_arena(void *node) {
    (void)node;
}

typedef struct {
    bl_arena *arena;
    bl_named_constants *found;
} lister;

static void list_constant(const void *node, VISIT visit, void *context) {
    if (visit != postorder && visit != leaf) return;
    const lister *l = context;
    const constant *each = *(const constant *const *)node;
    bl_named_constant named = {bl_arena_copy(l->arena, each->name.text, each->name.size)};
    if (each->value) named.value = bl_arena_copy(l->arena, each->value->text, each->value->size);
    BL_PUSH(l->arena, *l->found, named);
}

bool bl_replace_constants(bl_replacer *r, bl_words *words, bl_arena *arena, bl_named_constants *found) {
    const bl_word *word = words->items;
    while (word->size > 0 && !starts_constant(word))
        word++;
    if (word->size == 0) return true;
    void *constants = NULL;
    bl_words out = bl_words_with_room(r->arena, words->count);
    const bool ok = put_constants(r, words->items, &constants, &out);
    if (ok) twalk_r(constants, list_constant, &(lister){arena, found});
    tdestroy(constants, leave_to_arena);
    *words = out;
    return ok;
}
