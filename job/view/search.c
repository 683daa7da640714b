/* Finds a key by halving the file until little is left, and then reading on from there. Every key that it
 * meets is checked against those around it. A small file is read through, so all of its order is checked.
 *
 * A position is a record's index, or in a large line or prefixed file an offset. The first and the last
 * record may be a header and a trailer, so they may be out of order. */
#include "engine/io/window.h"
#include "job/view/browser.h"

enum { SMALL_FILE_BYTES = 16 << 20, SCANNED_RECORDS = 128, SCANNED_BYTES = 64 << 10, PROBED_RECORDS = 8 };

typedef struct {
    bool is_known;
    bl_record_place place;
    bl_key_value key;
    uint8_t *record;
} sighting;

typedef struct {
    bl_browser *browser;
    const bl_key *key;
    bl_key_value wanted;
    bool uses_windows, reads_all;
    bool is_lost; /* A window found no frame, so the records must be counted after all. */
    bl_window window;
    sighting seen, low, high; /* The latest, and the nearest on either side of where the search is. */
    sighting before, after;   /* The nearest on either side of the wanted key. */
} search;

static int compare(const search *s, const bl_key_value *a, const bl_key_value *b) {
    return bl_key_compare(a->words, 1, b->words, 1, s->key->words.count);
}

static void remember(const search *s, sighting *kept) {
    kept->is_known = true;
    kept->place = s->seen.place;
    memcpy(kept->key.words, s->seen.key.words, s->key->words.count * sizeof(uint64_t));
    memcpy(kept->record, s->seen.record, s->browser->file->stride);
}

static const char *key_text(const search *s, const sighting *of) {
    bl_buffer text = {0};
    bl_key_show(&text, s->key, s->key->parts.count, of->record);
    const char *kept = bl_arena_text(s->browser->arena, bl_buffer_text(&text));
    bl_buffer_free(&text);
    return kept;
}

static bool verify_order(const search *s, const sighting *first, const sighting *second) {
    if (!first->is_known || !second->is_known || compare(s, &first->key, &second->key) <= 0) return true;
    const bl_browser *b = s->browser;
    bl_fail(b->error, BL_RC_FAILED, "file \"%s\" is not sorted by that key, so the search may miss records",
            b->file->name);
    bl_error_detail(b->error, "The key %s of %s comes after %s of %s.", key_text(s, second),
                    bl_record_place_text(b->arena, second->place), key_text(s, first),
                    bl_record_place_text(b->arena, first->place));
    const char *collation = bl_key_find_collation(s->key, first->record, second->record);
    if (collation) bl_error_hint(b->error, "These two are in order with --collation %s.", collation);
    return bl_fail_hint(b->error, "Check --key, or give --unsorted to read the whole file.");
}

/* Makes a record of the batch the one seen. It is not known if its key is invalid. */
static void see(search *s, size_t row) {
    s->seen.record = s->browser->batch.records + row * s->browser->file->stride;
    s->seen.is_known = !bl_key_read(s->key, s->seen.record, &s->seen.key);
    s->seen.place = bl_batch_place(&s->browser->batch, row);
}

/* Sees the first valid key near `position`, and moves that to where a scan may start for it. */
static bool probe(search *s, uint64_t *position) {
    bl_browser *b = s->browser;
    if (s->uses_windows)
        BL_TRY(bl_window_find_frame(&b->input, *position, position, b->error) &&
               bl_window_open(&s->window, &b->input, *position, b->error) &&
               bl_browser_read(b, &s->window.input, 0, PROBED_RECORDS));
    else
        BL_TRY(bl_browser_read(b, &b->input, *position, PROBED_RECORDS));
    s->seen.is_known = false;
    for (size_t row = 0; row < b->batch.count && !s->seen.is_known; row++)
        see(s, row);
    return true;
}

/* Moves `low` on while the records before it are below the wanted key. */
static bool narrow(search *s, uint64_t *low) {
    const bl_input *input = &s->browser->input;
    const uint64_t scanned =
        s->uses_windows ? SCANNED_BYTES + 32 * (uint64_t)input->file->length : SCANNED_RECORDS;
    for (uint64_t high = s->uses_windows ? input->size : input->records; *low + scanned < high;) {
        const uint64_t middle = *low + (high - *low) / 2;
        uint64_t position = middle;
        BL_TRY(probe(s, &position) && verify_order(s, &s->low, &s->seen) &&
               verify_order(s, &s->seen, &s->high));
        s->is_lost = s->uses_windows && position == input->size;
        if (s->is_lost) break;
        const bool is_below = s->seen.is_known && compare(s, &s->seen.key, &s->wanted) < 0;
        if (s->seen.is_known) remember(s, is_below ? &s->low : &s->high);
        if (is_below)
            *low = position;
        else
            high = middle;
    }
    return true;
}

/* Opens the file, and finds where to scan from. */
static bool approach(search *s, bool tries_windows, uint64_t *position) {
    bl_browser *b = s->browser;
    bl_browser_open(b, tries_windows ? 1 : 0);
    s->uses_windows = tries_windows && b->input.is_partial;
    s->reads_all = b->browsing->is_unsorted || b->input.size <= SMALL_FILE_BYTES;
    s->low.is_known = s->high.is_known = false;
    b->batch.starts = s->uses_windows ? s->window.starts : NULL;
    *position = s->uses_windows ? b->input.start : 0;
    return s->reads_all || narrow(s, position);
}

static bool scan_record(search *s, size_t row, bool is_at_an_end) {
    bl_browser *b = s->browser;
    see(s, row);
    b->result->invalid_keys += !s->seen.is_known;
    if (!s->seen.is_known) return true;
    const int order = compare(s, &s->seen.key, &s->wanted);
    if (!is_at_an_end && !b->browsing->is_unsorted) {
        BL_TRY(verify_order(s, &s->low, &s->seen));
        if (s->seen.place.number < s->high.place.number) BL_TRY(verify_order(s, &s->seen, &s->high));
        remember(s, &s->low);
    }
    sighting *nearest = order < 0 ? &s->before : &s->after;
    if (order == 0)
        bl_browser_meet(b, row);
    else if (!nearest->is_known || compare(s, &s->seen.key, &nearest->key) * order < (order < 0))
        remember(s, nearest);
    return true;
}

static bool is_done(const search *s) {
    return s->browser->result->has_more ||
           (!s->reads_all && s->low.is_known && compare(s, &s->low.key, &s->wanted) > 0);
}

static bool scan_input(search *s, const bl_input *input, uint64_t first, bool starts_file, bool ends_file) {
    const bl_batch *batch = &s->browser->batch;
    for (; first < input->records && !is_done(s); first += batch->count) {
        BL_TRY(bl_browser_read(s->browser, input, first, UINT64_MAX));
        for (size_t row = 0; row < batch->count && !is_done(s); row++)
            BL_TRY(scan_record(s, row,
                               (starts_file && first + row == 0) ||
                                   (ends_file && first + row + 1 == input->records)));
    }
    return true;
}

static bool scan(search *s, uint64_t position) {
    const bl_input *input = &s->browser->input;
    if (!s->uses_windows) return scan_input(s, input, position, true, true);
    for (; position < input->size && !is_done(s); position = s->window.end)
        BL_TRY(bl_window_open(&s->window, input, position, s->browser->error) &&
               scan_input(s, &s->window.input, 0, position == input->start, s->window.end == input->size));
    return true;
}

static bl_neighbour neighbour(const search *s, const sighting *nearest) {
    return (bl_neighbour){nearest->place, nearest->is_known ? key_text(s, nearest) : NULL};
}

bool bl_browser_search(bl_browser *b) {
    search s = {b, b->browsing->key};
    sighting *const kept[] = {&s.low, &s.high, &s.before, &s.after};
    for (size_t i = 0; i < BL_COUNT(kept); i++)
        kept[i]->record = bl_arena_alloc(b->arena, b->file->stride);
    const bl_field *invalid = bl_key_read(s.key, b->browsing->wanted, &s.wanted);
    if (invalid)
        return bl_fail(b->error, BL_RC_CANNOT_START,
                       "the value for key field \"%s\" has no place in the order", bl_field_name(invalid));

    uint64_t position = 0;
    BL_TRY(approach(&s,
                    !b->browsing->is_unsorted && bl_window_suits(b->file) &&
                        bl_rereadable_bytes(b->file->path) > SMALL_FILE_BYTES,
                    &position));
    BL_TRY((!s.is_lost || approach(&s, false, &position)) && scan(&s, position));
    b->result->before = neighbour(&s, &s.before);
    b->result->after = neighbour(&s, &s.after);
    return bl_browser_verify_whole(b);
}
