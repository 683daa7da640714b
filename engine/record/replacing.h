/* The REPLACING phrase of COPY, the REPLACE statement, decimal commas and constants: all put words in the
 * place of others.
 */
#pragma once

#include "engine/record/words.h"

/* What the replacements in one copybook share. */
typedef struct {
    bl_arena *arena;
    size_t sought_words; /* In force now. Each word of the text may be compared with them all. */
    size_t text_bytes;   /* Read or put in so far. */
    bl_error *error;
} bl_replacer;

typedef BL_VECTOR(struct bl_replacement) bl_replacements;

/* Counts `size_bytes` more of text against the limit of a copybook. */
bool bl_replacer_grow(bl_replacer *replacer, size_t size_bytes, bl_position position);
/* Reads "A BY B ..." up to a period. The pairs are in force until they are applied. */
bool bl_replacements_parse(bl_replacer *replacer, const bl_word **word, bl_replacements *pairs);
/* Appends the words from `word` up to `end` to `out`, replaced. */
bool bl_replacements_apply(bl_replacer *replacer, bl_replacements pairs, const bl_word *word,
                           const bl_word *end, bl_words *out);

/* Obeys and removes the REPLACE statements. */
bool bl_replace_by_statements(bl_replacer *replacer, bl_words *words);
/* Removes a DECIMAL-POINT IS COMMA at the start, and then gives the numbers points. Pictures stay as they
 * are. */
bool bl_replace_decimal_commas(bl_replacer *replacer, bl_words *words, bool *has_decimal_comma);
/* Removes level 78 and CONSTANT entries, and puts their values where they are named. `found` lists them, in
 * `arena`. */
bool bl_replace_constants(bl_replacer *replacer, bl_words *words, bl_arena *arena, bl_named_constants *found);
