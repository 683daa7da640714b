/* Field values as UTF-8 text for people: in messages, reject reasons and `bline view`. */
#pragma once

#include "engine/record/layout.h"

/* Appends 00C1, however long. */
void bl_show_hex_digits(bl_buffer *text, const uint8_t *bytes, size_t size_bytes);
/* Appends X'00C1', cut short with "..." past 64 bytes. */
void bl_show_hex(bl_buffer *text, const uint8_t *bytes, size_t size_bytes);
/* Whether the encoding is plain ASCII, whose other bytes the file tools take for UTF-8. */
bool bl_carries_utf8(const bl_encoding *encoding);
/* As bl_encoding_show, without trailing spaces, and with the UTF-8 that the encoding carries. */
bool bl_show_characters(bl_buffer *text, const bl_encoding *encoding, const uint8_t *bytes,
                        size_t size_bytes);
/* Appends text without its trailing spaces, or in hex unless all of it is characters of the encoding that
 * print. */
void bl_show_text(bl_buffer *text, const bl_encoding *encoding, const uint8_t *bytes, size_t size_bytes);
/* Appends the value of the field that starts at `bytes`. An invalid number, float or national text is shown
 * in hex and gives false. */
bool bl_show_field(bl_buffer *text, const bl_encoding *encoding, const bl_field *field, const uint8_t *bytes);
/* Appends what is wrong with an invalid number: "byte 3 holds the digit A", "it holds only spaces". */
void bl_show_number_fault(bl_buffer *text, const bl_encoding *encoding, const bl_number_format *format,
                          const uint8_t *bytes);
