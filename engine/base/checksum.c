#include "engine/base/checksum.h"

#include <isa-l/crc64.h>
#include <pthread.h>
#include <string.h>

/* Polynomials over GF(2) with the bits reversed, as the CRC keeps them: the top bit is x^0. */
static const uint64_t POLYNOMIAL = 0xC96C5795D7870F42;
static const uint64_t ONE = UINT64_C(1) << 63;

/* shifts[place][digit] is x^(8 * digit * 16^place): it moves a CRC past that many bytes. */
static uint64_t shifts[16][16];
static pthread_once_t shifts_made = PTHREAD_ONCE_INIT;

static uint64_t multiply(uint64_t a, uint64_t b) {
    uint64_t product = 0;
    for (; a; a <<= 1) {
        product ^= b & -(a >> 63);
        b = b >> 1 ^ (POLYNOMIAL & -(b & 1));
    }
    return product;
}

static void make_shifts(void) {
    uint64_t step = ONE >> 8;
    for (size_t place = 0; place < 16; place++) {
        shifts[place][0] = ONE;
        for (size_t digit = 1; digit < 16; digit++)
            shifts[place][digit] = multiply(shifts[place][digit - 1], step);
        step = multiply(shifts[place][15], step);
    }
}

void bl_checksum_add(bl_checksum *checksum, const void *bytes, size_t size_bytes) {
    if (size_bytes == 0) return;
    checksum->crc = crc64_ecma_refl(checksum->crc, bytes, size_bytes);
    checksum->bytes += size_bytes;
}

void bl_checksum_add_text(bl_checksum *checksum, const char *text) {
    bl_checksum_add(checksum, text ? text : "", (text ? strlen(text) : 0) + 1);
}

void bl_checksum_join(bl_checksum *checksum, bl_checksum next) {
    pthread_once(&shifts_made, make_shifts);
    size_t place = 0;
    for (uint64_t rest = next.bytes; rest; rest >>= 4, place++)
        checksum->crc = multiply(shifts[place][rest & 15], checksum->crc);
    checksum->crc ^= next.crc;
    checksum->bytes += next.bytes;
}

bl_checksum bl_checksum_framed(const void *head, size_t head_bytes, bl_checksum records, const void *tail,
                               size_t tail_bytes) {
    bl_checksum whole = {0};
    bl_checksum_add(&whole, head, head_bytes);
    bl_checksum_join(&whole, records);
    bl_checksum_add(&whole, tail, tail_bytes);
    return whole;
}
