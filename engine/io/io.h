/* Block transfers through io_uring or through plain pread and pwrite. One thread uses a bl_io at a time. */
#pragma once

#include "engine/base/compiler.h"

typedef struct {
    int fd;
    bool is_write;
    uint8_t *bytes;
    size_t size;
    uint64_t offset;
    /* The outcome. A read that met the end of the file is short, without an error. */
    size_t done;
    int error_number;
    bool is_pending;
} bl_transfer;

enum { BL_TRANSFERS_MAX = 16 }; /* Pending on one bl_io. */

/* NULL is the back end of pread and pwrite. */
typedef struct bl_io bl_io;

/* NULL if the system forbids io_uring. */
bl_io *bl_io_open_uring(void);
void bl_io_close(bl_io *io);

/* The transfer and its bytes must stay where they are until bl_io_finish. */
void bl_io_start(bl_io *io, bl_transfer *transfer);
void bl_io_finish(bl_io *io, bl_transfer *transfer);
/* Both at once. True if every byte was moved. */
bool bl_io_move(bl_io *io, bl_transfer *transfer);

/* The last close of a large file that has been removed takes about as long as reading it. This closes `fd`
 * and, where io_uring is allowed, leaves that work to the kernel's own threads. */
void bl_io_close_behind(int fd);
