/* What export and import share: each is the other, the other way round. */
#pragma once

#include "cli/options.h"

typedef enum { CLI_EXPORT, CLI_IMPORT } cli_direction;

bool cli_exchange(cli_call *call, cli_direction direction);
