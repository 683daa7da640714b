/* A copybook's whole text as tokens: its own and that of the files it copies, with all replacements made. */
#pragma once

#include "engine/record/layout.h"
#include "engine/record/reference_format.h"

typedef struct {
    bl_reference_format format; /* For a file that could be in either. */
    /* The rest is filled in, on failure too. */
    bl_tokens tokens;
    bl_checksum text;
    bl_copied_paths copied;
    bl_named_constants constants;
    bool has_decimal_comma;
    bl_position first_doubt; /* Where `format` first mattered. Its path is NULL if it never did. */
    bool looks_free;         /* That file looks more like the free format. */
} bl_expansion;

bool bl_copy_expand(bl_arena *arena, const bl_source *source, bl_expansion *expansion, bl_error *error);
/* As bl_source_read, but it knows a copybook in EBCDIC. */
bool bl_copy_read_file(bl_arena *arena, const char *path, bl_source *source, bl_error *error);
