#include "job/load/yaml_text.h"

#include <string.h>

enum { COUNTED_COLUMNS_MAX = 1000 };

static size_t line_break_bytes(const char *at) {
    static const char *const breaks[] = {"\r\n", "\n", "\r", "\xC2\x85", "\xE2\x80\xA8", "\xE2\x80\xA9"};
    for (size_t i = 0; i < BL_COUNT(breaks); i++)
        if (*at == *breaks[i] && strncmp(at, breaks[i], strlen(breaks[i])) == 0) return strlen(breaks[i]);
    return 0;
}

const bl_yaml_text *bl_yaml_text_split(bl_arena *arena, const bl_source *source) {
    bl_yaml_text *text = BL_NEW(arena, bl_yaml_text);
    text->path = source->start.path;
    char *at = bl_arena_text(arena, source->text);
    BL_PUSH(arena, text->lines, at);
    while (*at) {
        size_t break_bytes = line_break_bytes(at);
        if (break_bytes > 0) {
            *at = '\0';
            BL_PUSH(arena, text->lines, at + break_bytes);
        }
        at += BL_MAX(break_bytes, 1);
    }
    return text;
}

static const char *line_at(const bl_yaml_text *text, size_t line) {
    return line < text->lines.count ? text->lines.items[line] : "";
}

static bool continues_character(char byte) {
    return (byte & 0xC0) == 0x80;
}

/* A mark's column counts characters. */
static const char *text_at(const bl_yaml_text *text, yaml_mark_t mark) {
    const char *at = line_at(text, mark.line);
    for (size_t column = 0; *at && column < mark.column; column += !continues_character(*at))
        at++;
    return at;
}

bl_position bl_yaml_position(const bl_yaml_text *text, yaml_mark_t mark) {
    /* A position's column counts bytes. Counting them for each node of an endless line would be quadratic. */
    if (mark.column < COUNTED_COLUMNS_MAX)
        mark.column = (size_t)(text_at(text, mark) - line_at(text, mark.line));
    return (bl_position){text->path, (uint32_t)mark.line + 1, (uint32_t)mark.column + 1};
}

/* Scalars as they were written */

static bool is_block(const bl_yaml_span *span) {
    return span->style == YAML_LITERAL_SCALAR_STYLE || span->style == YAML_FOLDED_SCALAR_STYLE;
}

/* The part of a line that belongs to the scalar, with spaces in place of what comes before it. */
static const char *own_part(bl_arena *arena, const bl_yaml_span *span, size_t line) {
    size_t column = line == span->start.line ? span->start.column : 0;
    const char *from = text_at(span->text, (yaml_mark_t){.line = line, .column = column});
    const char *to = line == span->end.line ? text_at(span->text, span->end) : from + strlen(from);
    return bl_arena_printf(arena, "%*s%.*s", (int)column, "", (int)BL_MAX(to - from, 0), from);
}

static size_t leading_spaces(const char *text) {
    const char *first = text + strspn(text, " \n"), *line = first;
    while (line > text && line[-1] == ' ')
        line--;
    return (size_t)(first - line);
}

static bl_source unfold(bl_arena *arena, const bl_yaml *node) {
    const bl_yaml_span *span = node->span;
    const size_t first = span->start.line + is_block(span);
    BL_VECTOR(const char *) lines = {0};
    size_t margin = SIZE_MAX;
    for (size_t line = first; line <= span->end.line; line++) {
        const char *part = own_part(arena, span, line);
        BL_PUSH(arena, lines, part);
        size_t indent = strspn(part, " ");
        /* A block such as "|2" keeps some of its first line's indentation. */
        if (part[indent] && margin == SIZE_MAX) indent -= BL_MIN(indent, leading_spaces(node->text));
        if (part[strspn(part, " ")]) margin = BL_MIN(margin, indent);
    }
    if (margin == SIZE_MAX) return (bl_source){"", 0, node->position};

    bl_buffer joined = {0};
    BL_EACH (line, lines)
        bl_buffer_printf(&joined, "%s%s", line == lines.items ? "" : "\n", *line + strnlen(*line, margin));
    bl_source source = {bl_arena_copy(arena, joined.bytes, joined.size), joined.size,
                        bl_yaml_position(span->text, (yaml_mark_t){.line = first, .column = margin})};
    /* The first line may be empty, and so shorter than the margin. */
    source.start.column = BL_MAX(source.start.column, (uint32_t)margin + 1);
    bl_buffer_free(&joined);
    return source;
}

bool bl_yaml_source(bl_arena *arena, const bl_yaml *node, bl_source *source, bl_error *error) {
    const bl_yaml_span *span = node->span;
    const bool is_plain = span->style == YAML_PLAIN_SCALAR_STYLE,
               is_one_line = span->start.line == span->end.line;
    if (is_block(span) || (is_plain && !is_one_line)) {
        *source = unfold(arena, node);
        return true;
    }
    if (!is_one_line && strstr(node->text, "*>")) {
        bl_fail_at(error, node->position, "a *> comment in quoted text could hide the lines after it");
        bl_error_detail(error, "YAML joins the lines of quoted text into one.");
        return bl_fail_hint(error, "Drop the quotes, put | after the colon, and indent the lines below it.");
    }
    yaml_mark_t start = span->start;
    start.column += strspn(text_at(span->text, start), " ") + !is_plain;
    *source = (bl_source){node->text, strlen(node->text), bl_yaml_position(span->text, start)};
    return true;
}

/* Syntax errors */

static bool mentions(const char *text, const char *words) {
    return text && strstr(text, words);
}

/* A key that a no-break space has turned into text is noticed only at the next key. */
static bool follows_no_break_space(const bl_yaml_text *text, size_t line) {
    while (line-- > 0) {
        const char *words = line_at(text, line) + strspn(line_at(text, line), " ");
        if (*words && *words != '#') return strstr(words, BL_NO_BREAK_SPACE);
    }
    return false;
}

/* As word processors write lists. */
static bool starts_with_dash(const char *line) {
    static const char *const dashes[] = {"\u2013", "\u2014", "\u2022"};
    for (size_t i = 0; i < BL_COUNT(dashes); i++)
        if (strncmp(line + strspn(line, " "), dashes[i], strlen(dashes[i])) == 0) return true;
    return false;
}

static const char *likely_cause(const bl_yaml_text *text, const yaml_parser_t *parser) {
    const char *line = line_at(text, parser->problem_mark.line), *at = text_at(text, parser->problem_mark);
    const char *before = at;
    while (before > line && before[-1] == ' ')
        before--;
    const char previous = (char)(before > line ? before[-1] : '\0');

    if (memchr(line, '\t', strspn(line, " \t"))) return "Indent with spaces: YAML does not allow tabs there.";
    if (strstr(line, BL_NO_BREAK_SPACE)) return "Retype the spaces in this line: some are no-break spaces.";
    if (follows_no_break_space(text, parser->problem_mark.line))
        return "Retype the spaces in the line before this one: some are no-break spaces.";
    if (starts_with_dash(line) || starts_with_dash(line_at(text, parser->problem_mark.line - 1)))
        return "Start each item of a list with a plain \"- \": here one has a long dash or a bullet.";
    if (strncmp(at, "```", 3) == 0) return "Remove the ``` lines: they are Markdown, not part of the job.";
    if (previous == '$' && *at == '{')
        return "Inside { } or [ ], put quotes around a value that uses a parameter: \"${data}/master.dat\".";
    if (mentions(parser->context, "quoted scalar"))
        return mentions(parser->problem, "escape") || mentions(parser->problem, "hex")
                   ? "Between double quotes a backslash starts an escape. Use single quotes."
                   : "Close the quote.";
    if (previous == '\'' || previous == '"')
        return "YAML ends a value that starts with a quote at the closing quote. Put the other kind of "
               "quotes "
               "around all of it: \"'A' = MODE\".";
    if (mentions(parser->context, "flow")) return "Check the commas, and that each { or [ is closed.";
    if (mentions(parser->context, "alias") || mentions(parser->context, "block scalar"))
        return "Rules need a | after the colon, and start on the next line, indented.";
    if (mentions(parser->problem, "mapping values"))
        return "Check the indentation, and that the key above has its colon. Text that holds \": \" needs "
               "quotes, or for rules a | after their key.";
    return "Check the indentation: the keys of one map line up, each followed by a colon and a space. Rules "
           "need a | after their key, and no line further left than their first.";
}

/* Before it has characters, libyaml knows only a byte offset. */
static bl_position position_of_byte(const bl_yaml_text *text, size_t offset) {
    const char *at = text->lines.items[0] + offset;
    size_t line = text->lines.count - 1;
    while (text->lines.items[line] > at)
        line--;
    return (bl_position){text->path, (uint32_t)line + 1, (uint32_t)(at - text->lines.items[line]) + 1};
}

void bl_yaml_report_syntax(const bl_yaml_text *text, const yaml_parser_t *parser, bl_error *error) {
    bl_error_set(error, BL_RC_CANNOT_START, "invalid YAML: %s",
                 parser->problem ? parser->problem : "out of memory");
    if (parser->error == YAML_READER_ERROR) {
        bl_error_locate(error, position_of_byte(text, parser->problem_offset));
        bl_error_hint(error, "Save the job file as UTF-8 text, without control characters.");
        return;
    }
    /* What is left unfinished is noticed only later, and is mended where it starts. */
    bool is_unfinished =
        mentions(parser->problem, "end of stream") || mentions(parser->context, "simple key");
    bl_error_locate(error,
                    bl_yaml_position(text, is_unfinished ? parser->context_mark : parser->problem_mark));
    if (!is_unfinished && mentions(parser->context, "flow"))
        bl_error_detail(error, "The open bracket is in line %zu, column %zu.", parser->context_mark.line + 1,
                        parser->context_mark.column + 1);
    bl_error_hint(error, "%s", likely_cause(text, parser));
}
