#include "engine/rules/compile/compiler.h"

static void start_program(compiler *c) {
    c->program = BL_NEW(c->arena, bl_program);
    c->program->scope = c->scope;
    c->labels.count = 0;
    bl_new_label(c);
    bl_new_register(c, BL_NARROW, 0);
}

static void start_block(compiler *c, bl_rule_block block) {
    c->block = block;
    c->facts = (facts){.is_reachable = true};
    c->program->entries[block] = (uint32_t)c->program->ops.count;
}

static void compile_blocks(compiler *c, const bl_statements *const blocks[BL_RULE_BLOCKS]) {
    start_program(c);
    for (bl_rule_block block = 0; block < BL_RULE_BLOCKS; block++) {
        const uint32_t end = bl_new_label(c);
        start_block(c, block);
        if (block == BL_ON_MASTER) {
            if (blocks[BL_ON_TRANSACTION]) bl_emit(c, (bl_op){BL_OP_JUMP_NO_MASTER, .jump = end});
            c->facts.ready_areas = 1 << BL_AREA_MASTER;
        }
        if (blocks[block]) bl_compile_statements(c, blocks[block]);
        bl_place_label(c, end);
        bl_emit(c, (bl_op){block == BL_ON_TRANSACTION ? BL_OP_APPLIED : BL_OP_NEXT});
    }
}

static const bl_program *finish(compiler *c) {
    bl_finish_program(c);
    bl_arena_free(&c->scratch);
    return c->program;
}

const bl_program *bl_rules_compile(bl_arena *arena, const bl_scope *scope,
                                   const bl_statements *const blocks[BL_RULE_BLOCKS], bl_error *error) {
    compiler c = {.scope = scope, .is_first_pass = true, .error = error};
    for (size_t area = 0; area < scope->areas.count; area++) {
        const bl_field *record = scope->areas.items[area].record;
        if (!record) continue;
        c.uses[area].owners = BL_NEW_ARRAY(&c.scratch, const bl_field *, record->size);
        c.uses[area].is_loaded = BL_NEW_ARRAY(&c.scratch, bool, record->size);
    }
    c.arena = &c.scratch;
    compile_blocks(&c, blocks);
    c.arena = arena;
    c.is_first_pass = false;
    compile_blocks(&c, blocks);
    const bl_program *program = finish(&c);
    return c.has_failed ? NULL : program;
}

/* A quotient is shown to a few more places than it has been given. */
static bl_shown show(compiler *c, exact value) {
    enum { QUOTIENT_PLACES = 6 };
    const bool is_quotient = value.denominator.low != 1 || value.denominator.high != 1;
    const int scale = is_quotient ? BL_MAX(value.scale, 0) + QUOTIENT_PLACES : value.scale;
    return bl_show_term(c, bl_round(c, value, scale, BL_TRUNCATION), scale);
}

const bl_program *bl_check_compile(bl_arena *arena, const bl_scope *scope, const bl_condition *check,
                                   bl_position position, const int *total_scales) {
    compiler c = {arena, .scope = scope, .total_scales = total_scales, .position = position};
    start_program(&c);
    start_block(&c, BL_ON_MASTER);
    const bl_condition *inner = check->kind == BL_CONDITION_NOT ? check->parts.items[0] : check;
    c.program->has_sides = inner->kind == BL_CONDITION_COMPARE && bl_expression_is_number(inner->left) &&
                           bl_expression_is_number(inner->right);
    for (size_t side = 0; c.program->has_sides && side < 2; side++)
        c.program->sides[side] = show(&c, bl_evaluate(&c, side == 0 ? inner->left : inner->right));
    bl_compile_branch(&c, check, false, bl_fault_label(&c, (bl_site){BL_FAULT_FAIL, .text = "it is false"}));
    bl_emit(&c, (bl_op){BL_OP_NEXT});
    return finish(&c);
}

int bl_program_total_scale(const bl_program *program, size_t total) {
    int scale = 0;
    BL_EACH (addend, program->addends) {
        if (addend->total == total) scale = BL_MAX(scale, addend->scale);
    }
    return scale;
}

bool bl_program_can_defer_masters(const bl_program *program) {
    bool uses_working[2] = {0}; /* Elsewhere, and in on-master. */
    for (size_t i = 0; i < program->ops.count; i++) {
        const bl_op *op = &program->ops.items[i];
        const bool is_on_master = i >= program->entries[BL_ON_MASTER] && i < program->entries[BL_ON_REJECT];
        if (is_on_master && (op->code == BL_OP_WRITE || op->code == BL_OP_WARN)) return false;
        uses_working[is_on_master] |= op->code == BL_OP_FRESHEN && op->place.area == BL_AREA_WORKING;
    }
    return !uses_working[0] || !uses_working[1];
}
