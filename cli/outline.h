/* Tables whose first column holds a heading for each run of rows. */
#pragma once

#include "cli/print.h"

/* Starts a row with the heading and `text`, and blanks the heading for the rows that follow. */
void cli_add_row(cli_table *table, const char **heading, const char *text);
/* With one space in place of each run of spaces, line breaks and other control characters. */
const char *cli_one_line(bl_arena *arena, const char *text);
