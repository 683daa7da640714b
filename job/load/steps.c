/* The "steps" section. */
#include <string.h>
#include <strings.h>

#include "engine/base/suggest.h"
#include "job/load/loader.h"

/* How one kind of step is written. */
typedef struct bl_step_syntax {
    const char *name;
    const char *const *step_keys; /* Those that it adds to the step, beside its name. */
    const char *const *body_keys; /* Those under its name. */
    bool (*read)(bl_loader *loader, const bl_yaml *step, const bl_yaml *body, bl_step_draft *draft);
    const bl_step *(*plan)(bl_arena *arena, const void *spec, bl_error *error);
} bl_step_syntax;

/* The files of a step */

static bool use_file(bl_loader *loader, const bl_yaml *node, bl_file_access access, const bl_file **file) {
    const char *name = NULL;
    BL_TRY(bl_load_text(loader, node, "the name of a file", &name));
    bl_file_use use = {.access = access, .step = loader->steps.count, .position = node->position};
    BL_EACH (candidate, loader->files)
        if (strcasecmp((*candidate)->name, name) == 0) use.file = *candidate;
    if (!use.file) {
        bl_suggestion suggestion = {.wanted = name};
        BL_EACH (candidate, loader->files)
            bl_suggest_offer(&suggestion, (*candidate)->name);
        bl_fail_at(loader->error, node->position, "unknown file \"%s\"", name);
        bl_error_detail(loader->error, "A step names the entries under \"files\".");
        return bl_suggest_hint(&suggestion, loader->error);
    }
    BL_EACH (other, loader->uses) {
        if (other->step != use.step || other->file != use.file) continue;
        if (other->access == BL_USE_MASTER && access == BL_USE_NEW_MASTER) continue;
        bl_fail_at(loader->error, node->position, "file \"%s\" is used twice in this step", name);
        return bl_fail_hint(loader->error, "Declare a second file with \"like: %s\" and a path.", name);
    }
    BL_PUSH(loader->arena, loader->uses, use);
    *file = use.file;
    return true;
}

static bool use_files(bl_loader *loader, const bl_yaml *node, bl_file_access access, bl_files *files) {
    const bl_yaml_entries names = bl_yaml_items(loader->arena, node);
    BL_EACH (name, names) {
        const bl_file *file = NULL;
        BL_TRY(use_file(loader, name->value, access, &file));
        BL_PUSH(loader->arena, *files, file);
    }
    return true;
}

static bool read_collation(bl_loader *loader, const bl_yaml *node, const bl_encoding **collation) {
    const char *name = NULL;
    if (!node) return true;
    BL_TRY(bl_load_text(loader, node, "\"collation\"", &name));
    *collation = bl_collation_open(loader->arena, name, loader->error);
    return *collation || bl_load_blame(loader, node->position);
}

/* update */

static const char *const update_step_keys[] = {
    "on-transaction", "on-master", "on-reject", /* In the order of bl_rule_block. */
    "working",        "totals",    "checks",    "outputs", "lookups", "collation", NULL};
static const char *const update_body_keys[] = {"master",  "transactions", "output", "rejects",
                                               "outputs", "lookups",      NULL};

static bool read_update_files(bl_loader *loader, const bl_yaml *step, const bl_yaml *body,
                              bl_update_spec *spec) {
    const bl_yaml *master = bl_yaml_require(body, "master", "\"update\"", loader->error);
    BL_TRY(master && use_file(loader, master, BL_USE_MASTER, &spec->master));
    BL_TRY(use_files(loader, bl_yaml_get(body, "transactions"), BL_USE_READ, &spec->transactions));
    const bl_yaml *output = bl_yaml_require(body, "output", "\"update\"", loader->error);
    BL_TRY(output && use_file(loader, output, BL_USE_NEW_MASTER, &spec->output));
    const bl_yaml *rejects = bl_yaml_get(body, "rejects");
    BL_TRY(!rejects || use_file(loader, rejects, BL_USE_REJECTS, &spec->rejects));
    const bl_yaml *const places[] = {body, step};
    for (size_t i = 0; i < BL_COUNT(places); i++) {
        BL_TRY(use_files(loader, bl_yaml_get(places[i], "outputs"), BL_USE_WRITE, &spec->outputs));
        BL_TRY(use_files(loader, bl_yaml_get(places[i], "lookups"), BL_USE_READ, &spec->lookups));
    }
    return true;
}

static bool read_update(bl_loader *loader, const bl_yaml *step, const bl_yaml *body, bl_step_draft *draft) {
    bl_update_spec *spec = BL_NEW(loader->arena, bl_update_spec);
    *spec = (bl_update_spec){draft->name, draft->settings.position, .parameters = loader->job->parameters};
    draft->spec = spec;
    BL_TRY(read_update_files(loader, step, body, spec));
    BL_TRY(read_collation(loader, bl_yaml_get(step, "collation"), &spec->collation));
    BL_TRY(bl_load_cobol(loader, bl_yaml_get(step, "working"), "\"working\"", &spec->working));
    for (size_t block = 0; block < BL_RULE_BLOCKS; block++) {
        const char *key = update_step_keys[block];
        BL_TRY(bl_load_cobol(loader, bl_yaml_get(step, key), bl_arena_printf(loader->arena, "\"%s\"", key),
                             &spec->rules[block]));
    }

    const bl_yaml_entries totals = bl_yaml_items(loader->arena, bl_yaml_get(step, "totals"));
    BL_EACH (total, totals) {
        const char *name = NULL;
        BL_TRY(bl_load_text(loader, total->value, "the name of a total", &name));
        BL_PUSH(loader->arena, spec->totals, (bl_source){name, strlen(name), total->value->position});
    }
    const bl_yaml_entries checks = bl_yaml_items(loader->arena, bl_yaml_get(step, "checks"));
    BL_EACH (check, checks) {
        bl_source source = {0};
        BL_TRY(bl_load_cobol(loader, check->value, "a check", &source));
        BL_PUSH(loader->arena, spec->checks, source);
    }
    return true;
}

static const bl_step *plan_update(bl_arena *arena, const void *spec, bl_error *error) {
    return bl_update_plan(arena, spec, error);
}

/* Every step */

/* A kind with only a name is not in this version. */
static const bl_step_syntax kinds[] = {
    {"update", update_step_keys, update_body_keys, read_update, plan_update},
    {"transform"},
    {"match"},
    {"summarize"},
    {"report"},
    {"sort"},
    {"merge"},
    {"program"},
    {"load"},
};

static const char *const common_keys[] = {"name", "reject-limit", "checkpoint-every", "once-per", NULL};
static const char *const unsupported_keys[] = {"arithmetic", NULL};

static void add_names(bl_arena *arena, bl_names *names, const char *const *more) {
    for (; *more; more++)
        BL_PUSH(arena, *names, *more);
}

/* The keys of a step of this kind or, with NULL, of any kind. The list ends with NULL. */
static const char *const *step_keys(bl_arena *arena, const bl_step_syntax *only) {
    bl_names keys = {0};
    add_names(arena, &keys, common_keys);
    for (const bl_step_syntax *kind = kinds; kind < kinds + BL_COUNT(kinds); kind++) {
        if (!kind->read || (only && kind != only)) continue;
        BL_PUSH(arena, keys, kind->name);
        add_names(arena, &keys, kind->step_keys);
    }
    BL_PUSH(arena, keys, NULL);
    return keys.items;
}

static bool find_kind(bl_loader *loader, const bl_yaml *step, const bl_step_syntax **found) {
    bl_suggestion available = {.wanted = ""};
    for (const bl_step_syntax *kind = kinds; kind < kinds + BL_COUNT(kinds); kind++)
        if (kind->read) bl_suggest_offer(&available, kind->name);
    for (const bl_step_syntax *kind = kinds; kind < kinds + BL_COUNT(kinds); kind++) {
        const bl_yaml_entry *entry = bl_yaml_find(step, kind->name);
        if (!entry) continue;
        if (!kind->read) {
            bl_fail_at(loader->error, entry->key->position, "\"%s\" steps are not in this version",
                       kind->name);
            return bl_suggest_hint(&available, loader->error);
        }
        if (!*found) *found = kind; /* A second kind is then an unknown key. */
    }
    if (*found) return true;
    BL_TRY(bl_yaml_expect_keys(step, "this step", step_keys(loader->arena, NULL), unsupported_keys,
                               loader->error));
    bl_fail_at(loader->error, step->position, "this step does not say what kind it is");
    return bl_suggest_hint(&available, loader->error);
}

/* Wrong indentation moves a key one level up or down, where the nearest name would be no help. */
static bool check_level(bl_loader *loader, const bl_yaml *map, const char *const *keys,
                        const char *const *other_keys, const char *where, const char *kind) {
    if (map->kind != BL_YAML_MAP) return true;
    BL_EACH (entry, map->entries) {
        const bl_yaml *key = entry->key;
        if (bl_yaml_is_among(key->text, keys) || !bl_yaml_is_among(key->text, other_keys)) continue;
        bl_fail_at(loader->error, key->position, "\"%s\" belongs %s \"%s\"", key->text, where, kind);
        return bl_fail_hint(loader->error, "Check its indentation.");
    }
    return true;
}

static bool check_keys(bl_loader *loader, const bl_yaml *step, const bl_step_syntax *kind) {
    const char *const *keys = step_keys(loader->arena, kind);
    const bl_yaml *body = bl_yaml_find(step, kind->name)->value;
    return check_level(loader, step, keys, kind->body_keys, "under", kind->name) &&
           check_level(loader, body, kind->body_keys, keys, "beside, not under,", kind->name) &&
           bl_yaml_expect_keys(step, "this step", keys, unsupported_keys, loader->error) &&
           bl_yaml_expect_keys(body, bl_arena_printf(loader->arena, "\"%s\"", kind->name), kind->body_keys,
                               NULL, loader->error);
}

static bool read_name(bl_loader *loader, const bl_yaml *step, const char **name) {
    const bl_yaml *node = bl_yaml_require(step, "name", "this step", loader->error);
    BL_TRY(node && bl_load_text(loader, node, "\"name\"", name));
    BL_EACH (other, loader->steps) {
        if (strcasecmp(other->name, *name) != 0) continue;
        bl_fail_at(loader->error, node->position, "there is already a step \"%s\", in line %u", other->name,
                   other->settings.position.line);
        return bl_fail_hint(loader->error, "Give each step its own name; case does not tell them apart.");
    }
    return true;
}

static bool read_checkpoint_records(bl_loader *loader, const bl_yaml *node, uint64_t *records) {
    const char *text = NULL;
    bl_decimal count;
    if (!node) return true;
    BL_TRY(bl_load_text(loader, node, "\"checkpoint-every\"", &text));
    if (!bl_decimal_parse(text, &count) || count.scale != 0 || count.units < 1 ||
        count.units > INT64_MAX / 2) {
        bl_fail_at(loader->error, node->position, "\"%s\" is not a count of records", text);
        return bl_fail_hint(loader->error,
                            "Write digits only, such as 100000. Leave it out for checkpoints by time.");
    }
    *records = (uint64_t)count.units;
    return true;
}

static bool read_period(bl_loader *loader, const bl_yaml *node, bl_period *period) {
    static const char *const periods[] = {"day", "month"};
    const char *text = NULL;
    size_t index = 0;
    if (!node) return true;
    BL_TRY(bl_load_text(loader, node, "\"once-per\"", &text));
    if (!bl_choose("period", text, periods, BL_COUNT(periods), &index, loader->error))
        return bl_load_blame(loader, node->position);
    *period = index == 0 ? BL_DAY : BL_MONTH;
    return true;
}

static bool read_step(bl_loader *loader, const bl_yaml *step) {
    bl_step_draft draft = {.settings.position = step->position};
    BL_TRY(bl_yaml_expect(step, BL_YAML_MAP, "a step", loader->error));
    BL_TRY(find_kind(loader, step, &draft.syntax) && check_keys(loader, step, draft.syntax));
    BL_TRY(read_name(loader, step, &draft.name));
    BL_TRY(draft.syntax->read(loader, step, bl_yaml_get(step, draft.syntax->name), &draft));
    BL_TRY(bl_load_limits(loader, bl_yaml_get(step, "reject-limit"), &draft.settings.reject_limit));
    BL_TRY(read_checkpoint_records(loader, bl_yaml_get(step, "checkpoint-every"),
                                   &draft.settings.checkpoint_records));
    BL_TRY(read_period(loader, bl_yaml_get(step, "once-per"), &draft.settings.once_per));
    BL_PUSH(loader->arena, loader->steps, draft);
    return true;
}

bool bl_load_steps(bl_loader *loader, const bl_yaml *section) {
    BL_TRY(bl_yaml_expect(section, BL_YAML_LIST, "\"steps\"", loader->error));
    if (section->entries.count == 0)
        return bl_fail_at(loader->error, section->position, "the job has no steps");
    BL_EACH (entry, section->entries)
        BL_TRY(read_step(loader, entry->value));
    return true;
}

bool bl_load_plan_steps(bl_loader *loader) {
    BL_EACH (draft, loader->steps) {
        draft->settings.step = draft->syntax->plan(loader->arena, draft->spec, loader->error);
        if (!draft->settings.step) return bl_load_blame(loader, draft->settings.position);
        BL_PUSH(loader->arena, loader->job->steps, draft->settings);
    }
    return true;
}
