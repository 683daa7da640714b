/* The one way to report an error: a function that can fail returns false (or NULL) and fills a bl_error
 * with a one-line fact, and where they help, a place, a detail and a hint. Only cli/ prints them. */
#pragma once

#include "engine/base/compiler.h"

typedef enum {
    BL_RC_CLEAN = 0,
    BL_RC_WARNING = 4,
    BL_RC_IMBALANCE = 8,
    BL_RC_FAILED = 12,
    BL_RC_CANNOT_START = 16,
} bl_return_code;

/* A place in a job file or copybook. Lines and columns count from 1. */
typedef struct {
    const char *path;
    uint32_t line, column;
} bl_position;

enum { BL_ERROR_TEXT_MAX = 1024 };

/* Owns its text, so it outlives the job that it describes. */
typedef struct {
    bl_return_code code;
    char path[BL_ERROR_TEXT_MAX]; /* With line and column; empty if no source text is to blame. */
    uint32_t line, column;
    char message[BL_ERROR_TEXT_MAX]; /* Lower case, no final period. */
    char detail[BL_ERROR_TEXT_MAX];  /* Whole sentences. */
    char hint[BL_ERROR_TEXT_MAX];    /* What to do, in whole sentences. */
} bl_error;

BL_PRINTF(3) void bl_error_set(bl_error *error, bl_return_code code, const char *format, ...);
void bl_error_locate(bl_error *error, bl_position position);
/* Both add to what is there, so that each layer can say what it knows. */
BL_PRINTF(2) void bl_error_detail(bl_error *error, const char *format, ...);
BL_PRINTF(2) void bl_error_hint(bl_error *error, const char *format, ...);
void bl_error_set_system(bl_error *error, bl_return_code code, int number, const char *action,
                         const char *path);

/* These yield false, for `return bl_fail(...)`; as macros, static analysis sees that too. */
#define bl_fail(error, code, ...) (bl_error_set(error, code, __VA_ARGS__), bl_failed())
/* A mistake in a job file, copybook or rule. */
#define bl_fail_at(error, position, ...)                                                                     \
    (bl_error_set(error, BL_RC_CANNOT_START, __VA_ARGS__), bl_error_locate(error, position), bl_failed())
/* "cannot ACTION "PATH": the text of errno NUMBER", with a hint for the usual causes. */
#define bl_fail_system(error, code, number, action, path)                                                    \
    (bl_error_set_system(error, code, number, action, path), bl_failed())
/* Ends a failure that has more to say: `bl_fail(...); return bl_fail_hint(...);` */
#define bl_fail_hint(error, ...) (bl_error_hint(error, __VA_ARGS__), bl_failed())

BL_INLINE bool bl_failed(void) {
    return false;
}

#define BL_TRY(succeeded)                                                                                    \
    do {                                                                                                     \
        if (!(succeeded)) return false;                                                                      \
    } while (0)

/* For bline's own logic, never for input. Stays on in release builds. */
#define bl_assert(condition) (BL_UNLIKELY(!(condition)) ? bl_bug(__FILE__, __LINE__, #condition) : (void)0)
__attribute__((noreturn, cold)) void bl_bug(const char *file, int line, const char *condition);
