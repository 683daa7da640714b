#include "cli/recovery.h"

#include "cli/print.h"
#include "engine/io/path.h"
#include "merge/publish.h"

bool cli_recover_file(const cli_call *call, const char *path) {
    const char *resolved = bl_path_identify(call->arena, path).resolved;
    return bl_publish_recover(call->arena, (bl_paths){&resolved, 1}, cli_print_note, NULL, call->error);
}
