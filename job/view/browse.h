/* Picks the records of a file that someone wants to see, by number or by key, and reads little else. */
#pragma once

#include "engine/io/review.h"

/* A record's number from 1. Where the records before it were never counted, its first byte's. */
typedef struct {
    uint64_t number;
    bool is_byte;
} bl_record_place;

typedef struct {
    bl_record_place place;
    const uint8_t *bytes;
    uint32_t placed_bytes; /* See bl_review_placed_bytes. */
    const char *flaw;      /* NULL if it has none. */
} bl_shown_record;

typedef struct {
    const bl_review *review;
    uint64_t skip, count;  /* Among the records that have the key, if there is one. */
    const bl_key *key;     /* May be NULL. */
    const uint8_t *wanted; /* A record with that key. */
    bool is_unsorted;
    /* The record is only lent. False ends the browsing. */
    bool (*show)(void *listener, const bl_shown_record *record);
    void *listener;
} bl_browsing;

typedef struct {
    bl_record_place place;
    const char *key; /* NULL if there is no such record. */
} bl_neighbour;

typedef struct {
    uint64_t met; /* Records, or those with the key. All of them, unless it `has_more`. */
    bool has_more;
    bl_neighbour before, after;
    uint64_t invalid_keys; /* Passed over. */
} bl_browsed;

/* A fault in the framing or the order fails it, after the records before that were shown. */
bool bl_browse(bl_arena *arena, const bl_browsing *browsing, bl_browsed *result, bl_error *error);
/* "record 12", or "the record at byte 1,201". */
const char *bl_record_place_text(bl_arena *arena, bl_record_place place);
