#include "engine/io/text/plan.h"

#include "engine/record/national.h"
#include "engine/record/show.h"

enum {
    SLOTS_MAX = 512,        /* More would not stay in the cache. */
    NUMBER_BYTES_MAX = 192, /* With the zeros of any P. */
    ESCAPE_BYTES_MAX = 6,   /* \u0000 */
};

static void add_column(bl_arena *arena, bl_text_plan *plan, const bl_cell *cell) {
    const bl_field *field = cell->field;
    const bl_number_format *number = &field->number;
    bl_column column = {*cell, field->size, BL_COLUMN_OTHER, BL_NO_SLOT,
                        !cell->view && !cell->guard && !cell->is_ambiguous};
    if (field->kind == BL_FIELD_TEXT || field->kind == BL_FIELD_EDITED_TEXT) column.kind = BL_COLUMN_TEXT;
    if (bl_field_holds_number(field)) column.range = bl_number_range(number);
    if (field->kind == BL_FIELD_NUMBER && bl_number_is_narrow(number) && number->scale >= 0 &&
        number->scale <= BL_PRINT_SCALE_MAX)
        column.kind = BL_COLUMN_NARROW;
    if (column.kind == BL_COLUMN_NARROW && !cell->view && !cell->guard && plan->slots < SLOTS_MAX)
        column.slot = plan->slots++;
    plan->varies |= !column.is_usual;
    plan->value_bytes_max +=
        bl_column_is_text(&column) ? ESCAPE_BYTES_MAX * (field->size + 1) : NUMBER_BYTES_MAX;
    BL_PUSH(arena, plan->columns, column);
}

static void plan_characters(bl_arena *arena, bl_text_plan *plan) {
    uint16_t *bytes = BL_NEW_ARRAY(arena, uint16_t, UINT16_MAX + 1);
    bl_buffer text = {0};
    plan->bytes = bytes;
    plan->is_utf8 = bl_carries_utf8(plan->encoding);
    for (uint16_t byte = 256; byte-- > 0;) {
        const uint32_t character = plan->encoding->to_unicode[byte];
        if (character == BL_NO_CHARACTER || character > UINT16_MAX) continue;
        bytes[character] = byte + 1;
        text.size = 0;
        if (character >= 128 &&
            bl_national_to_text(&text, (uint8_t[]){(uint8_t)(character >> 8), (uint8_t)character}, 2))
            memcpy(plan->to_utf8[byte], text.bytes, text.size);
    }
    bl_buffer_free(&text);
}

static void blank_fillers(const bl_file *file, const bl_form *form, const bl_field *field, uint8_t *record,
                          uint8_t *scratch) {
    const bool is_typed = bl_shape_view_of(&file->shape, field) == field;
    if (is_typed ? field != form->view : field->redefines != NULL) return;
    uint8_t *bytes = record + field->offset;
    if (field->name && field->kind != BL_FIELD_GROUP) {
        memset(bytes, file->layout->convention.encoding->from_ascii[' '], field->size);
    } else if (field->value) {
        bl_layout_blank(&(bl_layout){field, file->layout->convention}, scratch, field->size);
        memcpy(bytes, scratch + field->offset, field->size);
    }
    BL_EACH (child, field->children)
        blank_fillers(file, form, *child, record, scratch);
    for (size_t entry = 1; entry < field->occurs; entry++)
        memcpy(bytes + entry * field->size, bytes, field->size);
}

static void plan_blanks(bl_arena *arena, const bl_file *file, bl_text_plan *plan) {
    const size_t forms = file->shape.types.count + 1;
    uint8_t *blanks = bl_arena_alloc(arena, (forms + 1) * file->length),
            *scratch = blanks + forms * file->length;
    memset(blanks, plan->space, (forms + 1) * file->length);
    for (size_t i = 0; i < forms; i++)
        blank_fillers(file, &file->shape.forms[i], file->layout->root, blanks + i * file->length, scratch);
    plan->blanks = blanks;
}

bool bl_text_plan_make(bl_arena *arena, const bl_file *file, bl_text_plan *plan, bl_error *error) {
    const bl_encoding *encoding = file->layout->convention.encoding;
    *plan = (bl_text_plan){
        .kernels = bl_kernels_choose(NULL, error), .encoding = encoding, .space = encoding->from_ascii[' ']};
    if (!bl_national_is_available())
        return bl_fail(error, BL_RC_CANNOT_START, "format %s needs UTF-16, which this system's iconv lacks",
                       file->format->name);
    const bl_cells cells = bl_cells_make(arena, &file->shape);
    if (cells.count == 0) {
        bl_fail(error, BL_RC_CANNOT_START, "layout \"%s\" has only FILLER", file->layout->path);
        return bl_fail_hint(error, "Format %s holds the fields that have names.", file->format->name);
    }
    BL_EACH (cell, cells)
        add_column(arena, plan, cell);
    plan_characters(arena, plan);
    plan_blanks(arena, file, plan);
    return true;
}

const bl_entry_guard *bl_column_bad_counter(const bl_column *column, const bl_shape *shape,
                                            const uint8_t *record) {
    uint32_t count = 0;
    for (const bl_entry_guard *guard = column->cell.guard; guard && guard->entry == 0; guard = guard->outer)
        if (!bl_table_count(guard->table, record + guard->counter_offset, &count) &&
            bl_entry_is_used(guard->outer, record) && !bl_shape_is_ambiguous(shape, guard->table))
            return guard;
    return NULL;
}
