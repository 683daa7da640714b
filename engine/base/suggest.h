/* Finds the nearest valid name for a misspelt one. */
#pragma once

#include "engine/base/error.h"

/* Start with `{.wanted = name}`, offer every valid name, then add the hint. */
typedef struct {
    const char *wanted;
    const char *nearest;
    size_t distance;
    char choices[200]; /* The names offered, while they fit. */
    size_t choices_bytes;
} bl_suggestion;

void bl_suggest_offer(bl_suggestion *suggestion, const char *name);
/* Adds "Did you mean ...?" or, if nothing is near, the valid names. Returns false. */
bool bl_suggest_hint(const bl_suggestion *suggestion, bl_error *error);

/* The index of `name` among `names` (in any case), or an error about an unknown `what`. */
bool bl_choose(const char *what, const char *name, const char *const *names, size_t count, size_t *index,
               bl_error *error);
