/* The few compiler extensions that the whole tree relies on (gcc and clang). */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

__extension__ typedef __int128 bl_int128;
__extension__ typedef unsigned __int128 bl_uint128;

#define BL_INLINE static inline __attribute__((always_inline))
#define BL_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define BL_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#define BL_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define BL_MIN(a, b) ((a) < (b) ? (a) : (b))
#define BL_MAX(a, b) ((a) > (b) ? (a) : (b))
