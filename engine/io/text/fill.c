#include "engine/io/text/fill.h"

#include <stdlib.h>

#include "engine/io/text/names.h"
#include "engine/io/text/views.h"
#include "engine/record/national.h"

/* Missing values */

/* Visits the fields in the order of their columns. */
typedef struct {
    const bl_filler *filler;
    const uint8_t *record;
    const bl_form *form;
    size_t next;
} roll_call;

typedef struct {
    const bl_column *missing; /* The first. */
    bool has_any;
} attendance;

static attendance call_column(roll_call *r) {
    const bl_column *column = &r->filler->plan->columns.items[r->next];
    if (r->filler->values[r->next++].giving != BL_MISSING) return (attendance){NULL, true};
    const bool is_needed =
        r->record ? bl_cell_is_present(&column->cell, r->form, r->record) : !column->cell.guard;
    return (attendance){is_needed ? column : NULL, false};
}

static void add_attendance(attendance *sum, attendance part) {
    if (!sum->missing) sum->missing = part.missing;
    sum->has_any |= part.has_any;
}

/* A view that is whole is better than one that is begun, and that than one that is left out. */
static int merit(attendance view) {
    return view.has_any ? 2 + !view.missing : view.missing != NULL;
}

static attendance call_field(roll_call *r, const bl_field *field) {
    attendance all = {0};
    for (uint32_t entry = 0; entry < BL_MAX(field->occurs, 1) && field->level != BL_LEVEL_RENAMES; entry++) {
        attendance best = {0};
        if (field->name && field->kind != BL_FIELD_GROUP) best = call_column(r);
        BL_EACH (child, field->children) {
            const attendance view = call_field(r, *child);
            if (!(*child)->redefines) add_attendance(&all, best);
            if (!(*child)->redefines || merit(view) > merit(best)) best = view;
        }
        add_attendance(&all, best);
    }
    /* The other types count for nothing, whatever empty cells they have. */
    const bool is_other_type =
        r->record && field != r->form->view && bl_shape_view_of(&r->filler->file->shape, field) == field;
    return is_other_type ? (attendance){0} : all;
}

bool bl_fill_verify_complete(const bl_filler *f, const uint8_t *record) {
    roll_call r = {f, record, record ? bl_shape_form(&f->file->shape, record) : NULL};
    const bl_column *missing = call_field(&r, f->file->layout->root).missing;
    if (!missing) return true;
    bl_fail(f->error, BL_RC_FAILED, "%s \"%s\" is missing", bl_filler_term(f), missing->cell.name);
    if (missing->cell.guard)
        return bl_fail_hint(f->error, "Add it, or lower \"%s\".",
                            bl_field_name(missing->cell.guard->table->depending));
    return bl_fail_hint(f->error, "Add it. A field that the file does not have can be FILLER in the layout.");
}

/* Records */

static bool store_column(bl_filler *f, const bl_column *column, const bl_value *value, uint8_t *record) {
    uint8_t *bytes = record + column->cell.offset;
    if (value->giving == BL_GIVEN) return bl_store_value(f, column, value, bytes);
    if (value->giving == BL_MISSING) return bl_fill_verify_complete(f, record);
    if (column->cell.field->kind == BL_FIELD_NATIONAL) bl_national_fill_spaces(bytes, column->size);
    if (bl_column_is_text(column)) return true;
    bl_fail(f->error, BL_RC_FAILED, "%s \"%s\" is %s, but must hold a number", bl_filler_term(f),
            column->cell.name, f->notation->is_json ? "null" : "empty");
    return bl_fail_hint(f->error, "Write 0 if that is what it means.");
}

/* The form of the first value that belongs to one type, or else that of no type. */
static const bl_form *form_given(const bl_filler *f) {
    const bl_shape *shape = &f->file->shape;
    const bl_field *view = NULL;
    for (size_t i = 0; i < f->plan->columns.count && !view && shape->types.count > 0; i++)
        if (f->values[i].giving == BL_GIVEN) view = f->plan->columns.items[i].cell.view;
    const bl_form *form = shape->forms;
    while (form->view && form->view != view)
        form++;
    return form;
}

static bool fail_stray(const bl_filler *f, const bl_column *column, const bl_value *value,
                       const bl_form *form) {
    const bool is_in = bl_column_is_in(column, form);
    bl_fail(f->error, BL_RC_FAILED, "\"%s\" in %s \"%s\" has no place in its record",
            BL_EXCERPT(value->text, value->size), bl_filler_term(f), column->cell.name);
    if (is_in)
        return bl_fail_hint(f->error, "Remove the entry, or raise \"%s\".",
                            bl_field_name(column->cell.guard->table->depending));
    bl_error_detail(f->error, "It belongs to the type \"%s\", and the record is of %s%s%s.",
                    bl_field_name(column->cell.view), form->view ? "the type \"" : "no type",
                    form->view ? bl_field_name(form->view) : "", form->view ? "\"" : "");
    return bl_fail_hint(f->error, "Remove the value, or correct the fields that decide the type.");
}

static bool store_given(bl_filler *f, const bl_form *form, uint8_t *record) {
    const bl_value *value = f->values;
    bool has_views = false;
    memcpy(record, f->plan->blanks + (size_t)(form - f->file->shape.forms) * f->file->length,
           f->file->length);
    BL_EACH (column, f->plan->columns) {
        has_views |= column->cell.is_ambiguous;
        if (value->giving == BL_GIVEN && !bl_column_is_in(column, form))
            return fail_stray(f, column, value, form);
        if (!column->cell.is_ambiguous &&
            (value->giving == BL_GIVEN || (value->giving == BL_EMPTY && column->is_usual)))
            BL_TRY(store_column(f, column, value, record));
        value++;
    }
    return !has_views || bl_views_store(f, form, record);
}

/* Its type and its counters, which say what else it must have, are among the values. */
static bool fill_varying(bl_filler *f, uint8_t *record) {
    const bl_file *file = f->file;
    const bl_form *given = form_given(f);
    BL_TRY(store_given(f, given, record));
    const bl_form *form = bl_shape_form(&file->shape, record);
    if (form->view != given->view) BL_TRY(store_given(f, form, record));
    bool is_complete = true, has_null = false;
    for (size_t i = 0; i < f->plan->columns.count; i++) {
        const bl_column *column = &f->plan->columns.items[i];
        const bl_value *value = &f->values[i];
        if (bl_cell_is_present(&column->cell, form, record)) {
            is_complete &= value->giving != BL_MISSING;
            has_null |= value->giving == BL_EMPTY && column->cell.is_ambiguous;
            if (value->giving == BL_EMPTY && !column->cell.is_ambiguous)
                BL_TRY(store_column(f, column, value, record));
            continue;
        }
        const bl_entry_guard *bad =
            bl_column_is_in(column, form) ? bl_column_bad_counter(column, &file->shape, record) : NULL;
        if (bad)
            return bl_fill_verify_complete(f, record) &&
                   bl_table_fail_count(bad->table, f->plan->encoding, record + bad->counter_offset, f->error);
        if (value->giving == BL_GIVEN) return fail_stray(f, column, value, form);
    }
    BL_TRY(is_complete || bl_fill_verify_complete(f, record));
    if (file->shape.types.count > 0 && !form->view) return bl_shape_fail_untyped(&file->shape, f->error);
    const uint32_t kept = has_null ? bl_views_kept_length(f, form, record) : BL_NO_LENGTH;
    if (kept == BL_NO_LENGTH || file->stride == file->length) return true;
    memset(record + kept, f->plan->space, file->length - kept); /* Anything else would make it grow. */
    memcpy(record + file->length, &kept, sizeof kept);
    return true;
}

static bool fill(bl_filler *f, uint8_t *record) {
    const bl_file *file = f->file;
    if (file->stride > file->length) memset(record + file->length, f->plan->space, sizeof(uint32_t));
    if (f->plan->varies) return fill_varying(f, record);
    memcpy(record, f->plan->blanks, file->length);
    for (size_t i = 0; i < f->plan->columns.count; i++)
        BL_TRY(store_column(f, &f->plan->columns.items[i], &f->values[i], record));
    return true;
}

size_t bl_fill_records(bl_filler *f, const bl_input *input, const uint8_t *bytes, const bl_frame *frames,
                       size_t count, uint8_t *records,
                       bool (*parse)(const bl_input *input, const uint8_t *row, const uint8_t *end,
                                     uint8_t *room, bl_value *values, bl_error *error)) {
    bl_buffer room = {0};
    f->values = bl_allocated(calloc(f->plan->columns.count, sizeof *f->values));
    size_t done = 0;
    for (; done < count; done++) {
        const uint8_t *row = bytes + frames[done].data;
        room.size = 0;
        if (!parse(input, row, row + frames[done].size, bl_buffer_extend(&room, frames[done].size), f->values,
                   f->error) ||
            !fill(f, records + done * f->file->stride))
            break;
    }
    bl_buffer *const buffers[] = {&room,      &f->numeral.digits, &f->scratch,
                                  &f->wanted, &f->merged,         &f->settled};
    for (size_t i = 0; i < BL_COUNT(buffers); i++)
        bl_buffer_free(buffers[i]);
    free(f->values);
    return done;
}
