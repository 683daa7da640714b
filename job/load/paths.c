/* Where a job writes. No output may land on another, nor on anything that running the job again would need.
 */
#include <ctype.h>

#include "job/load/loader.h"

static const char *temporary_name(bl_arena *arena, const bl_job *job, const bl_file *file) {
    char *name = bl_arena_printf(arena, ".%.100s.%s.tmp", job->name, file->name);
    for (char *c = name; *c; c++)
        if (!isalnum((unsigned char)*c) && *c != '.' && *c != '-') *c = '_';
    return name;
}

/* Beside a real output there is the right to write, and usually the room. */
static void place_temporaries(bl_loader *loader) {
    const char *neighbour = loader->job->path;
    BL_EACH (use, loader->uses) {
        if (use->access == BL_USE_READ || use->file->is_temporary) continue;
        neighbour = use->file->path;
        break;
    }
    BL_EACH (file, loader->files)
        if ((*file)->is_temporary)
            (*file)->path =
                bl_path_beside(loader->arena, neighbour, temporary_name(loader->arena, loader->job, *file));
}

static bl_job_path *add_path(bl_loader *loader, const char *path, const char *purpose) {
    bl_job *job = loader->job;
    BL_PUSH(loader->arena, job->paths, (bl_job_path){bl_path_identify(loader->arena, path), purpose});
    return &job->paths.items[job->paths.count - 1];
}

static bool add_output(bl_loader *loader, const bl_file_use *use, const char *path, const char *what) {
    const bl_job_path *other = bl_job_find_path(loader->job, bl_path_identify(loader->arena, path));
    const char *step = loader->steps.items[use->step].name;
    if (other) {
        bl_fail_at(loader->error, use->position, "%s would overwrite %s", what, other->purpose);
        bl_error_detail(loader->error, "Step \"%s\" writes \"%s\", which is \"%s\".", step, path,
                        other->identity.resolved);
        return bl_fail_hint(loader->error,
                            "Give each output a path of its own, that no step has read before.");
    }
    const bl_job_path *added =
        add_path(loader, path, bl_arena_printf(loader->arena, "%s of step \"%s\"", what, step));
    if (!added->identity.exists || added->identity.is_regular) return true;
    bl_fail_at(loader->error, use->position, "%s would replace \"%s\", which is not a regular file", what,
               path);
    return bl_fail_hint(loader->error,
                        "Name a file. To discard an output, give it \"temporary: true\" and no path.");
}

static bool add_outputs(bl_loader *loader, const bl_file_use *use) {
    const bl_file *file = use->file;
    BL_TRY(add_output(loader, use, file->path, bl_arena_printf(loader->arena, "output \"%s\"", file->name)));
    return use->access != BL_USE_REJECTS ||
           add_output(loader, use, bl_arena_printf(loader->arena, "%s.csv", file->path),
                      bl_arena_printf(loader->arena, "the reasons for \"%s\"", file->name));
}

static bool add_input(bl_loader *loader, const bl_file_use *use) {
    const bl_file *file = use->file;
    if (file->is_temporary && !bl_job_find_path(loader->job, bl_path_identify(loader->arena, file->path))) {
        bl_fail_at(loader->error, use->position, "no earlier step writes temporary file \"%s\"", file->name);
        return bl_fail_hint(loader->error, "Steps run in the order in which they are listed.");
    }
    add_path(loader, file->path,
             bl_arena_printf(loader->arena, "input \"%s\" of step \"%s\"", file->name,
                             loader->steps.items[use->step].name));
    return true;
}

bool bl_load_check_paths(bl_loader *loader) {
    place_temporaries(loader);
    add_path(loader, loader->job->path, "the job file");
    BL_EACH (file, loader->files)
        add_path(loader, (*file)->layout->path,
                 bl_arena_printf(loader->arena, "the copybook of file \"%s\"", (*file)->name));
    for (size_t step = 0; step < loader->steps.count; step++) {
        BL_EACH (use, loader->uses)
            if (use->step == step && use->access == BL_USE_READ) BL_TRY(add_input(loader, use));
        BL_EACH (use, loader->uses)
            if (use->step == step && use->access != BL_USE_READ) BL_TRY(add_outputs(loader, use));
    }
    /* For those that no step uses. */
    BL_EACH (file, loader->files)
        add_path(loader, (*file)->path, bl_arena_printf(loader->arena, "file \"%s\"", (*file)->name));
    return true;
}
