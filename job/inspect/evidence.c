#include "job/inspect/evidence.h"

#include <ctype.h>

/* What a byte says about the reading. Where views overlap, the best that any of them says counts. */
enum { UNSEEN, UNLIKELY, NEUTRAL, LIKELY };

static const double PLAUSIBLE_BYTES = 0.55, PLAUSIBLE_NUMBERS = 0.5, BLANK_WORTH = 0.75;

typedef struct {
    bl_evidence *evidence;
    const bl_encoding *encoding;
    uint8_t space;
    uint8_t text_marks[256];
    uint8_t *marks;
} judge;

/* Read in the wrong encoding, letters and digits become controls, accented letters and punctuation. */
static uint8_t mark_of(uint32_t character) {
    if (character >= 128) return character > 0x24F && character != BL_NO_CHARACTER ? LIKELY : UNLIKELY;
    return isalnum((int)character) || character == ' ' ? LIKELY
           : isprint((int)character)                   ? NEUTRAL
                                                       : UNLIKELY;
}

static void mark(const judge *j, uint32_t offset, uint32_t size, uint8_t value) {
    for (uint32_t i = offset; i < offset + size; i++)
        j->marks[i] = BL_MAX(j->marks[i], value);
}

static void judge_text(const judge *j, const uint8_t *record, uint32_t offset, uint32_t end) {
    for (; end > offset && (record[end - 1] == 0 || record[end - 1] == BL_HIGH_VALUE); end--)
        mark(j, end - 1, 1, NEUTRAL);
    for (; offset < end; offset++)
        mark(j, offset, 1, j->text_marks[record[offset]]);
}

static uint8_t judge_decimal(const judge *j, const bl_cell *cell, const uint8_t *bytes, bool is_stored) {
    const uint64_t weight = !cell->is_ambiguous;
    if (bl_field_is_valid(j->encoding, cell->field, bytes)) {
        j->evidence->valid += weight;
        return LIKELY;
    }
    const bool is_blank = is_stored && (bytes[0] == j->space || bytes[0] == 0 || bytes[0] == BL_HIGH_VALUE) &&
                          memcmp(bytes, bytes + 1, cell->field->size - 1) == 0;
    *(is_blank ? &j->evidence->blank : &j->evidence->invalid) += weight;
    return is_blank ? NEUTRAL : UNLIKELY;
}

static bl_int128 magnitude(const bl_number_format *format, const uint8_t *bytes) {
    bl_int128 value = 0;
    if (!bl_number_decode(format, bytes, &value)) return bl_power_of_ten(BL_DIGITS_MAX);
    return value < 0 ? -value : value;
}

static uint8_t judge_binary(const judge *j, const bl_cell *cell, const uint8_t *bytes) {
    bl_number_format format = cell->field->number;
    const bl_int128 value = magnitude(&format, bytes);
    if (!format.is_native) return value < bl_power_of_ten(format.digits) ? LIKELY : UNLIKELY;
    format.is_little_endian = !format.is_little_endian;
    const bl_int128 reversed = magnitude(&format, bytes);
    j->evidence->smaller += !cell->is_ambiguous && value < reversed;
    j->evidence->larger += !cell->is_ambiguous && value > reversed;
    return NEUTRAL;
}

static void judge_cell(const judge *j, const bl_cell *cell, const uint8_t *record, uint32_t stored) {
    const bl_field *field = cell->field;
    const uint8_t *bytes = record + cell->offset;
    const uint32_t end = cell->offset + field->size;
    if (!bl_field_can_be_invalid(field) || field->kind == BL_FIELD_EDITED_NUMBER)
        judge_text(j, record, cell->offset, end);
    else
        mark(j, cell->offset, field->size,
             field->kind != BL_FIELD_NUMBER     ? NEUTRAL
             : field->number.usage == BL_BINARY ? judge_binary(j, cell, bytes)
                                                : judge_decimal(j, cell, bytes, end <= stored));
}

static void judge_record(const judge *j, const bl_review *review, const uint8_t *record, bool is_flawed) {
    const bl_file *file = review->file;
    const bl_form *form = bl_shape_form(&file->shape, record);
    const uint32_t placed = bl_review_placed_bytes(review, record, is_flawed);
    const uint32_t described = BL_MIN(placed, file->layout->root->size);
    bl_evidence *evidence = j->evidence;
    const bl_evidence before = *evidence;
    memset(j->marks, UNSEEN, file->layout->root->size);
    BL_EACH (cell, review->cells)
        if (bl_cell_is_present(cell, form, record) && !(is_flawed && cell->offset >= placed))
            judge_cell(j, cell, record, placed);
    for (uint32_t i = 0; i < described; i++) {
        /* FILLER may hold anything, but it seldom holds a line end. */
        const bool is_filler = j->marks[i] == UNSEEN;
        evidence->likely_bytes += (is_filler ? j->text_marks[record[i]] : j->marks[i]) == LIKELY;
        evidence->unlikely_bytes += is_filler ? record[i] == '\n' : j->marks[i] == UNLIKELY;
    }
    /* A record of nothing but spaces is more likely the padding of a longer one. */
    if (described > 0 && record[0] == j->space && memcmp(record, record + 1, described - 1) == 0) {
        evidence->invalid += evidence->blank - before.blank;
        evidence->blank = before.blank;
    }
    evidence->records++;
    evidence->flawed += is_flawed;
    evidence->bytes += placed;
    evidence->extra_bytes += placed - described;
}

void bl_evidence_add(bl_evidence *evidence, const bl_review *review, const uint8_t *records, size_t pitch,
                     size_t count, const bool *is_flawed) {
    const bl_layout *layout = review->file->layout;
    const bl_encoding *encoding = layout->convention.encoding;
    bl_buffer marks = {0};
    judge j = {evidence, encoding, encoding->from_ascii[' '],
               .marks = bl_buffer_extend(&marks, layout->root->size)};
    for (size_t byte = 0; byte < 256; byte++)
        j.text_marks[byte] = mark_of(encoding->to_unicode[byte]);
    for (size_t i = 0; i < count; i++)
        judge_record(&j, review, records + i * pitch, is_flawed && is_flawed[i]);
    bl_buffer_free(&marks);
}

static uint64_t numbers(const bl_evidence *e) {
    return e->valid + e->blank + e->invalid;
}

/* With nothing to judge, it is just plausible. */
static double byte_share(const bl_evidence *e) {
    return ((double)e->likely_bytes + PLAUSIBLE_BYTES) / (double)(e->likely_bytes + e->unlikely_bytes + 1);
}

static double number_share(const bl_evidence *e) {
    return numbers(e) ? ((double)e->valid + BLANK_WORTH * (double)e->blank) / (double)numbers(e)
                      : byte_share(e);
}

double bl_evidence_quality(const bl_evidence *e) {
    if (e->bytes == 0) return 0;
    return (byte_share(e) + number_share(e)) / 2 * (1 - (double)e->flawed / (double)e->records / 2);
}

bool bl_evidence_is_plausible(const bl_evidence *e) {
    return e->bytes > 0 && byte_share(e) >= PLAUSIBLE_BYTES && number_share(e) >= PLAUSIBLE_NUMBERS &&
           2 * e->flawed <= e->records;
}

const char *bl_evidence_text(bl_arena *arena, const bl_evidence *e) {
    const uint64_t bad = e->blank + e->invalid;
    const uint64_t percent =
        e->unlikely_bytes ? BL_MAX(100 * e->unlikely_bytes / (e->likely_bytes + e->unlikely_bytes), 1) : 0;
    bl_buffer text = {0};
    if (e->flawed > 0)
        bl_buffer_printf(&text, ", %s of %s records contradict the layout", BL_GROUPED(e->flawed),
                         BL_GROUPED(e->records));
    if (bad > 0)
        bl_buffer_printf(&text, ", %s of %s numbers tried are invalid", BL_GROUPED(bad),
                         BL_GROUPED(numbers(e)));
    else if (e->valid > 0)
        bl_buffer_printf(&text, ", all numbers tried are valid");
    if (percent > 0)
        bl_buffer_printf(&text, ", %d%% of the bytes look odd", (int)percent);
    else if (e->likely_bytes > 0)
        bl_buffer_printf(&text, ", no bytes look odd");
    const char *kept =
        text.size ? bl_arena_text(arena, bl_buffer_text(&text) + 2) : "no field tells for or against it";
    bl_buffer_free(&text);
    return kept;
}
