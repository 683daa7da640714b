/* The state of one step's run: its partitions, and the pieces of them that are done.
 *
 * W1: the partitions are key ranges that tile every input, in order.
 * W2: a partition's pieces are consecutive and start where it starts; each ends between two keys.
 * W3: a piece's bytes lie in one extent of each output's work file. */
#pragma once

#include "engine/steps/step.h"

enum { BL_PARTITIONS_MAX = 4096 };

typedef struct {
    bl_cut from, to;
    bl_tally tally;
    bl_key_span keys;
    uint64_t *offsets; /* For each output, where its extent starts. */
} bl_piece;

typedef enum {
    BL_PARTITION_PENDING,
    BL_PARTITION_DONE,
    BL_PARTITION_REUSED, /* Done by an earlier run. */
    BL_PARTITION_FAILED,
} bl_partition_state;

typedef struct {
    bl_partition_state state;
    bl_cut from, to;
    BL_VECTOR(bl_piece) pieces;
    const bl_error *error; /* If it failed. */
} bl_partition;

typedef struct {
    bl_arena arena;
    const bl_step *step;
    bl_step_context context;
    BL_VECTOR(bl_partition) partitions;
} bl_work;

void bl_work_free(bl_work *work);
/* Adds an empty piece where the partition's done work ends. */
bl_piece *bl_partition_add_piece(bl_work *work, bl_partition *partition);
/* Where the partition's done work ends. */
const bl_cut *bl_partition_reached(const bl_partition *partition);
/* Joins the tallies of the partition's pieces to `tally`. */
void bl_partition_tally(const bl_partition *partition, bl_tally *tally);
bool bl_cut_equal(const bl_work *work, const bl_cut *a, const bl_cut *b);
/* The bytes of all inputs between two cuts. */
uint64_t bl_cut_bytes(const bl_work *work, const bl_cut *from, const bl_cut *to);
