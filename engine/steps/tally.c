#include "engine/steps/tally.h"

#include <stdlib.h>
#include <string.h>

void bl_tally_init(bl_tally *tally, bl_tally_shape shape) {
    *tally = (bl_tally){.shape = shape,
                        .checksums = bl_allocated(calloc(shape.streams + 1, sizeof *tally->checksums)),
                        .counts = bl_allocated(calloc(shape.counts + 1, sizeof *tally->counts)),
                        .amounts = bl_allocated(calloc(shape.amounts + 1, sizeof *tally->amounts))};
    for (size_t i = 0; i < shape.amounts; i++)
        mpz_init(tally->amounts[i]);
}

void bl_tally_free(bl_tally *tally) {
    for (size_t i = 0; i < tally->shape.amounts; i++)
        mpz_clear(tally->amounts[i]);
    free(tally->checksums);
    free(tally->counts);
    free(tally->amounts);
    free(tally->codes);
    *tally = (bl_tally){0};
}

void bl_tally_clear(bl_tally *tally) {
    memset(tally->checksums, 0, tally->shape.streams * sizeof *tally->checksums);
    memset(tally->counts, 0, tally->shape.counts * sizeof *tally->counts);
    for (size_t i = 0; i < tally->shape.amounts; i++)
        mpz_set_ui(tally->amounts[i], 0);
    tally->code_count = 0;
}

void bl_tally_join(bl_tally *tally, const bl_tally *next) {
    for (size_t i = 0; i < tally->shape.streams; i++)
        bl_checksum_join(&tally->checksums[i], next->checksums[i]);
    for (size_t i = 0; i < tally->shape.counts; i++)
        tally->counts[i] += next->counts[i];
    for (size_t i = 0; i < tally->shape.amounts; i++)
        mpz_add(tally->amounts[i], tally->amounts[i], next->amounts[i]);
    for (const bl_code_count *code = next->codes; code && code < next->codes + next->code_count; code++)
        bl_tally_count_code(tally, code->code, code->reason, code->is_warning, code->count);
}

/* Cuts UTF-8 between characters. */
static void copy_text(char *to, size_t bytes_max, const char *from) {
    size_t size = strnlen(from, bytes_max);
    while (size > 0 && (from[size] & 0xC0) == 0x80)
        size--;
    memcpy(to, from, size);
    to[size] = '\0';
}

void bl_tally_count_code(bl_tally *tally, const char *code, const char *reason, bool is_warning,
                         uint64_t count) {
    char kept[BL_CODE_BYTES_MAX + 1];
    copy_text(kept, BL_CODE_BYTES_MAX, code);
    for (size_t i = 0; i < tally->code_count; i++) {
        bl_code_count *known = &tally->codes[i];
        if (known->is_warning != is_warning || strcmp(known->code, kept) != 0) continue;
        known->count += count;
        return;
    }
    if (tally->code_count >= BL_CODES_MAX && strcmp(kept, BL_OTHER_CODES) != 0) {
        bl_tally_count_code(tally, BL_OTHER_CODES, "too many different codes", is_warning, count);
        return;
    }
    tally->codes = bl_allocated(reallocarray(tally->codes, tally->code_count + 1, sizeof *tally->codes));
    bl_code_count *added = &tally->codes[tally->code_count++];
    *added = (bl_code_count){.is_warning = is_warning, .count = count};
    memcpy(added->code, kept, sizeof kept);
    copy_text(added->reason, BL_REASON_BYTES_MAX, reason);
}

uint64_t bl_tally_coded(const bl_tally *tally, bool is_warning) {
    uint64_t count = 0;
    for (size_t i = 0; i < tally->code_count; i++)
        if (tally->codes[i].is_warning == is_warning) count += tally->codes[i].count;
    return count;
}
