/* Account numbers come in slots of eight. A slot has one master, in its lower half, and a free number in its
 * upper half for a new account. A piece is a run of slots with its exact share of both files, so pieces can
 * be made in any order. The generator follows whether each account exists, so a transaction is wrong only
 * where it is meant to be. */
#include "datagen/bank.h"

#include <string.h>

#include "datagen/fill.h"
#include "datagen/random.h"
#include "engine/record/copybook.h"

enum {
    NUMBER_BYTES = 10,
    FIRST_NUMBER = 1000000000,
    SLOT_NUMBERS = 8,
    PIECE_RECORDS = 1 << 16,
    LONG_PIECE_RECORDS = 4 * PIECE_RECORDS,
    MISTAKE_PERIOD = 500, /* One mistake in each full run of this many: a fifth of a 1% limit. */
};

/* Each %s is the usage of an amount. */
#define ACCOUNT_COPYBOOK                                                                                     \
    "01 ACCOUNT-MASTER.\n"                                                                                   \
    "05 ACCOUNT-NUMBER PIC X(10). 05 HOLDER PIC X(30).\n"                                                    \
    "05 BALANCE PIC S9(11)V99 %s.\n"                                                                         \
    "05 ACCOUNT-STATUS PIC X. 05 ACCOUNT-TYPE PIC X.\n"                                                      \
    "05 INTEREST-DUE PIC S9(9)V99 %s. 05 FILLER PIC X(45).\n"
#define POSTING_COPYBOOK                                                                                     \
    "01 POSTING.\n"                                                                                          \
    "05 ACCOUNT-NUMBER PIC X(10). 05 ACTION PIC X.\n"                                                        \
    "05 AMOUNT PIC S9(11)V99 %s.\n"                                                                          \
    "05 NEW-HOLDER PIC X(30). 05 FILLER PIC X(52).\n"

/* Places in the copybooks. */
enum { HOLDER = 1, BALANCE, ACCOUNT_STATUS, ACCOUNT_TYPE, INTEREST_DUE };
enum { ACTION = 1, AMOUNT, NEW_HOLDER };

typedef enum { UNKNOWN_ACTION, ADD_EXISTING, CHANGE_MISSING, DELETE_MISSING, MISTAKE_KINDS } mistake_kind;

typedef struct {
    bl_bank_options options;
    bl_file masters, postings;
    bl_field *const *account, *const *posting;
    uint64_t slots, pieces;
    uint64_t hot_slot, hot_postings, spread_postings;
} bank_plan;

typedef struct {
    const bank_plan *plan;
    const uint8_t *characters; /* From ASCII to the files' encoding. */
    bl_random random;
    bl_stretch *masters, *postings;
    uint64_t posting, next_mistake; /* Places in the transaction file. */
    /* The account that the next transaction is for. */
    uint8_t number[NUMBER_BYTES];
    bool exists;
    uint64_t free_number; /* 0 once the slot's is in use. */
} bank_piece;

static void set_number(bank_piece *piece, uint64_t number) {
    for (size_t i = NUMBER_BYTES; i-- > 0; number /= 10)
        piece->number[i] = piece->characters['0' + number % 10];
}

static uint8_t *put_word(bank_piece *piece, uint8_t *to, const char *const *words, size_t count) {
    for (const char *letter = words[bl_random_below(&piece->random, count)]; *letter; letter++)
        *to++ = piece->characters[(uint8_t)*letter];
    return to;
}

/* Over spaces. */
static void put_name(bank_piece *piece, uint8_t *name) {
    static const char *const given[] = {"ADA",   "AMARA", "BORIS", "CARMEN", "CHEN",  "DMITRI",
                                        "ELIF",  "EMMA",  "FARAH", "GRACE",  "HUGO",  "INGRID",
                                        "JAMAL", "KENJI", "LEILA", "LUCA",   "MARIA", "NIKHIL",
                                        "OLGA",  "PRIYA", "SEAN",  "TOMAS",  "YUKI",  "ZOE"};
    static const char *const starts[] = {"AL",  "BEN", "CAR", "DAL", "ES",  "FER", "GAL", "HAM",
                                         "KOV", "LIN", "MOR", "NAK", "OKA", "PET", "ROS", "WIL"};
    static const char *const middles[] = {"", "", "", "A", "AN", "EL", "ER", "I", "ING", "O", "OV", "U"};
    static const char *const ends[] = {"BERG", "DEZ",   "FORD", "LEY", "MAN", "MURA",
                                       "NEN",  "RIDGE", "SKI",  "SON", "TON", "VIC"};
    name = put_word(piece, name, given, BL_COUNT(given)) + 1;
    name = put_word(piece, name, starts, BL_COUNT(starts));
    name = put_word(piece, name, middles, BL_COUNT(middles));
    put_word(piece, name, ends, BL_COUNT(ends));
}

/* Up to a ceiling that is itself drawn, so that small amounts are common and large ones occur. */
static int64_t draw_cents(bl_random *random, const uint32_t *ceilings, size_t count) {
    uint64_t ceiling = ceilings[bl_random_below(random, count)];
    return 1 + (int64_t)bl_random_below(random, ceiling * 100);
}

static int64_t draw_balance(bl_random *random) {
    static const uint32_t credit[] = {2000, 10000, 40000, 80000, 100000, 500000}, overdraft[] = {200, 5000};
    if (bl_random_one_in(random, 12)) return -draw_cents(random, overdraft, BL_COUNT(overdraft));
    return bl_random_one_in(random, 50) ? 0 : draw_cents(random, credit, BL_COUNT(credit));
}

static uint8_t *start_record(bank_piece *piece, bl_stretch *stretch) {
    uint8_t *record = bl_stretch_next(stretch);
    memcpy(record, piece->number, NUMBER_BYTES);
    memset(record + NUMBER_BYTES, piece->characters[' '], stretch->encoder->file->stride - NUMBER_BYTES);
    return record;
}

static void put_cents(const bl_field *field, int64_t cents, uint8_t *record) {
    bl_number_encode_narrow(&field->number, cents, record + field->offset);
}

static void write_master(bank_piece *piece) {
    bl_random *random = &piece->random;
    bl_field *const *fields = piece->plan->account;
    uint8_t *record = start_record(piece, piece->masters);
    int64_t balance = draw_balance(random);
    /* No more than a month earns at the best rate. */
    int64_t due = balance > 0 ? (int64_t)bl_random_below(random, (uint64_t)balance / 600 + 1) : 0;
    put_name(piece, record + fields[HOLDER]->offset);
    record[fields[ACCOUNT_STATUS]->offset] = piece->characters[bl_random_one_in(random, 20) ? 'C' : 'A'];
    record[fields[ACCOUNT_TYPE]->offset] = piece->characters[bl_random_one_in(random, 5) ? 'P' : 'S'];
    put_cents(fields[BALANCE], balance, record);
    put_cents(fields[INTEREST_DUE], due, record);
}

static void write_posting(bank_piece *piece, uint8_t action) {
    static const uint32_t ceilings[] = {20, 100, 500, 5000};
    bl_field *const *fields = piece->plan->posting;
    uint8_t *record = start_record(piece, piece->postings);
    int64_t amount = action == 'D' ? 0 : draw_cents(&piece->random, ceilings, BL_COUNT(ceilings));
    if (action == 'A')
        put_name(piece, record + fields[NEW_HOLDER]->offset);
    else if (bl_random_one_in(&piece->random, 2))
        amount = -amount;
    record[fields[ACTION]->offset] = piece->characters[action];
    put_cents(fields[AMOUNT], amount, record);
    piece->posting++;
}

/* The place of the first mistake from the next transaction on. It depends on nothing but the seed. */
static uint64_t find_mistake(const bank_piece *piece) {
    const bl_bank_options *options = &piece->plan->options;
    for (uint64_t run = piece->posting / MISTAKE_PERIOD; run < options->transactions / MISTAKE_PERIOD;
         run++) {
        bl_random random = bl_random_start(~options->seed, run);
        uint64_t place = run * MISTAKE_PERIOD + bl_random_below(&random, MISTAKE_PERIOD);
        if (place >= piece->posting) return place;
    }
    return UINT64_MAX;
}

static void move_to_free_number(bank_piece *piece) {
    set_number(piece, piece->free_number);
    piece->free_number = 0;
    piece->exists = false;
}

/* An unknown action is wrong for any account, so it stands in where the kind whose turn it is cannot be had.
 */
static uint8_t choose_mistake(bank_piece *piece, bool is_hot) {
    mistake_kind kind = (mistake_kind)(piece->posting / MISTAKE_PERIOD % MISTAKE_KINDS);
    if (kind == UNKNOWN_ACTION) return 'X';
    if (kind == ADD_EXISTING) return piece->exists ? 'A' : 'X';
    if (piece->exists && piece->free_number && !is_hot) move_to_free_number(piece);
    if (piece->exists) return 'X';
    return kind == CHANGE_MISSING ? 'C' : 'D';
}

static uint8_t choose_action(bank_piece *piece, bool is_hot) {
    uint64_t percent = bl_random_below(&piece->random, 100);
    if (piece->exists && !is_hot) {
        if (percent < 3 && piece->free_number) move_to_free_number(piece);
        if (percent >= 98) {
            piece->exists = false;
            return 'D';
        }
    }
    if (piece->exists) return 'C';
    piece->exists = true;
    return 'A';
}

/* The hot account's transactions neither delete it nor move on from it. */
static bool post(bank_piece *piece, bool is_hot) {
    bool is_mistake = piece->posting == piece->next_mistake;
    write_posting(piece, is_mistake ? choose_mistake(piece, is_hot) : choose_action(piece, is_hot));
    if (is_mistake) piece->next_mistake = find_mistake(piece);
    return !piece->postings->has_failed;
}

static void start_slot(bank_piece *piece, uint64_t slot) {
    uint64_t first = FIRST_NUMBER + slot * SLOT_NUMBERS, half = SLOT_NUMBERS / 2;
    set_number(piece, first + bl_random_below(&piece->random, half));
    piece->free_number = first + half + bl_random_below(&piece->random, half);
    piece->exists = piece->plan->options.accounts > 0;
    if (piece->exists) write_master(piece);
}

/* A piece cannot end inside a slot, where it would not know whether the account exists. */
static bool is_long(const void *context, uint64_t index) {
    const bank_plan *plan = context;
    const bool is_hot = bl_share(plan->slots, index, plan->pieces) <= plan->hot_slot &&
                        plan->hot_slot < bl_share(plan->slots, index + 1, plan->pieces);
    return plan->spread_postings / plan->pieces + (is_hot ? plan->hot_postings : 0) > LONG_PIECE_RECORDS;
}

static bool fill_piece(const void *context, uint64_t index, bl_stretch *stretches, bl_error *error) {
    (void)error;
    const bank_plan *plan = context;
    uint64_t slot = bl_share(plan->slots, index, plan->pieces);
    uint64_t end_slot = bl_share(plan->slots, index + 1, plan->pieces);
    uint64_t first = bl_share(plan->spread_postings, index, plan->pieces);
    uint64_t left = bl_share(plan->spread_postings, index + 1, plan->pieces) - first;
    if (slot > plan->hot_slot) first += plan->hot_postings;
    bank_piece piece = {.plan = plan,
                        .characters = plan->masters.layout->convention.encoding->from_ascii,
                        .random = bl_random_start(plan->options.seed, index),
                        .masters = &stretches[0],
                        .postings = &stretches[1],
                        .posting = first};
    piece.next_mistake = find_mistake(&piece);

    for (; slot < end_slot; slot++) {
        start_slot(&piece, slot);
        for (uint64_t i = 0; slot == plan->hot_slot && i < plan->hot_postings; i++)
            BL_TRY(post(&piece, true));
        /* Deals from a shuffled deck of transactions and slot ends, so that every way to share them out is
         * as likely as any other, and the last slot ends with none left. */
        for (; left > 0 && bl_random_below(&piece.random, left + end_slot - slot - 1) < left; left--)
            BL_TRY(post(&piece, false));
    }
    return true;
}

static bool describe(bl_arena *arena, const bl_settings *settings, const char *copybook, const char *path,
                     bl_file *file, bl_error *error) {
    const bl_source source = {copybook, strlen(copybook), {"bank", 1, 1}};
    bl_convention convention;
    bl_setting culprit;
    *file = (bl_file){.name = path, .path = path};
    BL_TRY(bl_settings_convention(arena, settings, &convention, &culprit, error));
    BL_TRY(file->layout = bl_copybook_parse(arena, &source, BL_COPYBOOK_RECORD, &convention, error));
    return bl_settings_apply(settings, file, &culprit, error) && bl_file_finish(arena, file, error);
}

bool bl_bank_generate(bl_arena *arena, const bl_bank_options *options, const char *master_path,
                      const char *transactions_path, bl_error *error) {
    const char *usage = options->is_zoned ? "DISPLAY" : "PACKED-DECIMAL";
    bank_plan plan = {.options = *options};
    BL_TRY(describe(arena, &options->settings, bl_arena_printf(arena, ACCOUNT_COPYBOOK, usage, usage),
                    master_path, &plan.masters, error));
    BL_TRY(describe(arena, &options->settings, bl_arena_printf(arena, POSTING_COPYBOOK, usage),
                    transactions_path, &plan.postings, error));
    plan.account = plan.masters.layout->root->children.items[0]->children.items;
    plan.posting = plan.postings.layout->root->children.items[0]->children.items;
    plan.hot_postings = bl_share(options->transactions, options->hot_percent, 100);
    plan.spread_postings = options->transactions - plan.hot_postings;
    /* A bank without accounts opens them as it goes. */
    plan.slots = options->accounts;
    if (plan.slots == 0) plan.slots = BL_MIN(plan.spread_postings / 4 + 1, BL_BANK_ACCOUNTS_MAX);
    plan.hot_slot = plan.slots / 2;
    plan.pieces = BL_MIN((plan.slots + plan.spread_postings) / PIECE_RECORDS + 1, plan.slots);

    const bl_filling filling = {
        .files = {{&plan.masters, options->accounts}, {&plan.postings, options->transactions}},
        .file_count = 2,
        .threads = options->threads,
        .pieces = plan.pieces,
        .plan = &plan,
        fill_piece,
        is_long};
    return bl_fill(&filling, error);
}
