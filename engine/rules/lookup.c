#include "engine/rules/lookup.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static const uint64_t LOOKUP_BYTES_MAX = UINT64_C(2) << 30;

/* The slot that has this key, or the empty one where it belongs. */
static uint32_t *find_slot(const bl_lookup *lookup, const uint64_t *words) {
    const size_t count = lookup->key->words.count;
    for (uint64_t hash = XXH3_64bits(words, count * sizeof *words);; hash++) {
        uint32_t *slot = &lookup->slots[hash & lookup->slot_mask];
        if (*slot == 0 || bl_key_compare(lookup->words + (*slot - 1) * count, 1, words, 1, count) == 0)
            return slot;
    }
}

static bool add(bl_lookup *lookup, const bl_input *input, size_t index, bl_error *error) {
    const bl_key *key = lookup->key;
    const uint8_t *record = lookup->records + index * lookup->stride;
    bl_key_value value;
    const bl_field *invalid = bl_key_read(key, record, &value);
    uint32_t *slot = find_slot(lookup, value.words);
    if (!invalid && *slot == 0) {
        memcpy(lookup->words + index * key->words.count, value.words, key->words.count * sizeof *value.words);
        *slot = (uint32_t)index + 1;
        return true;
    }
    if (invalid) {
        bl_report_invalid(input->file->name, key->encoding, invalid, invalid->offset, record, error);
    } else {
        bl_error_set(error, BL_RC_FAILED, "duplicate key in lookup \"%s\"", input->file->name);
        bl_input_blame(input, *slot - 1, key, record, error);
        bl_error_hint(error,
                      "Remove one of the two records, or add the field that tells them apart to the key.");
    }
    bl_input_blame(input, index, key, record, error);
    return false;
}

bool bl_lookup_load(bl_arena *arena, const bl_input *input, const bl_key *key, bl_lookup *lookup,
                    bl_error *error) {
    const size_t count = input->records, stride = input->file->stride;
    if (count * stride > LOOKUP_BYTES_MAX) {
        bl_fail(error, BL_RC_CANNOT_START, "lookup \"%s\" is larger than the limit of 2 GB",
                input->file->name);
        return bl_fail_hint(error,
                            "A lookup is held in memory. Cut it down to the records and fields in use.");
    }
    size_t slot_count = 2;
    while (slot_count < 2 * count)
        slot_count *= 2;
    uint8_t *records = bl_arena_alloc(arena, count * stride);
    *lookup = (bl_lookup){key,
                          records,
                          stride,
                          count,
                          .words = BL_NEW_ARRAY(arena, uint64_t, count * key->words.count),
                          .slots = BL_NEW_ARRAY(arena, uint32_t, slot_count),
                          .slot_mask = slot_count - 1};
    BL_TRY(bl_input_read_summed(input, NULL, 0, count, records, &lookup->checksum, error));
    for (size_t index = 0; index < count; index++)
        BL_TRY(add(lookup, input, index, error));
    return true;
}

const uint8_t *bl_lookup_find(const bl_lookup *lookup, const uint8_t *pattern) {
    bl_key_value value;
    if (bl_key_read(lookup->key, pattern, &value)) return NULL;
    const uint32_t number = *find_slot(lookup, value.words);
    return number ? lookup->records + (number - 1) * lookup->stride : NULL;
}
