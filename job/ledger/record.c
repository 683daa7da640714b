/* Writing to the ledger. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "engine/base/time.h"
#include "engine/io/disk.h"
#include "engine/io/path.h"
#include "job/ledger/store.h"
#include "job/report.h"
#include "partition/document.h"

#define NOW "strftime('%Y-%m-%dT%H:%M:%SZ', 'now')"
static const double PROGRESS_SECONDS = 0.25;

struct bl_ledger {
    bl_store store;
    uint64_t run;
    int running_fd;
    size_t recorded_steps;
    double progress_due;
    bl_note_taker *note;
    void *listener;
};

static json_t *report_text(const json_t *report) {
    char *text = bl_allocated(json_dumps(report, JSON_COMPACT | JSON_REAL_PRECISION(7)));
    json_t *json = json_string(text);
    free(text);
    return json;
}

/* Totals and the keys in messages are the bank's business, so the ledger starts private. */
static bool make_files(bl_store *store, bl_error *error) {
    BL_TRY(bl_disk_make_folders(bl_store_running_path(store, 0), store->is_durable, error));
    if (access(store->path, F_OK) == 0) return true;
    const int fd = open(store->path, O_WRONLY | O_CREAT | O_CLOEXEC, BL_PRIVATE_MODE);
    if (fd < 0) return bl_fail_system(error, BL_RC_CANNOT_START, errno, "create the ledger", store->path);
    close(fd);
    return true;
}

/* The lock comes before the commit, so that nobody sees the run without it. */
static bool add_run(bl_ledger *ledger, json_t *report, bl_error *error) {
    bl_store *store = &ledger->store;
    char host[256] = {0};
    gethostname(host, sizeof host - 1);
    BL_TRY(make_files(store, error) && bl_store_open(store, NULL, error));
    BL_TRY(bl_store_run(
        store,
        "INSERT INTO runs (job, business_date, host, process, started, report) VALUES (?, ?, ?, ?, " NOW
        ", ?)",
        BL_PACK("[O O o i o]", json_object_get(report, "job"), json_object_get(report, "date"),
                bl_json_text(host), (int)getpid(), report_text(report)),
        NULL, error));
    ledger->run = (uint64_t)sqlite3_last_insert_rowid(store->db);
    const char *path = bl_store_running_path(store, ledger->run);
    BL_TRY(bl_disk_remove(path, error));
    ledger->running_fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (ledger->running_fd < 0 || flock(ledger->running_fd, LOCK_EX) != 0)
        return bl_fail_system(error, BL_RC_CANNOT_START, errno, "create", path);
    BL_TRY(bl_store_run(store, "COMMIT", NULL, NULL, error));
    json_object_set_new(report, "run", bl_json_count(ledger->run));
    return true;
}

static bool set_damaged_aside(bl_ledger *ledger) {
    bl_store *store = &ledger->store;
    const char *name = NULL;
    for (int copy = 1; !name || access(name, F_OK) == 0; copy++)
        name = bl_arena_printf(&store->arena, "%s.damaged-%d", store->path, copy);
    bl_store_close(store);
    BL_TRY(rename(store->path, name) == 0);
    ledger->note(ledger->listener,
                 bl_arena_printf(&store->arena,
                                 "the ledger was damaged; it is kept as \"%s\" and a new one is started",
                                 name));
    return true;
}

static void close_ledger(bl_ledger *ledger) {
    if (ledger->running_fd >= 0) {
        unlink(bl_store_running_path(&ledger->store, ledger->run));
        close(ledger->running_fd);
    }
    bl_store_close(&ledger->store);
    bl_arena_free(&ledger->store.arena);
    free(ledger);
}

bl_ledger *bl_ledger_start_run(const char *folder, json_t *report, bool is_durable, bl_note_taker *note,
                               void *listener, bl_error *error) {
    bl_ledger *ledger = bl_allocated(calloc(1, sizeof *ledger));
    *ledger =
        (bl_ledger){.store.is_durable = is_durable, .running_fd = -1, .note = note, .listener = listener};
    if (bl_store_locate(&ledger->store, folder, error) &&
        (add_run(ledger, report, error) || (bl_store_is_damaged(&ledger->store) &&
                                            set_damaged_aside(ledger) && add_run(ledger, report, error))))
        return ledger;
    close_ledger(ledger);
    return NULL;
}

uint64_t bl_ledger_run_number(const bl_ledger *ledger) {
    return ledger ? ledger->run : 0;
}

void bl_ledger_progress(bl_ledger *ledger, const char *step, uint64_t done_bytes, uint64_t total_bytes) {
    if (!ledger || (done_bytes > 0 && bl_seconds() < ledger->progress_due)) return;
    ledger->progress_due = done_bytes > 0 ? bl_seconds() + PROGRESS_SECONDS : 0;
    char text[BL_PROGRESS_BYTES] = {0};
    snprintf(text, sizeof text, "%" PRIu64 " %" PRIu64 " %s", done_bytes, total_bytes, step);
    bl_disk_write(ledger->running_fd, "", 0, text, sizeof text, &(bl_error){0});
}

static bool add_step(bl_ledger *ledger, const json_t *step, bl_error *error) {
    bl_store *store = &ledger->store;
    const json_int_t run = (json_int_t)ledger->run;
    const json_t *name = json_object_get(step, "name");
    const char *key;
    json_t *value;
    BL_TRY(bl_store_run(store, "INSERT INTO steps VALUES (?, ?, ?, ?, ?, ?)",
                        BL_PACK("[I O O O O O?]", run, name, json_object_get(step, "return_code"),
                                json_object_get(step, "published"), json_object_get(step, "seconds"),
                                json_object_get(json_object_get(step, "rejects"), "count")),
                        NULL, error));
    json_object_foreach (json_object_get(step, "files"), key, value)
        BL_TRY(bl_store_run(
            store, "INSERT INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            BL_PACK("[I O s O o O O O]", run, name, key, json_object_get(value, "role"),
                    bl_json_text(bl_path_identify(&store->arena, bl_json_text_of(value, "path")).resolved),
                    json_object_get(value, "records"), json_object_get(value, "bytes"),
                    json_object_get(value, "checksum")),
            NULL, error));
    json_object_foreach (json_object_get(step, "totals"), key, value)
        BL_TRY(bl_store_run(store, "INSERT INTO totals VALUES (?, ?, ?, ?)",
                            BL_PACK("[I O s O]", run, name, key, value), NULL, error));
    return true;
}

static bool record(bl_ledger *ledger, const json_t *report, bl_error *error) {
    bl_store *store = &ledger->store;
    const json_t *steps = json_object_get(report, "steps");
    BL_TRY(bl_store_run(store, "BEGIN IMMEDIATE", NULL, NULL, error));
    for (size_t i = ledger->recorded_steps; i < json_array_size(steps); i++)
        BL_TRY(add_step(ledger, json_array_get(steps, i), error));
    BL_TRY(bl_store_run(store,
                        "UPDATE runs SET report = ?1, return_code = ?2, ended = iif(?2 IS NULL, NULL, " NOW
                        ") WHERE number = ?3",
                        BL_PACK("[o O I]", report_text(report), json_object_get(report, "return_code"),
                                (json_int_t)ledger->run),
                        NULL, error));
    BL_TRY(bl_store_run(store, "COMMIT", NULL, NULL, error));
    ledger->recorded_steps = json_array_size(steps);
    return true;
}

void bl_ledger_record(bl_ledger *ledger, const json_t *report) {
    bl_error error;
    if (!ledger || !ledger->store.db || record(ledger, report, &error)) return;
    ledger->note(ledger->listener, error.message);
    /* Starting a run touches too little of the ledger to find all damage. */
    if (bl_store_is_damaged(&ledger->store))
        set_damaged_aside(ledger);
    else
        bl_store_run(&ledger->store, "ROLLBACK", NULL, NULL, &error);
}

void bl_ledger_end_run(bl_ledger *ledger, const json_t *report) {
    bl_ledger_record(ledger, report);
    if (ledger) close_ledger(ledger);
}

uint64_t bl_ledger_find_writer(bl_ledger *ledger, const char *path, bl_checksum content) {
    if (!ledger || !ledger->store.db) return 0;
    json_t *rows = json_array();
    bl_store_run(&ledger->store,
                 "SELECT max(run) AS run FROM files JOIN steps USING (run, step) WHERE published AND path = "
                 "? AND role = 'output' AND checksum = ?",
                 BL_PACK("[o o]", bl_json_text(path), bl_report_checksum(content)), rows, &(bl_error){0});
    const uint64_t run = bl_json_count_of(json_array_get(rows, 0), "run");
    json_decref(rows);
    return run;
}
