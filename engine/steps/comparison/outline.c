#include "engine/steps/comparison/plan.h"

typedef struct {
    bl_arena *arena;
    const bl_shape *shape;
    const bl_cell *next_cell;
    item_list items;
    const char *last_name; /* FILLER pairs by the cell that it follows. */
    size_t fillers_since;
    uint32_t entries[BL_DIMENSIONS_MAX];
} outliner;

/* Where in the tables around it a field is. */
typedef struct {
    uint32_t base;
    size_t depth;
    const bl_entry_guard *guard;
} place;

static void add_item(outliner *o, bl_cell cell, const char *label, part_list *parts) {
    item *added = BL_NEW(o->arena, item);
    *added = (item){{cell}, label, added};
    BL_PUSH(o->arena, o->items, added);
    BL_PUSH(o->arena, *parts, (part){added});
}

static void add_filler(outliner *o, const bl_field *field, place at, part_list *parts) {
    const uint32_t offset = at.base + field->offset;
    add_item(o,
             (bl_cell){field, offset, bl_arena_printf(o->arena, "FILLER at %u", offset + 1),
                       bl_shape_view_of(o->shape, field), bl_shape_is_ambiguous(o->shape, field), at.guard},
             bl_arena_printf(o->arena, "%s %zu", o->last_name, ++o->fillers_since), parts);
}

static void add_rest(outliner *o, const bl_field *field, uint32_t size, place at, part_list *parts) {
    bl_field *rest = BL_NEW(o->arena, bl_field);
    const uint32_t extent = (uint32_t)bl_field_extent(field);
    *rest = (bl_field){
        .kind = BL_FIELD_TEXT, .offset = field->offset + extent, .size = size - extent, .parent = field};
    add_filler(o, rest, at, parts);
}

static void add_field(outliner *o, const bl_field *field, place at, part_list *parts);

static bool is_view_of(const bl_field *field, const bl_field *first) {
    return field->level != BL_LEVEL_RENAMES && (field == first || field->redefines == first);
}

static void add_choice(outliner *o, const bl_field *first, place at, part_list *parts) {
    uint32_t size = 0;
    part choice = {0};
    for (const bl_field *field = first; field && is_view_of(field, first); field = field->next_sibling)
        size = BL_MAX(size, (uint32_t)bl_field_extent(field));
    for (const bl_field *field = first; field && is_view_of(field, first); field = field->next_sibling) {
        view v = {field, .is_whole = true};
        add_field(o, field, at, &v.parts);
        if (bl_field_extent(field) < size) add_rest(o, field, size, at, &v.parts);
        /* An entry that is not in use says nothing of its bytes. */
        for (const bl_field *inner = field; inner; inner = bl_field_next(field, inner))
            v.is_whole &= !inner->depending;
        BL_PUSH(o->arena, choice.views, v);
    }
    BL_PUSH(o->arena, *parts, choice);
}

static void add_entry(outliner *o, const bl_field *field, place at, part_list *parts) {
    if (field->kind != BL_FIELD_GROUP && field->name) {
        bl_assert(o->next_cell && o->next_cell->field == field);
        o->last_name = o->next_cell->name;
        o->fillers_since = 0;
        add_item(o, *o->next_cell++, o->last_name, parts);
    } else if (field->kind != BL_FIELD_GROUP) {
        add_filler(o, field, at, parts);
    }
    BL_EACH (member, field->children) {
        const bl_field *child = *member;
        if (child->level == BL_LEVEL_RENAMES) continue;
        if (!bl_field_shares_bytes(child) || bl_shape_view_of(o->shape, child) == child)
            add_field(o, child, at, parts);
        else if (!child->redefines)
            add_choice(o, child, at, parts);
    }
}

static void add_field(outliner *o, const bl_field *field, place at, part_list *parts) {
    const size_t first_item = o->items.count, entry_count = BL_MAX(field->occurs, 1);
    bl_entry_guard own = {field, field->depending ? bl_table_counter_offset(field, o->entries) : 0, 0,
                          at.guard};
    for (; own.entry < entry_count; own.entry++) {
        if (field->occurs) o->entries[at.depth] = own.entry;
        add_entry(o, field,
                  (place){at.base + own.entry * field->size, at.depth + (field->occurs > 0),
                          field->depending ? bl_arena_copy(o->arena, &own, sizeof own) : at.guard},
                  parts);
    }
    const size_t entry_items = (o->items.count - first_item) / entry_count;
    for (size_t i = first_item + entry_items; i < o->items.count; i++)
        o->items.items[i]->first_entry = o->items.items[i - entry_items]->first_entry;
}

outline bl_comparison_outline(bl_arena *arena, const bl_file *file) {
    outliner o = {arena, &file->shape, bl_cells_make(arena, &file->shape).items, .last_name = ""};
    part_list parts = {0};
    add_field(&o, file->layout->root, (place){0}, &parts);
    o.last_name = "(end)";
    o.fillers_since = 0;
    add_rest(&o, file->layout->root, file->length, (place){0}, &parts);
    return (outline){parts, o.items};
}
