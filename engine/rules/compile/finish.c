#include "engine/rules/compile/compiler.h"

static bool ends_path(const bl_op *op) {
    return op->code == BL_OP_APPLIED || op->code == BL_OP_NEXT || op->code == BL_OP_FAULT;
}

static void resolve_labels(compiler *c) {
    bl_program *program = c->program;
    for (size_t number = 1; number < c->labels.count; number++) {
        if (!c->labels.items[number].site) continue;
        c->labels.items[number].target = (uint32_t)program->ops.count;
        bl_emit(c, (bl_op){BL_OP_FAULT, .index = bl_new_site(c, *c->labels.items[number].site)});
    }
    for (size_t i = program->ops.count; i-- > 0;) {
        bl_op *op = &program->ops.items[i];
        if (!op->jump) continue;
        op->jump = c->labels.items[op->jump].target;
        bl_assert(op->jump > i);
        const bl_op *target = &program->ops.items[op->jump];
        if (target->code == BL_OP_JUMP) op->jump = target->jump;
        if (op->code == BL_OP_JUMP && ends_path(target)) *op = *target;
    }
}

/* A change needs no undo if no reject can follow it. */
static void drop_needless(compiler *c, bool *is_dropped) {
    const bl_program *program = c->program;
    bool *can_reject = BL_NEW_ARRAY(&c->scratch, bool, program->ops.count + 1);
    for (size_t i = program->ops.count; i-- > 0;) {
        const bl_op *op = &program->ops.items[i];
        if (op->code == BL_OP_FAULT) can_reject[i] = program->sites.items[op->index].can_reject;
        if (op->jump) can_reject[i] = can_reject[op->jump];
        if (!ends_path(op) && op->code != BL_OP_JUMP) can_reject[i] |= can_reject[i + 1];
        is_dropped[i] =
            (op->code == BL_OP_SAVE && !can_reject[i + 2]) || (op->code == BL_OP_JUMP && op->jump == i + 1);
    }
}

static bool stores_in_master(const bl_op *op) {
    const bool is_store = op->code == BL_OP_STORE || op->code == BL_OP_COPY || op->code == BL_OP_MOVE_TEXT ||
                          op->code == BL_OP_FILL || op->code == BL_OP_ENCODE;
    return is_store && op->place.area == BL_AREA_MASTER;
}

/* Undoing an INSERT brings back the whole master, so changes to it after one need no undo of their own. */
static void drop_saves_after_insert(compiler *c, bool *is_dropped) {
    const bl_program *program = c->program;
    bool *may_lack_insert = BL_NEW_ARRAY(&c->scratch, bool, program->ops.count + 1);
    for (size_t block = 0; block < BL_RULE_BLOCKS; block++)
        may_lack_insert[program->entries[block]] = true;
    for (size_t i = 0; i < program->ops.count; i++) {
        const bl_op *op = &program->ops.items[i];
        if (op->code == BL_OP_SAVE && !may_lack_insert[i]) is_dropped[i] |= stores_in_master(op + 1);
        if (op->jump) may_lack_insert[op->jump] |= may_lack_insert[i];
        if (!ends_path(op) && op->code != BL_OP_JUMP && op->code != BL_OP_INSERT)
            may_lack_insert[i + 1] |= may_lack_insert[i];
    }
}

/* Posting an amount is the commonest statement: LOAD, ADD or SUBTRACT, JUMP_OUTSIDE, perhaps SAVE, and STORE.
 * They stay behind the fused operation, which leaves any fault to them. */
static bool fuse_posting(const bl_op *load, bool *is_dropped, bl_op *fused) {
    if (load->code != BL_OP_LOAD) return false;
    const bl_op *add = load + 1;
    if ((add->code != BL_OP_ADD && add->code != BL_OP_SUBTRACT) || add->left != load->to ||
        add->right == load->to || add[1].code != BL_OP_JUMP_OUTSIDE || add[1].left != add->to)
        return false;
    const bool is_saved = load[3].code == BL_OP_SAVE;
    const bl_op *store = load + 3 + is_saved;
    if (store->code != BL_OP_STORE || store->index != load->index || store->left != add->to) return false;
    *fused = (bl_op){BL_OP_ADD_TO_COLUMN,  .mode = is_saved && !is_dropped[3],
                     .to = add->to,        .left = load->to,
                     .right = add->right,  .other = add->code == BL_OP_SUBTRACT,
                     .index = load->index, .place = load->place,
                     .low = add[1].low,    .span = add[1].span};
    is_dropped[3] |= is_saved; /* They run only to reach their fault, and so never store. */
    return true;
}

void bl_finish_program(compiler *c) {
    resolve_labels(c);
    bl_program *program = c->program;
    const bl_op *ops = program->ops.items;
    const size_t count = program->ops.count;
    bool *is_dropped = BL_NEW_ARRAY(&c->scratch, bool, count);
    uint32_t *moved_to = BL_NEW_ARRAY(&c->scratch, uint32_t, count);
    drop_needless(c, is_dropped);
    drop_saves_after_insert(c, is_dropped);
    program->ops = (__typeof__(program->ops)){0};
    for (size_t i = 0; i < count; i++) {
        bl_op fused;
        moved_to[i] = (uint32_t)program->ops.count;
        if (fuse_posting(&ops[i], &is_dropped[i], &fused)) BL_PUSH(c->arena, program->ops, fused);
        if (!is_dropped[i]) BL_PUSH(c->arena, program->ops, ops[i]);
    }
    BL_EACH (op, program->ops)
        op->jump = moved_to[op->jump];
    for (size_t block = 0; block < BL_RULE_BLOCKS; block++)
        program->entries[block] = moved_to[program->entries[block]];
}
