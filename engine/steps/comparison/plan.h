/* A comparison is a list of parts. Each is one value in both records, or a choice among views of the same
 * bytes that no type decides, which are lists of parts in turn. */
#pragma once

#include "engine/record/cells.h"
#include "engine/steps/comparison.h"
#include "engine/steps/comparison/sieve.h"

/* The fields that every comparison starts with. */
enum { TYPE_FIELD, FILLER_FIELD };

typedef struct item item;
struct item {
    bl_cell cells[BL_HANDS]; /* Until it is paired, only the first is set, whichever file it is from. */
    const char *label;       /* What it pairs by. */
    item *first_entry;       /* Of its field. It may be this one. */
    size_t field;            /* Its place among the comparison's. */
    bool is_paired, is_ignored;
    bool is_reported;   /* As unpaired. */
    bool is_named;      /* By the terms. */
    bool is_in_step;    /* Where the types and the counters agree, both records have it or neither. */
    bl_patches patches; /* Empty if the sieve cannot tell. */
    /* Unless these are 0, they take both values to the field's scale, where they and their difference fit 64
     * bits. */
    int64_t factors[BL_HANDS];
    uint64_t tolerated_units;
};

typedef struct part part;
typedef BL_VECTOR(part) part_list;

typedef struct {
    const bl_field *field;
    part_list parts;
    bool is_whole; /* It reads all the bytes in question. */
    bool is_named;
    uint32_t number_bytes;
} view;

struct part {
    item *item; /* NULL for a choice. */
    BL_VECTOR(view) views;
};

typedef BL_VECTOR(item *) item_list;

/* One file's record. */
typedef struct {
    part_list parts;
    item_list items;
} outline;

/* With items for FILLER, for the bytes that a view leaves over, and for those past the layout. */
outline bl_comparison_outline(bl_arena *arena, const bl_file *file);

typedef struct {
    const bl_entry_guard *guards[BL_HANDS];
} counter_pair;

typedef struct bl_comparison_plan {
    const bl_file *files[BL_HANDS];
    const bl_encoding *encodings[BL_HANDS];
    const bl_translation *translation;
    bool prints[BL_HANDS][256];
    bool trims_low_values; /* A file holds values as text, which has lost them. */
    bool mixes_utf8;       /* One file may hold it, and the other is in a code page. */
    part_list parts;
    /* Those with sums, for records that are alone: plain numbers, and the rest. */
    part_list plain_sums, other_sums;
    size_t item_count;
    bl_sieve sieve;
    size_t *partner_types; /* For each type of the left, its place among the right's. */
    BL_VECTOR(counter_pair) counters;
} comparison_plan;

BL_INLINE bool has_value(const bl_field *field) {
    return bl_field_holds_number(field) || field->kind == BL_FIELD_FLOAT;
}

BL_INLINE bool is_narrow_number(const part *p) {
    return p->item && p->item->is_in_step && p->item->factors[BL_LEFT];
}

/* One that every record has. */
BL_INLINE bool is_plain_number(const part *p) {
    return is_narrow_number(p) && !p->item->cells->view && !p->item->cells->guard;
}

/* Whether the sieve shows that the part is equal. The couple's flags are `pitch` apart. */
bool bl_choice_is_clean(const part *choice, const uint64_t *flags, size_t pitch);
BL_INLINE bool part_is_clean(const part *p, const uint64_t *flags, size_t pitch) {
    if (!p->item) return bl_choice_is_clean(p, flags, pitch);
    const bl_patches patches = p->item->patches;
    for (size_t i = 0; i < patches.count; i++)
        BL_TRY(!(flags[patches.items[i].mesh * pitch] & patches.items[i].bits));
    return patches.count > 0;
}
