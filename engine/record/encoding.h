/* Single-byte character sets, with tables filled by iconv. */
#pragma once

#include "engine/base/error.h"
#include "engine/base/memory.h"

enum { BL_NO_CHARACTER = 0xFFFD };

typedef struct {
    const char *name;
    bool is_ebcdic;
    uint32_t to_unicode[256]; /* BL_NO_CHARACTER where a byte stands for none. */
    uint8_t from_ascii[128];
} bl_encoding;

/* `name` is "ascii" or a code page that iconv knows, such as "cp037". */
const bl_encoding *bl_encoding_open(bl_arena *arena, const char *name, bl_error *error);
bool bl_encoding_same(const bl_encoding *a, const bl_encoding *b);

/* Appends UTF-8 `text` in the encoding. Fails, without a position, on a character that it lacks. */
bool bl_encoding_encode(const bl_encoding *encoding, const char *text, size_t size_bytes, bl_buffer *bytes,
                        bl_error *error);
/* Appends the bytes as UTF-8, with a middle dot for each that does not print. False if there was one. */
bool bl_encoding_show(const bl_encoding *encoding, const uint8_t *bytes, size_t size_bytes, bl_buffer *text);
