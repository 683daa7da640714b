/* A step's totals, and the checks that the job makes on them and on its files. */
#pragma once

#include "engine/rules/program.h"
#include "engine/steps/step.h"

/* `name` must be one word that nothing else in the scope has. */
bool bl_scope_add_total(bl_arena *arena, bl_scope *scope, const bl_source *name, bl_error *error);
/* Makes the totals of the program's scope the step's first amounts, and returns their scales. */
const int *bl_step_add_totals(bl_arena *arena, bl_step *step, const bl_program *program);
/* Compiles the check, and has the step's streams meter what it sums. */
bool bl_step_add_check(bl_arena *arena, bl_step *step, const bl_scope *scope, const bl_source *source,
                       const int *total_scales, bl_error *error);

/* Whether it holds. If it compares two numbers, `sides` get their text; otherwise NULL. */
bool bl_check_holds(bl_arena *arena, const bl_step *step, const bl_check *check, const bl_tally *tally,
                    const char *sides[2]);
