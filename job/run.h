/* Runs a job's steps in order: split, work, merge, reconcile, publish. */
#pragma once

#include "job/job.h"
#include "merge/reconcile.h"
#include "partition/simulation.h"

enum { BL_THREADS_MAX = 1024, BL_BLOCK_BYTES_MAX = 64 << 20 };

typedef enum { BL_IO_AUTOMATIC, BL_IO_URING, BL_IO_SYNC } bl_io_choice;

/* Zeroed, these are the defaults. */
typedef struct {
    size_t threads, partitions, block_bytes;
    uint64_t memory_bytes;
    bl_io_choice io;
    const char *simd;
    bool no_sync;
    bl_simulation simulation;
    /* Either may be NULL. They are called by one thread at a time; `progress` after every block. */
    void (*progress)(void *listener, const char *step, uint64_t done_bytes, uint64_t total_bytes);
    void (*note)(void *listener, const char *text);
    void *listener;
} bl_run_options;

/* How one step went. A step that could not start has no partitions and an empty tally. */
typedef struct {
    const bl_job_step *planned;
    bl_return_code return_code;
    bl_error error; /* If the return code is above 4. Each failed partition has its own too. */
    bool is_published;
    double seconds;
    size_t threads;
    const char *io, *simd;
    bl_work work;
    bl_tally tally; /* Of the work that was done. */
    bl_proofs proofs;
    /* For each stream and then each lookup, the whole file's checksum; NULL unless all the work was done. */
    bl_checksum *checksums;
    uint64_t *lookup_records; /* NULL unless they were loaded. */
} bl_step_outcome;

/* Returns the highest return code. `report` is called after each step that is tried; the outcome lasts for
 * that call. Steps after one that fails are not tried. */
bl_return_code bl_job_run(const bl_job *job, const bl_run_options *options,
                          void (*report)(void *listener, const bl_step_outcome *outcome));
