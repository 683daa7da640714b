#include "engine/record/reference_format.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum {
    INDICATOR_COLUMN = 7,
    LAST_CODE_COLUMN = 72,
    FIXED_COLUMNS_MAX = 160, /* A longer line is several cards that lost their line ends. */
    TAB_COLUMNS = 8,
};

typedef struct {
    const char *start, *end;
} span;

typedef struct {
    bl_reading *reading;
    bl_reference_format format;
    span line;
    bl_position position; /* Of the line. */
    bl_buffer text;
    size_t newlines_owed; /* Held back, so that a continuation can join the last code. */
    /* How the last code ended. */
    char open_quote;
    size_t columns_left;
} reader;

static bool is_blank(char c) {
    return isspace((unsigned char)c);
}

static bool is_quote(char c) {
    return c == '\'' || c == '"';
}

static size_t span_size(span text) {
    return (size_t)(text.end - text.start);
}

static span trim(span text) {
    while (text.start < text.end && is_blank(*text.start))
        text.start++;
    while (text.start < text.end && is_blank(text.end[-1]))
        text.end--;
    return text;
}

static bool starts_with(span text, const char *prefix) {
    return span_size(text) >= strlen(prefix) && strncasecmp(text.start, prefix, strlen(prefix)) == 0;
}

static bool accept(span *text, const char *word) {
    if (!starts_with(*text, word)) return false;
    *text = trim((span){text->start + strlen(word), text->end});
    return true;
}

/* The columns used once byte `c` is added. Editors count characters, so the rest of a UTF-8 one adds none. */
static size_t advance(size_t columns, char c) {
    if (c == '\t') return columns + TAB_COLUMNS - columns % TAB_COLUMNS;
    return columns + ((c & 0xC0) != 0x80);
}

/* The character that covers `column`, or the end of the line. */
static const char *find_column(span line, size_t column) {
    for (size_t columns = 0; line.start < line.end; line.start++)
        if ((columns = advance(columns, *line.start)) >= column) break;
    return line.start;
}

static size_t count_columns(span text) {
    size_t columns = 0;
    for (; text.start < text.end; text.start++)
        columns = advance(columns, *text.start);
    return columns;
}

/* Keeps the first fault and reads on, so that the counts cover the whole text. */
static void refuse(reader *r, const char *at, const char *message, const char *hint) {
    if (!r->reading->is_valid) return;
    r->reading->is_valid = false;
    bl_position position = r->position;
    position.column += (uint32_t)(at - r->line.start);
    bl_fail_at(&r->reading->error, position, "%s", message);
    bl_error_hint(&r->reading->error, "%s", hint);
}

static void append_repeated(reader *r, char c, size_t count) {
    if (count > 0) memset(bl_buffer_extend(&r->text, count), c, count);
}

static void follow_quotes(char c, char *open_quote) {
    if (c == *open_quote)
        *open_quote = '\0';
    else if (!*open_quote && is_quote(c))
        *open_quote = c;
}

/* Adds code up to any *> comment. If it `joins`, its first word or literal goes onto the last code. */
static void add_code(reader *r, span code, bool joins) {
    const char *at = code.start;
    if (!joins) r->open_quote = '\0';
    for (; joins && at < code.end && (r->open_quote || !is_blank(*at)); at++)
        follow_quotes(*at, &r->open_quote);
    bl_buffer_append(&r->text, code.start, (size_t)(at - code.start));
    span rest = {at, at};
    for (; rest.end < code.end && (r->open_quote || !starts_with((span){rest.end, code.end}, "*>"));
         rest.end++)
        follow_quotes(*rest.end, &r->open_quote);
    if (!r->open_quote) rest = trim(rest);
    if (rest.start < rest.end) {
        append_repeated(r, '\n', r->newlines_owed);
        append_repeated(r, ' ', (size_t)(rest.start - r->line.start));
        bl_buffer_append(&r->text, rest.start, span_size(rest));
        r->newlines_owed = 0;
    }
    size_t columns = count_columns((span){r->line.start, rest.end});
    r->columns_left = LAST_CODE_COLUMN - BL_MIN(columns, LAST_CODE_COLUMN);
    r->reading->period_lines += r->text.size > 0 && r->text.bytes[r->text.size - 1] == '.';
}

static void add_continuation(reader *r, span code) {
    code.start = trim(code).start;
    if (code.start == code.end) return;
    const char first = *code.start;
    if (r->open_quote && first != r->open_quote) {
        refuse(r, code.start, "this line continues a literal but does not start with its quote",
               "After the hyphen in column 7, put a quote before the rest of the literal.");
        add_code(r, code, false);
    } else if (r->open_quote) {
        /* The literal runs to column 72, even if the line does not. */
        append_repeated(r, ' ', r->columns_left);
        add_code(r, (span){code.start + 1, code.end}, true);
    } else if (is_quote(first)) {
        /* A quote in column 72 may be the first half of a doubled one. */
        bool is_doubled =
            r->text.size > 0 && r->columns_left == 0 && span_size(code) > 1 && code.start[1] == first;
        add_code(r, (span){code.start + is_doubled, code.end}, is_doubled);
    } else {
        add_code(r, code, r->text.size > 0);
    }
}

static bool accept_format(reader *r, span *text) {
    const bool is_free = accept(text, "FREE");
    if (!is_free && !accept(text, "FIXED")) return false;
    r->format = is_free ? BL_FREE_FORMAT : BL_FIXED_FORMAT;
    return true;
}

static bool accept_any(span *text, const char *const *words) {
    while (*words && !accept(text, *words))
        words++;
    return *words != NULL;
}

static bool obeys_directive(reader *r, span text) {
    static const char *const IDLE[] = {"PAGE", "LISTING", "TURN", "CALLINTERFACE", "D ", NULL};
    static const char *const MARKS[] = {"\"", "'", "(", ")", NULL};
    accept(&text, ">>");
    accept(&text, "$");
    if (accept_any(&text, IDLE)) return true;
    const bool is_setting = accept(&text, "SET");
    if (!accept(&text, "SOURCE")) return false;
    accept(&text, "FORMAT");
    accept(&text, "IS");
    accept_any(&text, MARKS);
    BL_TRY(accept_format(r, &text));
    accept_any(&text, MARKS);
    return !is_setting || text.start == text.end; /* Another setting could change sizes. */
}

static bool is_directive(span text) {
    return starts_with(text, ">>") || starts_with(text, "$SET") || starts_with(text, "$IF");
}

static bool only_shapes_listing(span text) {
    span title = text;
    if (accept(&title, "TITLE") && title.start < title.end && is_quote(*title.start)) return true;
    if (!accept(&text, "EJECT") && !accept(&text, "SKIP1") && !accept(&text, "SKIP2") &&
        !accept(&text, "SKIP3"))
        return false;
    accept(&text, ".");
    return text.start == text.end;
}

static bool starts_entry(span text) {
    span rest = text;
    if (accept_any(&rest, (const char *const[]){"COPY ", "REPLACE ", "EXEC ", "FD ", "DECIMAL-POINT ", NULL}))
        return true;
    size_t digits = 0;
    while (digits < span_size(text) && isdigit((unsigned char)text.start[digits]))
        digits++;
    return digits > 0 && digits <= 2 && (digits == span_size(text) || is_blank(text.start[digits]));
}

static void read_code(reader *r, span code) {
    span text = trim(code);
    if (text.start == text.end || *text.start == '*' || only_shapes_listing(text)) return;
    if (is_directive(text)) {
        if (!obeys_directive(r, text))
            refuse(r, text.start, "this compiler directive is not supported",
                   "It could change the layout. Keep the lines that apply, and remove it.");
        return;
    }
    r->reading->level_lines += starts_entry(text);
    add_code(r, code, false);
}

static void read_fixed_line(reader *r) {
    const char *indicator = find_column(r->line, INDICATOR_COLUMN);
    if (indicator == r->line.end || strchr("*/Dd", *indicator)) return;
    const span code = {indicator + 1, find_column(r->line, LAST_CODE_COLUMN + 1)}, whole = trim(r->line);
    if (find_column(r->line, FIXED_COLUMNS_MAX + 1) < whole.end)
        refuse(r, code.end, "this line is far too long for the fixed format",
               "If the copybook has lost its line ends, transfer it again as text.");
    if (*indicator == '-')
        add_continuation(r, code);
    else if (is_blank(*indicator))
        read_code(r, code);
    else if (!isgraph((unsigned char)*indicator)) /* The tokenizer names the byte. */
        read_code(r, (span){indicator, code.end});
    else if (*whole.start != '*')
        refuse(r, indicator, "column 7 holds neither a space nor one of * / - D",
               "In the fixed format, entries start in column 8 or later.");
}

static void read_line(reader *r) {
    span text = trim(r->line);
    if (starts_with(text, "*>")) return;
    if (starts_with(text, "/") && text.start == find_column(r->line, INDICATOR_COLUMN)) return;
    if (r->format == BL_FREE_FORMAT || is_directive(text))
        read_code(r, r->line);
    else
        read_fixed_line(r);
}

void bl_reference_format_read(bl_arena *arena, const bl_source *source, bl_reference_format format,
                              bl_reading *reading) {
    *reading = (bl_reading){.is_valid = true};
    reader r = {.reading = reading, .format = format, .position = source->start};
    const char *at = source->text, *end = at + source->size;
    while (end > at && (end[-1] == '\x1A' || is_blank(end[-1]))) /* DOS ends a file with 1A. */
        end--;
    for (; at < end; r.position.line++, r.newlines_owed++) {
        r.line = (span){at, at + strcspn(at, "\r\n")};
        r.line.end = BL_MIN(r.line.end, end);
        read_line(&r);
        at = r.line.end + (starts_with((span){r.line.end, end}, "\r\n") ? 2 : 1);
    }
    reading->source =
        (bl_source){bl_arena_copy(arena, r.text.bytes, r.text.size), r.text.size, source->start};
    bl_buffer_free(&r.text);
}
