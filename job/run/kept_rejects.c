/* Rejects may be the only copy of records that someone has yet to repair, so a later run never destroys them.
 */
#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "job/run/step_run.h"

static bool give_name(const bl_step_run_state *run, const char *path, const char *name) {
    /* A second link leaves the file in place until it is replaced. Not every file system has links. */
    return link(path, name) == 0 || errno == EEXIST || errno == ENOENT ||
           ((errno == EPERM || errno == EOPNOTSUPP) && rename(path, name) == 0) ||
           bl_fail_system(run->error, BL_RC_FAILED, errno, "keep the earlier rejects as", name);
}

static bool has_records(const bl_file *file, bl_checksum old) {
    return old.bytes != (uint64_t)(bl_file_has_end(file, BL_HEADER) + bl_file_has_end(file, BL_TRAILER)) *
                            file->length &&
           old.bytes > 0;
}

bool bl_run_keep_rejects(bl_step_run_state *run, const bl_file *file, const bl_replacement *rejects,
                         const bl_replacement *reasons) {
    bl_checksum old, found;
    bool exists = false;
    BL_TRY(bl_disk_read(rejects->to, &exists, NULL, &old, run->error));
    if (!has_records(file, old) || bl_checksum_equal(old, rejects->checksum)) return true;
    const uint64_t number = bl_ledger_find_writer(run->ledger, rejects->to, old);
    const char *stem = number ? bl_arena_printf(run->arena, "%s.run-%" PRIu64, rejects->to, number)
                              : bl_arena_printf(run->arena, "%s.run-unknown", rejects->to);
    const char *name = stem;
    /* A try that was cut off may have kept them already. */
    for (int copy = 2;; name = bl_arena_printf(run->arena, "%s-%d", stem, copy++)) {
        BL_TRY(bl_disk_read(name, &exists, NULL, &found, run->error));
        if (!exists || bl_checksum_equal(found, old)) break;
    }
    BL_TRY(give_name(run, rejects->to, name) &&
           give_name(run, reasons->to, bl_arena_printf(run->arena, "%s.csv", name)));
    bl_work_note(run->work, "the earlier rejects are kept as \"%s\"", name);
    return true;
}
