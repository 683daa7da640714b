/* JSON Lines: an object on one line for each record. */
#include "engine/io/text/json.h"
#include "engine/io/text/print.h"
#include "engine/io/text/rows.h"

enum { SAMPLE_BYTES = 64 << 10 };

static bool begin(bl_input *input, bl_error *error) {
    bl_buffer sample = {0};
    const bool ok = bl_rows_begin(input, BL_NEW(&input->arena, bl_rows), SAMPLE_BYTES, &sample, error);
    bl_buffer_free(&sample);
    return ok;
}

static uint8_t *write_string(uint8_t *out, const bl_buffer *text) {
    static const char ESCAPED[] = "\"\\\b\f\n\r\t", LETTERS[] = "\"\\bfnrt", HEX[] = "0123456789abcdef";
    *out++ = '"';
    for (size_t i = 0; i < text->size; i++) {
        const uint8_t byte = text->bytes[i];
        if (byte >= ' ' && byte != '"' && byte != '\\') {
            *out++ = byte;
            continue;
        }
        const char *escaped = memchr(ESCAPED, byte, sizeof ESCAPED - 1);
        out = escaped ? mempcpy(out, (char[]){'\\', LETTERS[escaped - ESCAPED]}, 2)
                      : mempcpy(out, (char[]){'\\', 'u', '0', '0', HEX[byte >> 4], HEX[byte & 15]}, 6);
    }
    *out++ = '"';
    return out;
}

__attribute__((nonnull)) BL_INLINE uint8_t *print_value(bl_printer *p, const bl_column *column,
                                                        uint8_t *out) {
    uint8_t *end = NULL;
    if (column->kind != BL_COLUMN_TEXT)
        end = bl_print_number(p, column, out);
    else if ((end = bl_print_plain_text(p, column, out + 1)))
        *out = *end++ = '"';
    if (end) return end;
    const bl_printing printing = bl_print_value(p, column);
    if (printing != BL_PRINTED) return printing == BL_PRINT_NULL ? mempcpy(out, "null", 4) : NULL;
    return bl_column_is_text(column) ? write_string(out, &p->text)
                                     : mempcpy(out, p->text.bytes, p->text.size);
}

static uint8_t *print_node(bl_printer *p, const bl_json_node *node, uint8_t *out) {
    uint32_t count = (uint32_t)node->children.count;
    const uint8_t *counter = p->record + node->counter_offset;
    if (node->table && !bl_table_count(node->table, counter, &count)) {
        if (bl_shape_is_ambiguous(&p->encoder->file->shape, node->table)) return mempcpy(out, "null", 4);
        bl_table_fail_count(node->table, p->plan->encoding, counter, p->error);
        return NULL;
    }
    uint8_t *const start = out++;
    for (uint32_t i = 0; i < count; i++) {
        const bl_json_node *child = node->children.items[i];
        if (child->view && child->view != p->form->view) continue;
        for (size_t at = 0; at < child->key_size; at += sizeof(bl_chars))
            memcpy(out + at, child->key + at, sizeof(bl_chars));
        out += child->key_size;
        out = child->kind == BL_JSON_VALUE ? print_value(p, &p->plan->columns.items[child->column], out)
                                           : print_node(p, child, out);
        if (!out) return NULL;
        *out++ = ',';
    }
    out += out == start + 1;
    *start = node->kind == BL_JSON_ARRAY ? '[' : '{';
    out[-1] = node->kind == BL_JSON_ARRAY ? ']' : '}';
    return out;
}

static uint8_t *print_line(bl_printer *p, uint8_t *out) {
    return print_node(p, &((const bl_json_plan *)p->plan)->root, out);
}

static size_t encode(const bl_encoder *encoder, const uint8_t *records, size_t count, bl_buffer *bytes,
                     bl_error *error) {
    const bl_json_plan *plan = encoder->file->format_plan;
    bl_printer p = {encoder, &plan->text, '.', {'\\', '\\', '\\'}, error};
    return bl_print_rows(&p, records, count, plan->syntax_bytes, print_line, bytes);
}

const bl_format bl_format_jsonl = {"jsonl",
                                   "a JSON object on one line for each record",
                                   .keeps_lengths = true,
                                   .is_text = true,
                                   .plan = bl_json_plan_make,
                                   begin,
                                   bl_rows_split,
                                   bl_rows_guess,
                                   bl_json_decode,
                                   encode};
