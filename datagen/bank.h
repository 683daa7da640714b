/* A bank's accounts and a day's transactions, in the layouts of docs/examples/bank. */
#pragma once

#include "engine/record/encoding.h"

enum { BL_BANK_ACCOUNTS_MAX = 1000000000 }; /* What ten digits can number, with gaps for new accounts. */

typedef struct {
    uint64_t accounts, transactions, seed;
    uint64_t hot_percent; /* Of the transactions, all for one account. */
    const bl_encoding *encoding;
} bl_bank_options;

/* Both files are sorted by account number. */
bool bl_bank_generate(bl_arena *arena, const bl_bank_options *options, const char *master_path,
                      const char *transactions_path, bl_error *error);
