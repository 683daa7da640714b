#include "datagen/domain.h"

#include <ctype.h>
#include <string.h>
#include <time.h>

#include "engine/base/date.h"
#include "engine/record/put.h"

enum { DAY_SECONDS = 24 * 60 * 60 };
#define ISO_PATTERN "YYYY-MM-DD"

/* Storing */

static void spell(const bl_field *field, const bl_span *span, bl_int128 value, bl_buffer *text) {
    if (span->kind == BL_SPAN_CHARACTERS) {
        *bl_buffer_extend(text, 1) = (uint8_t)value;
    } else if (span->kind == BL_SPAN_DATES) {
        struct tm day;
        gmtime_r(&(time_t){(time_t)value * DAY_SECONDS}, &day);
        const bl_date date = {day.tm_year + 1900, day.tm_mon + 1, day.tm_mday};
        const bool has_dashes = !bl_field_holds_number(field) && field->size >= strlen(ISO_PATTERN);
        bl_buffer_append_text(text, bl_date_format(date, has_dashes ? ISO_PATTERN : "YYYYMMDD").text);
    } else {
        for (size_t digits = span->digits; digits > 1 && value < bl_power_of_ten((int)digits - 1); digits--)
            bl_buffer_append_text(text, "0");
        bl_decimal_format(text, (bl_decimal){value, span->scale});
    }
}

static bool read_units(const bl_field *field, const char *text, bl_int128 *units, bl_error *error) {
    const bl_range capacity = bl_number_capacity(&field->number);
    bl_decimal number;
    return (bl_decimal_parse(text, &number) && bl_decimal_rescale(number, field->number.scale, units) &&
            *units >= capacity.low && *units <= capacity.high) ||
           bl_fail(error, BL_RC_CANNOT_START, "\"%s\" is not a number that field \"%s\" can hold", text,
                   field->name);
}

static bool put_text(const bl_domain *domain, const char *text, uint8_t *bytes, bl_error *error) {
    const bl_field *field = domain->field;
    if (field->kind != BL_FIELD_EDITED_NUMBER)
        return bl_field_put(field, domain->encoding, text, bytes, error);
    bl_int128 units = 0;
    BL_TRY(read_units(field, text, &units, error));
    bl_put_units(field, domain->encoding, units, bytes);
    return true;
}

static bool put(const bl_domain *domain, const bl_span *span, bl_uint128 index, uint8_t *bytes,
                bl_error *error) {
    const bl_int128 value = (bl_int128)((bl_uint128)span->low + index);
    bool fits = true;
    if (span->kind == BL_SPAN_ONE) {
        memcpy(bytes, span->bytes, domain->field->size);
    } else if (span->kind == BL_SPAN_NUMBERS && bl_field_holds_number(domain->field)) {
        bl_put_units(domain->field, domain->encoding, value, bytes);
    } else {
        bl_buffer text = {0};
        spell(domain->field, span, value, &text);
        fits = put_text(domain, bl_buffer_text(&text), bytes, error);
        bl_buffer_free(&text);
    }
    return fits;
}

uint8_t *bl_domain_add_value(bl_arena *arena, bl_domain *domain) {
    uint8_t *bytes = bl_arena_alloc(arena, domain->field->size);
    BL_PUSH(arena, domain->spans, (bl_span){BL_SPAN_ONE, 1, .bytes = bytes});
    return bytes;
}

void bl_domain_put(const bl_domain *domain, const bl_span *span, bl_uint128 index, uint8_t *bytes) {
    bl_error error;
    bl_assert(put(domain, span, index, bytes, &error)); /* Both ends fit. */
}

void bl_domain_draw(const bl_domain *domain, bl_random *random, uint8_t *bytes) {
    const bl_span *span = &domain->spans.items[bl_random_below(random, domain->spans.count)];
    bl_uint128 index = bl_random_below(random, (uint64_t)span->count);
    if (span->count > UINT64_MAX) {
        index = bl_random_next(random);
        index = (index << 64 | bl_random_next(random)) % span->count;
    }
    bl_domain_put(domain, span, index, bytes);
}

/* Parsing */

static bool read_day(const char *text, bl_int128 *day, bl_error *error) {
    bl_date date;
    BL_TRY(bl_date_parse(text, &date, error));
    *day = timegm(&(struct tm){.tm_year = date.year - 1900, .tm_mon = date.month - 1, .tm_mday = date.day}) /
           DAY_SECONDS;
    return true;
}

static bool looks_like_date(const char *text) {
    return strlen(text) == strlen(ISO_PATTERN) && text[4] == '-' && text[7] == '-';
}

/* For a field that takes its numbers as text. */
static bool read_spelt_numbers(const bl_field *field, const char *low, const char *high, bl_span *span,
                               bl_int128 *last) {
    bl_decimal first, second;
    BL_TRY(bl_decimal_parse(low, &first) && bl_decimal_parse(high, &second));
    span->scale = BL_MAX(first.scale, second.scale);
    if (field->kind != BL_FIELD_FLOAT) {
        span->digits = BL_MIN(BL_MAX(strlen(low), strlen(high)), BL_DIGITS_MAX);
        BL_TRY(span->scale == 0 && first.units >= 0);
    }
    return bl_decimal_rescale(first, span->scale, &span->low) &&
           bl_decimal_rescale(second, span->scale, last);
}

static bool is_letter(const char *text) {
    return isalpha((unsigned char)text[0]) && !text[1];
}

static bool read_ends(const bl_field *field, const char *low, const char *high, bl_span *span,
                      bl_int128 *last, bl_error *error) {
    span->kind = looks_like_date(low) ? BL_SPAN_DATES : BL_SPAN_NUMBERS;
    if (span->kind == BL_SPAN_DATES) return read_day(low, &span->low, error) && read_day(high, last, error);
    if (bl_field_holds_number(field))
        return read_units(field, low, &span->low, error) && read_units(field, high, last, error);
    if (read_spelt_numbers(field, low, high, span, last)) return true;
    *span = (bl_span){BL_SPAN_CHARACTERS, .low = (unsigned char)*low};
    *last = (unsigned char)*high;
    if (is_letter(low) && is_letter(high) && !isupper((unsigned char)*low) == !isupper((unsigned char)*high))
        return true;
    bl_fail(error, BL_RC_CANNOT_START, "\"%s..%s\" is no range for field \"%s\"", low, high, field->name);
    return bl_fail_hint(error, "Text takes ranges such as 001..250, A..F and 2027-01-01..2027-12-31.");
}

static char *trim(char *text) {
    for (size_t size = strlen(text); size > 0 && text[size - 1] == ' '; size--)
        text[size - 1] = '\0';
    return text + strspn(text, " ");
}

static bool read_span(bl_arena *arena, const bl_domain *domain, char *text, bl_span *span, bl_error *error) {
    uint8_t *bytes = bl_arena_alloc(arena, domain->field->size);
    char *dots = strstr(text, "..");
    if (dots) *dots = '\0';
    const char *low = trim(text), *high = dots ? trim(dots + 2) : low;
    *span = (bl_span){BL_SPAN_ONE, 1, .bytes = bytes};
    if (!dots && put_text(domain, low, bytes, error)) return true;
    bl_int128 last = 0;
    BL_TRY((dots || looks_like_date(low)) && read_ends(domain->field, low, high, span, &last, error));
    if (last < span->low)
        return bl_fail(error, BL_RC_CANNOT_START, "the range %s..%s ends before it starts", low, high);
    span->count = (bl_uint128)last - (bl_uint128)span->low + 1;
    if (span->kind == BL_SPAN_DATES && bl_field_holds_number(domain->field) &&
        domain->field->number.scale < 0)
        return bl_fail(error, BL_RC_CANNOT_START, "field \"%s\" cannot hold dates", domain->field->name);
    return put(domain, span, 0, bytes, error) && put(domain, span, span->count - 1, bytes, error);
}

bool bl_domain_parse(bl_arena *arena, const bl_layout *layout, const char *text, bl_domains *given,
                     bl_error *error) {
    char *rest = bl_arena_text(arena, text), *name = strsep(&rest, "=");
    if (!rest) {
        bl_fail(error, BL_RC_CANNOT_START, "\"%s\" gives no values", text);
        return bl_fail_hint(error, "Write a field and its values, as in AMOUNT=1..500 or STATE=CA,NY.");
    }
    bl_domain domain = {bl_layout_find(layout, trim(name), error), layout->convention.encoding};
    BL_TRY(domain.field);
    if (bl_domain_given(*given, domain.field))
        return bl_fail(error, BL_RC_CANNOT_START, "field \"%s\" is given values twice", domain.field->name);
    while (rest) {
        bl_span span;
        BL_TRY(read_span(arena, &domain, strsep(&rest, ","), &span, error));
        BL_PUSH(arena, domain.spans, span);
    }
    BL_PUSH(arena, *given, domain);
    return true;
}

/* Finding */

const bl_domain *bl_domain_given(bl_domains given, const bl_field *field) {
    BL_EACH (domain, given)
        if (domain->field == field) return domain;
    return NULL;
}

const bl_domain *bl_domain_of(bl_arena *arena, const bl_shape *shape, bl_domains given, const bl_field *view,
                              const bl_field *field) {
    const bl_domain *domain = bl_domain_given(given, field);
    if (domain || !field->first_counted) return domain;
    bl_range counts = {0, BL_MIN(bl_picture_range(field).high, BL_RECORD_BYTES_MAX)};
    for (const bl_field *table = field->first_counted; table; table = table->next_counted) {
        const bl_field *own_view = bl_shape_view_of(shape, table);
        if (view && own_view && own_view != view) continue;
        counts = (bl_range){BL_MAX(counts.low, table->occurs_min), BL_MIN(counts.high, table->occurs)};
    }
    /* If the tables agree on no count, one of them will refuse the record. */
    const bl_span span = {BL_SPAN_NUMBERS, (bl_uint128)BL_MAX(counts.high - counts.low, 0) + 1, counts.low};
    bl_domain *made = BL_NEW(arena, bl_domain);
    *made = (bl_domain){field, shape->layout->convention.encoding};
    BL_PUSH(arena, made->spans, span);
    return made;
}
