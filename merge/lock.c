#include "merge/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "engine/base/time.h"
#include "engine/io/path.h"

typedef struct bl_lock {
    const char *path;
    int fd;
} lock;

static const double NAMING_SECONDS = 0.2; /* The most that a new holder should need to write its name. */

static bool refuse(int fd, const char *path, bl_error *error) {
    char holder[512] = {0};
    const double started = bl_seconds();
    for (unsigned tries = 0;
         pread(fd, holder, sizeof holder - 1, 0) == 0 && bl_seconds() - started < NAMING_SECONDS; tries++)
        bl_pause(tries);
    bl_fail(error, BL_RC_CANNOT_START, BL_LOCK_REFUSAL " \"%s\"", path);
    if (*holder) bl_error_detail(error, "It is %s.", holder);
    return bl_fail_hint(error, "Wait for it to end, or stop it. Nothing needs to be cleared afterwards.");
}

static int open_lock_file(const char *path) {
    const int flags = O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
    const int fd = open(path, flags | O_RDWR | O_CREAT, 0666);
    /* Another user's can still be locked. */
    if (fd >= 0 || errno != EACCES) return fd;
    const int other = open(path, flags | O_RDONLY);
    if (other < 0) errno = EACCES;
    return other;
}

static bool take(bl_arena *arena, bl_locks *locks, const char *path, const char *holder, bl_error *error) {
    const char *lock_path = bl_path_companion(arena, path, "lock");
    for (;;) {
        const int fd = open_lock_file(lock_path);
        struct stat own, named;
        const int number = errno;
        if (fd < 0)
            return bl_fail_system(error, BL_RC_CANNOT_START, number, "create",
                                  access(lock_path, F_OK) == 0 ? lock_path : path);
        if (flock(fd, LOCK_EX | LOCK_NB) != 0 || fstat(fd, &own) != 0) {
            locks->is_refused = errno == EWOULDBLOCK;
            if (locks->is_refused)
                refuse(fd, path, error);
            else
                bl_error_set_system(error, BL_RC_CANNOT_START, errno, "lock", path);
            close(fd);
            return false;
        }
        /* The last holder may have removed the file since it was opened. */
        const int naming_error = lstat(lock_path, &named) == 0 ? 0 : errno;
        if (naming_error == 0 && named.st_ino == own.st_ino) {
            BL_PUSH(arena, locks->held, (lock){lock_path, fd});
            (void)fchmod(fd, BL_SHARED_MODE); /* If this process is killed, another user may be next. */
            /* The name is a courtesy, and a full disk will show soon enough. */
            bl_disk_write(fd, lock_path, 0, holder, strlen(holder) + 1, &(bl_error){0});
            return true;
        }
        close(fd);
        if (naming_error != 0 && naming_error != ENOENT)
            return bl_fail_system(error, BL_RC_CANNOT_START, naming_error, "lock", path);
    }
}

static int compare_paths(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

bool bl_locks_take(bl_arena *arena, bl_locks *locks, bl_paths paths, const char *holder, bl_error *error) {
    char host[256] = {0};
    gethostname(host, sizeof host - 1);
    holder = bl_arena_printf(arena, "%.200s, process %d on %s", holder, (int)getpid(), host);
    /* In one order, so that of two runs that start together, one goes on. */
    const char **sorted = bl_arena_copy(arena, paths.items, paths.count * sizeof *sorted);
    qsort(sorted, paths.count, sizeof *sorted, compare_paths);
    locks->is_refused = false;
    for (size_t i = 0; i < paths.count; i++) {
        if ((i > 0 && strcmp(sorted[i], sorted[i - 1]) == 0) || take(arena, locks, sorted[i], holder, error))
            continue;
        bl_locks_release(locks);
        return false;
    }
    return true;
}

void bl_locks_release(bl_locks *locks) {
    while (locks->held.count > 0) {
        const lock *last = &locks->held.items[--locks->held.count];
        unlink(last->path);
        close(last->fd);
    }
}
