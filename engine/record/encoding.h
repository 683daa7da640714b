/* Single-byte character sets, with tables filled by iconv. */
#pragma once

#include "engine/base/error.h"
#include "engine/base/memory.h"

enum { BL_NO_CHARACTER = 0xFFFD, BL_HIGH_VALUE = 0xFF };

typedef struct {
    const char *name;
    bool is_ebcdic;
    uint32_t to_unicode[256]; /* BL_NO_CHARACTER where a byte stands for none. */
    uint8_t from_ascii[128];
} bl_encoding;

/* `name` is "ascii" or a code page that iconv knows, such as "cp037". */
const bl_encoding *bl_encoding_open(bl_arena *arena, const char *name, bl_error *error);
/* The same for an order of characters, where "ebcdic" stands for cp037. */
const bl_encoding *bl_collation_open(bl_arena *arena, const char *name, bl_error *error);
bool bl_encoding_same(const bl_encoding *a, const bl_encoding *b);

/* Whether `wider` has every character of `other`. */
bool bl_encoding_covers(const bl_encoding *wider, const bl_encoding *other);

/* Appends UTF-8 `text` in the encoding. Fails, without a position, on a character that it lacks. */
bool bl_encoding_encode(const bl_encoding *encoding, const char *text, size_t size_bytes, bl_buffer *bytes,
                        bl_error *error);
/* Appends the bytes as UTF-8, with a middle dot for each that does not print. False if there was one. */
bool bl_encoding_show(const bl_encoding *encoding, const uint8_t *bytes, size_t size_bytes, bl_buffer *text);

enum { BL_LACKING = 0x100 };
#define BL_LACKING_HINT                                                                                      \
    "Check that each file names the code page that it is really in, and choose one that has the character "  \
    "for the file that it goes to."

/* For each byte of one encoding, the byte of its character in another, or BL_LACKING. A byte that stands for
 * no character, as those from 128 on do in "ascii", is lacking everywhere else. But X'FF' is HIGH-VALUE, and
 * stays as it is, unless it is a character that prints. */
typedef struct {
    const bl_encoding *from, *to;
    uint16_t bytes[256];
} bl_translation;

const bl_translation *bl_translation_make(bl_arena *arena, const bl_encoding *from, const bl_encoding *to);
/* Whether text is X'FF' throughout. That is HIGH-VALUES in every encoding, even where X'FF' is a letter. */
bool bl_is_high_values(const uint8_t *bytes, size_t size_bytes);
/* Translates one field's text to a place that does not overlap it. Returns the index of the first byte that
 * is lacking, or `size_bytes`. */
size_t bl_translate(const bl_translation *translation, const uint8_t *from, size_t size_bytes, uint8_t *to);
/* Appends why a byte is lacking: X'C0' (U+00E4 in cp273), which ascii lacks. That is plain ASCII, so that it
 * can be written to any file as the reason for a reject. */
void bl_translation_explain(const bl_translation *translation, uint8_t byte, bl_buffer *text);
