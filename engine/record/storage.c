#include "engine/record/storage.h"

#include <string.h>

#include "engine/record/float.h"
#include "engine/record/national.h"
#include "engine/record/picture.h"

static bool refuse(const bl_field *field, bl_position position, const char *fault, bl_error *error) {
    return bl_fail_at(error, position, "field \"%s\" %s", bl_field_name(field), fault);
}

static bl_usage_form form_of(const bl_storage *storage) {
    return storage->usage ? storage->usage->form : BL_FORM_DISPLAY;
}

static uint8_t binary_size(uint8_t digits, bl_dialect dialect) {
    if (digits <= 2 && dialect == BL_DIALECT_GNUCOBOL) return 1;
    return digits <= 4 ? 2 : digits <= 9 ? 4 : 8;
}

static bool define_number(bl_field *field, const bl_storage *storage, const bl_convention *convention,
                          bl_error *error) {
    bl_number_format *number = &field->number;
    const bl_usage_form form = form_of(storage);
    number->usage = form == BL_FORM_DISPLAY ? BL_ZONED : form == BL_FORM_PACKED ? BL_PACKED : BL_BINARY;
    number->zones = (uint8_t)convention->zones;
    if (number->usage == BL_ZONED) {
        number->sign_leads = number->is_signed && storage->sign_leads;
        number->sign_is_separate = number->is_signed && storage->sign_is_separate;
        number->size = (uint8_t)(number->digits + number->sign_is_separate);
    } else if (number->usage == BL_PACKED) {
        number->size = (uint8_t)(number->digits / 2 + 1);
    } else if (number->digits <= BL_NARROW_DIGITS_MAX) {
        number->size = binary_size(number->digits, convention->dialect);
        number->is_native = form == BL_FORM_NATIVE;
        number->is_little_endian = number->is_native && convention->dialect == BL_DIALECT_GNUCOBOL;
        if (storage->is_synchronized)
            field->alignment = convention->dialect == BL_DIALECT_IBM ? BL_MIN(number->size, 4) : number->size;
    } else {
        return refuse(field, field->position, "is binary, so it cannot have more than 18 digits", error);
    }
    field->size = number->size;
    field->edit_symbols = NULL;
    return true;
}

/* A national number is carried as its characters. */
static bool define_national(bl_arena *arena, const bl_entry *entry, bl_error *error) {
    bl_field *field = entry->field;
    if (field->kind == BL_FIELD_TEXT || (field->kind == BL_FIELD_NATIONAL && entry->storage.usage &&
                                         form_of(&entry->storage) != BL_FORM_NATIONAL))
        return refuse(field, entry->picture->position,
                      "has a picture and a USAGE of which only one is national", error);
    if (field->kind == BL_FIELD_NUMBER && field->number.is_signed) field->size++;
    if (!bl_national_is_available())
        return refuse(field, field->position, "is national, but this system's iconv lacks UTF-16", error);
    field->kind = BL_FIELD_NATIONAL;
    field->usage = "NATIONAL";
    field->size = 2 * BL_MIN(field->size, BL_RECORD_BYTES_MAX);
    field->number = (bl_number_format){0};
    if (!field->value) return true;
    bl_literal *value = bl_arena_copy(arena, field->value, sizeof *value);
    field->value = value;
    return bl_literal_make_national(arena, value, error);
}

static bool define_without_picture(const bl_entry *entry, const bl_convention *convention, bl_error *error) {
    bl_field *field = entry->field;
    if (entry->picture)
        return bl_fail_at(error, entry->picture->position, "field \"%s\" is %s, which takes no picture",
                          bl_field_name(field), field->usage);
    field->size = entry->storage.usage->sizes[convention->dialect];
    field->kind = BL_FIELD_FLOAT;
    field->floats = convention->floats;
    if (entry->storage.is_synchronized) field->alignment = (uint8_t)field->size;
    return true;
}

bool bl_storage_define(bl_arena *arena, const bl_entry *entry, const bl_convention *convention,
                       bl_error *error) {
    bl_field *field = entry->field;
    const bl_usage_clause *usage = entry->storage.usage;
    field->usage = usage ? usage->name : "DISPLAY";
    if (usage && usage->sizes[convention->dialect]) return define_without_picture(entry, convention, error);
    if (!entry->picture)
        return refuse(field, field->position, "has neither a PIC clause nor fields under it", error);
    BL_TRY(bl_picture_analyse(arena, entry->picture, field, error));
    if (field->kind == BL_FIELD_NATIONAL || form_of(&entry->storage) == BL_FORM_NATIONAL)
        return define_national(arena, entry, error);
    bool is_display = form_of(&entry->storage) == BL_FORM_DISPLAY;
    if (field->kind != BL_FIELD_NUMBER && !is_display)
        return refuse(field, entry->picture->position,
                      "is packed or binary, so its picture may hold only S, 9, V and P", error);
    if (entry->sign && !(field->kind == BL_FIELD_NUMBER && is_display && field->number.is_signed))
        return refuse(field, entry->sign->position,
                      "has a SIGN clause, which needs USAGE DISPLAY and a picture that starts with S", error);
    if (field->kind != BL_FIELD_NUMBER) return true;
    if (field->is_blank_when_zero && is_display && !field->number.is_signed) {
        field->kind = BL_FIELD_EDITED_NUMBER;
        return true;
    }
    return define_number(field, &entry->storage, convention, error);
}

static bool check_number_value(const bl_field *field, bl_error *error) {
    const bl_literal *value = field->value;
    if (!value->is_number) return refuse(field, value->position, "is a number, but its VALUE is not", error);
    bl_range capacity = bl_number_capacity(&field->number);
    bl_int128 units = 0;
    if (bl_decimal_rescale(value->number, field->number.scale, &units) && units >= capacity.low &&
        units <= capacity.high)
        return true;
    return bl_fail_at(error, value->position, "the VALUE of field \"%s\" does not fit its picture %s",
                      bl_field_name(field), field->picture);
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

bool bl_storage_check(const bl_field *field, const bl_encoding *encoding, bl_error *error) {
    if (field->is_justified && field->kind != BL_FIELD_TEXT && field->kind != BL_FIELD_NATIONAL)
        return refuse(field, field->position, "is JUSTIFIED, which needs a picture of X, A or N", error);
    if (field->is_blank_when_zero &&
        (field->kind != BL_FIELD_EDITED_NUMBER || strchr(field->edit_symbols, '*')))
        return refuse(field, field->position,
                      "is BLANK WHEN ZERO, which needs USAGE DISPLAY and a numeric picture without S or *",
                      error);
    if (!field->value) return true;
    if (field->kind == BL_FIELD_FLOAT)
        return (field->value->is_number && bl_float_from_text(field, field->value->text, (uint8_t[8]){0})) ||
               refuse(field, field->value->position,
                      "is a float, but its VALUE is not a number that it can hold", error);
    if (field->kind == BL_FIELD_NUMBER || (field->kind == BL_FIELD_EDITED_NUMBER && field->value->is_number))
        return check_number_value(field, error);
    return check_text_value(field, encoding, error);
}
