#include "engine/base/source.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static bool read_whole(const char *path, const char *action, bl_buffer *content, bl_error *error) {
    FILE *file = fopen(path, "rbe");
    if (!file) return bl_fail_system(error, BL_RC_CANNOT_START, errno, action, path);
    bl_buffer_reserve(content, BL_SOURCE_BYTES_MAX + 1);
    content->size = fread(content->bytes, 1, BL_SOURCE_BYTES_MAX + 1, file);
    int number = ferror(file) ? errno : 0;
    fclose(file);
    return number == 0 || bl_fail_system(error, BL_RC_CANNOT_START, number, action, path);
}

static bool is_text(const bl_buffer *content, const char *path, const char *what, bl_error *error) {
    if (content->size > BL_SOURCE_BYTES_MAX) {
        bl_fail(error, BL_RC_CANNOT_START, "%s \"%s\" is larger than the limit of %d MB", what, path,
                BL_SOURCE_BYTES_MAX >> 20);
        return bl_fail_hint(error, "Check that the path names the %s and not a data file.", what);
    }
    if (!memchr(content->bytes, '\0', content->size)) return true;
    bl_fail(error, BL_RC_CANNOT_START, "%s \"%s\" holds NUL bytes, so it is UTF-16 or not text", what, path);
    return bl_fail_hint(error, "Save it as UTF-8.");
}

bool bl_source_read(bl_arena *arena, const char *path, const char *what, bl_source *source, bl_error *error) {
    bl_buffer content = {0};
    bool ok = read_whole(path, bl_arena_printf(arena, "read %s", what), &content, error) &&
              is_text(&content, path, what, error);
    if (ok) {
        size_t mark = content.size >= 3 && memcmp(content.bytes, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
        *source = (bl_source){.text = bl_arena_copy(arena, content.bytes + mark, content.size - mark),
                              .size = content.size - mark,
                              .start = {bl_arena_text(arena, path), 1, 1}};
    }
    bl_buffer_free(&content);
    return ok;
}
