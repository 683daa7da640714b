#include "engine/record/placement.h"

enum { ENTRIES_MAX = 4000000 }; /* Tools that show a record take each apart, in each of its views. */

typedef struct {
    bl_dialect dialect;
    uint32_t origin; /* Of the 01 level, from which SYNC counts. */
    bl_error *error;
} placer;

static uint32_t slack(uint32_t bytes, uint32_t alignment) {
    return alignment ? (alignment - bytes % alignment) % alignment : 0;
}

/* IBM puts slack bytes before every group that starts with the field; GnuCOBOL puts them inside. */
static uint32_t leading_alignment(const placer *p, const bl_field *field) {
    while (p->dialect == BL_DIALECT_IBM && field->children.count > 0)
        field = field->children.items[0];
    return field->alignment;
}

static uint32_t widest_alignment(const bl_field *group) {
    uint32_t widest = 0;
    for (const bl_field *field = group; field; field = bl_field_next(group, field))
        widest = BL_MAX(widest, field->alignment);
    return widest;
}

/* So that SYNC holds in every entry of a table. */
static bool pad_entry(const placer *p, bl_field *table) {
    uint32_t padding = slack(table->size, widest_alignment(table));
    table->size += padding;
    if (padding == 0 || p->dialect == BL_DIALECT_IBM) return true;
    bl_fail_at(p->error, table->position, "SYNC needs slack bytes between the entries of table \"%s\"",
               bl_field_name(table));
    bl_error_detail(p->error, "GnuCOBOL puts them before an entry's last field, or leaves them out.");
    return bl_fail_hint(p->error,
                        "Write them as FILLER where the file has them, or choose the dialect \"ibm\".");
}

static bool check_redefinition(const placer *p, const bl_field *field) {
    return p->dialect != BL_DIALECT_IBM ||
           slack(field->offset - p->origin, leading_alignment(p, field)) == 0 ||
           bl_fail_at(p->error, field->position, "field \"%s\" has SYNC, but \"%s\" is not on its boundary",
                      bl_field_name(field), bl_field_name(field->redefines));
}

static bool place_children(placer *p, bl_field *group) {
    uint32_t end = group->offset;
    BL_EACH (child, group->children) {
        bl_field *field = *child;
        field->offset = field->redefines ? field->redefines->offset : end;
        if (bl_level_is_record(field->level)) p->origin = field->offset;
        if (!field->redefines) field->offset += slack(field->offset - p->origin, leading_alignment(p, field));
        if (field->kind == BL_FIELD_GROUP) BL_TRY(place_children(p, field));
        if (field->offset + bl_field_extent(field) > BL_RECORD_BYTES_MAX)
            return bl_fail_at(p->error, field->position, "field \"%s\" ends past the limit of %s bytes",
                              bl_field_name(field), BL_GROUPED(BL_RECORD_BYTES_MAX));
        if (field->redefines) BL_TRY(check_redefinition(p, field));
        end = BL_MAX(end, field->offset + (uint32_t)bl_field_extent(field));
    }
    group->size = end - group->offset;
    return group->occurs <= 1 || pad_entry(p, group);
}

static uint64_t count_entries(const bl_field *field) {
    uint64_t count = field->kind != BL_FIELD_GROUP;
    BL_EACH (child, field->children)
        count += count_entries(*child);
    return count * BL_MAX(field->occurs, 1);
}

bool bl_place_fields(bl_field *root, bl_dialect dialect, bl_error *error) {
    BL_TRY(place_children(&(placer){.dialect = dialect, .error = error}, root));
    uint64_t entries = 0;
    BL_EACH (top, root->children)
        if ((entries += count_entries(*top)) > ENTRIES_MAX)
            return bl_fail_at(
                error, (*top)->position,
                "the record has more than the limit of %s fields, counting all table entries and views",
                BL_GROUPED(ENTRIES_MAX));
    return true;
}
