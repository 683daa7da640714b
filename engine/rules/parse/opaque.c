#include "engine/rules/parse/opaque.h"

bool bl_opaque_refuse(bl_parser *p, const bl_field *field, bl_position position) {
    const bool is_float = field->kind == BL_FIELD_FLOAT;
    bl_fail_at(p->error, position, "rules cannot use \"%s\" here, since it is %s", bl_field_name(field),
               is_float ? "floating point" : "national text");
    if (is_float) bl_error_detail(p->error, "Arithmetic in rules is exact, and a float is not.");
    return bl_fail_hint(p->error, "INITIALIZE it, or MOVE it to a field of the same description.");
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

bool bl_opaque_is_next(bl_parser *p) {
    const bl_tokens start = p->tokens;
    const bl_symbol *symbol = NULL;
    const bool is_opaque = bl_parse_is_name(p, p->tokens.next) &&
                           bl_parse_name(p, (bl_wanted){"a field", BL_SYMBOLS_OF_DATA}, &symbol) &&
                           (symbol->kind & BL_SYMBOLS_OF_BYTES) && bl_field_is_opaque(symbol->field);
    p->tokens = start;
    return is_opaque;
}

bool bl_opaque_parse(bl_parser *p, bl_reference *reference) {
    const bl_position position = bl_parse_here(p);
    const bl_symbol *symbol = NULL;
    return bl_parse_name(p, (bl_wanted){"a field", BL_SYMBOLS_OF_DATA}, &symbol) &&
           bl_parse_any_reference(p, symbol, position, reference);
}
