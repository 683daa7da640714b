#include "engine/io/path.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/base/checksum.h"

enum {
    LINKS_MAX = 40,       /* Where Linux gives up too. */
    NAME_BYTES_KEPT = 200 /* So that a companion's name is within NAME_MAX. */
};

static void drop_last_name(bl_buffer *resolved) {
    while (resolved->size > 0 && resolved->bytes[--resolved->size] != '/') {
    }
}

/* realpath, except that names may be missing. The root is the empty text. */
static void follow(bl_buffer *resolved, const char *path, int *links_left) {
    if (*path == '/') resolved->size = 0;
    for (size_t size = 0; *path; path += size + (path[size] == '/')) {
        size = strcspn(path, "/");
        if (size <= 2 && strspn(path, ".") == size) {
            if (size == 2) drop_last_name(resolved);
            continue;
        }
        bl_buffer_printf(resolved, "/%.*s", (int)size, path);
        char target[PATH_MAX] = {0};
        if (*links_left == 0 || readlink(bl_buffer_text(resolved), target, sizeof target - 1) < 0) continue;
        --*links_left;
        drop_last_name(resolved);
        follow(resolved, target, links_left);
    }
}

bl_path_identity bl_path_identify(bl_arena *arena, const char *path) {
    bl_buffer resolved = {0};
    int links_left = LINKS_MAX;
    char *folder = getcwd(NULL, 0);
    if (folder && strcmp(folder, "/") != 0) bl_buffer_append_text(&resolved, folder);
    free(folder);
    follow(&resolved, path, &links_left);
    bl_path_identity identity = {bl_arena_text(arena, resolved.size ? bl_buffer_text(&resolved) : "/")};
    bl_buffer_free(&resolved);

    /* The path comes first, because a link such as /dev/stdout can lead to something without a name. */
    struct stat status;
    if (stat(path, &status) != 0 && stat(identity.resolved, &status) != 0) return identity;
    return (bl_path_identity){identity.resolved, true, S_ISREG(status.st_mode), status.st_dev, status.st_ino};
}

bool bl_path_same(bl_path_identity a, bl_path_identity b) {
    if (a.exists && b.exists && a.device == b.device && a.inode == b.inode) return true;
    return strcmp(a.resolved, b.resolved) == 0;
}

const char *bl_path_beside(bl_arena *arena, const char *neighbour, const char *path) {
    const char *slash = *path == '/' ? NULL : strrchr(neighbour, '/');
    while (path[0] == '.' && path[1] == '/')
        path += 1 + strspn(path + 1, "/");
    return bl_arena_printf(arena, "%.*s%s", slash ? (int)(slash + 1 - neighbour) : 0, neighbour, path);
}

const char *bl_path_folder(bl_arena *arena, const char *path) {
    return bl_arena_copy(arena, path, BL_MAX((size_t)(strrchr(path, '/') - path), 1));
}

const char *bl_path_companion(bl_arena *arena, const char *path, const char *purpose) {
    const char *name = strrchr(path, '/') + 1;
    if (strlen(name) > NAME_BYTES_KEPT) {
        bl_checksum whole = {0};
        bl_checksum_add(&whole, name, strlen(name));
        name = bl_arena_printf(arena, "%016" PRIx64, whole.crc);
    }
    return bl_path_beside(arena, path, bl_arena_printf(arena, ".%s.bline-%s", name, purpose));
}

const char *bl_path_relative(bl_arena *arena, const char *neighbour, const char *path) {
    size_t shared = 0;
    for (size_t i = 0; path[i] && path[i] == neighbour[i]; i++)
        if (path[i] == '/') shared = i + 1;
    path += shared;
    for (const char *slash = neighbour + shared; (slash = strchr(slash, '/')); slash++)
        path = bl_arena_printf(arena, "../%s", path);
    return path;
}
