/* How many rejects a step may have. */
#pragma once

#include "engine/base/error.h"
#include "engine/steps/tally.h"

enum { BL_LIMIT_DECIMALS_MAX = 9 }; /* Of a percentage. */

typedef struct {
    bool is_percentage, is_per_code;
    const char *code; /* NULL for any code without a limit of its own. */
    bl_decimal value; /* Rejects up to and including this pass. */
    const char *text; /* As written. */
} bl_limit;

typedef struct {
    BL_VECTOR(bl_limit) list;
    const char *text; /* All of them in words; NULL if there are none. */
} bl_reject_limits;

/* A percentage is of all the `records` that the step will have read, so rejects that are too many part of the
 * way through are too many at the end. Those of held keys do not count. */
bool bl_limits_verify(const bl_reject_limits *limits, const bl_tally *tally, uint64_t records,
                      bl_error *error);
