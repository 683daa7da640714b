/* A value may have several spellings in bytes: text ends in spaces or LOW-VALUES, and a number has signs of
 * equal meaning. So the views that say most about their bytes go first and settle them, and a later view
 * keeps the settled bytes if they spell its value too. */
#include "engine/io/text/views.h"

#include "engine/io/text/names.h"
#include "engine/io/text/print.h"

typedef enum { TEXT, BINARY, THE_REST, RANKS } rank;

/* What the views so far have said about a byte. */
enum { OPEN, BLANK, SETTLED };

static rank rank_of(const bl_column *column) {
    const bl_field *field = column->cell.field;
    if (column->kind == BL_COLUMN_TEXT) return TEXT;
    return field->kind == BL_FIELD_NUMBER && field->number.usage == BL_BINARY ? BINARY : THE_REST;
}

static const bl_value *value_of(const bl_filler *f, const bl_column *column) {
    return &f->values[column - f->plan->columns.items];
}

static bool is_given_view(const bl_filler *f, const bl_column *column) {
    return column->cell.is_ambiguous && value_of(f, column)->giving == BL_GIVEN;
}

/* Puts the bytes that the column alone would have in `wanted`. */
static bool spell(bl_filler *f, const bl_column *column) {
    f->wanted.size = 0;
    uint8_t *wanted = memset(bl_buffer_extend(&f->wanted, column->size), f->plan->space, column->size);
    return bl_store_value(f, column, value_of(f, column), wanted);
}

static bool means_wanted(bl_filler *f, const bl_column *column, const uint8_t *bytes) {
    if (memcmp(bytes, f->wanted.bytes, column->size) == 0) return true;
    bl_buffer *texts = &f->scratch;
    texts->size = 0;
    BL_TRY(bl_value_to_text(f->plan, column->cell.field, bytes, column->size, texts));
    const size_t size = texts->size;
    BL_TRY(bl_value_to_text(f->plan, column->cell.field, f->wanted.bytes, column->size, texts));
    return texts->size == 2 * size && (size == 0 || memcmp(texts->bytes, texts->bytes + size, size) == 0);
}

/* A hexadecimal float that is not normalized has its digits elsewhere than in `wanted`. Those that a text
 * view leaves open are spaces or LOW-VALUES. */
static bool complete_float(bl_filler *f, const bl_column *column, const uint8_t *settled, uint8_t *merged) {
    unsigned open = 0;
    for (size_t i = 0; i < column->size; i++)
        open |= (unsigned)(settled[i] != SETTLED) << i;
    for (unsigned spaces = open;; spaces = (spaces - 1) & open) {
        for (size_t i = 0; i < column->size; i++)
            if (settled[i] != SETTLED) merged[i] = spaces >> i & 1 ? f->plan->space : 0;
        if (means_wanted(f, column, merged)) return true;
        BL_TRY(spaces > 0);
    }
}

static bool store_view(bl_filler *f, const bl_column *column, uint8_t *record) {
    BL_TRY(spell(f, column));
    uint8_t *bytes = record + column->cell.offset, *settled = f->settled.bytes + column->cell.offset;
    const uint8_t *wanted = f->wanted.bytes;
    f->merged.size = 0;
    uint8_t *merged = bl_buffer_extend(&f->merged, column->size);
    for (size_t i = 0; i < column->size; i++) {
        const bool may_be_wanted = settled[i] == OPEN || wanted[i] == f->plan->space;
        merged[i] = settled[i] == SETTLED ? bytes[i] : may_be_wanted ? wanted[i] : 0;
    }
    const bool agrees = means_wanted(f, column, merged) || (column->cell.field->kind == BL_FIELD_FLOAT &&
                                                            complete_float(f, column, settled, merged));
    memcpy(bytes, agrees ? merged : wanted, column->size);
    const size_t said =
        rank_of(column) == TEXT ? bl_trimmed_size(bytes, column->size, f->plan->space) : column->size;
    for (size_t i = 0; i < column->size; i++)
        settled[i] = i < said || settled[i] == SETTLED ? SETTLED : BLANK;
    return true;
}

static bool overlap(const bl_column *a, const bl_column *b) {
    return a->cell.offset < b->cell.offset + b->size && b->cell.offset < a->cell.offset + a->size;
}

/* Names the view whose bytes stand where those of `column` should. */
static bool fail_contradiction(const bl_filler *f, const bl_column *column, const uint8_t *record) {
    const bl_column *culprit = NULL;
    BL_EACH (other, f->plan->columns) {
        if (other == column || !is_given_view(f, other) || !overlap(other, column)) continue;
        const uint32_t from = BL_MAX(column->cell.offset, other->cell.offset);
        const uint32_t to = BL_MIN(column->cell.offset + column->size, other->cell.offset + other->size);
        if (!culprit || memcmp(record + from, f->wanted.bytes + (from - column->cell.offset), to - from) != 0)
            culprit = other;
    }
    bl_assert(culprit);
    const bl_value *a = value_of(f, column), *b = value_of(f, culprit);
    bl_fail(f->error, BL_RC_FAILED,
            "\"%s\" in %s \"%s\" contradicts \"%s\" in \"%s\", which has the same bytes",
            BL_EXCERPT(a->text, a->size), bl_filler_term(f), column->cell.name, BL_EXCERPT(b->text, b->size),
            culprit->cell.name);
    return bl_fail_hint(f->error, "Change both, or %s the one that is out of date.",
                        f->notation->is_json ? "write null for" : "empty");
}

static bool is_empty_view(const bl_filler *f, const bl_form *form, const bl_column *column) {
    return column->cell.is_ambiguous && value_of(f, column)->giving == BL_EMPTY &&
           bl_column_is_in(column, form);
}

/* Two spaces are a national character. National spaces leave a text view as it is only in ASCII. */
static void clear_national(const bl_filler *f, const bl_column *column, uint8_t *record) {
    for (uint32_t i = 0; i < column->size; i++)
        if (f->settled.bytes[column->cell.offset + i] != SETTLED)
            record[column->cell.offset + i] = i % 2 && !f->plan->encoding->is_ebcdic ? ' ' : 0;
}

bool bl_views_store(bl_filler *f, const bl_form *form, uint8_t *record) {
    f->settled.size = 0;
    memset(bl_buffer_extend(&f->settled, f->file->length), OPEN, f->file->length);
    BL_EACH (column, f->plan->columns)
        if (is_empty_view(f, form, column)) /* It may lie over a FILLER's VALUE. */
            memset(record + column->cell.offset, f->plan->space, column->size);
    for (rank r = 0; r < RANKS; r++)
        BL_EACH (column, f->plan->columns)
            if (is_given_view(f, column) && rank_of(column) == r) BL_TRY(store_view(f, column, record));
    BL_EACH (column, f->plan->columns)
        if (is_empty_view(f, form, column) && column->cell.field->kind == BL_FIELD_NATIONAL)
            clear_national(f, column, record);
    BL_EACH (column, f->plan->columns)
        if (is_given_view(f, column))
            BL_TRY(spell(f, column) && (means_wanted(f, column, record + column->cell.offset) ||
                                        fail_contradiction(f, column, record)));
    return true;
}

uint32_t bl_views_kept_length(const bl_filler *f, const bl_form *form, const uint8_t *record) {
    uint32_t needed = 0, length = BL_NO_LENGTH;
    BL_EACH (column, f->plan->columns) {
        if (value_of(f, column)->giving != BL_GIVEN) continue;
        const size_t size = column->kind == BL_COLUMN_TEXT
                                ? bl_trimmed_size(record + column->cell.offset, column->size, f->plan->space)
                                : column->size;
        if (size > 0) needed = BL_MAX(needed, column->cell.offset + (uint32_t)size);
    }
    BL_EACH (column, f->plan->columns) {
        const bool reads_spaces = rank_of(column) == BINARY || column->cell.field->kind == BL_FIELD_FLOAT;
        if (reads_spaces && value_of(f, column)->giving == BL_EMPTY &&
            column->cell.offset + column->size > needed && bl_cell_is_present(&column->cell, form, record))
            length = BL_MIN(length, BL_MAX(needed, column->cell.offset));
    }
    return length;
}
