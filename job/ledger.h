/* The record of every run, in SQLite. No promise about the data depends on it, so once a run has started, a
 * failure here is only noted. A run is alive while it holds the lock on its file in the ledger's "running"
 * folder, and so no crash can leave one "running". */
#pragma once

#include <jansson.h>

#include "merge/publish.h"

typedef struct bl_ledger bl_ledger;

/* Adds a run from its report so far, and gives that its number. A NULL `folder` is the user's state folder.
 */
bl_ledger *bl_ledger_start_run(const char *folder, json_t *report, bool is_durable, bl_note_taker *note,
                               void *listener, bl_error *error);

/* The rest do nothing, or return 0, for a NULL ledger. */
uint64_t bl_ledger_run_number(const bl_ledger *ledger);
/* Cheap enough for every block. */
void bl_ledger_progress(bl_ledger *ledger, const char *step, uint64_t done_bytes, uint64_t total_bytes);
/* Stores the report, with the steps that it has gained. */
void bl_ledger_record(bl_ledger *ledger, const json_t *report);
/* The same for the last time; it closes the ledger. */
void bl_ledger_end_run(bl_ledger *ledger, const json_t *report);
/* The last run that published this content at this resolved path. */
uint64_t bl_ledger_find_writer(bl_ledger *ledger, const char *path, bl_checksum content);

typedef struct {
    const char *job;      /* NULL for all. */
    uint64_t run;         /* 0 for all. */
    uint64_t limit;       /* 0 for none. */
    bool is_only_current; /* The runs that are alive, and the last of each job. */
} bl_ledger_query;

/* The runs, newest first, as docs/recovery.md describes them. A ledger that does not exist has none. */
json_t *bl_ledger_read(const char *folder, bl_ledger_query query, bl_error *error);
