#include "engine/record/shape.h"

#include <string.h>

#include "engine/record/show.h"

enum { RENAMES_LEVEL = 66 };

/* A table that varies, or a group with one in it. */
struct bl_variable_part {
    const bl_field *field;
    BL_VECTOR(const bl_variable_part *) parts;
};

/* Types and views */

static const bl_field *first_view(const bl_field *field) {
    return field->redefines ? field->redefines : field;
}

bool bl_field_shares_bytes(const bl_field *field) {
    const bl_field *next = field->next_sibling;
    return field->redefines || (next && next->redefines == field && next->level != RENAMES_LEVEL);
}

static bool is_decided(const bl_shape *shape, const bl_field *field) {
    return shape->types.count > 0 && first_view(field) == first_view(shape->types.items[0].view);
}

const bl_field *bl_shape_view_of(const bl_shape *shape, const bl_field *field) {
    while (field && !is_decided(shape, field))
        field = field->parent;
    return field;
}

bool bl_shape_is_ambiguous(const bl_shape *shape, const bl_field *field) {
    while (field && (!bl_field_shares_bytes(field) || is_decided(shape, field)))
        field = field->parent;
    return field;
}

const bl_form *bl_shape_classify(const bl_shape *shape, const uint8_t *record) {
    const bl_form *form = shape->forms;
    BL_EACH (type, shape->types) {
        if (!type->condition || shape->holds(type->condition, shape->layout->convention.encoding, record))
            break;
        form++;
    }
    return form;
}

bool bl_shape_fail_untyped(const bl_shape *shape, bl_error *error) {
    bl_fail(error, BL_RC_FAILED, "a record is of none of the %zu types", shape->types.count);
    return bl_fail_hint(error, "Add a type for it. The last type may have the condition OTHER.");
}

/* Counters */

uint32_t bl_table_counter_offset(const bl_field *table, const uint32_t *entries) {
    const bl_field *around[BL_DIMENSIONS_MAX];
    uint32_t offset = table->depending->offset;
    for (size_t i = bl_field_tables(table->depending, around); i-- > 0;)
        offset += entries[i] * around[i]->size;
    return offset;
}

bool bl_table_count(const bl_field *table, const uint8_t *counter, uint32_t *count) {
    bl_int128 value = 0;
    *count = 0;
    if (!bl_number_decode(&table->depending->number, counter, &value) || value < table->occurs_min ||
        value > table->occurs)
        return false;
    *count = (uint32_t)value;
    return true;
}

bool bl_table_fail_count(const bl_field *table, const bl_encoding *encoding, const uint8_t *counter,
                         bl_error *error) {
    bl_buffer value = {0};
    bl_show_field(&value, encoding, table->depending, counter);
    bl_fail(error, BL_RC_FAILED, "field \"%s\" holds %s, but table \"%s\" has from %u to %u entries",
            bl_field_name(table->depending), bl_buffer_text(&value), bl_field_name(table), table->occurs_min,
            table->occurs);
    bl_buffer_free(&value);
    return false;
}

/* Planning */

typedef struct {
    bl_arena *arena;
    const bl_shape *shape;
    bl_form *form;
    const bl_field *unplaced; /* A table that would shift fields in an ambiguous view. */
} planner;

static uint32_t end_of(const bl_field *field) {
    return field->offset + (uint32_t)bl_field_extent(field);
}

static bool ends(const bl_field *table, uint32_t end) {
    const bl_field *around[BL_DIMENSIONS_MAX];
    return bl_field_tables(table, around) == 1 && end_of(table) == end;
}

static void look_for_unplaced(planner *p, const bl_field *view) {
    for (const bl_field *field = view; field && p->shape->shifts; field = bl_field_next(view, field))
        if (field->depending && !ends(field, end_of(view))) p->unplaced = field;
}

static bool is_binary(const bl_field *field) {
    return field->kind == BL_FIELD_FLOAT ||
           (field->kind == BL_FIELD_NUMBER && field->number.usage == BL_BINARY);
}

static const bl_variable_part *plan_part(planner *p, const bl_field *field) {
    bl_form *form = p->form;
    if (field->level == RENAMES_LEVEL) return NULL;
    if (field != form->view && (bl_field_shares_bytes(field) || is_decided(p->shape, field))) {
        if (!is_decided(p->shape, field)) look_for_unplaced(p, field);
        return NULL;
    }
    if (is_binary(field) && field->name) form->last_binary = field;
    const bl_field *last_binary = form->last_binary;
    bl_variable_part part = {field};
    BL_EACH (child, field->children) {
        const bl_variable_part *inner = plan_part(p, *child);
        if (inner) BL_PUSH(p->arena, part.parts, inner);
    }
    if (field->depending) form->last_binary = last_binary == field ? NULL : last_binary;
    const bool is_last = field->depending && ends(field, form->full_bytes);
    const bool varies = field->depending && (p->shape->shifts || is_last);
    form->moves |= varies && !is_last;
    return varies || part.parts.count > 0 ? bl_arena_copy(p->arena, &part, sizeof part) : NULL;
}

/* A view ends its records if nothing follows the views. */
static uint32_t full_bytes(const bl_shape *shape, const bl_field *view) {
    const uint32_t size = shape->layout->root->size;
    for (const bl_field *other = view ? first_view(view) : NULL; other && is_decided(shape, other);
         other = other->next_sibling)
        if (end_of(other) == size) return end_of(view);
    return size;
}

bool bl_shape_plan(bl_arena *arena, bl_shape *shape, bl_error *error) {
    bl_form *forms = BL_NEW_ARRAY(arena, bl_form, shape->types.count + 1);
    shape->forms = forms;
    for (size_t i = 0; i <= shape->types.count; i++) {
        const bl_field *view = i < shape->types.count ? shape->types.items[i].view : NULL;
        planner p = {arena, shape, &forms[i]};
        forms[i] = (bl_form){view, full_bytes(shape, view)};
        forms[i].variable = plan_part(&p, shape->layout->root);
        shape->moves |= forms[i].moves;
        if (!p.unplaced) continue;
        bl_fail_at(error, p.unplaced->position, "table \"%s\" shifts fields in only one of several views",
                   bl_field_name(p.unplaced));
        return bl_fail_hint(error, "Give the file \"types\" that say which view a record has, or "
                                   "\"depending: full\" if its tables are stored at full size.");
    }
    return true;
}

/* Reshaping */

typedef struct {
    const bl_shape *shape;
    bl_reshaping reshaping;
    uint8_t *stored, *full;
    uint32_t size, done, unused; /* `done` is in the full record. */
    uint32_t entries[BL_DIMENSIONS_MAX];
    bl_error *error;
} reshaper;

static void move(reshaper *r, uint32_t stored_offset, uint32_t size) {
    if (r->reshaping == BL_EXPAND) memcpy(r->full + r->done, r->stored + stored_offset, size);
    if (r->reshaping == BL_COMPACT) memcpy(r->stored + stored_offset, r->full + r->done, size);
    r->done += size;
}

static void move_up_to(reshaper *r, uint32_t end) {
    move(r, r->done - r->unused, end - r->done);
}

/* `base` is how far the entries of the tables around it move the part. */
static bool reshape(reshaper *r, const bl_variable_part *part, uint32_t base, size_t depth) {
    const bl_field *field = part->field;
    const uint32_t start = base + field->offset;
    uint32_t count = BL_MAX(field->occurs, 1);
    if (field->depending) {
        move_up_to(r, start);
        const uint8_t *counter = r->full + bl_table_counter_offset(field, r->entries);
        if (!bl_table_count(field, counter, &count))
            return bl_table_fail_count(field, r->shape->layout->convention.encoding, counter, r->error);
    }
    for (uint32_t entry = 0; entry < count && part->parts.count > 0; entry++) {
        if (field->occurs) r->entries[depth] = entry;
        BL_EACH (inner, part->parts)
            BL_TRY(reshape(r, *inner, base + entry * field->size, depth + (field->occurs > 0)));
    }
    if (!field->depending) return true;
    const uint32_t gap = (field->occurs - count) * field->size;
    move_up_to(r, start + count * field->size);
    r->unused += gap;
    move(r, r->size - r->unused, gap);
    return true;
}

bool bl_form_reshape(const bl_shape *shape, const bl_form *form, bl_reshaping reshaping, uint8_t *stored,
                     uint8_t *full, uint32_t size, uint32_t *unused_bytes, bl_error *error) {
    reshaper r = {shape, reshaping, .size = size, .error = error};
    r.stored = stored;
    r.full = full;
    *unused_bytes = 0;
    BL_TRY(!form->variable || reshape(&r, form->variable, 0, 0));
    move_up_to(&r, size);
    *unused_bytes = r.unused;
    return true;
}
