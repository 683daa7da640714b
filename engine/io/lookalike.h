/* Some files are framed without a fault under a format that is not theirs, and give records of junk: lines as
 * fixed records when the size happens to divide, or blocks as records with RDWs. */
#pragma once

#include "engine/io/input.h"

/* Fails if the start of the file all but proves another format. If framing has already failed with `error`,
 * that gets the likely cause, and the result is false. */
bool bl_input_verify_format(const bl_input *input, bool is_framed, bl_error *error);
