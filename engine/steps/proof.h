/* A statement that was put to the test before publishing. */
#pragma once

#include "engine/base/memory.h"

typedef struct {
    const char *text;
    bool is_check;            /* The job's own, not the engine's. */
    const char *left, *right; /* The two figures, if it compares two. */
    bool holds;
} bl_proof;

typedef BL_VECTOR(bl_proof) bl_proofs;
