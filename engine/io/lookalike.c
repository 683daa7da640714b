#include "engine/io/lookalike.h"

#include "engine/io/blocks.h"

enum {
    SAMPLE_BYTES = 64 << 10,
    SAMPLE_FRAMES = 64,
    FRAMES_MIN = 4, /* In a row, that are no accident. */
    NEXT_LINE = 0x85,
};

typedef struct {
    const bl_input *input;
    const bl_file *file;
    bool is_framed;
    bl_buffer bytes;
    uint8_t last; /* Of the whole file. */
} sample;

static bool is_whole(const sample *s) {
    return s->bytes.size == s->input->size;
}

/* Lines */

static uint32_t character(const sample *s, uint8_t byte) {
    return s->file->layout->convention.encoding->to_unicode[byte];
}

static bool ends_line(const sample *s, uint8_t byte) {
    return character(s, byte) == '\n' ||
           (s->file->layout->convention.encoding->is_ebcdic && character(s, byte) == NEXT_LINE);
}

/* Whether at least `least` runs of `pitch` bytes, and all that the sample has, end like a line. */
static bool ends_lines_every(const sample *s, size_t pitch, size_t least) {
    for (size_t end = pitch; end <= s->bytes.size; end += pitch)
        BL_TRY(ends_line(s, s->bytes.bytes[end - 1]));
    return s->bytes.size / pitch >= least;
}

static bool is_ragged_text(const sample *s) {
    size_t lines = 0, size = 0;
    for (const uint8_t *byte = s->bytes.bytes; byte < s->bytes.bytes + s->bytes.size; byte++) {
        const uint32_t c = character(s, *byte);
        size = ends_line(s, *byte) ? 0 : size + (c != '\r');
        lines += ends_line(s, *byte);
        BL_TRY(size <= s->file->length && (c >= ' ' || c == '\n' || c == '\r' || c == '\t'));
    }
    return lines > 0 && ends_line(s, s->last);
}

/* Fixed records may well have a line end as their own last byte. */
static bool has_lines(const sample *s) {
    const uint32_t length = s->file->length;
    return !ends_lines_every(s, length, 0) &&
           (ends_lines_every(s, length + 1, FRAMES_MIN) || ends_lines_every(s, length + 2, FRAMES_MIN) ||
            is_ragged_text(s));
}

/* Prefixes and blocks */

static bool has_prefixes(const sample *s, const bl_format *format) {
    bl_file file = *s->file;
    bl_frame frames[SAMPLE_FRAMES];
    bl_splitting splitting = {s->bytes.bytes, (uint32_t)s->bytes.size, is_whole(s), frames, SAMPLE_FRAMES};
    file.format = format;
    BL_TRY(format->split(&(bl_input){&file}, &splitting, &(bl_error){0}));
    /* Fixed records may start with their own length, or with the same numbers each. */
    for (const bl_frame *frame = frames; frame < frames + splitting.count; frame++)
        BL_TRY(frame->size > 0 && (s->file->format->split || frame->end != file.length));
    return splitting.count >= FRAMES_MIN;
}

static bool has_blocks(const sample *s) {
    bl_unblocker unblocker = {s->file};
    bl_buffer blocks = {0}, frames = {0};
    bl_buffer_append(&blocks, s->bytes.bytes, s->bytes.size);
    const bool fits = bl_unblock(&unblocker, &blocks, is_whole(s), &frames, &(bl_error){0});
    bl_unblocker_free(&unblocker);
    bl_buffer_free(&blocks);
    bl_buffer_free(&frames);
    /* A fixed record that starts with two lengths is a block of its own. */
    return fits && unblocker.whole > 0 &&
           (s->file->format->split ||
            (uint32_t)(s->bytes.bytes[0] << 8 | s->bytes.bytes[1]) != s->file->length);
}

/* A record may start with its own length in binary, and a packed number with an RDW's two zero bytes. */
static bool may_start_like(const bl_layout *layout, const bl_format *other) {
    const bl_field *first = layout->root;
    while (first->children.count > 0)
        first = first->children.items[0];
    if (!first->name || first->kind != BL_FIELD_NUMBER) return !first->name || first->kind != BL_FIELD_TEXT;
    return first->number.usage == BL_BINARY || (first->number.usage != BL_ZONED && !other->is_blocked);
}

/* Whether a file of the `other` format can pass for one of the format that is named. */
static bool can_pass(const sample *s, const bl_format *other) {
    const bl_prefix *own = &s->file->format->prefix, *prefix = &other->prefix;
    if (own->size == 0) return other->is_blocked || (prefix->size == 4 && prefix->length_size == 2);
    return !(s->is_framed && may_start_like(s->file->layout, other)) && !own->is_little_endian &&
           !prefix->is_little_endian && (other->is_blocked ? own->counts_itself : own->size < prefix->size);
}

static const bl_format *find_lookalike(const sample *s) {
    const bl_format *found = NULL;
    for (const bl_format *other = bl_prefix_formats; other->name; other++) {
        if (!can_pass(s, other)) continue;
        if (other->is_blocked && has_blocks(s)) return other;
        if (!other->is_blocked && !found && has_prefixes(s, other)) found = other;
    }
    return !found && !s->file->format->split && has_lines(s) ? &bl_format_line : found;
}

static bool take_sample(sample *s, bl_error *error) {
    return bl_input_peek(s->input, 0, SAMPLE_BYTES, &s->bytes, error) &&
           bl_input_read_bytes(s->input, NULL, s->input->size - 1, 1, &s->last, error);
}

bool bl_input_verify_format(const bl_input *input, bool is_framed, bl_error *error) {
    const bl_file *file = input->file;
    const bl_format *format = file->format;
    if (input->size == 0 || format->is_blocked || (format->split && format->prefix.size == 0))
        return is_framed;
    sample s = {input, file, is_framed};
    const bool is_read = take_sample(&s, is_framed ? error : &(bl_error){0});
    const bl_format *other = is_read ? find_lookalike(&s) : NULL;
    bl_buffer_free(&s.bytes);
    if (!other) return is_framed && is_read;
    if (is_framed) bl_fail(error, BL_RC_FAILED, "file \"%s\" is not in format %s", file->name, format->name);
    bl_error_detail(error, "\"%s\" starts like format %s: %s.", file->path, other->name, other->about);
    if (!is_framed && other == &bl_format_line) return false;
    error->hint[0] = '\0';
    return bl_fail_hint(error, "Set its format to %s. " BL_INSPECT_HINT, other->name);
}
