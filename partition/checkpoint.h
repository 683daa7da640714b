/* Saves a step's partitions and their done pieces, and brings them back.
 *
 * K1: a checkpoint names only output bytes that are already synced.
 * K2: it replaces the one before in a single rename.
 * K3: nothing in it is taken on trust: its basis and inputs are compared when it is loaded, and the output
 * bytes that it names are checksummed before they are published. */
#pragma once

#include "partition/work.h"

/* Something that saved work depends on. */
typedef struct {
    const char *name; /* "the rules" */
    bl_checksum checksum;
} bl_basis_part;

typedef struct {
    const char *path;
    BL_VECTOR(bl_basis_part) basis;
    bool is_durable;
    bool has_saved_names; /* Of this run's work files. */
} bl_checkpoint;

bool bl_checkpoint_save(bl_checkpoint *checkpoint, bl_work *work, bl_error *error);
/* Gives `work` the saved partitions, with the pieces that are still good, and notes why any are not. It gets
 * no partitions if there is no checkpoint to use. */
bool bl_checkpoint_load(const bl_checkpoint *checkpoint, bl_work *work, bl_error *error);
/* The files that a checkpoint may leave. */
void bl_checkpoint_files(const bl_checkpoint *checkpoint, bl_arena *arena, const char *paths[2]);
