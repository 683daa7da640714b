#include "engine/record/cells.h"

#include <stdlib.h>
#include <strings.h>

enum { RENAMES_LEVEL = 66 };

/* A field and its cells' name, before subscripts. */
typedef struct {
    const bl_field *field;
    const char *name;
    size_t order;
} label;

typedef struct {
    bl_arena *arena;
    const bl_shape *shape;
    BL_VECTOR(label) labels;
    bl_cells cells;
    uint32_t entries[BL_DIMENSIONS_MAX];
} flattener;

static bool has_cells(const bl_field *field) {
    return field->name && field->kind != BL_FIELD_GROUP && field->level != RENAMES_LEVEL;
}

static int by_order(const void *a, const void *b) {
    return (((const label *)a)->order > ((const label *)b)->order) -
           (((const label *)a)->order < ((const label *)b)->order);
}

static int by_name(const void *a, const void *b) {
    const int order = strcasecmp(((const label *)a)->name, ((const label *)b)->name);
    return order ? order : by_order(a, b);
}

static const char *qualify(const flattener *f, const label *twin, size_t place) {
    (void)place;
    const bl_field *root = f->shape->layout->root;
    const char *name = twin->name;
    for (const bl_field *group = twin->field->parent; group != root; group = group->parent)
        if (group->name &&
            (group->parent != root || root->children.count > 1 || !bl_level_is_record(group->level)))
            name = bl_arena_printf(f->arena, "%s.%s", group->name, name);
    return name;
}

static const char *number(const flattener *f, const label *twin, size_t place) {
    return place == 0 ? twin->name : bl_arena_printf(f->arena, "%s#%zu", twin->name, place + 1);
}

/* Renames the labels that are alike. `place` counts within such a set. */
static void tell_apart(flattener *f,
                       const char *(*rename)(const flattener *f, const label *twin, size_t place)) {
    label *labels = f->labels.items;
    qsort(labels, f->labels.count, sizeof *labels, by_name);
    for (size_t first = 0, end = 0; first < f->labels.count; first = end) {
        while (end < f->labels.count && strcasecmp(labels[end].name, labels[first].name) == 0)
            end++;
        for (size_t i = first; i < end && end - first > 1; i++)
            labels[i].name = rename(f, &labels[i], i - first);
    }
}

static const char *subscripted(const flattener *f, const char *name, size_t depth) {
    if (depth == 0) return name;
    bl_buffer text = {0};
    for (size_t i = 0; i < depth; i++)
        bl_buffer_printf(&text, "%s%u", i ? "," : "", f->entries[i] + 1);
    name = bl_arena_printf(f->arena, "%s(%s)", name, bl_buffer_text(&text));
    bl_buffer_free(&text);
    return name;
}

/* Takes the labels from `next` on, and returns the one after its last. */
static const label *add_cells(flattener *f, const bl_field *field, const label *next, uint32_t base,
                              size_t depth, const bl_entry_guard *outer) {
    const label *after = next;
    const uint32_t counter_offset = field->depending ? bl_table_counter_offset(field, f->entries) : 0;
    const size_t inner_depth = depth + (field->occurs > 0);
    for (uint32_t entry = 0; entry < BL_MAX(field->occurs, 1); entry++, base += field->size) {
        const bl_entry_guard own = {field, counter_offset, entry, outer};
        const bl_entry_guard *guard = field->depending ? bl_arena_copy(f->arena, &own, sizeof own) : outer;
        if (field->occurs) f->entries[depth] = entry;
        after = next;
        if (has_cells(field))
            BL_PUSH(f->arena, f->cells,
                    (bl_cell){field, base + field->offset, subscripted(f, after++->name, inner_depth),
                              bl_shape_view_of(f->shape, field), bl_shape_is_ambiguous(f->shape, field),
                              guard});
        BL_EACH (child, field->children)
            after = add_cells(f, *child, after, base, inner_depth, guard);
    }
    return after;
}

bl_cells bl_cells_make(bl_arena *arena, const bl_shape *shape) {
    flattener f = {arena, shape};
    const bl_field *root = shape->layout->root;
    for (const bl_field *field = root; field; field = bl_field_next(root, field))
        if (has_cells(field)) BL_PUSH(arena, f.labels, (label){field, field->name, f.labels.count});
    if (f.labels.count == 0) return f.cells;
    tell_apart(&f, qualify);
    tell_apart(&f, number);
    qsort(f.labels.items, f.labels.count, sizeof *f.labels.items, by_order);
    add_cells(&f, root, f.labels.items, 0, 0, NULL);
    return f.cells;
}

bool bl_entry_is_used(const bl_entry_guard *guard, const uint8_t *record) {
    for (uint32_t count = 0; guard; guard = guard->outer)
        if (!bl_table_count(guard->table, record + guard->counter_offset, &count) || guard->entry >= count)
            return false;
    return true;
}
