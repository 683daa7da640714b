#include "datagen/fill.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/statvfs.h>

#include "engine/base/decimal.h"
#include "engine/io/io.h"

enum { STRETCH_BUFFER_BYTES = 256 << 10 };

static bool reserve(const bl_draft *draft, uint64_t size_bytes, bl_error *error) {
    /* Ask first: a reservation that fails has filled the disk on its way. */
    struct statvfs disk;
    if (fstatvfs(draft->fd, &disk) == 0 && disk.f_blocks > 0 && size_bytes > disk.f_bavail * disk.f_frsize) {
        bl_error_set(error, BL_RC_CANNOT_START, "no room for \"%s\"", draft->path);
        bl_error_detail(error, "It needs %s bytes and the disk has %s free.", BL_GROUPED(size_bytes),
                        BL_GROUPED(disk.f_bavail * disk.f_frsize));
        return bl_fail_hint(error, "Ask for fewer records, or choose another disk.");
    }
    /* Only for speed: where it cannot be done, the writes find their own room or say why not. */
    (void)fallocate(draft->fd, FALLOC_FL_KEEP_SIZE, 0, (off_t)size_bytes);
    return true;
}

bool bl_generated_open(bl_arena *arena, bl_generated *file, const char *path, size_t record_bytes,
                       uint64_t records, bl_error *error) {
    file->record_bytes = record_bytes;
    return bl_draft_open(arena, &file->draft, path, error) &&
           reserve(&file->draft, record_bytes * records, error);
}

static void flush(bl_stretch *stretch) {
    bl_transfer transfer = {.fd = stretch->file->draft.fd,
                            .is_write = true,
                            .bytes = stretch->buffer.bytes,
                            .size = stretch->buffer.size,
                            .offset = stretch->first_record * stretch->file->record_bytes};
    if (stretch->error_number == 0 && transfer.size > 0 && !bl_io_move(NULL, &transfer))
        stretch->error_number = transfer.error_number ? transfer.error_number : EIO;
    stretch->first_record += stretch->buffer.size / stretch->file->record_bytes;
    stretch->buffer.size = 0;
}

uint8_t *bl_stretch_next(bl_stretch *stretch) {
    if (stretch->buffer.size >= STRETCH_BUFFER_BYTES) flush(stretch);
    return bl_buffer_extend(&stretch->buffer, stretch->file->record_bytes);
}

bool bl_stretch_finish(bl_stretch *stretch, bl_error *error) {
    flush(stretch);
    bl_buffer_free(&stretch->buffer);
    return stretch->error_number == 0 ||
           bl_fail_system(error, BL_RC_FAILED, stretch->error_number, "write", stretch->file->draft.path);
}

bool bl_pieces_fill(uint64_t piece_count, bl_piece_filler *fill, const void *plan, bl_error *error) {
    atomic_bool has_failed = false;
#pragma omp parallel for schedule(dynamic) if (piece_count > 1)
    for (uint64_t piece = 0; piece < piece_count; piece++) {
        bl_error piece_error;
        if (!has_failed && !fill(plan, piece, &piece_error) && !atomic_exchange(&has_failed, true))
            *error = piece_error;
    }
    return !has_failed;
}
