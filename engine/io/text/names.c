#include "engine/io/text/names.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "engine/base/suggest.h"
#include "engine/record/national.h"

enum { EXCERPT_BYTES = 60 };

static int fold(uint8_t byte) {
    return byte == '_' || byte == ' ' ? '-' : toupper(byte);
}

static int compare(const char *name, const uint8_t *text, size_t size) {
    size_t at = 0;
    while (at < size && name[at] && fold((uint8_t)name[at]) == fold(text[at]))
        at++;
    return (name[at] ? fold((uint8_t)name[at]) : -1) - (at < size ? fold(text[at]) : -1);
}

static int by_text(const void *left, const void *right) {
    const bl_name *a = left, *b = right;
    const int order = compare(a->text, (const uint8_t *)b->text, strlen(b->text));
    return order ? order : (a->index > b->index) - (a->index < b->index);
}

void bl_names_sort(bl_names *names) {
    if (names->count > 0) qsort(names->items, names->count, sizeof *names->items, by_text);
}

uint32_t bl_names_find(const bl_names *names, const uint8_t *text, size_t size) {
    size_t low = 0;
    for (size_t high = names->count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (compare(names->items[middle].text, text, size) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    /* A copybook may have both A-B and A_B. */
    uint32_t index = BL_NO_NAME;
    for (; low < names->count && compare(names->items[low].text, text, size) == 0; low++)
        if (index == BL_NO_NAME || strncasecmp(names->items[low].text, (const char *)text, size) == 0)
            index = names->items[low].index;
    return index;
}

bool bl_names_fail(const bl_names *names, const char *what, const uint8_t *text, size_t size,
                   bl_error *error) {
    const bl_excerpt wanted = bl_excerpt_of(text, size);
    bl_suggestion suggestion = {.wanted = wanted.text};
    BL_EACH (name, *names)
        bl_suggest_offer(&suggestion, name->text);
    bl_fail(error, BL_RC_FAILED, "the layout has no field for the %s \"%s\"", what, wanted.text);
    bl_suggest_hint(&suggestion, error);
    return bl_fail_hint(error, "Rename the %s, or remove it.", what);
}

bl_excerpt bl_excerpt_of(const uint8_t *text, size_t size) {
    size_t shown = BL_MIN(size, EXCERPT_BYTES);
    while (shown > 0 && shown < size && (text[shown] & 0xC0) == 0x80)
        shown--;
    bl_buffer scratch = {0};
    const bool is_utf8 = bl_national_encode((const char *)text, shown, &scratch);
    bl_buffer_free(&scratch);
    bl_excerpt excerpt = {{0}};
    char *out = excerpt.text;
    for (size_t i = 0; i < shown; i++) {
        const bool prints = text[i] >= ' ' && text[i] != 0x7F && (text[i] < 0x80 || is_utf8);
        out += snprintf(out, sizeof "\\xFF", prints ? "%c" : "\\x%02X", text[i]);
    }
    if (shown < size) memcpy(out, "...", sizeof "...");
    return excerpt;
}
