/* Pairs the fields of two groups by name, for MOVE, ADD and SUBTRACT CORRESPONDING. */
#include <stdlib.h>
#include <strings.h>

#include "engine/rules/parse/opaque.h"

static bool require_group(bl_parser *p, bl_reference *group) {
    const bl_area *area = &p->scope->areas.items[group->area];
    const bl_field *field = group->field;
    if (bl_reference_kind(group) != BL_FIELD_GROUP)
        return bl_fail_at(p->error, group->position, "CORRESPONDING takes a group, and %s is not one",
                          bl_reference_describe(p, group));
    /* A file's name stands for its 01 level, whatever that is called. */
    if (field != area->record || area->role == BL_AREA_WORKING || field->children.items[0]->level != 1)
        return true;
    if (field->children.count == 1 || field->children.items[1]->level != 1) {
        if (field->children.items[0]->kind == BL_FIELD_GROUP) group->field = field->children.items[0];
        return true;
    }
    bl_fail_at(p->error, group->position, "\"%s\" has several 01 levels", bl_parse_area_name(p, group->area));
    return bl_fail_hint(p->error, "Name the one whose fields correspond.");
}

bool bl_parse_source_group(bl_parser *p, bl_reference *group) {
    const bl_position position = bl_parse_here(p);
    const bl_symbol *symbol = NULL;
    BL_TRY(bl_parse_name(p, (bl_wanted){"a group", BL_SYMBOLS_OF_BYTES}, &symbol));
    return bl_parse_reference(p, symbol, position, group) && require_group(p, group);
}

static bool takes_part(const bl_field *field) {
    return field->name && !field->redefines && !field->occurs;
}

typedef BL_VECTOR(const bl_field *) field_index;

static int by_name(const void *a, const void *b) {
    return strcasecmp((*(const bl_field *const *)a)->name, (*(const bl_field *const *)b)->name);
}

static int by_name_and_place(const void *a, const void *b) {
    const int order = by_name(a, b);
    return order ? order
                 : (int)(*(const bl_field *const *)a)->offset - (int)(*(const bl_field *const *)b)->offset;
}

/* Those that take part, and of namesakes the first. */
static field_index index_children(bl_parser *p, const bl_field *group) {
    field_index all = {0}, firsts = {0};
    BL_EACH (child, group->children)
        if (takes_part(*child)) BL_PUSH(&p->scratch, all, *child);
    if (all.count > 0) qsort(all.items, all.count, sizeof *all.items, by_name_and_place);
    BL_EACH (field, all)
        if (field == all.items || by_name(field - 1, field) != 0) BL_PUSH(&p->scratch, firsts, *field);
    return firsts;
}

static const bl_field *find_namesake(field_index index, const bl_field *field) {
    const bl_field **found =
        index.count ? bsearch(&field, index.items, index.count, sizeof *index.items, by_name) : NULL;
    return found ? *found : NULL;
}

static bool pair_opaque(bl_parser *p, bl_reference from, bl_reference to, bool only_numbers,
                        bl_pairs *pairs) {
    if (only_numbers && from.field->kind != BL_FIELD_FLOAT && to.field->kind != BL_FIELD_FLOAT) return true;
    if (only_numbers || !bl_opaque_are_alike(from.field, to.field))
        return bl_opaque_refuse(p, bl_field_is_opaque(to.field) ? to.field : from.field, to.position);
    BL_PUSH(&p->scratch, *pairs, (bl_pair){bl_node_field(p, bl_opaque_wrap(p, from)), bl_opaque_wrap(p, to)});
    return true;
}

/* No table is entered, so the groups' subscripts serve for their fields. */
static bool pair_up(bl_parser *p, bl_reference from, bl_reference to, bool only_numbers, bl_pairs *pairs) {
    const bl_field *source = from.field;
    const field_index target = index_children(p, to.field);
    BL_EACH (child, source->children) {
        from.field = *child;
        to.field = takes_part(*child) ? find_namesake(target, *child) : NULL;
        if (!to.field) continue;
        const bool has_opaque = bl_field_is_opaque(from.field) || bl_field_is_opaque(to.field);
        if (from.field->kind == BL_FIELD_GROUP && to.field->kind == BL_FIELD_GROUP)
            BL_TRY(pair_up(p, from, to, only_numbers, pairs));
        else if (has_opaque)
            BL_TRY(pair_opaque(p, from, to, only_numbers, pairs));
        else if (!only_numbers || (from.field->kind == BL_FIELD_NUMBER && to.field->kind == BL_FIELD_NUMBER))
            BL_PUSH(&p->scratch, *pairs, (bl_pair){bl_node_field(p, from), to});
    }
    return true;
}

bool bl_parse_pairs(bl_parser *p, const bl_reference *source, bool only_numbers, bl_pairs *pairs) {
    bl_target target;
    BL_TRY(bl_parse_target(p, false, &target) && require_group(p, &target.reference));
    BL_TRY(pair_up(p, *source, target.reference, only_numbers, pairs));
    if (pairs->count > 0) return true;
    bl_fail_at(p->error, target.reference.position, "no %s of %s corresponds to one of %s",
               only_numbers ? "number" : "field", bl_reference_describe(p, source),
               bl_reference_describe(p, &target.reference));
    bl_error_detail(p->error,
                    "Fields correspond if they have the same name, in groups of the same names, and "
                    "have no OCCURS or REDEFINES.");
    return false;
}
