#include "engine/record/layout.h"

#include <string.h>
#include <strings.h>

#include "engine/base/suggest.h"
#include "engine/record/edit.h"
#include "engine/record/float.h"
#include "engine/record/national.h"

bool bl_convention_choose(bl_arena *arena, const char *encoding, const char *dialect, const char *overpunch,
                          bl_convention *convention, bl_error *error) {
    static const char *const DIALECTS[] = {[BL_DIALECT_IBM] = "ibm", [BL_DIALECT_GNUCOBOL] = "gnucobol"};
    static const char *const OVERPUNCHES[] = {[BL_ZONES_ASCII] = "letters", [BL_ZONES_BRACES] = "braces"};
    convention->encoding = bl_encoding_open(arena, encoding ? encoding : "ascii", error);
    BL_TRY(convention->encoding);
    bool is_ebcdic = convention->encoding->is_ebcdic;
    size_t dialect_index = is_ebcdic ? BL_DIALECT_IBM : BL_DIALECT_GNUCOBOL, zones_index = BL_ZONES_ASCII;
    if (dialect) BL_TRY(bl_choose("dialect", dialect, DIALECTS, BL_COUNT(DIALECTS), &dialect_index, error));
    if (overpunch)
        BL_TRY(bl_choose("overpunch", overpunch, OVERPUNCHES, BL_COUNT(OVERPUNCHES), &zones_index, error));
    convention->dialect = (bl_dialect)dialect_index;
    convention->floats = convention->dialect == BL_DIALECT_IBM ? BL_FLOATS_HEX : BL_FLOATS_IEEE_LITTLE;
    convention->zones = is_ebcdic ? BL_ZONES_EBCDIC : (bl_zones)zones_index;
    return true;
}

const bl_field *bl_field_next(const bl_field *top, const bl_field *field) {
    if (field->children.count > 0) return field->children.items[0];
    for (; field != top; field = field->parent)
        if (field->next_sibling) return field->next_sibling;
    return NULL;
}

void bl_field_adopt(bl_arena *arena, bl_field *group, bl_field *field) {
    field->parent = group;
    if (group->children.count > 0) group->children.items[group->children.count - 1]->next_sibling = field;
    BL_PUSH(arena, group->children, field);
}

const char *bl_field_name(const bl_field *field) {
    return field->name ? field->name : "FILLER";
}

size_t bl_field_tables(const bl_field *field, const bl_field *tables[BL_DIMENSIONS_MAX]) {
    size_t count = 0;
    for (const bl_field *outer = field; outer; outer = outer->parent)
        count += outer->occurs > 0;
    for (size_t left = count; left > 0; field = field->parent)
        if (field->occurs > 0) tables[--left] = field;
    return count;
}

const bl_field *bl_field_varying_end(const bl_field *group) {
    size_t count = group->children.count;
    while (count > 0 && group->children.items[count - 1]->level == BL_LEVEL_RENAMES)
        count--;
    const bl_field *last = count > 0 ? group->children.items[count - 1] : NULL;
    if (!last || last->redefines || last->offset + bl_field_extent(last) != group->offset + group->size)
        return NULL;
    return last->depending ? last : last->occurs ? NULL : bl_field_varying_end(last);
}

bool bl_field_is_named(const bl_field *field, const char *name) {
    return field->name && strcasecmp(field->name, name) == 0;
}

bool bl_field_is_within(const bl_field *field, const char *const *groups, size_t count) {
    size_t matched = 0;
    for (; field && matched < count; field = field->parent)
        matched += bl_field_is_named(field, groups[matched]);
    return matched == count;
}

typedef BL_VECTOR(const char *) name_list;

/* "A OF B IN C" gives A, B and C. False if the text has another shape. */
static bool split_names(bl_arena *arena, const char *text, name_list *names) {
    size_t count = 0;
    char *rest = bl_arena_text(arena, text);
    for (const char *word; (word = strtok_r(rest, " \t", &rest)); count++) {
        if (count % 2 == 0)
            BL_PUSH(arena, *names, word);
        else if (strcasecmp(word, "OF") != 0 && strcasecmp(word, "IN") != 0)
            return false;
    }
    return count % 2 == 1;
}

bool bl_field_refuse_ambiguous(const char *name, const bl_field *first, const bl_field *second,
                               bl_error *error) {
    bl_fail(error, BL_RC_CANNOT_START, "\"%s\" names more than one field", name);
    const bl_position a = first->position, b = second->position;
    if (strcmp(a.path, b.path) == 0)
        bl_error_detail(error, "They are on lines %u and %u of \"%s\".", a.line, b.line, a.path);
    else
        bl_error_detail(error, "They are on line %u of \"%s\" and line %u of \"%s\".", a.line, a.path, b.line,
                        b.path);
    const bl_field *const pair[] = {first, second};
    for (size_t i = 0; i < 2; i++)
        for (const bl_field *group = pair[i]->parent; group; group = group->parent)
            if (group->name && !bl_field_is_within(pair[1 - i]->parent, &group->name, 1))
                return bl_fail_hint(error, "Add its group, as in \"%s OF %s\".", pair[i]->name, group->name);
    return bl_fail_hint(error, "Rename one of them in the copybook.");
}

static bool refuse_unknown(const bl_layout *layout, const char *text, const name_list *names,
                           bl_error *error) {
    bl_fail(error, BL_RC_CANNOT_START, "there is no field \"%s\" in \"%s\"", text, layout->path);
    for (size_t i = 0; i < names->count; i++) {
        bl_suggestion suggestion = {.wanted = names->items[i]};
        for (const bl_field *field = layout->root; field; field = bl_field_next(layout->root, field))
            if (field->name) bl_suggest_offer(&suggestion, field->name);
        if (!suggestion.nearest || strcasecmp(suggestion.nearest, suggestion.wanted) != 0)
            return bl_suggest_hint(&suggestion, error);
        if (i == BL_LEVEL_MAX) break; /* No field has more groups around it. */
    }
    return bl_fail_hint(error, "Write NAME, or NAME OF GROUP with the innermost group first.");
}

static bool find_field(bl_arena *scratch, const bl_layout *layout, const char *text, const bl_field **found,
                       bl_error *error) {
    name_list names = {0};
    if (!split_names(scratch, text, &names)) return refuse_unknown(layout, text, &names, error);
    for (const bl_field *field = layout->root; field; field = bl_field_next(layout->root, field)) {
        if (!bl_field_is_named(field, names.items[0]) || !bl_field_is_within(field, names.items, names.count))
            continue;
        if (*found) return bl_field_refuse_ambiguous(text, *found, field, error);
        *found = field;
    }
    return *found || refuse_unknown(layout, text, &names, error);
}

const bl_field *bl_layout_find(const bl_layout *layout, const char *name, bl_error *error) {
    bl_arena scratch = {0};
    const bl_field *field = NULL;
    bool ok = find_field(&scratch, layout, name, &field, error);
    bl_arena_free(&scratch);
    return ok ? field : NULL;
}

static void count_fewest_entries(const bl_field *table, uint8_t *record) {
    const bl_field *counter = table->depending;
    bl_int128 count = 0;
    if (!bl_number_decode(&counter->number, record + counter->offset, &count) || count < table->occurs_min)
        bl_number_encode(&counter->number, table->occurs_min, record + counter->offset);
}

/* The record already holds spaces. */
static void blank_field(const bl_field *field, const bl_encoding *encoding, uint8_t *record) {
    uint8_t *bytes = record + field->offset;
    const bl_literal *value = field->value;
    if (bl_field_holds_number(field) && (!value || value->is_number)) {
        bl_int128 units = 0;
        if (value) bl_assert(bl_decimal_rescale(value->number, field->number.scale, &units));
        if (field->kind == BL_FIELD_NUMBER)
            bl_number_encode(&field->number, units, bytes);
        else
            bl_edit_number(field, encoding, units, bytes);
    } else if (field->kind == BL_FIELD_FLOAT) {
        bl_assert(bl_float_from_text(field, value ? value->text : "0", bytes));
    } else if (field->kind == BL_FIELD_NATIONAL && !value) {
        bl_national_fill_spaces(bytes, field->size);
    } else if (value) {
        bl_literal_fill(value, encoding, false, bytes, field->size); /* JUSTIFIED does not affect VALUE. */
    } else if (field->kind == BL_FIELD_EDITED_TEXT) {
        bl_edit_text(field, encoding, bytes, 0, bytes);
    } else {
        BL_EACH (child, field->children)
            if (!(*child)->redefines) blank_field(*child, encoding, record);
    }
    if (field->depending && field->occurs_min > 0) count_fewest_entries(field, record);
    for (size_t entry = 1; entry < field->occurs; entry++)
        memcpy(bytes + entry * field->size, bytes, field->size);
}

void bl_layout_blank(const bl_layout *layout, uint8_t *record, size_t size) {
    bl_assert(size >= layout->root->size);
    memset(record, layout->convention.encoding->from_ascii[' '], size);
    blank_field(layout->root, layout->convention.encoding, record);
}
