/* A request to stop, from a signal handler or another thread. */
#pragma once

#include <stdatomic.h>

#include "engine/base/error.h"

typedef atomic_bool bl_stop;

/* `stop` may be NULL. */
BL_INLINE bool bl_stop_is_unwanted(const bl_stop *stop, bl_error *error) {
    return !stop || !*stop || bl_fail(error, BL_RC_FAILED, "stopped on request");
}
