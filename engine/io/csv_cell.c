#include "engine/io/csv_cell.h"

#include <string.h>

static bool is_among(uint8_t byte, const char *set) {
    return byte && strchr(set, byte);
}

static bool has_only(const uint8_t *text, const uint8_t *end, const char *set) {
    while (text < end && is_among(*text, set))
        text++;
    return text == end;
}

static bool needs_apostrophe(const uint8_t *text, const uint8_t *end, bl_cell_style style) {
    while (text < end && *text == ' ')
        text++;
    if (style == BL_CELL_EXACT || text == end) return false;
    if (style == BL_CELL_AS_TEXT)
        return is_among(*text, "=+-@\t\r'") ||
               (*text != 'E' && *text != 'e' && has_only(text, end, "0123456789 +-.,/:%$()Ee"));
    const bool is_negative_number = *text == '-' && end - text > 1 && has_only(text + 1, end, "0123456789.");
    return is_among(*text, "=+-@\t\r") && !is_negative_number;
}

uint8_t *bl_csv_write_cell(uint8_t *out, const uint8_t *text, size_t size, char delimiter,
                           bl_cell_style style) {
    /* A spreadsheet may part cells at any of the usual delimiters. */
    bool is_quoted = false;
    for (size_t i = 0; i < size; i++)
        is_quoted |= text[i] < ' ' || text[i] == '"' || text[i] == ',' || text[i] == ';' ||
                     text[i] == (uint8_t)delimiter;
    if (is_quoted) *out++ = '"';
    if (needs_apostrophe(text, text + size, style)) *out++ = '\'';
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '"') *out++ = '"';
        *out++ = text[i];
    }
    if (is_quoted) *out++ = '"';
    return out;
}

void bl_csv_add_cell(bl_buffer *csv, const char *text) {
    const size_t size = strlen(text);
    uint8_t *out = bl_buffer_extend(csv, 2 * size + 4);
    *out++ = ',';
    csv->size =
        (size_t)(bl_csv_write_cell(out, (const uint8_t *)text, size, ',', BL_CELL_NO_FORMULA) - csv->bytes);
}
