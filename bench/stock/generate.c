/* generate ITEMS MOVEMENTS: writes the inputs of stock.yaml into the current folder, and in expected.dat the
 * new items that the job must give. It shares no record handling with bline. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "datagen/random.h"

enum { SPACE = 0x40, LETTER_A = 0xC1, LETTER_I = 0xC9, LETTER_L = 0xD3, LETTER_R = 0xD9 }; /* EBCDIC */
enum { UNSIGNED = 0xF0, PLUS = 0xC0, PARTS_IN_DEPOT = 150000, FIRST_DAY = 20240301 };

typedef struct {
    uint64_t depot, part, on_hand, unit_cost, last_moved, reorder_level;
} stock_item;

typedef struct {
    uint64_t moved_on, quantity, price;
    bool is_receipt;
} movement;

static uint8_t *put_zoned(uint8_t *to, size_t size, uint64_t value, uint8_t sign) {
    for (size_t i = size; i-- > 0; value /= 10, sign = UNSIGNED)
        to[i] = (uint8_t)(sign | value % 10);
    return to + size;
}

static uint8_t *put_packed(uint8_t *to, size_t size, uint64_t value) {
    to[size - 1] = (uint8_t)(value % 10 << 4 | 0xC);
    value /= 10;
    for (size_t i = size - 1; i-- > 0; value /= 100)
        to[i] = (uint8_t)(value / 10 % 10 << 4 | value % 10);
    return to + size;
}

static void write_item(FILE *file, const stock_item *item) {
    uint8_t record[128];
    memset(record, SPACE, sizeof record);
    memset(record, LETTER_A + (int)(item->part % 9), 8 + item->part % 32);
    uint8_t *to = put_zoned(record + 40, 4, item->depot, UNSIGNED);
    to = put_packed(to, 5, item->part);
    to = put_zoned(to, 7, item->on_hand, PLUS);
    to = put_zoned(to, 7, item->unit_cost, UNSIGNED);
    to = put_zoned(to, 13, item->on_hand * item->unit_cost, PLUS);
    to = put_zoned(to, 8, item->last_moved, UNSIGNED);
    to = put_zoned(to, 5, item->reorder_level, UNSIGNED);
    *to = item->on_hand < item->reorder_level ? LETTER_L : LETTER_A;
    fwrite(record, sizeof record, 1, file);
}

static void write_movement(FILE *file, const stock_item *item, const movement *move) {
    uint8_t record[80];
    memset(record, SPACE, sizeof record);
    uint8_t *to = put_zoned(record, 4, item->depot, UNSIGNED);
    for (int shift = 24; shift >= 0; shift -= 8)
        *to++ = (uint8_t)(item->part >> shift);
    to = put_zoned(to, 8, move->moved_on, UNSIGNED);
    *to++ = move->is_receipt ? LETTER_R : LETTER_I;
    put_zoned(put_zoned(to, 5, move->quantity, PLUS), 7, move->price, UNSIGNED);
    fwrite(record, sizeof record, 1, file);
}

/* About one in a thousand asks for more than there is. */
static movement draw_movement(bl_random *random, const stock_item *item) {
    movement move = {.moved_on = FIRST_DAY + bl_random_below(random, 28)};
    move.is_receipt = bl_random_below(random, 20000) >= 8000 + item->on_hand || item->on_hand == 0;
    move.quantity = 1 + bl_random_below(random, move.is_receipt ? 2000 : item->on_hand);
    move.price = 1 + bl_random_below(random, 99999);
    if (!move.is_receipt && bl_random_one_in(random, 500)) move.quantity += item->on_hand;
    return move;
}

static void apply(stock_item *item, const movement *move) {
    if (move->is_receipt) {
        uint64_t value = item->on_hand * item->unit_cost + move->quantity * move->price;
        item->on_hand += move->quantity;
        item->unit_cost = (2 * value + item->on_hand) / (2 * item->on_hand);
    } else {
        if (move->quantity > item->on_hand) return;
        item->on_hand -= move->quantity;
    }
    item->last_moved = move->moved_on;
}

static FILE *create(const char *path) {
    FILE *file = fopen(path, "wb");
    if (!file) err(1, "%s", path);
    return file;
}

static void finish(FILE *file) {
    if (ferror(file) || fclose(file) != 0) err(1, "write");
}

int main(int argc, char **argv) {
    if (argc != 3) errx(2, "usage: generate ITEMS MOVEMENTS");
    uint64_t count = strtoull(argv[1], NULL, 10), left = strtoull(argv[2], NULL, 10);
    FILE *items = create("items.dat"), *movements = create("movements.dat"),
         *expected = create("expected.dat");
    bl_random random = {0};
    for (uint64_t i = 0; i < count; i++) {
        stock_item item = {.depot = 1 + i / PARTS_IN_DEPOT, .last_moved = FIRST_DAY - 100};
        item.part = i % PARTS_IN_DEPOT * 1000 + bl_random_below(&random, 1000);
        item.on_hand = bl_random_below(&random, 5000);
        item.unit_cost = 1 + bl_random_below(&random, 99999);
        item.reorder_level = bl_random_below(&random, 2000);
        write_item(items, &item);
        for (; left > 0 && bl_random_below(&random, left + count - i - 1) < left; left--) {
            movement move = draw_movement(&random, &item);
            write_movement(movements, &item, &move);
            apply(&item, &move);
        }
        write_item(expected, &item);
    }
    finish(items);
    finish(movements);
    finish(expected);
    return 0;
}
