#include "engine/io/io.h"

#include <errno.h>
#include <liburing.h>
#include <stdlib.h>
#include <unistd.h>

#include "engine/base/error.h"
#include "engine/base/memory.h"

struct bl_io {
    struct io_uring ring;
};

enum { CALL_BYTES_MAX = 1 << 30 };

bl_io *bl_io_open_uring(void) {
    bl_io *io = bl_allocated(calloc(1, sizeof *io));
    struct io_uring_params parameters = {0};
    if (io_uring_queue_init_params(BL_TRANSFERS_MAX, &io->ring, &parameters) < 0) {
        free(io);
        return NULL;
    }
    /* This feature came with the plain read and write operations. */
    if (parameters.features & IORING_FEAT_RW_CUR_POS) return io;
    bl_io_close(io);
    return NULL;
}

void bl_io_close(bl_io *io) {
    if (io) io_uring_queue_exit(&io->ring);
    free(io);
}

/* Takes the result of one call: a count of bytes, or a negated error number. */
static void account(bl_transfer *transfer, ssize_t result) {
    if (result == -EINTR || result == -EAGAIN) return;
    if (result > 0) transfer->done += (size_t)result;
    if (result < 0) transfer->error_number = (int)-result;
    if (result == 0 && transfer->is_write) transfer->error_number = ENOSPC;
    transfer->is_pending = result > 0 && transfer->done < transfer->size;
}

static void request_rest(bl_io *io, bl_transfer *transfer) {
    uint8_t *bytes = transfer->bytes + transfer->done;
    unsigned size = (unsigned)BL_MIN(transfer->size - transfer->done, CALL_BYTES_MAX);
    uint64_t offset = transfer->offset + transfer->done;
    if (!io) {
        ssize_t result = transfer->is_write ? pwrite(transfer->fd, bytes, size, (off_t)offset)
                                            : pread(transfer->fd, bytes, size, (off_t)offset);
        account(transfer, result < 0 ? -errno : result);
        return;
    }
    struct io_uring_sqe *entry = io_uring_get_sqe(&io->ring);
    bl_assert(entry);
    io_uring_prep_rw(transfer->is_write ? IORING_OP_WRITE : IORING_OP_READ, entry, transfer->fd, bytes, size,
                     offset);
    io_uring_sqe_set_data(entry, transfer);
}

/* The kernel may still use the buffers of a ring that is broken, so there is no safe way to go on. */
static void submit(bl_io *io, unsigned completions) {
    int result = io_uring_submit_and_wait(&io->ring, completions);
    bl_assert(result >= 0 || result == -EINTR || result == -EAGAIN || result == -EBUSY || result == -ENOMEM);
}

void bl_io_start(bl_io *io, bl_transfer *transfer) {
    transfer->done = 0;
    transfer->error_number = 0;
    transfer->is_pending = transfer->size > 0;
    while (!io && transfer->is_pending)
        request_rest(NULL, transfer);
    if (!transfer->is_pending) return;
    request_rest(io, transfer);
    submit(io, 0);
}

void bl_io_finish(bl_io *io, bl_transfer *transfer) {
    while (transfer->is_pending) {
        struct io_uring_cqe *completion = NULL;
        if (io_uring_peek_cqe(&io->ring, &completion) != 0) {
            submit(io, 1);
            continue;
        }
        bl_transfer *completed = io_uring_cqe_get_data(completion);
        account(completed, completion->res);
        io_uring_cqe_seen(&io->ring, completion);
        if (completed->is_pending) request_rest(io, completed);
    }
}

bool bl_io_move(bl_io *io, bl_transfer *transfer) {
    bl_io_start(io, transfer);
    bl_io_finish(io, transfer);
    return transfer->done == transfer->size;
}

void bl_io_close_behind(int fd) {
    bl_io *io = bl_io_open_uring();
    /* A ring keeps its registered files open, and is torn down in the background. */
    if (io) (void)io_uring_register_files(&io->ring, &fd, 1);
    close(fd);
    bl_io_close(io);
}
