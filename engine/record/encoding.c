#include "engine/record/encoding.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>
#include <strings.h>

#include "engine/base/suggest.h"

enum { UTF8_BYTES_MAX = 4, MIDDLE_DOT = 0xB7 };

/* Only for suggestions: iconv knows many more. */
static const char *const USUAL_NAMES[] = {"ascii",  "cp037",  "cp273",  "cp500",
                                          "cp1047", "cp1140", "cp1252", "iso-8859-1"};

/* False if the byte is only part of a character, or shifts the bytes after it. */
static bool convert_byte(iconv_t converter, uint8_t byte, uint32_t *character) {
    uint32_t converted[4];
    char *in = (char *)&byte, *out = (char *)converted;
    size_t in_left = 1, out_left = sizeof converted;
    *character = BL_NO_CHARACTER;
    if (iconv(converter, &in, &in_left, &out, &out_left) == (size_t)-1) return errno == EILSEQ;
    iconv(converter, NULL, NULL, &out, &out_left); /* Some pages hold a letter back for an accent. */
    if (sizeof converted - out_left != sizeof *character) return false;
    *character = converted[0];
    return true;
}

static bool refuse_unknown(const char *name, bl_error *error) {
    bl_suggestion suggestion = {.wanted = name};
    for (size_t i = 0; i < BL_COUNT(USUAL_NAMES); i++)
        bl_suggest_offer(&suggestion, USUAL_NAMES[i]);
    bl_fail(error, BL_RC_CANNOT_START, "unknown encoding \"%s\"", name);
    bl_suggest_hint(&suggestion, error);
    return bl_fail_hint(error, "Any single-byte code page that \"iconv -l\" lists will do.");
}

static bool load_code_page(bl_encoding *encoding, bl_error *error) {
    const char *name = encoding->name;
    /* To iconv an empty name means the locale's, and a slash starts options that hide faults. */
    if (!*name || strchr(name, '/')) return refuse_unknown(name, error);
    iconv_t converter = iconv_open("WCHAR_T", name);
    if ((intptr_t)converter == -1) return refuse_unknown(name, error);
    bool is_single_byte = true;
    for (size_t byte = 0; byte < 256 && is_single_byte; byte++)
        is_single_byte = convert_byte(converter, (uint8_t)byte, &encoding->to_unicode[byte]);
    iconv_close(converter);
    encoding->is_ebcdic = encoding->to_unicode[0xF0] == '0';
    if (is_single_byte && (encoding->is_ebcdic || encoding->to_unicode['0'] == '0')) return true;
    bl_fail(error, BL_RC_CANNOT_START, "encoding \"%s\" is not a single-byte form of ASCII or EBCDIC", name);
    return bl_fail_hint(error, "For UTF-8 data use \"ascii\", which carries bytes 128 to 255 unchanged.");
}

const bl_encoding *bl_encoding_open(bl_arena *arena, const char *name, bl_error *error) {
    bl_encoding *encoding = BL_NEW(arena, bl_encoding);
    encoding->name = bl_arena_text(arena, name);
    if (strcasecmp(name, "ascii") == 0) {
        for (uint32_t byte = 0; byte < 256; byte++)
            encoding->to_unicode[byte] = byte < 128 ? byte : BL_NO_CHARACTER;
    } else if (!load_code_page(encoding, error)) {
        return NULL;
    }
    /* An ASCII character that the page lacks becomes its SUB control. */
    memset(encoding->from_ascii, encoding->is_ebcdic ? 0x3F : 0x1A, sizeof encoding->from_ascii);
    for (int byte = 255; byte >= 0; byte--)
        if (encoding->to_unicode[byte] < 128)
            encoding->from_ascii[encoding->to_unicode[byte]] = (uint8_t)byte;
    return encoding;
}

const bl_encoding *bl_collation_open(bl_arena *arena, const char *name, bl_error *error) {
    return bl_encoding_open(arena, strcasecmp(name, "ebcdic") == 0 ? "cp037" : name, error);
}

bool bl_encoding_same(const bl_encoding *a, const bl_encoding *b) {
    return a == b || memcmp(a->to_unicode, b->to_unicode, sizeof a->to_unicode) == 0;
}

static size_t write_utf8(uint32_t character, char text[UTF8_BYTES_MAX]) {
    size_t size = character < 0x80 ? 1 : character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;
    for (size_t i = size - 1; i > 0; i--, character >>= 6)
        text[i] = (char)(0x80 | (character & 0x3F));
    text[0] = (char)(size == 1 ? character : 0xFF00U >> size | character);
    return size;
}

/* Finds the byte for the character that `text` starts with. Returns the character's size, or 0. */
static size_t find_byte(const bl_encoding *encoding, const char *text, size_t size_bytes, uint8_t *byte) {
    uint8_t first = (uint8_t)*text;
    if (first < 128) {
        *byte = encoding->from_ascii[first];
        return encoding->to_unicode[*byte] == first;
    }
    for (size_t i = 0; i < 256; i++) {
        char utf8[UTF8_BYTES_MAX];
        size_t size = write_utf8(encoding->to_unicode[i], utf8);
        *byte = (uint8_t)i;
        if (encoding->to_unicode[i] != BL_NO_CHARACTER && size <= size_bytes && memcmp(utf8, text, size) == 0)
            return size;
    }
    return 0;
}

static bool refuse_character(const bl_encoding *encoding, const char *text, size_t size_bytes,
                             bl_error *error) {
    uint8_t first = (uint8_t)*text;
    size_t expected = first < 0x80 ? 1 : first < 0xE0 ? 2 : first < 0xF0 ? 3 : 4, size = 1;
    while (size < BL_MIN(expected, size_bytes) && (text[size] & 0xC0) == 0x80)
        size++;
    if (size < expected || (first >= 0x80 && first < 0xC2)) {
        bl_fail(error, BL_RC_CANNOT_START, "this text holds the byte X'%02X', which is not UTF-8", first);
        return bl_fail_hint(error, "Save the file as UTF-8.");
    }
    bl_fail(error, BL_RC_CANNOT_START, "encoding \"%s\" has no character \"%.*s\"", encoding->name, (int)size,
            text);
    return bl_fail_hint(error, "Name the code page that the data is in, or write the bytes as X'...'.");
}

bool bl_encoding_encode(const bl_encoding *encoding, const char *text, size_t size_bytes, bl_buffer *bytes,
                        bl_error *error) {
    for (size_t at = 0; at < size_bytes;) {
        uint8_t byte = 0;
        size_t size = find_byte(encoding, text + at, size_bytes - at, &byte);
        if (size == 0) return refuse_character(encoding, text + at, size_bytes - at, error);
        bl_buffer_append(bytes, &byte, 1);
        at += size;
    }
    return true;
}

static bool is_printable(uint32_t character) {
    return character >= ' ' && (character < 0x7F || character > 0x9F) && character != BL_NO_CHARACTER;
}

bool bl_encoding_show(const bl_encoding *encoding, const uint8_t *bytes, size_t size_bytes, bl_buffer *text) {
    bool all_print = true;
    for (size_t i = 0; i < size_bytes; i++) {
        uint32_t character = encoding->to_unicode[bytes[i]];
        bool prints = is_printable(character);
        char utf8[UTF8_BYTES_MAX];
        bl_buffer_append(text, utf8, write_utf8(prints ? character : MIDDLE_DOT, utf8));
        all_print &= prints;
    }
    return all_print;
}

static uint16_t byte_of(const bl_encoding *encoding, uint32_t character) {
    for (uint16_t byte = 0; byte < 256 && character != BL_NO_CHARACTER; byte++)
        if (encoding->to_unicode[byte] == character) return byte;
    return BL_LACKING;
}

bool bl_encoding_covers(const bl_encoding *wider, const bl_encoding *other) {
    for (size_t byte = 0; byte < 256; byte++)
        BL_TRY(other->to_unicode[byte] == BL_NO_CHARACTER ||
               byte_of(wider, other->to_unicode[byte]) != BL_LACKING);
    return true;
}

const bl_translation *bl_translation_make(bl_arena *arena, const bl_encoding *from, const bl_encoding *to) {
    bl_translation *translation = BL_NEW(arena, bl_translation);
    *translation = (bl_translation){from, to};
    const bool is_same = bl_encoding_same(from, to);
    for (uint16_t byte = 0; byte < 256; byte++)
        translation->bytes[byte] = is_same ? byte : byte_of(to, from->to_unicode[byte]);
    if (!is_printable(from->to_unicode[BL_HIGH_VALUE])) translation->bytes[BL_HIGH_VALUE] = BL_HIGH_VALUE;
    return translation;
}

bool bl_is_high_values(const uint8_t *bytes, size_t size_bytes) {
    return size_bytes > 0 && bytes[0] == BL_HIGH_VALUE && memcmp(bytes, bytes + 1, size_bytes - 1) == 0;
}

size_t bl_translate(const bl_translation *translation, const uint8_t *from, size_t size_bytes, uint8_t *to) {
    if (BL_UNLIKELY(bl_is_high_values(from, size_bytes))) {
        memset(to, BL_HIGH_VALUE, size_bytes);
        return size_bytes;
    }
    unsigned seen = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < size_bytes; i++) {
        const unsigned byte = translation->bytes[from[i]];
        seen |= byte;
        to[i] = (uint8_t)byte;
    }
    if (!(seen & BL_LACKING)) return size_bytes;
    size_t index = 0;
    while (translation->bytes[from[index]] != BL_LACKING)
        index++;
    return index;
}

void bl_translation_explain(const bl_translation *translation, uint8_t byte, bl_buffer *text) {
    const bl_encoding *from = translation->from;
    if (from->to_unicode[byte] == BL_NO_CHARACTER)
        bl_buffer_printf(text, "X'%02X', which stands for no character in %s", byte, from->name);
    else
        bl_buffer_printf(text, "X'%02X' (U+%04X in %s), which %s lacks", byte, from->to_unicode[byte],
                         from->name, translation->to->name);
}
