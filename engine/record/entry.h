/* The syntax of one data description entry, from its name to its period. */
#pragma once

#include "engine/record/layout.h"
#include "engine/record/usage.h"

/* The clauses that a group hands down to the fields in it. */
typedef struct {
    const bl_usage_clause *usage; /* NULL if none is written. */
    bool is_unsigned;             /* After BINARY-LONG and its kin. */
    bool sign_leads, sign_is_separate;
    bool is_synchronized;
} bl_storage;

/* NAME OF GROUP ... */
typedef struct {
    BL_VECTOR(const char *) parts; /* Empty if the clause is absent. */
    bl_position position;
} bl_qualified_name;

typedef struct bl_entry {
    bl_field *field;              /* Takes the name, OCCURS, JUSTIFIED, BLANK WHEN ZERO and VALUE. */
    const struct bl_entry *outer; /* Of its group, while that is being read. */
    bl_storage storage;
    /* Each is NULL unless the entry has that clause. */
    const bl_token *picture, *redefined_name, *sign;
    bl_qualified_name counter; /* DEPENDING ON */
    /* Only for a level 66. */
    bl_qualified_name first_renamed, last_renamed;
    bl_field *record;
} bl_entry;

/* These start after the level number. */
bool bl_entry_parse(bl_arena *arena, bl_tokens *tokens, const bl_encoding *encoding, bl_entry *entry);
bool bl_entry_parse_renames(bl_arena *arena, bl_tokens *tokens, bl_entry *entry);
/* A level 88 under `owner`. */
bool bl_entry_parse_condition(bl_arena *arena, bl_tokens *tokens, const bl_encoding *encoding,
                              bl_entry *owner, bl_condition_name *condition);

/* Takes a whole number without a sign, at most `high`. */
bool bl_entry_accept_integer(bl_tokens *tokens, uint32_t high, uint32_t *value);
