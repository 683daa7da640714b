#include "engine/base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "engine/base/error.h"

/* AddressSanitizer sees only whole allocations, so under it each object gets its own. */
#ifdef __SANITIZE_ADDRESS__
enum { CHUNK_BYTES = 0 };
#else
enum { CHUNK_BYTES = 32 << 10 };
#endif

struct bl_arena_chunk {
    struct bl_arena_chunk *next;
    _Alignas(16) uint8_t bytes[];
};

void *bl_allocated(void *memory) {
    if (memory) return memory;
    fputs("bline: out of memory\n", stderr);
    _exit(BL_RC_FAILED);
}

static uint8_t *add_chunk(struct bl_arena_chunk **link, size_t size_bytes) {
    struct bl_arena_chunk *chunk = bl_allocated(calloc(1, sizeof *chunk + size_bytes));
    chunk->next = *link;
    *link = chunk;
    return chunk->bytes;
}

void *bl_arena_alloc(bl_arena *arena, size_t size_bytes) {
    size_bytes = (size_bytes + BL_PADDING_BYTES + 15) & ~(size_t)15;
    if (size_bytes > CHUNK_BYTES / 4)
        return add_chunk(arena->chunks ? &arena->chunks->next : &arena->chunks, size_bytes);
    if (size_bytes > arena->free_bytes) {
        add_chunk(&arena->chunks, CHUNK_BYTES);
        arena->free_bytes = CHUNK_BYTES;
    }
    arena->free_bytes -= size_bytes;
    return arena->chunks->bytes + arena->free_bytes;
}

void *bl_arena_copy(bl_arena *arena, const void *bytes, size_t size_bytes) {
    void *copy = bl_arena_alloc(arena, size_bytes + 1);
    if (size_bytes > 0) memcpy(copy, bytes, size_bytes);
    return copy;
}

char *bl_arena_text(bl_arena *arena, const char *text) {
    return bl_arena_copy(arena, text, strlen(text));
}

static __attribute__((format(printf, 2, 0))) void append_format(bl_buffer *buffer, const char *format,
                                                                va_list arguments) {
    char *text = NULL;
    if (vasprintf(&text, format, arguments) < 0) text = NULL;
    bl_buffer_append_text(buffer, bl_allocated(text));
    free(text);
}

char *bl_arena_printf(bl_arena *arena, const char *format, ...) {
    bl_buffer buffer = {0};
    va_list arguments;
    va_start(arguments, format);
    append_format(&buffer, format, arguments);
    va_end(arguments);
    char *text = bl_arena_copy(arena, buffer.bytes, buffer.size);
    bl_buffer_free(&buffer);
    return text;
}

void *bl_arena_grow(bl_arena *arena, void *items, size_t item_bytes, size_t *capacity) {
    size_t old_capacity = *capacity;
    *capacity = BL_MAX(old_capacity * 2, 4);
    void *grown = bl_arena_alloc(arena, *capacity * item_bytes);
    if (items) memcpy(grown, items, old_capacity * item_bytes);
    return grown;
}

void bl_arena_free(bl_arena *arena) {
    while (arena->chunks) {
        struct bl_arena_chunk *next = arena->chunks->next;
        free(arena->chunks);
        arena->chunks = next;
    }
    arena->free_bytes = 0;
}

void bl_buffer_reserve(bl_buffer *buffer, size_t more_bytes) {
    if (buffer->size + more_bytes < buffer->capacity) return;
    buffer->capacity = BL_MAX(buffer->size + more_bytes + 1, buffer->capacity * 2);
    buffer->bytes = bl_allocated(realloc(buffer->bytes, buffer->capacity + BL_PADDING_BYTES));
}

void bl_buffer_append(bl_buffer *buffer, const void *bytes, size_t size_bytes) {
    if (size_bytes > 0) memcpy(bl_buffer_extend(buffer, size_bytes), bytes, size_bytes);
}

void bl_buffer_append_text(bl_buffer *buffer, const char *text) {
    bl_buffer_append(buffer, text, strlen(text));
}

void bl_buffer_printf(bl_buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    append_format(buffer, format, arguments);
    va_end(arguments);
}

const char *bl_buffer_text(bl_buffer *buffer) {
    bl_buffer_reserve(buffer, 0);
    buffer->bytes[buffer->size] = '\0';
    return (const char *)buffer->bytes;
}

void bl_buffer_free(bl_buffer *buffer) {
    free(buffer->bytes);
    *buffer = (bl_buffer){0};
}
