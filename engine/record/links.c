#include "engine/record/links.h"

#include <stdlib.h>
#include <strings.h>

#include "engine/base/suggest.h"
#include "engine/record/renames.h"

enum { NAMESAKES_MAX = 1000 };

typedef struct {
    bl_arena *arena;
    const bl_field *root;
    BL_VECTOR(const bl_field *) by_name;
    bl_copybook_use use;
    size_t renaming_work;
    bl_error *error;
} linker;

static int compare_names(const void *a, const void *b) {
    return strcasecmp((*(const bl_field *const *)a)->name, (*(const bl_field *const *)b)->name);
}

static size_t first_named(const linker *l, const char *name) {
    size_t low = 0;
    for (size_t high = l->by_name.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (strcasecmp(l->by_name.items[middle]->name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Its 01 or 77 level, or without one, the root. */
static const bl_field *record_of(const bl_field *field) {
    while (field->parent && !bl_level_is_record(field->level))
        field = field->parent;
    return field;
}

static bool is_inside(const bl_field *field, const bl_field *group) {
    while (field && field != group)
        field = field->parent;
    return field != NULL;
}

/* Leaves `found` NULL if nothing in `scope` has the name. */
static bool find(const linker *l, const bl_field *scope, const bl_qualified_name *name,
                 const bl_field **found) {
    const char *first = name->parts.items[0];
    const size_t start = first_named(l, first);
    *found = NULL;
    for (size_t i = start; i < l->by_name.count && bl_field_is_named(l->by_name.items[i], first); i++) {
        const bl_field *field = l->by_name.items[i];
        if (i - start == NAMESAKES_MAX)
            return bl_fail_at(l->error, name->position, "more than the limit of %s fields are named \"%s\"",
                              BL_GROUPED(NAMESAKES_MAX), first);
        if (!is_inside(field, scope) || !bl_field_is_within(field, name->parts.items, name->parts.count))
            continue;
        if (*found) {
            bl_field_refuse_ambiguous(first, *found, field, l->error);
            bl_error_locate(l->error, name->position);
            return false;
        }
        *found = field;
    }
    return true;
}

static void suggest(const linker *l, const bl_field *scope, const bl_qualified_name *name) {
    bl_suggestion suggestion = {.wanted = name->parts.items[0]};
    for (const bl_field *field = scope; field; field = bl_field_next(scope, field))
        if (field->name) bl_suggest_offer(&suggestion, field->name);
    if (suggestion.nearest && strcasecmp(suggestion.nearest, suggestion.wanted) == 0)
        bl_error_hint(l->error, "Check the groups after OF, and write the innermost first.");
    else
        (void)bl_suggest_hint(&suggestion, l->error);
}

/* What keeps `counter` from counting the entries of `table`, or NULL. */
static const char *counter_fault(const linker *l, const bl_field *table, const bl_field *counter) {
    if (counter->kind != BL_FIELD_NUMBER || counter->number.scale != 0) return "is not a whole number";
    if (is_inside(counter, table)) return "is inside the table";
    if (l->use == BL_COPYBOOK_RECORD && counter->offset + counter->size > table->offset)
        return "does not come before it";
    for (const bl_field *outer = counter; outer; outer = outer->parent)
        if (outer->occurs > 0 && !is_inside(table, outer)) return "is in another table";
    if (bl_number_capacity(&counter->number).high < table->occurs_min) return "cannot count that far";
    return NULL;
}

static bool link_counter(const linker *l, const bl_entry *entry) {
    bl_field *table = entry->field;
    const bl_qualified_name *name = &entry->counter;
    const bl_field *scope = l->use == BL_COPYBOOK_RECORD ? record_of(table) : l->root;
    BL_TRY(find(l, scope, name, &table->depending));
    const char *fault = table->depending ? counter_fault(l, table, table->depending) : "is not in the record";
    if (!fault) {
        table->next_counted = table->depending->first_counted;
        ((bl_field *)table->depending)->first_counted = table;
        return true;
    }
    bl_fail_at(l->error, name->position, "table \"%s\" depends on \"%s\", which %s", bl_field_name(table),
               name->parts.items[0], fault);
    if (!table->depending) suggest(l, scope, name);
    return bl_fail_hint(l->error, "If every record holds the whole table, write OCCURS %u alone.",
                        table->occurs);
}

static bool find_renamed(const linker *l, const bl_field *alias, const bl_qualified_name *name,
                         const bl_field **found) {
    BL_TRY(find(l, alias->parent, name, found));
    if (*found) return true;
    bl_fail_at(l->error, name->position, "\"%s\" renames \"%s\", which is not in the record before it",
               bl_field_name(alias), name->parts.items[0]);
    suggest(l, alias->parent, name);
    return false;
}

static bool link_alias(linker *l, const bl_entry *entry) {
    const bl_field *first = NULL;
    BL_TRY(find_renamed(l, entry->field, &entry->first_renamed, &first));
    const bl_field *last = first;
    if (entry->last_renamed.parts.count > 0)
        BL_TRY(find_renamed(l, entry->field, &entry->last_renamed, &last));
    return bl_renames_define(l->arena, entry->field, first, last, &l->renaming_work, l->error);
}

/* Counters come first, since RENAMES may not span a table that has one. */
static bool link_all(linker *l, const bl_entries *entries) {
    BL_EACH (entry, *entries)
        if (!entry->record) BL_TRY(link_counter(l, entry));
    BL_EACH (entry, *entries)
        if (entry->record) BL_TRY(link_alias(l, entry));
    BL_EACH (entry, *entries)
        if (entry->record) bl_field_adopt(l->arena, entry->record, entry->field);
    return true;
}

bool bl_links_resolve(bl_arena *arena, const bl_field *root, const bl_entries *entries, bl_copybook_use use,
                      bl_error *error) {
    if (entries->count == 0) return true;
    bl_arena scratch = {0};
    linker l = {.arena = arena, .root = root, .use = use, .error = error};
    for (const bl_field *field = root; field; field = bl_field_next(root, field))
        if (field->name) BL_PUSH(&scratch, l.by_name, field);
    if (l.by_name.items) qsort(l.by_name.items, l.by_name.count, sizeof(const bl_field *), compare_names);
    const bool ok = link_all(&l, entries);
    bl_arena_free(&scratch);
    return ok;
}
