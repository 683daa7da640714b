/* A copybook seldom says whether it is in fixed or free format, and a wrong guess can drop a level number on
 * the left or a clause on the right and still parse. So it is read both ways, and refused if both make sense
 * and they differ. */
#include "engine/record/copybook.h"

#include <string.h>

#include "engine/record/hierarchy.h"
#include "engine/record/reference_format.h"

typedef struct {
    bl_arena *arena;
    bl_copybook_use use;
    const bl_convention *convention;
} request;

static const bl_field *parse_reading(const request *r, const bl_reading *reading, bl_error *error) {
    bl_tokens tokens;
    if (!reading->is_valid) {
        *error = reading->error;
        return NULL;
    }
    if (!bl_tokenize(r->arena, &reading->source, &tokens, error)) return NULL;
    return bl_hierarchy_parse(r->arena, &tokens, r->use, r->convention);
}

/* Both readings keep lines and columns, so either one can say where they part. */
static bl_position first_difference(const bl_source *fixed, const bl_source *free_form) {
    bl_position position = free_form->start;
    for (size_t i = 0; i < free_form->size && fixed->text[i] == free_form->text[i]; i++, position.column++) {
        if (free_form->text[i] != '\n') continue;
        position.line++;
        position.column = free_form->start.column - 1;
    }
    return position;
}

static const bl_field *parse_either_format(const request *r, const bl_source *source, bl_error *error) {
    bl_reading fixed, free_form;
    bl_reference_format_read(r->arena, source, BL_FIXED_FORMAT, &fixed);
    bl_reference_format_read(r->arena, source, BL_FREE_FORMAT, &free_form);
    if (free_form.level_lines > fixed.level_lines || strcmp(fixed.source.text, free_form.source.text) == 0)
        return parse_reading(r, &free_form, error);

    bl_error free_error;
    const bl_field *fixed_root = parse_reading(r, &fixed, error);
    const bl_field *free_root = parse_reading(r, &free_form, &free_error);
    if (fixed_root && free_root) {
        bl_fail_at(error, first_difference(&fixed.source, &free_form.source),
                   "this line reads one way in fixed format and another in free format");
        bl_error_detail(error, "The fixed format ignores columns 1 to 6 and all past column 72.");
        bl_error_hint(error, "Put >>SOURCE FORMAT FIXED or >>SOURCE FORMAT FREE on the first line.");
        return NULL;
    }
    if (fixed_root || free_root) return fixed_root ? fixed_root : free_root;
    if (free_form.level_lines == fixed.level_lines && free_form.period_lines > fixed.period_lines)
        *error = free_error;
    else
        bl_error_detail(error, "The text was read in fixed format, which keeps only columns 8 to 72.");
    return NULL;
}

const bl_layout *bl_copybook_parse(bl_arena *arena, const bl_source *source, bl_copybook_use use,
                                   const bl_convention *convention, bl_error *error) {
    const bl_field *root = parse_either_format(&(request){arena, use, convention}, source, error);
    if (!root) return NULL;
    bl_layout *layout = BL_NEW(arena, bl_layout);
    *layout = (bl_layout){root, *convention, source->start.path};
    bl_checksum_add_text(&layout->text, source->text);
    return layout;
}

const bl_layout *bl_copybook_read(bl_arena *arena, const char *path, const bl_convention *convention,
                                  bl_error *error) {
    bl_source source;
    if (!bl_source_read(arena, path, "copybook", &source, error)) return NULL;
    if (strstr(source.text, "\x40\xD7\xC9\xC3") && !strchr(source.text, ' ')) { /* " PIC" */
        bl_fail(error, BL_RC_CANNOT_START, "copybook \"%s\" is in EBCDIC", path);
        bl_error_hint(error, "Transfer it as text. Only data files are transferred in binary mode.");
        return NULL;
    }
    return bl_copybook_parse(arena, &source, BL_COPYBOOK_RECORD, convention, error);
}
