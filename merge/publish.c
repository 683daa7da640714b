#include "merge/publish.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "engine/base/time.h"
#include "engine/io/disk.h"
#include "engine/io/path.h"
#include "partition/document.h"

static const bl_document_kind INTENT = {"intent", 1, .is_shared = true};
static const double PATIENCE_SECONDS = 10; /* For a live run to finish its renames. */

static const char *intent_path(bl_arena *arena, const char *path) {
    return bl_path_companion(arena, path, "intent");
}

static bool sync_folders(bl_arena *arena, const bl_publication *publication, bl_error *error) {
    bl_paths paths = {0};
    BL_EACH (replacement, publication->replacements)
        BL_PUSH(arena, paths, replacement->to);
    return !publication->is_durable || bl_disk_sync_folders(paths, error);
}

/* A copy that comes back after a power loss finds its work done, so this needs no sync. */
static bool remove_intents(bl_arena *arena, const bl_publication *publication, bl_error *error) {
    BL_EACH (replacement, publication->replacements)
        BL_TRY(bl_disk_remove(intent_path(arena, replacement->to), error));
    return true;
}

static bool complete(bl_arena *arena, const bl_publication *publication, bl_error *error) {
    BL_EACH (replacement, publication->replacements)
        if (!replacement->is_done && rename(replacement->from, replacement->to) != 0)
            return bl_fail_system(error, BL_RC_FAILED, errno, "replace", replacement->to);
    BL_EACH (path, publication->removals)
        BL_TRY(bl_disk_remove(*path, error));
    return sync_folders(arena, publication, error) && remove_intents(arena, publication, error); /* P3 */
}

/* Paths are relative to the record, so that it still holds when its folder is moved or copied. */
static json_t *intent_json(bl_arena *arena, const bl_publication *publication, const char *path) {
    json_t *replacements = json_array(), *removals = json_array();
    BL_EACH (replacement, publication->replacements)
        json_array_append_new(replacements,
                              BL_PACK("{so so so}", "from",
                                      bl_json_exact(bl_path_relative(arena, path, replacement->from)), "to",
                                      bl_json_exact(bl_path_relative(arena, path, replacement->to)),
                                      "checksum", bl_json_checksum(replacement->checksum)));
    BL_EACH (removal, publication->removals)
        json_array_append_new(removals, bl_json_exact(bl_path_relative(arena, path, *removal)));
    return BL_PACK("{so so}", "replace", replacements, "remove", removals);
}

/* A copy that a run left when it was cut off must stay, but may never have reached the disk. */
static bool save_intent(bl_arena *arena, const bl_publication *publication, const char *path,
                        bl_error *error) {
    bl_document_state state = BL_DOCUMENT_MISSING;
    json_t *found = NULL;
    BL_TRY(bl_document_read(path, INTENT, &state, &found, error));
    json_t *body = intent_json(arena, publication, path);
    const bool ok = json_equal(found, body)
                        ? !publication->is_durable || bl_disk_sync_file(path, error)
                        : bl_document_write(path, INTENT, body, publication->is_durable, error);
    json_decref(found);
    json_decref(body);
    return ok;
}

static bool commit(bl_arena *arena, const bl_publication *publication, bl_error *error) {
    BL_EACH (replacement, publication->replacements)
        BL_TRY(save_intent(arena, publication, intent_path(arena, replacement->to), error));
    return sync_folders(arena, publication, error); /* P2 */
}

bool bl_publish(bl_arena *arena, bl_publication *publication, bl_error *error) {
    publication->is_committed = commit(arena, publication, error);
    if (!publication->is_committed) {
        remove_intents(arena, publication, &(bl_error){0});
        return false;
    }
    if (complete(arena, publication, error)) return true;
    bl_error_detail(
        error, "The outputs are whole and committed, and the next bline command on them puts them in place.");
    return false;
}

/* Recovery */

static const char *read_path(bl_arena *arena, const char *record_path, const json_t *json) {
    /* Only the folder is resolved, so that a link in the file's place is replaced, never followed. */
    const char *path = bl_path_beside(arena, record_path, bl_json_exact_value(arena, json));
    return bl_arena_printf(arena, "%s%s", bl_path_identify(arena, bl_path_folder(arena, path)).resolved,
                           strrchr(path, '/'));
}

/* A record that is missing or torn leaves the publication empty. */
static bool read_intent(bl_arena *arena, const char *path, bl_document_state *state,
                        bl_publication *publication, bl_error *error) {
    json_t *body = NULL;
    const json_t *item;
    size_t i;
    *publication = (bl_publication){.is_durable = true};
    BL_TRY(bl_document_read(path, INTENT, state, &body, error));
    json_array_foreach (json_object_get(body, "replace"), i, item)
        BL_PUSH(arena, publication->replacements,
                (bl_replacement){read_path(arena, path, json_object_get(item, "from")),
                                 read_path(arena, path, json_object_get(item, "to")),
                                 bl_json_checksum_value(json_object_get(item, "checksum"))});
    json_array_foreach (json_object_get(body, "remove"), i, item)
        BL_PUSH(arena, publication->removals, read_path(arena, path, item));
    json_decref(body);
    if (*state != BL_DOCUMENT_NEWER) return true;
    bl_fail(error, BL_RC_CANNOT_START, "a later version of bline left \"%s\" unfinished", path);
    return bl_fail_hint(error, "Run any command of that version on these files.");
}

static bool holds(const char *path, bl_checksum checksum, bool *is_there, bl_error *error) {
    bl_checksum found;
    BL_TRY(bl_disk_read(path, is_there, NULL, &found, error));
    *is_there &= bl_checksum_equal(found, checksum);
    return true;
}

/* Each new file must be waiting or in place. If one is neither, another run has had these files since, or the
 * record was written without syncing. */
static bool survey(bl_publication *publication, bool *can_complete, bl_error *error) {
    *can_complete = publication->replacements.count > 0;
    BL_EACH (replacement, publication->replacements) {
        bool is_waiting = false;
        BL_TRY(holds(replacement->from, replacement->checksum, &is_waiting, error));
        BL_TRY(is_waiting || holds(replacement->to, replacement->checksum, &replacement->is_done, error));
        *can_complete &= is_waiting || replacement->is_done;
    }
    return true;
}

typedef struct {
    bl_arena *arena;
    bl_note_taker *note;
    void *listener;
    bl_error *error;
} recovery;

static bool finish(const recovery *r, const char *path, bl_publication *publication) {
    bool can_complete = false, is_owed = false;
    BL_TRY(survey(publication, &can_complete, r->error));
    if (!can_complete) return bl_disk_remove(intent_path(r->arena, path), r->error);
    BL_EACH (replacement, publication->replacements)
        is_owed |= !replacement->is_done;
    /* The run that was cut off may not have come as far as P2. */
    BL_TRY((!is_owed || commit(r->arena, publication, r->error)) &&
           complete(r->arena, publication, r->error));
    if (is_owed)
        r->note(r->listener,
                bl_arena_printf(
                    r->arena,
                    "finished publishing \"%s\" and the files that go with it, for a run that was cut off",
                    path));
    return true;
}

static bool same_files(const bl_publication *a, const bl_publication *b) {
    for (size_t i = 0; i < a->replacements.count && a->replacements.count == b->replacements.count; i++)
        if (strcmp(a->replacements.items[i].to, b->replacements.items[i].to) != 0) return false;
    return a->replacements.count == b->replacements.count;
}

static bool recover(const recovery *r, const char *path) {
    const char *record_path = intent_path(r->arena, path);
    const double started = bl_seconds();
    for (;;) {
        bl_document_state state = BL_DOCUMENT_MISSING;
        bl_publication seen, publication;
        BL_TRY(read_intent(r->arena, record_path, &state, &seen, r->error));
        if (state == BL_DOCUMENT_MISSING) return true;
        bl_paths paths = {0};
        bl_locks locks = {0};
        BL_PUSH(r->arena, paths, path);
        BL_EACH (replacement, seen.replacements)
            if (access(bl_path_folder(r->arena, replacement->to), F_OK) == 0)
                BL_PUSH(r->arena, paths, replacement->to);
        if (!bl_locks_take(r->arena, &locks, paths, "finishing an interrupted publication", r->error)) {
            BL_TRY(locks.is_refused && bl_seconds() - started < PATIENCE_SECONDS);
            usleep(10 * 1000);
            continue;
        }
        /* It may have changed before the locks were taken. */
        const bool ok = read_intent(r->arena, record_path, &state, &publication, r->error) &&
                        (!same_files(&seen, &publication) || finish(r, path, &publication));
        bl_locks_release(&locks);
        BL_TRY(ok);
    }
}

bool bl_publish_recover(bl_arena *arena, bl_paths paths, bl_note_taker *note, void *listener,
                        bl_error *error) {
    const recovery r = {arena, note, listener, error};
    BL_EACH (path, paths)
        BL_TRY(recover(&r, *path));
    return true;
}

/* If there is no telling, recovery says why. */
static bool may_have_intent(bl_arena *arena, const char *path) {
    bool exists = false;
    return !bl_disk_read(intent_path(arena, path), &exists, NULL, &(bl_checksum){0}, &(bl_error){0}) ||
           exists;
}

bool bl_publish_claim(bl_arena *arena, bl_locks *locks, bl_paths paths, const char *holder, bool is_durable,
                      bl_note_taker *note, void *listener, bl_error *error) {
    BL_EACH (path, paths)
        BL_TRY(bl_disk_make_folders(*path, is_durable, error) && bl_disk_verify_replaceable(*path, error));
    for (;;) {
        BL_TRY(bl_locks_take(arena, locks, paths, holder, error));
        bool has_intent = false;
        BL_EACH (path, paths)
            has_intent |= may_have_intent(arena, *path);
        if (!has_intent) return true;
        bl_locks_release(locks);
        BL_TRY(bl_publish_recover(arena, paths, note, listener, error));
    }
}
