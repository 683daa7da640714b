/* What varies from one record of a file to the next: its type, and the entries that its tables have in use.
 * In memory a record always has its tables at full size, so every field has one offset. */
#pragma once

#include "engine/record/layout.h"

struct bl_condition;

typedef struct {
    const bl_field *view;                 /* A 01 level, or one of the fields that redefine each other. */
    const struct bl_condition *condition; /* NULL for all records that are left. */
} bl_record_type;

typedef struct bl_variable_part bl_variable_part;

/* What the records of one type have in common. */
typedef struct {
    const bl_field *view; /* NULL for the records of no type. */
    uint32_t full_bytes;
    /* The last binary field that each of them has, or NULL. Spaces in its place would read as a number. */
    const bl_field *last_binary;
    const bl_variable_part *variable; /* NULL if no table changes their size. */
    bool moves;                       /* Stored, some fields are not at their offsets. */
} bl_form;

typedef struct {
    const bl_layout *layout;
    BL_VECTOR(bl_record_type) types; /* The first whose condition holds is a record's. May be empty. */
    bool (*holds)(const struct bl_condition *condition, const bl_encoding *encoding, const uint8_t *record);
    bl_checksum text; /* Of the types. */
    bool shifts;      /* Stored, what follows a table starts after its last entry in use. */
    /* From bl_shape_plan. */
    const bl_form *forms; /* One for each type, and then one for none. */
    bool moves;           /* Some form does. */
} bl_shape;

bool bl_shape_plan(bl_arena *arena, bl_shape *shape, bl_error *error);

const bl_form *bl_shape_classify(const bl_shape *shape, const uint8_t *record);
BL_INLINE const bl_form *bl_shape_form(const bl_shape *shape, const uint8_t *record) {
    return shape->types.count == 0 ? shape->forms : bl_shape_classify(shape, record);
}
/* Fails because a record of a file with types has none of them. */
bool bl_shape_fail_untyped(const bl_shape *shape, bl_error *error);

/* Whether the field itself redefines another or is redefined. */
bool bl_field_shares_bytes(const bl_field *field);
/* Among `field` and the groups around it, the one that the types choose or pass over; or NULL. The field is
 * in just those records whose form has that view. */
const bl_field *bl_shape_view_of(const bl_shape *shape, const bl_field *field);
/* Whether the field's bytes have another meaning too, and no type says which one holds. */
bool bl_shape_is_ambiguous(const bl_shape *shape, const bl_field *field);

/* Where the counter of a DEPENDING ON table is. `entries` are the places, from 0, in the tables around it. */
uint32_t bl_table_counter_offset(const bl_field *table, const uint32_t *entries);
/* False if the counter is invalid or out of the table's range. */
bool bl_table_count(const bl_field *table, const uint8_t *counter, uint32_t *count);
/* Fails with that counter's value and the range. */
bool bl_table_fail_count(const bl_field *table, const bl_encoding *encoding, const uint8_t *counter,
                         bl_error *error);

typedef enum { BL_MEASURE, BL_EXPAND, BL_COMPACT } bl_reshaping;

/* Counts the bytes of unused entries that a stored record leaves out, and unless only measuring, makes `full`
 * from `stored` or the reverse. Both have `size` bytes. Unused entries trade places with the bytes past the
 * stored record's end, so neither direction loses any. Fails on a bad counter. */
bool bl_form_reshape(const bl_shape *shape, const bl_form *form, bl_reshaping reshaping, uint8_t *stored,
                     uint8_t *full, uint32_t size, uint32_t *unused_bytes, bl_error *error);
