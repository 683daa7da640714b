/* Proves that a step's work adds up before anything is published. */
#pragma once

#include "partition/work.h"

/* One statement that was put to the test. */
typedef struct {
    const char *text;
    bool is_check;            /* The job's own, not the engine's. */
    const char *left, *right; /* The two figures, if it compares two. */
    bool holds;
} bl_proof;

typedef BL_VECTOR(bl_proof) bl_proofs;

/* Tests that the pieces tile the keys and every input byte, then the step's balances in each partition and
 * overall, then its checks. Adds a proof for each, and fails with the first that does not hold. */
bool bl_reconcile(bl_work *work, const bl_tally *total, bl_proofs *proofs, bl_error *error);
