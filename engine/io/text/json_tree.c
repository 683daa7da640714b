/* The members of a group without a key belong to the object around it. If that group is a table, each of them
 * becomes an array. */
#include <strings.h>

#include "engine/io/text/json.h"

typedef struct {
    bl_arena *arena;
    const bl_shape *shape;
    bl_json_plan *plan;
    uint32_t columns;
    const bl_field *tables[BL_DIMENSIONS_MAX];
    uint32_t entries[BL_DIMENSIONS_MAX];
} builder;

/* Where members go. The tables from `depth` on have no key. */
typedef struct {
    bl_json_node *object;
    size_t depth;
} holder;

static bool has_key(const bl_field *field) {
    const bl_field *parent = field->parent;
    const bool is_lone_record = parent && !parent->parent && parent->children.count == 1 &&
                                field->level == 1 && field->kind == BL_FIELD_GROUP && !field->occurs;
    return field->name && !is_lone_record;
}

__attribute__((returns_nonnull)) static bl_json_node *child_at(builder *b, bl_json_node *parent, size_t index,
                                                               const bl_field *field) {
    if (index == parent->children.count) {
        const bl_json_node node = {.field = field, .view = bl_shape_view_of(b->shape, field)};
        BL_PUSH(b->arena, parent->children, bl_arena_copy(b->arena, &node, sizeof node));
        b->plan->syntax_bytes += sizeof "null,";
    }
    return parent->children.items[index];
}

/* The node for the present entry of a field. `member` counts the object's members, afresh for each entry. */
static bl_json_node *place(builder *b, holder h, size_t member, const bl_field *field, size_t depth) {
    bl_json_node *node = child_at(b, h.object, member, field);
    for (size_t i = h.depth; i < depth; i++) {
        node->kind = BL_JSON_ARRAY;
        node->table = b->tables[i]->depending ? b->tables[i] : NULL;
        if (node->table) node->counter_offset = bl_table_counter_offset(node->table, b->entries);
        node = child_at(b, node, b->entries[i], field);
    }
    return node;
}

static void name_members(builder *b, bl_json_node *object) {
    object->kind = BL_JSON_OBJECT;
    BL_EACH (member, object->children)
        BL_PUSH(b->arena, object->names, (bl_name){(*member)->field->name, (uint32_t)object->names.count});
    bl_names_sort(&object->names);
    const char *before = "";
    size_t twins = 0;
    BL_EACH (name, object->names) {
        twins = strcasecmp(name->text, before) == 0 ? twins + 1 : 1;
        before = name->text;
        if (twins > 1) name->text = bl_arena_printf(b->arena, "%s#%zu", name->text, twins);
        bl_json_node *member = object->children.items[name->index];
        member->name = name->text;
        member->key = bl_arena_printf(b->arena, "\"%s\":", name->text);
        member->key_size = (uint32_t)strlen(member->key);
        b->plan->syntax_bytes += member->key_size;
    }
    bl_names_sort(&object->names);
}

/* Visits the fields in the order of their columns. Returns the number of the member after the field's. */
static size_t add_field(builder *b, holder h, size_t member, const bl_field *field, size_t depth) {
    if (field->level == BL_LEVEL_RENAMES || (!field->name && field->kind != BL_FIELD_GROUP)) return member;
    const size_t inner_depth = depth + (field->occurs > 0);
    const bool is_member = has_key(field);
    size_t next = member;
    for (uint32_t entry = 0; entry < BL_MAX(field->occurs, 1); entry++) {
        if (field->occurs) b->tables[depth] = field, b->entries[depth] = entry;
        bl_json_node *node = is_member ? place(b, h, member, field, inner_depth) : h.object;
        next = is_member ? 0 : member;
        BL_EACH (child, field->children)
            next = add_field(b, is_member ? (holder){node, inner_depth} : h, next, *child, inner_depth);
        if (is_member && field->kind == BL_FIELD_GROUP) name_members(b, node);
        if (is_member && field->kind != BL_FIELD_GROUP) node->column = b->columns++;
    }
    return is_member ? member + 1 : next;
}

bool bl_json_plan_make(bl_arena *arena, bl_file *file, bl_error *error) {
    bl_json_plan *plan = BL_NEW(arena, bl_json_plan);
    file->format_plan = plan;
    BL_TRY(bl_text_plan_make(arena, file, &plan->text, error));
    builder b = {arena, &file->shape, plan};
    add_field(&b, (holder){&plan->root}, 0, file->layout->root, 0);
    name_members(&b, &plan->root);
    bl_assert(b.columns == plan->text.columns.count);
    return true;
}
