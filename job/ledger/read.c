/* Reading the ledger, also while runs write to it. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "job/ledger/store.h"
#include "partition/document.h"

/* Says of a run that has not ended whether it is alive, and how far it got. */
static void add_progress(bl_store *store, json_t *run) {
    char text[BL_PROGRESS_BYTES + 1] = {0}, *rest = text;
    const int fd = open(bl_store_running_path(store, bl_json_count_of(run, "number")), O_RDONLY | O_CLOEXEC);
    const bool is_alive = fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    json_object_set_new(run, "state", json_string(is_alive ? "running" : "interrupted"));
    if (fd >= 0 && read(fd, text, BL_PROGRESS_BYTES) > 0 && *text) {
        const uint64_t done_bytes = strtoull(rest, &rest, 10), total_bytes = strtoull(rest, &rest, 10);
        json_object_set_new(run, "progress",
                            BL_PACK("{so so so}", "step", bl_json_text(rest + (*rest == ' ')), "done_bytes",
                                    bl_json_count(done_bytes), "total_bytes", bl_json_count(total_bytes)));
    }
    if (fd >= 0) close(fd);
}

/* While this transaction reads, no run can commit its end and let go of its lock. */
static bool read_runs(bl_store *store, bl_ledger_query query, json_t *runs, bl_error *error) {
    bool is_empty = false;
    if (access(store->path, F_OK) != 0 && errno == ENOENT) return true;
    BL_TRY(bl_store_open(store, &is_empty, error));
    if (is_empty) return true;
    BL_TRY(bl_store_run(
        store,
        "SELECT number, job, business_date AS date, 'ended' AS state, return_code, started, ended, host, "
        "process, NULL AS progress, report, "
        /* A run that another one turned away says nothing of how the job stands. */
        "number = (SELECT max(number) FROM runs AS other WHERE other.job = runs.job AND (other.return_code "
        "IS NOT 16 OR "
        "json_extract(other.report, '$.error.message') NOT LIKE '" BL_LOCK_REFUSAL "%')) AS latest FROM runs "
        "WHERE (?1 IS NULL OR job = ?1) AND ?2 IN (0, number) AND (NOT ?3 OR ended IS NULL OR latest) ORDER "
        "BY number DESC LIMIT ?4",
        BL_PACK("[o o b I]", bl_json_text(query.job), bl_json_count(query.run), query.is_only_current,
                query.limit ? (json_int_t)query.limit : -1),
        runs, error));
    for (size_t i = json_array_size(runs); i-- > 0;) {
        json_t *run = json_array_get(runs, i), *report = json_loads(bl_json_text_of(run, "report"), 0, NULL);
        const bool is_latest = bl_json_count_of(run, "latest");
        json_object_del(run, "latest");
        json_object_set_new(run, "report", report ? report : json_null());
        if (json_is_null(json_object_get(run, "ended"))) add_progress(store, run);
        if (query.is_only_current && !is_latest && strcmp(bl_json_text_of(run, "state"), "running") != 0)
            json_array_remove(runs, i);
    }
    return true;
}

json_t *bl_ledger_read(const char *folder, bl_ledger_query query, bl_error *error) {
    bl_store store = {.is_durable = true};
    json_t *runs = json_array();
    const bool ok = bl_store_locate(&store, folder, error) && read_runs(&store, query, runs, error);
    if (!ok && bl_store_is_damaged(&store))
        bl_error_hint(error, "Move it aside, and the next run starts a new one. No data depends on it.");
    bl_store_close(&store);
    bl_arena_free(&store.arena);
    if (!ok) json_decref(runs);
    return ok ? runs : NULL;
}
