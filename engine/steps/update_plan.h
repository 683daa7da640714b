/* An update as its planner and its workers share it. */
#pragma once

#include "engine/io/conversion.h"
#include "engine/rules/program.h"
#include "engine/steps/update.h"

/* The master is stream 0, the transactions follow, and the new master is the first output. */
typedef struct {
    bl_step step; /* First, so that a step leads back to its plan. */
    bl_scope scope;
    const bl_program *program;
    const int *total_scales; /* The totals are the first amounts of a tally. */
    bool has_on_master, has_on_reject;
    bool defers_masters; /* on-master runs for a whole block after its transactions, which is faster. */
    size_t rejects; /* Its place among the outputs, with the reasons after it; 0 if there is no such file. */
    size_t applied, rejected, inserted, deleted; /* Places among a tally's counts. */
    /* The transaction file whose form the rules see, and for each input, how its records get that form and
     * that of the rejects. A conversion is NULL if the bytes stay as they are. */
    size_t model;
    const bl_conversion *to_model[BL_INPUTS_MAX], *to_rejects[BL_INPUTS_MAX];
    const bl_conversion *to_new_master;
} bl_update;

extern const bl_step_kind bl_update_kind;
