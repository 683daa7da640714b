/* Reads any run of a file's records, from any thread. Whatever its format, a file is an array of records of
 * `length` bytes, counted from 0. */
#pragma once

#include <sys/stat.h>

#include "engine/io/file.h"
#include "engine/io/io.h"

typedef struct {
    const bl_file *file;
    int fd;
    struct stat status; /* When it was opened. */
    uint64_t records;
} bl_input;

/* How records are framed on disk. */
struct bl_format {
    const char *name;
    /* Counts the records, and refuses a file whose framing is wrong. */
    bool (*survey)(bl_input *input, bl_error *error);
    /* Where a record's frame starts; for `records`, where the last one ends. */
    uint64_t (*offset)(const bl_input *input, uint64_t record);
    bool (*read)(const bl_input *input, bl_io *io, uint64_t first, size_t count, uint8_t *records,
                 bl_error *error);
};

extern const bl_format bl_format_fixed;

/* Close it whatever the result. If only the last record is broken, `records` counts the whole ones. */
bool bl_input_open(bl_input *input, const bl_file *file, bl_error *error);
void bl_input_close(bl_input *input);
bool bl_input_read(const bl_input *input, bl_io *io, uint64_t first, size_t count, uint8_t *records,
                   bl_error *error);
/* For formats: the file's bytes as they are. */
bool bl_input_read_bytes(const bl_input *input, bl_io *io, uint64_t offset, size_t size_bytes, uint8_t *bytes,
                         bl_error *error);
/* Fails if the file has been written to since it was opened. */
bool bl_input_verify_unchanged(const bl_input *input, bl_error *error);

/* Adds the detail "Record N of "PATH", key K." The key is left out if NULL. */
void bl_input_blame(const bl_input *input, uint64_t record, const bl_key *key, const uint8_t *bytes,
                    bl_error *error);
/* Fails with the field, its place, its bytes and what is wrong with them. `owner` names the record's file,
 * and `offset` is the field's. */
void bl_report_invalid(const char *owner, const bl_encoding *encoding, const bl_field *field, size_t offset,
                       const uint8_t *record, bl_error *error);
