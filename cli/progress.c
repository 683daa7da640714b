#include "cli/progress.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/outline.h"
#include "engine/base/time.h"

enum { BAR_COLUMNS = 30, LABEL_BYTES_MAX = 20, DEFAULT_COLUMNS = 80 };
static const double SECONDS_BETWEEN_DRAWS = 0.1, SECONDS_BEFORE_ESTIMATE = 1;

#define ERASE_TO_END "\033[K"

bool cli_progress_is_wanted(void) {
    const char *terminal = getenv("TERM");
    return isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
}

static int terminal_columns(void) {
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : DEFAULT_COLUMNS;
}

/* The most bytes of `text`, up to `limit`, that make whole characters. */
static int fitting_bytes(const char *text, int limit) {
    int size = (int)strnlen(text, (size_t)limit);
    while (size > 0 && (text[size] & 0xC0) == 0x80)
        size--;
    return size;
}

void cli_progress_show(cli_progress *bar, const char *label, uint64_t done_bytes, uint64_t total_bytes) {
    const double now = bl_seconds();
    if (bar->is_drawn && now - bar->last_drawn < SECONDS_BETWEEN_DRAWS) return;
    *bar = (cli_progress){true, bar->is_drawn ? bar->started : now, now};

    const double share = done_bytes < total_bytes ? (double)done_bytes / (double)total_bytes : 1;
    const double seconds = now - bar->started;
    char filled[BAR_COLUMNS + 1] = {0};
    memset(filled, '#', (size_t)(share * BAR_COLUMNS));
    bl_arena arena = {0};
    label = cli_one_line(&arena, label);
    const char *line = bl_arena_printf(&arena, "%.*s %3d%% [%-*s]", fitting_bytes(label, LABEL_BYTES_MAX),
                                       label, (int)(share * 100), BAR_COLUMNS, filled);
    if (seconds >= SECONDS_BEFORE_ESTIMATE && share > 0)
        line = bl_arena_printf(&arena, "%s %.0f MB/s, %.0f s left", line, (double)done_bytes / 1e6 / seconds,
                               seconds * (1 - share) / share);
    /* A line that wraps could not be drawn over. */
    fprintf(stderr, "\r%.*s" ERASE_TO_END, fitting_bytes(line, terminal_columns() - 1), line);
    bl_arena_free(&arena);
}

void cli_progress_wipe(cli_progress *bar) {
    if (bar->is_drawn) fputs("\r" ERASE_TO_END, stderr);
    bar->is_drawn = false;
}
