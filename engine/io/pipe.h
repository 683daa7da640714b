/* Descriptors that are read or written in order, and may keep one waiting: pipes and the standard streams. */
#pragma once

#include <string.h>

#include "engine/base/stop.h"

#define BL_STANDARD_INPUT "/dev/stdin"
#define BL_STANDARD_OUTPUT "/dev/stdout"

/* `stream` is one of those two. */
BL_INLINE bool bl_path_names_stream(const char *path, const char *stream) {
    return strcmp(path, "-") == 0 || strcmp(path, stream) == 0;
}

typedef struct {
    int fd;
    const char *path; /* For errors. */
    const bl_stop *stop;
    bool has_ended; /* The other side has left. */
} bl_pipe;

bl_pipe bl_pipe_make(int fd, const char *path, const bl_stop *stop);
/* Both move all the bytes, unless the pipe ends. */
bool bl_pipe_read(bl_pipe *pipe, uint8_t *bytes, size_t size_bytes, size_t *done, bl_error *error);
bool bl_pipe_write(bl_pipe *pipe, const uint8_t *bytes, size_t size_bytes, bl_error *error);
