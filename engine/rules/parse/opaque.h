/* Floats and national text, which rules can carry but not look into. */
#pragma once

#include "engine/rules/parse/parser.h"

BL_INLINE bool bl_field_is_opaque(const bl_field *field) {
    return field->kind == BL_FIELD_FLOAT || field->kind == BL_FIELD_NATIONAL;
}

bool bl_opaque_refuse(bl_parser *p, const bl_field *field, bl_position position);
/* The reference as a group of that one field, which a MOVE copies whole. */
bl_reference bl_opaque_wrap(bl_parser *p, bl_reference reference);
/* Whether a MOVE from one to the other is a copy of the bytes. */
bool bl_opaque_are_alike(const bl_field *a, const bl_field *b);
bool bl_opaque_is_next(bl_parser *p);
/* The field that is next. */
bool bl_opaque_parse(bl_parser *p, bl_reference *reference);
/* As bl_parse_reference, but an opaque field passes, without reference modification. */
bool bl_parse_any_reference(bl_parser *p, const bl_symbol *symbol, bl_position position,
                            bl_reference *reference);
