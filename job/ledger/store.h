/* The ledger's files and its schema. */
#pragma once

#include <sqlite3.h>

#include "job/ledger.h"

/* A running file holds "DONE-BYTES TOTAL-BYTES STEP", filled up with NULs. */
enum { BL_PROGRESS_BYTES = 256 };

typedef struct {
    bl_arena arena;
    const char *folder, *path; /* Resolved. */
    bool is_durable;
    sqlite3 *db;
    int failure; /* SQLite's code for the last one. */
} bl_store;

bool bl_store_locate(bl_store *store, const char *folder, bl_error *error);
/* Opens the file, which must exist, and begins a transaction: to read if `is_empty` is asked for, and
 * otherwise to write, after making the tables if need be. */
bool bl_store_open(bl_store *store, bool *is_empty, bl_error *error);
/* Rolls back what is not committed. The arena stays. */
void bl_store_close(bl_store *store);
/* The file that a run keeps locked, and in which it tells how far it is. */
const char *bl_store_running_path(bl_store *store, uint64_t run);

/* Runs one statement. `values` is a JSON array for its parameters, or NULL, and is released. Unless `rows` is
 * NULL, each row is appended to it as an object. */
bool bl_store_run(bl_store *store, const char *sql, json_t *values, json_t *rows, bl_error *error);
/* Whether the last failure was that the file is not a sound database. */
bool bl_store_is_damaged(const bl_store *store);
