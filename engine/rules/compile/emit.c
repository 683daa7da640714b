#include <string.h>

#include "engine/rules/compile/compiler.h"

static bool same_known(const known_value *a, const known_value *b) {
    return a->area == b->area && a->from == b->from && a->to == b->to && a->field == b->field &&
           a->value.at == b->value.at && a->value.low == b->value.low && a->value.high == b->value.high;
}

/* Keeps of `into` what also holds in `other`. */
static void meet(facts *into, const facts *other) {
    if (!other->is_reachable) return;
    if (!into->is_reachable) {
        *into = *other;
        return;
    }
    into->ready_areas &= other->ready_areas;
    size_t kept = 0;
    for (size_t i = 0; i < into->known_count; i++) {
        bool is_shared = false;
        for (size_t j = 0; j < other->known_count; j++)
            is_shared |= same_known(&into->known[i], &other->known[j]);
        if (is_shared) into->known[kept++] = into->known[i];
    }
    into->known_count = kept;
}

void bl_emit(compiler *c, bl_op op) {
    BL_PUSH(&c->scratch, c->program->ops, op);
    label *to = &c->labels.items[op.jump];
    if (op.jump && !to->site) {
        if (!to->facts) to->facts = BL_NEW(&c->scratch, facts);
        meet(to->facts, &c->facts);
    }
    if (op.code == BL_OP_JUMP) c->facts.is_reachable = false;
}

void bl_emit_undoable(compiler *c, bl_op op) {
    if (c->block == BL_ON_TRANSACTION) bl_emit(c, (bl_op){BL_OP_SAVE});
    bl_emit(c, op);
}

uint32_t bl_new_register(compiler *c, bl_width width, bl_int128 value) {
    bl_program *program = c->program;
    if (width == BL_BIG) return program->big_count++;
    const uint32_t at = (uint32_t)program->registers.count;
    BL_PUSH(c->arena, program->registers, (int64_t)value);
    if (width == BL_WIDE) BL_PUSH(c->arena, program->registers, (int64_t)(value >> 64));
    return at;
}

term bl_emit_value(compiler *c, bl_op op, bl_width width, bl_int128 low, bl_int128 high) {
    op.to = bl_new_register(c, width, 0);
    bl_emit(c, op);
    return (term){op.to, width, low, high};
}

location bl_new_constant(compiler *c, const uint8_t *bytes, uint32_t size, const bl_encoding *encoding) {
    const uint32_t offset = (uint32_t)c->program->constants.count;
    for (uint32_t i = 0; i < size; i++)
        BL_PUSH(c->arena, c->program->constants, bytes ? bytes[i] : 0);
    const bl_place place = {(uint32_t)c->scope->areas.count, offset, BL_ZERO_REGISTER,
                            bl_new_register(c, BL_NARROW, size), encoding};
    return (location){place, size, true, true, offset, offset + size};
}

uint32_t bl_new_label(compiler *c) {
    BL_PUSH(&c->scratch, c->labels, (label){0});
    return (uint32_t)c->labels.count - 1;
}

uint32_t bl_new_site(compiler *c, bl_site site) {
    BL_PUSH(c->arena, c->program->sites, site);
    return (uint32_t)c->program->sites.count - 1;
}

/* Bad bytes in a master, a lookup or a header are no fault of the transaction's, and FAIL means what it says.
 */
static bool can_reject(const compiler *c, const bl_site *site) {
    if (c->block != BL_ON_TRANSACTION || site->kind == BL_FAULT_FAIL) return false;
    if (site->kind != BL_FAULT_INVALID) return true;
    const bl_area_role role = c->scope->areas.items[site->place.area].role;
    return role != BL_AREA_MASTER && role != BL_AREA_LOOKUP && role != BL_AREA_HEADER;
}

uint32_t bl_fault_label(compiler *c, bl_site site) {
    if (site.kind == BL_FAULT_SIZE && c->size_error) return c->size_error;
    if (!site.position.path) site.position = c->position;
    site.can_reject = can_reject(c, &site);
    const uint32_t number = bl_new_label(c);
    c->labels.items[number].site = bl_arena_copy(&c->scratch, &site, sizeof site);
    return number;
}

void bl_place_label(compiler *c, uint32_t number) {
    label *placed = &c->labels.items[number];
    placed->target = (uint32_t)c->program->ops.count;
    if (placed->facts) meet(&c->facts, placed->facts);
    placed->facts = NULL;
}

void bl_emit_jump(compiler *c, uint32_t to_label) {
    bl_emit(c, (bl_op){BL_OP_JUMP, .jump = to_label});
}

bl_op bl_range_op(bl_opcode code, range_test test) {
    return (bl_op){code, .left = test.at, .low = test.low, .span = (uint64_t)test.high - (uint64_t)test.low};
}

void bl_emit_test(compiler *c, range_test test, bool outcome, uint32_t to_label) {
    bl_op op = bl_range_op(outcome != test.is_negated ? BL_OP_JUMP_INSIDE : BL_OP_JUMP_OUTSIDE, test);
    op.jump = to_label;
    bl_emit(c, op);
}
