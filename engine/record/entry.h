/* The syntax of one data description entry, from its name to its period. */
#pragma once

#include "engine/record/layout.h"
#include "engine/record/usage.h"

/* The clauses that a group hands down to the fields in it. */
typedef struct {
    const bl_usage_clause *usage; /* NULL if none is written. */
    bool sign_leads, sign_is_separate;
    bool is_synchronized;
} bl_storage;

/* NAME OF GROUP ... */
typedef struct {
    BL_VECTOR(const char *) parts; /* Empty if the clause is absent. */
    bl_position position;
} bl_qualified_name;

typedef struct {
    bl_field *field; /* Takes the name, OCCURS, JUSTIFIED, BLANK WHEN ZERO and VALUE. */
    bl_storage storage;
    /* Each is NULL unless the entry has that clause. */
    const bl_token *picture, *redefined_name, *sign;
    bl_qualified_name counter; /* DEPENDING ON */
} bl_entry;

/* Both start after the level number. */
bool bl_entry_parse(bl_arena *arena, bl_tokens *tokens, const bl_encoding *encoding, bl_entry *entry);
bool bl_entry_parse_condition(bl_arena *arena, bl_tokens *tokens, const bl_encoding *encoding,
                              bl_condition_name *condition);

/* Takes a whole number without a sign, at most `high`. */
bool bl_entry_accept_integer(bl_tokens *tokens, uint32_t high, uint32_t *value);
