#include "datagen/records.h"

#include "datagen/fill.h"
#include "datagen/recipe.h"
#include "datagen/sequence.h"
#include "datagen/spoil.h"
#include "datagen/spread.h"
#include "datagen/types.h"

enum { PIECE_BYTES = 512 << 10, ATTEMPTS = 1000, ATTEMPTS_FOR_A_TYPE = 8, SUBKEYS = 1 << 20 };

/* Each use of chance has a seed of its own, so that one option does not change what another decides. */
enum { FOR_VALUES, FOR_GIVEN_VALUES, FOR_KEYS, FOR_SUBKEYS, FOR_SHUFFLE, FOR_BAD_RECORDS, SEEDS };

typedef struct {
    bl_records_options options;
    uint64_t seeds[SEEDS], piece_records;
    bl_recipe *recipes;                /* One for each type, or just one. */
    const bl_sequence *keys, *subkeys; /* Either may be NULL. */
    bl_spread spread;
    bl_spoiler spoiler;
} records_plan;

/* Making */

static void put_key(const records_plan *plan, uint64_t index, uint8_t *record) {
    const bl_key_run run = bl_spread_find(&plan->spread, index);
    bl_sequence_put(plan->keys, run.key, record);
    if (!plan->subkeys) return;
    bl_random random = {plan->seeds[FOR_SUBKEYS] + index};
    bl_sequence_put(
        plan->subkeys,
        bl_random_in_share(&random, bl_sequence_count(plan->subkeys), index - run.first_record, run.records),
        record);
}

static bool is_bad(const records_plan *plan, uint64_t index) {
    const bl_records_options *options = &plan->options;
    return options->bad_records > 0 &&
           bl_permute(index, options->records, plan->seeds[FOR_BAD_RECORDS]) < options->bad_records;
}

static bool fail_type(const bl_shape *shape, size_t type, bl_error *error) {
    bl_fail(error, BL_RC_CANNOT_START, "cannot make a record of type \"%s\"",
            shape->types.items[type].view->name);
    return bl_fail_hint(error,
                        "Its condition must be able to hold while those before it do not. If it tests "
                        "a key or a field with given values, give that field values that suit the types.");
}

/* The key and the given values are the same at every attempt, so where they decide the type, they prevail. */
static bool attempt(const records_plan *plan, uint64_t index, size_t type, bl_random *random, uint8_t *record,
                    bl_error *error) {
    const bl_file *file = plan->options.file;
    const bl_shape *shape = &file->shape;
    const bl_recipe *recipe = &plan->recipes[type];
    const bool has_types = shape->types.count > 0;
    bl_random for_given = bl_random_start(plan->seeds[FOR_GIVEN_VALUES], index);
    memcpy(record, recipe->blank, file->stride);
    BL_TRY(bl_recipe_fill(recipe, BL_STAGE_FREE, random, record, error));
    if (has_types) bl_steer_to_type(shape, type, random, record);
    BL_TRY(bl_recipe_fill(recipe, BL_STAGE_GIVEN, &for_given, record, error));
    if (plan->keys) put_key(plan, index, record);
    BL_TRY(bl_recipe_fill(recipe, BL_STAGE_VARYING, random, record, error));
    if (has_types) {
        BL_TRY(bl_shape_form(shape, record) == &shape->forms[type] || fail_type(shape, type, error));
        BL_TRY(bl_recipe_verify(recipe, record, error));
    }
    return !is_bad(plan, index) || bl_spoil(&plan->spoiler, random, record, error);
}

static bool make_record(const records_plan *plan, uint64_t index, uint8_t *record, bl_error *error) {
    const bl_shape *shape = &plan->options.file->shape;
    bl_random random = bl_random_start(plan->seeds[FOR_VALUES], index);
    size_t type = bl_random_below(&random, shape->types.count);
    for (size_t tried = 1; tried <= ATTEMPTS; tried++) {
        if (attempt(plan, index, type, &random, record, error)) return true;
        if (tried % ATTEMPTS_FOR_A_TYPE != 0) continue;
        const size_t found = (size_t)(bl_shape_form(shape, record) - shape->forms);
        const bool is_other = found != type && found < shape->types.count;
        type = is_other ? found : bl_random_below(&random, shape->types.count);
    }
    error->code = BL_RC_CANNOT_START;
    return false;
}

static bool fill_piece(const void *context, uint64_t piece, bl_stretch *stretch, bl_error *error) {
    const records_plan *plan = context;
    const bl_records_options *options = &plan->options;
    const uint64_t first = piece * plan->piece_records;
    for (uint64_t place = first; place < BL_MIN(first + plan->piece_records, options->records); place++) {
        const uint64_t index =
            options->is_shuffled ? bl_permute(place, options->records, plan->seeds[FOR_SHUFFLE]) : place;
        uint8_t *record = bl_stretch_next(stretch);
        BL_TRY(!stretch->has_failed && make_record(plan, index, record, error));
    }
    return true;
}

/* Planning */

static bool verify_key(bl_arena *arena, const bl_file *file, bl_error *error) {
    BL_EACH (part, file->key) {
        const bl_field *field = part->field;
        for (const bl_key_part *earlier = file->key.items; earlier < part; earlier++) {
            const bl_field *other = earlier->field;
            if (field->offset < other->offset + other->size && other->offset < field->offset + field->size)
                return bl_fail(error, BL_RC_CANNOT_START, "key fields \"%s\" and \"%s\" overlap", other->name,
                               field->name);
        }
    }
    const bl_key_spec spec = {file->name, &file->layout->convention, file->key};
    return bl_keys_make(arena, NULL, &spec, 1, &(bl_key){0}, error);
}

static bool plan_keys(bl_arena *arena, records_plan *plan, bl_error *error) {
    const bl_records_options *options = &plan->options;
    const bl_file *file = options->file;
    BL_TRY(verify_key(arena, file, error));
    const bl_key_parts key = {file->key.items, file->key.count - options->subkey_parts};
    const bl_key_parts subkey = {key.items + key.count, options->subkey_parts};
    plan->spread =
        bl_spread_plan(arena, options->records, options->keys, options->skew, plan->seeds[FOR_KEYS]);
    plan->keys = bl_sequence_plan(arena, &file->shape, options->given, key, options->keys, options->keys);
    if (subkey.count > 0)
        plan->subkeys = bl_sequence_plan(arena, &file->shape, options->given, subkey, 1, SUBKEYS);
    if (bl_sequence_count(plan->keys) == options->keys) return true;
    bl_error_set(error, BL_RC_CANNOT_START, "the key is too short for %s %s", BL_GROUPED(options->keys),
                 options->keys == options->records ? "records" : "different values");
    bl_error_detail(error, "Only %s different keys can be made for it.",
                    BL_GROUPED(bl_sequence_count(plan->keys)));
    return bl_fail_hint(error, "Ask for fewer with --keys, or add a field to the key.");
}

bool bl_records_generate(bl_arena *arena, const bl_records_options *options, uint64_t *keys_used,
                         bl_error *error) {
    const bl_file *file = options->file;
    const bl_shape *shape = &file->shape;
    records_plan plan = {*options, .piece_records = PIECE_BYTES / file->stride + 1};
    for (size_t use = 0; use < SEEDS; use++)
        plan.seeds[use] = bl_random_start(options->seed, use).state;
    plan.recipes = BL_NEW_ARRAY(arena, bl_recipe, shape->types.count + 1);
    for (size_t i = 0; i < BL_MAX(shape->types.count, 1); i++)
        plan.recipes[i] = bl_recipe_make(arena, shape, shape->forms[i].view, options->given, file->stride);
    if (file->key.count > 0) BL_TRY(plan_keys(arena, &plan, error));
    if (options->bad_records > 0) plan.spoiler = bl_spoiler_make(arena, shape, file->key);
    *keys_used = plan.spread.keys_used;

    const uint64_t pieces = (options->records + plan.piece_records - 1) / plan.piece_records;
    return bl_fill(&(bl_filling){{{file, options->records}}, 1, options->threads, pieces, &plan, fill_piece},
                   error);
}
