/* A record file as a job or a command line describes it. */
#pragma once

#include "engine/record/key.h"

typedef struct bl_format bl_format;

typedef enum {
    BL_CONTROL_VALUE,
    BL_CONTROL_DATE,
    BL_CONTROL_COUNT,
    BL_CONTROL_TOTAL,
    BL_CONTROL_HASH, /* A total that wraps at its picture. */
} bl_control_kind;

/* A field of a header or a trailer that is verified on input and filled in on output. */
typedef struct {
    bl_control_kind kind;
    const bl_field *field;  /* A number, for a count, total or hash. */
    const char *text;       /* The value, or the date's pattern. */
    const bl_field *summed; /* A number in the other records. */
    bool counts_ends;       /* The count includes the header and the trailer. */
} bl_control;

typedef enum { BL_HEADER, BL_TRAILER, BL_ENDS } bl_end;

/* A header or a trailer. It is as long as the other records. */
typedef struct {
    const bl_layout *layout; /* NULL if the file has none. */
    BL_VECTOR(bl_control) controls;
} bl_end_record;

typedef struct {
    const char *name;
    const char *path;
    const bl_format *format;
    const bl_layout *layout;
    uint32_t length; /* Of a record in memory; at least the layout's. */
    bl_key_parts key;
    bool is_unique;
    bool is_temporary; /* Removed when the job succeeds. */
    bl_position position;
    bl_end_record ends[BL_ENDS];
    bool is_repeatable; /* The same records may be posted on several dates. */
} bl_file;

BL_INLINE const char *bl_end_name(bl_end end) {
    return end == BL_HEADER ? "header" : "trailer";
}

/* 1 if the file has such a record, else 0. */
BL_INLINE uint32_t bl_file_has_end(const bl_file *file, bl_end end) {
    return file->ends[end].layout != NULL;
}

/* The number by which people know a record: from 1, counting the header. */
BL_INLINE uint64_t bl_record_number(const bl_file *file, uint64_t record) {
    return record + 1 + bl_file_has_end(file, BL_HEADER);
}

/* NULL chooses "fixed". Errors have no position. */
const bl_format *bl_format_choose(const char *name, bl_error *error);
const char *bl_format_name(const bl_format *format);
