#include <string.h>

#include "engine/record/float.h"
#include "engine/record/recode/runs.h"
#include "engine/record/show.h"

static bool are_digits(const bl_encoding *encoding, const uint8_t *bytes, size_t size) {
    const uint8_t zero = encoding->from_ascii['0'];
    bool all_are = true;
    for (size_t i = 0; i < size; i++)
        all_are &= (uint8_t)(bytes[i] - zero) <= 9;
    return all_are;
}

/* Programs that write their signs as letters read no braces. */
static bool is_right_as_both(const bl_recoder *r, uint8_t sign) {
    const uint16_t character = r->text->bytes[sign];
    return character == r->signs[sign] ||
           (character != BL_LACKING && r->to.zones != BL_ZONES_ASCII &&
            bl_signed_digit_value(&r->to, (uint8_t)character) == bl_signed_digit_value(&r->from, sign));
}

static bool convert_signed(const bl_recoder *r, const recode_run *run, const uint8_t *from, uint8_t *to) {
    const bool sign_leads = run->source->number.sign_leads;
    const size_t sign = sign_leads ? 0 : run->size - 1;
    const bool has_digits = are_digits(r->from.encoding, from + sign_leads, run->size - 1);
    const bool is_valid = has_digits && r->signs[from[sign]] != BL_LACKING;
    const bool is_translated = bl_translate(r->text, from, run->size, to) == run->size;
    if (!is_valid) return is_translated && !(has_digits && r->is_sign[to[sign]]);
    if (run->is_also_text) return is_right_as_both(r, from[sign]);
    to[sign] = (uint8_t)r->signs[from[sign]];
    return true;
}

static bool convert_binary(const recode_run *run, const uint8_t *from, uint8_t *to) {
    if (run->source->size == run->size) {
        for (size_t i = 0; i < run->size; i++)
            to[i] = from[run->size - 1 - i];
        return true;
    }
    const bl_range range = bl_number_range(&run->target->number);
    bl_int128 value = 0;
    BL_TRY(bl_number_decode(&run->source->number, from, &value) && value >= range.low && value <= range.high);
    bl_number_encode(&run->target->number, value, to);
    return true;
}

static bool convert_float(const recode_run *run, const uint8_t *from, uint8_t *to) {
    if (bl_is_high_values(from, run->size)) {
        memcpy(to, from, run->size);
        return true;
    }
    bl_buffer text = {0};
    const bool fits = bl_float_to_text(&text, run->source, from) &&
                      bl_float_from_text(run->target, bl_buffer_text(&text), to);
    bl_buffer_free(&text);
    return fits;
}

/* The unused entries of a variable table hold spaces, which need not fit as a number. */
static bool convert_unused(const bl_recoder *r, const recode_run *run, const uint8_t *from, uint8_t *to) {
    const bl_field *table = run->source;
    while (table && !table->depending)
        table = table->parent;
    BL_TRY(table && from[0] == r->from.encoding->from_ascii[' '] &&
           memcmp(from, from + 1, run->source->size - 1) == 0);
    memset(to, r->to.encoding->from_ascii[' '], run->size);
    return true;
}

BL_INLINE bool convert(const bl_recoder *r, const recode_run *run, const uint8_t *from, uint8_t *to) {
    switch (run->kind) {
    case RUN_SPACES: memset(to, r->to.encoding->from_ascii[' '], run->size); return true;
    case RUN_KEPT: memcpy(to, from, run->size); return true;
    case RUN_TEXT: return bl_translate(r->text, from, run->size, to) == run->size;
    case RUN_SIGNED: return convert_signed(r, run, from, to);
    case RUN_BINARY: return convert_binary(run, from, to) || convert_unused(r, run, from, to);
    default: return convert_float(run, from, to) || convert_unused(r, run, from, to);
    }
}

size_t bl_recode(const bl_recoder *recoder, const uint8_t *from, size_t from_stride, uint8_t *to,
                 size_t to_stride, size_t count) {
    size_t first_failed = count;
    for (size_t row = 0; row < count; row++, from += from_stride, to += to_stride)
        BL_EACH (run, recoder->runs)
            if (BL_UNLIKELY(!convert(recoder, run, from + run->from, to + run->to)))
                first_failed = BL_MIN(first_failed, row);
    return first_failed;
}

/* The first field over the byte at `offset` of `field`, preferring one with a name; NULL past the last. */
static const bl_field *field_at(const bl_field *field, uint32_t offset) {
    const bl_field *found = field->children.count ? NULL : field;
    BL_EACH (child, field->children) {
        const uint32_t start = (*child)->offset - field->offset;
        if (offset < start || offset - start >= bl_field_extent(*child) || (found && found->name)) continue;
        const bl_field *inner = field_at(*child, (offset - start) % (*child)->size);
        if (inner) found = inner;
    }
    return found;
}

static void explain(const bl_recoder *r, const recode_run *run, const uint8_t *from, uint8_t *to,
                    bl_buffer *text) {
    const bool is_text =
        run->kind == RUN_TEXT ||
        (run->kind == RUN_SIGNED && !bl_number_decode(&run->source->number, from, &(bl_int128){0}));
    const uint32_t lacking = is_text ? (uint32_t)bl_translate(r->text, from, run->size, to) : run->size;
    if (lacking < run->size) {
        const bl_field *field = field_at(r->source, run->from + lacking);
        bl_buffer_printf(text, "%s holds ", field ? bl_field_name(field) : "the text after the last field");
        bl_translation_explain(r->text, from[lacking], text);
        return;
    }
    bl_buffer_printf(text, "%s holds ", bl_field_name(run->source));
    bl_show_hex(text, from, run->source->size);
    if (run->kind != RUN_SIGNED)
        bl_buffer_append_text(text, ", which does not fit that field in the other dialect");
    else if (is_text)
        bl_buffer_printf(text, ", which is not a number, but would become one in %s", r->to.encoding->name);
    else
        bl_buffer_printf(text, ", whose sign is also text, and no byte of %s is right as both",
                         r->to.encoding->name);
}

void bl_recode_explain(const bl_recoder *recoder, const uint8_t *from, bl_buffer *text) {
    bl_buffer scratch = {0};
    uint8_t *to = bl_buffer_extend(&scratch, recoder->size);
    const recode_run *run = recoder->runs.items;
    while (convert(recoder, run, from + run->from, to))
        run++;
    explain(recoder, run, from + run->from, to, text);
    bl_buffer_free(&scratch);
}
