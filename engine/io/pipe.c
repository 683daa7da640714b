#include "engine/io/pipe.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

enum { CAPACITY_BYTES = 1 << 20, PATIENCE_MILLISECONDS = 100 };

bl_pipe bl_pipe_make(int fd, const char *path, const bl_stop *stop) {
    /* With the usual 64 KB, the two sides mostly wait for each other. */
    (void)fcntl(fd, F_SETPIPE_SZ, CAPACITY_BYTES);
    return (bl_pipe){fd, path, stop};
}

/* Polling also waits for the first writer of a named pipe, where reading would find an end. */
static bool move(bl_pipe *pipe, bool is_write, uint8_t *bytes, size_t size_bytes, size_t *done,
                 bl_error *error) {
    for (*done = 0; *done < size_bytes && !pipe->has_ended;) {
        BL_TRY(bl_stop_is_unwanted(pipe->stop, error));
        ssize_t result =
            poll(&(struct pollfd){pipe->fd, is_write ? POLLOUT : POLLIN}, 1, PATIENCE_MILLISECONDS);
        if (result == 0) continue;
        if (result > 0)
            result = is_write ? write(pipe->fd, bytes + *done, size_bytes - *done)
                              : read(pipe->fd, bytes + *done, size_bytes - *done);
        if (result > 0)
            *done += (size_t)result;
        else if (result == 0 || errno == EPIPE)
            pipe->has_ended = true;
        else if (errno != EINTR && errno != EAGAIN)
            return bl_fail_system(error, BL_RC_FAILED, errno, is_write ? "write" : "read", pipe->path);
    }
    return true;
}

bool bl_pipe_read(bl_pipe *pipe, uint8_t *bytes, size_t size_bytes, size_t *done, bl_error *error) {
    return move(pipe, false, bytes, size_bytes, done, error);
}

bool bl_pipe_write(bl_pipe *pipe, const uint8_t *bytes, size_t size_bytes, bl_error *error) {
    return move(pipe, true, (uint8_t *)bytes, size_bytes, &(size_t){0}, error);
}
