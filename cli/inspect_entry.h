/* A file's description, printed to be pasted: into a job file, or into a shell. */
#pragma once

#include "cli/file_options.h"

void cli_print_entry(bl_arena *arena, const cli_file_options *options, const char *path);
/* With `shows_bytes`, for the first record in hex. */
void cli_print_view_command(bl_arena *arena, const cli_file_options *options, bool shows_bytes,
                            const char *path);
