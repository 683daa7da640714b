/* MOVE and SET, and which sources suit which targets. */
#include "engine/rules/parse/opaque.h"

/* Whether a literal that meets `field` is digits alone, and then their value. */
static bool read_digits(const bl_parser *p, const bl_literal *literal, const bl_reference *field,
                        bl_decimal *number) {
    char digits[BL_DIGITS_MAX + 1] = "";
    if (literal->size > BL_DIGITS_MAX) return false;
    const uint32_t *characters = bl_area_encoding(p->scope, field->area)->to_unicode;
    for (size_t i = 0; i < literal->size; i++) {
        const uint32_t character = literal->text ? (uint8_t)literal->text[i] : characters[literal->bytes[i]];
        if (character < '0' || character > '9') return false;
        digits[i] = (char)character;
    }
    return bl_decimal_parse(digits, number);
}

static bool refuse_move(bl_parser *p, const bl_expression *value, const bl_reference *target,
                        const char *hint) {
    bl_fail_at(p->error, value->position, "cannot move %s to %s", bl_node_describe(p, value),
               bl_reference_describe(p, target));
    return bl_fail_hint(p->error, "%s", hint);
}

/* Decimal places may be cut, as in COBOL, but no leading digit and no sign. */
static bool check_fit(bl_parser *p, const bl_expression *value, const bl_reference *target) {
    const bl_number_format *format = &target->field->number;
    bl_decimal number = value->literal.number;
    for (; number.scale > format->scale; number.scale--)
        number.units /= 10;
    const bl_range capacity = bl_number_capacity(format);
    bl_int128 units = 0;
    if (bl_decimal_rescale(number, format->scale, &units) && units >= capacity.low && units <= capacity.high)
        return true;
    const bool loses_sign = number.units < 0 && !format->is_signed;
    bl_fail_at(p->error, value->position, "%s would lose its %s in %s", bl_node_describe(p, value),
               loses_sign ? "sign" : "leading digits", bl_reference_describe(p, target));
    return bl_fail_hint(p->error, "%s",
                        loses_sign ? "Leave out the sign, or give the field a signed picture."
                                   : "Use a number that fits, or give the field more digits.");
}

bool bl_move_check_repeated(bl_parser *p, const bl_expression *value, const bl_reference *number) {
    const bl_field *field = number->field;
    bl_decimal digits;
    if (!read_digits(p, &value->literal, number, &digits) ||
        (field->kind == BL_FIELD_NUMBER && field->number.usage == BL_ZONED && !field->number.is_signed))
        return true;
    bl_fail_at(p->error, value->position, "ALL repeats characters, and %s does not hold plain digits",
               bl_reference_describe(p, number));
    return bl_fail_hint(p->error, "Write the number in full, such as 99999.99.");
}

static bool suit_number(bl_parser *p, const bl_expression **value, const bl_reference *target) {
    if ((*value)->kind == BL_EXPRESSION_FIELD &&
        bl_reference_kind(&(*value)->reference) == BL_FIELD_EDITED_TEXT)
        return refuse_move(p, *value, target,
                           "Edited text is not a number: move its digits, as FIELD(start:length).");
    if ((*value)->kind != BL_EXPRESSION_LITERAL) return true;
    bl_literal literal = (*value)->literal;
    if (!literal.is_number) {
        if (literal.repeats) return bl_move_check_repeated(p, *value, target);
        if (bl_node_is_parameter(*value)) return bl_node_require_number(p, *value);
        literal.is_number = read_digits(p, &literal, target, &literal.number);
        if (!literal.is_number)
            return refuse_move(
                p, *value, target,
                "Only text that is all digits can go to a number. Write a number, without quotes.");
        *value = bl_node_literal(p, literal);
    }
    return check_fit(p, *value, target);
}

static bool suit_text(bl_parser *p, const bl_expression *value, const bl_reference *target) {
    bl_decimal number;
    if (!bl_expression_is_number(value) || bl_node_is_parameter(value)) return true;
    if (value->kind == BL_EXPRESSION_LITERAL)
        return read_digits(p, &value->literal, target, &number) ||
               refuse_move(p, value, target,
                           "A number with a sign or a fraction cannot go to text. Put it in quotes.");
    if (value->kind != BL_EXPRESSION_FIELD)
        return refuse_move(p, value, target, "COMPUTE it in a numeric working item, and move that.");
    return bl_reference_kind(target) == BL_FIELD_GROUP || bl_node_is_whole(value) ||
           refuse_move(p, value, target,
                       "A number with decimal places cannot go to text. Move it to an edited field, such as "
                       "PIC -(9)9.99, and move that.");
}

/* Text of digits becomes a literal that serves as a number too. */
static bool suit(bl_parser *p, const bl_expression **value, const bl_reference *target) {
    if (!target->start && bl_field_holds_number(target->field)) return suit_number(p, value, target);
    return suit_text(p, *value, target);
}

bool bl_move_emit(bl_parser *p, bl_position position, const bl_expression *value, bl_reference target,
                  bl_statements *out) {
    BL_TRY(suit(p, &value, &target));
    const bl_target only = {.reference = target, .operation = BL_EXPRESSION_FIELD};
    const bl_statement move = {
        BL_STATEMENT_MOVE, position, value, {bl_arena_copy(p->arena, &only, sizeof only), 1, 1}};
    return bl_parse_emit(p, out, move);
}

static bool parse_move_corresponding(bl_parser *p, const bl_token *verb, bl_statements *out) {
    bl_reference source;
    BL_TRY(bl_parse_source_group(p, &source) && bl_parse_expect(p, "TO"));
    do {
        bl_pairs pairs = {0};
        BL_TRY(bl_parse_pairs(p, &source, false, &pairs));
        BL_EACH (pair, pairs) {
            BL_TRY(bl_move_emit(p, verb->position, pair->value, pair->target, out));
        }
    } while (bl_parse_is_name(p, p->tokens.next));
    return true;
}

static bool parse_move_opaque(bl_parser *p, const bl_token *verb, bl_statements *out) {
    bl_reference source, target;
    BL_TRY(bl_opaque_parse(p, &source) && bl_parse_expect(p, "TO"));
    do {
        if (!bl_opaque_is_next(p)) return bl_opaque_refuse(p, source.field, source.position);
        BL_TRY(bl_opaque_parse(p, &target) && bl_store_check_area(p, &target) &&
               bl_store_check_key(p, &target, NULL));
        if (!bl_opaque_are_alike(source.field, target.field))
            return bl_opaque_refuse(p, target.field, target.position);
        BL_TRY(bl_move_emit(p, verb->position, bl_node_field(p, bl_opaque_wrap(p, source)),
                            bl_opaque_wrap(p, target), out));
    } while (bl_parse_is_name(p, p->tokens.next));
    return true;
}

bool bl_parse_move(bl_parser *p, const bl_token *verb, bl_statements *out) {
    if (bl_parse_accept(p, "CORRESPONDING|CORR")) return parse_move_corresponding(p, verb, out);
    if (bl_opaque_is_next(p)) return parse_move_opaque(p, verb, out);
    bl_statement move = {BL_STATEMENT_MOVE, verb->position};
    BL_TRY(bl_parse_operand(p, &move.value) && bl_parse_expect(p, "TO"));
    do {
        bl_target target;
        BL_TRY(bl_parse_target(p, false, &target) && bl_store_check_key(p, &target.reference, move.value));
        BL_TRY(suit(p, &move.value, &target.reference));
        BL_PUSH(p->arena, move.targets, target);
    } while (bl_parse_is_name(p, p->tokens.next));
    return bl_parse_emit(p, out, move);
}

typedef struct {
    const bl_condition_name *condition;
    bl_reference field;
} setting;

static bool parse_setting(bl_parser *p, setting *result) {
    const bl_position position = bl_parse_here(p);
    const bl_symbol *symbol = NULL;
    BL_TRY(bl_parse_name(p, (bl_wanted){"a condition name", BL_SYMBOLS_OF_DATA}, &symbol));
    if (!symbol->condition) {
        bl_fail_at(p->error, position, "SET takes a condition name (level 88), but \"%s\" is %s",
                   symbol->name, bl_parse_symbol_noun(symbol));
        return bl_fail_hint(p->error, "Use MOVE, ADD or SUBTRACT.");
    }
    result->condition = symbol->condition;
    return bl_parse_reference(p, symbol, position, &result->field) &&
           bl_store_check_area(p, &result->field) && bl_store_check_key(p, &result->field, NULL);
}

bool bl_parse_set(bl_parser *p, const bl_token *verb, bl_statements *out) {
    BL_VECTOR(setting) settings = {0};
    do {
        setting next;
        BL_TRY(parse_setting(p, &next));
        BL_PUSH(&p->scratch, settings, next);
    } while (bl_parse_is_name(p, p->tokens.next));
    BL_TRY(bl_parse_expect(p, "TO"));
    if (!bl_parse_at(p, "TRUE|FALSE")) return bl_parse_unexpected(p, "TRUE or FALSE");
    const bool to_true = bl_token_is(bl_tokens_take(&p->tokens), "TRUE");

    BL_EACH (each, settings) {
        const bl_condition_name *condition = each->condition;
        if (!to_true && !condition->false_value) {
            bl_fail_at(p->error, each->field.position, "condition name \"%s\" has no false value",
                       condition->name);
            return bl_fail_hint(p->error, "Add WHEN SET TO FALSE IS ... to its level 88, or MOVE a value.");
        }
        bl_literal value = to_true ? condition->values.items[0].low : *condition->false_value;
        value.position = each->field.position;
        BL_TRY(bl_move_emit(p, verb->position, bl_node_literal(p, value), each->field, out));
    }
    return true;
}
