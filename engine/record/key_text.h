/* Translates the text in a column of key words, where it lies side by side and so fills vectors. */
#pragma once

#include "engine/record/encoding.h"
#include "engine/record/kernels.h"

/* For each byte, that of its character in the collation; BL_HIGH_VALUE where a table cannot say. */
const uint8_t *bl_key_text_table(bl_arena *arena, const bl_encoding *from, const bl_encoding *collation);
/* Translates the first `size` bytes of each word, and XORs it with `flip`. False if the table could not say,
 * which leaves the words meaningless. */
bool bl_key_text_translate(const uint8_t *table, const bl_kernels *kernels, size_t size, uint64_t flip,
                           uint64_t *words, size_t count);
