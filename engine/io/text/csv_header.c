/* Finds out how a CSV file was saved, from its first rows alone, so that every partition reads it alike. */
#include <strings.h>

#include "engine/io/text/csv.h"
#include "engine/io/text/fill.h"

enum {
    TITLE_ROWS_MAX = 100,
    SAMPLE_BYTES = 256 << 10, /* And room for the names. */
    NAME_SLACK_BYTES = 8,
    SAMPLE_ROWS = 1000,
};

typedef struct {
    const uint8_t *start, *end, *next;
} line;

typedef struct {
    bl_input *input;
    const bl_csv_plan *plan;
    bl_csv_habits *habits;
    bl_buffer sample, room;
    bl_error *error;
} examiner;

static line line_at(const examiner *e, const uint8_t *start) {
    const uint8_t *end = e->sample.bytes + e->sample.size;
    const char terminator = e->habits->rows.terminator;
    line l = {start, bl_find_either(start, end, terminator, terminator)};
    l.next = l.end + (l.end < end);
    while (l.end > start && l.end[-1] == '\r')
        l.end--;
    return l;
}

static bl_csv_cursor cells_of(const examiner *e, line l, char delimiter) {
    return (bl_csv_cursor){l.start, l.end, e->room.bytes, delimiter, true};
}

static uint32_t column_named(const examiner *e, bl_value *name) {
    const uint8_t *end = name->text + name->size;
    name->text = bl_skip_spaces(name->text, end);
    while (end > name->text && (end[-1] == ' ' || end[-1] == '\t'))
        end--;
    name->size = (uint32_t)(end - name->text);
    return bl_names_find(&e->plan->names, name->text, name->size);
}

typedef struct {
    size_t cells, filled, named;
} census;

static census count_cells(const examiner *e, line l, char delimiter) {
    census n = {0};
    bl_value cell;
    for (bl_csv_cursor c = cells_of(e, l, delimiter); c.at && bl_csv_take_cell(&c, &cell); n.cells++) {
        n.filled += cell.giving == BL_GIVEN;
        n.named += column_named(e, &cell) != BL_NO_NAME;
    }
    return n;
}

static bool blame_line(const examiner *e, line l) {
    const uint64_t offset = e->input->start + (uint64_t)(l.start - e->sample.bytes);
    bl_error_detail(e->error, "Line %s of \"%s\".", BL_GROUPED(bl_rows_line_at(e->input, offset)),
                    e->input->file->path);
    return false;
}

/* The delimiters to try. Excel's first line "sep=;" names one. */
static void list_delimiters(const examiner *e, char *delimiters) {
    const line first = line_at(e, e->sample.bytes);
    const uint8_t *word = first.start + (first.start < first.end && *first.start == '"');
    char stated = e->input->file->delimiter;
    if (!stated && first.end - word > 4 && strncasecmp((const char *)word, "sep=", 4) == 0 &&
        memchr(BL_DELIMITERS, word[4], sizeof BL_DELIMITERS))
        stated = (char)word[4];
    if (stated) memcpy(delimiters, (char[]){stated, 0}, 2);
}

/* The header is the row that names the most columns. Its `start` is NULL if none names any. */
static line find_header(examiner *e) {
    char delimiters[] = BL_DELIMITERS;
    list_delimiters(e, delimiters);
    const uint8_t *end = e->sample.bytes + e->sample.size;
    line header = {0}, l = {.next = e->sample.bytes};
    size_t best = 0;
    for (size_t rows = 0;
         rows <= TITLE_ROWS_MAX && l.next < end && best<e->plan->names.count; rows += l.end> l.start) {
        l = line_at(e, l.next);
        for (const char *delimiter = delimiters; *delimiter; delimiter++) {
            const size_t named = count_cells(e, l, *delimiter).named;
            if (named <= best) continue;
            best = named;
            header = l;
            e->habits->rows.delimiter = *delimiter;
        }
    }
    return header;
}

static bool fail_headless(const examiner *e) {
    const line first = line_at(e, e->sample.bytes);
    bl_fail(e->error, BL_RC_FAILED, "file \"%s\" has no header row that names fields of \"%s\"",
            e->input->file->name, e->input->file->layout->path);
    bl_error_detail(e->error, "It starts with \"%s\".",
                    BL_EXCERPT(first.start, (size_t)(first.end - first.start)));
    return bl_fail_hint(e->error, "Add a row of names, such as \"%s\". Check the layout%s too.",
                        e->plan->text.columns.items[0].cell.name,
                        e->input->file->delimiter ? " and the delimiter" : "");
}

/* A header that was sorted in among the records must not make titles of those before it. */
static bool verify_titles(const examiner *e, line header) {
    const char delimiter = e->habits->rows.delimiter;
    const size_t names = count_cells(e, header, delimiter).filled;
    for (line l = line_at(e, e->sample.bytes); l.start < header.start; l = line_at(e, l.next)) {
        const census n = count_cells(e, l, delimiter);
        if (n.cells < names || n.filled < 2 || 2 * n.filled <= names) continue;
        bl_fail(e->error, BL_RC_FAILED, "a row above the header looks like a record: \"%s\"",
                BL_EXCERPT(l.start, (size_t)(l.end - l.start)));
        bl_error_hint(e->error, "Move the header to the top. If this row is a title, remove it.");
        return blame_line(e, l);
    }
    return true;
}

static bool place_columns(examiner *e, line header) {
    bl_csv_habits *habits = e->habits;
    const bl_file *file = e->input->file;
    bl_value name, *values = BL_NEW_ARRAY(&e->input->arena, bl_value, e->plan->names.count);
    size_t padded = 0;
    for (bl_csv_cursor c = cells_of(e, header, habits->rows.delimiter); c.at;) {
        padded += c.at > header.start && c.at < c.end && *c.at == ' ';
        if (!bl_csv_take_cell(&c, &name))
            return bl_fail(e->error, BL_RC_FAILED, "a name in the header row has a stray quote");
        const uint32_t column = column_named(e, &name);
        BL_PUSH(&e->input->arena, habits->places, column);
        if (name.size == 0) continue;
        if (column == BL_NO_NAME)
            return bl_names_fail(&e->plan->names, "column", name.text, name.size, e->error);
        if (values[column].giving != BL_MISSING) {
            bl_fail(e->error, BL_RC_FAILED, "two columns are called \"%s\"",
                    BL_EXCERPT(name.text, name.size));
            return bl_fail_hint(e->error, "Rename one of them, or remove it.");
        }
        values[column].giving = BL_EMPTY;
    }
    habits->is_padded = padded > 0 && padded + 1 == habits->places.count;
    return bl_fill_verify_complete(&(bl_filler){file, &e->plan->text, &habits->notation, e->error, values},
                                   NULL);
}

/* Numbers such as 12,5 and 1,234.50 show what 1,234 means, and a space after the delimiters of the header is
 * padding only if the rows have it too. */
static void study_rows(examiner *e, line header) {
    bl_csv_habits *habits = e->habits;
    const uint8_t *end = e->sample.bytes + e->sample.size;
    bl_frame frames[SAMPLE_ROWS];
    bl_splitting s = {header.next, (uint32_t)(end - header.next),
                      e->input->start + e->sample.size == e->input->size, frames, SAMPLE_ROWS};
    bl_error ignored;
    bl_rows_split(e->input, &s, &ignored);
    bl_numeral numeral = {0};
    bool has_point = false, has_comma = false;
    for (const bl_frame *frame = frames; frame < frames + s.count; frame++) {
        const line row = {s.bytes + frame->data, s.bytes + frame->data + frame->size};
        bl_csv_cursor c = cells_of(e, row, habits->rows.delimiter);
        bl_value cell;
        BL_EACH (place, habits->places) {
            if (c.at && c.at > row.start && c.at < c.end && *c.at != ' ' && *c.at != '"' &&
                *c.at != (uint8_t)c.delimiter)
                habits->is_padded = false;
            if (!c.at || !bl_csv_take_cell(&c, &cell)) break;
            if (*place == BL_NO_NAME || bl_column_is_text(&e->plan->text.columns.items[*place]) ||
                !bl_numeral_read(&habits->notation, cell.text, cell.size, &numeral))
                continue;
            has_point |= numeral.mark == '.';
            has_comma |= numeral.mark == ',';
        }
    }
    bl_buffer_free(&numeral.digits);
    const char stated = e->input->file->decimal_mark, shown = (char)(has_point == has_comma ? 0
                                                                     : has_point            ? '.'
                                                                                            : ',');
    habits->notation = (bl_notation){(char)(stated ? stated : shown), stated != 0,
                                     .may_be_exported = habits->rows.delimiter == ',' && !has_comma};
}

static bl_checksum checksum_of(const bl_csv_habits *habits) {
    const char marks[] = {habits->rows.delimiter, habits->notation.mark,
                          (char)habits->notation.may_be_exported, (char)habits->is_padded};
    bl_checksum checksum = {0};
    bl_checksum_add(&checksum, marks, sizeof marks);
    bl_checksum_add(&checksum, habits->places.items, habits->places.count * sizeof *habits->places.items);
    return checksum;
}

static bool examine(examiner *e) {
    size_t size = SAMPLE_BYTES;
    BL_EACH (name, e->plan->names)
        size += strlen(name->text) + NAME_SLACK_BYTES;
    BL_TRY(bl_rows_begin(e->input, &e->habits->rows, size, &e->sample, e->error));
    bl_buffer_extend(&e->room, e->sample.size);
    const line header = find_header(e);
    if (!header.start) {
        const bool is_blank =
            strspn(bl_buffer_text(&e->sample), " \t\r\n\x1A") == e->input->size - e->input->start;
        return is_blank || fail_headless(e);
    }
    BL_TRY((place_columns(e, header) || blame_line(e, header)) && verify_titles(e, header));
    study_rows(e, header);
    e->input->habits = checksum_of(e->habits);
    e->input->start += (uint64_t)(header.next - e->sample.bytes);
    return true;
}

bool bl_csv_begin(bl_input *input, bl_error *error) {
    examiner e = {input, input->file->format_plan, BL_NEW(&input->arena, bl_csv_habits), .error = error};
    const bool ok = examine(&e);
    bl_buffer_free(&e.sample);
    bl_buffer_free(&e.room);
    return ok;
}
