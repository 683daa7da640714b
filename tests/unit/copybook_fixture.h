/* What the tests of engine/record and cli share: an arena, an error, and layouts made from text. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "engine/record/copybook.h"

static bl_arena arena;
static bl_error error;
static bl_buffer text;

static inline int release_fixture(void **state) {
    (void)state;
    bl_arena_free(&arena);
    bl_buffer_free(&text);
    return 0;
}

/* Empties `text` and returns what it held. */
static inline const char *take_text(void) {
    const char *copy = bl_arena_text(&arena, bl_buffer_text(&text));
    text.size = 0;
    return copy;
}

static inline void assert_contains(const char *whole, const char *part) {
    if (!strstr(whole, part)) fail_msg("\"%s\" does not contain \"%s\"", whole, part);
}

static inline bl_source source_of(const char *content) {
    return (bl_source){content, strlen(content), {"test.cpy", 1, 1}};
}

static inline const bl_layout *try_parse(const char *copybook, const char *encoding, bl_copybook_use use) {
    bl_convention convention;
    const bl_source source = source_of(copybook);
    assert_true(bl_convention_choose(&arena, encoding, NULL, NULL, &convention, &error));
    return bl_copybook_parse(&arena, &source, use, &convention, &error);
}

static inline const bl_layout *parse_as(const char *copybook, const char *encoding, bl_copybook_use use) {
    const bl_layout *layout = try_parse(copybook, encoding, use);
    if (!layout) print_error("%s\n%u:%u: %s\n", copybook, error.line, error.column, error.message);
    bl_assert(layout);
    return layout;
}

static inline const bl_layout *parse(const char *copybook) {
    return parse_as(copybook, "ascii", BL_COPYBOOK_RECORD);
}

static inline const bl_field *find(const bl_layout *layout, const char *name) {
    const bl_field *field = bl_layout_find(layout, name, &error);
    if (!field) print_error("%s\n", error.message);
    bl_assert(field);
    return field;
}

/* The field "01 F PIC description." */
static inline const bl_field *field_of(const char *description, const char *encoding) {
    const char *copybook = bl_arena_printf(&arena, "01 F PIC %s.", description);
    return find(parse_as(copybook, encoding, BL_COPYBOOK_RECORD), "F");
}
