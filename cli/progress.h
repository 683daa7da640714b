/* A progress bar on standard error, if that is a terminal. */
#pragma once

#include "engine/base/compiler.h"

/* Zeroed, nothing is drawn. */
typedef struct {
    bool is_drawn;
    double started, last_drawn; /* In seconds. */
} cli_progress;

bool cli_progress_is_wanted(void);
/* Cheap enough to call after every block: it draws a few times a second. */
void cli_progress_show(cli_progress *bar, const char *label, uint64_t done_bytes, uint64_t total_bytes);
/* Takes the bar off the screen, before anything else is printed. */
void cli_progress_wipe(cli_progress *bar);
