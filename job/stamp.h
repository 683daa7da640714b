/* The stamp beside a master lists the postings that it has received, oldest first, each with the checksums of
 * the master's records before and after. It is the body of a document: {"forgotten_through": date,
 * "received": [...], "undone": [...]}. The undone postings were lost when the master was restored. */
#pragma once

#include "job/job.h"
#include "partition/document.h"

extern const bl_document_kind bl_stamp_kind;

/* One run of a step on a master. */
typedef struct {
    const bl_job *job;
    const bl_job_step *planned;
    const char *date; /* ISO, or empty. */
    /* Of the records of each of the step's inputs. For bl_stamp_may_object only the sizes matter. */
    const bl_checksum *inputs;
    bool is_again;
} bl_posting;

typedef enum {
    BL_STAMP_AGREES,
    BL_STAMP_IS_AHEAD,
    BL_STAMP_IS_OF_OTHER_CONTENT,
    BL_STAMP_IS_OF_OTHER_HISTORY, /* The master is one that a restore had replaced. */
} bl_stamp_fit;

json_t *bl_stamp_new(void);
/* False if bl_stamp_judge would let the posting pass, whatever the files hold. */
bool bl_stamp_may_object(const json_t *stamp, const bl_posting *posting);
/* Makes the stamp true of a master with this content. If that is a backup, later postings become undone. If
 * it is unknown, they are all marked as doubtful, unless the operator says that it `is_mended`. */
bl_stamp_fit bl_stamp_align(json_t *stamp, bl_checksum master, bool is_mended);
/* Fails if the posting would repeat one. If it is exactly one that the master has, `done` is its entry. */
bool bl_stamp_judge(const json_t *stamp, const bl_posting *posting, const json_t **done, bl_error *error);
/* Drops the undone posting that this one makes good. Returns, in a new array, those that it is the first to
 * pass by. */
json_t *bl_stamp_take_skipped(json_t *stamp, const bl_posting *posting);
/* Takes over `results`. */
void bl_stamp_add(json_t *stamp, const bl_posting *posting, bl_checksum new_master,
                  bl_return_code return_code, bl_names held_keys, json_t *results);

/* These take a NULL stamp too. */

/* Whether the last posting changed the master into this. */
bool bl_stamp_ends_with(const json_t *stamp, bl_checksum master);
bool bl_stamp_ends_on(const json_t *stamp, const char *date);
const json_t *bl_stamp_last_posting(const json_t *stamp, const char *job, const char *step);
/* Whether the step was ever posted for that date or a later one, even if a restore has undone it. */
bool bl_stamp_knows_day(const json_t *stamp, const char *step, const char *date);
