#include "datagen/recipe.h"

#include <string.h>

#include "datagen/conditions.h"

enum { RENAMES_LEVEL = 66 };

/* A field that gets a value in each of its entries, or a table of groups. */
typedef struct bl_fill_step {
    const bl_field *field;
    bl_domain domain; /* Without spans, any valid value will do. */
    bl_fill_steps inner;
} fill_step;

/* Planning */

typedef struct {
    bl_arena *arena;
    const bl_shape *shape;
    const bl_field *view;
    bl_domains given;
    bl_recipe *recipe;
} planner;

static bool contains(const bl_field *group, const bl_field *field) {
    while (field && field != group)
        field = field->parent;
    return field;
}

static bool varies(const fill_step *step) {
    BL_EACH (inner, step->inner)
        if (varies(inner)) return true;
    return step->field->depending;
}

/* `table` holds the steps of the table around the field, or is NULL. */
static void add_step(const planner *p, fill_step step, bl_fill_steps *table) {
    const bl_stage stage = varies(&step)                           ? BL_STAGE_VARYING
                           : bl_domain_given(p->given, step.field) ? BL_STAGE_GIVEN
                                                                   : BL_STAGE_FREE;
    bl_fill_steps *steps = table ? table : &p->recipe->stages[stage];
    BL_PUSH(p->arena, *steps, step);
}

/* Puts the blank of a field that redefines another in the place of that one's. */
static void blank_view(const planner *p, const bl_field *view) {
    bl_layout part = *p->shape->layout;
    const bl_field *first = view->redefines;
    const size_t size = part.root->size;
    uint8_t *blank = bl_arena_alloc(p->arena, size);
    part.root = view;
    bl_layout_blank(&part, blank, size);
    memcpy(p->recipe->blank + view->offset, blank + view->offset,
           BL_MAX(bl_field_extent(first), bl_field_extent(view)));
}

static void add_field(const planner *p, const bl_field *field, bool is_shown, bl_fill_steps *table);

static void add_children(const planner *p, const bl_field *group, bool is_shown, bl_fill_steps *table) {
    const bl_field *chosen = p->view;
    while (chosen && chosen->parent != group)
        chosen = chosen->parent;
    const bl_field *first_of_chosen = chosen && chosen->redefines ? chosen->redefines : chosen;
    BL_EACH (item, group->children) {
        const bl_field *child = *item;
        const bool is_alias = child->level == RENAMES_LEVEL, redefines = child->redefines;
        const bool is_rival = is_alias || redefines || child == first_of_chosen;
        if (!is_alias && bl_shape_view_of(p->shape, child) == child && child != p->view) continue;
        if (redefines && child == chosen) blank_view(p, child);
        add_field(p, child, is_shown && (child == chosen || !is_rival), table);
    }
}

/* Of the fields that another view hides, only those that were given values are filled. */
static void add_field(const planner *p, const bl_field *field, bool is_shown, bl_fill_steps *table) {
    const bl_domain *own = is_shown ? bl_domain_of(p->arena, p->shape, p->given, p->view, field)
                                    : bl_domain_given(p->given, field);
    fill_step step = {field, own ? *own : (bl_domain){0}};
    bool is_whole = is_shown && !contains(field, p->view ? p->view->parent : NULL);
    BL_EACH (domain, p->given)
        is_whole &= !contains(field, domain->field);
    if (is_whole && !own) step.domain = bl_condition_domain(p->arena, field, p->recipe->encoding);
    if (step.domain.spans.count > 0 || (is_shown && field->name && field->kind != BL_FIELD_GROUP)) {
        add_step(p, step, table);
        return;
    }
    add_children(p, field, is_shown, field->occurs ? &step.inner : table);
    if (step.inner.count > 0) add_step(p, step, table);
}

bl_recipe bl_recipe_make(bl_arena *arena, const bl_shape *shape, const bl_field *view, bl_domains given,
                         size_t record_bytes) {
    bl_recipe recipe = {shape->layout->convention.encoding, bl_arena_alloc(arena, record_bytes)};
    bl_layout_blank(shape->layout, recipe.blank, record_bytes);
    add_children(&(planner){arena, shape, view, given, &recipe}, shape->layout->root, true, NULL);
    return recipe;
}

/* Filling */

typedef struct {
    const bl_encoding *encoding;
    bl_random *random;
    uint8_t *record;
    bl_error *error;
    uint32_t entries[BL_DIMENSIONS_MAX];
} filler;

static void fill_value(const filler *f, const fill_step *step, uint8_t *bytes) {
    if (step->domain.spans.count > 0)
        bl_domain_draw(&step->domain, f->random, bytes);
    else
        bl_invent_value(step->field, f->encoding, f->random, bytes);
}

/* `base` is how far the entries of the `depth` tables around them move the steps' fields. */
static bool fill(filler *f, bl_fill_steps steps, uint32_t base, size_t depth) {
    BL_EACH (step, steps) {
        const bl_field *field = step->field;
        uint32_t count = BL_MAX(field->occurs, 1);
        if (field->depending) {
            const uint8_t *counter = f->record + bl_table_counter_offset(field, f->entries);
            if (!bl_table_count(field, counter, &count))
                return bl_table_fail_count(field, f->encoding, counter, f->error);
        }
        for (uint32_t entry = 0, shift = base; entry < count; entry++, shift += field->size) {
            if (step->inner.count == 0) {
                fill_value(f, step, f->record + shift + field->offset);
                continue;
            }
            f->entries[depth] = entry;
            BL_TRY(fill(f, step->inner, shift, depth + 1));
        }
    }
    return true;
}

bool bl_recipe_fill(const bl_recipe *recipe, bl_stage stage, bl_random *random, uint8_t *record,
                    bl_error *error) {
    filler f = {recipe->encoding, random, .error = error};
    f.record = record;
    return fill(&f, recipe->stages[stage], 0, 0);
}

bool bl_recipe_verify(const bl_recipe *recipe, const uint8_t *record, bl_error *error) {
    BL_EACH (step, recipe->stages[BL_STAGE_FREE]) {
        const bl_field *field = step->field;
        if (field->kind == BL_FIELD_NUMBER &&
            !bl_number_decode(&field->number, record + field->offset, &(bl_int128){0}))
            return bl_fail(error, BL_RC_CANNOT_START,
                           "field \"%s\" cannot hold a valid number, since a key or a type needs its bytes",
                           bl_field_name(field));
    }
    return true;
}
