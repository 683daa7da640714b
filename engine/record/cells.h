/* A layout as a flat row: each named elementary field, once for each entry of the tables around it. */
#pragma once

#include "engine/record/shape.h"

/* One entry of a DEPENDING ON table. */
typedef struct bl_entry_guard bl_entry_guard;
struct bl_entry_guard {
    const bl_field *table;
    uint32_t counter_offset, entry; /* From 0. */
    const bl_entry_guard *outer;
};

typedef struct {
    const bl_field *field;
    uint32_t offset;
    const char *name;            /* No two are alike, in any case: "AMOUNT", "PRICE(2,1)", "HOME.CITY". */
    const bl_field *view;        /* See bl_shape_view_of. */
    bool is_ambiguous;           /* See bl_shape_is_ambiguous. */
    const bl_entry_guard *guard; /* The innermost, or NULL. */
} bl_cell;

typedef BL_VECTOR(bl_cell) bl_cells;

/* In copybook order, with each table entry's fields together. */
bl_cells bl_cells_make(bl_arena *arena, const bl_shape *shape);

bool bl_entry_is_used(const bl_entry_guard *guard, const uint8_t *record);

/* Whether a record of this form has the cell. A table with a bad counter has no entries. */
BL_INLINE bool bl_cell_is_present(const bl_cell *cell, const bl_form *form, const uint8_t *record) {
    return (!cell->view || cell->view == form->view) &&
           (!cell->guard || bl_entry_is_used(cell->guard, record));
}
