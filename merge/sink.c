#include "merge/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "engine/io/writer.h"
#include "merge/draft.h"

struct bl_sink {
    bl_arena arena;
    const char *path;
    bl_draft draft;
    bl_writer *writer;
    int stream_fd;
    bool reader_has_left;
};

static bool verify_no_source(const bl_sink *sink, const struct stat *status, bl_sink_options options,
                             bl_error *error) {
    for (size_t i = 0; i < options.source_count && S_ISREG(status->st_mode); i++) {
        const bl_input *source = options.sources[i];
        if (source->status.st_dev != status->st_dev || source->status.st_ino != status->st_ino) continue;
        bl_fail(error, BL_RC_CANNOT_START, "output \"%s\" is the input \"%s\"", sink->path,
                source->file->path);
        return bl_fail_hint(error, "Write to another file.");
    }
    return true;
}

static bool open_target(bl_sink *sink, bl_sink_options options, bl_error *error) {
    struct stat status;
    const bool is_standard = strcmp(sink->path, "-") == 0;
    const bool exists = (is_standard ? fstat(STDOUT_FILENO, &status) : stat(sink->path, &status)) == 0;
    BL_TRY(!exists || verify_no_source(sink, &status, options, error));
    if (is_standard || (exists && !S_ISREG(status.st_mode))) {
        sink->stream_fd = is_standard ? dup(STDOUT_FILENO) : open(sink->path, O_WRONLY | O_CLOEXEC);
        return sink->stream_fd >= 0 || bl_fail_system(error, BL_RC_CANNOT_START, errno, "open", sink->path);
    }
    BL_TRY(bl_draft_open(&sink->arena, &sink->draft, sink->path, error));
    sink->writer = bl_writer_open(sink->draft.fd, sink->path, 0,
                                  (bl_writer_options){true, true, options.expected_bytes});
    return true;
}

bl_sink *bl_sink_open(const bl_file *file, bl_sink_options options, bl_error *error) {
    bl_sink *sink = bl_allocated(calloc(1, sizeof *sink));
    *sink = (bl_sink){.path = file->path, .stream_fd = -1};
    if (open_target(sink, options, error)) return sink;
    bl_sink_close(sink);
    return NULL;
}

void bl_sink_close(bl_sink *sink) {
    if (!sink) return;
    bl_writer_close(sink->writer);
    bl_draft_close(&sink->draft);
    if (sink->stream_fd >= 0) close(sink->stream_fd);
    bl_arena_free(&sink->arena);
    free(sink);
}

bool bl_sink_append(bl_sink *sink, const void *bytes, size_t size_bytes, bl_error *error) {
    if (sink->writer) return bl_writer_append(sink->writer, bytes, size_bytes, error);
    for (size_t done = 0; done < size_bytes && !sink->reader_has_left;) {
        const ssize_t size = write(sink->stream_fd, (const uint8_t *)bytes + done, size_bytes - done);
        sink->reader_has_left = size < 0 && errno == EPIPE;
        if (size >= 0)
            done += (size_t)size;
        else if (errno != EINTR && errno != EPIPE)
            return bl_fail_system(error, BL_RC_FAILED, errno, "write", sink->path);
    }
    return true;
}

bool bl_sink_pass(bl_sink *sink, const void *bytes, size_t size_bytes, bl_error *error) {
    return bl_sink_append(sink, bytes, size_bytes, error) &&
           (!sink->reader_has_left || bl_fail(error, BL_RC_CLEAN, "the reader has left"));
}

void bl_sink_push(bl_sink *sink) {
    if (sink->writer) bl_writer_push(sink->writer);
}

bool bl_sinks_publish(bl_sink *const *sinks, size_t count, bl_error *error) {
    BL_VECTOR(bl_draft *) drafts = {0};
    for (size_t i = 0; i < count; i++) {
        if (!sinks[i]->writer) continue;
        BL_TRY(bl_writer_finish(sinks[i]->writer, &(bl_checksum){0}, error));
        BL_PUSH(&sinks[0]->arena, drafts, &sinks[i]->draft);
    }
    return bl_drafts_publish(drafts.items, drafts.count, error);
}
