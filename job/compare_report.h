/* What a comparison found, as JSON and as rows of CSV. */
#pragma once

#include "job/compare.h"

/* A difference, or a record that is alone. */
typedef struct {
    const char *key;            /* NULL if records pair by position. */
    uint64_t numbers[BL_HANDS]; /* Of the records; 0 for none. */
    bl_outcome outcome;
    bl_difference difference; /* Zeroed for a record that is alone. */
} bl_compare_row;

void bl_compare_add_heading(bl_buffer *csv);
void bl_compare_add_row(bl_buffer *csv, const bl_compare_row *row);
json_t *bl_compare_row_json(const bl_compare_row *row);

/* `order` is "position", "stored" or "sorted"; `collation` is NULL for the first. */
json_t *bl_compare_report(const bl_compare_orders *orders, const bl_comparison *comparison,
                          const bl_tally *tally, const char *order, const bl_encoding *collation,
                          json_t *examples);
