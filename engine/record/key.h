/* Keys as rows of 64-bit words that compare as unsigned integers, most significant first. Text orders by its
 * bytes and numbers by their value, so keys of different layouts meet in one form. */
#pragma once

#include "engine/record/kernels.h"
#include "engine/record/layout.h"

enum { BL_KEY_WORDS_MAX = 64 };

typedef struct {
    const bl_field *field; /* In no table. */
    bool descending;
} bl_key_part;

typedef BL_VECTOR(bl_key_part) bl_key_parts;

typedef struct {
    uint64_t words[BL_KEY_WORDS_MAX];
} bl_key_value;

typedef struct {
    const bl_encoding *encoding;
    bl_key_parts parts;
    BL_VECTOR(struct bl_key_word) words;
    size_t match_parts, match_words; /* The leading ones, which meet the other files' keys. */
} bl_key;

/* Makes keys[i] from parts[i], such that each begins with words that compare with those of keys[0].
 * `names` are the files', for errors, which have no position. */
bool bl_keys_make(bl_arena *arena, const bl_encoding *encoding, const bl_key_parts *parts,
                  const char *const *names, size_t count, bl_key *keys, bl_error *error);
bool bl_key_overlaps(const bl_key *key, uint32_t offset, uint32_t size);

/* Stores word w of record i at words[w * pitch + i]. Returns the index of the first record with an invalid
 * number in its key, or `count`. */
size_t bl_key_load(const bl_key *key, const bl_kernels *kernels, const uint8_t *records, size_t stride,
                   size_t count, uint64_t *words, size_t pitch);
/* The same for one record. Returns the field that holds an invalid number, or NULL. */
const bl_field *bl_key_read(const bl_key *key, const uint8_t *record, bl_key_value *value);
/* Gives `to_record` the key that `from_record` starts with. False if a number does not fit. */
bool bl_key_copy(const bl_key *from, const uint8_t *from_record, const bl_key *to, uint8_t *to_record);
/* Appends the values of the first `part_count` parts, with "/" between them. */
void bl_key_show(bl_buffer *text, const bl_key *key, size_t part_count, const uint8_t *record);

/* The words of each key are `pitch` apart. */
BL_INLINE int bl_key_compare(const uint64_t *a, size_t a_pitch, const uint64_t *b, size_t b_pitch,
                             size_t word_count) {
    for (; word_count > 0; word_count--, a += a_pitch, b += b_pitch)
        if (*a != *b) return *a < *b ? -1 : 1;
    return 0;
}
