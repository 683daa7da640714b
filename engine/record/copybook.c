/* A copybook seldom says whether it is in fixed or free format, and a wrong guess can drop a level number on
 * the left or a clause on the right and still parse. So it is read both ways, and refused if both make sense
 * and they differ. */
#include "engine/record/copybook.h"

#include "engine/record/copy.h"
#include "engine/record/hierarchy.h"

typedef struct {
    bl_arena *arena;
    const bl_source *source;
    bl_copybook_use use;
    const bl_convention *convention;
} request;

static const bl_layout *parse(const request *r, bl_expansion *expansion, bl_error *error) {
    if (!bl_copy_expand(r->arena, r->source, expansion, error)) return NULL;
    const bl_layout layout = {
        bl_hierarchy_parse(r->arena, &expansion->tokens, r->use, r->convention, expansion->has_decimal_comma),
        *r->convention,
        r->source->start.path,
        expansion->text,
        expansion->copied,
        expansion->constants};
    return layout.root ? bl_arena_copy(r->arena, &layout, sizeof layout) : NULL;
}

const bl_layout *bl_copybook_parse(bl_arena *arena, const bl_source *source, bl_copybook_use use,
                                   const bl_convention *convention, bl_error *error) {
    const request r = {arena, source, use, convention};
    bl_expansion fixed = {BL_FIXED_FORMAT};
    const bl_layout *as_fixed = parse(&r, &fixed, error);
    if (!fixed.first_doubt.path) return as_fixed;

    bl_error free_error;
    const bl_layout *as_free = parse(&r, &(bl_expansion){BL_FREE_FORMAT}, &free_error);
    if (as_fixed && as_free) {
        bl_fail_at(error, fixed.first_doubt,
                   "this line reads one way in fixed format and another in free format");
        bl_error_detail(error, "The fixed format ignores columns 1 to 6 and all past column 72.");
        bl_error_hint(error, "Put >>SOURCE FORMAT FIXED or >>SOURCE FORMAT FREE on the first line.");
        return NULL;
    }
    if (as_fixed || as_free) return as_fixed ? as_fixed : as_free;
    if (fixed.looks_free)
        *error = free_error;
    else
        bl_error_detail(error, "The text was read in fixed format, which keeps only columns 8 to 72.");
    return NULL;
}

const bl_layout *bl_copybook_read(bl_arena *arena, const char *path, const bl_convention *convention,
                                  bl_error *error) {
    bl_source source;
    if (!bl_copy_read_file(arena, path, &source, error)) return NULL;
    return bl_copybook_parse(arena, &source, BL_COPYBOOK_RECORD, convention, error);
}
