/* Headers and trailers: what their fields must say about the records between them. */
#pragma once

#include "engine/base/date.h"
#include "engine/io/input.h"
#include "engine/steps/proof.h"
#include "engine/steps/stream.h"

/* Has the stream meter what its file's totals and hashes need. */
void bl_controls_add_sums(bl_arena *arena, bl_stream *stream, bl_tally_shape *shape);
bool bl_controls_need_date(const bl_file *file);

/* A file's records as they were read or written. */
typedef struct {
    bl_arena *arena;
    const bl_stream *stream;
    const bl_tally *tally;
    bl_date date;
    bool may_be_older; /* It is a master that the step dates anew. */
} bl_audit;

/* Each adds a proof for every control that it tests, and fails with the first that does not hold. The values,
 * dates and counts need no tally. */
bool bl_controls_verify_early(bl_audit audit, const bl_input *input, bl_proofs *proofs, bl_error *error);
bool bl_controls_verify_sums(bl_audit audit, const bl_input *input, bl_proofs *proofs, bl_error *error);
/* Starts an output's header or trailer: as that of `source`, the input whose records it holds, if they have
 * one copybook; else blank. `source` may be NULL. */
bool bl_controls_start(bl_arena *arena, const bl_file *file, bl_end end, const bl_input *source,
                       uint8_t *record, bl_error *error);
/* Then fills in its controls. */
bool bl_controls_write(bl_audit audit, bl_end end, const bl_input *source, const bl_stream *source_stream,
                       uint8_t *record, bl_error *error);
