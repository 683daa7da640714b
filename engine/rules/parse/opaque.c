#include "engine/rules/parse/opaque.h"

bool bl_opaque_refuse(bl_parser *p, const bl_field *field, bl_position position) {
    const bool is_float = field->kind == BL_FIELD_FLOAT;
    bl_fail_at(p->error, position, "rules cannot use \"%s\" here, since it is %s", bl_field_name(field),
               is_float ? "floating point" : "national text");
    if (is_float) bl_error_detail(p->error, "Arithmetic in rules is exact, and a float is not.");
    return bl_fail_hint(p->error, "INITIALIZE it, or copy it to a field of the same description with MOVE "
                                  "CORRESPONDING or a MOVE of its group.");
}

bl_reference bl_opaque_wrap(bl_parser *p, bl_reference reference) {
    const bl_field *field = reference.field;
    bl_field *group = BL_NEW(p->arena, bl_field), *member = bl_arena_copy(p->arena, field, sizeof *field);
    *group = (bl_field){field->name, field->level,  BL_FIELD_GROUP,          field->offset,
                        field->size, field->occurs, .parent = field->parent, .position = field->position};
    member->occurs = 0;
    member->next_sibling = member->redefines = member->depending = NULL;
    bl_field_adopt(p->arena, group, member);
    reference.field = group;
    return reference;
}

bool bl_opaque_are_alike(const bl_field *a, const bl_field *b) {
    return a->kind == b->kind && a->size == b->size && a->floats == b->floats;
}
