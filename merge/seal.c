#include "merge/seal.h"

#include <unistd.h>

#include "merge/packer.h"

static bool pack(const bl_outputs *outputs, size_t index, int fd, bl_bytes head, bl_checksum records,
                 bl_bytes tail, bl_checksum *written, bl_error *error) {
    const bl_output *output = &outputs->items[index];
    const bl_work *work = outputs->work;
    const bl_file *file = bl_step_output(work->step, index)->file;
    const bl_writer_options options = {outputs->is_durable, outputs->use_uring,
                                       file->compression == BL_UNCOMPRESSED ? records.bytes : 0};
    bl_packer *packer = bl_packer_open(
        file, (bl_packer_target){fd, output->path, false, options, work->threads, work->context.stop});
    bl_checksum found;
    const bool ok =
        bl_packer_append(packer, head.bytes, head.size, error) &&
        bl_packer_copy(packer, (bl_extent){output->work.fd, output->work.path, head.size, records.bytes},
                       &found, error) &&
        (bl_checksum_equal(found, records) ||
         bl_fail(error, BL_RC_IMBALANCE, "bytes changed while \"%s\" was packed", output->path)) &&
        bl_packer_append(packer, tail.bytes, tail.size, error) && bl_packer_finish(packer, written, error);
    bl_packer_close(packer);
    return ok;
}

static bool seal_packed(const bl_outputs *outputs, size_t index, bl_bytes head, bl_checksum records,
                        bl_bytes tail, bl_replacement *sealed, bl_error *error) {
    const bl_output *output = &outputs->items[index];
    *sealed = (bl_replacement){output->packed_path, output->path};
    const int fd = bl_disk_open_private(output->packed_path, false, error);
    BL_TRY(fd >= 0);
    const bool ok = pack(outputs, index, fd, head, records, tail, &sealed->checksum, error) &&
                    bl_disk_set_access(fd, output->path, outputs->sources, error);
    if (!ok) close(fd);
    return ok && bl_disk_close(fd, output->path, outputs->is_durable, error);
}

bool bl_outputs_seal(bl_outputs *outputs, size_t index, bl_bytes head, bl_checksum records, bl_bytes tail,
                     bl_replacement *sealed, bl_error *error) {
    bl_output *output = &outputs->items[index];
    const int fd = output->work.fd;
    bl_assert(head.size == output->head_bytes);
    if (output->packed_path) return seal_packed(outputs, index, head, records, tail, sealed, error);
    *sealed = (bl_replacement){output->work.path, output->path,
                               bl_checksum_framed(head.bytes, head.size, records, tail.bytes, tail.size)};
    outputs->is_spoilt = true; /* No checkpoint may follow: the file is closed, and is no longer private. */
    BL_TRY(bl_disk_write(fd, output->path, 0, head.bytes, head.size, error) &&
           bl_disk_write(fd, output->path, head.size + records.bytes, tail.bytes, tail.size, error) &&
           bl_disk_cut_off(fd, output->path, sealed->checksum.bytes, error) &&
           bl_disk_set_access(fd, output->path, outputs->sources, error));
    output->work.fd = -1;
    return bl_disk_close(fd, output->path, outputs->is_durable, error);
}
