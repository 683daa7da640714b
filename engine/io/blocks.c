#include "engine/io/blocks.h"

#include <endian.h>

#include "engine/io/input.h"

enum {
    WORD_BYTES = 4, /* Of a BDW, an SDW and a frame's length. */
    SMALL_BLOCK_BYTES_MAX = 32760,
    SEGMENT_DATA_MAX = 32752,
    CONTINUES = 0x100, /* In an SDW: another segment follows. */
    CONTINUED = 0x200, /* Another came before. */
};
static const uint32_t LARGE_BLOCK = UINT32_C(1) << 31; /* In a BDW: all the other bits are the length. */

BL_INLINE uint32_t load_word(const uint8_t *bytes) {
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return be32toh(word);
}

BL_INLINE void store_word(uint8_t *bytes, uint32_t word) {
    memcpy(bytes, &(uint32_t){htobe32(word)}, sizeof word);
}

BL_INLINE void append_after_word(bl_buffer *buffer, uint32_t word, const uint8_t *data, size_t size) {
    uint8_t *start = bl_buffer_extend(buffer, WORD_BYTES + size);
    store_word(start, word);
    memcpy(start + WORD_BYTES, data, size);
}

/* Reading */

static bool blame(const bl_unblocker *u, bl_error *error) {
    bl_error_detail(error, "Record %s of \"%s\", in block %s, at byte %s.", BL_GROUPED(u->whole + 1),
                    u->file->path, BL_GROUPED(u->block), BL_GROUPED(u->offset + 1));
    if (u->block == 1 && u->offset == WORD_BYTES)
        bl_error_hint(error, "Most transfers drop the blocks' BDWs: such a file has the format rdw.");
    return bl_fail_hint(
        error, "Check that the file arrived whole, in binary mode, with its BDWs and RDWs. " BL_INSPECT_HINT);
}

static bool fail_word(const bl_unblocker *u, uint32_t word, const char *fault, bl_error *error) {
    bl_fail(error, BL_RC_FAILED, "the %s X'%08X' in file \"%s\" %s", u->block_left ? "RDW" : "BDW", word,
            u->file->name, fault);
    return blame(u, error);
}

static bool begin_block(bl_unblocker *u, uint32_t word, bl_error *error) {
    const uint32_t size = word & LARGE_BLOCK ? word & ~LARGE_BLOCK : word >> 16;
    u->block++;
    if (!(word & LARGE_BLOCK) && (uint16_t)word)
        return fail_word(u, word, "does not end with two zero bytes", error);
    if (size < 2 * WORD_BYTES) return fail_word(u, word, "gives a length of less than 8", error);
    u->block_left = size - WORD_BYTES;
    return true;
}

static bool verify_segment(const bl_unblocker *u, uint32_t word, bl_error *error) {
    const uint32_t size = word >> 16;
    if ((uint16_t)word & ~(CONTINUES | CONTINUED))
        return fail_word(u, word, "ends with neither zeros nor a segment's code", error);
    if (size < WORD_BYTES) return fail_word(u, word, "gives a length of less than its own 4 bytes", error);
    if (size > u->block_left) return fail_word(u, word, "gives a length that runs past its block", error);
    if (u->is_spanning && !(word & CONTINUED))
        return fail_word(u, word, "starts a record before the last segment of the one before", error);
    if (!u->is_spanning && word & CONTINUED)
        return fail_word(u, word, "continues a record that has no first segment", error);
    if (u->record.size + size - WORD_BYTES <= u->file->length) return true;
    bl_fail(error, BL_RC_FAILED, "file \"%s\" has a record of %s%s bytes, but a record has at most %u",
            u->file->name, word & CONTINUES ? "over " : "", BL_GROUPED(u->record.size + size - WORD_BYTES),
            u->file->length);
    bl_error_hint(error, "If its records are longer than the layout, give it a \"length\".");
    return blame(u, error);
}

static void take_segment(bl_unblocker *u, uint32_t word, const uint8_t *data, bl_buffer *frames) {
    size_t size = (word >> 16) - WORD_BYTES;
    u->block_left -= word >> 16;
    u->is_spanning = word & CONTINUES;
    if (word & (CONTINUES | CONTINUED)) {
        memcpy(bl_buffer_extend(&u->record, size), data, size);
        if (u->is_spanning) return;
        data = u->record.bytes;
        size = u->record.size;
        u->record.size = 0;
    }
    append_after_word(frames, (uint32_t)size, data, size);
    u->whole++;
}

static bool verify_end(const bl_unblocker *u, size_t size_left, bl_error *error) {
    if (u->block_left > size_left)
        bl_fail(error, BL_RC_FAILED, "file \"%s\" ends with a partial block, which lacks %s of its bytes",
                u->file->name, BL_GROUPED(u->block_left - size_left));
    else if (size_left > 0)
        bl_fail(error, BL_RC_FAILED, "file \"%s\" ends with too few bytes for a BDW or an RDW",
                u->file->name);
    else if (u->is_spanning)
        bl_fail(error, BL_RC_FAILED, "file \"%s\" ends before the last segment of a record", u->file->name);
    else
        return true;
    return blame(u, error);
}

bool bl_unblock(bl_unblocker *unblocker, bl_buffer *blocks, bool ends_file, bl_buffer *frames,
                bl_error *error) {
    size_t at = 0;
    for (size_t size = 0; blocks->size - at >= WORD_BYTES; at += size, unblocker->offset += size) {
        const uint32_t word = load_word(blocks->bytes + at);
        size = unblocker->block_left ? word >> 16 : WORD_BYTES;
        if (unblocker->block_left == 0) {
            BL_TRY(begin_block(unblocker, word, error));
            continue;
        }
        BL_TRY(verify_segment(unblocker, word, error));
        if (size > blocks->size - at) break;
        take_segment(unblocker, word, blocks->bytes + at + WORD_BYTES, frames);
    }
    blocks->size -= at;
    if (at > 0) memmove(blocks->bytes, blocks->bytes + at, blocks->size);
    return !ends_file || verify_end(unblocker, blocks->size, error);
}

void bl_unblocker_free(bl_unblocker *unblocker) {
    bl_buffer_free(&unblocker->record);
}

/* Writing */

void bl_blocker_flush(bl_blocker *blocker, bl_buffer *blocks) {
    const uint32_t size = WORD_BYTES + (uint32_t)blocker->block.size;
    if (blocker->block.size == 0) return;
    append_after_word(blocks, size > SMALL_BLOCK_BYTES_MAX ? LARGE_BLOCK | size : size << 16,
                      blocker->block.bytes, blocker->block.size);
    blocker->block.size = 0;
}

static void add_record(bl_blocker *b, const uint8_t *data, uint32_t size, bl_buffer *blocks) {
    const uint32_t block_data = b->block_bytes - 2 * WORD_BYTES, most = BL_MIN(block_data, SEGMENT_DATA_MAX);
    if (b->block.size + (size <= most ? size : 1) > block_data) bl_blocker_flush(b, blocks);
    for (uint32_t code = 0;; code = CONTINUED) {
        const uint32_t part = BL_MIN(size, BL_MIN(most, block_data - (uint32_t)b->block.size));
        append_after_word(&b->block, (WORD_BYTES + part) << 16 | code | (part < size ? CONTINUES : 0), data,
                          part);
        if (part == size) return;
        bl_blocker_flush(b, blocks);
        data += part;
        size -= part;
    }
}

/* As far as the bytes at hand tell. */
BL_INLINE size_t frame_bytes(const uint8_t *frame, size_t size_at_hand) {
    return WORD_BYTES + (size_at_hand < WORD_BYTES ? 0 : load_word(frame));
}

void bl_blocker_add(bl_blocker *blocker, const uint8_t *frames, size_t size_bytes, bl_buffer *blocks) {
    bl_buffer *cut = &blocker->frame;
    for (size_t size = 0; size_bytes > 0; frames += size, size_bytes -= size) {
        if (cut->size == 0 && (size = frame_bytes(frames, size_bytes)) <= size_bytes) {
            add_record(blocker, frames + WORD_BYTES, load_word(frames), blocks);
            continue;
        }
        size = BL_MIN(frame_bytes(cut->bytes, cut->size) - cut->size, size_bytes);
        bl_buffer_append(cut, frames, size);
        if (cut->size < frame_bytes(cut->bytes, cut->size)) continue;
        add_record(blocker, cut->bytes + WORD_BYTES, load_word(cut->bytes), blocks);
        cut->size = 0;
    }
}

void bl_blocker_free(bl_blocker *blocker) {
    bl_buffer_free(&blocker->frame);
    bl_buffer_free(&blocker->block);
}
