#include "engine/rules/scope.h"

#include <string.h>

const bl_encoding *bl_scope_encoding_for(const bl_scope *scope, const char *text) {
    const bl_encoding *found = NULL;
    bl_buffer bytes = {0};
    bl_error ignored;
    BL_EACH (area, scope->areas) {
        const bl_encoding *encoding = area->layout ? area->layout->convention.encoding : NULL;
        if (!found && encoding && text && bl_encoding_encode(encoding, text, strlen(text), &bytes, &ignored))
            found = encoding;
    }
    bl_buffer_free(&bytes);
    return found ? found : scope->encoding;
}
