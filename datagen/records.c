#include "datagen/records.h"

#include <string.h>

#include "datagen/fill.h"
#include "datagen/sequence.h"
#include "datagen/values.h"

enum { PIECE_BYTES = 4 << 20 };

/* A field that gets a value. */
typedef struct {
    const bl_field *field;
    bl_choices choices;
    BL_VECTOR(uint32_t) offsets; /* Of each of its entries in the tables around it. */
} filled_field;

typedef struct {
    bl_records_options options;
    bl_generated file;
    uint64_t piece_records;
    uint8_t *blank;
    BL_VECTOR(filled_field) fields;
    const bl_sequence *sequence; /* NULL without a key. */
} records_plan;

static void add_offsets(bl_arena *arena, filled_field *filled, const bl_field *const *tables,
                        size_t table_count, uint32_t offset) {
    if (table_count == 0) {
        BL_PUSH(arena, filled->offsets, offset);
        return;
    }
    for (uint32_t entry = 0; entry < tables[0]->occurs; entry++)
        add_offsets(arena, filled, tables + 1, table_count - 1, offset + entry * tables[0]->size);
}

static void add_fields(bl_arena *arena, records_plan *plan, const bl_field *field) {
    filled_field filled = {field,
                           bl_condition_choices(arena, field, plan->options.layout->convention.encoding)};
    if (filled.choices.count > 0 || (field->name && field->kind != BL_FIELD_GROUP)) {
        const bl_field *tables[BL_DIMENSIONS_MAX];
        size_t table_count = bl_field_tables(field, tables);
        add_offsets(arena, &filled, tables, table_count, field->offset);
        BL_PUSH(arena, plan->fields, filled);
        return;
    }
    BL_EACH (child, field->children)
        if (!(*child)->redefines) add_fields(arena, plan, *child);
}

static void fill_field(const filled_field *filled, const bl_encoding *encoding, bl_random *random,
                       uint8_t *record) {
    const bl_choices *choices = &filled->choices;
    BL_EACH (offset, filled->offsets) {
        if (choices->count > 0)
            memcpy(record + *offset, choices->items[bl_random_below(random, choices->count)],
                   filled->field->size);
        else
            bl_invent_value(filled->field, encoding, random, record + *offset);
    }
}

static bool fill_piece(const void *context, uint64_t piece, bl_error *error) {
    const records_plan *plan = context;
    uint64_t first = piece * plan->piece_records;
    uint64_t end = BL_MIN(first + plan->piece_records, plan->options.records);
    bl_random random = bl_random_start(plan->options.seed, piece);
    bl_stretch stretch = {&plan->file, first};
    for (uint64_t index = first; index < end; index++) {
        uint8_t *record = memcpy(bl_stretch_next(&stretch), plan->blank, plan->file.record_bytes);
        BL_EACH (filled, plan->fields)
            fill_field(filled, plan->options.layout->convention.encoding, &random, record);
        if (plan->sequence) bl_sequence_put(plan->sequence, index, &random, record);
    }
    return bl_stretch_finish(&stretch, error);
}

bool bl_records_generate(bl_arena *arena, const bl_records_options *options, const char *path,
                         bl_error *error) {
    const bl_layout *layout = options->layout;
    size_t record_bytes = layout->root->size;
    records_plan plan = {.options = *options,
                         .piece_records = PIECE_BYTES / record_bytes,
                         .blank = bl_arena_alloc(arena, record_bytes)};
    bl_layout_blank(layout, plan.blank, record_bytes);
    add_fields(arena, &plan, layout->root);
    if (options->key.count > 0)
        BL_TRY(plan.sequence = bl_sequence_plan(arena, layout, options->key, options->records, error));

    uint64_t pieces = (options->records + plan.piece_records - 1) / plan.piece_records;
    bool succeeded = bl_generated_open(arena, &plan.file, path, record_bytes, options->records, error) &&
                     bl_pieces_fill(pieces, fill_piece, &plan, error) &&
                     bl_drafts_publish((bl_draft *[]){&plan.file.draft}, 1, error);
    bl_draft_close(&plan.file.draft);
    return succeeded;
}
