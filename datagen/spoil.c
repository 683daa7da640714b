#include "datagen/spoil.h"

#include <string.h>

static bool may_spoil(const bl_cell *cell, bl_key_parts key) {
    const bl_field *field = cell->field;
    BL_EACH (part, key)
        BL_TRY(cell->offset >= part->field->offset + part->field->size ||
               part->field->offset >= cell->offset + field->size);
    return field->kind == BL_FIELD_NUMBER && field->number.usage != BL_BINARY && !field->first_counted &&
           !cell->is_ambiguous;
}

bl_spoiler bl_spoiler_make(bl_arena *arena, const bl_shape *shape, bl_key_parts key) {
    bl_spoiler spoiler = {shape};
    const bl_cells cells = bl_cells_make(arena, shape);
    BL_EACH (cell, cells)
        if (may_spoil(cell, key)) BL_PUSH(arena, spoiler.cells, *cell);
    return spoiler;
}

static bool spoil_cell(const bl_shape *shape, const bl_form *form, const bl_cell *cell, bl_random *random,
                       uint8_t *record) {
    const uint8_t fillings[] = {shape->layout->convention.encoding->from_ascii[' '], 0, BL_HIGH_VALUE};
    const bl_number_format *format = &cell->field->number;
    uint8_t *bytes = record + cell->offset, saved[UINT8_MAX];
    memcpy(saved, bytes, format->size);
    memset(bytes, fillings[bl_random_below(random, BL_COUNT(fillings))], format->size);
    if (!bl_number_decode(format, bytes, &(bl_int128){0}) && bl_shape_form(shape, record) == form)
        return true;
    memcpy(bytes, saved, format->size);
    return false;
}

bool bl_spoil(const bl_spoiler *spoiler, bl_random *random, uint8_t *record, bl_error *error) {
    const bl_form *form = bl_shape_form(spoiler->shape, record);
    const size_t count = spoiler->cells.count, first = bl_random_below(random, count);
    for (size_t i = 0; i < count; i++) {
        const bl_cell *cell = &spoiler->cells.items[(first + i) % count];
        if (bl_cell_is_present(cell, form, record) && spoil_cell(spoiler->shape, form, cell, random, record))
            return true;
    }
    bl_fail(error, BL_RC_CANNOT_START, "a bad record needs a packed or zoned number to make invalid");
    return bl_fail_hint(error, "Keys, counters and fields that are redefined without a type do not serve.");
}
