#include <string.h>

#include "cli/commands.h"
#include "cli/file_options.h"
#include "cli/print.h"

static const char *usage_words(const bl_field *field) {
    const bl_number_format *number = &field->number;
    if (field->kind == BL_FIELD_GROUP) return "";
    if (number->sign_is_separate) return number->sign_leads ? "LEADING SEPARATE" : "TRAILING SEPARATE";
    return number->sign_leads ? "SIGN LEADING" : field->usage;
}

static void add_members(cli_table *table, const bl_field *group, int indent) {
    BL_EACH (child, group->children) {
        const bl_field *field = *child;
        const bool is_unsigned_integer =
            field->usage && strstr(field->usage, "BINARY-") && !field->number.is_signed;
        cli_table_add(table, "%02u", field->level);
        cli_table_add(table, "%*s%s", indent, "", bl_field_name(field));
        cli_table_add(table, "%u", field->offset);
        cli_table_add(table, "%u", field->offset + 1);
        cli_table_add(table, "%u", field->size);
        cli_table_add(table, "%s", field->picture ? field->picture : "");
        cli_table_add(table, "%s%s%s", usage_words(field), is_unsigned_integer ? " UNSIGNED" : "",
                      field->alignment ? " SYNC" : "");
        if (field->depending)
            cli_table_add(table, "%u to %u by %s", field->occurs_min, field->occurs, field->depending->name);
        else
            cli_table_add(table, "%.0u", field->occurs); /* Nothing for 0. */
        cli_table_add(table, "%s", field->redefines ? bl_field_name(field->redefines) : "");
        if (field->level != BL_LEVEL_RENAMES) add_members(table, field, indent + 2);
    }
}

static bool show_layout(cli_call *call) {
    static const char *const HEADINGS[] = {"Level",   "Name",  "Offset", "Position", "Size",
                                           "Picture", "Usage", "Occurs", "Redefines"};
    cli_file_options described = {0};
    const cli_option options[] = {CLI_CONVENTION_OPTIONS(described), {0}};
    BL_TRY(cli_parse(call, options, &described.layout, 1));
    const bl_layout *layout = cli_read_layout(call, &described);
    BL_TRY(layout);

    cli_table table = {.arena = call->arena, .alignments = "llrrrllrl"};
    for (size_t i = 0; i < BL_COUNT(HEADINGS); i++)
        cli_table_add(&table, "%s", HEADINGS[i]);
    add_members(&table, layout->root, 0);
    cli_table_print(&table, stdout);
    printf("\nRecord length: %u byte%s\n", layout->root->size, layout->root->size == 1 ? "" : "s");
    return true;
}

const cli_command cli_layout = {
    .name = "layout",
    .operands = "COPYBOOK",
    .summary = "Show where each field of a copybook lies",
    .example = "bline layout master.cpy\n"
               "bline layout --dialect ibm master.cpy",
    .run = show_layout,
};
