/* Records of one length, with nothing between them. */
#include <string.h>

#include "engine/io/input.h"
#include "engine/record/show.h"

/* Whether the first two records are each followed by `ending`, and the size agrees. */
static bool has_line_ends(const bl_input *input, const char *ending) {
    const size_t size = strlen(ending), pitch = input->file->length + size;
    const uint64_t file_bytes = (uint64_t)input->status.st_size;
    for (uint64_t end = pitch; end <= BL_MIN(2 * pitch, file_bytes); end += pitch) {
        uint8_t found[2];
        bl_transfer transfer = {.fd = input->fd, .bytes = found, .size = size, .offset = end - size};
        if (!bl_io_move(NULL, &transfer) || memcmp(found, ending, size) != 0) return false;
    }
    return file_bytes >= pitch && (file_bytes % pitch == 0 || file_bytes % pitch == input->file->length);
}

static bool survey(bl_input *input, bl_error *error) {
    const bl_file *file = input->file;
    const uint64_t size = (uint64_t)input->status.st_size;
    const size_t extra = size % file->length;
    input->records = size / file->length;
    if (extra == 0) return true;
    uint8_t last[64];
    bl_buffer hex = {0};
    BL_TRY(bl_input_read_bytes(input, NULL, size - extra, BL_MIN(extra, sizeof last), last, error));
    bl_show_hex(&hex, last, BL_MIN(extra, 16));
    bl_fail(error, BL_RC_FAILED, "file \"%s\" ends with a partial record", file->name);
    bl_error_detail(error, "Record %s of \"%s\" has %zu of its %u bytes, and starts with %s.",
                    BL_GROUPED(input->records + 1), file->path, extra, file->length, bl_buffer_text(&hex));
    bl_buffer_free(&hex);
    const uint32_t ending = has_line_ends(input, "\r\n") ? 2 : has_line_ends(input, "\n");
    if (ending > 0)
        return bl_fail_hint(error,
                            "Each record is followed by a line end. Transfer the file in binary mode, "
                            "or give it \"length: %u\".",
                            file->length + ending);
    if (extra <= 2 && strchr("\r\n\x1A", last[0]) && last[0])
        return bl_fail_hint(error, "An editor or a transfer added a line end or an end mark: remove it.");
    return bl_fail_hint(error,
                        "Check that the file arrived whole, and that its layout and length are right.");
}

static uint64_t offset(const bl_input *input, uint64_t record) {
    return record * input->file->length;
}

static bool read_records(const bl_input *input, bl_io *io, uint64_t first, size_t count, uint8_t *records,
                         bl_error *error) {
    return bl_input_read_bytes(input, io, offset(input, first), count * input->file->length, records, error);
}

const bl_format bl_format_fixed = {"fixed", survey, offset, read_records};
