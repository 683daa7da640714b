/* Converts records, or groups in them, from one convention to another, field by field: text is translated,
 * zoned numbers get the other zones and signs, COMP-5 and floats the other form, and packed numbers stay. A
 * float becomes the nearest to the decimal that it shows as. No other value changes, and an invalid number
 * stays invalid. */
#pragma once

#include "engine/record/layout.h"

/* One entry of a field. For a whole record it is a copy of the layout's root that is as long as the record.
 */
typedef struct {
    const bl_field *field;
    const bl_convention *convention;
} bl_item;

typedef struct bl_recoder bl_recoder;

/* Whether the same copybook gives the same bytes in both. */
bool bl_convention_same(const bl_convention *a, const bl_convention *b);
/* `convention` with another encoding, and zones to suit. */
bl_convention bl_convention_in(const bl_convention *convention, const bl_encoding *encoding);
/* Whether they have the same fields in the same order, names and conventions aside. */
bool bl_fields_correspond(const bl_field *a, const bl_field *b);

/* Whether the bytes of one entry of `field`, from offset `from` up to `to`, are characters in every view. */
bool bl_field_is_text(const bl_field *field, uint32_t from, uint32_t to);

/* Fields that correspond are converted to each other, wherever they lie. Otherwise the bytes keep their
 * places, cut or padded as by MOVE, and both sides describe them. Bytes that only FILLER describes, or that
 * follow the last field, are text. `recoder` becomes NULL if the conventions are the same, so that bytes can
 * be copied. Fails, without a position, if two fields over the same byte need it converted in different ways.
 */
bool bl_recoder_make(bl_arena *arena, bl_item from, bl_item to, const bl_recoder **recoder, bl_error *error);

/* `from` and `to` point to the items in the first records, and do not overlap. Returns the index of the first
 * that cannot be converted, or `count`. The others are converted all the same. */
size_t bl_recode(const bl_recoder *recoder, const uint8_t *from, size_t from_stride, uint8_t *to,
                 size_t to_stride, size_t count);
/* Appends why an item cannot be converted: NAME holds X'C0' (U+00E4 in cp273), which ascii lacks. */
void bl_recode_explain(const bl_recoder *recoder, const uint8_t *from, bl_buffer *text);

BL_INLINE bool bl_recode_one(const bl_recoder *recoder, const uint8_t *from, uint8_t *to) {
    return bl_recode(recoder, from, 0, to, 0, 1) == 1;
}
