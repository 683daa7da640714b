/* Proves that a step's work adds up before anything is published. */
#pragma once

#include "engine/steps/proof.h"
#include "partition/work.h"

/* Tests that the pieces tile the keys and every input byte, that `written` (what each output's writer handed
 * to the system) is what they counted, then the step's balances in each partition and overall, then its
 * checks. Adds a proof for each, and fails with the first that does not hold. */
bool bl_reconcile(bl_work *work, const bl_tally *total, const bl_checksum *written, bl_proofs *proofs,
                  bl_error *error);
