/* A step's "reject-limit". */
#include <string.h>

#include "job/load/loader.h"

static bool read_limit(bl_loader *loader, const bl_yaml *node, bl_reject_limits *limits, bl_limit limit) {
    if (!node) return true;
    BL_TRY(bl_load_text(loader, node, "a reject limit", &limit.text));
    const size_t number_bytes = strspn(limit.text, "0123456789.");
    const char *unit = limit.text + number_bytes + strspn(limit.text + number_bytes, " ");
    limit.is_percentage = *unit;
    bl_decimal *value = &limit.value;
    if (!bl_decimal_parse(bl_arena_copy(loader->arena, limit.text, number_bytes), value) ||
        !(*unit ? strcmp(unit, "%") == 0 && value->scale <= BL_LIMIT_DECIMALS_MAX &&
                      value->units <= 100 * bl_power_of_ten(value->scale)
                : value->scale == 0 && value->units <= INT64_MAX)) {
        bl_fail_at(loader->error, node->position, "\"%s\" is not a reject limit", limit.text);
        return bl_fail_hint(loader->error,
                            "Write a count such as 1000, or a percentage up to 100%% such as 0.5%%.");
    }
    BL_PUSH(loader->arena, limits->list, limit);
    const char *scope = limit.code          ? bl_arena_printf(loader->arena, " of code %s", limit.code)
                        : limit.is_per_code ? " of any one code"
                                            : "";
    limits->text = bl_arena_printf(loader->arena, "%s%s%s%s", limits->text ? limits->text : "",
                                   limits->text ? ", " : "", limit.text, scope);
    return true;
}

bool bl_load_limits(bl_loader *loader, const bl_yaml *node, bl_reject_limits *limits) {
    static const char *const keys[] = {"all", "per-code", "codes", NULL};
    if (!node || node->kind != BL_YAML_MAP) return read_limit(loader, node, limits, (bl_limit){0});
    BL_TRY(bl_yaml_expect_keys(node, "\"reject-limit\"", keys, NULL, loader->error));
    BL_TRY(read_limit(loader, bl_yaml_get(node, "all"), limits, (bl_limit){0}));
    BL_TRY(read_limit(loader, bl_yaml_get(node, "per-code"), limits, (bl_limit){.is_per_code = true}));
    const bl_yaml *codes = bl_yaml_get(node, "codes");
    if (!codes) return true;
    BL_TRY(bl_yaml_expect(codes, BL_YAML_MAP, "\"codes\"", loader->error));
    BL_EACH (entry, codes->entries)
        BL_TRY(read_limit(loader, entry->value, limits,
                          (bl_limit){.is_per_code = true, .code = entry->key->text}));
    return true;
}
