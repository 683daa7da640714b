/* Records of one length, with nothing between them. */
#include <string.h>

#include "engine/io/input.h"
#include "engine/io/stored.h"
#include "engine/record/show.h"

/* Whether the first two records are each followed by `ending`, and the size agrees. */
static bool has_line_ends(const bl_input *input, const char *ending) {
    const size_t size = strlen(ending), pitch = input->file->length + size;
    const uint64_t file_bytes = input->size;
    for (uint64_t end = pitch; end <= BL_MIN(2 * pitch, file_bytes); end += pitch) {
        uint8_t found[2];
        bl_transfer transfer = {.fd = input->data_fd, .bytes = found, .size = size, .offset = end - size};
        if (!bl_io_move(NULL, &transfer) || memcmp(found, ending, size) != 0) return false;
    }
    return file_bytes >= pitch && (file_bytes % pitch == 0 || file_bytes % pitch == input->file->length);
}

bool bl_input_count_fixed(bl_input *input, bl_error *error) {
    const bl_file *file = input->file;
    const uint64_t size = input->size;
    const size_t extra = size % file->length;
    input->frames = size / file->length;
    if (extra == 0) return true;
    uint8_t last[64];
    bl_buffer hex = {0};
    BL_TRY(bl_input_read_bytes(input, NULL, size - extra, BL_MIN(extra, sizeof last), last, error));
    bl_show_hex(&hex, last, BL_MIN(extra, 16));
    bl_fail(error, BL_RC_FAILED, "file \"%s\" ends with a partial record", file->name);
    bl_error_detail(error, "Record %s of \"%s\" has %zu of its %u bytes, and starts with %s.",
                    BL_GROUPED(input->frames + 1), file->path, extra, file->length, bl_buffer_text(&hex));
    bl_buffer_free(&hex);
    const uint32_t ending = has_line_ends(input, "\r\n") ? 2 : has_line_ends(input, "\n");
    if (ending > 0)
        return bl_fail_hint(error,
                            "Each record is followed by a line end. Give the file \"format: line\", or "
                            "\"length: %u\" if it has packed or binary fields.",
                            file->length + ending);
    if (extra <= 2 && strchr("\r\n\x1A", last[0]) && last[0])
        return bl_fail_hint(error, "An editor or a transfer added a line end or an end mark: remove it.");
    return bl_fail_hint(
        error,
        "Check that the file arrived whole, and that its layout and length are right. " BL_INSPECT_HINT);
}

static bool frame(const bl_encoder *encoder, const uint8_t *data, uint32_t size, bl_buffer *bytes,
                  bl_error *error) {
    (void)encoder, (void)error;
    bl_buffer_append(bytes, data, size);
    return true;
}

const bl_format bl_format_fixed = {"fixed", "records of one length, with nothing between them",
                                   .decode = bl_stored_decode, bl_stored_encode, frame};
