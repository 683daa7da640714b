/* Bytes to compress gather in a ring of pieces. Whoever pushes compresses the full ones, and sends them on.
 *
 * sent <= claimed <= filled <= sent + the size of the ring */
#include "merge/packer.h"

#include <pthread.h>
#include <stdlib.h>

#include "engine/base/time.h"
#include "engine/io/blocks.h"
#include "engine/io/compression.h"
#include "engine/io/pipe.h"

enum { PIECE_BYTES = 1 << 20, SPARE_PIECES = 4 };

typedef struct {
    bl_buffer flat, member;
    bl_compressor *compressor;
    atomic_bool is_compressed;
} piece;

struct bl_packer {
    bl_packer_target target;
    bl_compression compression;
    bl_blocker blocker; /* Of 0 bytes if there are no blocks. */
    bl_buffer blocks;
    bl_writer *writer;
    _Atomic uint64_t filled, claimed, sent;
    atomic_bool has_failed, reader_has_left;

    pthread_mutex_t lock; /* Is held to send pieces. */
    bl_pipe pipe;
    bl_error error;
    size_t piece_count;
    piece pieces[];
};

bl_packer *bl_packer_open(const bl_file *file, bl_packer_target target) {
    const size_t count = target.threads + SPARE_PIECES;
    bl_packer *packer = bl_allocated(calloc(1, sizeof *packer + count * sizeof(piece)));
    *packer = (bl_packer){target, file->compression, .piece_count = count};
    if (file->format && file->format->is_blocked) packer->blocker.block_bytes = file->block_bytes;
    pthread_mutex_init(&packer->lock, NULL);
    if (target.is_pipe)
        packer->pipe = bl_pipe_make(target.fd, target.path, target.stop);
    else
        packer->writer = bl_writer_open(target.fd, target.path, 0, target.writer);
    return packer;
}

void bl_packer_close(bl_packer *packer) {
    if (!packer) return;
    for (piece *p = packer->pieces; p < packer->pieces + packer->piece_count; p++) {
        bl_buffer_free(&p->flat);
        bl_buffer_free(&p->member);
        bl_compressor_close(p->compressor);
    }
    bl_writer_close(packer->writer);
    bl_blocker_free(&packer->blocker);
    bl_buffer_free(&packer->blocks);
    pthread_mutex_destroy(&packer->lock);
    free(packer);
}

static void send_bytes(bl_packer *packer, const uint8_t *bytes, size_t size) {
    if (packer->has_failed) return;
    packer->has_failed = packer->writer ? !bl_writer_append(packer->writer, bytes, size, &packer->error)
                                        : !bl_pipe_write(&packer->pipe, bytes, size, &packer->error);
    packer->reader_has_left = packer->pipe.has_ended;
}

static bool is_sound(const bl_packer *packer, bl_error *error) {
    if (!packer->has_failed) return true;
    *error = packer->error;
    return false;
}

static piece *piece_at(bl_packer *packer, uint64_t number) {
    return &packer->pieces[number % packer->piece_count];
}

static void compress_next(bl_packer *packer) {
    uint64_t number = packer->claimed;
    if (number >= packer->filled || !atomic_compare_exchange_strong(&packer->claimed, &number, number + 1))
        return;
    piece *p = piece_at(packer, number);
    if (!p->compressor) p->compressor = bl_compressor_open(packer->compression);
    bl_compress(p->compressor, &p->flat, &p->member);
    p->is_compressed = true;
}

/* What a thread leaves because another has the lock, a later call finds. */
static void send_compressed(bl_packer *packer) {
    if (!piece_at(packer, packer->sent)->is_compressed || pthread_mutex_trylock(&packer->lock) != 0) return;
    for (piece *p = NULL; (p = piece_at(packer, packer->sent))->is_compressed; packer->sent++) {
        send_bytes(packer, p->member.bytes, p->member.size);
        p->flat.size = p->member.size = 0;
        p->is_compressed = false;
    }
    pthread_mutex_unlock(&packer->lock);
}

void bl_packer_push(bl_packer *packer) {
    do {
        compress_next(packer);
        send_compressed(packer);
    } while (packer->claimed < packer->filled);
    if (packer->writer) bl_writer_push(packer->writer);
}

static void await_unsent(bl_packer *packer, size_t most) {
    for (unsigned tries = 0; packer->filled - packer->sent > most; tries++) {
        compress_next(packer);
        send_compressed(packer);
        bl_pause(tries);
    }
}

static void compress_bytes(bl_packer *packer, const uint8_t *bytes, size_t size_bytes) {
    if (packer->compression == BL_UNCOMPRESSED) {
        send_bytes(packer, bytes, size_bytes);
        return;
    }
    for (size_t size = 0; size_bytes > 0; bytes += size, size_bytes -= size) {
        await_unsent(packer, packer->piece_count - 1);
        bl_buffer *flat = &piece_at(packer, packer->filled)->flat;
        size = BL_MIN(size_bytes, PIECE_BYTES - flat->size);
        bl_buffer_append(flat, bytes, size);
        if (flat->size == PIECE_BYTES) packer->filled++;
    }
}

static void compress_blocks(bl_packer *packer) {
    compress_bytes(packer, packer->blocks.bytes, packer->blocks.size);
    packer->blocks.size = 0;
}

bool bl_packer_append(bl_packer *packer, const uint8_t *bytes, size_t size_bytes, bl_error *error) {
    if (packer->blocker.block_bytes) {
        bl_blocker_add(&packer->blocker, bytes, size_bytes, &packer->blocks);
        compress_blocks(packer);
    } else {
        compress_bytes(packer, bytes, size_bytes);
    }
    return is_sound(packer, error);
}

bool bl_packer_finish(bl_packer *packer, bl_checksum *written, bl_error *error) {
    bl_blocker_flush(&packer->blocker, &packer->blocks);
    compress_blocks(packer);
    await_unsent(packer, packer->piece_count - 1);
    /* Without any member, the file would not be a compressed one. */
    if (packer->compression != BL_UNCOMPRESSED &&
        (packer->filled == 0 || piece_at(packer, packer->filled)->flat.size > 0))
        packer->filled++;
    await_unsent(packer, 0);
    return is_sound(packer, error) && (!packer->writer || bl_writer_finish(packer->writer, written, error));
}

bool bl_packer_reader_has_left(const bl_packer *packer) {
    return packer->reader_has_left;
}

static bool append_chunk(void *packer, const uint8_t *bytes, size_t size_bytes, bl_error *error) {
    return bl_packer_append(packer, bytes, size_bytes, error) && !bl_packer_reader_has_left(packer);
}

static void push_chunk(void *packer) {
    bl_packer_push(packer);
}

bool bl_packer_copy(bl_packer *packer, bl_extent extent, bl_checksum *found, bl_error *error) {
    return bl_extent_copy(extent, (bl_extent_sink){packer, append_chunk, push_chunk}, packer->target.threads,
                          packer->target.stop, found, error);
}
