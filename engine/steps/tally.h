/* All that a piece of work adds up to. The tallies of consecutive pieces join into the tally of the whole,
 * wherever the work was cut. The step says what each entry stands for. */
#pragma once

#include "engine/base/checksum.h"
#include "engine/base/decimal.h"

enum { BL_CODE_BYTES_MAX = 32, BL_REASON_BYTES_MAX = 200, BL_CODES_MAX = 1000 };
#define BL_OTHER_CODES "(other)"

typedef struct {
    char code[BL_CODE_BYTES_MAX + 1];     /* UTF-8 */
    char reason[BL_REASON_BYTES_MAX + 1]; /* Of its first occurrence. */
    bool is_warning;
    uint64_t count;
} bl_code_count;

typedef struct {
    size_t streams, counts, amounts;
} bl_tally_shape;

typedef struct {
    bl_tally_shape shape;
    bl_checksum *checksums; /* The streams' come first. */
    uint64_t *counts;       /* The streams' records come first. */
    mpz_t *amounts;
    bl_code_count *codes; /* In order of first occurrence. */
    size_t code_count;
} bl_tally;

void bl_tally_init(bl_tally *tally, bl_tally_shape shape);
void bl_tally_free(bl_tally *tally);
void bl_tally_clear(bl_tally *tally);
/* Adds the work that came right after. */
void bl_tally_join(bl_tally *tally, const bl_tally *next);
/* Codes past the first BL_CODES_MAX are counted together, as BL_OTHER_CODES. */
void bl_tally_count_code(bl_tally *tally, const char *code, const char *reason, bool is_warning,
                         uint64_t count);
/* The rejects, or the warnings, of all codes. */
uint64_t bl_tally_coded(const bl_tally *tally, bool is_warning);
