#include "engine/record/copy.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "engine/record/replacing.h"

enum { DEPTH_MAX = 16, STATEMENTS_MAX = 2000, NAME_BYTES_MAX = 1024 };

typedef struct {
    bl_arena *arena; /* For what outlives the words. */
    bl_replacer replacer;
    bl_expansion *result;
    struct stat open_files[DEPTH_MAX];
    size_t depth, statements;
    bl_error *error;
} copier;

typedef struct {
    bl_position position;
    const char *name, *library; /* The library may be NULL. */
    bl_replacements pairs;
} statement;

bool bl_copy_read_file(bl_arena *arena, const char *path, bl_source *source, bl_error *error) {
    BL_TRY(bl_source_read(arena, path, "copybook", source, error));
    if (!strstr(source->text, "\x40\xD7\xC9\xC3") || strchr(source->text, ' ')) return true; /* " PIC" */
    bl_fail(error, BL_RC_CANNOT_START, "copybook \"%s\" is in EBCDIC", path);
    return bl_fail_hint(error, "Transfer it as text. Only data files are transferred in binary mode.");
}

/* Both readings keep lines and columns, so either one can say where they part. */
static bl_position first_difference(const bl_source *fixed, const bl_source *free_form) {
    bl_position position = free_form->start;
    for (size_t i = 0; i < free_form->size && fixed->text[i] == free_form->text[i]; i++, position.column++) {
        if (free_form->text[i] != '\n') continue;
        position.line++;
        position.column = free_form->start.column - 1;
    }
    return position;
}

static bool read_words(copier *c, const bl_source *source, bl_words *words) {
    bl_reading fixed, free_form;
    bl_reference_format_read(c->replacer.arena, source, BL_FIXED_FORMAT, &fixed);
    bl_reference_format_read(c->replacer.arena, source, BL_FREE_FORMAT, &free_form);
    /* Cards stay cards, whichever format the file that copies them is in. */
    const bool is_cards = c->depth > 0 && free_form.level_lines == 0 && fixed.level_lines > 0;
    const bool is_in_doubt = !is_cards && free_form.level_lines <= fixed.level_lines &&
                             strcmp(fixed.source.text, free_form.source.text) != 0;
    if (is_in_doubt && !c->result->first_doubt.path) {
        c->result->first_doubt = first_difference(&fixed.source, &free_form.source);
        c->result->looks_free =
            free_form.level_lines == fixed.level_lines && free_form.period_lines > fixed.period_lines;
    }
    const bl_reading *reading =
        is_cards || (is_in_doubt && c->result->format == BL_FIXED_FORMAT) ? &fixed : &free_form;
    if (!reading->is_valid) *c->error = reading->error;
    *words = bl_words_split(c->replacer.arena, &reading->source);
    return reading->is_valid;
}

static const char *in_case(bl_arena *arena, const char *text, int (*convert)(int)) {
    char *converted = bl_arena_text(arena, text);
    for (char *c = converted; convert && *c; c++)
        *c = (char)convert((unsigned char)*c);
    return converted;
}

/* `folder` is empty or ends with a slash. */
static const char *find_in(bl_arena *arena, const char *folder, const char *name, struct stat *status) {
    static const char *const EXTENSIONS[] = {"",     ".cpy", ".CPY",  ".cbl", ".CBL",
                                             ".cob", ".COB", ".copy", ".COPY"};
    static int (*const CASES[])(int) = {NULL, toupper, tolower};
    for (size_t i = 0; i < BL_COUNT(CASES); i++) {
        const char *spelt = in_case(arena, name, CASES[i]);
        for (size_t j = 0; j < BL_COUNT(EXTENSIONS); j++) {
            const char *path =
                bl_arena_printf(arena, "%s%s%s", *name == '/' ? "" : folder, spelt, EXTENSIONS[j]);
            if (stat(path, status) == 0 && S_ISREG(status->st_mode)) return path;
        }
    }
    return NULL;
}

/* Beside the file that copies, and then in the folders of COBCPY. */
static const char *search(bl_arena *arena, const char *neighbour, const char *name, struct stat *status) {
    const char *slash = strrchr(neighbour, '/'), *folders = getenv("COBCPY");
    const char *path = find_in(
        arena, bl_arena_copy(arena, neighbour, slash ? (size_t)(slash + 1 - neighbour) : 0), name, status);
    char *rest = bl_arena_text(arena, folders ? folders : "");
    for (const char *folder; !path && (folder = strtok_r(rest, ":", &rest));)
        path = find_in(arena, bl_arena_printf(arena, "%s/", folder), name, status);
    return path;
}

/* A library is a folder if there is one of its name. On a mainframe it is only the name of a DD statement. */
static const char *find_file(const copier *c, const statement *copy, struct stat *status) {
    bl_arena scratch = {0};
    const char *path = NULL, *neighbour = copy->position.path;
    if (copy->library)
        path = search(&scratch, neighbour, bl_arena_printf(&scratch, "%s/%s", copy->library, copy->name),
                      status);
    if (!path) path = search(&scratch, neighbour, copy->name, status);
    if (path) path = bl_arena_text(c->arena, path);
    bl_arena_free(&scratch);
    return path;
}

static bool check_nesting(const copier *c, const statement *copy, const char *path,
                          const struct stat *status) {
    for (size_t i = 0; i < c->depth; i++)
        if (c->open_files[i].st_dev == status->st_dev && c->open_files[i].st_ino == status->st_ino)
            return bl_fail_at(c->error, copy->position, "copybook \"%s\" copies itself%s", path,
                              i + 1 == c->depth ? "" : ", by way of this one");
    if (c->depth == DEPTH_MAX)
        return bl_fail_at(c->error, copy->position, "COPY is nested deeper than the limit of %d", DEPTH_MAX);
    return c->statements < STATEMENTS_MAX ||
           bl_fail_at(c->error, copy->position, "there are more than the limit of %s COPY statements",
                      BL_GROUPED(STATEMENTS_MAX));
}

static bool expand(copier *c, const bl_source *source, bl_words *out);

static bool copy_file(copier *c, const statement *copy, bl_words *out) {
    struct stat status;
    const char *path = find_file(c, copy, &status);
    if (!path) {
        bl_fail_at(c->error, copy->position, "cannot find copybook \"%s\"", copy->name);
        bl_error_detail(c->error, "It may end in .cpy, .cbl, .cob or .copy, and be in upper or lower case.");
        return bl_fail_hint(c->error, "Put it beside \"%s\", or name its folder in COBCPY.",
                            copy->position.path);
    }
    BL_TRY(check_nesting(c, copy, path, &status));
    bl_source source;
    if (!bl_copy_read_file(c->replacer.arena, path, &source, c->error)) {
        bl_error_locate(c->error, copy->position);
        return false;
    }
    BL_TRY(bl_replacer_grow(&c->replacer, source.size, copy->position));
    source.start.path = path;
    BL_PUSH(c->arena, c->result->copied, path);
    c->statements++;
    c->open_files[c->depth++] = status;
    bl_words words = {0};
    BL_TRY(expand(c, &source, copy->pairs.count > 0 ? &words : out));
    c->depth--;
    return copy->pairs.count == 0 ||
           bl_replacements_apply(&c->replacer, copy->pairs, words.items, words.items + words.count, out);
}

static bool parse_name(const copier *c, const bl_word **word, const char **name) {
    const bl_word *first = *word;
    *word = bl_word_run_end(first);
    if (*word == first) return bl_word_refuse(first, "the name of a copybook", c->error);
    const size_t quotes = bl_word_is_literal(first),
                 size = (size_t)((*word)[-1].text + (*word)[-1].size - first->text);
    *name = bl_arena_copy(c->replacer.arena, first->text + quotes, BL_MIN(size - 2 * quotes, NAME_BYTES_MAX));
    return true;
}

static bool obey_copy(copier *c, const bl_word **word, bl_words *out) {
    statement copy = {.position = (*word)->position};
    BL_TRY(parse_name(c, word, &copy.name));
    if (bl_word_accept(word, "OF|IN")) BL_TRY(parse_name(c, word, &copy.library));
    if (bl_word_accept(word, "SUPPRESS")) bl_word_accept(word, "PRINTING");
    if (bl_word_accept(word, "REPLACING")) BL_TRY(bl_replacements_parse(&c->replacer, word, &copy.pairs));
    return bl_word_expect(word, ".", c->error) && copy_file(c, &copy, out);
}

/* INCLUDE is a COPY. The rest, such as the DECLARE TABLE that DCLGEN writes, describe no bytes. */
static bool obey_sql(copier *c, const bl_word **word, bl_words *out) {
    const bl_position position = (*word)[-1].position;
    BL_TRY(bl_word_expect(word, "SQL", c->error));
    if (bl_word_accept(word, "INCLUDE")) {
        statement copy = {.position = (*word)->position};
        BL_TRY(parse_name(c, word, &copy.name) && copy_file(c, &copy, out));
    }
    for (; !bl_word_accept(word, "END-EXEC"); ++*word)
        if ((*word)->size == 0) return bl_fail_at(c->error, position, "this EXEC has no END-EXEC");
    bl_word_accept(word, ".");
    return true;
}

static bool expand(copier *c, const bl_source *source, bl_words *out) {
    bl_words words;
    bl_checksum_add_text(&c->result->text, source->text);
    BL_TRY(read_words(c, source, &words));
    if (!out->items) *out = bl_words_with_room(c->replacer.arena, words.count);
    const bl_word *word = words.items;
    for (bool is_pseudo_text = false; word->size > 0;) {
        is_pseudo_text ^= bl_word_is(word, "==");
        const bool may_direct = !is_pseudo_text && !word->touches && !word[1].touches;
        if (may_direct && bl_word_accept(&word, "COPY"))
            BL_TRY(obey_copy(c, &word, out));
        else if (may_direct && bl_word_accept(&word, "EXEC"))
            BL_TRY(obey_sql(c, &word, out));
        else
            BL_PUSH(c->replacer.arena, *out, *word++);
    }
    bl_words_end(c->replacer.arena, out, word->position);
    return true;
}

bool bl_copy_expand(bl_arena *arena, const bl_source *source, bl_expansion *expansion, bl_error *error) {
    bl_arena scratch = {0};
    copier c = {arena, {&scratch, .text_bytes = source->size, .error = error}, expansion, .error = error};
    bl_words words = {0};
    const bool ok = expand(&c, source, &words) && bl_replace_by_statements(&c.replacer, &words) &&
                    bl_replace_decimal_commas(&c.replacer, &words, &expansion->has_decimal_comma) &&
                    bl_replace_constants(&c.replacer, &words, arena, &expansion->constants) &&
                    bl_words_tokenize(arena, words, &expansion->tokens, error);
    bl_arena_free(&scratch);
    return ok;
}
