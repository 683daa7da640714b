/* Reads any run of a file's records, from any thread. Whatever its format, a file is an array of records of
 * `length` bytes, counted from 0. Its header and trailer are not among them. */
#pragma once

#include <sys/stat.h>

#include "engine/io/file.h"
#include "engine/io/io.h"

typedef struct {
    const bl_file *file;
    int fd;
    struct stat status; /* When it was opened. */
    bool is_settled;    /* Any later change will show in its status. */
    uint64_t records;
    bl_buffer ends[BL_ENDS]; /* Empty if it has none. */
} bl_input;

/* How records are framed on disk. To a format, a header or a trailer is a record like any other. */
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
/* Where a record's frame starts in the file. */
uint64_t bl_input_offset(const bl_input *input, uint64_t record);
/* For formats: the file's bytes as they are. */
bool bl_input_read_bytes(const bl_input *input, bl_io *io, uint64_t offset, size_t size_bytes, uint8_t *bytes,
                         bl_error *error);
/* A file's inode, size, mtime and ctime. */
typedef struct {
    char text[112];
} bl_version;
bl_version bl_version_of(const struct stat *status);
/* Fails if the file has been written to or replaced since it was opened. */
bool bl_input_verify_unchanged(const bl_input *input, bl_error *error);

/* Adds the detail "Record N of "PATH", key K." The key is left out if NULL. */
void bl_input_blame(const bl_input *input, uint64_t record, const bl_key *key, const uint8_t *bytes,
                    bl_error *error);
/* Fails because `record` does not come after the one before it. */
bool bl_input_fail_order(const bl_input *input, const bl_key *key, uint64_t record, bool is_duplicate,
                         bl_error *error);
/* Fails with the field, its place, its bytes and what is wrong with them. `owner` names the record's file,
 * and `offset` is the field's. */
void bl_report_invalid(const char *owner, const bl_encoding *encoding, const bl_field *field, size_t offset,
                       const uint8_t *record, bl_error *error);
