#include "cli/file_options.h"

#include "engine/record/copybook.h"

const bl_layout *cli_read_layout(const cli_call *call, const cli_file_options *options) {
    bl_convention convention;
    if (!bl_convention_choose(call->arena, options->encoding, options->dialect, NULL, &convention,
                              call->error))
        return NULL;
    return bl_copybook_read(call->arena, options->layout, &convention, call->error);
}

bool cli_describe_file(const cli_call *call, const cli_file_options *options, const char *path,
                       bl_file *file) {
    const bl_layout *layout = cli_read_layout(call, options);
    BL_TRY(layout);
    *file = (bl_file){.name = path,
                      .path = path,
                      .format = bl_format_choose(options->format, call->error),
                      .layout = layout,
                      .length = options->length ? (uint32_t)options->length : layout->root->size};
    BL_TRY(file->format);
    if (file->length >= layout->root->size) return true;
    bl_fail(call->error, BL_RC_CANNOT_START, "--length %u is less than the %u bytes of layout \"%s\"",
            file->length, layout->root->size, layout->path);
    return bl_fail_hint(call->error, "\"bline layout\" shows the size of each field.");
}
