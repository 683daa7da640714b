/* Paths: whether two name one file, even if it does not exist yet, and the names beside a file. */
#pragma once

#include <sys/types.h>

#include "engine/base/memory.h"

typedef struct {
    /* Absolute, without links, "." or "..": where the path leads once its missing folders are made. */
    const char *resolved;
    bool exists, is_regular;
    dev_t device;
    ino_t inode;
} bl_path_identity;

bl_path_identity bl_path_identify(bl_arena *arena, const char *path);
bool bl_path_same(bl_path_identity a, bl_path_identity b);
/* `path` as seen from the folder that holds the file `neighbour`. */
const char *bl_path_beside(bl_arena *arena, const char *neighbour, const char *path);
/* The rest take resolved paths. */
const char *bl_path_folder(bl_arena *arena, const char *path);
/* The hidden file that serves `path` for a `purpose`: ".NAME.bline-PURPOSE" in the same folder. */
const char *bl_path_companion(bl_arena *arena, const char *path, const char *purpose);
/* The inverse of bl_path_beside. */
const char *bl_path_relative(bl_arena *arena, const char *neighbour, const char *path);
