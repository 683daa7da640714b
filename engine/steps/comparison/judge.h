/* The whole of the rules, one couple at a time. comparer.c takes shortcuts past them where it can. */
#pragma once

#include "engine/steps/comparison/plan.h"

typedef enum {
    VERDICT_IGNORED,
    VERDICT_IMPLIED, /* By the lack of a record, or by another type. It only counts in the sums. */
    VERDICT_TOLERATED,
    VERDICT_DIFFERENT,
} verdict;

typedef struct {
    const item *item;
    verdict verdict;
    const uint8_t *bytes[BL_HANDS]; /* NULL if that record lacks the item. */
} finding;

typedef struct {
    const bl_comparison *comparison;
    const comparison_plan *plan;
    /* The couple. */
    const uint8_t *records[BL_HANDS]; /* One may be NULL. */
    const bl_form *forms[BL_HANDS];
    bool is_mismatched;    /* It lacks a record, or has two types. */
    const uint64_t *flags; /* From the sieve, or NULL. */
    size_t pitch;

    finding *findings; /* With room for every item. */
    size_t finding_count;
    bl_buffer texts[BL_HANDS];
    mpz_t amount, scratch[2];
} judge;

/* Sets the couple, without flags or findings. */
void bl_judge_take(judge *j, const uint8_t *left, const uint8_t *right);
/* Whether the couple's types and counters agree, without which the sieve's flags mean nothing. */
bool bl_judge_is_in_step(const judge *j);
/* Adds to the findings. */
void bl_judge_part(judge *j, const part *p);

/* A table with a bad counter has all its entries, so that nothing hides in it. */
bool bl_judge_has_cell(const bl_cell *cell, const bl_form *form, const uint8_t *record);
/* False if the bytes are no valid number. Text counts as one if it spells one. */
bool bl_judge_read_number(judge *j, const item *it, bl_hand hand, const uint8_t *bytes, bl_decimal *number);
/* Sets `amount` to right minus left, and returns its scale. */
int bl_judge_subtract(judge *j, const bl_decimal numbers[BL_HANDS]);
/* Sets `units` to those of the number at a scale that is at least its own. */
void bl_big_set_scaled(mpz_t units, bl_decimal number, int scale);
/* Sets texts[hand] to the value as people read it. False unless that is a valid number. */
bool bl_judge_show(judge *j, const item *it, bl_hand hand, const uint8_t *bytes);

BL_INLINE bool is_characters(const bl_field *field) {
    return field->kind == BL_FIELD_TEXT || field->kind == BL_FIELD_EDITED_TEXT;
}
