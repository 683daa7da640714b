#include "engine/record/usage.h"

static const bl_usage_clause USAGES[] = {
    {"DISPLAY", "", BL_FORM_DISPLAY},
    {"NATIONAL", "", BL_FORM_NATIONAL},
    {"COMP-3", "COMPUTATIONAL-3|PACKED-DECIMAL", BL_FORM_PACKED},
    {"COMP", "COMPUTATIONAL|COMP-4|COMPUTATIONAL-4|BINARY|COMP-0|COMPUTATIONAL-0", BL_FORM_BINARY},
    {"COMP-5", "COMPUTATIONAL-5", BL_FORM_NATIVE},
    {"COMP-1", "COMPUTATIONAL-1|FLOAT-SHORT", BL_FORM_FLOAT, {4, 4}},
    {"COMP-2", "COMPUTATIONAL-2|FLOAT-LONG", BL_FORM_FLOAT, {8, 8}},
    {"COMP-6", "COMPUTATIONAL-6", BL_FORM_DIGITS},
    {"COMP-X", "COMPUTATIONAL-X|COMP-N|COMPUTATIONAL-N", BL_FORM_COMPACT},
    {"BINARY-CHAR", "", BL_FORM_INTEGER, {1, 1}},
    {"BINARY-SHORT", "", BL_FORM_INTEGER, {2, 2}},
    {"BINARY-LONG", "BINARY-INT", BL_FORM_INTEGER, {4, 4}},
    {"BINARY-DOUBLE", "BINARY-LONG-LONG", BL_FORM_INTEGER, {8, 8}},
    {"INDEX", "", BL_FORM_INTEGER, {4, 4}},
    {"POINTER", "FUNCTION-POINTER", BL_FORM_ADDRESS, {4, 8}},
    {"POINTER-32", "", BL_FORM_ADDRESS, {4, 4}},
    {"PROCEDURE-POINTER", "PROGRAM-POINTER", BL_FORM_ADDRESS, {8, 8}},
    {"DISPLAY-1", "UTF-8", BL_FORM_UNSUPPORTED},
};

const bl_usage_clause *bl_usage_find(const bl_token *token) {
    for (size_t i = 0; i < BL_COUNT(USAGES); i++)
        if (bl_token_is(token, USAGES[i].name) || bl_token_is(token, USAGES[i].other_names))
            return &USAGES[i];
    return NULL;
}
