/* The OpenMP workers. They take the blocks of the pending partitions in key order, run them side by side, and
 * commit them in that order again, so each output byte is written once and at its final place. Only work that
 * follows a gap is written aside. */
#pragma once

#include "engine/io/writer.h"
#include "partition/simulation.h"
#include "partition/work.h"

typedef struct {
    bl_writer *const *writers; /* One for each output. They continue the work that ends at `placed`. */
    bl_cut placed;
    /* Gives the writers of the side files, or fails. Called at most once, in the manner of `committed`. */
    bl_writer *const *(*set_aside)(void *listener, bl_error *error);
    bool use_uring;
    /* A partition keeps its work at each multiple of this many counted records, or with 0 after every block.
     */
    uint64_t mark_records;
    bl_simulation simulation;
    /* Called after each block by one thread at a time, while nothing else changes the work or appends to the
     * writers. `is_kept` says that all blocks so far are in the partitions' pieces. Failing halts the crew.
     */
    bool (*committed)(void *listener, const bl_piece *block, bool is_kept, bl_error *error);
    void *listener;
} bl_crew_orders;

/* A partition that fails keeps its error and the others go on. This fails only if the crew was halted: by the
 * listener, a stop request, a failed write, or a simulation that found no place to happen. */
bool bl_crew_run(bl_work *work, const bl_crew_orders *orders, bl_error *error);
