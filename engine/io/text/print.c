#include "engine/io/text/print.h"

#include "engine/io/input.h"
#include "engine/record/edit.h"
#include "engine/record/float.h"
#include "engine/record/national.h"
#include "engine/record/picture.h"

enum { SPILL_BYTES = 48 }; /* What the fast ways may write. */

/* Numbers */

/* As bytes from 0 to 9, the first lowest. Halves the digits three times, in all parts of the word at once. */
BL_INLINE uint64_t eight_digits(uint64_t value) {
    uint64_t word = value / 10000 | value % 10000 << 32;
    uint64_t high = word * 10486 >> 20 & UINT64_C(0x0000007F0000007F);
    word = high | (word - high * 100) << 16;
    high = word * 103 >> 10 & UINT64_C(0x000F000F000F000F);
    return high | (word - high * 10) << 8;
}

/* Writes those after the first `skipped` of sixteen. Shifting them in registers beats reading them back. */
BL_INLINE void write_digits(uint8_t *out, bl_uint128 digits, size_t skipped) {
    const uint64_t zeros = UINT64_C(0x3030303030303030);
    digits >>= 8 * skipped;
    const uint64_t first = htole64((uint64_t)digits | zeros),
                   second = htole64((uint64_t)(digits >> 64) | zeros);
    memcpy(out, &first, sizeof first);
    memcpy(out + sizeof first, &second, sizeof second);
}

uint8_t *bl_print_units(uint8_t *out, int64_t units, size_t scale, char mark) {
    const uint64_t eight = 100000000, sixteen = eight * eight;
    uint64_t magnitude = units < 0 ? -(uint64_t)units : (uint64_t)units;
    size_t most_zeros = BL_PRINT_SCALE_MAX - scale;
    *out = '-';
    out += units < 0;
    if (BL_UNLIKELY(magnitude >= sixteen)) {
        out = bl_print_units(out, (int64_t)(magnitude / sixteen), 0, mark);
        magnitude %= sixteen;
        most_zeros = 0;
    }
    const uint64_t high = magnitude < eight ? 0 : eight_digits(magnitude / eight),
                   low = eight_digits(magnitude % eight);
    const bl_uint128 digits = (bl_uint128)low << 64 | high;
    const size_t zeros =
        (size_t)(high ? __builtin_ctzll(high) : 64 + __builtin_ctzll(low | UINT64_C(1) << 63)) / 8;
    const size_t skipped = BL_MIN(zeros, most_zeros);
    write_digits(out, digits, skipped);
    out += sizeof digits - skipped - scale;
    if (scale == 0) return out;
    *out++ = (uint8_t)mark;
    write_digits(out, digits, sizeof digits - scale);
    return out + scale;
}

static void append_number(bl_buffer *text, bl_decimal number) {
    if (number.units != (int64_t)number.units || number.scale < 0 || number.scale > BL_PRINT_SCALE_MAX) {
        bl_decimal_format(text, number);
        return;
    }
    uint8_t *out = bl_buffer_extend(text, SPILL_BYTES);
    text->size =
        (size_t)(bl_print_units(out, (int64_t)number.units, (size_t)number.scale, '.') - text->bytes);
}

/* Programs fill edited fields through their groups too, and not as MOVE would. */

/* "789.09     " for 9(8).99 */
static bool read_unaligned(const bl_text_plan *plan, const bl_field *field, const uint8_t *bytes,
                           bl_int128 *units) {
    const bl_range capacity = bl_number_capacity(&field->number);
    bl_buffer shown = {0};
    bl_decimal number;
    const bool prints =
        bl_encoding_show(plan->encoding, bytes, bl_trimmed_size(bytes, field->size, plan->space), &shown);
    const char *text = bl_buffer_text(&shown);
    const bool ok = prints && bl_decimal_parse(text + strspn(text, " "), &number) &&
                    number.scale == field->number.scale && number.units >= capacity.low &&
                    number.units <= capacity.high;
    if (ok) *units = number.units;
    bl_buffer_free(&shown);
    return ok;
}

/* "  12+" for ZZZ9- */
static bool read_with_plus(const bl_text_plan *plan, const bl_field *field, const uint8_t *bytes,
                           bl_int128 *units) {
    const uint8_t *plus = memchr(bytes, plan->encoding->from_ascii['+'], field->size);
    uint8_t mended[BL_EDIT_SYMBOLS_MAX];
    BL_TRY(plus && field->edit_symbols && strchr(field->edit_symbols, '-'));
    memcpy(mended, bytes, field->size);
    mended[plus - bytes] = plan->encoding->from_ascii['-'];
    BL_TRY(bl_edit_read_number(field, plan->encoding, mended, units));
    *units = -*units;
    return true;
}

static bool read_edited(const bl_text_plan *plan, const bl_field *field, const uint8_t *bytes,
                        bl_int128 *units) {
    return bl_edit_read_number(field, plan->encoding, bytes, units) ||
           read_with_plus(plan, field, bytes, units) || read_unaligned(plan, field, bytes, units);
}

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
                                          : read_edited(plan, field, bytes, &number.units));
    append_number(text, number);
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
                 row_bytes = plan->value_bytes_max + syntax_bytes + SPILL_BYTES;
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
