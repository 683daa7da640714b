#include "job/report.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Jansson returns NULL only when memory runs out, once text is known to be valid. */
#define PACK(...) ((json_t *)bl_allocated(json_pack(__VA_ARGS__)))

/* The length of the UTF-8 character that starts here, or 0. Jansson is the judge. */
static size_t character_bytes(const char *at) {
    for (size_t size = 1; size <= 4 && at[size - 1]; size++) {
        json_t *character = json_stringn(at, size);
        json_decref(character);
        if (character) return size;
    }
    return 0;
}

/* Paths are bytes and long messages are cut anywhere, so what is not UTF-8 becomes U+FFFD. NULL gives null.
 */
static json_t *text_json(const char *text) {
    json_t *json = text ? json_string(text) : json_null();
    if (json) return json;
    bl_buffer valid = {0};
    for (size_t size = 0; *text; text += BL_MAX(size, 1)) {
        size = character_bytes(text);
        bl_buffer_append(&valid, size ? text : "\xEF\xBF\xBD", size ? size : 3);
    }
    json = json_string(bl_buffer_text(&valid));
    bl_buffer_free(&valid);
    return json;
}

static json_t *count_json(uint64_t count) {
    return json_integer((json_int_t)count);
}

static json_t *amount_json(const mpz_t units, int scale) {
    bl_buffer text = {0};
    bl_big_format(&text, units, scale);
    json_t *json = json_string(bl_buffer_text(&text));
    bl_buffer_free(&text);
    return json;
}

static json_t *error_json(const bl_error *error) {
    json_t *place = json_null();
    if (error->path[0])
        place = PACK("{so so so}", "path", text_json(error->path), "line", count_json(error->line), "column",
                     count_json(error->column));
    return PACK("{so so so so}", "message", text_json(error->message), "detail", text_json(error->detail),
                "hint", text_json(error->hint), "place", place);
}

static json_t *file_json(const bl_file *file, const char *role) {
    return PACK("{ss so sb sn sn sn s[]}", "role", role, "path", text_json(file->path), "temporary",
                file->is_temporary, "records", "bytes", "checksum", "sums");
}

static void add_checksum(json_t *file, bl_checksum checksum) {
    json_object_set_new(file, "bytes", count_json(checksum.bytes));
    json_object_set_new(file, "checksum", json_sprintf("%016" PRIx64, checksum.crc));
}

static json_t *files_json(const bl_step_outcome *outcome, const bl_tally *tally) {
    const bl_step *step = outcome->planned->step;
    json_t *files = json_object();
    BL_EACH (stream, step->streams) {
        json_t *file = file_json(stream->file, stream->index < step->input_count ? "input" : "output");
        json_object_set_new(file, "records", count_json(tally->counts[stream->index]));
        if (outcome->checksums) add_checksum(file, outcome->checksums[stream->index]);
        BL_EACH (sum, stream->sums)
            json_array_append_new(json_object_get(file, "sums"),
                                  PACK("{ss so so}", "field", bl_field_name(sum->field), "sum",
                                       amount_json(tally->amounts[sum->amount], sum->field->number.scale),
                                       "invalid", count_json(tally->counts[sum->invalid])));
        json_object_set_new(files, stream->file->name, file);
    }
    for (size_t i = 0; i < step->lookups.count; i++) {
        json_t *file = file_json(step->lookups.items[i].file, "lookup");
        if (outcome->lookup_records)
            json_object_set_new(file, "records", count_json(outcome->lookup_records[i]));
        if (outcome->checksums) add_checksum(file, outcome->checksums[step->streams.count + i]);
        json_object_set_new(files, step->lookups.items[i].file->name, file);
    }
    return files;
}

static json_t *counters_json(const bl_step *step, const bl_tally *tally) {
    json_t *counters = json_object();
    BL_EACH (counter, step->counters)
        json_object_set_new(counters, counter->name, count_json(tally->counts[counter->count]));
    return counters;
}

static json_t *totals_json(const bl_step *step, const bl_tally *tally) {
    json_t *totals = json_object();
    BL_EACH (total, step->totals)
        json_object_set_new(totals, total->name, amount_json(tally->amounts[total->amount], total->scale));
    return totals;
}

static json_t *codes_json(const bl_tally *tally, bool is_warning) {
    json_t *codes = json_array();
    for (size_t i = 0; i < tally->code_count; i++) {
        const bl_code_count *code = &tally->codes[i];
        if (code->is_warning != is_warning) continue;
        json_array_append_new(codes, PACK("{so so so}", "code", text_json(code->code), "count",
                                          count_json(code->count), "reason", text_json(code->reason)));
    }
    return PACK("{so so}", "count", count_json(bl_tally_coded(tally, is_warning)), "codes", codes);
}

static json_t *proofs_json(const bl_proofs *proofs, bool is_check) {
    json_t *list = json_array();
    BL_EACH (proof, *proofs) {
        if (proof->is_check != is_check) continue;
        json_array_append_new(list, PACK("{so so so sb}", "text", text_json(proof->text), "left",
                                         text_json(proof->left), "right", text_json(proof->right), "holds",
                                         proof->holds));
    }
    return list;
}

static json_t *partition_json(const bl_step *step, const bl_partition *partition, size_t number) {
    static const char *const states[] = {[BL_PARTITION_PENDING] = "pending",
                                         [BL_PARTITION_DONE] = "done",
                                         [BL_PARTITION_REUSED] = "reused",
                                         [BL_PARTITION_FAILED] = "failed"};
    const bool is_whole = partition->state == BL_PARTITION_DONE || partition->state == BL_PARTITION_REUSED;
    bl_tally tally;
    bl_tally_init(&tally, step->shape);
    bl_partition_tally(partition, &tally);
    json_t *records = json_object();
    BL_EACH (stream, step->streams) {
        const size_t i = stream->index;
        json_t *count = i < step->input_count
                            ? count_json(partition->to.records[i] - partition->from.records[i])
                        : is_whole ? count_json(tally.counts[i])
                                   : json_null();
        json_object_set_new(records, stream->file->name, count);
    }
    bl_tally_free(&tally);
    return PACK("{so ss so so}", "number", count_json(number), "state", states[partition->state], "records",
                records, "error", partition->error ? error_json(partition->error) : json_null());
}

static json_t *partitions_json(const bl_step_outcome *outcome) {
    json_t *list = json_array();
    for (size_t i = 0; i < outcome->work.partitions.count; i++)
        json_array_append_new(
            list, partition_json(outcome->planned->step, &outcome->work.partitions.items[i], i + 1));
    return list;
}

json_t *bl_report_new(const char *job_path, const bl_job *job) {
    json_t *parameters = json_object(), *untried = json_array();
    if (job) {
        BL_EACH (parameter, job->parameters)
            json_object_set_new(parameters, parameter->name, text_json(parameter->text));
        BL_EACH (planned, job->steps)
            json_array_append_new(untried, text_json(planned->step->name));
    }
    return PACK("{si so so so sn sn sn s[] so}", "format", BL_REPORT_FORMAT, "job",
                text_json(job ? job->name : NULL), "path", text_json(job_path), "parameters", parameters,
                "return_code", "seconds", "error", "steps", "untried_steps", untried);
}

void bl_report_add_step(json_t *report, const bl_step_outcome *outcome) {
    const bl_step *step = outcome->planned->step;
    bl_tally zeros;
    bl_tally_init(&zeros, step->shape);
    const bl_tally *tally = outcome->tally.counts ? &outcome->tally : &zeros;
    const bool has_failed = outcome->return_code > BL_RC_WARNING;
    const struct {
        const char *key;
        json_t *value;
    } members[] = {
        {"name", text_json(step->name)},
        {"kind", text_json(step->kind->name)},
        {"return_code", json_integer(outcome->return_code)},
        {"published", json_boolean(outcome->is_published)},
        {"seconds", json_real(outcome->seconds)},
        {"threads", count_json(outcome->threads)},
        {"io", text_json(outcome->io)},
        {"simd", text_json(outcome->simd)},
        {"files", files_json(outcome, tally)},
        {"counters", counters_json(step, tally)},
        {"rejects", codes_json(tally, false)},
        {"reject_limit", text_json(outcome->planned->reject_limit.text)},
        {"warnings", codes_json(tally, true)},
        {"totals", totals_json(step, tally)},
        {"balances", proofs_json(&outcome->proofs, false)},
        {"checks", proofs_json(&outcome->proofs, true)},
        {"partitions", partitions_json(outcome)},
        {"error", has_failed ? error_json(&outcome->error) : json_null()},
    };
    bl_tally_free(&zeros);
    json_t *json = json_object();
    for (size_t i = 0; i < BL_COUNT(members); i++)
        json_object_set_new(json, members[i].key, members[i].value);
    json_array_append_new(json_object_get(report, "steps"), json);
    json_array_remove(json_object_get(report, "untried_steps"), 0);
    if (has_failed) bl_report_set_error(report, &outcome->error);
}

void bl_report_set_error(json_t *report, const bl_error *error) {
    json_object_set_new(report, "error", error_json(error));
}

void bl_report_finish(json_t *report, bl_return_code return_code, double seconds) {
    json_object_set_new(report, "return_code", json_integer(return_code));
    json_object_set_new(report, "seconds", json_real(seconds));
}

void bl_report_format(bl_buffer *text, const json_t *report) {
    /* The only reals are times. */
    char *json = bl_allocated(json_dumps(report, JSON_INDENT(2) | JSON_REAL_PRECISION(7)));
    bl_buffer_printf(text, "%s\n", json);
    free(json);
}
