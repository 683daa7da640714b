/* COBOL statements and conditions to a tree, with every mistake that can be found without data. */
#pragma once

#include "engine/rules/tree.h"

typedef enum { BL_ON_TRANSACTION, BL_ON_MASTER, BL_ON_REJECT, BL_RULE_BLOCKS } bl_rule_block;

/* Something that is not a mistake, but that `bline check` points out. */
typedef struct {
    bl_position position;
    const char *text;
} bl_remark;

typedef BL_VECTOR(bl_remark) bl_remarks;

bool bl_rules_parse(bl_arena *arena, const bl_scope *scope, bl_rule_block block, const bl_source *source,
                    bl_statements *statements, bl_remarks *remarks, bl_error *error);
/* A condition over the transaction's fields. */
const bl_condition *bl_condition_parse(bl_arena *arena, const bl_scope *scope, const bl_source *source,
                                       bl_error *error);
/* A condition over totals, parameters, COUNT(file) and SUM(field OF file). */
const bl_condition *bl_check_parse(bl_arena *arena, const bl_scope *scope, const bl_source *source,
                                   bl_remarks *remarks, bl_error *error);
