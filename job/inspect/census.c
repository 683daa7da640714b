#include "job/inspect/census.h"

#include <ctype.h>

#include "engine/base/cores.h"
#include "partition/conveyor.h"

enum { PIECE_BYTES = 256 << 10, PIECE_RECORDS_MAX = 4096 };

typedef struct {
    bl_arena *arena;
    const bl_review *review;
    const bl_input *input;
    const bl_kernels *kernels;
    const bool *is_telling;
    size_t piece_records;
    size_t *field_of_cell;
    bl_census *census;
} survey;

typedef struct {
    uint64_t count;
    size_t row;
    const bl_cell *cell;
} sighting;

typedef struct {
    bl_arena arena;
    uint8_t *records;
    size_t count;
    bool is_flawed[PIECE_RECORDS_MAX], is_bad[PIECE_RECORDS_MAX];
    const bl_form *forms[PIECE_RECORDS_MAX];
    sighting *invalid; /* For each field. */
    bl_telling_bytes telling;
    sighting telling_text;
} piece;

static void note(sighting *seen, size_t row, const bl_cell *cell) {
    if (seen->count++ > 0 && seen->row <= row) return;
    seen->row = row;
    seen->cell = cell;
}

static const uint8_t *record_at(const survey *s, const piece *p, size_t row) {
    return p->records + row * s->review->file->stride;
}

static void count_invalid(const survey *s, piece *p, const bl_cell *cell, sighting *invalid) {
    const bl_field *field = cell->field;
    if (field->kind == BL_FIELD_NUMBER && bl_number_is_narrow(&field->number) &&
        s->kernels->sum(&field->number, p->records + cell->offset, s->review->file->stride, p->count,
                        &(bl_int128){0}) == 0)
        return;
    for (size_t row = 0; row < p->count; row++) {
        const uint8_t *record = record_at(s, p, row);
        if (!bl_cell_is_present(cell, p->forms[row], record) ||
            bl_field_is_valid(s->review->file->layout->convention.encoding, field, record + cell->offset) ||
            (p->is_flawed[row] && cell->offset >= bl_review_placed_bytes(s->review, record, true)))
            continue;
        note(invalid, row, cell);
        p->is_bad[row] |= !cell->is_ambiguous;
    }
}

static int ascii_at(const bl_encoding *encoding, const uint8_t *text, size_t size, size_t index) {
    return index < size && encoding->to_unicode[text[index]] < 128 ? (int)encoding->to_unicode[text[index]]
                                                                   : 0;
}

static void count_telling_text(const survey *s, const uint8_t *text, size_t size, bl_telling_bytes *telling) {
    const bl_encoding *encoding = s->review->file->layout->convention.encoding;
    for (size_t i = 0; i < size; i++) {
        if (!s->is_telling[text[i]]) continue;
        const int before = ascii_at(encoding, text, size, i - 1),
                  after = ascii_at(encoding, text, size, i + 1);
        telling->counts[text[i]]++;
        telling->within_words[text[i]] += islower(after) || (isalpha(before) && isalpha(after));
        telling->utf8_pairs += text[i] >= 0xC2 && i + 1 < size && (text[i + 1] & 0xC0) == 0x80;
    }
}

static void count_telling(const survey *s, piece *p, const bl_cell *cell) {
    const size_t size = cell->field->size;
    for (size_t row = 0; row < p->count; row++) {
        const uint8_t *record = record_at(s, p, row), *text = record + cell->offset;
        bool tells = false;
#pragma GCC unroll 4
        for (size_t i = 0; i < size; i++)
            tells |= s->is_telling[text[i]];
        if (!tells || p->is_flawed[row] || !bl_cell_is_present(cell, p->forms[row], record)) continue;
        count_telling_text(s, text, size, &p->telling);
        note(&p->telling_text, row, cell);
    }
}

static bool count_piece(void *job, void *worker, uint64_t number, bl_error *error) {
    const survey *s = job;
    const bl_file *file = s->review->file;
    piece *p = worker;
    if (!p->records) {
        p->records = bl_arena_alloc(&p->arena, s->piece_records * file->stride);
        p->invalid = BL_NEW_ARRAY(&p->arena, sighting, s->census->fields.count + 1);
    }
    const uint64_t first = number * s->piece_records;
    p->count = BL_MIN(s->piece_records, s->census->records - first);
    BL_TRY(bl_review_read(s->review, s->input, first, p->count, p->records, p->is_flawed, error));
    for (size_t row = 0; row < p->count; row++) {
        p->forms[row] = bl_shape_form(&file->shape, record_at(s, p, row));
        p->is_bad[row] = p->is_flawed[row];
    }
    for (size_t i = 0; i < s->review->cells.count; i++) {
        const bl_cell *cell = &s->review->cells.items[i];
        if (bl_field_can_be_invalid(cell->field))
            count_invalid(s, p, cell, &p->invalid[s->field_of_cell[i]]);
        else if (s->is_telling && cell->field->kind == BL_FIELD_TEXT && !cell->is_ambiguous)
            count_telling(s, p, cell);
    }
    return true;
}

static void add_records(const survey *s, const piece *p, uint64_t first) {
    const bl_file *file = s->review->file;
    bl_census *census = s->census;
    for (size_t row = 0; row < p->count; row++) {
        const uint32_t size = BL_MIN(bl_record_kept_length(file, record_at(s, p, row)), file->length);
        census->shortest = BL_MIN(census->shortest, size);
        census->longest = BL_MAX(census->longest, size);
        census->bad_records += p->is_bad[row];
        if (!p->is_flawed[row] || census->flaws.count++ > 0) continue;
        bl_error flaw;
        bl_review_explain(s->review, s->input, first + row, &flaw);
        census->flaws = (bl_fault_count){1, first + row, bl_arena_text(s->arena, flaw.message)};
    }
    if (first == 0) census->is_end_bad[BL_HEADER] = p->is_bad[0];
    census->is_end_bad[BL_TRAILER] = p->is_bad[p->count - 1];
}

static void add_invalid(const survey *s, const piece *p, uint64_t first, const sighting *seen,
                        bl_fault_count *invalid) {
    if (invalid->count == 0 && seen->count > 0) {
        const bl_cell *cell = seen->cell;
        bl_buffer text = {0};
        if (strchr(cell->name, '(')) bl_buffer_printf(&text, "%s: ", cell->name);
        bl_field_explain_invalid(&text, s->review->file->layout->convention.encoding, cell->field,
                                 record_at(s, p, seen->row) + cell->offset);
        *invalid = (bl_fault_count){0, first + seen->row, bl_arena_text(s->arena, bl_buffer_text(&text))};
        bl_buffer_free(&text);
    }
    invalid->count += seen->count;
}

static void add_telling(const survey *s, const piece *p) {
    bl_census *census = s->census;
    const sighting *seen = &p->telling_text;
    for (size_t byte = 0; byte < 256; byte++) {
        census->telling.counts[byte] += p->telling.counts[byte];
        census->telling.within_words[byte] += p->telling.within_words[byte];
    }
    census->telling.utf8_pairs += p->telling.utf8_pairs;
    if (census->telling_text) return;
    census->telling_size = seen->cell->field->size;
    census->telling_text =
        bl_arena_copy(s->arena, record_at(s, p, seen->row) + seen->cell->offset, census->telling_size);
}

static bool add_piece(void *job, void *worker, uint64_t number, bl_error *error) {
    (void)error;
    const survey *s = job;
    piece *p = worker;
    const uint64_t first = number * s->piece_records;
    add_records(s, p, first);
    for (size_t i = 0; i < s->census->fields.count; i++) {
        add_invalid(s, p, first, &p->invalid[i], &s->census->fields.items[i].invalid);
        p->invalid[i].count = 0;
    }
    if (p->telling_text.count > 0) add_telling(s, p);
    p->telling = (bl_telling_bytes){0};
    p->telling_text.count = 0;
    return true;
}

static void close_piece(void *worker) {
    bl_arena_free(&((piece *)worker)->arena);
}

/* Each further entry of a table goes back to its first field, and on from there. */
static void list_fields(survey *s) {
    bl_census *census = s->census;
    s->field_of_cell = BL_NEW_ARRAY(s->arena, size_t, s->review->cells.count + 1);
    for (size_t i = 0, next = 0; i < s->review->cells.count; i++) {
        const bl_cell *cell = &s->review->cells.items[i];
        if (cell->offset == cell->field->offset) BL_PUSH(s->arena, census->fields, (bl_field_census){cell});
        bl_assert(census->fields.items);
        next = BL_MIN(next, census->fields.count - 1);
        while (census->fields.items[next].cell->field != cell->field)
            next--;
        s->field_of_cell[i] = next++;
    }
}

bool bl_census_take(bl_arena *arena, const bl_review *review, const bl_input *input, uint64_t records,
                    const bool *is_telling, bl_census *census, bl_error *error) {
    survey s = {arena,           review,
                input,           bl_kernels_choose(NULL, error),
                is_telling,      BL_MIN(PIECE_BYTES / review->file->stride + 1, PIECE_RECORDS_MAX),
                .census = census};
    *census = (bl_census){records, .shortest = review->file->length};
    list_fields(&s);
    const bl_conveyor conveyor = {&s,
                                  (records + s.piece_records - 1) / s.piece_records,
                                  bl_core_count(),
                                  .worker_bytes = sizeof(piece),
                                  count_piece,
                                  add_piece,
                                  .close = close_piece};
    return s.kernels && bl_conveyor_run(&conveyor, error);
}
