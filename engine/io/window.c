#include "engine/io/window.h"

enum {

    FRAMING_BYTES_MAX = 4, /* A prefix, or a line end. */
    REACH_BYTES = 16 << 10,
    REACH_FRAMES = 16,
};

bool bl_window_suits(const bl_file *file) {
    const bl_format *format = file->format;
    return format->split && !format->is_text && !format->is_blocked && file->compression == BL_UNCOMPRESSED &&
           !bl_file_has_end(file, BL_HEADER);
}

/* Data may look like a prefix, so a format's guess will not do. But some frame starts within any stretch as
 * long as the longest. This follows the frames from every byte of one: false trails break or join the true
 * one, and where just one trail is left, that is it. */
static size_t follow_all_trails(const bl_input *whole, const bl_buffer *bytes, bool ends_file,
                                size_t stretch) {
    bl_buffer marks = {0};
    uint8_t *is_reached = memset(bl_buffer_extend(&marks, bytes->size + 1), 0, bytes->size + 1);
    size_t trails = BL_MIN(stretch, bytes->size), at = 0;
    memset(is_reached, true, trails);
    for (bl_error ignored; at < bytes->size; at++) {
        if (!is_reached[at]) continue;
        if (trails == 1) break;
        bl_frame frame;
        bl_splitting s = {bytes->bytes + at, (uint32_t)(bytes->size - at), ends_file, &frame, 1};
        const bool is_sound = whole->file->format->split(whole, &s, &ignored);
        if (!is_sound || (s.count > 0 && is_reached[at + frame.end]))
            trails--;
        else if (s.count > 0)
            is_reached[at + frame.end] = true;
    }
    bl_buffer_free(&marks);
    return at;
}

bool bl_window_find_frame(const bl_input *whole, uint64_t offset, uint64_t *start, bl_error *error) {
    const bl_format *format = whole->file->format;
    const size_t stretch = whole->file->length + FRAMING_BYTES_MAX;
    bl_buffer bytes = {0};
    const bool ok = bl_input_peek(whole, offset, REACH_BYTES + REACH_FRAMES * stretch, &bytes, error);
    if (ok) {
        const size_t found =
            format->prefix.size > 0
                ? follow_all_trails(whole, &bytes, offset + bytes.size == whole->size, stretch)
                : format->guess(whole, bytes.bytes, (uint32_t)bytes.size);
        *start = found < bytes.size ? offset + found : whole->size;
    }
    bl_buffer_free(&bytes);
    return ok;
}

bool bl_window_open(bl_window *window, const bl_input *whole, uint64_t start, bl_error *error) {
    bl_frame frames[BL_WINDOW_RECORDS_MAX];
    bl_buffer bytes = {0};
    bool ok = bl_input_peek(whole, start, REACH_BYTES + whole->file->length, &bytes, error);
    bl_splitting s = {bytes.bytes, (uint32_t)bytes.size, start + bytes.size == whole->size, frames,
                      BL_WINDOW_RECORDS_MAX};
    /* A fault after some frames is for the next window to report. */
    if (ok && !whole->file->format->split(whole, &s, error) && s.count == 0) {
        bl_error_detail(error, "At byte %s of \"%s\".", BL_GROUPED(start + 1), whole->file->path);
        ok = false;
    }
    bl_buffer_free(&bytes);
    const uint64_t end = s.count > 0 ? start + frames[s.count - 1].end : whole->size;
    *window = (bl_window){*whole, {{start, 0}, {end, s.count}}, {start}, end};
    for (size_t i = 1; i < s.count; i++)
        window->starts[i] = start + frames[i - 1].end;
    window->input.marks.items = window->marks;
    window->input.marks.count = BL_COUNT(window->marks);
    window->input.frames = window->input.records = s.count;
    return ok;
}
