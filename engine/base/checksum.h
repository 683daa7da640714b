/* CRC-64/XZ. Unlike a hash, the checksums of pieces join into the checksum of the whole, so a file has the
 * same checksum wherever blocks, partitions and restarts cut it. */
#pragma once

#include "engine/base/compiler.h"

/* Zeroed, it describes no bytes. */
typedef struct {
    uint64_t crc, bytes;
} bl_checksum;

void bl_checksum_add(bl_checksum *checksum, const void *bytes, size_t size_bytes);
/* Adds the text and its end. NULL is empty. */
void bl_checksum_add_text(bl_checksum *checksum, const char *text);
/* As if the bytes behind `next` had been added. */
void bl_checksum_join(bl_checksum *checksum, bl_checksum next);
/* The checksum of a whole file, from that of its records and the bytes around them. */
bl_checksum bl_checksum_framed(const void *head, size_t head_bytes, bl_checksum records, const void *tail,
                               size_t tail_bytes);

BL_INLINE bool bl_checksum_equal(bl_checksum a, bl_checksum b) {
    return a.crc == b.crc && a.bytes == b.bytes;
}
