#include "engine/io/review.h"

#include "engine/io/pipe.h"
#include "engine/record/edit.h"
#include "engine/record/float.h"
#include "engine/record/national.h"
#include "engine/record/show.h"

/* The counter of a table, in the records that have that table. */
typedef struct bl_counter {
    const bl_entry_guard *first_entry;
    const bl_field *view;
} counter;

static void add_counters(bl_arena *arena, bl_review *review, const bl_entry_guard *guard,
                         const bl_entry_guard *previous) {
    const bl_shape *shape = &review->file->shape;
    for (; guard && guard->entry == 0; guard = guard->outer) {
        for (const bl_entry_guard *known = previous; known; known = known->outer)
            if (known == guard) return;
        if (!bl_shape_is_ambiguous(shape, guard->table))
            BL_PUSH(arena, review->counters, (counter){guard, bl_shape_view_of(shape, guard->table)});
    }
}

bl_review bl_review_make(bl_arena *arena, const bl_file *file) {
    bl_review review = {file, bl_cells_make(arena, &file->shape)};
    const bl_entry_guard *previous = NULL;
    BL_EACH (cell, review.cells) {
        add_counters(arena, &review, cell->guard, previous);
        previous = cell->guard;
    }
    return review;
}

static bool verify_shape(const bl_review *review, const uint8_t *record, bl_error *flaw) {
    const bl_shape *shape = &review->file->shape;
    const bl_form *form = bl_shape_form(shape, record);
    if (shape->types.count > 0 && !form->view) return bl_shape_fail_untyped(shape, flaw);
    BL_EACH (c, review->counters) {
        const bl_entry_guard *guard = c->first_entry;
        if ((c->view && c->view != form->view) || !bl_entry_is_used(guard->outer, record)) continue;
        if (!bl_table_count(guard->table, record + guard->counter_offset, &(uint32_t){0}))
            return bl_table_fail_count(guard->table, shape->layout->convention.encoding,
                                       record + guard->counter_offset, flaw);
    }
    return true;
}

bool bl_review_read(const bl_review *review, const bl_input *input, uint64_t first, size_t count,
                    uint8_t *records, bool *is_flawed, bl_error *error) {
    bl_error flaw;
    bl_input lenient = *input;
    lenient.is_lenient = true;
    const bool are_all_read = bl_input_read(input, NULL, first, count, records, &flaw);
    for (size_t i = 0; i < count; i++, records += review->file->stride) {
        const bool is_read = are_all_read || bl_input_read(input, NULL, first + i, 1, records, &flaw);
        if (!is_read && review->file->format->is_text)
            bl_layout_blank(review->file->layout, records, review->file->stride);
        else
            BL_TRY(is_read || bl_input_read(&lenient, NULL, first + i, 1, records, error));
        is_flawed[i] = !is_read || !verify_shape(review, records, &flaw);
    }
    return true;
}

void bl_review_explain(const bl_review *review, const bl_input *input, uint64_t record, bl_error *flaw) {
    bl_buffer bytes = {0};
    if (bl_input_read(input, NULL, record, 1, bl_buffer_extend(&bytes, review->file->stride), flaw) &&
        verify_shape(review, bytes.bytes, flaw))
        bl_input_fail_changed(input, flaw);
    bl_buffer_free(&bytes);
}

uint32_t bl_review_placed_bytes(const bl_review *review, const uint8_t *record, bool is_flawed) {
    const bl_file *file = review->file;
    uint32_t size = BL_MIN(bl_record_kept_length(file, record), file->length);
    if (!is_flawed) return size;
    if (file->format->is_text) return 0; /* A row is read whole or not at all. */
    const bl_form *form = bl_shape_form(&file->shape, record);
    BL_EACH (c, review->counters)
        if (form->moves && (!c->view || c->view == form->view))
            size = BL_MIN(size, c->first_entry->table->offset);
    return size;
}

uint64_t bl_rereadable_bytes(const char *path) {
    struct stat status;
    const bool is_file =
        !bl_path_names_stream(path, BL_STANDARD_INPUT) && stat(path, &status) == 0 && S_ISREG(status.st_mode);
    return is_file ? (uint64_t)status.st_size : 0;
}

bool bl_field_is_valid(const bl_encoding *encoding, const bl_field *field, const uint8_t *bytes) {
    if (field->kind == BL_FIELD_EDITED_NUMBER)
        return bl_edit_read_stored(field, encoding, bytes, &(bl_int128){0});
    if (field->kind == BL_FIELD_NUMBER) return bl_number_decode(&field->number, bytes, &(bl_int128){0});
    if (field->kind == BL_FIELD_FLOAT) return bl_float_is_valid(field, bytes);
    if (field->kind != BL_FIELD_NATIONAL) return true;
    bl_buffer text = {0};
    const bool is_valid = bl_national_to_text(&text, bytes, field->size);
    bl_buffer_free(&text);
    return is_valid;
}

void bl_field_explain_invalid(bl_buffer *text, const bl_encoding *encoding, const bl_field *field,
                              const uint8_t *bytes) {
    bl_show_hex(text, bytes, field->size);
    if (field->kind == BL_FIELD_EDITED_NUMBER) {
        bl_buffer_printf(text, " is no number of PIC %s: it reads \"", field->picture);
        bl_encoding_show(encoding, bytes, field->size, text);
        bl_buffer_append_text(text, "\"");
        return;
    }
    if (field->kind != BL_FIELD_NUMBER) {
        bl_buffer_append_text(text,
                              field->kind == BL_FIELD_FLOAT ? " is not a finite number" : " is not UTF-16");
        return;
    }
    bl_buffer_printf(text, " is invalid %s: ", bl_number_usage_name(&field->number));
    bl_show_number_fault(text, encoding, &field->number, bytes);
}
