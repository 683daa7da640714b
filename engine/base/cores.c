#include "engine/base/cores.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "engine/base/compiler.h"

/* The text of a small file, or nothing. */
static char *read_text(const char *folder, const char *name, char *text, size_t size) {
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    text[file ? fread(text, 1, size - 1, file) : 0] = '\0';
    if (file) fclose(file);
    return text;
}

static size_t limit_by(size_t cores, const char *quota_text, const char *period_text) {
    const long quota = strtol(quota_text, NULL, 10), period = strtol(period_text, NULL, 10);
    return quota > 0 && period > 0 ? BL_MIN(cores, (size_t)((quota + period - 1) / period)) : cores;
}

/* In version 2, the process's own group and each one above it may set a quota. */
static size_t limit_by_groups(size_t cores) {
    char groups[PATH_MAX], folder[PATH_MAX + 16], text[64];
    const char *own = strstr(read_text("/proc/self", "cgroup", groups, sizeof groups), "0::");
    if (!own) return cores;
    snprintf(folder, sizeof folder, "/sys/fs/cgroup%.*s", (int)strcspn(own + 3, "\n"), own + 3);
    for (; strlen(folder) >= strlen("/sys/fs/cgroup"); *strrchr(folder, '/') = '\0') {
        read_text(folder, "cpu.max", text, sizeof text);
        cores = limit_by(cores, text, text + strcspn(text, " "));
    }
    return cores;
}

size_t bl_core_count(void) {
    cpu_set_t mask;
    const long count =
        sched_getaffinity(0, sizeof mask, &mask) == 0 ? CPU_COUNT(&mask) : sysconf(_SC_NPROCESSORS_ONLN);
    char quota[64], period[64];
    return limit_by(limit_by_groups((size_t)BL_MAX(count, 1)),
                    read_text("/sys/fs/cgroup/cpu", "cpu.cfs_quota_us", quota, sizeof quota),
                    read_text("/sys/fs/cgroup/cpu", "cpu.cfs_period_us", period, sizeof period));
}
