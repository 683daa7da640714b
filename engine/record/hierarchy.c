#include "engine/record/hierarchy.h"

#include "engine/record/links.h"
#include "engine/record/placement.h"
#include "engine/record/storage.h"

enum { LEVEL_CONDITION = 88, VIEWS_SEARCHED_MAX = 255 };

typedef struct {
    bl_arena *arena;
    bl_tokens *tokens;
    bl_copybook_use use;
    const bl_convention *convention;
    bl_error *error;
    bl_entries *linked; /* Those that name other fields. */
    bool has_decimal_comma;
} builder;

/* Reads the next entry's level without taking it; 0 at the end of the text. */
static bool peek_level(const builder *b, uint32_t *level) {
    while (bl_tokens_accept(b->tokens, "."))
        continue; /* Compilers let stray periods pass. */
    bl_tokens ahead = *b->tokens;
    const bl_token *token = ahead.next;
    *level = 0;
    if (token->kind == BL_TOKEN_END) return true;
    if (bl_token_is(token, "FD|SD")) {
        bl_fail_at(b->error, token->position, "%s starts another file after the records of one", token->text);
        return bl_fail_hint(b->error, "Give each file a copybook of its own.");
    }
    if (bl_token_is(token, "DECIMAL-POINT"))
        return bl_fail_at(b->error, token->position, "DECIMAL-POINT must come first in the copybook");
    if (token->size > 2 || !bl_entry_accept_integer(&ahead, 99, level))
        return bl_tokens_unexpected(&ahead, "a level number");
    if ((*level > 0 && *level <= BL_LEVEL_MAX) || bl_level_is_record(*level) || *level == LEVEL_CONDITION ||
        *level == BL_LEVEL_RENAMES)
        return true;
    bl_fail_at(b->error, token->position, "there is no level %s", token->text);
    return bl_fail_hint(b->error, "Levels are 01 to 49, 66, 77, 78 and 88.");
}

/* The field must follow the one it names, with only other views of the same bytes between them. */
static bool resolve_redefines(const builder *b, const bl_field *group, const bl_token *name,
                              bl_field *field) {
    const bl_field *first = NULL;
    for (size_t back = 1; back <= BL_MIN(group->children.count, VIEWS_SEARCHED_MAX); back++) {
        const bl_field *view = group->children.items[group->children.count - back];
        first = view->redefines ? view->redefines : view;
        field->redefines = first;
        if (bl_field_is_named(view, name->text) || bl_field_is_named(first, name->text)) return true;
        if (view == first) break;
    }
    bl_fail_at(b->error, name->position, "field \"%s\" redefines \"%s\", which is not the field before it",
               bl_field_name(field), name->text);
    if (!first) return bl_fail_hint(b->error, "No field comes before it at its level.");
    return bl_fail_hint(b->error, "The field before it at its level is \"%s\".", bl_field_name(first));
}

static bool check_surroundings(const builder *b, const bl_field *field) {
    size_t dimensions = 0;
    for (const bl_field *outer = field; outer; outer = outer->parent) {
        dimensions += outer->occurs > 0;
        if (outer != field && outer->value && field->value)
            return bl_fail_at(b->error, field->value->position,
                              "field \"%s\" and its group \"%s\" both have a VALUE", bl_field_name(field),
                              bl_field_name(outer));
    }
    return dimensions <= BL_DIMENSIONS_MAX ||
           bl_fail_at(b->error, field->position, "tables are nested deeper than the limit of %d",
                      BL_DIMENSIONS_MAX);
}

static bool attach(const builder *b, bl_field *group, const bl_entry *entry) {
    bl_field *field = entry->field;
    if (entry->redefined_name) BL_TRY(resolve_redefines(b, group, entry->redefined_name, field));
    if (group->children.count > 0 && b->use == BL_COPYBOOK_RECORD && bl_level_is_record(field->level)) {
        field->redefines = group->children.items[0];
        if (!bl_level_is_record(field->redefines->level)) {
            bl_fail_at(b->error, field->position, "level %02u follows fields that have no 01 level",
                       field->level);
            return bl_fail_hint(b->error, "Put an 01 level above the first field.");
        }
    }
    bl_field_adopt(b->arena, group, field);
    return check_surroundings(b, field);
}

/* Reads the level 88 entries that come next, and then peeks at the level after them. */
static bool parse_conditions(const builder *b, bl_entry *owner, uint32_t *level) {
    for (;;) {
        BL_TRY(peek_level(b, level));
        if (*level != LEVEL_CONDITION) return true;
        bl_condition_name condition = {.position = bl_tokens_take(b->tokens)->position};
        if (!owner->field->parent)
            return bl_fail_at(b->error, condition.position, "level 88 needs a field before it");
        BL_TRY(bl_entry_parse_condition(b->arena, b->tokens, b->convention->encoding, owner, &condition));
        BL_PUSH(b->arena, owner->field->conditions, condition);
    }
}

static bl_field *start_field(const builder *b, const bl_field *parent, uint32_t level) {
    const bl_field field = {.level = level,
                            .has_decimal_comma = b->has_decimal_comma,
                            .parent = parent,
                            .position = bl_tokens_take(b->tokens)->position};
    return bl_arena_copy(b->arena, &field, sizeof field);
}

/* It closes no group: copybooks that are pieced together have it in the middle of a record. */
static bool parse_renames(const builder *b, const bl_entry *inner, uint32_t *level) {
    while (inner->outer && !bl_level_is_record(inner->field->level))
        inner = inner->outer;
    bl_entry entry = {.field = start_field(b, inner->field, BL_LEVEL_RENAMES), .record = inner->field};
    if (inner->field->children.count == 0)
        return bl_fail_at(b->error, entry.field->position, "level 66 needs the fields of a record before it");
    BL_TRY(bl_entry_parse_renames(b->arena, b->tokens, &entry));
    BL_PUSH(b->arena, *b->linked, entry);
    return parse_conditions(b, &entry, level);
}

static bool parse_members(const builder *b, bl_entry *group);

static bool parse_field(const builder *b, const bl_entry *group, uint32_t level) {
    bl_field *field = start_field(b, group->field, level);
    bl_entry entry = {.field = field, .outer = group, .storage = group->storage};
    /* GnuCOBOL ignores SYNC on a group. */
    if (b->convention->dialect == BL_DIALECT_GNUCOBOL) entry.storage.is_synchronized = false;
    BL_TRY(bl_entry_parse(b->arena, b->tokens, b->convention->encoding, &entry));
    BL_TRY(attach(b, group->field, &entry));
    if (entry.picture) BL_TRY(bl_storage_define(b->arena, &entry, b->convention, b->error));
    BL_TRY(parse_members(b, &entry));
    if (entry.counter.parts.count > 0) BL_PUSH(b->arena, *b->linked, entry);
    return entry.picture || field->children.count > 0 ||
           bl_storage_define(b->arena, &entry, b->convention, b->error);
}

/* Reads the conditions and fields that belong to an entry. Levels only rise on the way down, which bounds the
 * recursion. */
static bool parse_members(const builder *b, bl_entry *group) {
    const bl_field *owner = group->field;
    for (uint32_t level = 0;;) {
        BL_TRY(parse_conditions(b, group, &level));
        while (level == BL_LEVEL_RENAMES)
            BL_TRY(parse_renames(b, group, &level));
        if (level == 0) return true;
        if (owner->parent && bl_level_is_record(level)) return true;
        if (level <= owner->level && !bl_level_is_record(owner->level)) return true;
        if (group->picture || owner->level > BL_LEVEL_MAX) {
            bl_fail_at(b->error, b->tokens->next->position,
                       "level %02u stands under \"%s\", which is not a group", level, bl_field_name(owner));
            return bl_fail_hint(b->error, "A group has a level from 01 to 48 and no PIC clause.");
        }
        BL_TRY(parse_field(b, group, level));
    }
}

/* What comes before the records when they are cut from a program: headers, and the file's own entry. */
static bool skip_preamble(bl_tokens *tokens) {
    while (bl_token_is(tokens->next, "DATA|FILE|WORKING-STORAGE|LOCAL-STORAGE|LINKAGE") &&
           bl_token_is(tokens->next + 1, "DIVISION|SECTION")) {
        tokens->next += 2;
        BL_TRY(bl_tokens_expect(tokens, "."));
    }
    if (!bl_tokens_accept(tokens, "FD|SD")) return true;
    for (; !bl_tokens_accept(tokens, "."); tokens->next++)
        if (tokens->next->kind == BL_TOKEN_END || bl_token_is(tokens->next, "PIC|PICTURE"))
            return bl_tokens_unexpected(tokens, "the period that ends the file's entry");
    return true;
}

const bl_field *bl_hierarchy_parse(bl_arena *arena, bl_tokens *tokens, bl_copybook_use use,
                                   const bl_convention *convention, bool has_decimal_comma) {
    const builder b = {arena, tokens, use, convention, tokens->error, &(bl_entries){0}, has_decimal_comma};
    bl_field *root = BL_NEW(arena, bl_field);
    root->position = tokens->next->position;
    if (!skip_preamble(tokens) || !parse_members(&b, &(bl_entry){.field = root}) ||
        !bl_place_fields(root, convention->dialect, b.error) ||
        !bl_links_resolve(arena, root, b.linked, use, b.error))
        return NULL;
    for (const bl_field *field = root; field; field = bl_field_next(root, field))
        if (!bl_storage_check(field, convention->encoding, b.error)) return NULL;
    if (root->children.count > 0 || use == BL_COPYBOOK_WORKING) return root;
    bl_fail_at(b.error, root->position, "the copybook describes no fields");
    return NULL;
}
