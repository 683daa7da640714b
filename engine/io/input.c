#include "engine/io/input.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "engine/base/time.h"
#include "engine/io/disk.h"

/* File times move in ticks, and a second change within one leaves them as they are. So this waits for the
 * tick of the last change to pass. False if that would take long: the times are coarse or ahead of this
 * clock. */
static bool settle(const struct stat *status) {
    const double tick_seconds = status->st_ctim.tv_nsec == 0 ? 2 : 0, patience_seconds = 0.02;
    for (unsigned tries = 0;; tries++) {
        struct timespec now;
        clock_gettime(CLOCK_REALTIME_COARSE, &now);
        const double age = (double)(now.tv_sec - status->st_ctim.tv_sec) +
                           (double)(now.tv_nsec - status->st_ctim.tv_nsec) / 1e9 - tick_seconds;
        if (age > 0 || age < -patience_seconds) return age > 0;
        bl_pause(tries);
    }
}

bool bl_input_open_file(bl_input *input, const bl_file *file, bl_error *error) {
    /* Without O_NONBLOCK, opening a pipe would wait for its writer. */
    *input = (bl_input){.file = file,
                        .fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK),
                        .line_end = BL_LINE_END_UNKNOWN};
    input->data_fd = input->fd;
    if (input->fd < 0 || fstat(input->fd, &input->status) != 0 || fcntl(input->fd, F_SETFL, 0) != 0)
        return bl_fail_system(error, BL_RC_CANNOT_START, errno, "open input", file->path);
    if (S_ISDIR(input->status.st_mode))
        return bl_fail_system(error, BL_RC_CANNOT_START, EISDIR, "open input", file->path);
    const bool is_null_device = S_ISCHR(input->status.st_mode) && read(input->fd, &(char){0}, 1) == 0;
    if (!S_ISREG(input->status.st_mode) && !is_null_device) {
        bl_fail(error, BL_RC_CANNOT_START, "input \"%s\" is not a regular file", file->path);
        return bl_fail_hint(error, "Inputs are read at many places at once: copy it to a file first.");
    }
    input->is_settled = settle(&input->status);
    input->size = (uint64_t)input->status.st_size;
    return true;
}

void bl_input_close(bl_input *input) {
    if (input->file && input->fd >= 0) bl_disk_let_go(input->fd);
    if (input->file && input->data_fd != input->fd) bl_disk_let_go(input->data_fd);
    input->fd = input->data_fd = -1;
    bl_arena_free(&input->arena);
    for (bl_end end = 0; end < BL_ENDS; end++)
        bl_buffer_free(&input->ends[end]);
}

bool bl_input_fail_changed(const bl_input *input, bl_error *error) {
    bl_fail(error, BL_RC_FAILED, "input \"%s\" changed while it was being read", input->file->path);
    return bl_fail_hint(error,
                        "Wait until whatever writes it has finished, then run the same command again.");
}

bool bl_input_read_bytes(const bl_input *input, bl_io *io, uint64_t offset, size_t size_bytes, uint8_t *bytes,
                         bl_error *error) {
    bl_transfer transfer = {.fd = input->data_fd, .size = size_bytes, .offset = offset};
    transfer.bytes = bytes;
    if (bl_io_move(io, &transfer)) return true;
    if (transfer.error_number == 0) return bl_input_fail_changed(input, error);
    return bl_fail_system(error, BL_RC_FAILED, transfer.error_number, "read", input->file->path);
}

bool bl_input_peek(const bl_input *input, uint64_t offset, size_t size_bytes, bl_buffer *bytes,
                   bl_error *error) {
    const size_t size = BL_MIN(size_bytes, input->size - offset);
    return bl_input_read_bytes(input, NULL, offset, size, bl_buffer_extend(bytes, size), error);
}

bool bl_input_skip_mark(bl_input *input, bl_error *error) {
    uint8_t first[3] = {0};
    BL_TRY(bl_input_read_bytes(input, NULL, 0, BL_MIN(sizeof first, input->size), first, error));
    if (memcmp(first, "\xEF\xBB\xBF", sizeof first) == 0) input->start = sizeof first;
    if (memcmp(first, "\xFF\xFE", 2) != 0 && memcmp(first, "\xFE\xFF", 2) != 0) return true;
    bl_fail(error, BL_RC_FAILED, "file \"%s\" is saved as UTF-16", input->file->path);
    return bl_fail_hint(error, "Save it as UTF-8, or convert it with: iconv -f UTF-16 -t UTF-8");
}

bl_version bl_version_of(const struct stat *status) {
    bl_version version;
    snprintf(version.text, sizeof version.text, "%ju %jd %jd.%09ld %jd.%09ld", (uintmax_t)status->st_ino,
             (intmax_t)status->st_size, (intmax_t)status->st_mtim.tv_sec, status->st_mtim.tv_nsec,
             (intmax_t)status->st_ctim.tv_sec, status->st_ctim.tv_nsec);
    return version;
}

bool bl_input_verify_unchanged(const bl_input *input, bl_error *error) {
    struct stat now;
    if (!S_ISREG(input->status.st_mode)) return true;
    if (stat(input->file->path, &now) != 0)
        return errno == ENOENT ? bl_input_fail_changed(input, error)
                               : bl_fail_system(error, BL_RC_FAILED, errno, "examine", input->file->path);
    return strcmp(bl_version_of(&now).text, bl_version_of(&input->status).text) == 0 ||
           bl_input_fail_changed(input, error);
}
