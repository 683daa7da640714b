#include "datagen/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "engine/base/decimal.h"
#include "engine/io/io.h"

enum { STRETCH_BUFFER_BYTES = 256 << 10 };

/* A folder that cannot be made shows when the file is opened. */
static void make_folders(bl_arena *arena, const char *path) {
    char *folder = bl_arena_text(arena, path);
    for (char *slash = strchr(folder, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        (void)mkdir(folder, 0777);
        *slash = '/';
    }
}

/* A rename would put a file in the place of a link or a device, so follow the one and refuse the other. */
static bool choose_path(bl_arena *arena, bl_draft *draft, const char *path, bl_error *error) {
    struct stat status;
    draft->path = path;
    if (stat(path, &status) != 0) return true;
    if (!S_ISREG(status.st_mode)) {
        bl_error_set(error, BL_RC_CANNOT_START, "\"%s\" is not an ordinary file", path);
        return bl_fail_hint(error, "Name a file to create or replace.");
    }
    char *target = realpath(path, NULL);
    if (!target) return bl_fail_system(error, BL_RC_CANNOT_START, errno, "find", path);
    draft->path = bl_arena_text(arena, target);
    free(target);
    return true;
}

/* The draft's name is fixed, so the next run clears what a killed one left. A lock keeps live runs apart. */
static bool create(bl_arena *arena, bl_draft *draft, bl_error *error) {
    const char *name = bl_arena_printf(arena, "%s.draft", draft->path);
    int fd = open(name, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
    if (fd < 0) return bl_fail_system(error, BL_RC_CANNOT_START, errno, "create", draft->path);
    struct stat held, named;
    bool is_taken = flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    if (is_taken || fstat(fd, &held) != 0 || stat(name, &named) != 0 || held.st_ino != named.st_ino) {
        close(fd);
        bl_error_set(error, BL_RC_CANNOT_START, "another bline is generating \"%s\"", draft->path);
        return bl_fail_hint(error, "Wait for it to finish, or choose another place.");
    }
    draft->fd = fd;
    draft->draft_path = name;
    return ftruncate(fd, 0) == 0 || bl_fail_system(error, BL_RC_FAILED, errno, "empty", name);
}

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

bool bl_draft_open(bl_arena *arena, bl_draft *draft, const char *path, size_t record_bytes, uint64_t records,
                   bl_error *error) {
    *draft = (bl_draft){.record_bytes = record_bytes};
    make_folders(arena, path);
    return choose_path(arena, draft, path, error) && create(arena, draft, error) &&
           reserve(draft, record_bytes * records, error);
}

bool bl_drafts_publish(bl_draft *drafts, size_t count, bl_error *error) {
    for (bl_draft *draft = drafts; draft < drafts + count; draft++)
        if (fsync(draft->fd) != 0) return bl_fail_system(error, BL_RC_FAILED, errno, "write", draft->path);
    for (bl_draft *draft = drafts; draft < drafts + count; draft++) {
        if (rename(draft->draft_path, draft->path) != 0)
            return bl_fail_system(error, BL_RC_FAILED, errno, "replace", draft->path);
        draft->draft_path = NULL;
        close(draft->fd);
    }
    return true;
}

void bl_draft_close(bl_draft *draft) {
    if (!draft->draft_path) return;
    unlink(draft->draft_path);
    draft->draft_path = NULL;
    close(draft->fd);
}

static void flush(bl_stretch *stretch) {
    bl_transfer transfer = {.fd = stretch->draft->fd,
                            .is_write = true,
                            .bytes = stretch->buffer.bytes,
                            .size = stretch->buffer.size,
                            .offset = stretch->first_record * stretch->draft->record_bytes};
    if (stretch->error_number == 0 && transfer.size > 0 && !bl_io_move(NULL, &transfer))
        stretch->error_number = transfer.error_number ? transfer.error_number : EIO;
    stretch->first_record += stretch->buffer.size / stretch->draft->record_bytes;
    stretch->buffer.size = 0;
}

uint8_t *bl_stretch_next(bl_stretch *stretch) {
    if (stretch->buffer.size >= STRETCH_BUFFER_BYTES) flush(stretch);
    return bl_buffer_extend(&stretch->buffer, stretch->draft->record_bytes);
}

bool bl_stretch_finish(bl_stretch *stretch, bl_error *error) {
    flush(stretch);
    bl_buffer_free(&stretch->buffer);
    return stretch->error_number == 0 ||
           bl_fail_system(error, BL_RC_FAILED, stretch->error_number, "write", stretch->draft->path);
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
