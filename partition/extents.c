#include "partition/extents.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "engine/base/time.h"

enum { CHUNK_BYTES = 256 << 10 };

typedef struct {
    const bl_work *work;
    bl_extent extent;
    bl_writer *copy;
    bl_checksum *found;
    bl_error *error;
    _Atomic uint64_t claimed, turn;
    atomic_bool has_failed;
} reading;

static bool take_chunk(reading *r, const bl_transfer *chunk, bl_checksum checksum) {
    BL_TRY(bl_stop_is_unwanted(r->work->context.stop, r->error));
    if (chunk->error_number != 0)
        return bl_fail_system(r->error, BL_RC_FAILED, chunk->error_number, "read", r->extent.path);
    bl_checksum_join(r->found, checksum);
    return !r->copy || bl_writer_append(r->copy, chunk->bytes, chunk->done, r->error);
}

static void read_chunks(reading *r) {
    bl_buffer buffer = {0};
    bl_buffer_reserve(&buffer, CHUNK_BYTES);
    for (uint64_t number = 0; !r->has_failed && (number = r->claimed++) * CHUNK_BYTES < r->extent.size;) {
        const uint64_t done = number * CHUNK_BYTES;
        bl_transfer chunk = {r->extent.fd, false, buffer.bytes, BL_MIN(r->extent.size - done, CHUNK_BYTES),
                             r->extent.offset + done};
        bl_checksum checksum = {0};
        bl_io_move(NULL, &chunk);
        bl_checksum_add(&checksum, chunk.bytes, chunk.done);
        bl_await_turn(&r->turn, number);
        if (!r->has_failed && !take_chunk(r, &chunk, checksum)) r->has_failed = true;
        r->turn = number + 1;
        if (r->copy) bl_writer_push(r->copy);
    }
    bl_buffer_free(&buffer);
}

bool bl_extent_read(const bl_work *work, bl_extent extent, bl_writer *copy, bl_checksum *found,
                    bl_error *error) {
    reading r = {work, extent, copy, found, error};
    *found = (bl_checksum){0};
#pragma omp parallel num_threads(work->threads) if (extent.size > CHUNK_BYTES)
    read_chunks(&r);
    return !r.has_failed;
}

struct bl_preview {
    reading reading;
    bl_checksum found;
    bl_error error;
    pthread_t thread;
};

static void *preview_chunks(void *r) {
    read_chunks(r);
    return NULL;
}

bl_preview *bl_preview_start(const bl_work *work, const char *path, uint64_t offset, uint64_t size) {
    bl_preview *preview = bl_allocated(calloc(1, sizeof *preview));
    const bl_extent extent = {open(path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC), path, offset, size};
    preview->reading = (reading){work, extent, NULL, &preview->found, &preview->error};
    if (extent.fd >= 0 && pthread_create(&preview->thread, NULL, preview_chunks, &preview->reading) == 0)
        return preview;
    if (extent.fd >= 0) close(extent.fd);
    free(preview);
    return NULL;
}

bl_checksum bl_preview_end(bl_preview **started, bool is_wanted) {
    bl_preview *preview = *started;
    if (!preview) return (bl_checksum){0};
    if (!is_wanted) preview->reading.has_failed = true;
    pthread_join(preview->thread, NULL);
    close(preview->reading.extent.fd);
    const bl_checksum found = preview->found;
    free(preview);
    *started = NULL;
    return found;
}

bool bl_extent_checksum_input(const bl_work *work, size_t input, uint64_t first, uint64_t end,
                              bl_checksum *checksum, bl_error *error) {
    const bl_input *source = &work->context.inputs[input];
    const uint64_t offset = bl_input_offset(source, first);
    const bl_extent extent = {source->fd, source->file->path, offset, bl_input_offset(source, end) - offset};
    return bl_extent_read(work, extent, NULL, checksum, error);
}
