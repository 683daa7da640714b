#include "engine/io/file.h"

#include <strings.h>

#include "engine/base/suggest.h"
#include "engine/io/input.h"

static const bl_format *const FORMATS[] = {&bl_format_fixed};

const bl_format *bl_format_choose(const char *name, bl_error *error) {
    if (!name) return &bl_format_fixed;
    bl_suggestion suggestion = {.wanted = name};
    for (size_t i = 0; i < BL_COUNT(FORMATS); i++) {
        if (strcasecmp(name, FORMATS[i]->name) == 0) return FORMATS[i];
        bl_suggest_offer(&suggestion, FORMATS[i]->name);
    }
    bl_error_set(error, BL_RC_CANNOT_START, "this version has no format \"%s\"", name);
    bl_suggest_hint(&suggestion, error);
    return NULL;
}

const char *bl_format_name(const bl_format *format) {
    return format->name;
}
