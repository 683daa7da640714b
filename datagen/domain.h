/* The values that a field is held to, by the user or by the tables that it counts. */
#pragma once

#include "datagen/values.h"
#include "engine/record/shape.h"

/* Consecutive values. */
typedef struct {
    enum { BL_SPAN_ONE, BL_SPAN_NUMBERS, BL_SPAN_CHARACTERS, BL_SPAN_DATES } kind;
    bl_uint128 count;
    bl_int128 low;        /* In units, as a code point, or in days since 1970. */
    int scale;            /* Of numbers. */
    size_t digits;        /* Of numbers in text, which keep their leading zeros. */
    const uint8_t *bytes; /* Of the one value. */
} bl_span;

typedef struct {
    const bl_field *field;
    const bl_encoding *encoding;
    BL_VECTOR(bl_span) spans;
} bl_domain;

typedef BL_VECTOR(bl_domain) bl_domains;

/* Adds the domain that "FIELD=1..9,99" describes. Errors have no position. */
bool bl_domain_parse(bl_arena *arena, const bl_layout *layout, const char *text, bl_domains *given,
                     bl_error *error);
/* NULL if there is none. */
const bl_domain *bl_domain_given(bl_domains given, const bl_field *field);
/* That, or else the counts that suit the tables that depend on the field in records with `view`, or in all
 * records if it is NULL. NULL if no table does. */
const bl_domain *bl_domain_of(bl_arena *arena, const bl_shape *shape, bl_domains given, const bl_field *view,
                              const bl_field *field);

/* Returns the place for its bytes. */
uint8_t *bl_domain_add_value(bl_arena *arena, bl_domain *domain);
/* Stores value number `index` of one of the domain's spans. */
void bl_domain_put(const bl_domain *domain, const bl_span *span, bl_uint128 index, uint8_t *bytes);
/* Each span is as likely as any other. */
void bl_domain_draw(const bl_domain *domain, bl_random *random, uint8_t *bytes);
