#include "job/stamp.h"

#include <string.h>
#include <strings.h>

enum {
    ENTRIES_MAX = 1000,
    RESULTS_MAX = 50,
    MONTH_BYTES = sizeof "YYYY-MM" - 1,
    DAY_BYTES = sizeof "YYYY-MM-DD" - 1
};

const bl_document_kind bl_stamp_kind = {"stamp", 1};

json_t *bl_stamp_new(void) {
    return BL_PACK("{ss s[] s[]}", "forgotten_through", "", "received", "undone");
}

static json_t *entries_of(const json_t *stamp) {
    return json_object_get(stamp, "received");
}

static const json_t *last_entry(const json_t *stamp) {
    return json_array_get(entries_of(stamp), json_array_size(entries_of(stamp)) - 1);
}

static json_t *undone_of(const json_t *stamp) {
    return json_object_get(stamp, "undone");
}

static bl_checksum checksum_of(const json_t *object, const char *key) {
    return bl_json_checksum_value(json_object_get(object, key));
}

static bool is_named(const json_t *entry, const char *key, const char *name) {
    return strcasecmp(bl_json_text_of(entry, key), name) == 0;
}

static bool is_same_period(const json_t *entry, const bl_posting *posting, size_t date_bytes) {
    return *posting->date && is_named(entry, "step", posting->planned->step->name) &&
           strncmp(bl_json_text_of(entry, "date"), posting->date, date_bytes) == 0;
}

static bool is_same_day(const json_t *entry, const bl_posting *posting) {
    return is_same_period(entry, posting, DAY_BYTES);
}

static bool is_same_month(const json_t *entry, const bl_posting *posting) {
    return posting->planned->once_per == BL_MONTH && is_same_period(entry, posting, MONTH_BYTES);
}

static bool is_forgotten(const json_t *stamp, const bl_posting *posting) {
    return *posting->date && strcmp(posting->date, bl_json_text_of(stamp, "forgotten_through")) <= 0;
}

/* How many of the entry's files have this content. */
static size_t count_files(const json_t *entry, bl_checksum content, bool by_size) {
    size_t i, count = 0;
    const json_t *file;
    json_array_foreach (json_object_get(entry, "transactions"), i, file) {
        const bl_checksum had = checksum_of(file, "records");
        count += by_size ? had.bytes == content.bytes : bl_checksum_equal(had, content);
    }
    return count;
}

static bool takes_transactions_from(const bl_step *step, const bl_file *file) {
    BL_EACH (input, step->rejectable)
        if (strcmp(step->streams.items[*input].file->path, file->path) == 0) return true;
    return false;
}

/* Two steps of one job may each have their use for one file. A copy of it under another name is a mistake. */
static bool is_sibling(const json_t *entry, const bl_posting *posting, const bl_file *file) {
    if (!is_named(entry, "job", posting->job->name) || !is_named(entry, "date", posting->date)) return false;
    BL_EACH (other, posting->job->steps)
        if (other != posting->planned && is_named(entry, "step", other->step->name))
            return takes_transactions_from(other->step, file);
    return false;
}

static const bl_file *find_repeated_file(const json_t *entry, const bl_posting *posting, bool by_size) {
    const bl_step *step = posting->planned->step;
    BL_EACH (input, step->rejectable) {
        const bl_file *file = step->streams.items[*input].file;
        const bool may_repeat =
            file->is_repeatable && !(*posting->date && is_named(entry, "date", posting->date));
        if (posting->inputs[*input].bytes > 0 && !may_repeat && !is_sibling(entry, posting, file) &&
            count_files(entry, posting->inputs[*input], by_size) > 0)
            return file;
    }
    return NULL;
}

static bool has_same_files(const json_t *entry, const bl_posting *posting) {
    const bl_count_list inputs = posting->planned->step->rejectable;
    BL_EACH (input, inputs) {
        size_t copies = 0;
        BL_EACH (other, inputs)
            copies += bl_checksum_equal(posting->inputs[*input], posting->inputs[*other]);
        if (count_files(entry, posting->inputs[*input], false) != copies) return false;
    }
    return json_array_size(json_object_get(entry, "transactions")) == inputs.count;
}

static bool would_repeat(const json_t *entry, const bl_posting *posting, bool by_size) {
    return is_same_day(entry, posting) || is_same_month(entry, posting) ||
           find_repeated_file(entry, posting, by_size);
}

bool bl_stamp_may_object(const json_t *stamp, const bl_posting *posting) {
    size_t i;
    const json_t *entry;
    json_array_foreach (entries_of(stamp), i, entry)
        if (would_repeat(entry, posting, true)) return true;
    json_array_foreach (undone_of(stamp), i, entry)
        if (would_repeat(entry, posting, true)) return true;
    return is_forgotten(stamp, posting);
}

bl_stamp_fit bl_stamp_align(json_t *stamp, bl_checksum master, bool is_mended) {
    json_t *entries = entries_of(stamp), *entry;
    const size_t count = json_array_size(entries);
    for (size_t kept = count + 1; kept-- > 0;) {
        const bool is_after =
            kept > 0 && bl_checksum_equal(checksum_of(json_array_get(entries, kept - 1), "after"), master);
        if (!is_after && !(kept < count &&
                           bl_checksum_equal(checksum_of(json_array_get(entries, kept), "before"), master)))
            continue;
        for (; (entry = json_array_get(entries, kept)); json_array_remove(entries, kept))
            if (*bl_json_text_of(entry, "date")) json_array_append(undone_of(stamp), entry);
        return kept == count ? BL_STAMP_AGREES : BL_STAMP_IS_AHEAD;
    }
    size_t i;
    bool is_put_back = false;
    json_array_foreach (undone_of(stamp), i, entry)
        is_put_back |= bl_checksum_equal(checksum_of(entry, "after"), master);
    if (is_mended && !is_put_back) return BL_STAMP_AGREES;
    /* It may be the later master that a backup replaced, put back again. */
    json_array_extend(entries, undone_of(stamp));
    json_array_clear(undone_of(stamp));
    json_array_foreach (entries, i, entry)
        json_object_set_new(entry, "doubtful", json_true());
    if (is_put_back) return BL_STAMP_IS_OF_OTHER_HISTORY;
    return count == 0 ? BL_STAMP_AGREES : BL_STAMP_IS_OF_OTHER_CONTENT;
}

static bool refuse(const json_t *entry, const bl_posting *posting, bl_error *error) {
    const char *date = bl_json_text_of(entry, "date");
    bl_error_detail(error, "The stamp of \"%s\" lists step \"%s\" of job \"%s\"%s%s.",
                    posting->planned->step->streams.items[0].file->path, bl_json_text_of(entry, "step"),
                    bl_json_text_of(entry, "job"), *date ? " for " : "", date);
    if (!bl_json_is_true(entry, "doubtful"))
        return bl_fail_hint(error,
                            "Check the date and the files. If this posting is meant as well, add --again.");
    bl_error_detail(
        error, "The master has since been changed outside bline, so it may or may not hold that posting.");
    return bl_fail_hint(error, "If only records were mended, add --mended. If it is another master, which "
                               "lacks the posting, add --again.");
}

static bool objects(const json_t *entry, const bl_posting *posting, bl_error *error) {
    const char *step = posting->planned->step->name;
    const bl_file *file = find_repeated_file(entry, posting, false);
    if (is_same_day(entry, posting))
        bl_error_set(error, BL_RC_CANNOT_START, "step \"%s\" has already been posted for %s%s", step,
                     posting->date, has_same_files(entry, posting) ? "" : ", with other transactions");
    else if (is_same_month(entry, posting))
        bl_error_set(error, BL_RC_CANNOT_START,
                     "step \"%s\" runs once a month, and has already been posted in %.*s", step, MONTH_BYTES,
                     posting->date);
    else if (file)
        bl_error_set(error, BL_RC_CANNOT_START, "the transactions in \"%s\" have already been posted",
                     file->path);
    else
        return false;
    refuse(entry, posting, error);
    if (file && is_same_day(entry, posting) && !has_same_files(entry, posting))
        bl_error_hint(error, "But that would post \"%s\" a second time: give an empty file in its place.",
                      file->path);
    if (is_same_day(entry, posting) || is_same_month(entry, posting))
        bl_error_hint(error, "With --again, any on-master rules run a second time too.");
    if (file && !file->is_repeatable && !is_same_day(entry, posting))
        bl_error_hint(error,
                      "A file that is the same each time, like standing orders, needs \"repeatable: true\".");
    return true;
}

bool bl_stamp_judge(const json_t *stamp, const bl_posting *posting, const json_t **done, bl_error *error) {
    size_t i;
    const json_t *entry;
    /* This holds with --again too, so that such a command can be run twice. */
    json_array_foreach (entries_of(stamp), i, entry)
        if (posting->planned->is_in_place && is_same_day(entry, posting) &&
            is_named(entry, "job", posting->job->name) && has_same_files(entry, posting) &&
            !bl_json_is_true(entry, "doubtful"))
            *done = entry;
    if (*done || posting->is_again) return true;
    for (i = json_array_size(entries_of(stamp)); i-- > 0;)
        if (objects(json_array_get(entries_of(stamp), i), posting, error)) return false;
    if (!is_forgotten(stamp, posting)) return true;
    bl_fail(error, BL_RC_CANNOT_START, "the master's stamp does not go back to %s", posting->date);
    return bl_fail_hint(error, "Check the date. If it is right and has not been posted, add --again.");
}

/* The one with the same transactions, or else the first that the posting stands in for. */
static void drop_made_good(json_t *undone, const bl_posting *posting) {
    size_t i, found = SIZE_MAX;
    const json_t *entry;
    json_array_foreach (undone, i, entry) {
        if (!would_repeat(entry, posting, false)) continue;
        if (found == SIZE_MAX || has_same_files(entry, posting)) found = i;
        if (has_same_files(entry, posting)) break;
    }
    json_array_remove(undone, found);
}

json_t *bl_stamp_take_skipped(json_t *stamp, const bl_posting *posting) {
    json_t *skipped = json_array(), *entry;
    size_t i;
    drop_made_good(undone_of(stamp), posting);
    json_array_foreach (undone_of(stamp), i, entry) {
        if (bl_json_is_true(entry, "passed") || strcmp(bl_json_text_of(entry, "date"), posting->date) >= 0)
            continue;
        json_object_set_new(entry, "passed", json_true());
        json_array_append(skipped, entry);
    }
    return skipped;
}

/* The steps that must follow on the same date. */
static json_t *later_steps(const bl_posting *posting) {
    json_t *names = json_array();
    BL_EACH (later, posting->job->steps)
        if (later > posting->planned && later->is_in_place && later->once_per != BL_MONTH)
            json_array_append_new(names, bl_json_text(later->step->name));
    return names;
}

static void trim(json_t *stamp, const bl_posting *posting) {
    json_t *entries = entries_of(stamp);
    for (size_t i = 0; i + RESULTS_MAX < json_array_size(entries); i++)
        json_object_del(json_array_get(entries, i), "results");
    while (json_array_size(undone_of(stamp)) > ENTRIES_MAX)
        json_array_remove(undone_of(stamp), 0);
    while (json_array_size(entries) > ENTRIES_MAX) {
        /* A date that was mistyped far ahead must not bar all those before it. */
        const char *date = bl_json_text_of(json_array_get(entries, 0), "date");
        if (strcmp(date, bl_json_text_of(stamp, "forgotten_through")) > 0 &&
            (!*posting->date || strcmp(date, posting->date) < 0))
            json_object_set_new(stamp, "forgotten_through", json_string(date));
        json_array_remove(entries, 0);
    }
}

void bl_stamp_add(json_t *stamp, const bl_posting *posting, bl_checksum new_master,
                  bl_return_code return_code, bl_names held_keys, json_t *results) {
    const bl_step *step = posting->planned->step;
    json_t *files = json_array(), *held = json_array(), *entries = entries_of(stamp);
    BL_EACH (input, step->rejectable)
        json_array_append_new(files,
                              BL_PACK("{so so}", "file", bl_json_text(step->streams.items[*input].file->name),
                                      "records", bl_json_checksum(posting->inputs[*input])));
    BL_EACH (key, held_keys)
        json_array_append_new(held, bl_json_text(*key));
    json_array_append_new(entries,
                          BL_PACK("{so so ss so so so si so so so}", "job", bl_json_text(posting->job->name),
                                  "step", bl_json_text(step->name), "date", posting->date, "transactions",
                                  files, "before", bl_json_checksum(posting->inputs[0]), "after",
                                  bl_json_checksum(new_master), "return_code", (int)return_code, "held_keys",
                                  held, "then", later_steps(posting), "results", results));
    trim(stamp, posting);
}

bool bl_stamp_ends_with(const json_t *stamp, bl_checksum master) {
    const json_t *last = last_entry(stamp);
    return last && bl_checksum_equal(checksum_of(last, "after"), master) &&
           !bl_checksum_equal(checksum_of(last, "before"), master);
}

bool bl_stamp_ends_on(const json_t *stamp, const char *date) {
    return last_entry(stamp) && is_named(last_entry(stamp), "date", date);
}

const json_t *bl_stamp_last_posting(const json_t *stamp, const char *job, const char *step) {
    for (size_t i = json_array_size(entries_of(stamp)); i-- > 0;) {
        const json_t *entry = json_array_get(entries_of(stamp), i);
        if (is_named(entry, "job", job) && is_named(entry, "step", step)) return entry;
    }
    return NULL;
}

bool bl_stamp_knows_day(const json_t *stamp, const char *step, const char *date) {
    const json_t *lists[] = {entries_of(stamp), undone_of(stamp)}, *entry;
    size_t i;
    for (size_t list = 0; list < BL_COUNT(lists); list++)
        json_array_foreach (lists[list], i, entry)
            if (is_named(entry, "step", step) && strcmp(bl_json_text_of(entry, "date"), date) >= 0)
                return true;
    return false;
}
