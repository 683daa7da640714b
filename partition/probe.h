/* Finds keys in a step's sorted inputs by reading single records. It verifies nothing: in unsorted or invalid
 * data it still gives a place within the range, and the workers report the fault. One thread uses it at a
 * time. */
#pragma once

#include "partition/work.h"

typedef struct bl_probe bl_probe;

typedef enum { BL_BEFORE_KEY, BL_AFTER_KEY } bl_side;

bl_probe *bl_probe_open(bl_work *work);
/* Whether every read since the last call worked. After a failed one, results are in range but mean nothing.
 */
bool bl_probe_is_sound(bl_probe *probe, bl_error *error);

/* False if the key holds an invalid number. */
bool bl_probe_key(bl_probe *probe, size_t input, uint64_t record, bl_key_value *key);
/* The place from `low` to `high` that is on that side of all the records with `key`. It is found fastest when
 * it is near `guess`. */
uint64_t bl_probe_find(bl_probe *probe, size_t input, const bl_key_value *key, bl_side side, uint64_t low,
                       uint64_t high, uint64_t guess);
/* The same in every input, without a guess. */
bl_cut bl_probe_cut(bl_probe *probe, const bl_key_value *key, bl_side side, const bl_cut *low,
                    const bl_cut *high);
