#include "datagen/fill.h"

#include <libgen.h>
#include <sys/statvfs.h>

#include "merge/sink.h"
#include "partition/conveyor.h"

enum { BATCH_BYTES = 128 << 10 }; /* Records are encoded while they are in the cache. */

typedef struct {
    const bl_filling *filling;
    bl_encoder encoders[BL_FILLED_FILES_MAX];
    bl_sink *sinks[BL_FILLED_FILES_MAX];
    bool is_complete;
} filler;

/* Stretches */

static bl_buffer *ready_bytes(bl_stretch *stretch) {
    return stretch->encoder->file->is_plain ? &stretch->records : &stretch->frames;
}

static void encode(bl_stretch *stretch) {
    const bl_file *file = stretch->encoder->file;
    if (file->is_plain) return;
    const size_t count = stretch->records.size / file->stride;
    if (stretch->sink && !stretch->has_failed)
        stretch->has_failed = bl_encode(stretch->encoder, stretch->records.bytes, count, &stretch->frames,
                                        stretch->error) < count;
    stretch->records.size = 0;
}

static void pass_on(bl_stretch *stretch) {
    bl_buffer *ready = ready_bytes(stretch);
    if (stretch->sink && !stretch->has_failed && ready->size > 0)
        stretch->has_failed = !bl_sink_pass(stretch->sink, ready->bytes, ready->size, stretch->error);
    ready->size = 0;
}

uint8_t *bl_stretch_next(bl_stretch *stretch) {
    if (stretch->records.size >= BATCH_BYTES) {
        encode(stretch);
        if (stretch->has_turn) pass_on(stretch);
    }
    return bl_buffer_extend(&stretch->records, stretch->encoder->file->stride);
}

/* The conveyor. A worker is a stretch for each file. */

static bool apply(const filler *f, bl_stretch *stretches, void (*action)(bl_stretch *stretch)) {
    for (size_t i = 0; i < f->filling->file_count; i++) {
        action(&stretches[i]);
        BL_TRY(!stretches[i].has_failed);
    }
    return true;
}

static bool fill_piece(const filler *f, bl_stretch *stretches, uint64_t piece, bool has_turn,
                       bl_error *error) {
    const bl_filling *filling = f->filling;
    for (size_t i = 0; i < filling->file_count; i++)
        stretches[i] = (bl_stretch){&f->encoders[i],     f->sinks[i], stretches[i].records,
                                    stretches[i].frames, has_turn,    .error = error};
    return filling->fill(filling->plan, piece, stretches, error) && apply(f, stretches, encode);
}

static bool waits_for_turn(const filler *f, uint64_t piece) {
    return f->filling->is_long && f->filling->is_long(f->filling->plan, piece);
}

static bool make(void *job, void *worker, uint64_t piece, bl_error *error) {
    return waits_for_turn(job, piece) || fill_piece(job, worker, piece, false, error);
}

static bool pass(void *job, void *worker, uint64_t piece, bl_error *error) {
    filler *f = job;
    BL_TRY(!waits_for_turn(f, piece) || fill_piece(f, worker, piece, true, error));
    BL_TRY(apply(f, worker, pass_on));
    f->is_complete = piece + 1 == f->filling->pieces;
    return true;
}

static void push(void *job, void *worker) {
    const filler *f = job;
    (void)worker;
    for (size_t i = 0; i < f->filling->file_count; i++)
        if (f->sinks[i]) bl_sink_push(f->sinks[i]);
}

static void close_worker(void *worker) {
    bl_stretch *stretches = worker;
    for (size_t i = 0; i < BL_FILLED_FILES_MAX; i++) {
        bl_buffer_free(&stretches[i].records);
        bl_buffer_free(&stretches[i].frames);
    }
}

/* Files */

/* 0 unless it is known beforehand, and goes to a disk. */
static uint64_t disk_bytes(const bl_filled_file *filled) {
    const bl_file *file = filled->file;
    struct stat status;
    const bool is_stream =
        strcmp(file->path, "-") == 0 || (stat(file->path, &status) == 0 && !S_ISREG(status.st_mode));
    return is_stream || file->format->split || file->compression ? 0 : filled->records * file->length;
}

/* Asks first, since a write that fails has filled the disk on its way. The folder may be yet to be made. */
static bool verify_room(const char *path, uint64_t size_bytes, bl_error *error) {
    bl_arena arena = {0};
    struct statvfs disk = {0};
    char *folder = dirname(bl_arena_text(&arena, path));
    while (statvfs(folder, &disk) != 0 && strlen(folder) > 1)
        folder = dirname(folder);
    bl_arena_free(&arena);
    if (disk.f_blocks == 0 || size_bytes <= disk.f_bavail * disk.f_frsize) return true;
    bl_error_set(error, BL_RC_CANNOT_START, "no room for \"%s\"", path);
    bl_error_detail(error, "It needs %s bytes and the disk has %s free.", BL_GROUPED(size_bytes),
                    BL_GROUPED(disk.f_bavail * disk.f_frsize));
    return bl_fail_hint(error, "Ask for fewer records, or choose another disk.");
}

static bool open_file(filler *f, size_t index, bl_error *error) {
    const bl_filled_file *filled = &f->filling->files[index];
    const bl_file *file = filled->file;
    f->encoders[index] = bl_encoder_make(file, NULL);
    if (!file->path) return true;
    const uint64_t size_bytes = disk_bytes(filled);
    BL_TRY(verify_room(file->path, size_bytes, error));
    BL_TRY(f->sinks[index] = bl_sink_open(file, (bl_sink_options){.expected_bytes = size_bytes}, error));
    if (!file->format->heading) return true;
    bl_buffer heading = {0};
    file->format->heading(&f->encoders[index], &heading);
    const bool ok = bl_sink_append(f->sinks[index], heading.bytes, heading.size, error);
    bl_buffer_free(&heading);
    return ok;
}

static bool write_files(filler *f, bl_error *error) {
    const bl_filling *filling = f->filling;
    bl_sink *opened[BL_FILLED_FILES_MAX];
    size_t count = 0;
    for (size_t i = 0; i < filling->file_count; i++) {
        BL_TRY(open_file(f, i, error));
        if (f->sinks[i]) opened[count++] = f->sinks[i];
    }
    const bl_conveyor conveyor = {f,
                                  filling->pieces,
                                  filling->threads,
                                  .worker_bytes = sizeof(bl_stretch[BL_FILLED_FILES_MAX]),
                                  make,
                                  pass,
                                  push,
                                  close_worker};
    BL_TRY(bl_conveyor_run(&conveyor, error));
    return f->is_complete ? bl_sinks_publish(opened, count, error)
                          : bl_fail(error, BL_RC_CLEAN, "the reader has left");
}

bool bl_fill(const bl_filling *filling, bl_error *error) {
    filler f = {filling, .is_complete = filling->pieces == 0};
    const bool ok = write_files(&f, error);
    for (size_t i = 0; i < filling->file_count; i++)
        bl_sink_close(f.sinks[i]);
    return ok;
}
