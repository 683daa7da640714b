#include "cli/inspect_entry.h"

#include <ctype.h>
#include <strings.h>

#include "cli/print.h"
#include "cli/shell.h"

static const char *const SETTINGS[] = {BL_FILE_SETTINGS(BL_SETTING_NAME, )};

static bool is_plain(const char *text) {
    for (const char *c = text; *c; c++)
        if (!isalnum((uint8_t)*c) && !strchr("_./", *c) && (*c != '-' || c == text)) return false;
    return *text && strcasecmp(text, "null") != 0;
}

/* `${` would take a parameter. */
static void append_scalar(bl_buffer *yaml, const char *text) {
    const bool is_quoted = !is_plain(text);
    bl_buffer_append(yaml, "\"", is_quoted);
    for (; *text; text++) {
        if (*text == '"' || *text == '\\') bl_buffer_append_text(yaml, "\\");
        if (text[0] == '$' && text[1] == '{') bl_buffer_append_text(yaml, "$");
        if (iscntrl((uint8_t)*text))
            bl_buffer_printf(yaml, "\\x%02X", *text);
        else
            bl_buffer_append(yaml, text, 1);
    }
    bl_buffer_append(yaml, "\"", is_quoted);
}

static void print_pair(int indent, const char *key, const char *value) {
    bl_buffer yaml = {0};
    append_scalar(&yaml, key);
    bl_buffer_append_text(&yaml, value ? ": " : ":");
    if (value) append_scalar(&yaml, value);
    cli_print_line("%*s%s", indent, "", bl_buffer_text(&yaml));
    bl_buffer_free(&yaml);
}

/* A job file refuses a path that starts as if a shell were to expand it. */
static const char *job_path(bl_arena *arena, const char *path) {
    return *path == '~' || *path == '$' ? bl_arena_printf(arena, "./%s", path) : path;
}

void cli_print_entry(bl_arena *arena, const cli_file_options *options, const char *path) {
    print_pair(0, "files", NULL);
    print_pair(2, "input", NULL);
    print_pair(4, "path", job_path(arena, path));
    print_pair(4, "layout", job_path(arena, options->layout));
    for (size_t i = 0; i < BL_SETTINGS; i++)
        if (options->settings.texts[i]) print_pair(4, SETTINGS[i], options->settings.texts[i]);
    if (options->types.count > 0) print_pair(4, "types", NULL);
    BL_EACH (type, options->types) {
        const size_t size = strcspn(*type, ":");
        print_pair(6, bl_arena_copy(arena, *type, size), *type + size + 1 + strspn(*type + size + 1, " "));
    }
}

static void add_option(bl_arena *arena, cli_texts *words, const char *name, const char *value) {
    BL_PUSH(arena, *words, bl_arena_printf(arena, "--%s", name));
    if (value) BL_PUSH(arena, *words, value);
}

void cli_print_view_command(bl_arena *arena, const cli_file_options *options, bool shows_bytes,
                            const char *path) {
    cli_texts words = {0};
    BL_PUSH(arena, words, "view");
    add_option(arena, &words, "layout", options->layout);
    for (size_t i = 0; i < BL_SETTINGS; i++)
        if (options->settings.texts[i]) add_option(arena, &words, SETTINGS[i], options->settings.texts[i]);
    BL_EACH (type, options->types)
        add_option(arena, &words, "type", *type);
    if (shows_bytes) {
        add_option(arena, &words, "record", "1");
        add_option(arena, &words, "hex", NULL);
    }
    if (path[0] == '-' && path[1]) add_option(arena, &words, "", NULL);
    BL_PUSH(arena, words, path);
    cli_print_line("%s", cli_shell_command(arena, words));
}
