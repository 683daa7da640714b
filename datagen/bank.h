/* A bank's accounts and a day's transactions, in the layouts of docs/examples/bank. */
#pragma once

#include "engine/io/settings.h"

enum { BL_BANK_ACCOUNTS_MAX = 1000000000 }; /* What ten digits can number, with gaps for new accounts. */

typedef struct {
    uint64_t accounts, transactions, seed;
    uint64_t hot_percent; /* Of the transactions, all for one account. */
    bool is_zoned;        /* The layouts lack their PACKED-DECIMAL clauses. */
    bl_settings settings;
    size_t threads;
} bl_bank_options;

/* Both files are sorted by account number. One of the paths may be NULL. Fails as bl_fill does. */
bool bl_bank_generate(bl_arena *arena, const bl_bank_options *options, const char *master_path,
                      const char *transactions_path, bl_error *error);
