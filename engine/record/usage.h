/* The words of the USAGE clause, and what each says about a field's bytes. */
#pragma once

#include "engine/record/tokens.h"

typedef enum {
    BL_FORM_DISPLAY,
    BL_FORM_NATIONAL,
    BL_FORM_PACKED,
    BL_FORM_DIGITS, /* Packed without a sign. */
    BL_FORM_BINARY,
    BL_FORM_COMPACT, /* Big-endian in as few bytes as hold the picture. */
    BL_FORM_NATIVE,  /* Binary in the machine's byte order, that holds whatever its bytes can. */
    BL_FORM_INTEGER, /* Native, without a picture. */
    BL_FORM_ADDRESS, /* The same without a sign. */
    BL_FORM_FLOAT,
    BL_FORM_UNSUPPORTED,
} bl_usage_form;

typedef struct {
    const char *name, *other_names;
    bl_usage_form form;
    uint8_t sizes[2]; /* By bl_dialect, if the usage needs no picture; else 0. */
} bl_usage_clause;

/* NULL if the token names no usage. */
const bl_usage_clause *bl_usage_find(const bl_token *token);
