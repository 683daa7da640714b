/* How the fields of one type of record get their values. A named field gets one from its domain, or else one
 * that its level 88s name, or else any that is valid. FILLER keeps its VALUE or stays blank. Where fields
 * overlap, the type's view decides, or else the one that is redefined. */
#pragma once

#include "datagen/domain.h"

/* In this order, with room between for what decides the record's type and key. */
typedef enum {
    BL_STAGE_FREE,
    BL_STAGE_GIVEN,   /* Fields outside tables that the user gave values. */
    BL_STAGE_VARYING, /* DEPENDING ON tables, whose counters are then settled. */
    BL_STAGES,
} bl_stage;

typedef BL_VECTOR(struct bl_fill_step) bl_fill_steps;

typedef struct {
    const bl_encoding *encoding;
    uint8_t *blank; /* What a record starts as, and its unused entries stay. */
    bl_fill_steps stages[BL_STAGES];
} bl_recipe;

/* `view` may be NULL. */
bl_recipe bl_recipe_make(bl_arena *arena, const bl_shape *shape, const bl_field *view, bl_domains given,
                         size_t record_bytes);
/* Fails on a counter that is out of its table's range. */
bool bl_recipe_fill(const bl_recipe *recipe, bl_stage stage, bl_random *random, uint8_t *record,
                    bl_error *error);
/* Fails if something else has made one of the free numbers outside tables invalid. */
bool bl_recipe_verify(const bl_recipe *recipe, const uint8_t *record, bl_error *error);
