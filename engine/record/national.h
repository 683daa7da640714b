/* National text, which is UTF-16BE, to and from UTF-8. Any thread may call these. */
#pragma once

#include "engine/base/memory.h"

/* Appends the text without its trailing spaces and LOW-VALUES. Appends nothing and gives false if it holds
 * half of a surrogate pair. */
bool bl_national_to_text(bl_buffer *text, const uint8_t *bytes, size_t size_bytes);
/* Fills `size_bytes` with the text and spaces, which go on the left if `justified`. False if the text is not
 * UTF-8 or does not fit. */
bool bl_national_from_text(const char *text, size_t text_bytes, bool justified, uint8_t *bytes,
                           size_t size_bytes);
/* Appends the text as it is. False if it is not UTF-8. */
bool bl_national_encode(const char *text, size_t text_bytes, bl_buffer *bytes);
void bl_national_fill_spaces(uint8_t *bytes, size_t size_bytes);
/* False on a system whose iconv lacks UTF-16. The functions above need it. */
bool bl_national_is_available(void);
