#include "engine/steps/controls.h"

#include <string.h>

#include "engine/io/conversion.h"
#include "engine/record/put.h"
#include "engine/record/show.h"

#define EACH_CONTROL(end, control, file)                                                                     \
    for (bl_end end = 0; (end) < BL_ENDS; (end)++)                                                           \
        BL_EACH (control, (file)->ends[end].controls)

static const bl_sum *find_sum(const bl_stream *stream, const bl_field *summed) {
    BL_EACH (sum, stream->sums)
        if (sum->is_control && sum->field->offset == summed->offset && sum->field->size == summed->size &&
            memcmp(&sum->field->number, &summed->number, sizeof summed->number) == 0)
            return sum;
    return NULL;
}

void bl_controls_add_sums(bl_arena *arena, bl_stream *stream, bl_tally_shape *shape) {
    EACH_CONTROL (end, control, stream->file)
        if (control->summed && !find_sum(stream, control->summed))
            BL_PUSH(arena, stream->sums, (bl_sum){control->summed, shape->amounts++, shape->counts++, true});
}

bool bl_controls_need_date(const bl_file *file) {
    EACH_CONTROL (end, control, file)
        if (control->kind == BL_CONTROL_DATE) return true;
    return false;
}

static const bl_encoding *encoding_of(const bl_file *file) {
    return file->layout->convention.encoding;
}

static const char *keep(bl_arena *arena, bl_buffer *text) {
    const char *kept = bl_arena_text(arena, bl_buffer_text(text));
    bl_buffer_free(text);
    return kept;
}

static const char *show(bl_audit audit, const bl_field *field, const uint8_t *record) {
    bl_buffer text = {0};
    bl_show_field(&text, encoding_of(audit.stream->file), field, record + field->offset);
    return text.size ? keep(audit.arena, &text) : "blank";
}

/* In units of the control's field. */
static void set_sum(mpz_t value, const bl_stream *stream, const bl_tally *tally, const bl_control *control) {
    mpz_ui_pow_ui(value, 10, (unsigned long)(control->field->number.scale - control->summed->number.scale));
    mpz_mul(value, value, tally->amounts[find_sum(stream, control->summed)->amount]);
}

static uint64_t invalid_count(const bl_stream *stream, const bl_tally *tally, const bl_control *control) {
    return control->summed && tally ? tally->counts[find_sum(stream, control->summed)->invalid] : 0;
}

/* As a MOVE would cut it. */
static void wrap(mpz_t value, const bl_number_format *format) {
    mpz_t modulus;
    mpz_init(modulus);
    mpz_ui_pow_ui(modulus, 10, format->digits);
    mpz_tdiv_r(value, value, modulus);
    if (!format->is_signed) mpz_abs(value, value);
    mpz_clear(modulus);
}

/* A held master with an invalid number has its amount only in the input's total: it is what the others leave.
 */
static void add_held_amount(mpz_t value, bl_audit audit, const bl_control *control, const bl_input *source,
                            const bl_stream *source_stream) {
    EACH_CONTROL (end, stated, source->file) {
        bl_int128 units = 0;
        if (stated->kind != control->kind || stated->summed->offset != control->summed->offset ||
            stated->field->number.scale != control->field->number.scale ||
            !bl_number_decode(&stated->field->number, source->ends[end].bytes + stated->field->offset,
                              &units))
            continue;
        mpz_t others;
        mpz_init(others);
        set_sum(others, source_stream, audit.tally, stated);
        if (stated->kind == BL_CONTROL_HASH) wrap(others, &stated->field->number);
        mpz_sub(value, value, others);
        bl_big_add(value, units);
        mpz_clear(others);
        return;
    }
}

/* What the control should say, as text for bl_field_put. */
static const char *expected(bl_audit audit, const bl_control *control, uint64_t records,
                            const bl_input *source, const bl_stream *source_stream) {
    const bl_file *file = audit.stream->file;
    if (control->kind == BL_CONTROL_VALUE) return control->text;
    if (control->kind == BL_CONTROL_DATE)
        return bl_arena_text(audit.arena, bl_date_format(audit.date, control->text).text);
    mpz_t value;
    mpz_init_set_ui(value, records + (control->counts_ends ? bl_file_has_end(file, BL_HEADER) +
                                                                 bl_file_has_end(file, BL_TRAILER)
                                                           : 0));
    if (control->summed) set_sum(value, audit.stream, audit.tally, control);
    if (source && audit.stream->holds_masters && invalid_count(audit.stream, audit.tally, control) > 0)
        add_held_amount(value, audit, control, source, source_stream);
    if (control->kind == BL_CONTROL_HASH) wrap(value, &control->field->number);
    bl_buffer text = {0};
    bl_big_format(&text, value, control->summed ? control->field->number.scale : 0);
    mpz_clear(value);
    return keep(audit.arena, &text);
}

static const char *meaning(bl_audit audit, const bl_control *control) {
    switch (control->kind) {
    case BL_CONTROL_VALUE: return "the job's value";
    case BL_CONTROL_DATE: return "the business date";
    case BL_CONTROL_COUNT: return "the count of records";
    default:
        return bl_arena_printf(audit.arena, "the %s of %s",
                               control->kind == BL_CONTROL_HASH ? "hash total" : "total",
                               bl_field_name(control->summed));
    }
}

static bool fail_control(bl_audit audit, const bl_input *input, bl_end end, const bl_control *control,
                         bl_proof proof, bl_error *error) {
    const bl_file *file = input->file;
    const bl_field *field = control->field;
    bl_int128 units = 0;
    const bool is_other_record =
        control->kind == BL_CONTROL_VALUE ||
        (field->kind == BL_FIELD_NUMBER &&
         !bl_number_decode(&field->number, input->ends[end].bytes + field->offset, &units));
    bl_error_set(error, BL_RC_IMBALANCE, "the %s of file \"%s\" is %s", bl_end_name(end), file->name,
                 is_other_record                    ? "missing or wrong"
                 : control->kind == BL_CONTROL_DATE ? "for another date"
                                                    : "out of balance");
    bl_error_detail(error, "Field \"%s\" in the %s record of \"%s\" says %s, but %s is %s.",
                    bl_field_name(field), end == BL_HEADER ? "first" : "last", file->path, proof.left,
                    meaning(audit, control), proof.right);
    const uint64_t invalid = invalid_count(audit.stream, audit.tally, control);
    if (invalid > 0) bl_error_detail(error, "Invalid numbers, which count as zero: %s.", BL_GROUPED(invalid));
    if (bl_record_kept_length(file, input->ends[end].bytes) == 0)
        return bl_fail_hint(error, "That record is empty. Remove it.");
    return bl_fail_hint(error, control->kind == BL_CONTROL_DATE
                                   ? "Check --date, and that this is the day's file."
                                   : "Check that this is the right file, and that it arrived whole.");
}

static bl_proof test(bl_audit audit, const bl_input *input, bl_end end, const bl_control *control) {
    const bl_field *field = control->field;
    const uint8_t *record = input->ends[end].bytes;
    bl_proof proof = {bl_arena_printf(audit.arena, "%s in the %s of %s = %s", bl_field_name(field),
                                      bl_end_name(end), input->file->name, meaning(audit, control)),
                      true, show(audit, field, record), expected(audit, control, input->records, NULL, NULL)};
    /* Shown values are equal whichever way a sign is written. */
    uint8_t *wanted = bl_arena_alloc(audit.arena, input->file->length);
    if (!bl_field_put(field, encoding_of(input->file), proof.right, wanted + field->offset, &(bl_error){0}))
        return proof;
    proof.right = show(audit, field, wanted);
    proof.holds = strcmp(proof.left, proof.right) == 0;
    return proof;
}

static bl_proof test_any_age(bl_audit audit, const bl_input *input, bl_end end, const bl_control *control) {
    enum { AGE_DAYS_MAX = 400 };
    bl_proof proof = test(audit, input, end, control);
    if (control->kind != BL_CONTROL_DATE || !audit.may_be_older) return proof;
    for (int age = 1; age <= AGE_DAYS_MAX && !proof.holds; age++) {
        audit.date = bl_date_before(audit.date);
        proof.holds = test(audit, input, end, control).holds;
    }
    proof.text = bl_arena_printf(audit.arena, "%s or one of the %d days before", proof.text, AGE_DAYS_MAX);
    return proof;
}

static bool verify(bl_audit audit, const bl_input *input, bl_control_kind first, bl_control_kind last,
                   bl_proofs *proofs, bl_error *error) {
    /* Values come first, since they tell that a record is the header or the trailer at all. */
    for (bl_control_kind kind = first; kind <= last; kind++)
        EACH_CONTROL (end, control, input->file) {
            const bool hides_held_amount =
                audit.stream->holds_masters && invalid_count(audit.stream, audit.tally, control) > 0;
            if (control->kind != kind || hides_held_amount) continue;
            const bl_proof proof = test_any_age(audit, input, end, control);
            BL_PUSH(audit.arena, *proofs, proof);
            if (!proof.holds) return fail_control(audit, input, end, control, proof, error);
        }
    return true;
}

bool bl_controls_verify_early(bl_audit audit, const bl_input *input, bl_proofs *proofs, bl_error *error) {
    return verify(audit, input, BL_CONTROL_VALUE, BL_CONTROL_COUNT, proofs, error);
}

bool bl_controls_verify_sums(bl_audit audit, const bl_input *input, bl_proofs *proofs, bl_error *error) {
    return verify(audit, input, BL_CONTROL_TOTAL, BL_CONTROL_HASH, proofs, error);
}

/* The file as if all its records were like its header or trailer. */
static const bl_file *file_of_ends(bl_arena *arena, const bl_file *file, bl_end end) {
    bl_file *ends = bl_arena_copy(arena, file, sizeof *file);
    ends->layout = file->ends[end].layout;
    ends->shape = (bl_shape){ends->layout, .forms = BL_NEW(arena, bl_form)};
    return ends;
}

bool bl_controls_start(bl_arena *arena, const bl_file *file, bl_end end, const bl_input *source,
                       uint8_t *record, bl_error *error) {
    const bl_layout *layout = file->ends[end].layout, *given = source ? source->file->ends[end].layout : NULL;
    const bl_conversion *conversion = NULL;
    bl_layout_blank(layout, record, file->stride);
    if (!given || strcmp(given->path, layout->path) != 0) return true;
    const uint8_t *bytes = source->ends[end].bytes;
    BL_TRY(bl_conversion_make(arena, file_of_ends(arena, source->file, end), file_of_ends(arena, file, end),
                              &conversion, error));
    if (!conversion) memcpy(record, bytes, file->stride);
    if (!conversion || bl_convert(conversion, bytes, 1, record) == 1) return true;
    bl_conversion_fail(conversion, bytes, error);
    bl_error_detail(error, "It is the %s of \"%s\".", bl_end_name(end), source->file->path);
    return false;
}

bool bl_controls_write(bl_audit audit, bl_end end, const bl_input *source, const bl_stream *source_stream,
                       uint8_t *record, bl_error *error) {
    const bl_file *file = audit.stream->file;
    BL_EACH (control, file->ends[end].controls) {
        const char *text =
            expected(audit, control, audit.tally->counts[audit.stream->index], source, source_stream);
        if (bl_field_put(control->field, encoding_of(file), text, record + control->field->offset, error))
            continue;
        error->code = BL_RC_FAILED;
        bl_error_detail(error, "It is %s, for the %s of \"%s\".", meaning(audit, control), bl_end_name(end),
                        file->name);
        return bl_fail_hint(
            error, "Widen the field or give it a sign; or list it under \"hashes\" if it should wrap.");
    }
    return true;
}
