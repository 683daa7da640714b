#include "engine/record/usage.h"

static const bl_usage_clause USAGES[] = {
    {"DISPLAY", "", BL_FORM_DISPLAY},
    {"NATIONAL", "", BL_FORM_NATIONAL},
    {"COMP-3", "COMPUTATIONAL-3|PACKED-DECIMAL", BL_FORM_PACKED},
    {"COMP", "COMPUTATIONAL|COMP-4|COMPUTATIONAL-4|BINARY|COMP-0|COMPUTATIONAL-0", BL_FORM_BINARY},
    {"COMP-5", "COMPUTATIONAL-5", BL_FORM_NATIVE},
    {"COMP-1", "COMPUTATIONAL-1|FLOAT-SHORT", BL_FORM_FLOAT, {4, 4}},
    {"COMP-2", "COMPUTATIONAL-2|FLOAT-LONG", BL_FORM_FLOAT, {8, 8}},
    {"COMP-6",
     "COMP-N|COMP-X|COMPUTATIONAL-6|COMPUTATIONAL-N|COMPUTATIONAL-X|DISPLAY-1|UTF-8|INDEX|POINTER|POINTER-32|"
     "PROCEDURE-POINTER|FUNCTION-POINTER|PROGRAM-POINTER|BINARY-CHAR|BINARY-SHORT|BINARY-LONG|BINARY-DOUBLE",
     BL_FORM_UNSUPPORTED},
};

const bl_usage_clause *bl_usage_find(const bl_token *token) {
    for (size_t i = 0; i < BL_COUNT(USAGES); i++)
        if (bl_token_is(token, USAGES[i].name) || bl_token_is(token, USAGES[i].other_names))
            return &USAGES[i];
    return NULL;
}
