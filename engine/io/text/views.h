/* Finds bytes that agree with every REDEFINES view that is given. */
#pragma once

#include "engine/io/text/store.h"

/* Stores the ambiguous columns. Fails if two contradict each other. */
bool bl_views_store(bl_filler *f, const bl_form *form, uint8_t *record);

/* A binary number is null only where its record ends too soon. The length that makes it so again, or
 * BL_NO_LENGTH. */
uint32_t bl_views_kept_length(const bl_filler *f, const bl_form *form, const uint8_t *record);
