/* INITIALIZE becomes a MOVE to each elementary field, or one MOVE for a whole table where that does the same.
 */
#include <string.h>

#include "engine/record/national.h"
#include "engine/rules/parse/opaque.h"

enum {
    MOVES_MAX = 10000, /* For one statement. */
    BYTES_PER_NODE = 64,
};

typedef enum { ALPHABETIC, ALPHANUMERIC, ALPHANUMERIC_EDITED, NUMERIC, NUMERIC_EDITED, CATEGORIES } category;

static const char *const CATEGORY_WORDS[CATEGORIES] = {"ALPHABETIC", "ALPHANUMERIC", "ALPHANUMERIC-EDITED",
                                                       "NUMERIC", "NUMERIC-EDITED"};

typedef struct {
    bl_parser *parser;
    bl_position position;
    const bl_expression *values[CATEGORIES]; /* NULL leaves such fields as they are. */
    bool is_replacing, with_filler;
    bl_statements *out;
    size_t moves;
} initializer;

static category category_of(const bl_reference *item) {
    switch (bl_reference_kind(item)) {
    case BL_FIELD_NUMBER: return NUMERIC;
    case BL_FIELD_EDITED_NUMBER: return NUMERIC_EDITED;
    case BL_FIELD_EDITED_TEXT: return ALPHANUMERIC_EDITED;
    default: break;
    }
    const char *picture = item->field->picture;
    if (item->start || !picture) return ALPHANUMERIC;
    /* Repeat counts aside, an alphabetic picture has only A. */
    for (bool in_count = false; *picture; picture++) {
        in_count = *picture == '(' || (in_count && picture[-1] != ')');
        if (!in_count && *picture != 'A' && *picture != 'a') return ALPHANUMERIC;
    }
    return ALPHABETIC;
}

static bool is_kept_filler(const initializer *job, const bl_field *field) {
    return !field->name && field->kind != BL_FIELD_GROUP && !job->with_filler;
}

/* Writes one entry of `field` as zeros and spaces. False if some byte of it would stay as it is, or is
 * edited. */
static bool draw_blank(const initializer *job, const bl_field *field, uint8_t space, uint8_t *bytes) {
    if (is_kept_filler(job, field)) return false;
    if (field->kind == BL_FIELD_NUMBER) bl_number_encode(&field->number, 0, bytes);
    if (field->kind == BL_FIELD_TEXT) memset(bytes, space, field->size);
    if (field->kind == BL_FIELD_FLOAT) memset(bytes, 0, field->size);
    if (field->kind == BL_FIELD_NATIONAL) bl_national_fill_spaces(bytes, field->size);
    if (field->kind != BL_FIELD_GROUP)
        return field->kind != BL_FIELD_EDITED_NUMBER && field->kind != BL_FIELD_EDITED_TEXT;
    uint32_t drawn = 0;
    BL_EACH (each, field->children) {
        const bl_field *child = *each;
        if (child->redefines) continue;
        BL_TRY(child->offset == field->offset + drawn && draw_blank(job, child, space, bytes + drawn));
        drawn += child->size;
        for (uint32_t entry = 1; entry < child->occurs; entry++, drawn += child->size)
            memcpy(bytes + drawn, bytes + drawn - child->size, child->size);
    }
    return drawn == field->size;
}

static bool emit(initializer *job, const bl_expression *value, bl_reference target) {
    bl_parser *p = job->parser;
    if (++job->moves > MOVES_MAX) {
        bl_fail_at(p->error, job->position, "this INITIALIZE stands for more than the limit of %s moves",
                   BL_GROUPED(MOVES_MAX));
        bl_error_detail(p->error,
                        "A table is set entry by entry if it has FILLER, edited fields or slack bytes, "
                        "or with REPLACING.");
        return bl_fail_hint(p->error, "Add WITH FILLER, or MOVE a prepared group to it.");
    }
    return bl_store_check_key(p, &target, NULL) && bl_move_emit(p, job->position, value, target, job->out);
}

static bool initialize(initializer *job, bl_reference item);

static bool initialize_table(initializer *job, bl_reference group, const bl_field *table) {
    bl_parser *p = job->parser;
    BL_TRY(bl_parse_spend(p, table->size / BYTES_PER_NODE, job->position));
    uint8_t *blank = job->is_replacing ? NULL : bl_arena_alloc(p->arena, table->size);
    if (blank && draw_blank(job, table, bl_area_encoding(p->scope, group.area)->from_ascii[' '], blank)) {
        const bl_literal entries = {
            .bytes = blank, .size = table->size, .repeats = true, .position = job->position};
        group.start = bl_node_integer(p, table->offset - group.field->offset + 1, group.position);
        group.length = bl_node_integer(p, table->size * table->occurs, group.position);
        return emit(job, bl_node_literal(p, entries), group);
    }
    const bl_field *tables[BL_DIMENSIONS_MAX];
    const size_t dimension = bl_field_tables(table, tables) - 1;
    bl_reference entry = group;
    entry.field = table;
    for (uint32_t number = 1; number <= table->occurs; number++) {
        const size_t moves = job->moves;
        entry.subscripts[dimension] = bl_node_integer(p, number, group.position);
        BL_TRY(initialize(job, entry));
        if (job->moves == moves) break; /* The other entries have nothing to set either. */
    }
    return true;
}

static bool initialize_opaque(initializer *job, bl_reference item) {
    bl_parser *p = job->parser;
    const bool is_float = item.field->kind == BL_FIELD_FLOAT;
    if (job->is_replacing)
        return !is_float || !job->values[NUMERIC] || bl_opaque_refuse(p, item.field, item.position);
    const bl_literal blank = {.bytes = bl_arena_copy(p->arena, is_float ? "\0\0" : "\0 ", 2),
                              .size = 2,
                              .repeats = true,
                              .position = job->position};
    return emit(job, bl_node_literal(p, blank), bl_opaque_wrap(p, item));
}

static bool initialize(initializer *job, bl_reference item) {
    BL_TRY(bl_parse_spend(job->parser, 1, job->position));
    if (bl_field_is_opaque(item.field)) return initialize_opaque(job, item);
    if (bl_reference_kind(&item) != BL_FIELD_GROUP) {
        const bl_expression *value = job->values[category_of(&item)];
        return !value || emit(job, value, item);
    }
    BL_EACH (child, item.field->children) {
        if ((*child)->redefines || is_kept_filler(job, *child)) continue;
        bl_reference part = item;
        part.field = *child;
        BL_TRY((*child)->occurs ? initialize_table(job, item, *child) : initialize(job, part));
    }
    return true;
}

static category category_next(const bl_parser *p) {
    category found = ALPHABETIC;
    while (found < CATEGORIES && !bl_parse_at(p, CATEGORY_WORDS[found]))
        found++;
    return found;
}

static bool parse_replacing(bl_parser *p, initializer *job) {
    category replaced = category_next(p);
    if (replaced == CATEGORIES) return bl_parse_unexpected(p, "a category such as NUMERIC or ALPHANUMERIC");
    for (; replaced < CATEGORIES; replaced = category_next(p)) {
        if (job->values[replaced])
            return bl_fail_at(p->error, bl_parse_here(p), "%s is replaced twice", CATEGORY_WORDS[replaced]);
        bl_tokens_take(&p->tokens);
        bl_parse_accept(p, "DATA");
        BL_TRY(bl_parse_expect(p, "BY") &&
               bl_parse_plain_operand(p, "the new value", &job->values[replaced]));
    }
    return true;
}

static bool parse_phrases(bl_parser *p, initializer *job) {
    job->with_filler = bl_parse_accept(p, "WITH") || bl_parse_at(p, "FILLER");
    if (job->with_filler) BL_TRY(bl_parse_expect(p, "FILLER"));
    if (bl_parse_at(p, "ALL|TO") || category_next(p) < CATEGORIES) {
        bl_fail_at(p->error, bl_parse_here(p),
                   "INITIALIZE ... TO VALUE and TO DEFAULT are not supported in this version");
        return bl_fail_hint(p->error, "Working items and output records start with their VALUE clauses.");
    }
    if (bl_parse_at(p, "THEN") && bl_token_is(bl_parse_peek(p, 1), "REPLACING")) bl_tokens_take(&p->tokens);
    job->is_replacing = bl_parse_accept(p, "REPLACING");
    if (job->is_replacing) return parse_replacing(p, job);
    for (category each = ALPHABETIC; each < CATEGORIES; each++)
        job->values[each] =
            bl_node_figurative(p, each == NUMERIC || each == NUMERIC_EDITED ? '0' : ' ', job->position);
    return true;
}

static bool parse_item(bl_parser *p, bl_reference *item) {
    if (bl_opaque_is_next(p)) return bl_opaque_parse(p, item) && bl_store_check_area(p, item);
    bl_target target;
    BL_TRY(bl_parse_target(p, false, &target));
    *item = target.reference;
    if (item->field->level != BL_LEVEL_RENAMES || bl_reference_kind(item) != BL_FIELD_GROUP) return true;
    bl_fail_at(p->error, item->position, "INITIALIZE cannot take %s, which is a level 66",
               bl_reference_describe(p, item));
    return bl_fail_hint(p->error, "Name the fields that it renames.");
}

bool bl_parse_initialize(bl_parser *p, const bl_token *verb, bl_statements *out) {
    BL_VECTOR(bl_reference) items = {0};
    do {
        bl_reference item;
        BL_TRY(parse_item(p, &item));
        BL_PUSH(&p->scratch, items, item);
    } while (bl_parse_is_name(p, p->tokens.next) && category_next(p) == CATEGORIES);
    initializer job = {.parser = p, .position = verb->position, .out = out};
    BL_TRY(parse_phrases(p, &job));
    BL_EACH (item, items) {
        BL_TRY(initialize(&job, *item));
    }
    return true;
}
