/* The "header" and "trailer" of a file. */
#include <string.h>

#include "engine/base/date.h"
#include "engine/io/format.h"
#include "engine/record/put.h"
#include "job/load/loader.h"

typedef struct {
    bl_loader *loader;
    const bl_file *file;
    bl_end_record *record;
} end_reader;

static bool find_field(const end_reader *r, const bl_layout *layout, const bl_yaml *node, bool is_number,
                       const bl_field **field) {
    bl_loader *loader = r->loader;
    const bl_field *tables[BL_DIMENSIONS_MAX];
    const char *name = NULL;
    BL_TRY(bl_load_text(loader, node, "the name of a field", &name));
    *field = bl_layout_find(layout, name, loader->error);
    if (!*field) return bl_load_blame(loader, node->position);
    if (bl_field_tables(*field, tables) > 0)
        return bl_fail_at(loader->error, node->position, "field \"%s\" is in a table", name);
    if (!is_number || (*field = bl_field_as_number(loader->arena, *field, &layout->convention))) return true;
    bl_fail_at(loader->error, node->position, "field \"%s\" is not a plain number", name);
    return bl_fail_hint(loader->error,
                        "Use a picture without editing, such as S9(13)V99 SIGN LEADING SEPARATE.");
}

static bool add(const end_reader *r, bl_control control, bl_position position) {
    bl_loader *loader = r->loader;
    BL_EACH (other, r->record->controls)
        if (other->field->offset < control.field->offset + control.field->size &&
            control.field->offset < other->field->offset + other->field->size)
            return bl_fail_at(loader->error, position, "field \"%s\" already has a purpose here",
                              bl_field_name(other->field));
    BL_PUSH(loader->arena, r->record->controls, control);
    return true;
}

static bool require_fit(const end_reader *r, const bl_field *field, const char *text, bl_position position) {
    return bl_field_put(field, r->record->layout->convention.encoding, text,
                        bl_arena_alloc(r->loader->arena, field->size), r->loader->error) ||
           bl_load_blame(r->loader, position);
}

static bool read_value(const end_reader *r, const bl_yaml_entry *entry) {
    bl_control control = {BL_CONTROL_VALUE};
    return find_field(r, r->record->layout, entry->key, false, &control.field) &&
           bl_load_text(r->loader, entry->value, "a value", &control.text) &&
           require_fit(r, control.field, control.text, entry->value->position) &&
           add(r, control, entry->key->position);
}

static bool read_sum(const end_reader *r, bl_control_kind kind, const bl_yaml_entry *entry) {
    bl_control control = {kind};
    BL_TRY(find_field(r, r->record->layout, entry->key, true, &control.field) &&
           find_field(r, r->file->layout, entry->value, true, &control.summed));
    if (control.field->number.scale >= control.summed->number.scale)
        return add(r, control, entry->key->position);
    bl_fail_at(r->loader->error, entry->key->position, "field \"%s\" has fewer decimal places than \"%s\"",
               bl_field_name(control.field), bl_field_name(control.summed));
    return bl_fail_hint(r->loader->error, "If it counts cents, say so with V99 in its picture.");
}

static bool read_map(const end_reader *r, const bl_yaml *map, const char *key, bl_control_kind kind) {
    const bl_yaml *node = bl_yaml_get(map, key);
    if (!node) return true;
    if (!bl_yaml_expect(node, BL_YAML_MAP, bl_arena_printf(r->loader->arena, "\"%s\"", key),
                        r->loader->error))
        return bl_fail_hint(r->loader->error, kind == BL_CONTROL_VALUE
                                                  ? "Write { FIELD: value }."
                                                  : "Write { FIELD-HERE: FIELD-TO-SUM }.");
    BL_EACH (entry, node->entries)
        BL_TRY(kind == BL_CONTROL_VALUE ? read_value(r, entry) : read_sum(r, kind, entry));
    return true;
}

static bool is_whole_date(const char *pattern) {
    const bl_date_text text = bl_date_format((bl_date){2000, 1, 1, 1}, pattern);
    return strlen(text.text) == strlen(pattern) && !strpbrk(text.text, "YMDymd") && strstr(pattern, "YY") &&
           (strstr(pattern, "DDD") || (strstr(pattern, "MM") && strstr(pattern, "DD")));
}

static bool read_date(const end_reader *r, const bl_yaml *map) {
    const bl_yaml *node = bl_yaml_get(map, "date"), *format = bl_yaml_get(map, "date-format");
    bl_error *error = r->loader->error;
    if (!node) return !format || bl_fail_at(error, format->position, "\"date-format\" needs \"date\"");
    bl_control control = {BL_CONTROL_DATE};
    BL_TRY(find_field(r, r->record->layout, node, false, &control.field));
    control.text =
        control.field->kind != BL_FIELD_NUMBER && control.field->size == 10 ? "YYYY-MM-DD" : "YYYYMMDD";
    if (format) BL_TRY(bl_load_text(r->loader, format, "\"date-format\"", &control.text));
    if (format && !is_whole_date(control.text)) {
        bl_fail_at(error, format->position, "\"%s\" is not a date format", control.text);
        return bl_fail_hint(error, "Build it from YYYY or YY, and MM and DD or DDD, as in DD.MM.YYYY.");
    }
    if (require_fit(r, control.field, bl_date_format((bl_date){2099, 12, 31, 365}, control.text).text,
                    node->position))
        return add(r, control, node->position);
    return bl_fail_hint(error, "Say how the field holds a date, as in \"date-format: YYMMDD\".");
}

static bool read_count(const end_reader *r, const bl_yaml *node, bool counts_ends) {
    bl_control control = {BL_CONTROL_COUNT, .counts_ends = counts_ends};
    return !node ||
           (find_field(r, r->record->layout, node, true, &control.field) && add(r, control, node->position));
}

bool bl_load_end(bl_loader *loader, const bl_yaml *map, bl_file *file, bl_end end) {
    static const char *const keys[] = {"layout",    "values", "date",   "date-format", "count",
                                       "count-all", "totals", "hashes", NULL};
    if (!map) return true;
    const end_reader r = {loader, file, &file->ends[end]};
    const char *what = bl_arena_printf(loader->arena, "the %s", bl_end_name(end));
    BL_TRY(bl_yaml_expect_keys(map, what, keys, NULL, loader->error));
    const bl_yaml *layout = bl_yaml_require(map, "layout", what, loader->error);
    BL_TRY(layout && bl_load_layout(loader, layout, &file->layout->convention, &r.record->layout));
    if (file->format->is_text)
        return bl_fail_at(loader->error, map->position, "a file in format %s cannot have a %s record",
                          file->format->name, bl_end_name(end));
    if (file->format->keeps_lengths) file->length = BL_MAX(file->length, r.record->layout->root->size);
    if (r.record->layout->root->size > file->length) {
        bl_fail_at(loader->error, layout->position, "%s has %u bytes, but the records of \"%s\" have %u",
                   what, r.record->layout->root->size, file->name, file->length);
        return bl_fail_hint(
            loader->error,
            "In a fixed-length file, all records are as long. Check the layouts and \"length\".");
    }
    BL_TRY(read_map(&r, map, "values", BL_CONTROL_VALUE) && read_date(&r, map));
    BL_TRY(read_count(&r, bl_yaml_get(map, "count"), false) &&
           read_count(&r, bl_yaml_get(map, "count-all"), true));
    BL_TRY(read_map(&r, map, "totals", BL_CONTROL_TOTAL) && read_map(&r, map, "hashes", BL_CONTROL_HASH));
    if (r.record->controls.count > 0) return true;
    bl_fail_at(loader->error, map->position, "nothing tells %s from another record", what);
    return bl_fail_hint(loader->error,
                        "Add at least one of \"values\", \"date\", \"count\", \"totals\" and \"hashes\".");
}
