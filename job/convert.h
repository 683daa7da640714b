/* Copies a file's records into another format. */
#pragma once

#include "engine/io/file.h"

typedef struct {
    size_t threads; /* 0 for one on each core. */
    /* May be NULL. Called by one thread at a time, with bytes of the input. */
    void (*progress)(void *listener, uint64_t done_bytes, uint64_t total_bytes);
    void *listener;
} bl_convert_options;

/* The two have the same fields. `to` is a sink: see merge/sink.h. */
bool bl_convert_file(const bl_file *from, const bl_file *to, const bl_convert_options *options,
                     bl_error *error);
