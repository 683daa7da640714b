#include "job/path.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LINKS_MAX = 40 }; /* Where Linux gives up too. */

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
