/* gzip and zstd. Both let members follow each other, so a file can be compressed in pieces, side by side. */
#pragma once

#include "engine/io/file.h"

const char *bl_compression_name(bl_compression compression);

/* Its bytes depend only on the piece and on the library's version, never on the processor. */
typedef struct bl_compressor bl_compressor;

bl_compressor *bl_compressor_open(bl_compression compression);
/* Appends a member with a checksum. */
void bl_compress(bl_compressor *compressor, const bl_buffer *piece, bl_buffer *member);
/* Takes NULL too. */
void bl_compressor_close(bl_compressor *compressor);

typedef struct bl_expander bl_expander;

bl_expander *bl_expander_open(bl_compression compression);
/* Takes bytes of `packed` from `used` on, and appends at most `room`. Returns what is wrong with them, or
 * NULL.
 */
const char *bl_expand(bl_expander *expander, const bl_buffer *packed, size_t *used, bl_buffer *expanded,
                      size_t room);
/* Whether a member has ended, and no other has begun. */
bool bl_expander_is_whole(const bl_expander *expander);
/* Takes NULL too. */
void bl_expander_close(bl_expander *expander);
