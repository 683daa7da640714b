/* ISA-L reads gzip as a stream. What it writes depends on the processor, so libdeflate writes. */
#include "engine/io/compression.h"

#include <isa-l/igzip_lib.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <zstd.h>

enum { GZIP_LEVEL = 1, GZIP_FIRST_BYTE = 0x1F };

const char *bl_compression_name(bl_compression compression) {
    return compression == BL_GZIP ? "gzip" : compression == BL_ZSTD ? "zstd" : "none";
}

struct bl_compressor {
    struct libdeflate_compressor *gzip;
    ZSTD_CCtx *zstd;
};

bl_compressor *bl_compressor_open(bl_compression compression) {
    bl_compressor *compressor = bl_allocated(calloc(1, sizeof *compressor));
    if (compression == BL_GZIP) {
        compressor->gzip = bl_allocated(libdeflate_alloc_compressor(GZIP_LEVEL));
    } else {
        compressor->zstd = bl_allocated(ZSTD_createCCtx());
        ZSTD_CCtx_setParameter(compressor->zstd, ZSTD_c_checksumFlag, 1);
    }
    return compressor;
}

void bl_compress(bl_compressor *compressor, const bl_buffer *piece, bl_buffer *member) {
    struct libdeflate_compressor *gzip = compressor->gzip;
    const void *bytes = piece->size ? (const void *)piece->bytes : "";
    const size_t room =
        gzip ? libdeflate_gzip_compress_bound(gzip, piece->size) : ZSTD_compressBound(piece->size);
    uint8_t *start = bl_buffer_extend(member, room);
    const size_t size = gzip ? libdeflate_gzip_compress(gzip, bytes, piece->size, start, room)
                             : ZSTD_compress2(compressor->zstd, start, room, bytes, piece->size);
    bl_allocated(size > 0 && size <= room ? start : NULL); /* With that much room, only memory can lack. */
    member->size -= room - size;
}

void bl_compressor_close(bl_compressor *compressor) {
    if (!compressor) return;
    libdeflate_free_compressor(compressor->gzip);
    ZSTD_freeCCtx(compressor->zstd);
    free(compressor);
}

struct bl_expander {
    enum { AT_START, IN_HEADER, IN_MEMBER, AFTER_MEMBER } place;
    ZSTD_DCtx *zstd;
    struct isal_gzip_header header;
    struct inflate_state gzip;
};

bl_expander *bl_expander_open(bl_compression compression) {
    bl_expander *expander = bl_allocated(calloc(1, sizeof *expander));
    if (compression == BL_GZIP) {
        isal_inflate_init(&expander->gzip);
    } else {
        expander->zstd = bl_allocated(ZSTD_createDCtx());
        /* For files that were made with --long. */
        ZSTD_DCtx_setParameter(expander->zstd, ZSTD_d_windowLogMax,
                               ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
    }
    return expander;
}

static const char *inflate_some(bl_expander *e) {
    struct inflate_state *state = &e->gzip;
    /* Tapes pad a file with zeros. */
    for (; e->place == AFTER_MEMBER && state->avail_in > 0 && *state->next_in == 0; state->avail_in--)
        state->next_in++;
    if (e->place == AT_START || e->place == AFTER_MEMBER) {
        if (state->avail_in == 0) return NULL;
        if (*state->next_in != GZIP_FIRST_BYTE) return "other bytes follow the compressed ones";
        isal_inflate_reset(state);
        isal_gzip_header_init(&e->header);
        state->crc_flag = ISAL_GZIP_NO_HDR_VER;
        e->place = IN_HEADER;
    }
    if (e->place == IN_HEADER) {
        const int result = isal_read_gzip_header(state, &e->header);
        if (result != ISAL_DECOMP_OK) return result == ISAL_END_INPUT ? NULL : "a header is invalid";
        e->place = IN_MEMBER;
    }
    const int result = isal_inflate(state);
    if (result != ISAL_DECOMP_OK)
        return result == ISAL_INCORRECT_CHECKSUM ? "a checksum does not agree" : "a block is invalid";
    if (state->block_state == ISAL_BLOCK_FINISH) e->place = AFTER_MEMBER;
    return NULL;
}

static const char *expand_gzip(bl_expander *e, ZSTD_inBuffer *in, ZSTD_outBuffer *out) {
    struct inflate_state *state = &e->gzip;
    state->next_in = (uint8_t *)in->src + in->pos;
    state->avail_in = (uint32_t)(in->size - in->pos);
    state->next_out = out->dst;
    state->avail_out = (uint32_t)out->size;
    const char *fault = inflate_some(e);
    in->pos = in->size - state->avail_in;
    out->pos = out->size - state->avail_out;
    return fault;
}

static const char *expand_zstd(bl_expander *e, ZSTD_inBuffer *in, ZSTD_outBuffer *out) {
    if (e->place != IN_MEMBER && in->pos == in->size) return NULL;
    const size_t result = ZSTD_decompressStream(e->zstd, out, in);
    e->place = result == 0 ? AFTER_MEMBER : IN_MEMBER;
    return ZSTD_isError(result) ? ZSTD_getErrorName(result) : NULL;
}

const char *bl_expand(bl_expander *expander, const bl_buffer *packed, size_t *used, bl_buffer *expanded,
                      size_t room) {
    ZSTD_inBuffer in = {packed->bytes, packed->size, *used};
    ZSTD_outBuffer out = {bl_buffer_extend(expanded, room), room};
    const char *fault = expander->zstd ? expand_zstd(expander, &in, &out) : expand_gzip(expander, &in, &out);
    *used = in.pos;
    expanded->size -= room - out.pos;
    return fault;
}

bool bl_expander_is_whole(const bl_expander *expander) {
    return expander->place == AFTER_MEMBER;
}

void bl_expander_close(bl_expander *expander) {
    if (expander) ZSTD_freeDCtx(expander->zstd);
    free(expander);
}
