#include "job/ledger/store.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "engine/io/path.h"
#include "partition/document.h"

enum { SCHEMA_VERSION = 1, BUSY_MILLISECONDS = 10 * 1000 };

/* Decimals are text, so that they stay exact. The rollback journal is kept because WAL needs all users on one
 * host. */
static const char *const SCHEMA[] = {
    "CREATE TABLE runs (number INTEGER PRIMARY KEY, job TEXT NOT NULL, business_date TEXT, host TEXT, "
    "process INTEGER, started TEXT NOT NULL, ended TEXT, return_code INTEGER, report TEXT NOT NULL)",
    "CREATE INDEX runs_by_job ON runs (job, number)",
    "CREATE INDEX runs_unended ON runs (number) WHERE ended IS NULL",
    "CREATE TABLE steps (run INTEGER NOT NULL REFERENCES runs, step TEXT NOT NULL, return_code INTEGER NOT "
    "NULL, published INTEGER NOT NULL, seconds REAL NOT NULL, rejects INTEGER, PRIMARY KEY (run, "
    "step))",
    "CREATE TABLE files (run INTEGER NOT NULL REFERENCES runs, step TEXT NOT NULL, name TEXT NOT NULL, role "
    "TEXT NOT NULL, path TEXT NOT NULL, records INTEGER, bytes INTEGER, checksum TEXT)",
    "CREATE INDEX files_by_path ON files (path, run)",
    "CREATE TABLE totals (run INTEGER NOT NULL REFERENCES runs, step TEXT NOT NULL, name TEXT NOT NULL, "
    "value TEXT NOT NULL, PRIMARY KEY (run, step, name))",
    "PRAGMA user_version = 1",
};

bool bl_store_locate(bl_store *store, const char *folder, bl_error *error) {
    const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    if (!folder && state && *state == '/') folder = bl_arena_printf(&store->arena, "%s/bline", state);
    if (!folder && home && *home) folder = bl_arena_printf(&store->arena, "%s/.local/state/bline", home);
    if (!folder || !*folder)
        return bl_fail(error, BL_RC_CANNOT_START, "the ledger has no folder: %s",
                       folder ? "--state is empty" : "HOME is not set");
    store->folder = bl_path_identify(&store->arena, folder).resolved;
    store->path = bl_arena_printf(&store->arena, "%s/ledger.db", store->folder);
    return true;
}

const char *bl_store_running_path(bl_store *store, uint64_t run) {
    return bl_arena_printf(&store->arena, "%s/running/%" PRIu64, store->folder, run);
}

static bool fail(const bl_store *store, bl_error *error) {
    bl_fail(error, BL_RC_CANNOT_START, "cannot use the ledger \"%s\": %s", store->path,
            sqlite3_errmsg(store->db));
    return sqlite3_system_errno(store->db) == EACCES &&
           bl_fail_hint(error, "A new ledger is private. To share one, give the other users its folder and "
                               "all the files in it.");
}

bool bl_store_is_damaged(const bl_store *store) {
    return store->failure == SQLITE_CORRUPT || store->failure == SQLITE_NOTADB;
}

static void bind(sqlite3_stmt *statement, int index, const json_t *value) {
    if (json_is_string(value))
        sqlite3_bind_text(statement, index, json_string_value(value), -1, SQLITE_STATIC);
    if (json_is_integer(value)) sqlite3_bind_int64(statement, index, json_integer_value(value));
    if (json_is_real(value)) sqlite3_bind_double(statement, index, json_real_value(value));
    if (json_is_boolean(value)) sqlite3_bind_int(statement, index, json_is_true(value));
}

static json_t *row_json(sqlite3_stmt *statement) {
    json_t *row = json_object();
    for (int i = 0; i < sqlite3_column_count(statement); i++)
        json_object_set_new(row, sqlite3_column_name(statement, i),
                            sqlite3_column_type(statement, i) == SQLITE_INTEGER
                                ? json_integer(sqlite3_column_int64(statement, i))
                                : bl_json_text((const char *)sqlite3_column_text(statement, i)));
    return row;
}

bool bl_store_run(bl_store *store, const char *sql, json_t *values, json_t *rows, bl_error *error) {
    sqlite3_stmt *statement = NULL;
    int result = sqlite3_prepare_v2(store->db, sql, -1, &statement, NULL);
    for (size_t i = 0; result == SQLITE_OK && i < json_array_size(values); i++)
        bind(statement, (int)i + 1, json_array_get(values, i));
    while ((result == SQLITE_OK || result == SQLITE_ROW) && (result = sqlite3_step(statement)) == SQLITE_ROW)
        if (rows) json_array_append_new(rows, row_json(statement));
    const bool ok = result == SQLITE_DONE || fail(store, error);
    if (!ok) store->failure = result;
    sqlite3_finalize(statement);
    json_decref(values);
    return ok;
}

static bool read_version(bl_store *store, uint64_t *version, bl_error *error) {
    json_t *rows = json_array();
    const bool ok = bl_store_run(store, "PRAGMA user_version", NULL, rows, error);
    *version = bl_json_count_of(json_array_get(rows, 0), "user_version");
    json_decref(rows);
    return ok;
}

bool bl_store_open(bl_store *store, bool *is_empty, bl_error *error) {
    uint64_t version = 0;
    if (sqlite3_open_v2(store->path, &store->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) !=
        SQLITE_OK)
        return fail(store, error);
    sqlite3_busy_timeout(store->db, BUSY_MILLISECONDS);
    BL_TRY(bl_store_run(store, store->is_durable ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = OFF",
                        NULL, NULL, error));
    /* Emptying the journal commits, and that is synced; removing it would not be. */
    if (!is_empty) BL_TRY(bl_store_run(store, "PRAGMA journal_mode = PERSIST", NULL, NULL, error));
    BL_TRY(bl_store_run(store, is_empty ? "BEGIN" : "BEGIN IMMEDIATE", NULL, NULL, error) &&
           read_version(store, &version, error));
    if (version > SCHEMA_VERSION)
        return bl_fail(error, BL_RC_CANNOT_START, "the ledger \"%s\" is from a later version of bline",
                       store->path);
    if (is_empty) *is_empty = version == 0;
    for (size_t i = 0; !is_empty && version == 0 && i < BL_COUNT(SCHEMA); i++)
        BL_TRY(bl_store_run(store, SCHEMA[i], NULL, NULL, error));
    return true;
}

void bl_store_close(bl_store *store) {
    sqlite3_close(store->db);
    store->db = NULL;
}
