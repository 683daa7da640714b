#include "cli/shell.h"

#include <errno.h>
#include <string.h>

static void add_word(bl_buffer *command, const char *word) {
    static const char PLAIN[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_=+/.,:@%";
    const bool is_quoted = !*word || word[strspn(word, PLAIN)];
    bl_buffer_printf(command, "%s%s", command->size ? " " : "", is_quoted ? "'" : "");
    for (; *word; word++)
        bl_buffer_append(command, *word == '\'' ? "'\\''" : word, *word == '\'' ? 4 : 1);
    bl_buffer_append(command, "'", is_quoted);
}

const char *cli_shell_command(bl_arena *arena, cli_texts arguments) {
    bl_buffer command = {0};
    add_word(&command, program_invocation_name);
    BL_EACH (argument, arguments)
        add_word(&command, *argument);
    const char *text = bl_arena_text(arena, bl_buffer_text(&command));
    bl_buffer_free(&command);
    return text;
}
