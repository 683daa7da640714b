#include "engine/io/csv_cell.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "engine/base/error.h"

/* Of a number in a spreadsheet. */
enum { SHOWN_DIGITS = 11, KEPT_DIGITS = 15 };

static const char DIGITS[] = "0123456789";

static bool is_among(uint8_t byte, const char *set) {
    return byte && strchr(set, byte);
}

static bool has_only(const uint8_t *text, const uint8_t *end, const char *set) {
    while (text < end && is_among(*text, set))
        text++;
    return text == end;
}

static bool starts_word(const uint8_t *text, size_t size, const char *const *words) {
    for (; *words; words++)
        if (strncasecmp((const char *)text, *words, size) == 0) return true;
    return false;
}

/* 1E5, 50%, 1/2, MAR1, 3 Sept, 9 AM or TRUE. */
static bool looks_like_value(const uint8_t *text, const uint8_t *end) {
    static const char *const TRUTHS[] = {"true", "false", NULL}, *const HOURS[] = {"am", "pm", "e", NULL};
    static const char *const MONTHS[] = {"january",  "february", "march",  "april",     "may",
                                         "june",     "july",     "august", "september", "october",
                                         "november", "december", NULL};
    bool has_digit = false;
    for (const uint8_t *at = text, *word = text; at < end; word = at) {
        while (at < end && isalpha(*at))
            at++;
        const size_t size = (size_t)(at - word);
        if (size == 0) {
            BL_TRY(is_among(*at, "0123456789 +-.,/:%$()"));
            has_digit |= isdigit(*at++) != 0;
        } else if (word == text && at == end) {
            return size >= strlen("true") + (tolower(*word) == 'f') && starts_word(word, size, TRUTHS);
        } else {
            BL_TRY(size >= 3 ? starts_word(word, size, MONTHS) : has_digit && starts_word(word, size, HOURS));
        }
    }
    return has_digit;
}

/* A spreadsheet drops leading zeros, and gives a longer number an exponent. */
static bool is_safe_number(const uint8_t *text, const uint8_t *end) {
    text += *text == '-';
    const uint8_t *point = memchr(text, '.', (size_t)(end - text)), *whole_end = point ? point : end;
    return text < whole_end && end - text <= SHOWN_DIGITS && (*text != '0' || whole_end == text + 1) &&
           has_only(text, whole_end, DIGITS) &&
           (!point || (point + 1 < end && has_only(point + 1, end, DIGITS)));
}

static bool needs_apostrophe(const uint8_t *text, const uint8_t *end, bl_cell_style style) {
    while (text < end && *text == ' ')
        text++;
    BL_TRY(style != BL_CELL_EXACT && text < end &&
           !(style == BL_CELL_UNCHANGED && is_safe_number(text, end)));
    return is_among(*text, "=+-@\t\r'") || looks_like_value(text, end);
}

bl_cell_style bl_csv_number_style(const uint8_t *text, size_t size) {
    size_t digits = 0;
    for (size_t i = 0; i < size && text[i] != 'e'; i++)
        digits += isdigit(text[i]) != 0;
    return digits > KEPT_DIGITS ? BL_CELL_AS_TEXT : BL_CELL_EXACT;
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
        (size_t)(bl_csv_write_cell(out, (const uint8_t *)text, size, ',', BL_CELL_UNCHANGED) - csv->bytes);
}
