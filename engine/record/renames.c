#include "engine/record/renames.h"

enum { FIELDS_MAX = 100000, STEPS_PER_FIELD = 2 /* To find it and to copy it. */ };

typedef struct {
    bl_arena *arena;
    bl_field *alias;
    size_t *work;
    bl_error *error;
} renamer;

static bool refuse(const renamer *r, const bl_field *field, const char *fault) {
    return bl_fail_at(r->error, r->alias->position, "\"%s\" renames \"%s\", which %s",
                      bl_field_name(r->alias), bl_field_name(field), fault);
}

static bool refuse_overhang(const renamer *r, const bl_field *view) {
    return refuse(r, view, "is longer than the field that it redefines");
}

static bool spend(const renamer *r) {
    return ++*r->work <= (size_t)FIELDS_MAX * STEPS_PER_FIELD ||
           bl_fail_at(r->error, r->alias->position,
                      "the RENAMES clauses cover more than the limit of %s fields", BL_GROUPED(FIELDS_MAX));
}

/* With the description of `source`, but nothing that ties it to other fields. */
static bl_field describe(const bl_field *source) {
    bl_field field = *source;
    field.name = NULL;
    field.level = BL_LEVEL_RENAMES;
    field.value = NULL;
    field.parent = field.next_sibling = field.redefines = NULL;
    field.children = (bl_field){0}.children;
    field.conditions = (bl_field){0}.conditions;
    return field;
}

static bool add_copy(const renamer *r, bl_field *group, const bl_field *source) {
    BL_TRY(spend(r) && (!source->depending || refuse(r, source, "is a table of varying length")));
    bl_field *copy = BL_NEW(r->arena, bl_field);
    *copy = describe(source);
    bl_field_adopt(r->arena, group, copy);
    BL_EACH (child, source->children) {
        if (bl_field_overhangs(*child)) return refuse_overhang(r, *child);
        BL_TRY((*child)->redefines ? spend(r) : add_copy(r, copy, *child));
    }
    return true;
}

/* Slack bytes, or what is left of a field when the run ends in another view of it. */
static bool add_filler(const renamer *r, uint32_t start, uint32_t end) {
    return start == end ||
           add_copy(
               r, r->alias,
               &(bl_field){.kind = BL_FIELD_TEXT, .offset = start, .size = end - start, .usage = "DISPLAY"});
}

static bool add_members(const renamer *r, const bl_field *field) {
    uint32_t covered = r->alias->offset;
    const uint32_t end = covered + r->alias->size;
    while (field && covered < end && field->offset < end) {
        BL_TRY(spend(r));
        const uint32_t field_end = field->offset + (uint32_t)bl_field_extent(field);
        if (field_end > end && field->children.count > 0 && !field->occurs) {
            field = field->children.items[0];
            continue;
        }
        if (field->offset < covered && field_end > covered && field_end <= end && bl_field_overhangs(field))
            return refuse_overhang(r, field);
        if (field->offset >= covered && field_end <= end) {
            BL_TRY(add_filler(r, covered, field->offset) && add_copy(r, r->alias, field));
            covered = field_end;
        }
        while (field && !field->next_sibling)
            field = field->parent;
        if (field) field = field->next_sibling;
    }
    return add_filler(r, covered, end);
}

bool bl_renames_define(bl_arena *arena, bl_field *alias, const bl_field *first, const bl_field *last,
                       size_t *work, bl_error *error) {
    const renamer r = {arena, alias, work, error};
    const bl_field *tables[BL_DIMENSIONS_MAX];
    if (bl_field_tables(first, tables) > 0) return refuse(&r, first, "is a table or in one");
    if (bl_field_tables(last, tables) > 0) return refuse(&r, last, "is a table or in one");
    const uint32_t end = last->offset + last->size;
    if (last != first && (last->offset < first->offset || end <= first->offset + first->size))
        return refuse(&r, last, "does not end after the field before THRU");

    const bl_field written = *alias;
    const bool is_elementary = last == first && first->kind != BL_FIELD_GROUP;
    *alias =
        describe(is_elementary ? first : &(bl_field){.offset = first->offset, .size = end - first->offset});
    alias->name = written.name;
    alias->conditions = written.conditions;
    alias->position = written.position;
    alias->redefines = first;
    return is_elementary || add_members(&r, first);
}
