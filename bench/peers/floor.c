/* The copy floor: floor [--sync] OUTPUT MASTER [INPUT...]
 * Moves the bytes that a job must move and computes nothing. Every input is read once, on all cores, in
 * blocks that stay in cache, and the master's are written to a new file. */
#include <err.h>
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A thread takes a run of blocks at a time. When syncing, the disk gets each lap as it is finished. */
enum { BLOCK_BYTES = 256 << 10, RUN_BYTES = 4 * BLOCK_BYTES, LAP_BYTES = 8 * RUN_BYTES, NO_OUTPUT = -1 };

static void move_run(int input, int output, off_t start, off_t end) {
    static _Thread_local _Alignas(4096) char block[BLOCK_BYTES];
    while (start < end) {
        ssize_t size = pread(input, block, BLOCK_BYTES, start);
        if (size <= 0) err(1, "read");
        if (output != NO_OUTPUT && pwrite(output, block, size, start) != size) err(1, "write");
        start += size;
    }
}

static void move_file(const char *path, int output, bool syncs) {
    struct stat status;
    int input = open(path, O_RDONLY);
    if (input < 0 || fstat(input, &status) != 0) err(1, "%s", path);
    /* Only for speed, so a file system may refuse. */
    if (output != NO_OUTPUT) (void)fallocate(output, FALLOC_FL_KEEP_SIZE, 0, status.st_size);
#pragma omp parallel for schedule(dynamic)
    for (off_t start = 0; start < status.st_size; start += RUN_BYTES) {
        off_t end = start + RUN_BYTES;
        move_run(input, output, start, end < status.st_size ? end : status.st_size);
        if (syncs && end % LAP_BYTES == 0)
            sync_file_range(output, end - LAP_BYTES, LAP_BYTES, SYNC_FILE_RANGE_WRITE);
    }
    close(input);
}

int main(int argc, char **argv) {
    bool syncs = argc > 1 && strcmp(argv[1], "--sync") == 0;
    if (argc - syncs < 3) errx(2, "usage: floor [--sync] OUTPUT MASTER [INPUT...]");
    char **paths = argv + 1 + syncs;
    /* Never an old file: writing over cached pages is cheaper than what a job does. */
    int output = open(paths[0], O_WRONLY | O_CREAT | O_EXCL, 0666);
    if (output < 0) err(1, "%s", paths[0]);
    move_file(paths[1], output, syncs);
    for (char **path = paths + 2; *path; path++)
        move_file(*path, NO_OUTPUT, false);
    if (syncs && fsync(output) != 0) err(1, "sync");
    return 0;
}
