#include "engine/steps/rejects.h"

#include <string.h>

#include "engine/base/decimal.h"

/* A spreadsheet would run such text as a formula. A negative number is safe. */
static bool looks_like_formula(const char *text) {
    bl_decimal number;
    const char first = text[strspn(text, " ")];
    return first && strchr("=+-@\t\r", first) && !(first == '-' && bl_decimal_parse(text, &number));
}

static void add_cell(bl_buffer *csv, const char *text) {
    const bool is_quoted = strpbrk(text, ",;\"\r\n");
    bl_buffer_append(csv, ",\"", 1 + is_quoted);
    if (looks_like_formula(text)) bl_buffer_append(csv, "'", 1);
    for (const char *quote = NULL; is_quoted && (quote = strchr(text, '"')); text = quote + 1) {
        bl_buffer_append(csv, text, (size_t)(quote + 1 - text));
        bl_buffer_append(csv, "\"", 1);
    }
    bl_buffer_append_text(csv, text);
    bl_buffer_append(csv, "\"", is_quoted);
}

void bl_reasons_add(bl_buffer *csv, uint64_t record_number, const char *key, const char *code,
                    const char *reason, const char *file) {
    bl_decimal_format(csv, (bl_decimal){.units = record_number});
    add_cell(csv, key);
    add_cell(csv, code);
    add_cell(csv, reason);
    add_cell(csv, file);
    bl_buffer_append(csv, "\n", 1);
}
