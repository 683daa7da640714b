/* The main loop. Each operation jumps straight to the next one's code, which the processor predicts far
 * better than one shared switch. */
#include <endian.h>

#include "engine/rules/machine/state.h"

BL_INLINE bool is_inside(int64_t value, const bl_op *op) {
    return (uint64_t)value - (uint64_t)op->low <= op->span;
}

BL_INLINE int64_t divide_by_constant(int64_t dividend, const bl_op *op) {
    const int64_t sign = dividend >> 63;
    const uint64_t magnitude = (uint64_t)((dividend ^ sign) - sign) + op->bias;
    const int64_t quotient = (int64_t)((uint64_t)((bl_uint128)magnitude * op->multiplier >> 64) >> op->mode);
    return (quotient ^ sign) - sign;
}

/* The divisor is positive. False if the quotient needs rounding that is prohibited. */
BL_INLINE bool divide_wide(bl_int128 dividend, bl_uint128 divisor, bl_rounding rounding, bl_int128 *result) {
    const bool is_negative = dividend < 0;
    const bl_uint128 magnitude = (bl_uint128)(is_negative ? -dividend : dividend);
    /* Pictures allow for more than most values need. */
    bl_uint128 quotient =
        (magnitude | divisor) >> 64 ? magnitude / divisor : (uint64_t)magnitude / (uint64_t)divisor;
    const bl_uint128 remainder = magnitude - quotient * divisor, rest = divisor - remainder;
    quotient += remainder &&
                rounds_away(rounding, is_negative, quotient & 1, (remainder > rest) - (remainder < rest));
    *result = is_negative ? -(bl_int128)quotient : (bl_int128)quotient;
    return remainder == 0 || rounding != BL_ROUNDING_PROHIBITED;
}

BL_INLINE const bl_number_format *format_of(const bl_op *op) {
    return &((const bl_field *)op->detail)->number;
}

#define OP (&next->op)
#define TO r[OP->to]
#define LEFT r[OP->left]
#define RIGHT r[OP->right]
#define WIDE(operand) get_wide(r, OP->operand)
#define ROW m->areas[OP->place.area].row
#define GO_TO(place)                                                                                         \
    do {                                                                                                     \
        next = (place);                                                                                      \
        goto * next->handler;                                                                                \
    } while (0)
#define GO_ON GO_TO(next + 1)
#define JUMP_IF(condition)                                                                                   \
    if (condition) GO_TO(next->target);                                                                      \
    GO_ON
#define START_EVENT                                                                                          \
    if (BL_UNLIKELY(event == end)) return count;                                                             \
    m->event = *event;                                                                                       \
    master->row = event->master;                                                                             \
    master->bytes = masters + event->master * master->size;                                                  \
    if (event++->transaction == BL_NO_TRANSACTION) GO_TO(on_master);                                         \
    transaction->row = event[-1].transaction;                                                                \
    transaction->bytes = transactions + transaction->row * transaction->size;                                \
    GO_TO(on_transaction)

/* NOLINTNEXTLINE(readability-function-size, readability-function-cognitive-complexity) */
size_t bl_execute(bl_machine *m, const bl_event *events, size_t count, const instruction *entry) {
#define BL_HANDLER(name) &&name,
    static const void *const HANDLERS[] = {BL_OPERATIONS(BL_HANDLER)};
    if (!m->code->handler)
        for (size_t i = 0; i < m->program->ops.count; i++)
            m->code[i].handler = HANDLERS[m->code[i].op.code];

    int64_t *const r = m->registers;
    area_state *const master = &m->areas[BL_AREA_MASTER], *const transaction = &m->areas[BL_AREA_TRANSACTION];
    uint8_t *const masters = m->rows[BL_AREA_MASTER].records;
    uint8_t *const transactions = m->rows[BL_AREA_TRANSACTION].records;
    const instruction *const on_master = m->code + m->program->entries[BL_ON_MASTER];
    const instruction *const on_transaction =
        entry ? entry : m->code + m->program->entries[BL_ON_TRANSACTION];
    const bl_event *event = events, *const end = events + count;
    const instruction *next = NULL;

NEXT:
    START_EVENT;
APPLIED:
    m->effects.applied++;
    m->undo.size = 0;
    START_EVENT;
FAULT:
    m->fault = &m->program->sites.items[OP->index];
    return (size_t)(event - events) - 1;
JUMP:
    GO_TO(next->target);
JUMP_INSIDE:
    JUMP_IF(is_inside(LEFT, OP));
JUMP_OUTSIDE:
    JUMP_IF(!is_inside(LEFT, OP));
JUMP_OUTSIDE_WIDE:
    JUMP_IF(WIDE(left) < WIDE(right) || WIDE(left) > WIDE(other));
JUMP_NO_MASTER:
    JUMP_IF(!m->present[master->row]);
SELECT : {
    const int64_t mask = -(int64_t)is_inside(LEFT, OP);
    TO = (RIGHT & mask) | (r[OP->other] & ~mask);
    GO_ON;
}
PRESENCE:
    TO = OP->place.area == BL_AREA_MASTER ? m->present[master->row]
                                          : m->areas[OP->place.area].stamp == stamp_for(m, OP->place.area);
    GO_ON;
FRESHEN:
    if (m->areas[OP->place.area].stamp != stamp_for(m, OP->place.area)) bl_blank_area(m, OP->place.area);
    GO_ON;

LOAD:
    JUMP_IF(BL_UNLIKELY((TO = next->values[ROW]) == BL_INVALID_NUMBER));
PEEK:
    TO = next->values[ROW];
    GO_ON;
STORE : {
    const size_t row = ROW;
    next->values[row] = LEFT;
    next->changed[row] = 1;
    GO_ON;
}
ADD_TO_COLUMN : {
    const size_t row = ROW;
    const int64_t value = next->values[row];
    if (BL_UNLIKELY(value == BL_INVALID_NUMBER)) GO_ON;
    const int64_t sum = OP->other ? value - RIGHT : value + RIGHT;
    if (BL_UNLIKELY(!is_inside(sum, OP))) GO_ON;
    if (OP->mode) bl_save(m, next);
    LEFT = value;
    next->values[row] = TO = sum;
    next->changed[row] = 1;
    GO_TO(next->target);
}

DECODE:
    JUMP_IF((TO = bl_number_decode_narrow(format_of(OP), bytes_at(m, &OP->place))) == BL_INVALID_NUMBER);
DECODE_WIDE:
VALIDITY : {
    bl_int128 value = 0;
    const bool is_valid = bl_number_decode(format_of(OP), bytes_at(m, &OP->place), &value);
    if (OP->code == BL_OP_VALIDITY) {
        TO = is_valid ? 0 : BL_INVALID_NUMBER;
        GO_ON;
    }
    set_wide(r, OP->to, value);
    JUMP_IF(!is_valid);
}
ENCODE:
    bl_number_encode_narrow(format_of(OP), LEFT, bytes_at(m, &OP->place));
    GO_ON;
ENCODE_WIDE:
    bl_number_encode(format_of(OP), WIDE(left), bytes_at(m, &OP->place));
    GO_ON;
LOAD_TEXT : {
    uint64_t word;
    memcpy(&word, bytes_at(m, &OP->place), sizeof word);
    TO = (int64_t)(be64toh(word) >> OP->mode);
    GO_ON;
}
COPY:
    memmove(bytes_at(m, &OP->place), bytes_at(m, &OP->source), size_at(m, &OP->place));
    GO_ON;

ADD:
    TO = LEFT + RIGHT;
    GO_ON;
SUBTRACT:
    TO = LEFT - RIGHT;
    GO_ON;
MULTIPLY:
    TO = LEFT * RIGHT;
    GO_ON;
DIVIDE_BY_CONSTANT:
    TO = divide_by_constant(LEFT, OP);
    GO_ON;
WIDEN:
    set_wide(r, OP->to, LEFT);
    GO_ON;
ADD_WIDE:
    set_wide(r, OP->to, WIDE(left) + WIDE(right));
    GO_ON;
SUBTRACT_WIDE:
    set_wide(r, OP->to, WIDE(left) - WIDE(right));
    GO_ON;
MULTIPLY_WIDE:
    set_wide(r, OP->to, WIDE(left) * WIDE(right));
    GO_ON;
DIVIDE_WIDE : {
    bl_int128 quotient = 0;
    const bool is_allowed = divide_wide(WIDE(left), (bl_uint128)WIDE(right), OP->mode, &quotient);
    set_wide(r, OP->to, quotient);
    JUMP_IF(!is_allowed);
}
SIGN_WIDE:
    TO = (WIDE(left) > 0) - (WIDE(left) < 0);
    GO_ON;
ADD_TO_TOTAL:
    m->sums[OP->index].low += LEFT;
    GO_ON;
ADD_TO_TOTAL_WIDE:
    m->sums[OP->index].low += (uint64_t)WIDE(left);
    m->sums[OP->index].high += WIDE(left) >> 64;
    GO_ON;
SAVE:
    bl_save(m, next + 1);
    GO_ON;

TO_BIG:
FROM_BIG:
ADD_BIG:
SUBTRACT_BIG:
MULTIPLY_BIG:
DIVIDE_BIG:
SIGN_BIG:
POWER:
    JUMP_IF(bl_execute_big(m, OP));
DECODE_DIGITS:
DECODE_EDITED:
EDIT_NUMBER:
MOVE_TEXT:
FILL:
EDIT_TEXT:
COMPARE_TEXT:
CLASS:
    JUMP_IF(bl_execute_text(m, OP));
INSERT:
DELETE:
NOTE_KEY:
JUMP_KEY_CHANGED:
WRITE:
READ:
FORGET:
WARN:
    JUMP_IF(bl_execute_verb(m, OP));
}
