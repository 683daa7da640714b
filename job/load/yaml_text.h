/* A YAML file as its writer sees it, for what libyaml's events do not tell. */
#pragma once

#include <yaml.h>

#include "job/load/yaml.h"

#define BL_NO_BREAK_SPACE "\u00A0"

/* Counted as libyaml counts them, and without their line breaks. */
typedef struct {
    const char *path;
    BL_VECTOR(const char *) lines;
} bl_yaml_text;

/* Where and how a scalar was written. */
typedef struct bl_yaml_span {
    const bl_yaml_text *text;
    yaml_mark_t start, end; /* `start` is past any anchor. */
    yaml_scalar_style_t style;
} bl_yaml_span;

const bl_yaml_text *bl_yaml_text_split(bl_arena *arena, const bl_source *source);
bl_position bl_yaml_position(const bl_yaml_text *text, yaml_mark_t mark);
/* Turns the parser's complaint into an error, with a hint at the likely cause. */
void bl_yaml_report_syntax(const bl_yaml_text *text, const yaml_parser_t *parser, bl_error *error);
