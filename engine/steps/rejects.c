#include "engine/steps/rejects.h"

#include "engine/base/decimal.h"
#include "engine/io/csv_cell.h"

void bl_reasons_add(bl_buffer *csv, uint64_t record_number, const char *key, const char *code,
                    const char *reason, const char *file) {
    bl_decimal_format(csv, (bl_decimal){.units = record_number});
    bl_csv_add_cell(csv, key);
    bl_csv_add_cell(csv, code);
    bl_csv_add_cell(csv, reason);
    bl_csv_add_cell(csv, file);
    bl_buffer_append(csv, "\n", 1);
}
