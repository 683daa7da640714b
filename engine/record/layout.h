/* A record layout: the tree of fields that a copybook describes, with every offset worked out. */
#pragma once

#include "engine/base/checksum.h"
#include "engine/record/literal.h"
#include "engine/record/number.h"

enum {
    BL_RECORD_BYTES_MAX = 1 << 20,
    BL_LEVEL_MAX = 49,
    BL_LEVEL_RENAMES = 66,
    BL_DIMENSIONS_MAX = 7, /* Tables inside tables. */
};

/* The compilers lay out small COMP fields and COMP-5 differently. */
typedef enum { BL_DIALECT_IBM, BL_DIALECT_GNUCOBOL } bl_dialect;

/* How COMP-1 and COMP-2 are stored. */
typedef enum { BL_FLOATS_HEX, BL_FLOATS_IEEE_BIG, BL_FLOATS_IEEE_LITTLE } bl_floats;

/* Everything but the copybook that decides what a record's bytes mean. */
typedef struct {
    const bl_encoding *encoding;
    bl_dialect dialect;
    bl_zones zones;
    bl_floats floats;
} bl_convention;

/* From the settings as users write them. NULL takes the default: "ascii"; "ibm" for EBCDIC and otherwise
 * "gnucobol"; "letters" (the other overpunch is "braces"). Errors have no position. */
bool bl_convention_choose(bl_arena *arena, const char *encoding, const char *dialect, const char *overpunch,
                          bl_convention *convention, bl_error *error);

typedef enum {
    BL_FIELD_GROUP,
    BL_FIELD_TEXT,
    BL_FIELD_NUMBER,
    BL_FIELD_EDITED_NUMBER, /* ZZ9.99-, or a zoned number with BLANK WHEN ZERO. */
    BL_FIELD_EDITED_TEXT,   /* XX/XX */
    BL_FIELD_FLOAT,         /* COMP-1 and COMP-2 */
    BL_FIELD_NATIONAL,      /* PIC N, in UTF-16BE. */
} bl_field_kind;

/* One VALUE of a level 88: `low`, or `low` THRU `high`. */
typedef struct {
    bl_literal low, high;
    bool is_range;
} bl_value_range;

typedef struct {
    const char *name;
    BL_VECTOR(bl_value_range) values;
    const bl_literal *false_value; /* WHEN SET TO FALSE, or NULL. */
    bl_position position;
} bl_condition_name;

typedef struct bl_field bl_field;
struct bl_field {
    const char *name; /* As written; NULL for FILLER. */
    uint32_t level;
    bl_field_kind kind;
    uint32_t offset; /* From the start of the record, in the first entry of every table around it. */
    uint32_t size;   /* Of one entry, with any slack bytes. */
    uint32_t occurs; /* 0 if it is not a table. */
    /* OCCURS DEPENDING ON: the field that counts the entries in use, from `occurs_min` to `occurs`; else
     * NULL. Offsets and sizes are always those of full tables. */
    const bl_field *depending;
    uint32_t occurs_min;
    const bl_field *first_counted, *next_counted; /* From a counter through the tables that depend on it. */
    const char *picture; /* As written; NULL for a group, and for a usage that needs none. */
    const char *usage;   /* Its usual name, such as "COMP-3"; NULL for a group. */
    /* An edited picture in upper case with its repeats written out: "ZZZ9.99CR". */
    const char *edit_symbols;
    /* For a number. An edited number has only digits, scale and is_signed. */
    bl_number_format number;
    bl_floats floats; /* For a float. */
    bool is_justified, is_blank_when_zero;
    bool has_decimal_comma;  /* Its picture and its bytes have "," where `edit_symbols` has ".", and the
                                reverse. */
    uint8_t alignment;       /* The boundary that SYNC puts it on, or 0. */
    const bl_literal *value; /* Its VALUE clause, or NULL. */
    /* The first field over these bytes. In a record, every later 01 level redefines the first. A level 66
     * redefines the first field that it renames, and comes after the other children of its record. */
    const bl_field *redefines;
    const bl_field *parent, *next_sibling;
    BL_VECTOR(bl_field *) children;
    BL_VECTOR(bl_condition_name) conditions;
    bl_position position;
};

typedef BL_VECTOR(const char *) bl_copied_paths;

typedef struct {
    /* A group without a name, whose children are the copybook's top entries and whose size is the record's.
     */
    const bl_field *root;
    bl_convention convention;
    const char *path;
    bl_checksum text; /* Of the copybook and the files that it copies. */
    bl_copied_paths copied;
    bl_named_constants constants;
} bl_layout;

BL_INLINE bool bl_level_is_record(uint32_t level) {
    return level == 1 || level == 77;
}

/* The field after `field` in copybook order (a group comes before its children) within `top`, or NULL:
 * for (const bl_field *f = top; f; f = bl_field_next(top, f)). Takes constant time on average. */
const bl_field *bl_field_next(const bl_field *top, const bl_field *field);
/* Makes `field` the last child of `group`. */
void bl_field_adopt(bl_arena *arena, bl_field *group, bl_field *field);
/* "FILLER" for a field without a name. */
const char *bl_field_name(const bl_field *field);
/* Names match in any case. */
bool bl_field_is_named(const bl_field *field, const char *name);
/* Edited or not. */
BL_INLINE bool bl_field_holds_number(const bl_field *field) {
    return field->kind == BL_FIELD_NUMBER || field->kind == BL_FIELD_EDITED_NUMBER;
}
/* The bytes that all its entries take. */
BL_INLINE uint64_t bl_field_extent(const bl_field *field) {
    return (uint64_t)field->size * BL_MAX(field->occurs, 1);
}
/* Whether it is longer than the field that it redefines. A level 66 only spans other fields. */
BL_INLINE bool bl_field_overhangs(const bl_field *field) {
    return field->redefines && field->level != BL_LEVEL_RENAMES &&
           bl_field_extent(field) > bl_field_extent(field->redefines);
}
/* The table with DEPENDING ON that is the last thing in `group`, in no other table or view there; or NULL. */
const bl_field *bl_field_varying_end(const bl_field *group);
/* The tables that `field` is, or is in, outermost first. Returns how many. */
size_t bl_field_tables(const bl_field *field, const bl_field *tables[BL_DIMENSIONS_MAX]);
/* Whether `groups` (as in NAME OF groups[0] OF groups[1]) name ever wider groups among `field` and those
 * around it. Names match in any case. */
bool bl_field_is_within(const bl_field *field, const char *const *groups, size_t count);
/* Fails, without a position, because `name` fits both fields. */
bool bl_field_refuse_ambiguous(const char *name, const bl_field *first, const bl_field *second,
                               bl_error *error);
/* Finds the one field that "NAME" or "NAME OF GROUP ..." means. Unknown and ambiguous names fail, without a
 * position, with the nearest name or the way to qualify it. */
const bl_field *bl_layout_find(const bl_layout *layout, const char *name, bl_error *error);

/* Fills a record of `size` bytes, at least the layout's, with its VALUE clauses, else spaces and zeros.
 * Where fields overlap, the one that is redefined decides. A variable table has its fewest entries. */
void bl_layout_blank(const bl_layout *layout, uint8_t *record, size_t size);
