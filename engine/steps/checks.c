#include "engine/steps/checks.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "engine/rules/machine.h"

bool bl_scope_add_total(bl_arena *arena, bl_scope *scope, const bl_source *name, bl_error *error) {
    bl_tokens tokens;
    BL_TRY(bl_tokenize(arena, name, &tokens, error));
    if (tokens.next->kind != BL_TOKEN_WORD || tokens.next[1].kind != BL_TOKEN_END ||
        bl_literal_is_next(&tokens)) {
        bl_fail_at(error, name->start, "\"%.80s\" cannot be the name of a total", name->text);
        return bl_fail_hint(error, "Use one word of letters, digits and hyphens, and commas between totals.");
    }
    BL_EACH (total, scope->totals) {
        if (strcasecmp(*total, tokens.next->text) == 0)
            return bl_fail_at(error, name->start, "total \"%s\" is listed twice", tokens.next->text);
    }
    BL_PUSH(arena, scope->totals, tokens.next->text);
    return true;
}

const int *bl_step_add_totals(bl_arena *arena, bl_step *step, const bl_program *program) {
    const bl_names *names = &program->scope->totals;
    int *scales = BL_NEW_ARRAY(arena, int, names->count);
    bl_assert(step->shape.amounts == 0);
    for (size_t i = 0; i < names->count; i++) {
        scales[i] = bl_program_total_scale(program, i);
        BL_PUSH(arena, step->totals, (bl_total){names->items[i], step->shape.amounts++, scales[i]});
    }
    return scales;
}

static const bl_sum *find_sum(const bl_step *step, bl_figure figure) {
    BL_EACH (sum, step->streams.items[figure.index].sums) {
        if (sum->field == figure.field) return sum;
    }
    return NULL;
}

/* A check may run over several lines, and is shown on one. */
static const char *one_line(bl_arena *arena, const char *text) {
    char *line = bl_arena_text(arena, text), *end = line;
    for (; *text; text++)
        if (!isspace((unsigned char)*text))
            *end++ = *text;
        else if (end > line && text[1] && !isspace((unsigned char)text[1]))
            *end++ = ' ';
    *end = '\0';
    return line;
}

bool bl_step_add_check(bl_arena *arena, bl_step *step, const bl_scope *scope, const bl_source *source,
                       const int *total_scales, bl_error *error) {
    const bl_condition *condition = bl_check_parse(arena, scope, source, &step->remarks, error);
    BL_TRY(condition);
    const bl_program *program = bl_check_compile(arena, scope, condition, source->start, total_scales);
    BL_PUSH(arena, step->checks, (bl_check){one_line(arena, source->text), source->start, program});
    BL_EACH (input, program->figures) {
        if (input->figure.kind != BL_FIGURE_SUM || find_sum(step, input->figure)) continue;
        BL_PUSH(arena, step->streams.items[input->figure.index].sums,
                (bl_sum){input->figure.field, step->shape.amounts++, step->shape.counts++});
    }
    return true;
}

static void set_figure(mpz_t value, const bl_step *step, bl_figure figure, const bl_tally *tally) {
    if (figure.kind == BL_FIGURE_COUNT) {
        mpz_set_ui(value, tally->counts[figure.index]);
    } else if (figure.kind == BL_FIGURE_TOTAL) {
        mpz_set(value, tally->amounts[step->totals.items[figure.index].amount]);
    } else {
        const bl_sum *sum = find_sum(step, figure);
        bl_assert(sum);
        mpz_set(value, tally->amounts[sum->amount]);
    }
}

bool bl_check_holds(bl_arena *arena, const bl_step *step, const bl_check *check, const bl_tally *tally,
                    const char *sides[2]) {
    const bl_program *program = check->program;
    uint8_t no_record = 0;
    bl_machine *machine =
        bl_machine_open(arena, program, NULL, NULL, (bl_rows[]){{&no_record}, {&no_record}});
    BL_EACH (input, program->figures)
        set_figure(bl_machine_big(machine, input->at), step, input->figure, tally);
    const bool holds = bl_machine_run(machine, &(bl_event){0, BL_NO_TRANSACTION}, 1) == 1;
    const bool has_values = holds || bl_machine_fault(machine)->kind == BL_FAULT_FAIL;
    for (size_t side = 0; side < 2; side++) {
        bl_buffer text = {0};
        if (!has_values)
            bl_buffer_append_text(&text, side == 0 ? "no value" : bl_machine_fault(machine)->text);
        if (has_values && program->has_sides) bl_machine_show(machine, program->sides[side], &text);
        sides[side] = text.size ? bl_arena_text(arena, bl_buffer_text(&text)) : NULL;
        bl_buffer_free(&text);
    }
    bl_machine_close(machine);
    return holds;
}
