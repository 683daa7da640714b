#include "engine/io/signature.h"

#include "engine/io/compression.h"
#include "engine/io/pipe.h"

typedef struct {
    const char *bytes, *name;
    bl_compression compression;
    const char *command; /* That unpacks what bline does not. */
} signature;

static const signature SIGNATURES[] = {
    {"\x1F\x8B\x08", "gzip", BL_GZIP},
    {"\x28\xB5\x2F\xFD", "zstd", BL_ZSTD},
    {"\x50\x2A\x4D\x18", "zstd", BL_ZSTD}, /* A frame to skip, as pzstd writes. */
    {"PK\x03\x04", "zip", .command = "unzip -p"},
    {"BZh91AY&", "bzip2", .command = "bzcat"},
    {"\xFD\x37zXZ", "xz", .command = "xzcat"},
};

static const signature *recognise(const bl_buffer *first) {
    for (const signature *s = SIGNATURES; s < SIGNATURES + BL_COUNT(SIGNATURES); s++)
        if (first->size >= strlen(s->bytes) && memcmp(first->bytes, s->bytes, strlen(s->bytes)) == 0)
            return s;
    return NULL;
}

bool bl_signature_check(const bl_input *input, const bl_buffer *first, bl_compression *compression,
                        bl_error *error) {
    const bl_file *file = input->file;
    const bool is_stated = file->compression != BL_UNCOMPRESSED || file->settings.texts[BL_SET_COMPRESSION];
    const signature *found = recognise(first);
    *compression = file->compression;
    if (!is_stated && found && (input->is_pipe || bl_path_names_stream(file->path, BL_STANDARD_INPUT)))
        *compression = found->compression;
    if (*compression == BL_UNCOMPRESSED ? is_stated || !found : found && found->compression == *compression)
        return true;
    if (first->size < BL_SIGNATURE_BYTES && !found) {
        bl_fail(error, BL_RC_FAILED, "\"%s\" is %s for %s data", file->path,
                first->size ? "too short" : "empty, which is too short", bl_compression_name(*compression));
        return bl_fail_hint(error, "Check that it arrived whole. Even no records take some bytes there.");
    }
    if (!found) {
        bl_fail(error, BL_RC_FAILED, "\"%s\" does not start like %s data", file->path,
                bl_compression_name(*compression));
        return bl_fail_hint(error, "If it is unpacked already, rename it or set its compression to none. "
                                   "Otherwise check that it was transferred in binary mode.");
    }
    bl_fail(error, BL_RC_FAILED, "\"%s\" starts like %s data", file->path, found->name);
    if (found->command)
        bl_error_hint(error, "Unpack it first, or pipe it in from \"%s\".", found->command);
    else
        bl_error_hint(error, "Set its compression to %s.", found->name);
    return bl_fail_hint(error, "If its records do start so, set its compression to none.");
}
