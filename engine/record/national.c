#include "engine/record/national.h"

#include <iconv.h>
#include <pthread.h>
#include <string.h>

#include "engine/base/error.h"

typedef enum { TO_UTF8, FROM_UTF8, DIRECTIONS } direction;

/* A converter has state and is slow to open, so each thread keeps its own until it ends. */
static pthread_key_t converters[DIRECTIONS];

static void close_converter(void *converter) {
    iconv_close(converter);
}

static void create_keys(void) {
    for (size_t i = 0; i < DIRECTIONS; i++)
        bl_assert(pthread_key_create(&converters[i], close_converter) == 0);
}

static iconv_t converter_for(direction way) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_keys);
    iconv_t converter = pthread_getspecific(converters[way]);
    if (converter) return converter;
    converter = way == TO_UTF8 ? iconv_open("UTF-8", "UTF-16BE") : iconv_open("UTF-16BE", "UTF-8");
    if ((intptr_t)converter == -1) return NULL;
    bl_assert(pthread_setspecific(converters[way], converter) == 0);
    return converter;
}

bool bl_national_is_available(void) {
    return converter_for(TO_UTF8) && converter_for(FROM_UTF8);
}

/* Takes from `room` what it writes. */
static bool convert(direction way, const void *from, size_t from_bytes, void *to, size_t *room) {
    char *in = (char *)from, *out = to;
    return from_bytes == 0 ||
           iconv(bl_allocated(converter_for(way)), &in, &from_bytes, &out, room) != (size_t)-1;
}

static bool append_converted(direction way, const void *from, size_t from_bytes, bl_buffer *to) {
    size_t room = 2 * from_bytes;
    const size_t start = to->size;
    const bool ok = convert(way, from, from_bytes, bl_buffer_extend(to, room), &room);
    to->size = ok ? to->size - room : start;
    return ok;
}

bool bl_national_to_text(bl_buffer *text, const uint8_t *bytes, size_t size_bytes) {
    while (size_bytes >= 2 && bytes[size_bytes - 2] == 0 && (bytes[size_bytes - 1] & ~' ') == 0)
        size_bytes -= 2;
    return append_converted(TO_UTF8, bytes, size_bytes, text);
}

bool bl_national_encode(const char *text, size_t text_bytes, bl_buffer *bytes) {
    return append_converted(FROM_UTF8, text, text_bytes, bytes);
}

void bl_national_fill_spaces(uint8_t *bytes, size_t size_bytes) {
    for (size_t i = 0; i < size_bytes; i++)
        bytes[i] = i % 2 ? ' ' : 0;
}

bool bl_national_from_text(const char *text, size_t text_bytes, bool justified, uint8_t *bytes,
                           size_t size_bytes) {
    size_t room = size_bytes;
    BL_TRY(convert(FROM_UTF8, text, text_bytes, bytes, &room));
    if (justified) memmove(bytes + room, bytes, size_bytes - room);
    bl_national_fill_spaces(justified ? bytes : bytes + size_bytes - room, room);
    return true;
}
