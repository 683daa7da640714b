#include "engine/io/file.h"

#include "engine/io/format.h"

bool bl_file_finish(bl_arena *arena, bl_file *file, bl_error *error) {
    const bl_format *format = file->format;
    BL_TRY(bl_shape_plan(arena, &file->shape, error));
    file->stride = file->length + (format->keeps_lengths ? (uint32_t)sizeof(uint32_t) : 0);
    file->is_plain = !format->split && !file->shape.moves;
    return !format->plan || format->plan(arena, file, error);
}
