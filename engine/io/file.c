#include "engine/io/file.h"

#include "engine/io/format.h"

bool bl_file_finish(bl_arena *arena, bl_file *file, bl_error *error) {
    const bl_format *format = file->format;
    BL_TRY(bl_shape_plan(arena, &file->shape, error));
    file->stride = file->length + (format->keeps_lengths ? (uint32_t)sizeof(uint32_t) : 0);
    file->is_plain = !format->split && !file->shape.moves;
    return !format->plan || format->plan(arena, file, error);
}

/* A checksum is fast only over a long run, so the lengths are blanked for it rather than skipped. */
void bl_file_checksum_records(const bl_file *file, uint8_t *records, size_t count, bl_checksum *checksum) {
    uint32_t lengths[BL_BATCH_FRAMES];
    const size_t stride = file->stride;
    for (size_t rows = 0; (rows = BL_MIN(count, BL_COUNT(lengths))) > 0;
         count -= rows, records += rows * stride) {
        uint8_t *kept = records + file->length;
        const size_t kept_count = stride > file->length ? rows : 0;
        for (size_t i = 0; i < kept_count; i++) {
            memcpy(&lengths[i], kept + i * stride, sizeof *lengths);
            memset(kept + i * stride, 0, sizeof *lengths);
        }
        bl_checksum_add(checksum, records, rows * stride);
        for (size_t i = 0; i < kept_count; i++)
            memcpy(kept + i * stride, &lengths[i], sizeof *lengths);
    }
}
