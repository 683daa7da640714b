/* Keys as people write them, in job files and on command lines. Errors have no position. */
#pragma once

#include "engine/record/key.h"

/* Ends "FIELD:desc" or "FIELD desc" after the field, and returns the order or NULL. */
const char *bl_key_cut_order(char *text);
/* `word` is "ascending", "descending", "asc" or "desc", in any case. */
bool bl_key_choose_order(const char *word, bool *descending, bl_error *error);
/* Fails if the field is unknown, in a table, or in the key already. */
bool bl_key_add_part(bl_arena *arena, const bl_layout *layout, const char *name, bool descending,
                     bl_key_parts *parts, bl_error *error);
/* Adds the parts of "A,B:desc,C OF D". */
bool bl_key_parse_names(bl_arena *arena, const bl_layout *layout, const char *names, bl_key_parts *parts,
                        bl_error *error);

/* The reverse of bl_key_show: stores values with "/" between them in the key's fields in `record`. The last
 * field takes all that is left, and fields without a value are empty. */
bool bl_key_put(bl_arena *arena, const bl_key *key, const char *values, uint8_t *record, bl_error *error);
