#include "cli/outline.h"

void cli_add_row(cli_table *table, const char **heading, const char *text) {
    cli_table_add(table, "%s", *heading);
    cli_table_add(table, "%s", text);
    *heading = "";
}

const char *cli_one_line(bl_arena *arena, const char *text) {
    char *line = bl_arena_text(arena, text), *out = line;
    while (*text) {
        size_t blanks = 0;
        while (text[blanks] && (unsigned char)text[blanks] <= ' ')
            blanks++;
        if (blanks == 0)
            *out++ = *text;
        else if (out > line && text[blanks])
            *out++ = ' ';
        text += BL_MAX(blanks, 1);
    }
    *out = '\0';
    return line;
}
