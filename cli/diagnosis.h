/* What an operator needs after a step fails: the errors, where each is, and the command that goes on. */
#pragma once

#include "job/run.h"

/* The command line without the options that would undo or repeat the failure, quoted for a shell. Call it
 * before the options are parsed. */
const char *cli_resume_command(bl_arena *arena, int argc, char **argv);
void cli_print_diagnosis(const bl_step_outcome *outcome, const char *resume_command);
