#include "engine/steps/stream.h"

#include <string.h>

size_t bl_stream_head_bytes(const bl_stream *stream) {
    return stream->heading ? strlen(stream->heading)
                           : (size_t)bl_file_has_end(stream->file, BL_HEADER) * stream->file->length;
}

/* Takes any format, a record at a time. Returns the index of the first invalid value, or `count`. */
static size_t add_until_invalid(const bl_field *field, const uint8_t *records, size_t stride, size_t count,
                                mpz_t amount) {
    for (size_t i = 0; i < count; i++) {
        bl_int128 value = 0;
        if (!bl_number_decode(&field->number, records + i * stride + field->offset, &value)) return i;
        bl_big_add(amount, value);
    }
    return count;
}

/* Returns how many values were invalid. */
static size_t add(const bl_field *field, const bl_kernels *kernels, const uint8_t *records, size_t stride,
                  size_t count, mpz_t amount) {
    size_t invalid = 0;
    if (bl_number_is_narrow(&field->number)) {
        bl_int128 sum = 0;
        invalid = kernels->sum(&field->number, records + field->offset, stride, count, &sum);
        bl_big_add(amount, sum);
        return invalid;
    }
    for (size_t i = 0;
         (i += add_until_invalid(field, records + i * stride, stride, count - i, amount)) < count; i++)
        invalid++;
    return invalid;
}

const bl_sum *bl_stream_meter(const bl_stream *stream, const bl_kernels *kernels, const uint8_t *bytes,
                              size_t size_bytes, bool is_held, bl_tally *tally, size_t *culprit) {
    bl_checksum_add(&tally->checksums[stream->index], bytes, size_bytes);
    if (!stream->file->layout || size_bytes == 0) return NULL;
    const size_t stride = stream->file->length, count = size_bytes / stride;
    const bl_sum *failed = NULL;
    tally->counts[stream->index] += count;
    *culprit = count;
    is_held &= stream->holds_masters;
    BL_EACH (sum, stream->sums) {
        if (is_held && !sum->is_control) continue;
        const size_t invalid = add(sum->field, kernels, bytes, stride, count, tally->amounts[sum->amount]);
        tally->counts[sum->invalid] += invalid;
        if (invalid == 0 || stream->may_hold_invalid || is_held) continue;
        const size_t first = add_until_invalid(sum->field, bytes, stride, count, tally->amounts[sum->amount]);
        if (first < *culprit) failed = sum;
        *culprit = BL_MIN(*culprit, first);
    }
    return failed;
}
