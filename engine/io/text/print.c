#include "engine/io/text/print.h"

#include "engine/io/input.h"
#include "engine/record/edit.h"
#include "engine/record/float.h"
#include "engine/record/national.h"

/* Values */

static bool append_text(const bl_text_plan *plan, const uint8_t *bytes, size_t size, bl_buffer *text) {
    const size_t start = text->size;
    size = bl_trimmed_size(bytes, size, plan->space);
    if (plan->is_utf8) {
        BL_TRY(bl_is_ascii(bytes, size) || bl_national_encode((const char *)bytes, size, text));
        text->size = start;
        bl_buffer_append(text, bytes, size);
        return true;
    }
    uint8_t *out = bl_buffer_extend(text, sizeof *plan->to_utf8 * size);
    for (size_t i = 0; i < size; i++) {
        const uint32_t character = plan->encoding->to_unicode[bytes[i]];
        const char *utf8 = plan->to_utf8[bytes[i]];
        BL_TRY(character < 128 || *utf8);
        if (character < 128) *out++ = (uint8_t)character;
        while (*utf8)
            *out++ = (uint8_t)*utf8++;
    }
    text->size = (size_t)(out - text->bytes);
    return true;
}

bool bl_value_to_text(const bl_text_plan *plan, const bl_field *field, const uint8_t *bytes, size_t size,
                      bl_buffer *text) {
    if (field->kind == BL_FIELD_TEXT || field->kind == BL_FIELD_EDITED_TEXT)
        return append_text(plan, bytes, size, text);
    if (field->kind == BL_FIELD_NATIONAL) return bl_national_to_text(text, bytes, size - size % 2);
    BL_TRY(size == field->size);
    if (field->kind == BL_FIELD_FLOAT) return bl_float_to_text(text, field, bytes);
    bl_decimal number = {.scale = field->number.scale};
    BL_TRY(field->kind == BL_FIELD_NUMBER ? bl_number_decode(&field->number, bytes, &number.units)
                                          : bl_edit_read_stored(field, plan->encoding, bytes, &number.units));
    bl_decimal_format(text, number);
    return true;
}

static size_t size_in_record(const bl_printer *p, const bl_column *column) {
    return BL_MIN(column->size, p->whole_bytes - BL_MIN(p->whole_bytes, column->cell.offset));
}

static bool take_value(bl_printer *p, const bl_column *column) {
    p->text.size = 0;
    return bl_value_to_text(p->plan, column->cell.field, p->record + column->cell.offset,
                            size_in_record(p, column), &p->text);
}

/* The first byte of invalid text that may be no character, and that no other view shows either; or NULL. */
static const uint8_t *find_lost_byte(bl_printer *p, const bl_column *column) {
    if (p->shown.size == 0) {
        const uint32_t length = p->encoder->file->length;
        memset(bl_buffer_extend(&p->shown, length), false, length);
        BL_EACH (other, p->plan->columns)
            if (other->cell.is_ambiguous && bl_cell_is_present(&other->cell, p->form, p->record) &&
                take_value(p, other))
                memset(p->shown.bytes + other->cell.offset, true, other->size);
    }
    for (uint32_t at = column->cell.offset; at < column->cell.offset + column->size; at++)
        if (p->plan->encoding->to_unicode[p->record[at]] == BL_NO_CHARACTER && !p->shown.bytes[at])
            return p->record + at;
    return NULL;
}

static void fail_text(const bl_printer *p, const bl_column *column, const uint8_t *lost) {
    const bl_text_plan *plan = p->plan;
    bl_fail(p->error, BL_RC_FAILED, "field \"%s\" holds text that is %s%s", column->cell.name,
            plan->is_utf8 ? "neither ASCII nor " : "not ", plan->is_utf8 ? "UTF-8" : plan->encoding->name);
    bl_error_detail(p->error, "Byte %td holds X'%02X'.", lost - p->record + 1, *lost);
    bl_error_hint(p->error,
                  "Give the file its encoding, such as cp1252 or cp037. With iso-8859-1, every byte is a "
                  "character. " BL_INSPECT_HINT);
}

static void fail_cut(const bl_printer *p, const bl_column *column) {
    bl_fail(p->error, BL_RC_FAILED, "a record ends before the end of field \"%s\"", column->cell.name);
    bl_error_detail(p->error, "It has %u bytes, and the field takes bytes %u to %u.", p->whole_bytes,
                    column->cell.offset + 1, column->cell.offset + column->size);
    bl_error_hint(p->error, "Check the layout. If the file has records of several kinds, give it \"types\".");
}

bl_printing bl_print_value(bl_printer *p, const bl_column *column) {
    if (take_value(p, column)) return BL_PRINTED;
    const uint8_t *lost = column->kind == BL_COLUMN_TEXT ? find_lost_byte(p, column) : NULL;
    if (column->cell.is_ambiguous && !lost) return BL_PRINT_NULL;
    bl_field named = *column->cell.field;
    named.name = column->cell.name;
    if (lost)
        fail_text(p, column, lost);
    else if (size_in_record(p, column) < column->size)
        fail_cut(p, column);
    else
        bl_report_invalid(p->encoder->records_name, p->plan->encoding, &named, column->cell.offset, p->record,
                          p->error);
    return BL_PRINT_FAILED;
}

/* Rows */

/* A record grows when rules store something past its end. */
static uint32_t count_whole_bytes(const bl_printer *p) {
    const bl_file *file = p->encoder->file;
    const uint32_t kept =
        p->encoder->has_exact_lengths ? bl_record_kept_length(file, p->record) : BL_NO_LENGTH;
    for (uint32_t at = BL_MIN(kept, file->length); at < file->length; at++)
        if (p->record[at] != p->plan->space) return file->length;
    return BL_MIN(kept, file->length);
}

static bool print_row(bl_printer *p, size_t row_bytes, uint8_t *(*print)(bl_printer *p, uint8_t *out),
                      bl_buffer *bytes) {
    const bl_shape *shape = &p->encoder->file->shape;
    p->form = bl_shape_form(shape, p->record);
    if (shape->types.count > 0 && !p->form->view) return bl_shape_fail_untyped(shape, p->error);
    p->whole_bytes = count_whole_bytes(p);
    p->shown.size = 0;
    uint8_t *start = bl_buffer_extend(bytes, row_bytes), *out = print(p, start);
    if (out && p->encoder->line_end == BL_CRLF) *out++ = '\r';
    if (out) *out++ = '\n';
    bytes->size = (size_t)((out ? out : start) - bytes->bytes);
    return out;
}

size_t bl_print_rows(bl_printer *p, const uint8_t *records, size_t count, size_t syntax_bytes,
                     uint8_t *(*print)(bl_printer *p, uint8_t *out), bl_buffer *bytes) {
    const bl_text_plan *plan = p->plan;
    const size_t stride = p->encoder->file->stride,
                 row_bytes = plan->value_bytes_max + syntax_bytes + BL_SPILL_BYTES;
    for (size_t byte = 0; byte < 256; byte++) {
        const uint32_t c = plan->encoding->to_unicode[byte];
        const bool is_plain =
            c >= ' ' && c < 128 && c != '"' && !memchr(p->specials, (int)c, sizeof p->specials);
        p->to_plain[byte] = is_plain ? (uint8_t)c : 0x80;
    }
    bl_buffer decoded = {0};
    int64_t *numbers =
        (int64_t *)bl_buffer_extend(&decoded, sizeof *numbers * BL_PRINT_BATCH * (plan->slots + 1));
    size_t done = 0;
    for (; done < count; done++) {
        p->record = records + done * stride;
        p->numbers = numbers + done % BL_PRINT_BATCH;
        for (size_t i = 0; p->numbers == numbers && i < plan->columns.count; i++) {
            const bl_column *column = &plan->columns.items[i];
            if (column->slot != BL_NO_SLOT)
                plan->kernels->decode(&column->cell.field->number, p->record + column->cell.offset, stride,
                                      BL_MIN(count - done, BL_PRINT_BATCH),
                                      numbers + (size_t)column->slot * BL_PRINT_BATCH);
        }
        if (!print_row(p, row_bytes, print, bytes)) break;
    }
    bl_buffer_free(&decoded);
    bl_buffer_free(&p->text);
    bl_buffer_free(&p->shown);
    return done;
}
