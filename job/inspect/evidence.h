/* How well records agree with their layout. Under the wrong reading, numbers are invalid and text does not
 * print; under the right one, only some are. */
#pragma once

#include "engine/io/review.h"

typedef struct {
    uint64_t records, flawed;
    uint64_t valid, blank, invalid; /* Packed and zoned numbers. The blank are spaces or the like. */
    uint64_t likely_bytes, unlikely_bytes;
    uint64_t smaller, larger;    /* COMP-5 numbers, against their value in the other byte order. */
    uint64_t bytes, extra_bytes; /* The second lie past the layout. */
} bl_evidence;

/* Records are `pitch` apart. `is_flawed` may be NULL. */
void bl_evidence_add(bl_evidence *evidence, const bl_review *review, const uint8_t *records, size_t pitch,
                     size_t count, const bool *is_flawed);

/* From 0 to 1. */
double bl_evidence_quality(const bl_evidence *evidence);
/* Whether this is more like the intended reading with faults than like chance. */
bool bl_evidence_is_plausible(const bl_evidence *evidence);
/* "212 of 400 numbers are invalid, and 63% of the bytes make no sense". */
const char *bl_evidence_text(bl_arena *arena, const bl_evidence *evidence);
