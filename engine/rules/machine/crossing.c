/* Operations on text in two encodings. One that fails leaves its reason in the machine. */
#include "engine/rules/machine/state.h"

static bool lacks(bl_machine *m, const bl_translated_text *text, uint8_t byte) {
    bl_buffer_printf(&m->lacking, "%s holds ", text->name);
    bl_translation_explain(text->translation, byte, &m->lacking);
    return true;
}

static bool translate(bl_machine *m, const bl_op *op) {
    const bl_translated_text *text = op->detail;
    const size_t size = size_at(m, &op->source), kept = BL_MIN(size, (size_t)m->registers[op->left]);
    const size_t skipped = op->mode ? size - kept : 0;
    const uint8_t *from = bytes_at(m, &op->source) + skipped;
    const size_t done = bl_translate(text->translation, from, kept, bytes_at(m, &op->place) + skipped);
    return done < kept && lacks(m, text, from[done]);
}

static bool recode(bl_machine *m, const bl_op *op) {
    if (bl_recode_one(op->detail, bytes_at(m, &op->source), bytes_at(m, &op->place))) return false;
    bl_recode_explain(op->detail, bytes_at(m, &op->source), &m->lacking);
    return true;
}

typedef struct {
    const bl_collated_text *collated;
    const uint8_t *bytes;
    size_t size;
    bool repeats, is_high_values;
} operand;

static operand operand_at(const bl_machine *m, const bl_place *place, const bl_collated_text *collated,
                          bool repeats) {
    const uint8_t *bytes = bytes_at(m, place);
    return (operand){collated, bytes, size_at(m, place), repeats,
                     bl_is_high_values(bytes, size_at(m, place))};
}

static uint8_t byte_at(const operand *side, size_t index) {
    if (index < side->size) return side->bytes[index];
    return side->repeats ? side->bytes[index % side->size]
                         : side->collated->text.translation->from->from_ascii[' '];
}

static uint32_t rank_at(const operand *side, size_t index) {
    if (side->is_high_values && (side->repeats || index < side->size)) return BL_HIGHEST_RANK;
    return side->collated->ranks[byte_at(side, index)];
}

static bool is_extreme(uint32_t rank) {
    return rank == 0 || rank == BL_HIGHEST_RANK;
}

/* A byte that is no character can only be told from LOW-VALUE and HIGH-VALUE, and is equal to itself. */
static bool collate(bl_machine *m, const bl_op *op) {
    const bl_collated_text *sides = op->detail;
    const operand a = operand_at(m, &op->place, sides, false),
                  b = operand_at(m, &op->source, sides + 1, op->mode);
    const size_t size = b.repeats ? a.size : BL_MAX(a.size, b.size);
    m->registers[op->to] = 0;
    for (size_t i = 0; i < size; i++) {
        const uint32_t x = rank_at(&a, i), y = rank_at(&b, i);
        if (x == y && (x != BL_NO_RANK || (byte_at(&a, i) == byte_at(&b, i) &&
                                           bl_encoding_same(op->place.encoding, op->source.encoding))))
            continue;
        m->registers[op->to] = x < y ? -1 : 1;
        if ((x != BL_NO_RANK && y != BL_NO_RANK) || is_extreme(x) || is_extreme(y)) break;
        const operand *unknown = x == BL_NO_RANK ? &a : &b;
        return lacks(m, &unknown->collated->text, byte_at(unknown, i));
    }
    return false;
}

bool bl_execute_crossing(bl_machine *m, const bl_op *op) {
    m->lacking.size = 0;
    return op->code == BL_OP_TRANSLATE ? translate(m, op)
           : op->code == BL_OP_RECODE  ? recode(m, op)
                                       : collate(m, op);
}
