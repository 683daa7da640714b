#include "job/limits.h"

#include "engine/io/input.h"

#include <string.h>
#include <strings.h>

#include "engine/steps/step.h"

static bool counts(const bl_code_count *code) {
    return !code->is_warning && strcmp(code->code, BL_HELD_CODE) != 0;
}

static bool is_within(const bl_limit *limit, uint64_t rejects, uint64_t records, const char *code,
                      bl_error *error) {
    const uint64_t allowed = (uint64_t)(limit->is_percentage ? limit->value.units * records /
                                                                   (100 * bl_power_of_ten(limit->value.scale))
                                                             : limit->value.units);
    if (rejects <= allowed) return true;
    bl_fail(error, BL_RC_FAILED, "rejects%s%s are over the limit of %s", code ? " with code " : "",
            code ? code : "", limit->text);
    bl_error_detail(error, "At least %s of %s records are rejected, and the limit allows %s.",
                    BL_GROUPED(rejects), BL_GROUPED(records), BL_GROUPED(allowed));
    return bl_fail_hint(
        error,
        "See the codes in the control report. Mend the input or raise "
        "\"reject-limit\", then run the same command again. If most records are rejected, " BL_INSPECT_HINT);
}

static const bl_limit *limit_of(const bl_reject_limits *limits, const char *code) {
    const bl_limit *found = NULL;
    BL_EACH (limit, limits->list)
        if (limit->is_per_code && (limit->code ? strcasecmp(limit->code, code) == 0 : !found)) found = limit;
    return found;
}

static bool has_limits_by_code(const bl_reject_limits *limits) {
    BL_EACH (limit, limits->list)
        if (limit->is_per_code) return true;
    return false;
}

bool bl_limits_verify(const bl_reject_limits *limits, const bl_tally *tally, uint64_t records,
                      bl_error *error) {
    uint64_t rejects = 0;
    for (size_t i = 0; i < tally->code_count; i++) {
        const bl_code_count *code = &tally->codes[i];
        /* Which codes are lumped together depends on the blocks, and the verdict must not. */
        if (strcmp(code->code, BL_OTHER_CODES) == 0 && has_limits_by_code(limits)) {
            bl_fail(error, BL_RC_FAILED, "there are more than %d different codes, too many to limit each",
                    BL_CODES_MAX);
            return bl_fail_hint(error, "Put what varies in the reason, not the code.");
        }
        if (!counts(code)) continue;
        const bl_limit *limit = limit_of(limits, code->code);
        if (limit) BL_TRY(is_within(limit, code->count, records, code->code, error));
        rejects += code->count;
    }
    BL_EACH (limit, limits->list)
        if (!limit->is_per_code) BL_TRY(is_within(limit, rejects, records, NULL, error));
    return true;
}
