#include "engine/base/suggest.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum { COMPARED_MAX = 64 };

static int fold(char c) {
    return c == '_' ? '-' : tolower((unsigned char)c);
}

/* Insertions, deletions, changes and swaps of neighbours each count one. */
static size_t edit_distance(const char *a, const char *b) {
    size_t a_length = strnlen(a, COMPARED_MAX), b_length = strnlen(b, COMPARED_MAX);
    uint8_t cost[COMPARED_MAX + 1][COMPARED_MAX + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            int best = (int)(i + j);
            if (i > 0 && j > 0) {
                best = BL_MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
                best = BL_MIN(best, cost[i - 1][j - 1] + (fold(a[i - 1]) != fold(b[j - 1])));
            }
            if (i > 1 && j > 1 && fold(a[i - 1]) == fold(b[j - 2]) && fold(a[i - 2]) == fold(b[j - 1]))
                best = BL_MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (uint8_t)best;
        }
    }
    return cost[a_length][b_length];
}

void bl_suggest_offer(bl_suggestion *suggestion, const char *name) {
    size_t distance = edit_distance(suggestion->wanted, name);
    if (!suggestion->nearest || distance < suggestion->distance) {
        suggestion->nearest = name;
        suggestion->distance = distance;
    }
    size_t used = suggestion->choices_bytes;
    if (used < sizeof suggestion->choices)
        suggestion->choices_bytes += (size_t)snprintf(
            suggestion->choices + used, sizeof suggestion->choices - used, "%s%s", used ? ", " : "", name);
}

static bool is_ascii(const char *text) {
    for (; *text; text++)
        if (!isascii(*text)) return false;
    return true;
}

bool bl_suggest_hint(const bl_suggestion *suggestion, bl_error *error) {
    if (!suggestion->nearest) return false;
    if (!is_ascii(suggestion->wanted) && is_ascii(suggestion->nearest))
        bl_error_hint(error,
                      "It holds characters that are not ASCII, and may only look like the right ones.");
    size_t longer = BL_MAX(strlen(suggestion->wanted), strlen(suggestion->nearest));
    if (suggestion->distance * 2 <= longer)
        return bl_fail_hint(error, "Did you mean \"%s\"?", suggestion->nearest);
    if (suggestion->choices_bytes < sizeof suggestion->choices)
        return bl_fail_hint(error, "Use one of: %s.", suggestion->choices);
    return bl_fail_hint(error, "The nearest valid name is \"%s\".", suggestion->nearest);
}

bool bl_choose(const char *what, const char *name, const char *const *names, size_t count, size_t *index,
               bl_error *error) {
    bl_suggestion suggestion = {.wanted = name};
    for (*index = 0; *index < count; ++*index)
        if (strcasecmp(name, names[*index]) == 0) return true;
    for (size_t i = 0; i < count; i++)
        bl_suggest_offer(&suggestion, names[i]);
    bl_fail(error, BL_RC_CANNOT_START, "unknown %s \"%s\"", what, name);
    return bl_suggest_hint(&suggestion, error);
}
