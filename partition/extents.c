#include "partition/extents.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "partition/conveyor.h"

enum { CHUNK_BYTES = 256 << 10 };

typedef struct {
    bl_extent extent;
    bl_writer *copy;
    bl_checksum found;
} reading;

typedef struct {
    bl_buffer bytes;
    bl_checksum checksum;
} chunk;

static bool read_chunk(void *job, void *worker, uint64_t number, bl_error *error) {
    const bl_extent *extent = &((reading *)job)->extent;
    chunk *c = worker;
    const uint64_t done = number * CHUNK_BYTES;
    c->bytes.size = 0;
    bl_buffer_reserve(&c->bytes, CHUNK_BYTES);
    bl_transfer transfer = {extent->fd, false, c->bytes.bytes, BL_MIN(extent->size - done, CHUNK_BYTES),
                            extent->offset + done};
    bl_io_move(NULL, &transfer);
    c->bytes.size = transfer.done;
    c->checksum = (bl_checksum){0};
    bl_checksum_add(&c->checksum, c->bytes.bytes, c->bytes.size);
    return transfer.error_number == 0 ||
           bl_fail_system(error, BL_RC_FAILED, transfer.error_number, "read", extent->path);
}

static bool take_chunk(void *job, void *worker, uint64_t number, bl_error *error) {
    (void)number;
    reading *r = job;
    const chunk *c = worker;
    bl_checksum_join(&r->found, c->checksum);
    return !r->copy || bl_writer_append(r->copy, c->bytes.bytes, c->bytes.size, error);
}

static void push_copy(void *job, void *worker) {
    (void)worker;
    if (((reading *)job)->copy) bl_writer_push(((reading *)job)->copy);
}

static void close_chunk(void *worker) {
    bl_buffer_free(&((chunk *)worker)->bytes);
}

static bool read_chunks(reading *r, size_t threads, const bl_stop *stop, bl_error *error) {
    return bl_conveyor_run(&(bl_conveyor){r, (r->extent.size + CHUNK_BYTES - 1) / CHUNK_BYTES, threads, stop,
                                          sizeof(chunk), read_chunk, take_chunk, push_copy, close_chunk},
                           error);
}

bool bl_extent_read(const bl_work *work, bl_extent extent, bl_writer *copy, bl_checksum *found,
                    bl_error *error) {
    reading r = {extent, copy};
    const bool ok = read_chunks(&r, work->threads, work->context.stop, error);
    *found = r.found;
    return ok;
}

struct bl_preview {
    reading reading;
    bl_stop stop;
    pthread_t thread;
};

static void *preview_chunks(void *started) {
    bl_preview *preview = started;
    read_chunks(&preview->reading, 1, &preview->stop, &(bl_error){0});
    return NULL;
}

bl_preview *bl_preview_start(const char *path, uint64_t offset, uint64_t size) {
    bl_preview *preview = bl_allocated(calloc(1, sizeof *preview));
    const bl_extent extent = {open(path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC), path, offset, size};
    preview->reading = (reading){extent};
    if (extent.fd >= 0 && pthread_create(&preview->thread, NULL, preview_chunks, preview) == 0)
        return preview;
    if (extent.fd >= 0) close(extent.fd);
    free(preview);
    return NULL;
}

bl_checksum bl_preview_end(bl_preview **started, bool is_wanted) {
    bl_preview *preview = *started;
    if (!preview) return (bl_checksum){0};
    preview->stop = !is_wanted;
    pthread_join(preview->thread, NULL);
    close(preview->reading.extent.fd);
    const bl_checksum found = preview->reading.found;
    free(preview);
    *started = NULL;
    return found;
}

bool bl_extent_checksum_input(const bl_work *work, size_t input, uint64_t first, uint64_t end,
                              bl_checksum *checksum, bl_error *error) {
    const bl_input *source = &work->context.inputs[input];
    uint64_t from = 0, to = 0;
    return bl_input_offset(source, first, &from, error) && bl_input_offset(source, end, &to, error) &&
           bl_extent_read(work, (bl_extent){source->data_fd, source->file->path, from, to - from}, NULL,
                          checksum, error);
}
