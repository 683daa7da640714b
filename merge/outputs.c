#include "merge/outputs.h"

#include <errno.h>
#include <sys/file.h>
#include <unistd.h>

#include "engine/io/path.h"
#include "partition/extents.h"
#include "partition/reuse.h"

bl_outputs bl_outputs_make(bl_work *work, bl_statuses sources, bool is_durable, bool use_uring) {
    bl_arena *arena = &work->arena;
    const size_t count = bl_step_output_count(work->step);
    bl_outputs outputs = {work,
                          is_durable,
                          use_uring,
                          sources,
                          count,
                          BL_NEW_ARRAY(arena, bl_output, count),
                          BL_NEW_ARRAY(arena, bl_writer *, count),
                          BL_NEW_ARRAY(arena, bl_checksum, count)};
    for (size_t i = 0; i < count; i++) {
        const bl_stream *stream = bl_step_output(work->step, i);
        const char *path = bl_path_identify(arena, stream->file->path).resolved;
        outputs.items[i] = (bl_output){path,
                                       bl_path_companion(arena, path, "work"),
                                       bl_path_companion(arena, path, "merged"),
                                       -1,
                                       -1,
                                       bl_stream_head_bytes(stream)};
    }
    return outputs;
}

static void refuse_damaged(const bl_outputs *outputs, size_t output, bl_partition *partition,
                           const bl_piece *piece) {
    bl_reuse_refuse(outputs->work, partition, (size_t)(piece - partition->pieces.items),
                    "its saved work in \"%s\" is missing or damaged", outputs->items[output].work_path);
}

bool bl_outputs_open(bl_outputs *outputs, bl_error *error) {
    bl_work *work = outputs->work;
    for (size_t i = 0; i < outputs->count; i++) {
        bl_output *output = &outputs->items[i];
        struct stat status;
        output->fd = bl_disk_open_private(output->work_path, bl_work_output_end(work, i, 0) > 0, error);
        BL_TRY(output->fd >= 0);
        /* A killed run's last writes may still be on their way, and hold its lock until they land. */
        if (flock(output->fd, LOCK_EX) != 0 || fstat(output->fd, &status) != 0)
            return bl_fail_system(error, BL_RC_FAILED, errno, "open", output->work_path);
        BL_EACH (partition, work->partitions)
            BL_EACH (piece, partition->pieces) {
                const uint64_t size = bl_piece_output(work, piece, i).bytes;
                if (size > 0 && piece->offsets[i] + size > (uint64_t)status.st_size)
                    refuse_damaged(outputs, i, partition, piece);
            }
    }
    return true;
}

static void close_file(int *fd) {
    if (*fd >= 0) bl_disk_let_go(*fd);
    *fd = -1;
}

void bl_outputs_close(bl_outputs *outputs) {
    for (size_t i = 0; i < outputs->count; i++) {
        bl_writer_close(outputs->writers[i]);
        outputs->writers[i] = NULL;
        close_file(&outputs->items[i].fd);
        close_file(&outputs->items[i].merged_fd);
    }
}

static bool cut_off(int fd, const char *path, uint64_t size, bl_error *error) {
    struct stat status;
    /* Truncating to nothing would have ext4 flush the file when it is closed. */
    if (fstat(fd, &status) == 0 && (uint64_t)status.st_size == size) return true;
    return ftruncate(fd, (off_t)size) == 0 || bl_fail_system(error, BL_RC_FAILED, errno, "write", path);
}

static bl_writer *open_writer(const bl_outputs *outputs, const bl_output *output, int fd, uint64_t offset,
                              uint64_t expected_bytes) {
    return bl_writer_open(fd, output->path, offset,
                          (bl_writer_options){outputs->is_durable, outputs->use_uring, expected_bytes});
}

bool bl_outputs_start(bl_outputs *outputs, bl_error *error) {
    const bl_work *work = outputs->work;
    uint64_t records_left = 0;
    BL_EACH (partition, work->partitions)
        records_left += partition->to.records[0] - bl_partition_reached(partition)->records[0];
    for (size_t i = 0; i < outputs->count; i++) {
        const bl_output *output = &outputs->items[i];
        const bl_stream *stream = bl_step_output(work->step, i);
        const uint64_t end = bl_work_output_end(work, i, output->head_bytes);
        BL_TRY(cut_off(output->fd, output->path, end, error));
        outputs->writers[i] = open_writer(outputs, output, output->fd, end,
                                          stream->grows_with_input ? records_left * stream->file->length : 0);
    }
    return true;
}

static bool spoil(bl_outputs *outputs) {
    outputs->is_spoilt = true;
    return false;
}

bool bl_outputs_sync(bl_outputs *outputs, bl_error *error) {
    for (size_t i = 0; i < outputs->count; i++) {
        const bl_output *output = &outputs->items[i];
        if (outputs->writers[i] && !bl_writer_drain(outputs->writers[i], error)) return spoil(outputs);
        if (outputs->is_durable && fdatasync(output->fd) != 0)
            return bl_fail_system(error, BL_RC_FAILED, errno, "write", output->path) || spoil(outputs);
    }
    return true;
}

bool bl_outputs_finish(bl_outputs *outputs, bl_error *error) {
    for (size_t i = 0; i < outputs->count; i++) {
        if (!bl_writer_finish(outputs->writers[i], &outputs->written[i], error)) return spoil(outputs);
        bl_writer_close(outputs->writers[i]);
        outputs->writers[i] = NULL;
    }
    return true;
}

/* Merging */

/* Whether the pieces fill the work file in key order. */
static bool is_in_order(const bl_outputs *outputs, size_t output, uint64_t *size_bytes) {
    bool follows_on = true;
    *size_bytes = 0;
    BL_EACH (partition, outputs->work->partitions)
        BL_EACH (piece, partition->pieces) {
            const uint64_t size = bl_piece_output(outputs->work, piece, output).bytes;
            follows_on &=
                size == 0 || piece->offsets[output] == outputs->items[output].head_bytes + *size_bytes;
            *size_bytes += size;
        }
    return follows_on;
}

/* A partition that turns out damaged is undone, and the rest are still read so that one pass finds them all.
 */
static bool read_back(bl_outputs *outputs, size_t output, bl_writer *copy, bl_checksum *read, bool *is_whole,
                      bl_error *error) {
    bl_work *work = outputs->work;
    const bl_output *file = &outputs->items[output];
    BL_EACH (partition, work->partitions)
        BL_EACH (piece, partition->pieces) {
            if (!copy && !piece->is_unproven) continue;
            const bl_checksum counted = bl_piece_output(work, piece, output);
            bl_checksum found = {0};
            BL_TRY(bl_extent_read(
                work, (bl_extent){file->fd, file->work_path, piece->offsets[output], counted.bytes}, copy,
                &found, error));
            bl_checksum_join(read, found);
            if (bl_checksum_equal(found, counted)) continue;
            *is_whole = false;
            refuse_damaged(outputs, output, partition, piece);
        }
    return true;
}

static bool merge(bl_outputs *outputs, size_t index, bool *is_whole, bl_error *error) {
    bl_output *output = &outputs->items[index];
    bl_checksum read = {0}, written = {0};
    uint64_t size = 0;
    close_file(&output->merged_fd);
    if (is_in_order(outputs, index, &size)) return read_back(outputs, index, NULL, &read, is_whole, error);
    output->merged_fd = bl_disk_open_private(output->merged_path, false, error);
    BL_TRY(output->merged_fd >= 0 && cut_off(output->merged_fd, output->path, output->head_bytes, error));
    bl_writer *copy = open_writer(outputs, output, output->merged_fd, output->head_bytes, size);
    const bool ok =
        read_back(outputs, index, copy, &read, is_whole, error) && bl_writer_finish(copy, &written, error);
    bl_writer_close(copy);
    return ok && (bl_checksum_equal(read, written) ||
                  bl_fail(error, BL_RC_IMBALANCE, "bytes changed while \"%s\" was merged", output->path));
}

bool bl_outputs_merge(bl_outputs *outputs, bool *is_whole, bl_error *error) {
    *is_whole = true;
    for (size_t i = 0; i < outputs->count; i++)
        BL_TRY(merge(outputs, i, is_whole, error));
    return true;
}

bool bl_outputs_seal(bl_outputs *outputs, size_t index, bl_bytes head, bl_checksum records, bl_bytes tail,
                     bl_replacement *sealed, bl_error *error) {
    bl_output *output = &outputs->items[index];
    const bool is_merged = output->merged_fd >= 0;
    int *held = is_merged ? &output->merged_fd : &output->fd;
    const int fd = *held;
    bl_assert(head.size == output->head_bytes);
    *sealed = (bl_replacement){is_merged ? output->merged_path : output->work_path, output->path,
                               bl_checksum_framed(head.bytes, head.size, records, tail.bytes, tail.size)};
    outputs->is_spoilt = true; /* No checkpoint may follow: the file is closed, and is no longer private. */
    BL_TRY(bl_disk_write(fd, output->path, 0, head.bytes, head.size, error) &&
           bl_disk_write(fd, output->path, head.size + records.bytes, tail.bytes, tail.size, error) &&
           cut_off(fd, output->path, sealed->checksum.bytes, error) &&
           bl_disk_set_access(fd, output->path, outputs->sources, error));
    *held = -1;
    return bl_disk_close(fd, output->path, outputs->is_durable, error);
}
