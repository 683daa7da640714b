/* Commands that bline prints for people to paste. */
#pragma once

#include "cli/options.h"

/* This program with these arguments, quoted for a shell. */
const char *cli_shell_command(bl_arena *arena, cli_texts arguments);
