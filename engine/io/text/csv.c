/* A row of names, and then a row of values for each record. */
#include "engine/io/text/csv.h"

#include <strings.h>

#include "engine/io/csv_cell.h"
#include "engine/io/text/fill.h"
#include "engine/io/text/print.h"

static bool plan(bl_arena *arena, bl_file *file, bl_error *error) {
    bl_csv_plan *csv = BL_NEW(arena, bl_csv_plan);
    file->format_plan = csv;
    BL_TRY(bl_text_plan_make(arena, file, &csv->text, error));
    BL_EACH (column, csv->text.columns)
        BL_PUSH(arena, csv->names, (bl_name){column->cell.name, (uint32_t)csv->names.count});
    bl_names_sort(&csv->names);
    return true;
}

/* The size of a first cell that labels a row of totals, or 0. Such a word is a value only in quotes. */
BL_INLINE size_t total_label_size(const uint8_t *row, const uint8_t *end, char delimiter) {
    static const char *const LABELS[] = {"total",       "totals", "total:", "subtotal",
                                         "grand total", "sum",    "summe",  "gesamt"};
    const int first = *row | ' ';
    if (first != 't' && first != 's' && first != 'g') return 0;
    const size_t size = (size_t)(bl_find_either(row, end, delimiter, delimiter) - row);
    for (size_t i = 0; i < BL_COUNT(LABELS); i++)
        if (size == strlen(LABELS[i]) && strncasecmp((const char *)row, LABELS[i], size) == 0) return size;
    return 0;
}

/* Reading */

const uint8_t *bl_csv_take_quoted(bl_csv_cursor *c, const uint8_t *quote, bl_value *cell) {
    uint8_t *const copy = c->room;
    const uint8_t *text = quote + 1, *part = text;
    for (; (quote = bl_find_either(part, c->end, '"', '"')) + 1 < c->end && quote[1] == '"'; part = quote + 2)
        c->room = mempcpy(c->room, part, (size_t)(quote + 1 - part));
    if (quote == c->end) return NULL;
    if (part > text) c->room = mempcpy(c->room, part, (size_t)(quote - part));
    *cell = part > text ? (bl_value){copy, (uint32_t)(c->room - copy)}
                        : (bl_value){text, (uint32_t)(quote - text)};
    cell->giving = bl_skip_spaces(text, quote) < quote ? BL_GIVEN : BL_EMPTY;
    const uint8_t *after = bl_skip_spaces(quote + 1, c->end);
    return after == c->end || *after == (uint8_t)c->delimiter ? after : NULL;
}

static bool fail_quote(const bl_csv_cursor *c, bl_error *error) {
    bl_fail(error, BL_RC_FAILED, "text follows the closing quote of the cell that starts %s",
            BL_EXCERPT(c->at, (size_t)(c->end - c->at)));
    return bl_fail_hint(error, "Put quotes around the whole cell, and write each quote within it twice.");
}

static bool fail_width(const bl_csv_habits *habits, bl_csv_cursor *c, const uint8_t *row, size_t cells,
                       bl_error *error) {
    for (bl_value cell; c->at && bl_csv_take_cell(c, &cell);)
        cells++;
    bl_fail(error, BL_RC_FAILED, "a row has %zu cell%s, but the header has %zu: \"%s\"", cells,
            cells == 1 ? "" : "s", habits->places.count, BL_EXCERPT(row, (size_t)(c->end - row)));
    if (cells < habits->places.count)
        return bl_fail_hint(error,
                            "Add the cells, even if they are empty. Remove the row if it is no record.");
    return bl_fail_hint(error, "Put quotes around each %s that holds the delimiter.",
                        c->delimiter == ',' ? "text or number" : "text");
}

/* A row of totals has numbers, and no text but its label. */
static bool verify_record(const bl_input *input, const uint8_t *row, const uint8_t *end,
                          const bl_value *values, bl_error *error) {
    const bl_text_plan *text = input->file->format_plan;
    size_t given[2] = {0};
    for (size_t i = 0; i < text->columns.count; i++)
        given[bl_column_is_text(&text->columns.items[i])] += values[i].giving == BL_GIVEN;
    if (given[false] == 0 || given[true] > 1) return true;
    bl_fail(error, BL_RC_FAILED, "a row looks like a total, not a record: \"%s\"",
            BL_EXCERPT(row, (size_t)(end - row)));
    return bl_fail_hint(error, "Remove the row. If it is a record, put quotes around its first cell.");
}

static bool parse_row(const bl_input *input, const uint8_t *row, const uint8_t *end, uint8_t *room,
                      bl_value *values, bl_error *error) {
    const bl_csv_habits *habits = input->format_state;
    bl_csv_cursor c = {row, end, .delimiter = habits->rows.delimiter, habits->is_padded};
    c.room = room;
    size_t cells = 0;
    for (; c.at && cells < habits->places.count; cells++) {
        const uint32_t place = habits->places.items[cells];
        bl_value nameless, *cell = place == BL_NO_NAME ? &nameless : &values[place];
        if (!bl_csv_take_cell(&c, cell)) return fail_quote(&c, error);
        if (place == BL_NO_NAME && cell->giving == BL_GIVEN) {
            bl_fail(error, BL_RC_FAILED, "\"%s\" is in column %zu, which has no name",
                    BL_EXCERPT(cell->text, cell->size), cells + 1);
            return bl_fail_hint(error, "Name the column, or remove it.");
        }
        if (input->file->is_for_spreadsheet && cell->giving == BL_GIVEN && *cell->text == '\'')
            *cell = (bl_value){cell->text + 1, cell->size - 1, BL_GIVEN};
    }
    if (c.at || cells < habits->places.count) return fail_width(habits, &c, row, cells, error);
    return total_label_size(row, end, c.delimiter) == 0 || verify_record(input, row, end, values, error);
}

static size_t decode(const bl_input *input, const uint8_t *bytes, const bl_frame *frames, size_t count,
                     uint8_t *records, bl_error *error) {
    const bl_csv_habits *habits = input->format_state;
    bl_filler f = {input->file, input->file->format_plan, &habits->notation, error};
    return bl_fill_records(&f, input, bytes, frames, count, records, parse_row);
}

/* Writing */

typedef struct {
    bl_printer printer;
    char delimiter;
    bl_cell_style style;
} writer;

/* What the file does not state, it takes from its source. */
static writer make_writer(const bl_encoder *encoder, bl_error *error) {
    const bl_file *file = encoder->file;
    const bl_csv_habits *habits = encoder->source ? encoder->source->format_state : NULL;
    char mark = file->decimal_mark, delimiter = file->delimiter;
    if (!mark) mark = (char)(habits && habits->notation.mark ? habits->notation.mark : '.');
    if (!delimiter && habits) delimiter = habits->rows.delimiter;
    if (!delimiter) delimiter = (char)(mark == ',' ? ';' : ',');
    return (writer){{encoder, file->format_plan, mark, {',', ';', delimiter}, error},
                    delimiter,
                    file->is_for_spreadsheet ? BL_CELL_AS_TEXT : BL_CELL_EXACT};
}

static uint8_t *print_slowly(writer *w, const bl_column *column, uint8_t *out) {
    bl_printer *p = &w->printer;
    const bl_printing printing = bl_print_value(p, column);
    if (printing != BL_PRINTED || p->text.size == 0) return printing == BL_PRINT_FAILED ? NULL : out;
    if (bl_column_is_text(column))
        return bl_csv_write_cell(out, p->text.bytes, p->text.size, w->delimiter, w->style);
    uint8_t *point = memchr(p->text.bytes, '.', p->text.size);
    if (point) *point = (uint8_t)p->mark;
    const bool may_be_rounded = w->style != BL_CELL_EXACT && column->cell.field->kind != BL_FIELD_FLOAT;
    const bl_cell_style style =
        may_be_rounded ? bl_csv_number_style(p->text.bytes, p->text.size) : BL_CELL_EXACT;
    return p->mark == w->delimiter || style != BL_CELL_EXACT
               ? bl_csv_write_cell(out, p->text.bytes, p->text.size, w->delimiter, style)
               : mempcpy(out, p->text.bytes, p->text.size);
}

static bool verify_counters(const bl_printer *p, const bl_column *column) {
    const bl_entry_guard *bad = bl_column_is_in(column, p->form)
                                    ? bl_column_bad_counter(column, &p->encoder->file->shape, p->record)
                                    : NULL;
    return !bad ||
           bl_table_fail_count(bad->table, p->plan->encoding, p->record + bad->counter_offset, p->error);
}

/* Quotes the first cell of a row that would be read as blank or as a total. */
BL_INLINE uint8_t *protect_row(const writer *w, uint8_t *row, uint8_t *end) {
    const size_t size = total_label_size(row, end, w->delimiter);
    if (size == 0 && (size_t)(end - row) >= w->printer.plan->columns.count) return end;
    memmove(row + size + 2, row + size, (size_t)(end - row) - size);
    memmove(row + 1, row, size);
    row[0] = row[size + 1] = '"';
    return end + 2;
}

static uint8_t *print_row(bl_printer *p, uint8_t *out) {
    writer *w = (writer *)p;
    const uint8_t delimiter = (uint8_t)w->delimiter;
    const bool is_plain = w->style == BL_CELL_EXACT && p->mark != w->delimiter;
    uint8_t *const start = out;
    for (const bl_column *column = p->plan->columns.items, *last = column + p->plan->columns.count;
         column < last; column++) {
        uint8_t *end = NULL;
        if (!column->is_usual && !bl_cell_is_present(&column->cell, p->form, p->record)) {
            if (!verify_counters(p, column)) return NULL;
            end = out;
        } else if (is_plain) {
            end = column->kind == BL_COLUMN_TEXT ? bl_print_plain_text(p, column, out)
                                                 : bl_print_number(p, column, out);
        }
        if (BL_UNLIKELY(!end) && !(end = print_slowly(w, column, out))) return NULL;
        *end = delimiter;
        out = end + 1;
    }
    return protect_row(w, start, out - 1);
}

static size_t encode(const bl_encoder *encoder, const uint8_t *records, size_t count, bl_buffer *bytes,
                     bl_error *error) {
    writer w = make_writer(encoder, error);
    return bl_print_rows(&w.printer, records, count, w.printer.plan->columns.count, print_row, bytes);
}

static void heading(const bl_encoder *encoder, bl_buffer *bytes) {
    const writer w = make_writer(encoder, NULL);
    if (encoder->file->is_for_spreadsheet) bl_buffer_append_text(bytes, "\uFEFF");
    BL_EACH (column, w.printer.plan->columns) {
        const size_t size = strlen(column->cell.name);
        uint8_t *out = bl_buffer_extend(bytes, 2 * size + 4);
        if (column > w.printer.plan->columns.items) *out++ = (uint8_t)w.delimiter;
        out = bl_csv_write_cell(out, (const uint8_t *)column->cell.name, size, w.delimiter, BL_CELL_EXACT);
        bytes->size = (size_t)(out - bytes->bytes);
    }
    bl_buffer_append_text(bytes, encoder->line_end == BL_CRLF ? "\r\n" : "\n");
}

const bl_format bl_format_csv = {"csv",
                                 "a row of names, and a row of values for each record",
                                 .keeps_lengths = true,
                                 .is_text = true,
                                 .plan = plan,
                                 bl_csv_begin,
                                 bl_rows_split,
                                 bl_rows_guess,
                                 decode,
                                 encode,
                                 .heading = heading};
