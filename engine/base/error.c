#include "engine/base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static __attribute__((format(printf, 2, 0))) void append(char *text, const char *format, va_list arguments) {
    size_t used = strlen(text);
    if (used > 0 && used + 1 < BL_ERROR_TEXT_MAX) text[used++] = ' ';
    vsnprintf(text + used, BL_ERROR_TEXT_MAX - used, format, arguments);
}

#define APPEND_ARGUMENTS(text, format)                                                                       \
    do {                                                                                                     \
        va_list arguments;                                                                                   \
        va_start(arguments, format);                                                                         \
        append(text, format, arguments);                                                                     \
        va_end(arguments);                                                                                   \
    } while (0)

void bl_error_set(bl_error *error, bl_return_code code, const char *format, ...) {
    *error = (bl_error){.code = code};
    APPEND_ARGUMENTS(error->message, format);
}

void bl_error_locate(bl_error *error, bl_position position) {
    snprintf(error->path, sizeof error->path, "%s", position.path ? position.path : "");
    error->line = position.line;
    error->column = position.column;
}

void bl_error_detail(bl_error *error, const char *format, ...) {
    APPEND_ARGUMENTS(error->detail, format);
}

void bl_error_hint(bl_error *error, const char *format, ...) {
    APPEND_ARGUMENTS(error->hint, format);
}

static const char *system_hint(int number) {
    switch (number) {
    case ENOENT:
    case ENOTDIR: return "Check the path, and that the file has arrived.";
    case EISDIR: return "Name a file, not a folder.";
    case EACCES:
    case EPERM:
    case EROFS: return "Check the permissions of the file and its folder.";
    case ENOSPC:
    case EDQUOT:
    case EFBIG: return "Make room on that disk, then run the same command again.";
    case EIO: return "Check the disk, then run the same command again.";
    default: return NULL;
    }
}

void bl_error_set_system(bl_error *error, bl_return_code code, int number, const char *action,
                         const char *path) {
    char text[128];
    bl_error_set(error, code, "cannot %s \"%s\": %s", action, path, strerror_r(number, text, sizeof text));
    const char *hint = system_hint(number);
    if (hint) bl_error_hint(error, "%s", hint);
}

void bl_bug(const char *file, int line, const char *condition) {
    fprintf(stderr, "bline: internal error at %s:%d: %s\n", file, line, condition);
    abort();
}
