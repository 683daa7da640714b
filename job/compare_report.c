#include "job/compare_report.h"

#include "engine/io/csv_cell.h"
#include "partition/document.h"

static const char *const OUTCOMES[] = {"identical", "tolerated", "different", "only old", "only new"};

/* Rows */

void bl_compare_add_heading(bl_buffer *csv) {
    bl_buffer_append_text(csv, "key,old record,new record,status,field,old,new,difference\n");
}

static void add_cell(bl_buffer *csv, const char *text, bl_cell_style style, char end) {
    const size_t size = text ? strlen(text) : 0;
    uint8_t *out = bl_buffer_extend(csv, 2 * size + 4);
    if (size > 0) out = bl_csv_write_cell(out, (const uint8_t *)text, size, ',', style);
    *out++ = (uint8_t)end;
    csv->size = (size_t)(out - csv->bytes);
}

/* A spreadsheet would round a long number, and with it the difference away. */
static bl_cell_style number_style(const char *text) {
    return bl_csv_number_style((const uint8_t *)text, text ? strlen(text) : 0);
}

void bl_compare_add_row(bl_buffer *csv, const bl_compare_row *row) {
    const bl_difference *d = &row->difference;
    add_cell(csv, row->key, BL_CELL_AS_TEXT, ',');
    for (bl_hand hand = 0; hand < BL_HANDS; hand++) {
        if (row->numbers[hand]) bl_decimal_format(csv, (bl_decimal){row->numbers[hand]});
        *bl_buffer_extend(csv, 1) = ',';
    }
    add_cell(csv, OUTCOMES[row->outcome], BL_CELL_EXACT, ',');
    add_cell(csv, d->name, BL_CELL_EXACT, ',');
    for (bl_hand hand = 0; hand < BL_HANDS; hand++)
        add_cell(csv, d->name && !d->values[hand] ? "(none)" : d->values[hand],
                 d->is_number[hand] ? number_style(d->values[hand]) : BL_CELL_AS_TEXT, ',');
    add_cell(csv, d->amount, number_style(d->amount), '\n');
}

static json_t *number_json(uint64_t number) {
    return number ? bl_json_count(number) : json_null();
}

json_t *bl_compare_row_json(const bl_compare_row *row) {
    const bl_difference *d = &row->difference;
    return BL_PACK("{so so so ss so so so so}", "key", bl_json_text(row->key), "old_record",
                   number_json(row->numbers[BL_LEFT]), "new_record", number_json(row->numbers[BL_RIGHT]),
                   "status", OUTCOMES[row->outcome], "field", bl_json_text(d->name), "old",
                   bl_json_text(d->values[BL_LEFT]), "new", bl_json_text(d->values[BL_RIGHT]), "difference",
                   bl_json_text(d->amount));
}

/* The report */

static json_t *amount_json(const bl_compared_field *field, const mpz_t units) {
    return field->is_summed ? bl_json_amount(units, field->scale) : json_null();
}

static void add_field(json_t *fields, const bl_compared_field *field, const bl_tally *tally) {
    const uint64_t *counts = tally->counts + field->counts;
    mpz_t *amounts = tally->amounts + field->amounts;
    if (!counts[BL_VALUES_DIFFERENT] && !counts[BL_VALUES_TOLERATED] && !counts[BL_VALUES_INVALID] &&
        !mpz_sgn(amounts[BL_NET]) && !mpz_sgn(amounts[BL_LEFT]) && !mpz_sgn(amounts[BL_RIGHT]))
        return;
    mpz_t total;
    mpz_init(total);
    mpz_sub(total, amounts[BL_RIGHT], amounts[BL_LEFT]);
    mpz_add(total, total, amounts[BL_NET]);
    json_array_append_new(
        fields, BL_PACK("{so so so so so so so so}", "field", bl_json_text(field->name), "different",
                        bl_json_count(counts[BL_VALUES_DIFFERENT]), "tolerated",
                        bl_json_count(counts[BL_VALUES_TOLERATED]), "invalid",
                        bl_json_count(counts[BL_VALUES_INVALID]), "net", amount_json(field, amounts[BL_NET]),
                        "only_old", amount_json(field, amounts[BL_LEFT]), "only_new",
                        amount_json(field, amounts[BL_RIGHT]), "total", amount_json(field, total)));
    mpz_clear(total);
}

static uint64_t count_of(const bl_tally *tally, bl_outcome outcome) {
    return tally->counts[bl_outcome_count(outcome)];
}

static json_t *file_json(const bl_file *file, uint64_t records, bl_field_names unpaired) {
    json_t *names = json_array();
    BL_EACH (name, unpaired)
        json_array_append_new(names, bl_json_text(*name));
    return BL_PACK("{so so so}", "path", bl_json_text(file->path), "records", bl_json_count(records),
                   "unpaired", names);
}

json_t *bl_compare_report(const bl_compare_orders *orders, const bl_comparison *comparison,
                          const bl_tally *tally, const char *order, const bl_encoding *collation,
                          json_t *examples) {
    json_t *fields = json_array(), *files[BL_HANDS];
    BL_EACH (field, comparison->fields)
        add_field(fields, field, tally);
    for (bl_hand hand = 0; hand < BL_HANDS; hand++)
        files[hand] = file_json(orders->terms.files[hand], tally->counts[hand], comparison->unpaired[hand]);
    const bool differs =
        count_of(tally, BL_DIFFERENT) || count_of(tally, BL_ONLY_LEFT) || count_of(tally, BL_ONLY_RIGHT);
    return BL_PACK("{si si so so ss so so so so so so so sO}", "format", 1, "return_code",
                   differs ? BL_RC_WARNING : BL_RC_CLEAN, "old", files[BL_LEFT], "new", files[BL_RIGHT],
                   "order", order, "collation", bl_json_text(collation ? collation->name : NULL), "identical",
                   bl_json_count(count_of(tally, BL_IDENTICAL)), "tolerated",
                   bl_json_count(count_of(tally, BL_TOLERATED)), "different",
                   bl_json_count(count_of(tally, BL_DIFFERENT)), "only_old",
                   bl_json_count(count_of(tally, BL_ONLY_LEFT)), "only_new",
                   bl_json_count(count_of(tally, BL_ONLY_RIGHT)), "fields", fields, "examples", examples);
}
