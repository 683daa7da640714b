#include "engine/io/conversion.h"

#include <strings.h>

struct bl_conversion {
    const bl_file *from, *to;
    bool recodes;                /* Otherwise only the strides differ. */
    const bl_recoder **recoders; /* For each form of `from`; NULL for that of no type, if it has types. */
};

bool bl_files_correspond(const bl_file *a, const bl_file *b) {
    const bl_field *const a_root = a->layout->root, *const b_root = b->layout->root;
    const bool has_one_form = a->layout->convention.dialect == b->layout->convention.dialect;
    BL_TRY(bl_fields_correspond(a_root, b_root) && a->length - a_root->size == b->length - b_root->size);
    for (const bl_field *x = a_root, *y = b_root; x;
         x = bl_field_next(a_root, x), y = bl_field_next(b_root, y))
        BL_TRY(strcasecmp(bl_field_name(x), bl_field_name(y)) == 0 &&
               (!has_one_form || (x->offset == y->offset && x->size == y->size)));
    return true;
}

/* `field` without the views that a type passes over. `own` is the same field in the layout that has the
 * types. */
static bl_field *with_one_view(bl_arena *arena, const bl_field *field, const bl_field *own,
                               const bl_shape *shape, const bl_field *view) {
    bl_field *copy = bl_arena_copy(arena, field, sizeof *field);
    copy->children = (__typeof__(copy->children)){0};
    for (size_t i = 0; i < field->children.count; i++) {
        const bl_field *child = own->children.items[i], *child_view = bl_shape_view_of(shape, child);
        if (!child_view || child_view == view)
            BL_PUSH(arena, copy->children,
                    with_one_view(arena, field->children.items[i], child, shape, view));
    }
    return copy;
}

static bl_item record_of(bl_arena *arena, const bl_file *file, const bl_shape *shape, const bl_field *view) {
    bl_field *record = with_one_view(arena, file->layout->root, shape->layout->root, shape, view);
    record->size = file->length;
    return (bl_item){record, &file->layout->convention};
}

bool bl_conversion_make(bl_arena *arena, const bl_file *from, const bl_file *to,
                        const bl_conversion **conversion, bl_error *error) {
    const bl_shape *shape = &from->shape;
    const bl_conversion made = {from, to,
                                !bl_convention_same(&from->layout->convention, &to->layout->convention),
                                BL_NEW_ARRAY(arena, const bl_recoder *, shape->types.count + 1)};
    *conversion =
        made.recodes || from->stride != to->stride ? bl_arena_copy(arena, &made, sizeof made) : NULL;
    for (size_t i = 0; made.recodes && i < BL_MAX(shape->types.count, 1); i++) {
        const bl_field *view = shape->forms[i].view;
        if (bl_recoder_make(arena, record_of(arena, from, shape, view), record_of(arena, to, shape, view),
                            &made.recoders[i], error))
            continue;
        bl_error_detail(error, "The records of \"%s\" are to become records of \"%s\".", from->name,
                        to->name);
        bl_error_hint(error, "If a field tells which view a record has, give \"%s\" \"types\".", from->name);
        bl_error_locate(error, to->position);
        return false;
    }
    return true;
}

static const bl_recoder *recoder_for(const bl_conversion *conversion, const uint8_t *record) {
    const bl_shape *shape = &conversion->from->shape;
    return conversion->recoders[bl_shape_form(shape, record) - shape->forms];
}

static uint8_t space_of(const bl_file *file) {
    return file->layout->convention.encoding->from_ascii[' '];
}

static bool is_padded_from(const bl_file *file, const uint8_t *record, uint32_t length) {
    return length < file->length && record[length] == space_of(file) &&
           memcmp(record + length, record + length + 1, file->length - length - 1) == 0;
}

/* A short record stays short, even where its padding lies in packed fields. If the dialects move the fields,
 * the length as read says nothing, and the record is written as a new one. */
static void carry_length(const bl_conversion *conversion, const uint8_t *from, uint8_t *to) {
    const bl_file *source = conversion->from, *target = conversion->to;
    const uint32_t kept =
        source->length == target->length ? bl_record_kept_length(source, from) : BL_NO_LENGTH;
    if (conversion->recodes && is_padded_from(source, from, kept))
        memset(to + kept, space_of(target), target->length - kept);
    if (target->stride > target->length) memcpy(to + target->length, &kept, sizeof kept);
}

size_t bl_convert(const bl_conversion *conversion, const uint8_t *from, size_t count, uint8_t *to) {
    const bl_file *source = conversion->from, *target = conversion->to;
    const bool has_lengths = source->stride > source->length || target->stride > target->length;
    if (conversion->recodes && source->shape.types.count == 0 && !has_lengths)
        return bl_recode(conversion->recoders[0], from, source->stride, to, target->stride, count);
    for (size_t row = 0; row < count; row++, from += source->stride, to += target->stride) {
        const bl_recoder *recoder = conversion->recodes ? recoder_for(conversion, from) : NULL;
        if (!conversion->recodes)
            memcpy(to, from, target->length);
        else if (!recoder || !bl_recode_one(recoder, from, to))
            return row;
        carry_length(conversion, from, to);
    }
    return count;
}

bool bl_conversion_fail(const bl_conversion *conversion, const uint8_t *record, bl_error *error) {
    const bl_recoder *recoder = recoder_for(conversion, record);
    if (!recoder) return bl_shape_fail_untyped(&conversion->from->shape, error);
    bl_buffer reason = {0};
    bl_recode_explain(recoder, record, &reason);
    bl_fail(error, BL_RC_FAILED, "cannot convert a record of \"%s\" to the form of \"%s\"",
            conversion->from->name, conversion->to->name);
    bl_error_detail(error, "Field %s.", bl_buffer_text(&reason));
    bl_buffer_free(&reason);
    return bl_fail_hint(error, BL_LACKING_HINT);
}
