/* The result of a comparison, for people. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "engine/base/memory.h"

void cli_print_comparison(bl_arena *arena, const json_t *report, FILE *out);
