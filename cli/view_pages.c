#include "cli/view_pages.h"

#include "cli/print.h"
#include "engine/record/show.h"

enum { PAGE_RECORDS = 1000, PAGE_BYTES = 256 << 10 };

typedef struct {
    cli_pages *pages;
    const bl_encoding *encoding;
    const bl_shown_record *record;
    const bl_form *form;
    cli_table table;
    bl_buffer text;
    uint32_t entries[BL_DIMENSIONS_MAX];
} printer;

static void take_record(printer *p, const bl_shown_record *record) {
    p->record = record;
    p->form = bl_shape_form(&p->pages->file->shape, record->bytes);
}

static void end_cell(printer *p) {
    cli_table_add(&p->table, "%s", bl_buffer_text(&p->text));
    p->text.size = 0;
}

/* Values */

typedef enum { SOUND, INVALID, MISSING } value_state;

/* Text may have lost its trailing spaces, but the spaces that pad a record are no part of a number. */
static value_state state_of(const printer *p, const bl_field *field, uint32_t offset) {
    const bl_shown_record *record = p->record;
    const bool is_number = field->kind == BL_FIELD_NUMBER || field->kind == BL_FIELD_FLOAT;
    if (is_number ? offset + field->size > record->placed_bytes
                  : record->flaw && offset >= record->placed_bytes)
        return MISSING;
    return bl_field_is_valid(p->encoding, field, record->bytes + offset) ? SOUND : INVALID;
}

static void append_value(printer *p, const bl_field *field, uint32_t offset) {
    if (bl_field_can_be_invalid(field))
        bl_show_field(&p->text, p->encoding, field, p->record->bytes + offset);
    else
        bl_show_characters(&p->text, p->encoding, p->record->bytes + offset, field->size);
}

static void append_fault(printer *p, const bl_field *field, uint32_t offset) {
    if (state_of(p, field, offset) == INVALID)
        bl_field_explain_invalid(&p->text, p->encoding, field, p->record->bytes + offset);
    else
        bl_buffer_append_text(&p->text, p->record->flaw ? "(not found)" : "(the record ends too soon)");
}

static void add_hex(printer *p, uint32_t offset, uint32_t size) {
    const uint32_t stored = bl_record_kept_length(p->pages->file, p->record->bytes);
    if (p->pages->shows_hex && offset < stored)
        bl_show_hex_digits(&p->text, p->record->bytes + offset, BL_MIN(size, stored - offset));
    end_cell(p);
}

/* Down the page */

/* Ends the row whose name is in the text. */
static void add_field_row(printer *p, const bl_field *field, uint32_t offset) {
    const bool is_group = field->kind == BL_FIELD_GROUP;
    const value_state state = is_group ? SOUND : state_of(p, field, offset);
    end_cell(p);
    if (state == INVALID && bl_shape_is_ambiguous(&p->pages->file->shape, field))
        bl_buffer_append_text(&p->text, "(not valid in this view)");
    else if (state != SOUND)
        append_fault(p, field, offset);
    else if (!is_group)
        append_value(p, field, offset);
    end_cell(p);
    add_hex(p, offset, is_group || (state == MISSING && p->record->flaw) ? 0 : field->size);
}

static void add_loose_bytes(printer *p, int indent, const char *name, uint32_t offset, uint32_t end) {
    end = BL_MIN(end, bl_record_kept_length(p->pages->file, p->record->bytes));
    if (offset >= end) return;
    cli_table_add(&p->table, "%*s(%s)", indent, "", name);
    bl_show_characters(&p->text, p->encoding, p->record->bytes + offset, end - offset);
    end_cell(p);
    add_hex(p, offset, end - offset);
}

static uint32_t entries_in_use(const printer *p, const bl_field *field) {
    uint32_t count = BL_MAX(field->occurs, 1);
    if (!field->depending) return count;
    bl_table_count(field, p->record->bytes + bl_table_counter_offset(field, p->entries), &count);
    return p->record->flaw && field->offset >= p->record->placed_bytes ? 0 : count;
}

static uint32_t end_of_views(const bl_field *first) {
    uint32_t size = first->size;
    for (const bl_field *view = first->next_sibling; view && view->redefines == first;
         view = view->next_sibling)
        size = BL_MAX(size, view->size);
    return first->offset + size;
}

/* `base` is how far the entries of the tables around the group move it. */
static void add_members(printer *p, const bl_field *group, uint32_t base, int indent, size_t dimensions) {
    const bl_shape *shape = &p->pages->file->shape;
    BL_EACH (child, group->children) {
        const bl_field *field = *child;
        bl_assert(field);
        if (field != p->form->view && bl_shape_view_of(shape, field) == field) {
            if (!p->form->view && !field->redefines)
                add_loose_bytes(p, indent, "of no type", field->offset, end_of_views(field));
            continue;
        }
        const size_t subscripts = dimensions + (field->occurs > 0);
        const uint32_t count = entries_in_use(p, field);
        for (uint32_t entry = 0; entry < count; entry++) {
            if (field->occurs > 0) p->entries[dimensions] = entry;
            bl_buffer_printf(&p->text, "%*s%s", indent, "", bl_field_name(field));
            for (size_t i = 0; i < subscripts; i++)
                bl_buffer_printf(&p->text, "%s%u%s", i ? "," : "(", p->entries[i] + 1,
                                 i + 1 == subscripts ? ")" : "");
            add_field_row(p, field, base + entry * field->size + field->offset);
            add_members(p, field, base + entry * field->size, indent + 2, subscripts);
        }
    }
}

static void add_all_fields(printer *p) {
    const bl_file *file = p->pages->file;
    const bl_field *root = file->layout->root, *first = root->children.items[0];
    /* A lone 01 group says no more than the heading does. */
    const bool is_lone_group = !first->next_sibling && first->level == 1 && first->children.count &&
                               !first->occurs && !bl_shape_view_of(&file->shape, first);
    add_members(p, is_lone_group ? first : root, 0, 0, 0);
    if (p->record->flaw && p->record->placed_bytes < root->size)
        add_loose_bytes(p, 0, "the rest", p->record->placed_bytes, file->length);
    else
        add_loose_bytes(p, 0, "past the layout", p->form->full_bytes,
                        file->format->keeps_lengths || !p->form->view ? file->length : 0);
}

static void print_list(printer *p) {
    const bl_shown_record *record = p->record;
    p->table = (cli_table){.arena = &p->pages->arena, .alignments = "lll", .indent = "  "};
    const bool has_fields = !record->flaw || !p->pages->file->format->is_text;
    if (has_fields && !p->pages->are_chosen) add_all_fields(p);
    BL_EACH (cell, p->pages->cells) {
        if (!has_fields || !p->pages->are_chosen || !bl_cell_is_present(cell, p->form, record->bytes))
            continue;
        bl_buffer_append_text(&p->text, cell->name);
        add_field_row(p, cell->field, cell->offset);
    }
    printf("%sRecord %s%s\n", p->pages->printed++ ? "\n" : "", record->place.is_byte ? "at byte " : "",
           BL_GROUPED(record->place.number));
    if (record->flaw) cli_print_line("  ! %s", record->flaw);
    cli_table_print(&p->table, stdout);
}

/* As a table */

/* The cells that some record of the page has. */
static bl_cells choose_columns(printer *p) {
    cli_pages *pages = p->pages;
    bool *is_used = BL_NEW_ARRAY(&pages->arena, bool, pages->cells.count + 1);
    BL_EACH (record, pages->records) {
        take_record(p, record);
        for (size_t i = 0; i < pages->cells.count; i++)
            is_used[i] |= bl_cell_is_present(&pages->cells.items[i], p->form, record->bytes);
    }
    bl_cells columns = {0};
    for (size_t i = 0; i < pages->cells.count; i++)
        if (is_used[i]) BL_PUSH(&pages->arena, columns, pages->cells.items[i]);
    return columns;
}

static void add_heading(printer *p, bl_buffer *alignments, const char *name, bool is_number) {
    cli_table_add(&p->table, "%s", name);
    bl_buffer_append_text(alignments, is_number ? "r" : "l");
}

static void add_headings(printer *p, bl_cells columns) {
    cli_pages *pages = p->pages;
    bl_buffer alignments = {0};
    add_heading(p, &alignments, pages->records.items[0].place.is_byte ? "Byte" : "Record", true);
    if (pages->file->shape.types.count > 0) add_heading(p, &alignments, "Type", false);
    BL_EACH (cell, columns) {
        add_heading(p, &alignments, cell->name,
                    cell->field->kind == BL_FIELD_NUMBER || cell->field->kind == BL_FIELD_FLOAT);
        if (pages->shows_hex) add_heading(p, &alignments, "(hex)", false);
    }
    p->table.alignments = bl_arena_text(&pages->arena, bl_buffer_text(&alignments));
    bl_buffer_free(&alignments);
}

static void add_row(printer *p, bl_cells columns, cli_table *notes) {
    const bl_shown_record *record = p->record;
    const char *place = bl_record_place_text(notes->arena, record->place);
    cli_table_add(&p->table, "%s%s", record->flaw ? "!" : "", BL_GROUPED(record->place.number));
    if (record->flaw) cli_table_add(notes, "! In %s: %s", place, record->flaw);
    if (p->pages->file->shape.types.count > 0)
        cli_table_add(&p->table, "%s", p->form->view ? bl_field_name(p->form->view) : "");
    BL_EACH (cell, columns) {
        const bool is_present = bl_cell_is_present(cell, p->form, record->bytes);
        const value_state state = is_present ? state_of(p, cell->field, cell->offset) : MISSING;
        const bool is_excused = !is_present || cell->is_ambiguous || (state == MISSING && record->flaw);
        if (state != SOUND && !is_excused) {
            append_fault(p, cell->field, cell->offset);
            cli_table_add(notes, "! In %s, %s: %s", place, cell->name, bl_buffer_text(&p->text));
            p->text.size = 0;
            bl_buffer_append_text(&p->text, "!");
        }
        if (state == SOUND || (state == INVALID && !is_excused)) append_value(p, cell->field, cell->offset);
        end_cell(p);
        if (p->pages->shows_hex) add_hex(p, cell->offset, state == MISSING ? 0 : cell->field->size);
    }
}

/* Settles an undecided form, and prints only if that is a table. */
static void print_table(printer *p) {
    cli_pages *pages = p->pages;
    const bl_cells columns = choose_columns(p);
    cli_table notes = {.arena = &pages->arena, .alignments = "l"};
    p->table = (cli_table){.arena = &pages->arena};
    add_headings(p, columns);
    BL_EACH (record, pages->records) {
        take_record(p, record);
        add_row(p, columns, &notes);
    }
    if (pages->form == CLI_FORM_UNDECIDED)
        pages->form = pages->records.count > 1 && columns.count > 0 &&
                              cli_table_width(&p->table) <= cli_screen_columns()
                          ? CLI_FORM_TABLE
                          : CLI_FORM_LIST;
    if (pages->form != CLI_FORM_TABLE) return;
    if (pages->printed++) putchar('\n');
    cli_table_print(&p->table, stdout);
    if (notes.cells.count > 0) putchar('\n');
    cli_table_print(&notes, stdout);
}

void cli_pages_flush(cli_pages *pages) {
    printer p = {pages, pages->file->layout->convention.encoding};
    if (pages->records.count > 0 && pages->form != CLI_FORM_LIST) print_table(&p);
    for (size_t i = 0; i < pages->records.count && pages->form == CLI_FORM_LIST; i++) {
        take_record(&p, &pages->records.items[i]);
        print_list(&p);
    }
    bl_buffer_free(&p.text);
    bl_arena_free(&pages->arena);
    memset(&pages->records, 0, sizeof pages->records);
}

bool cli_pages_add(void *listener, const bl_shown_record *record) {
    cli_pages *pages = listener;
    bl_shown_record kept = *record;
    kept.bytes = bl_arena_copy(&pages->arena, record->bytes, pages->file->stride);
    if (record->flaw) kept.flaw = bl_arena_text(&pages->arena, record->flaw);
    BL_PUSH(&pages->arena, pages->records, kept);
    if (pages->records.count == PAGE_RECORDS || pages->records.count * pages->file->stride >= PAGE_BYTES)
        cli_pages_flush(pages);
    return !ferror(stdout);
}
