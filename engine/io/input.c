#include "engine/io/input.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "engine/base/time.h"
#include "engine/io/disk.h"
#include "engine/record/show.h"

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

static bool take_ends(bl_input *input, bl_error *error) {
    const bl_file *file = input->file;
    const uint64_t frames = input->records;
    for (bl_end end = 0; end < BL_ENDS; end++) {
        if (!bl_file_has_end(file, end)) continue;
        if (input->records-- == 0) {
            input->records = 0;
            bl_fail(error, BL_RC_IMBALANCE, "file \"%s\" has no %s", file->name, bl_end_name(end));
            bl_error_detail(error, "\"%s\" %s.", file->path, frames ? "has only one record" : "is empty");
            return bl_fail_hint(error, "Check that the file arrived whole.");
        }
        BL_TRY(file->format->read(input, NULL, end == BL_HEADER ? 0 : frames - 1, 1,
                                  bl_buffer_extend(&input->ends[end], file->length), error));
    }
    return true;
}

bool bl_input_open(bl_input *input, const bl_file *file, bl_error *error) {
    /* Without O_NONBLOCK, opening a pipe would wait for its writer. */
    *input = (bl_input){.file = file, .fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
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
    return file->format->survey(input, error) && take_ends(input, error);
}

void bl_input_close(bl_input *input) {
    if (input->file && input->fd >= 0) bl_disk_let_go(input->fd);
    input->fd = -1;
    for (bl_end end = 0; end < BL_ENDS; end++)
        bl_buffer_free(&input->ends[end]);
}

bool bl_input_read(const bl_input *input, bl_io *io, uint64_t first, size_t count, uint8_t *records,
                   bl_error *error) {
    bl_assert(first + count <= input->records);
    return input->file->format->read(input, io, first + bl_file_has_end(input->file, BL_HEADER), count,
                                     records, error);
}

uint64_t bl_input_offset(const bl_input *input, uint64_t record) {
    return input->file->format->offset(input, record + bl_file_has_end(input->file, BL_HEADER));
}

static bool fail_changed(const bl_input *input, bl_error *error) {
    bl_fail(error, BL_RC_FAILED, "input \"%s\" changed while it was being read", input->file->path);
    return bl_fail_hint(error,
                        "Wait until whatever writes it has finished, then run the same command again.");
}

bool bl_input_read_bytes(const bl_input *input, bl_io *io, uint64_t offset, size_t size_bytes, uint8_t *bytes,
                         bl_error *error) {
    bl_transfer transfer = {.fd = input->fd, .size = size_bytes, .offset = offset};
    transfer.bytes = bytes;
    if (bl_io_move(io, &transfer)) return true;
    if (transfer.error_number == 0) return fail_changed(input, error);
    return bl_fail_system(error, BL_RC_FAILED, transfer.error_number, "read", input->file->path);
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
        return errno == ENOENT ? fail_changed(input, error)
                               : bl_fail_system(error, BL_RC_FAILED, errno, "examine", input->file->path);
    return strcmp(bl_version_of(&now).text, bl_version_of(&input->status).text) == 0 ||
           fail_changed(input, error);
}

void bl_input_blame(const bl_input *input, uint64_t record, const bl_key *key, const uint8_t *bytes,
                    bl_error *error) {
    bl_buffer text = {0};
    if (key) {
        bl_buffer_append_text(&text, ", key ");
        bl_key_show(&text, key, key->parts.count, bytes);
    }
    bl_error_detail(error, "Record %s of \"%s\"%s.", BL_GROUPED(bl_record_number(input->file, record)),
                    input->file->path, bl_buffer_text(&text));
    bl_buffer_free(&text);
}

bool bl_input_fail_order(const bl_input *input, const bl_key *key, uint64_t record, bool is_duplicate,
                         bl_error *error) {
    const bl_file *file = input->file;
    const uint64_t number = bl_record_number(file, record);
    bl_buffer pair = {0}, keys[2] = {0};
    if (bl_input_read(input, NULL, record - 1, 2, bl_buffer_extend(&pair, 2 * (size_t)file->length), error)) {
        for (size_t i = 0; i < 2; i++)
            bl_key_show(&keys[i], key, key->parts.count, pair.bytes + i * file->length);
        bl_error_set(error, BL_RC_FAILED,
                     is_duplicate ? "duplicate key in file \"%s\"" : "file \"%s\" is out of key order",
                     file->name);
        bl_error_detail(error, "Record %s of \"%s\" has the key %s, after %s in record %s.",
                        BL_GROUPED(number), file->path, bl_buffer_text(&keys[1]), bl_buffer_text(&keys[0]),
                        BL_GROUPED(number - 1));
        if (is_duplicate)
            bl_error_hint(
                error,
                "Remove or merge one of the two records, or add the field that tells them apart to the key.");
        else
            bl_error_hint(error,
                          "Sort the file by its key, which starts with %s%s. If it should be sorted, check "
                          "its key, length and encoding in the job.",
                          bl_field_name(key->parts.items[0].field),
                          key->parts.items[0].descending ? ", descending" : "");
    }
    bl_buffer_free(&pair);
    bl_buffer_free(&keys[0]);
    bl_buffer_free(&keys[1]);
    return false;
}

void bl_report_invalid(const char *owner, const bl_encoding *encoding, const bl_field *field, size_t offset,
                       const uint8_t *record, bl_error *error) {
    const bool is_number = field->kind == BL_FIELD_NUMBER;
    bl_buffer text = {0};
    bl_show_hex(&text, record + offset, field->size);
    bl_buffer_append_text(&text, is_number ? ": " : ", which is not a number");
    if (is_number) bl_show_number_fault(&text, encoding, &field->number, record + offset);
    bl_error_set(error, BL_RC_FAILED, "invalid %s in field \"%s\" of \"%s\"",
                 is_number ? bl_number_usage_name(&field->number) : "number", bl_field_name(field), owner);
    bl_error_detail(error, "Bytes %zu to %zu hold %s.", offset + 1, offset + field->size,
                    bl_buffer_text(&text));
    bl_error_hint(error,
                  "Mend the record and run the same command again. If many are like it, check the layout "
                  "and the encoding, and that the file was transferred in binary mode.");
    bl_buffer_free(&text);
}
