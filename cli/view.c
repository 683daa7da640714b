#include "cli/commands.h"
#include "cli/file_options.h"
#include "cli/print.h"
#include "engine/io/input.h"
#include "engine/io/path.h"
#include "engine/record/show.h"
#include "merge/publish.h"
#include "partition/intake.h"

typedef struct {
    uint64_t skip, count;
    bool shows_hex;
    const bl_encoding *encoding;
    cli_table table;
    bl_buffer text;
    uint32_t subscripts[BL_DIMENSIONS_MAX];
} viewer;

static void end_cell(viewer *v) {
    cli_table_add(&v->table, "%s", bl_buffer_text(&v->text));
    v->text.size = 0;
}

static void add_value(viewer *v, const bl_field *field, const uint8_t *bytes) {
    if (field->kind == BL_FIELD_NUMBER && !bl_show_field(&v->text, v->encoding, field, bytes)) {
        bl_buffer_printf(&v->text, " is invalid %s: ", bl_number_usage_name(&field->number));
        bl_show_number_fault(&v->text, v->encoding, &field->number, bytes);
    } else if (field->kind != BL_FIELD_NUMBER && field->kind != BL_FIELD_GROUP) {
        bl_show_characters(&v->text, v->encoding, bytes, field->size);
    }
    end_cell(v);
    if (v->shows_hex && field->kind != BL_FIELD_GROUP) bl_show_hex_digits(&v->text, bytes, field->size);
    end_cell(v);
}

/* `base` is the record, moved on by the entries of the tables around the group. */
static void add_members(viewer *v, const bl_field *group, const uint8_t *base, int indent,
                        size_t dimensions) {
    BL_EACH (child, group->children) {
        const bl_field *field = *child;
        const size_t subscript_count = dimensions + (field->occurs > 0);
        for (uint32_t entry = 0; entry < BL_MAX(field->occurs, 1); entry++) {
            const uint8_t *entry_base = base + (size_t)entry * field->size;
            if (field->occurs > 0) v->subscripts[dimensions] = entry + 1;
            bl_buffer_printf(&v->text, "%*s%s", indent, "", bl_field_name(field));
            for (size_t i = 0; i < subscript_count; i++)
                bl_buffer_printf(&v->text, "%s%u%s", i ? "," : "(", v->subscripts[i],
                                 i + 1 == subscript_count ? ")" : "");
            end_cell(v);
            add_value(v, field, entry_base + field->offset);
            add_members(v, field, entry_base, indent + 2, subscript_count);
        }
    }
}

static void print_record(viewer *v, const bl_file *file, uint64_t index, const uint8_t *record) {
    const bl_field *root = file->layout->root, *first = root->children.items[0];
    bl_arena cells = {0};
    v->table = (cli_table){.arena = &cells, .alignments = "lll", .indent = "  "};
    /* A lone 01 group says no more than the heading does. */
    bool is_lone_group = !first->next_sibling && first->level == 1 && first->children.count && !first->occurs;
    add_members(v, is_lone_group ? first : root, record, 0, 0);
    if (file->length > root->size) {
        cli_table_add(&v->table, "(past the layout)");
        add_value(v, &(bl_field){.kind = BL_FIELD_TEXT, .size = file->length - root->size},
                  record + root->size);
    }
    printf("%sRecord %s\n", index > v->skip ? "\n" : "", BL_GROUPED(index + 1));
    cli_table_print(&v->table, stdout);
    v->table = (cli_table){0};
    bl_arena_free(&cells);
}

static bool print_records(const cli_call *call, viewer *v, const bl_input *input) {
    uint8_t *record = bl_arena_alloc(call->arena, input->file->stride);
    for (uint64_t i = v->skip; i < input->records && i - v->skip < v->count && !ferror(stdout); i++) {
        BL_TRY(bl_input_read(input, NULL, i, 1, record, call->error));
        print_record(v, input->file, i, record);
    }
    return true;
}

static bool view(cli_call *call) {
    cli_file_options described = {0};
    viewer v = {.count = UINT64_MAX};
    const cli_option options[] = {
        CLI_FILE_OPTIONS(described),
        {"skip", "N", CLI_COUNT, &v.skip, "start after the first N records"},
        {"count", "N", CLI_COUNT, &v.count, "show at most N records (default: all)"},
        {"hex", NULL, CLI_FLAG, &v.shows_hex, "show each field's bytes beside its value"},
        {0},
    };
    const char *path = NULL;
    bl_file file;
    BL_TRY(cli_parse(call, options, &path, 1));
    BL_TRY(cli_describe_file(call, &described, path, &file));
    v.encoding = file.layout->convention.encoding;

    const char *resolved = bl_path_identify(call->arena, path).resolved;
    BL_TRY(bl_publish_recover(call->arena, (bl_paths){&resolved, 1}, cli_print_note, NULL, call->error));

    /* The whole records come before the error about a partial one: they may show what is wrong. */
    bl_input input;
    bool is_whole = bl_intake_open(&input, &file, (bl_intake){0}, call->error);
    bool ok = print_records(call, &v, &input) && is_whole;
    if (ok && v.skip >= input.records)
        fprintf(stderr, "bline: nothing to show: the file has %s record%s\n", BL_GROUPED(input.records),
                input.records == 1 ? "" : "s");
    bl_input_close(&input);
    bl_buffer_free(&v.text);
    return ok;
}

const cli_command cli_view = {
    .name = "view",
    .operands = "FILE",
    .summary = "Show a file's records field by field",
    .example = "bline view --layout master.cpy --count 3 master.dat\n"
               "bline view --layout master.cpy --encoding cp037 --skip 999 --count 1 --hex master.dat",
    .run = view,
};
