/* The options by which file tools describe a record file, where a job has an entry under `files`. */
#pragma once

#include "cli/options.h"
#include "engine/io/file.h"

typedef struct {
    const char *layout, *encoding, *dialect, *format;
    uint64_t length;
} cli_file_options;

/* Rows for a command's table: those that decide how a copybook is read, and all of them. */
/* clang-format off */
#define CLI_CONVENTION_OPTIONS(options)                                                                      \
    {"encoding", "NAME", CLI_TEXT, &(options).encoding, "ascii (the default), or a code page such as cp037"}, \
    {"dialect", "NAME", CLI_TEXT, &(options).dialect, "ibm (the default for EBCDIC) or gnucobol"}
#define CLI_FILE_OPTIONS(options)                                                                            \
    {"layout", "COPYBOOK", CLI_TEXT, &(options).layout, "what a record holds", .is_required = true},         \
    CLI_CONVENTION_OPTIONS(options),                                                                         \
    {"format", "NAME", CLI_TEXT, &(options).format, "how records are framed: fixed (the default)"},          \
    {"length", "N", CLI_SIZE, &(options).length, "bytes in a record (default: the layout's)", 1,             \
     BL_RECORD_BYTES_MAX}
/* clang-format on */

const bl_layout *cli_read_layout(const cli_call *call, const cli_file_options *options);
bool cli_describe_file(const cli_call *call, const cli_file_options *options, const char *path,
                       bl_file *file);
