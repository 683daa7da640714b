#include "engine/io/stored.h"

#include "engine/io/input.h"
#include "engine/io/text/scan.h"

static uint8_t space_of(const bl_file *file) {
    return file->layout->convention.encoding->from_ascii[' '];
}

/* Short lines have only lost their spaces. A record with a prefix has exactly its bytes. */
static bool is_exact(const bl_file *file) {
    return file->format->prefix.size > 0;
}

static bool varies(const bl_file *file) {
    return file->shape.types.count > 0 || file->shape.forms->variable;
}

static void keep_length(const bl_file *file, uint32_t size, uint8_t *record) {
    if (file->stride > file->length) memcpy(record + file->length, &size, sizeof size);
}

BL_INLINE void pad(const bl_file *file, const uint8_t *data, uint32_t size, uint8_t *record) {
    keep_length(file, size, record);
    if (size < file->length) memset(record, space_of(file), file->length);
    memcpy(record, data, size);
}

void bl_stored_decode_end(const bl_file *file, const uint8_t *data, uint32_t size, uint8_t *record) {
    pad(file, data, size, record);
}

static uint32_t binary_end(const bl_form *form) {
    const bl_field *tables[BL_DIMENSIONS_MAX], *field = form->last_binary;
    uint32_t end = field->offset + field->size;
    for (size_t i = bl_field_tables(field, tables); i-- > 0;)
        end += (tables[i]->occurs - 1) * tables[i]->size;
    return end;
}

static bool verify_whole(const bl_form *form, uint32_t size, uint32_t unused, bool has_counts,
                         bl_error *error) {
    if (has_counts && size + unused < form->full_bytes) {
        bl_fail(error, BL_RC_FAILED, "a record has %u bytes, but its layout and counters call for %u", size,
                form->full_bytes - unused);
        return bl_fail_hint(error, "Check the layout, and whether \"depending\" should be shifting or full.");
    }
    if (has_counts || !form->last_binary || size >= binary_end(form)) return true;
    bl_fail(error, BL_RC_FAILED, "a record of %u bytes ends before the end of binary field \"%s\"", size,
            form->last_binary->name);
    return bl_fail_hint(
        error, "If the file has records of several layouts, make each a 01 level and give it \"types\".");
}

/* `record` holds the stored bytes, padded. */
static bool unfold(const bl_file *file, uint32_t size, uint8_t *record, bl_buffer *scratch, bl_error *error) {
    const bl_form *form = bl_shape_form(&file->shape, record);
    uint32_t unused = 0;
    scratch->size = 0;
    uint8_t *stored =
        form->moves ? memcpy(bl_buffer_extend(scratch, file->length), record, file->length) : NULL;
    const bool has_counts =
        form->variable && bl_form_reshape(&file->shape, form, form->moves ? BL_EXPAND : BL_MEASURE, stored,
                                          record, file->length, &unused, error);
    keep_length(file, size + unused, record);
    /* Where nothing moves, a bad counter is for whoever uses it to report. */
    if (stored && !has_counts) {
        memcpy(record, stored, file->length);
        return false;
    }
    return !is_exact(file) || size + unused >= form->full_bytes ||
           verify_whole(form, size, unused, has_counts, error);
}

size_t bl_stored_decode(const bl_input *input, const uint8_t *bytes, const bl_frame *frames, size_t count,
                        uint8_t *records, bl_error *error) {
    const bl_file *file = input->file;
    const bool is_flat = !varies(file);
    const uint32_t whole_bytes = is_exact(file) && file->shape.forms->last_binary ? file->length : 0;
    bl_buffer scratch = {0};
    size_t done = 0;
    for (; done < count; done++, records += file->stride) {
        const uint32_t size = frames[done].size;
        pad(file, bytes + frames[done].data, size, records);
        if ((!is_flat || size < whole_bytes) && !unfold(file, size, records, &scratch, error) &&
            !input->is_lenient)
            break;
    }
    bl_buffer_free(&scratch);
    return done;
}

/* The size without trailing spaces, and at least `low`. Wide steps leave few branches to mispredict. */
static uint32_t trimmed(const uint8_t *bytes, uint32_t low, uint32_t size, uint8_t space) {
    for (uint32_t step = 0; size > low; size -= step) {
        uint64_t others = 0;
        step = BL_MIN(size, 64);
        for (uint32_t at = 0; at < step; at += (uint32_t)sizeof(bl_chars))
            others |= bl_chars_bits(bl_chars_at(bytes + size - step + at) != (int8_t)space) << at;
        others <<= 64 - step;
        if (others) return BL_MAX(low, size - (uint32_t)__builtin_clzll(others));
    }
    return low;
}

static uint32_t stored_size(const bl_file *file, const bl_form *form, const uint8_t *record,
                            const uint8_t *stored, uint32_t unused) {
    const uint32_t kept = bl_record_kept_length(file, record), natural = form->full_bytes - unused;
    const uint32_t least = kept != BL_NO_LENGTH ? BL_MIN(kept - BL_MIN(kept, unused), file->length)
                           : is_exact(file)     ? natural
                                                : 0;
    /* Past its own end, a record of a type or with a table may hold what other views and entries left there.
     */
    const uint32_t most = form->variable || (kept == BL_NO_LENGTH && form->view) ? natural : file->length;
    const uint32_t size = trimmed(stored, least, BL_MAX(least, most), space_of(file));
    /* It may have come from a line, which reads the same however short it is. */
    const bool is_cut = form->variable || (form->last_binary && size < binary_end(form));
    return is_exact(file) && (size > least || is_cut) ? BL_MAX(size, natural) : size;
}

__attribute__((noinline)) static bool encode(const bl_encoder *encoder, const uint8_t *record,
                                             bl_buffer *scratch, bl_buffer *bytes, bl_error *error) {
    const bl_file *file = encoder->file;
    const bl_form *form = bl_shape_form(&file->shape, record);
    const uint8_t *stored = record;
    uint32_t unused = 0;
    scratch->size = 0;
    if (form->moves) stored = bl_buffer_extend(scratch, file->length);
    if (form->variable &&
        !bl_form_reshape(&file->shape, form, form->moves ? BL_COMPACT : BL_MEASURE, scratch->bytes,
                         (uint8_t *)record, file->length, &unused, error) &&
        form->moves)
        return false;
    const uint32_t size =
        file->stride > file->length ? stored_size(file, form, record, stored, unused) : file->length;
    return file->format->frame(encoder, stored, size, bytes, error);
}

size_t bl_stored_encode(const bl_encoder *encoder, const uint8_t *records, size_t count, bl_buffer *bytes,
                        bl_error *error) {
    const bl_file *file = encoder->file;
    const bool is_flat = !varies(file);
    bl_buffer scratch = {0};
    size_t done = 0;
    for (; done < count; done++, records += file->stride) {
        const bool is_full = is_flat && bl_record_kept_length(file, records) == file->length;
        if (is_full ? !file->format->frame(encoder, records, file->length, bytes, error)
                    : !encode(encoder, records, &scratch, bytes, error))
            break;
    }
    bl_buffer_free(&scratch);
    return done;
}

/* Its size must be known before its fields are, so it is never trimmed. */
bool bl_stored_encode_end(const bl_encoder *encoder, bl_end end, const uint8_t *record, bl_buffer *bytes,
                          bl_error *error) {
    const bl_file *file = encoder->file;
    const uint32_t kept = bl_record_kept_length(file, record);
    const uint32_t size = file->stride == file->length
                              ? file->length
                              : BL_MAX(file->ends[end].layout->root->size,
                                       kept == BL_NO_LENGTH ? 0 : BL_MIN(kept, file->length));
    return file->format->frame(encoder, record, size, bytes, error);
}
