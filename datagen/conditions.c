#include "datagen/conditions.h"

#include <ctype.h>
#include <string.h>

enum { TEXTS_BYTES_MAX = 1 << 20 }; /* Of one field's values. The first so many are enough. */

static bool units_of(const bl_literal *literal, const bl_field *field, bl_int128 *units) {
    return literal->is_number && bl_decimal_rescale(literal->number, field->number.scale, units);
}

static void add_numbers(bl_arena *arena, const bl_value_range *value, bl_domain *domain) {
    const bl_field *field = domain->field;
    bl_range range = bl_number_capacity(&field->number);
    bl_int128 low, high;
    if (!units_of(&value->low, field, &low)) return;
    if (!value->is_range || !units_of(&value->high, field, &high)) high = low;
    low = BL_MAX(low, range.low);
    high = BL_MIN(high, range.high);
    if (low > high) return;
    /* Unsigned, since a range may be wider than the largest signed value. */
    BL_PUSH(arena, domain->spans, (bl_span){BL_SPAN_NUMBERS, (bl_uint128)high - (bl_uint128)low + 1, low});
}

static const uint8_t *add_text(bl_arena *arena, const bl_literal *literal, bl_domain *domain) {
    if (!literal->repeats && literal->size > domain->field->size) return NULL;
    uint8_t *bytes = bl_domain_add_value(arena, domain);
    bl_literal_fill(literal, domain->encoding, false, bytes, domain->field->size);
    return bytes;
}

/* A range gives its ends, and the letters and digits between them at the first place where they differ. */
static void add_texts(bl_arena *arena, const bl_value_range *value, bl_domain *domain) {
    const bl_field *field = domain->field;
    const uint8_t *low = add_text(arena, &value->low, domain);
    const uint8_t *high = value->is_range ? add_text(arena, &value->high, domain) : NULL;
    if (!low || !high || value->low.is_national) return;
    size_t place = 0;
    while (place + 1 < field->size && low[place] == high[place])
        place++;
    for (unsigned byte = low[place] + 1U; byte < high[place]; byte++) {
        uint32_t character = domain->encoding->to_unicode[byte];
        if (character > 127 || !isalnum((int)character)) continue;
        uint8_t *between = memcpy(bl_domain_add_value(arena, domain), low, field->size);
        between[place] = (uint8_t)byte;
    }
}

/* A group's value is only text, which would spoil a number inside it. */
static bool holds_only_text(const bl_field *top) {
    for (const bl_field *field = top; field; field = bl_field_next(top, field))
        if (bl_field_holds_number(field) || field->kind == BL_FIELD_FLOAT ||
            (field->kind == BL_FIELD_NATIONAL && field != top))
            return false;
    return true;
}

bl_domain bl_condition_domain(bl_arena *arena, const bl_field *field, const bl_encoding *encoding) {
    bl_domain domain = {field, encoding};
    const bool takes_text = field->conditions.count > 0 && holds_only_text(field);
    BL_EACH (condition, field->conditions) {
        BL_EACH (value, condition->values) {
            if (bl_field_holds_number(field))
                add_numbers(arena, value, &domain);
            else if (takes_text && domain.spans.count * field->size < TEXTS_BYTES_MAX)
                add_texts(arena, value, &domain);
        }
    }
    return domain;
}
