/* Rejects may be the only copy of records that someone has yet to repair, so a later run never destroys them.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "job/run/step_run.h"
#include "partition/extents.h"
#include "partition/intake.h"

static bool fail_to_keep(const bl_step_run_state *run, const char *name) {
    return bl_fail_system(run->error, BL_RC_FAILED, errno, "keep the earlier rejects as", name);
}

static bool write_copy(const bl_step_run_state *run, bl_extent original, const char *draft) {
    const int fd = bl_disk_open_private(draft, false, run->error);
    BL_TRY(fd >= 0);
    bl_writer *writer = bl_writer_open(fd, draft, 0, (bl_writer_options){0});
    const bool ok = bl_extent_read(run->work, original, writer, &(bl_checksum){0}, run->error) &&
                    bl_writer_drain(writer, run->error) &&
                    bl_disk_set_access(fd, original.path, run->outputs.sources, run->error);
    bl_writer_close(writer);
    if (!ok) close(fd);
    return ok && bl_disk_close(fd, draft, run->publication.is_durable, run->error);
}

static bool copy_as(const bl_step_run_state *run, const char *path, const char *name) {
    const char *draft = bl_path_companion(run->arena, path, "kept");
    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0) return fail_to_keep(run, name);
    struct stat status;
    const bool ok = (fstat(fd, &status) == 0 || fail_to_keep(run, name)) &&
                    write_copy(run, (bl_extent){fd, path, 0, (uint64_t)status.st_size}, draft) &&
                    (rename(draft, name) == 0 || fail_to_keep(run, name));
    close(fd);
    return ok;
}

/* The file stays in place until it is replaced. Not every file system or user may link to it. */
static bool give_name(const bl_step_run_state *run, const char *path, const char *name) {
    if (link(path, name) == 0 || errno == EEXIST || errno == ENOENT) return true;
    return errno == EPERM || errno == EOPNOTSUPP ? copy_as(run, path, name) : fail_to_keep(run, name);
}

/* A file that cannot be read may have some. */
static bool has_records(const bl_file *file) {
    bl_input input;
    const bl_intake intake = {.threads = 1, .records_wanted = BL_ENDS + 1};
    const bool has_some = !bl_intake_open(&input, file, intake, &(bl_error){0}) || input.records > 0;
    bl_input_close(&input);
    return has_some;
}

bool bl_run_keep_rejects(bl_step_run_state *run, const bl_file *file, const bl_replacement *rejects,
                         const bl_replacement *reasons) {
    bl_checksum old, found;
    bool exists = false;
    BL_TRY(bl_disk_read(rejects->to, &exists, NULL, &old, run->error));
    if (old.bytes == 0 || bl_checksum_equal(old, rejects->checksum) || !has_records(file)) return true;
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
    /* Once an intent record is on the disk, whoever finds it replaces the rejects. */
    BL_TRY(!run->publication.is_durable || bl_disk_sync_folder(name, run->error));
    bl_work_note(run->work, "the earlier rejects are kept as \"%s\"", name);
    return true;
}
