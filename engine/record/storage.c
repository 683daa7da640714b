#include "engine/record/storage.h"

#include <string.h>

#include "engine/record/float.h"
#include "engine/record/picture.h"

static bool refuse(const bl_field *field, bl_position position, const char *fault, bl_error *error) {
    return bl_fail_at(error, position, "field \"%s\" %s", bl_field_name(field), fault);
}

static bl_usage_form form_of(const bl_storage *storage) {
    return storage->usage ? storage->usage->form : BL_FORM_DISPLAY;
}

/* The digits that 1 to 8 bytes always hold. */
static const uint8_t DIGITS_IN[] = {0, 2, 4, 7, 9, 12, 14, 16, 19};

static uint8_t fewest_bytes(uint8_t digits, bool is_signed) {
    const bl_uint128 largest = (bl_uint128)(bl_power_of_ten(digits) - 1) << is_signed;
    uint8_t size = 1;
    while (size < sizeof largest && largest >> 8 * size)
        size++;
    return size;
}

/* Up to 8 bytes, GnuCOBOL leaves no room for a sign. */
static uint8_t compact_size(const bl_number_format *number) {
    return fewest_bytes(number->digits, number->is_signed && number->digits > DIGITS_IN[8]);
}

static uint8_t binary_size(uint8_t digits, bl_dialect dialect) {
    if (digits <= 2 && dialect == BL_DIALECT_GNUCOBOL) return 1;
    if (digits > BL_NARROW_DIGITS_MAX) return fewest_bytes(digits, true);
    return digits <= 4 ? 2 : digits <= 9 ? 4 : 8;
}

static void define_binary(bl_field *field, const bl_storage *storage, uint8_t size, bl_dialect dialect) {
    const bl_usage_form form = form_of(storage);
    bl_number_format *number = &field->number;
    number->usage = BL_BINARY;
    field->size = number->size = size;
    number->is_native = form != BL_FORM_BINARY && size <= 8;
    number->is_little_endian =
        form != BL_FORM_BINARY && form != BL_FORM_COMPACT && dialect == BL_DIALECT_GNUCOBOL;
    if (storage->is_synchronized && 8 % size == 0)
        field->alignment = dialect == BL_DIALECT_IBM ? BL_MIN(size, 4) : size;
}

static void define_number(bl_field *field, const bl_storage *storage, bl_dialect dialect) {
    const bl_usage_form form = form_of(storage);
    bl_number_format *number = &field->number;
    field->edit_symbols = NULL;
    if (form == BL_FORM_DISPLAY) {
        number->usage = BL_ZONED;
        number->sign_leads = number->is_signed && storage->sign_leads;
        number->sign_is_separate = number->is_signed && storage->sign_is_separate;
        field->size = number->size = (uint8_t)(number->digits + number->sign_is_separate);
    } else if (form == BL_FORM_PACKED || form == BL_FORM_DIGITS) {
        number->usage = BL_PACKED;
        number->lacks_sign = form == BL_FORM_DIGITS && !number->is_signed;
        field->size = number->size = (uint8_t)((number->digits + 1 + !number->lacks_sign) / 2);
    } else {
        define_binary(field, storage,
                      form == BL_FORM_COMPACT ? compact_size(number) : binary_size(number->digits, dialect),
                      dialect);
    }
}

static bool define_national(bl_arena *arena, const bl_entry *entry, bl_error *error) {
    bl_field *field = entry->field;
    const bl_position position = entry->picture->position;
    if (field->kind != BL_FIELD_NATIONAL) {
        refuse(field, position, "has USAGE NATIONAL without PIC N, which is not supported", error);
        return bl_fail_hint(error, "To carry its characters unchanged, describe them as PIC N(n).");
    }
    if (entry->storage.usage && form_of(&entry->storage) != BL_FORM_NATIONAL)
        return refuse(field, position, "has PIC N, which needs USAGE NATIONAL or none", error);
    field->usage = "NATIONAL";
    field->size = 2 * BL_MIN(field->size, BL_RECORD_BYTES_MAX);
    if (!field->value || field->value->is_national) return true;
    bl_literal *value = bl_arena_copy(arena, field->value, sizeof *value); /* It came before the picture. */
    field->value = value;
    return bl_literal_make_national(arena, value, error);
}

static bool define_without_picture(const bl_entry *entry, const bl_convention *convention, bl_error *error) {
    bl_field *field = entry->field;
    const bl_storage *storage = &entry->storage;
    const uint8_t size = storage->usage->sizes[convention->dialect];
    if (entry->picture)
        return bl_fail_at(error, entry->picture->position, "field \"%s\" is %s, which takes no picture",
                          bl_field_name(field), field->usage);
    if (form_of(storage) == BL_FORM_FLOAT) {
        field->kind = BL_FIELD_FLOAT;
        field->size = size;
        field->floats = convention->floats;
        if (storage->is_synchronized) field->alignment = size;
        return true;
    }
    field->kind = BL_FIELD_NUMBER;
    field->number =
        (bl_number_format){.digits = (uint8_t)(DIGITS_IN[size] + 1),
                           .is_signed = form_of(storage) == BL_FORM_INTEGER && !storage->is_unsigned};
    define_binary(field, storage, size, convention->dialect);
    return true;
}

/* PIC X(n) with COMP-X or COMP-5 is a number of n bytes. */
static void count_bytes_as_digits(bl_field *field, bl_usage_form form) {
    if (field->kind != BL_FIELD_TEXT || field->size > 8 ||
        (form != BL_FORM_COMPACT && form != BL_FORM_NATIVE))
        return;
    field->kind = BL_FIELD_NUMBER;
    field->number.digits = BL_MIN(DIGITS_IN[field->size], BL_NARROW_DIGITS_MAX);
}

bool bl_storage_define(bl_arena *arena, const bl_entry *entry, const bl_convention *convention,
                       bl_error *error) {
    bl_field *field = entry->field;
    const bl_usage_clause *usage = entry->storage.usage;
    const bl_usage_form form = form_of(&entry->storage);
    field->usage = usage ? usage->name : "DISPLAY";
    if (usage && usage->sizes[convention->dialect]) return define_without_picture(entry, convention, error);
    if (!entry->picture)
        return refuse(field, field->position, "has neither a PIC clause nor fields under it", error);
    BL_TRY(bl_picture_analyse(arena, entry->picture, field, error));
    if (field->kind == BL_FIELD_NATIONAL || form == BL_FORM_NATIONAL)
        return define_national(arena, entry, error);
    count_bytes_as_digits(field, form);
    const bool is_display = form == BL_FORM_DISPLAY;
    if (field->kind != BL_FIELD_NUMBER && !is_display)
        return refuse(field, entry->picture->position,
                      "is packed or binary, so its picture may hold only S, 9, V and P", error);
    /* Compilers want the S, but a byte for the sign can mean nothing else. */
    if (entry->sign && entry->storage.sign_is_separate && field->kind == BL_FIELD_NUMBER)
        field->number.is_signed = true;
    if (entry->sign && !(field->kind == BL_FIELD_NUMBER && is_display && field->number.is_signed))
        return refuse(field, entry->sign->position,
                      "has a SIGN clause, which needs USAGE DISPLAY and a picture that starts with S", error);
    field->number.zones = (uint8_t)convention->zones;
    if (field->kind != BL_FIELD_NUMBER) return true;
    if (field->is_blank_when_zero && is_display && !field->number.is_signed) {
        field->kind = BL_FIELD_EDITED_NUMBER;
        return true;
    }
    define_number(field, &entry->storage, convention->dialect);
    return true;
}

static bool check_number_value(const bl_field *field, bl_error *error) {
    const bl_literal *value = field->value;
    if (!value->is_number) return refuse(field, value->position, "is a number, but its VALUE is not", error);
    bl_range capacity = bl_number_capacity(&field->number);
    bl_int128 units = 0;
    if (bl_decimal_rescale(value->number, field->number.scale, &units) && units >= capacity.low &&
        units <= capacity.high)
        return true;
    return bl_fail_at(error, value->position, "the VALUE of field \"%s\" does not fit %s%s",
                      bl_field_name(field), field->picture ? "its picture " : "",
                      field->picture ? field->picture : field->usage);
}

static bool check_text_value(const bl_field *field, const bl_encoding *encoding, bl_error *error) {
    const bl_literal *value = field->value;
    uint32_t size = value->size;
    const uint32_t width = value->is_national ? 2 : 1;
    const uint8_t *space = value->is_national ? (const uint8_t *)"\0 " : &encoding->from_ascii[' '];
    while (size >= width && memcmp(value->bytes + size - width, space, width) == 0)
        size -= width;
    return value->repeats || size <= field->size ||
           bl_fail_at(error, value->position,
                      "the VALUE of field \"%s\" takes %u bytes, but the field has %u", bl_field_name(field),
                      size, field->size);
}

static bool check_nationality(const bl_field *field, const bl_literal *value, bl_error *error) {
    return !value->is_national || field->kind == BL_FIELD_NATIONAL || field->kind == BL_FIELD_GROUP ||
           refuse(field, value->position, "is not national, but this value is", error);
}

bool bl_storage_check(const bl_field *field, const bl_encoding *encoding, bl_error *error) {
    if (field->is_justified && field->kind != BL_FIELD_TEXT && field->kind != BL_FIELD_NATIONAL)
        return refuse(field, field->position, "is JUSTIFIED, which needs a picture of X, A or N", error);
    if (field->is_blank_when_zero &&
        (field->kind != BL_FIELD_EDITED_NUMBER || strpbrk(field->edit_symbols, "S*")))
        return refuse(field, field->position,
                      "is BLANK WHEN ZERO, which needs USAGE DISPLAY and a numeric picture without S or *",
                      error);
    BL_EACH (condition, field->conditions)
        BL_EACH (range, condition->values)
            BL_TRY(check_nationality(field, &range->low, error) &&
                   check_nationality(field, &range->high, error));
    if (!field->value) return true;
    BL_TRY(check_nationality(field, field->value, error));
    if (field->kind == BL_FIELD_FLOAT)
        return (field->value->is_number && bl_float_from_text(field, field->value->text, (uint8_t[8]){0})) ||
               refuse(field, field->value->position,
                      "is a float, but its VALUE is not a number that it can hold", error);
    if (field->kind == BL_FIELD_NUMBER || (field->kind == BL_FIELD_EDITED_NUMBER && field->value->is_number))
        return check_number_value(field, error);
    return check_text_value(field, encoding, error);
}
