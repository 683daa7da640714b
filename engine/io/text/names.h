/* Finds columns and keys by name as people type it: in any case, and with _ or a space for a hyphen. */
#pragma once

#include "engine/base/error.h"
#include "engine/base/memory.h"

#define BL_NO_NAME UINT32_MAX

typedef struct {
    const char *text;
    uint32_t index;
} bl_name;

typedef BL_VECTOR(bl_name) bl_names;

/* Call it after the last push. Names that are alike stay in the order of their indexes. */
void bl_names_sort(bl_names *names);
/* The name's index, or BL_NO_NAME. */
uint32_t bl_names_find(const bl_names *names, const uint8_t *text, size_t size);
/* Fails because no field is called `text`, and suggests the nearest. `what` is "column" or "key". */
bool bl_names_fail(const bl_names *names, const char *what, const uint8_t *text, size_t size,
                   bl_error *error);

/* A piece of a text file for a message: cut short, on one line, and valid UTF-8. */
typedef struct {
    char text[256];
} bl_excerpt;
bl_excerpt bl_excerpt_of(const uint8_t *text, size_t size);
#define BL_EXCERPT(text_, size) (bl_excerpt_of(text_, size).text)
