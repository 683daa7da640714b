/* Account numbers come in slots of eight. A slot has one master, in its lower half, and a free number in its
 * upper half for a new account. A piece is a run of slots with its exact share of both files, so pieces can
 * be made in any order. The generator follows whether each account exists, so a transaction is wrong only
 * where it is meant to be. */
#include "datagen/bank.h"

#include <string.h>

#include "datagen/fill.h"
#include "datagen/random.h"
#include "engine/record/number.h"

enum {
    NUMBER_BYTES = 10,
    NAME_BYTES = 30,
    RECORD_BYTES = 100,
    FIRST_NUMBER = 1000000000,
    SLOT_NUMBERS = 8,
    PIECE_RECORDS = 1 << 16,
    MISTAKE_PERIOD = 500, /* One mistake in each full run of this many: a fifth of a 1% limit. */
};

typedef struct {
    uint8_t number[NUMBER_BYTES], holder[NAME_BYTES], balance[7], status, type, interest_due[6], filler[45];
} account_record;

typedef struct {
    uint8_t number[NUMBER_BYTES], action, amount[7], holder[NAME_BYTES], filler[52];
} posting_record;

_Static_assert(sizeof(account_record) == RECORD_BYTES && sizeof(posting_record) == RECORD_BYTES, "layouts");

static const bl_number_format money = {.usage = BL_PACKED, .size = 7, .digits = 13, .is_signed = true};
static const bl_number_format interest = {.usage = BL_PACKED, .size = 6, .digits = 11, .is_signed = true};

typedef enum { UNKNOWN_ACTION, ADD_EXISTING, CHANGE_MISSING, DELETE_MISSING, MISTAKE_KINDS } mistake_kind;

typedef struct {
    bl_bank_options options;
    const bl_generated *masters, *postings;
    uint64_t slots, pieces;
    uint64_t hot_slot, hot_postings, spread_postings;
} bank_plan;

typedef struct {
    const bank_plan *plan;
    const uint8_t *characters; /* From ASCII to the files' encoding. */
    bl_random random;
    bl_stretch masters, postings;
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

static void *start_record(bank_piece *piece, bl_stretch *stretch) {
    uint8_t *record = bl_stretch_next(stretch);
    memcpy(record, piece->number, NUMBER_BYTES);
    memset(record + NUMBER_BYTES, piece->characters[' '], RECORD_BYTES - NUMBER_BYTES);
    return record;
}

static void write_master(bank_piece *piece) {
    bl_random *random = &piece->random;
    account_record *account = start_record(piece, &piece->masters);
    int64_t balance = draw_balance(random);
    /* No more than a month earns at the best rate. */
    int64_t due = balance > 0 ? (int64_t)bl_random_below(random, (uint64_t)balance / 600 + 1) : 0;
    put_name(piece, account->holder);
    account->status = piece->characters[bl_random_one_in(random, 20) ? 'C' : 'A'];
    account->type = piece->characters[bl_random_one_in(random, 5) ? 'P' : 'S'];
    bl_number_encode_narrow(&money, balance, account->balance);
    bl_number_encode_narrow(&interest, due, account->interest_due);
}

static void write_posting(bank_piece *piece, uint8_t action) {
    static const uint32_t ceilings[] = {20, 100, 500, 5000};
    posting_record *posting = start_record(piece, &piece->postings);
    int64_t amount = action == 'D' ? 0 : draw_cents(&piece->random, ceilings, BL_COUNT(ceilings));
    if (action == 'A')
        put_name(piece, posting->holder);
    else if (bl_random_one_in(&piece->random, 2))
        amount = -amount;
    posting->action = piece->characters[action];
    bl_number_encode_narrow(&money, amount, posting->amount);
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
static void post(bank_piece *piece, bool is_hot) {
    bool is_mistake = piece->posting == piece->next_mistake;
    write_posting(piece, is_mistake ? choose_mistake(piece, is_hot) : choose_action(piece, is_hot));
    if (is_mistake) piece->next_mistake = find_mistake(piece);
}

static void start_slot(bank_piece *piece, uint64_t slot) {
    uint64_t first = FIRST_NUMBER + slot * SLOT_NUMBERS, half = SLOT_NUMBERS / 2;
    set_number(piece, first + bl_random_below(&piece->random, half));
    piece->free_number = first + half + bl_random_below(&piece->random, half);
    piece->exists = piece->plan->options.accounts > 0;
    if (piece->exists) write_master(piece);
}

static bool fill_piece(const void *context, uint64_t index, bl_error *error) {
    const bank_plan *plan = context;
    uint64_t slot = bl_share(plan->slots, index, plan->pieces);
    uint64_t end_slot = bl_share(plan->slots, index + 1, plan->pieces);
    uint64_t first = bl_share(plan->spread_postings, index, plan->pieces);
    uint64_t left = bl_share(plan->spread_postings, index + 1, plan->pieces) - first;
    if (slot > plan->hot_slot) first += plan->hot_postings;
    bank_piece piece = {.plan = plan,
                        .characters = plan->options.encoding->from_ascii,
                        .random = bl_random_start(plan->options.seed, index),
                        .masters = {plan->masters, slot},
                        .postings = {plan->postings, first},
                        .posting = first};
    piece.next_mistake = find_mistake(&piece);

    for (; slot < end_slot; slot++) {
        start_slot(&piece, slot);
        for (uint64_t i = 0; slot == plan->hot_slot && i < plan->hot_postings; i++)
            post(&piece, true);
        /* Deals from a shuffled deck of transactions and slot ends, so that every way to share them out is
         * as likely as any other, and the last slot ends with none left. */
        for (; left > 0 && bl_random_below(&piece.random, left + end_slot - slot - 1) < left; left--)
            post(&piece, false);
    }
    bool wrote_masters = bl_stretch_finish(&piece.masters, error);
    return bl_stretch_finish(&piece.postings, error) && wrote_masters;
}

bool bl_bank_generate(bl_arena *arena, const bl_bank_options *options, const char *master_path,
                      const char *transactions_path, bl_error *error) {
    bl_generated files[2] = {0};
    bank_plan plan = {.options = *options, .masters = &files[0], .postings = &files[1]};
    plan.hot_postings = bl_share(options->transactions, options->hot_percent, 100);
    plan.spread_postings = options->transactions - plan.hot_postings;
    /* A bank without accounts opens them as it goes. */
    plan.slots = options->accounts;
    if (plan.slots == 0) plan.slots = BL_MIN(plan.spread_postings / 4 + 1, BL_BANK_ACCOUNTS_MAX);
    plan.hot_slot = plan.slots / 2;
    plan.pieces = BL_MIN((plan.slots + plan.spread_postings) / PIECE_RECORDS + 1, plan.slots);

    bool succeeded =
        bl_generated_open(arena, &files[0], master_path, RECORD_BYTES, options->accounts, error) &&
        bl_generated_open(arena, &files[1], transactions_path, RECORD_BYTES, options->transactions, error) &&
        bl_pieces_fill(plan.pieces, fill_piece, &plan, error) &&
        bl_drafts_publish((bl_draft *[]){&files[0].draft, &files[1].draft}, 2, error);
    bl_draft_close(&files[0].draft);
    bl_draft_close(&files[1].draft);
    return succeeded;
}
