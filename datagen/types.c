#include "datagen/types.h"

#include <string.h>

#include "engine/rules/types.h"

enum { TRIES = 32, NUMBER_STEP_MAX = 9 };

/* A comparison or a class test, at its bytes. */
typedef struct {
    const bl_field *number; /* NULL if they are text. */
    uint32_t offset, size;
    const bl_literal *literal; /* NULL in a class test. */
} field_test;

static field_test test_of(const bl_condition *condition) {
    const bool is_reversed = condition->left->kind != BL_EXPRESSION_FIELD;
    const bl_expression *field = is_reversed ? condition->right : condition->left;
    field_test test = {0};
    test.offset = bl_types_locate(&field->reference, &test.size);
    if (condition->kind == BL_CONDITION_COMPARE)
        test.literal = &(is_reversed ? condition->left : condition->right)->literal;
    if (bl_expression_is_number(field) && (!test.literal || test.literal->is_number))
        test.number = field->reference.field;
    return test;
}

/* Stores the literal, or zero. A number is moved by `step`, as far as its field allows. */
static void put_literal(const field_test *test, const bl_encoding *encoding, int step, uint8_t *bytes) {
    if (test->number) {
        const bl_number_format *format = &test->number->number;
        const bl_range capacity = bl_number_capacity(format);
        bl_int128 units = 0;
        if (test->literal) bl_assert(bl_decimal_rescale(test->literal->number, format->scale, &units));
        bl_number_encode(format, BL_MIN(BL_MAX(units + step, capacity.low), capacity.high), bytes);
    } else if (test->literal) {
        bl_literal_fill(test->literal, encoding, false, bytes, test->size);
    } else {
        memset(bytes, encoding->from_ascii['0'], test->size);
    }
}

static void put_near_literal(const field_test *test, const bl_encoding *encoding, bl_random *random,
                             uint8_t *bytes) {
    static const char CHARACTERS[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    put_literal(test, encoding, (int)bl_random_below(random, 2 * NUMBER_STEP_MAX + 1) - NUMBER_STEP_MAX,
                bytes);
    if (test->number) return;
    const uint64_t place = bl_random_below(random, test->size);
    bytes[place] = encoding->from_ascii[(uint8_t)CHARACTERS[bl_random_below(random, strlen(CHARACTERS))]];
}

static void steer(const bl_shape *shape, const bl_condition *condition, bool wanted, bl_random *random,
                  uint8_t *record) {
    const bl_encoding *encoding = shape->layout->convention.encoding;
    if (shape->holds(condition, encoding, record) == wanted || condition->kind == BL_CONDITION_TRUE) return;
    if (condition->kind >= BL_CONDITION_COMPARE) {
        const field_test test = test_of(condition);
        put_literal(&test, encoding, 0, record + test.offset);
        for (size_t i = 0; i < TRIES && shape->holds(condition, encoding, record) != wanted; i++)
            put_near_literal(&test, encoding, random, record + test.offset);
    } else if (condition->kind == BL_CONDITION_NOT) {
        steer(shape, condition->parts.items[0], !wanted, random, record);
    } else if ((condition->kind == BL_CONDITION_AND) == wanted) {
        BL_EACH (part, condition->parts)
            steer(shape, *part, wanted, random, record);
    } else if (condition->parts.count > 0) {
        steer(shape, condition->parts.items[bl_random_below(random, condition->parts.count)], wanted, random,
              record);
    }
}

void bl_steer_to_type(const bl_shape *shape, size_t type, bl_random *random, uint8_t *record) {
    for (size_t i = 0; i <= type && shape->types.items[i].condition; i++)
        steer(shape, shape->types.items[i].condition, i == type, random, record);
}

static void add_literals(bl_arena *arena, const bl_condition *condition, uint32_t offset, bl_domain *domain) {
    BL_EACH (part, condition->parts)
        add_literals(arena, *part, offset, domain);
    if (condition->kind != BL_CONDITION_COMPARE || condition->relation != BL_EQUAL) return;
    const field_test test = test_of(condition);
    if (test.offset == offset && test.size == domain->field->size)
        put_literal(&test, domain->encoding, 0, bl_domain_add_value(arena, domain));
}

static void add_other_value(bl_arena *arena, bl_domain *domain) {
    uint8_t *other = bl_domain_add_value(arena, domain);
    bl_random random = {0};
    for (size_t i = 0, is_known = true; i < TRIES && is_known; i++) {
        bl_invent_value(domain->field, domain->encoding, &random, other);
        is_known = false;
        BL_EACH (span, domain->spans)
            is_known |=
                span->bytes && span->bytes != other && memcmp(span->bytes, other, domain->field->size) == 0;
    }
}

void bl_add_type_values(bl_arena *arena, const bl_shape *shape, uint32_t offset, bl_domain *domain) {
    const size_t known = domain->spans.count;
    BL_EACH (type, shape->types) {
        if (type->condition)
            add_literals(arena, type->condition, offset, domain);
        else if (domain->spans.count > known && domain->field->kind != BL_FIELD_GROUP)
            add_other_value(arena, domain);
    }
}
