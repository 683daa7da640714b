/* The CSV file that says why each record was rejected. */
#pragma once

#include "engine/base/memory.h"

#define BL_REASONS_HEADING "record,key,code,reason,file\n"

/* The texts are UTF-8. */
void bl_reasons_add(bl_buffer *csv, uint64_t record_number, const char *key, const char *code,
                    const char *reason, const char *file);
