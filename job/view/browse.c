#include "job/view/browser.h"
#include "partition/intake.h"

enum {
    BATCH_BYTES = 128 << 10,
    FIRST_RECORDS = 10000, /* Shown before the rest of a file is counted: enough to fill a pipe to a pager. */
};

const char *bl_record_place_text(bl_arena *arena, bl_record_place place) {
    return bl_arena_printf(arena, place.is_byte ? "the record at byte %s" : "record %s",
                           BL_GROUPED(place.number));
}

void bl_browser_open(bl_browser *b, uint64_t records) {
    bl_input_close(&b->input);
    if (bl_intake_open(&b->input, b->file, (bl_intake){.records_wanted = records}, &b->fault))
        b->fault.code = BL_RC_CLEAN;
}

bool bl_browser_verify_whole(const bl_browser *b) {
    if (b->fault.code != BL_RC_CLEAN) *b->error = b->fault;
    return b->fault.code == BL_RC_CLEAN;
}

bool bl_browser_read(bl_browser *b, const bl_input *input, uint64_t first, uint64_t count) {
    bl_batch *batch = &b->batch;
    batch->input = input;

    batch->first = first;
    batch->count = BL_MIN(BL_MIN(count, batch->capacity), input->records - first);
    return bl_review_read(b->browsing->review, input, first, batch->count, batch->records, batch->is_flawed,
                          b->error);
}

bl_record_place bl_batch_place(const bl_batch *batch, size_t row) {
    const uint64_t index = batch->first + row;
    return (bl_record_place){(batch->starts ? batch->starts[index] : index) + 1, batch->starts};
}

void bl_browser_meet(bl_browser *b, size_t row) {
    const bl_browsing *browsing = b->browsing;
    const bl_batch *batch = &b->batch;
    const uint64_t before = b->result->met++;
    if (before < browsing->skip) return;
    b->result->has_more = before - browsing->skip >= browsing->count;
    if (b->result->has_more) return;
    bl_error flaw;
    bl_shown_record shown = {bl_batch_place(batch, row), batch->records + row * b->file->stride};
    shown.placed_bytes = bl_review_placed_bytes(browsing->review, shown.bytes, batch->is_flawed[row]);
    if (batch->is_flawed[row]) {
        bl_review_explain(browsing->review, batch->input, batch->first + row, &flaw);
        shown.flaw = flaw.message;
    }
    b->result->has_more = !browsing->show(browsing->listener, &shown);
}

static bool show_counted(bl_browser *b, uint64_t end) {
    bl_browsed *result = b->result;
    end = BL_MIN(end, b->input.records);
    result->met = BL_MAX(result->met, BL_MIN(b->browsing->skip, end));
    while (result->met < end && !result->has_more) {
        BL_TRY(bl_browser_read(b, &b->input, result->met, end - result->met));
        for (size_t row = 0; row < b->batch.count && !result->has_more; row++)
            bl_browser_meet(b, row);
    }
    return true;
}

static uint64_t saturated_sum(uint64_t a, uint64_t b) {
    return a + BL_MIN(b, UINT64_MAX - a);
}

static bool show_by_number(bl_browser *b) {
    const uint64_t skip = b->browsing->skip, end = saturated_sum(skip, b->browsing->count);
    /* One more tells whether there are more. */
    const uint64_t wanted = saturated_sum(end, 1), first = BL_MIN(wanted, saturated_sum(skip, FIRST_RECORDS));
    bl_browser_open(b, bl_rereadable_bytes(b->file->path) > 0 ? first : wanted);
    BL_TRY(show_counted(b, end));
    if (!b->result->has_more && b->input.is_partial && b->input.records < wanted) {
        bl_browser_open(b, wanted);
        BL_TRY(show_counted(b, end));
    }
    b->result->has_more |= b->input.records > end;
    /* A partial record at the end of a fixed file casts doubt on all of them. */
    return (b->result->has_more && b->file->format->split) || bl_browser_verify_whole(b);
}

bool bl_browse(bl_arena *arena, const bl_browsing *browsing, bl_browsed *result, bl_error *error) {
    const bl_file *file = browsing->review->file;
    bl_browser b = {arena, browsing, file, .result = result, error};
    *result = (bl_browsed){0};
    b.batch.capacity = BL_MIN(BATCH_BYTES / file->stride + 1, BL_BATCH_RECORDS_MAX);
    b.batch.records = bl_arena_alloc(arena, b.batch.capacity * file->stride);
    const bool ok = browsing->key ? bl_browser_search(&b) : show_by_number(&b);
    bl_input_close(&b.input);
    return ok;
}
