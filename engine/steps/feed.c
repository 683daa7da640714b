#include "engine/steps/feed.h"

#include <string.h>

typedef struct {
    const bl_stream *stream;
    const bl_input *input;
    bl_window window;
    size_t capacity;
    int8_t *order;                   /* Of each record against the one before. */
    uint64_t first;                  /* The place in the file of the window's first record. */
    size_t taken;                    /* By the merge. */
    const bl_conversion *conversion; /* To the merged window, or NULL. */
} source;

typedef struct {
    uint64_t record;
    size_t input;
} origin;

struct bl_feed {
    const bl_kernels *kernels;
    bl_io *io;
    const bl_stop *stop;
    bl_block *block;
    source *sources;
    size_t source_count;
    /* With several sources. */
    bl_window merged;
    size_t capacity;
    origin *origins;
    uint8_t *originals; /* Of the records that were converted, each in its row; NULL if none are. */
    size_t original_stride;
    int8_t *order;
    source **heap; /* Those with records left, the next in order first. */
    size_t heap_count;
    bool is_started;
};

static bl_window make_window(bl_arena *arena, const bl_stream *stream, size_t capacity,
                             size_t spare_records) {
    /* An odd count of cache lines between columns keeps them out of each other's cache sets. */
    const size_t pitch = (capacity + 16) / 16 * 16 + 8;
    return (bl_window){.records = bl_arena_alloc(arena, (capacity + spare_records) * stream->file->stride),
                       .stride = stream->file->stride,
                       .words = BL_NEW_ARRAY(arena, uint64_t, pitch * stream->key->words.count + 8) + 8,
                       .pitch = pitch,
                       .starts_key = bl_arena_alloc(arena, capacity + 1)};
}

size_t bl_feed_capacity(const bl_step_context *context, size_t first_input, size_t input_count) {
    size_t capacity = 0;
    for (size_t i = 0; i < input_count; i++)
        capacity += context->quotas[first_input + i];
    return capacity;
}

bl_feed *bl_feed_open(bl_arena *arena, const bl_step *step, const bl_step_context *context, bl_io *io,
                      size_t first_input, size_t input_count, size_t spare_records) {
    bl_feed *feed = BL_NEW(arena, bl_feed);
    *feed = (bl_feed){context->kernels, io, context->stop,
                      .sources = BL_NEW_ARRAY(arena, source, input_count), .source_count = input_count};
    for (size_t i = 0; i < input_count; i++) {
        const bl_stream *stream = &step->streams.items[first_input + i];
        const size_t capacity = context->quotas[first_input + i];
        feed->sources[i] = (source){stream, &context->inputs[first_input + i],
                                    make_window(arena, stream, capacity, spare_records), capacity,
                                    bl_arena_alloc(arena, capacity)};
    }
    if (input_count > 1) {
        feed->capacity = bl_feed_capacity(context, first_input, input_count);
        feed->merged = make_window(arena, feed->sources->stream, feed->capacity, spare_records);
        feed->origins = BL_NEW_ARRAY(arena, origin, feed->capacity);
        feed->order = bl_arena_alloc(arena, feed->capacity);
        feed->heap = BL_NEW_ARRAY(arena, source *, input_count);
    }
    return feed;
}

void bl_feed_convert(bl_arena *arena, bl_feed *feed, size_t model, const bl_conversion *const *conversions) {
    for (source *s = feed->sources; s < feed->sources + feed->source_count; s++) {
        s->conversion = conversions[s->stream->index];
        if (s->conversion) feed->original_stride = BL_MAX(feed->original_stride, s->window.stride);
    }
    if (feed->original_stride == 0) return;
    feed->merged =
        make_window(arena, feed->sources[model - feed->sources->stream->index].stream, feed->capacity, 0);
    feed->originals = bl_arena_alloc(arena, feed->capacity * feed->original_stride);
}

const bl_window *bl_feed_window(const bl_feed *feed) {
    return feed->source_count == 1 ? &feed->sources->window : &feed->merged;
}

void bl_feed_start(bl_feed *feed, bl_block *block) {
    feed->block = block;
    feed->is_started = false;
    feed->merged.count = 0;
    for (source *s = feed->sources; s < feed->sources + feed->source_count; s++) {
        s->first = block->from.records[s->stream->index];
        s->window.count = s->taken = 0;
    }
}

static uint64_t unread(const bl_feed *feed, const source *s) {
    return feed->block->to.records[s->stream->index] - s->first - s->window.count;
}

/* Keeps the last key as the one before the next window. False if there is none. */
static bool carry_key(bl_window *window, const bl_key *key) {
    for (size_t w = 0; window->count > 0 && w < key->words.count; w++)
        (window->words + w * window->pitch)[-1] = window->words[w * window->pitch + window->count - 1];
    return window->count > 0;
}

/* Fills `starts_key`, and `order` from the first `word_count` words. */
static void compare_neighbours(const bl_feed *feed, bl_window *window, const bl_key *key, size_t word_count,
                               bool has_previous, int8_t *order) {
    const size_t count = window->count;
    uint8_t *starts_key = window->starts_key;
    memset(order, 0, count);
    order[0] = (int8_t)!has_previous;
    for (size_t w = 0; w < word_count; w++) {
        feed->kernels->order_neighbours(window->words + w * window->pitch, count, order);
        if (w + 1 == key->match_words) memcpy(starts_key, order, count);
    }
}

static bool fail_invalid(const source *s, size_t row, const bl_field *field, bl_error *error) {
    return bl_input_fail_field(s->input, s->stream->key, s->first + row,
                               s->window.records + row * s->window.stride, field, error);
}

static size_t find_byte(const int8_t *bytes, int value, size_t count) {
    const int8_t *found = memchr(bytes, value, count);
    return found ? (size_t)(found - bytes) : count;
}

/* Makes the record before the block the one before its first window, so that order is verified across cuts.
 * An invalid key there is left for its own block to report. */
static bool look_back(source *s, bool *has_previous, bl_error *error) {
    bl_key_value value;
    BL_TRY(bl_input_read(s->input, NULL, s->first - 1, 1, s->window.records, error));
    *has_previous = !bl_key_read(s->stream->key, s->window.records, &value);
    for (size_t w = 0; w < s->stream->key->words.count; w++)
        (s->window.words + w * s->window.pitch)[-1] = value.words[w];
    return true;
}

/* Meters the window and loads its keys, a tile at a time so that only the first pass waits for the bytes.
 * Lowers the two places to the first invalid summed number, whose sum it returns, and the first invalid key.
 */
static const bl_sum *scan(const bl_feed *feed, const source *s, size_t *bad_sum, size_t *bad_key) {
    enum { TILE_BYTES = 24 << 10, TILE_ROWS_MIN = 16 };
    const bl_window *window = &s->window;
    const size_t tile_rows = (TILE_BYTES / window->stride / TILE_ROWS_MIN + 1) * TILE_ROWS_MIN;
    const bl_sum *failed = NULL;
    for (size_t row = 0; row < window->count; row += tile_rows) {
        const size_t rows = BL_MIN(tile_rows, window->count - row);
        uint8_t *records = window->records + row * window->stride;
        size_t culprit = rows;
        if (s->stream->content)
            bl_file_checksum_records(s->stream->file, records, rows,
                                     &feed->block->tally.checksums[s->stream->content]);
        const bl_sum *sum = bl_stream_meter(s->stream, feed->kernels, records, rows * window->stride,
                                            feed->block->is_held, &feed->block->tally, &culprit);
        if (sum && !failed) *bad_sum = row + culprit;
        if (!failed) failed = sum;
        culprit = bl_key_load(s->stream->key, feed->kernels, records, window->stride, rows,
                              window->words + row, window->pitch);
        if (culprit < rows) *bad_key = BL_MIN(*bad_key, row + culprit);
    }
    return failed;
}

static bool refill(const bl_feed *feed, source *s, bl_error *error) {
    bl_window *window = &s->window;
    const bl_key *key = s->stream->key;
    const size_t count = BL_MIN(unread(feed, s), s->capacity);
    bool has_previous = carry_key(window, key);
    const bool starts_block = !has_previous;
    s->first += window->count;
    s->taken = 0;
    window->count = count;
    if (count == 0) return true;
    BL_TRY(bl_stop_is_unwanted(feed->stop, error));
    if (starts_block && s->first > 0) BL_TRY(look_back(s, &has_previous, error));
    bl_checksum *frames = s->input->file->is_plain || s->stream->skips_checksum
                              ? NULL
                              : &feed->block->tally.checksums[s->stream->index];
    BL_TRY(bl_input_read_summed(s->input, feed->io, s->first, count, window->records, frames, error));

    size_t bad_sum = count, bad_key = count;
    const bl_sum *sum = scan(feed, s, &bad_sum, &bad_key);
    compare_neighbours(feed, window, key, key->words.count, has_previous, s->order);
    if (starts_block) window->starts_key[0] = 1;
    size_t bad_order = find_byte(s->order, -1, count);
    if (s->stream->is_unique) bad_order = find_byte(s->order, 0, bad_order);

    if (bad_key < count && bad_key <= BL_MIN(bad_order, bad_sum))
        return fail_invalid(s, bad_key, NULL, error);
    if (bad_order < count && bad_order <= bad_sum)
        return bl_input_fail_order(s->input, key, s->first + bad_order, s->order[bad_order] == 0, error);
    if (sum)
        return fail_invalid(s, bad_sum, sum->field, error) ||
               (s->stream->holds_masters && bl_fail_hint(error, BL_HOLD_HINT));
    bl_key_span_include(&feed->block->keys, window->words, window->pitch, key->match_words);
    bl_key_span_include(&feed->block->keys, window->words + count - 1, window->pitch, key->match_words);
    return true;
}

static bool goes_before(const source *a, const source *b, size_t word_count) {
    const int order = bl_key_compare(a->window.words + a->taken, a->window.pitch, b->window.words + b->taken,
                                     b->window.pitch, word_count);
    return order < 0 || (order == 0 && a < b);
}

static void sift_down(bl_feed *feed, size_t place, size_t word_count) {
    source **heap = feed->heap, *moved = heap[place];
    for (size_t child = 2 * place + 1; child < feed->heap_count; place = child, child = 2 * place + 1) {
        child += child + 1 < feed->heap_count && goes_before(heap[child + 1], heap[child], word_count);
        if (goes_before(moved, heap[child], word_count)) break;
        heap[place] = heap[child];
    }
    heap[place] = moved;
}

static bool start_merge(bl_feed *feed, size_t word_count, bl_error *error) {
    feed->heap_count = 0;
    for (source *s = feed->sources; s < feed->sources + feed->source_count; s++) {
        BL_TRY(refill(feed, s, error));
        if (s->window.count > 0) feed->heap[feed->heap_count++] = s;
    }
    for (size_t place = feed->heap_count / 2; place-- > 0;)
        sift_down(feed, place, word_count);
    feed->is_started = true;
    return true;
}

static bool take_record(bl_feed *feed, const source *s, size_t from, size_t to, bl_error *error) {
    const uint8_t *record = s->window.records + from * s->window.stride;
    uint8_t *merged = feed->merged.records + to * feed->merged.stride;
    memcpy(s->conversion ? feed->originals + to * feed->original_stride : merged, record, s->window.stride);
    if (!s->conversion || bl_convert(s->conversion, record, 1, merged) == 1) return true;
    bl_conversion_fail(s->conversion, record, error);
    bl_input_blame(s->input, s->first + from, s->stream->key, record, error);
    return false;
}

/* The k-way merge. */
static bool merge(bl_feed *feed, bl_error *error) {
    const bl_key *key = feed->sources->stream->key;
    const size_t word_count = key->words.count;
    bl_window *merged = &feed->merged;
    const bool has_previous = carry_key(merged, key);
    if (!feed->is_started) BL_TRY(start_merge(feed, word_count, error));
    for (merged->count = 0; merged->count < feed->capacity && feed->heap_count > 0; merged->count++) {
        source *s = feed->heap[0];
        const size_t from = s->taken++, to = merged->count;
        BL_TRY(take_record(feed, s, from, to, error));
        for (size_t w = 0; w < word_count; w++)
            merged->words[w * merged->pitch + to] = s->window.words[w * s->window.pitch + from];
        feed->origins[to] = (origin){s->first + from, s->stream->index};
        if (s->taken == s->window.count) BL_TRY(refill(feed, s, error));
        if (s->window.count == 0) feed->heap[0] = feed->heap[--feed->heap_count];
        sift_down(feed, 0, word_count);
    }
    compare_neighbours(feed, merged, key, key->match_words, has_previous, feed->order);
    return true;
}

bool bl_feed_next(bl_feed *feed, bl_error *error) {
    if (feed->source_count == 0) return true;
    return feed->source_count == 1 ? refill(feed, feed->sources, error) : merge(feed, error);
}

bool bl_feed_has_more(const bl_feed *feed) {
    return feed->source_count == 1 ? unread(feed, feed->sources) > 0 : feed->heap_count > 0;
}

size_t bl_feed_origin(const bl_feed *feed, size_t row, uint64_t *record) {
    const origin found = feed->source_count == 1
                             ? (origin){feed->sources->first + row, feed->sources->stream->index}
                             : feed->origins[row];
    *record = found.record;
    return found.input;
}

const uint8_t *bl_feed_original(const bl_feed *feed, size_t row) {
    if (feed->originals && feed->sources[feed->origins[row].input - feed->sources->stream->index].conversion)
        return feed->originals + row * feed->original_stride;
    return bl_feed_window(feed)->records + row * bl_feed_window(feed)->stride;
}
