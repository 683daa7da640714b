/* From a merged work file to the file that publishing renames. */
#pragma once

#include "merge/outputs.h"

/* Completes a merged output with the bytes around its `records` and its permissions, and syncs it. The work
 * for a packed one can still be saved afterwards; for any other, no work can. */
bool bl_outputs_seal(bl_outputs *outputs, size_t output, bl_bytes head, bl_checksum records, bl_bytes tail,
                     bl_replacement *sealed, bl_error *error);
