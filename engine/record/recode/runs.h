/* A recoder is a list of runs of bytes. plan.c makes it and convert.c follows it. */
#pragma once

#include "engine/record/recode.h"

typedef enum {
    RUN_SPACES, /* Slack bytes and padding, which have no source. */
    RUN_KEPT,
    RUN_TEXT,
    RUN_SIGNED, /* A zoned number with its sign in a digit. */
    RUN_BINARY,
    RUN_FLOAT,
} run_kind;

typedef struct {
    run_kind kind;
    uint32_t from, to, size; /* The size is the target's. */
    const bl_field *source, *target;
    bool is_also_text; /* Another field takes the sign's byte for a character, so it must be right as both. */
} recode_run;

struct bl_recoder {
    const bl_field *source;
    uint32_t size; /* Of the target. */
    bl_convention from, to;
    const bl_translation *text;
    bool translates;     /* The encodings differ. */
    uint16_t signs[256]; /* For each digit with a sign, the same in the target; else BL_LACKING. */
    bool is_sign[256];   /* In the target. */
    BL_VECTOR(recode_run) runs;
};

/* The value of the digit 1 followed by `byte`, as a signed number, or 0 if that is invalid. The 1 lets the
 * digit 0 keep its sign. */
int bl_signed_digit_value(const bl_convention *convention, uint8_t byte);
