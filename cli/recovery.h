/* For commands that read one file: first completes a publication of it that was cut off. */
#pragma once

#include "cli/options.h"

bool cli_recover_file(const cli_call *call, const char *path);
