/* The inside of a machine, shared by its parts. */
#pragma once

#include <string.h>

#include "engine/rules/machine.h"

typedef struct {
    int64_t *values;
    uint8_t *changed;
    int64_t blank; /* Its value in a blank record. */
} column_state;

/* An operation, tied to this machine's memory. */
typedef struct instruction {
    const void *handler;
    const struct instruction *target;
    const struct area_state *area;
    union {
        int64_t *values;
        struct addend_sum *sum;
    };
    uint8_t *changed;
    bl_op op;
} instruction;

typedef struct area_state {
    uint8_t *records;
    size_t row; /* Of the current record, here and in the columns. 0 but for masters and transactions. */
    size_t size;
    const uint8_t *blank;
    uint64_t stamp; /* The key or event for which it was last freshened or found. */
} area_state;

/* Worth narrow + low + high * 2^64. No block has enough records to overflow the last two. */
typedef struct addend_sum {
    int64_t narrow;
    bl_int128 low, high;
} addend_sum;

struct bl_machine {
    const bl_program *program;
    const bl_kernels *kernels;
    const bl_lookup *lookups;
    instruction *code;
    int64_t *registers;
    mpz_t *bigs;
    column_state *columns;
    addend_sum *sums;
    bl_rows rows[2];
    uint8_t *present;
    area_state areas[BL_AREAS_MAX + 1];
    bl_key_value noted_key;
    bl_buffer undo;
    const bl_site *fault;
    bl_buffer lacking; /* Why text could not cross to another encoding. */
    bl_effects effects;
    struct bl_lanes *lanes; /* NULL if on-master does not start with arithmetic. */
};

#define NO_STAMP UINT64_MAX

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a wide register starts with its low half");

BL_INLINE bl_int128 get_wide(const int64_t *registers, uint32_t at) {
    bl_int128 value;
    memcpy(&value, registers + at, sizeof value);
    return value;
}

BL_INLINE void set_wide(int64_t *registers, uint32_t at, bl_int128 value) {
    memcpy(registers + at, &value, sizeof value);
}

BL_INLINE uint8_t *record_of(const area_state *area) {
    return area->records + area->row * area->size;
}

BL_INLINE uint8_t *bytes_at(const bl_machine *m, const bl_place *place) {
    return record_of(&m->areas[place->area]) + place->offset + m->registers[place->shift];
}

BL_INLINE size_t size_at(const bl_machine *m, const bl_place *place) {
    return (size_t)m->registers[place->size];
}

/* Working items last for a key, and other areas for an event. */
BL_INLINE uint64_t stamp_for(const bl_machine *m, uint32_t area) {
    return area == BL_AREA_WORKING
               ? m->areas[BL_AREA_MASTER].row
               : (uint64_t)m->areas[BL_AREA_TRANSACTION].row << 32 | m->areas[BL_AREA_MASTER].row;
}

/* Whether a quotient cut towards zero moves away from it. `against_half` compares the remainder, which is not
 * 0, with half of the divisor. */
BL_INLINE bool rounds_away(bl_rounding rounding, bool is_negative, bool is_odd, int against_half) {
    switch (rounding) {
    case BL_NEAREST_AWAY_FROM_ZERO: return against_half >= 0;
    case BL_NEAREST_TOWARD_ZERO: return against_half > 0;
    case BL_NEAREST_EVEN: return against_half > 0 || (against_half == 0 && is_odd);
    case BL_AWAY_FROM_ZERO: return true;
    case BL_TOWARD_GREATER: return !is_negative;
    case BL_TOWARD_LESSER: return is_negative;
    default: return false;
    }
}

/* execute.c. With `entry`, every event starts there. */
size_t bl_execute(bl_machine *m, const bl_event *events, size_t count, const instruction *entry);
/* lanes.c. A run takes whole batches of rows from the first. It returns false at a row that faults, and sets
 * `done` to the rows that ended. */
struct bl_lanes *bl_lanes_open(bl_arena *arena, bl_machine *m);
bool bl_lanes_run(bl_machine *m, size_t count, size_t *done);
/* machine.c */
void bl_blank_area(bl_machine *m, uint32_t area);
/* These run the operations that are too long or too rare for the main loop, and say whether to jump. */
bool bl_execute_big(bl_machine *m, const bl_op *op);
bool bl_execute_crossing(bl_machine *m, const bl_op *op);
bool bl_execute_text(bl_machine *m, const bl_op *op);
bool bl_execute_verb(bl_machine *m, const bl_op *op);
/* faults.c */
void bl_show_message_part(const bl_machine *m, const bl_message_part *part, bl_buffer *text);
