/* Reads COBOL data descriptions into a layout. */
#pragma once

#include "engine/record/layout.h"

typedef enum {
    BL_COPYBOOK_RECORD,  /* Several 01 levels are views of the same bytes, as under an FD. */
    BL_COPYBOOK_WORKING, /* 01 and 77 levels follow each other, as in WORKING-STORAGE. */
} bl_copybook_use;

const bl_layout *bl_copybook_parse(bl_arena *arena, const bl_source *source, bl_copybook_use use,
                                   const bl_convention *convention, bl_error *error);
/* Reads a file as BL_COPYBOOK_RECORD. */
const bl_layout *bl_copybook_read(bl_arena *arena, const char *path, const bl_convention *convention,
                                  bl_error *error);
