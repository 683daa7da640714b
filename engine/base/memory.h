/* Memory is owned by lifetime. An arena holds what lives as long as a job or a worker; a buffer holds
 * bytes that are refilled. Running out of memory ends the process, so neither can fail. */
#pragma once

#include "engine/base/compiler.h"

/* Kernels load and store whole words, so record bytes are always followed by this much slack.
 * Every arena allocation and every buffer has it. */
enum { BL_PADDING_BYTES = 16 };

typedef struct {
    struct bl_arena_chunk *chunks;
    size_t free_bytes; /* In the first chunk. */
} bl_arena;

/* Zeroed and aligned to 16 bytes. Large allocations cost nothing until they are touched. */
__attribute__((returns_nonnull)) void *bl_arena_alloc(bl_arena *arena, size_t size_bytes);
/* With a NUL after the copy. */
__attribute__((returns_nonnull)) void *bl_arena_copy(bl_arena *arena, const void *bytes, size_t size_bytes);
__attribute__((returns_nonnull)) char *bl_arena_text(bl_arena *arena, const char *text);
__attribute__((returns_nonnull)) BL_PRINTF(2) char *bl_arena_printf(bl_arena *arena, const char *format, ...);
void bl_arena_free(bl_arena *arena);

#define BL_NEW(arena, type) ((type *)bl_arena_alloc(arena, sizeof(type)))
#define BL_NEW_ARRAY(arena, type, count) ((type *)bl_arena_alloc(arena, sizeof(type) * (count)))

/* A growing array in an arena. Zeroed, it is empty. A push moves the items, so keep indexes, not pointers. */
#define BL_VECTOR(type)                                                                                      \
    struct {                                                                                                 \
        type *items; /* NOLINT(bugprone-macro-parentheses) */                                                \
        size_t count, capacity;                                                                              \
    }
#define BL_PUSH(arena, vector, ...)                                                                          \
    do {                                                                                                     \
        __typeof__(*(vector).items) pushed = __VA_ARGS__;                                                    \
        if ((vector).count == (vector).capacity)                                                             \
            (vector).items = bl_arena_grow(arena, (vector).items, sizeof(pushed), &(vector).capacity);       \
        (vector).items[(vector).count++] = pushed;                                                           \
    } while (0)
#define BL_EACH(item, vector)                                                                                \
    for (__typeof__(*(vector).items) *item = (vector).items; /* NOLINT(bugprone-macro-parentheses) */        \
         (item) && (item) < (vector).items + (vector).count; (item)++)

__attribute__((returns_nonnull)) void *bl_arena_grow(bl_arena *arena, void *items, size_t item_bytes,
                                                     size_t *capacity);

/* Zeroed, it is empty. Set `size` to 0 to refill it. */
typedef struct {
    uint8_t *bytes;
    size_t size, capacity;
} bl_buffer;

void bl_buffer_reserve(bl_buffer *buffer, size_t more_bytes);
void bl_buffer_append(bl_buffer *buffer, const void *bytes, size_t size_bytes);
void bl_buffer_append_text(bl_buffer *buffer, const char *text);
BL_PRINTF(2) void bl_buffer_printf(bl_buffer *buffer, const char *format, ...);
/* The contents as a C string, good until the buffer next changes. */
const char *bl_buffer_text(bl_buffer *buffer);
void bl_buffer_free(bl_buffer *buffer);

/* Adds uninitialised bytes at the end and returns them. */
BL_INLINE uint8_t *bl_buffer_extend(bl_buffer *buffer, size_t size_bytes) {
    if (BL_UNLIKELY(buffer->size + size_bytes >= buffer->capacity)) bl_buffer_reserve(buffer, size_bytes);
    buffer->size += size_bytes;
    return buffer->bytes + buffer->size - size_bytes;
}

/* Returns `memory`, the result of an allocation, unless it is NULL. */
__attribute__((returns_nonnull)) void *bl_allocated(void *memory);
