/* Why rules stopped, in words. */
#include "engine/record/show.h"
#include "engine/rules/machine/state.h"

static const struct {
    const char *code, *hint;
} FAULTS[] = {
    [BL_FAULT_NO_MASTER] = {"NO-MASTER", "Test IS PRESENT before using the master."},
    [BL_FAULT_DUPLICATE] = {"DUPLICATE", "Test IS PRESENT before INSERT."},
    [BL_FAULT_INVALID] = {"INVALID"},
    [BL_FAULT_SIZE] = {"SIZE", "Widen the field or add ON SIZE ERROR. If a cut is meant, use FUNCTION MOD or "
                               "FUNCTION ABS."},
    [BL_FAULT_RANGE] = {"RANGE", "Test the value before using it."},
    [BL_FAULT_KEY] = {"KEY", "Move the other fields one by one."},
    [BL_FAULT_NOT_FOUND] = {"NOT-FOUND", "Add the record to the lookup, or INVALID KEY to the READ."},
    [BL_FAULT_ENCODING] = {"ENCODING", BL_LACKING_HINT},
    [BL_FAULT_REJECT] = {NULL},
    [BL_FAULT_FAIL] = {"FAIL", "Mend what the reason names, then run the same command again."},
};

const bl_site *bl_machine_fault(const bl_machine *m) {
    return m->fault;
}

void bl_machine_show(const bl_machine *m, bl_shown shown, bl_buffer *text) {
    if (shown.width == BL_BIG)
        bl_big_format(text, m->bigs[shown.at], shown.scale);
    else
        bl_decimal_format(text, (bl_decimal){shown.width == BL_WIDE ? get_wide(m->registers, shown.at)
                                                                    : m->registers[shown.at],
                                             shown.scale});
}

void bl_show_message_part(const bl_machine *m, const bl_message_part *part, bl_buffer *text) {
    const bl_encoding *encoding = part->place.encoding;
    if (part->number)
        bl_show_field(text, encoding, part->number, bytes_at(m, &part->place));
    else
        bl_show_text(text, encoding, bytes_at(m, &part->place), size_at(m, &part->place));
}

void bl_machine_explain(const bl_machine *m, bl_buffer *code, bl_buffer *reason) {
    const bl_site *site = m->fault;
    if (site->kind == BL_FAULT_REJECT)
        bl_show_message_part(m, &site->code, code);
    else
        bl_buffer_append_text(code, FAULTS[site->kind].code);
    if (site->has_value) {
        bl_machine_show(m, site->value, reason);
        bl_buffer_append_text(reason, " ");
    }
    if (site->kind == BL_FAULT_INVALID) {
        bl_buffer_append_text(reason, "invalid number in ");
        bl_buffer_append_text(reason, bl_field_name(site->field));
        bl_buffer_append_text(reason, ": ");
        bl_show_hex(reason, bytes_at(m, &site->place), size_at(m, &site->place));
    } else if (site->kind == BL_FAULT_ENCODING) {
        bl_buffer_append(reason, m->lacking.bytes, m->lacking.size);
    } else if (site->text) {
        bl_buffer_append_text(reason, site->text);
    } else {
        bl_show_message_part(m, &site->reason, reason);
    }
}

void bl_machine_report(const bl_machine *m, const char *transaction_file, bl_error *error) {
    const bl_site *site = m->fault;
    const bl_scope *scope = m->program->scope;
    if (site->kind == BL_FAULT_INVALID) {
        const bl_names *names = &scope->areas.items[site->place.area].names;
        const uint8_t *record = record_of(&m->areas[site->place.area]);
        bl_field field = *site->field;
        field.size = (uint32_t)size_at(m, &site->place);
        const char *owner = site->place.area == BL_AREA_TRANSACTION ? transaction_file
                            : names->count                          ? names->items[0]
                                                                    : "working";
        bl_report_invalid(owner, site->place.encoding, &field, (size_t)(bytes_at(m, &site->place) - record),
                          record, error);
    } else {
        bl_buffer code = {0}, reason = {0};
        bl_machine_explain(m, &code, &reason);
        bl_error_set(error, BL_RC_FAILED, "%s: %s",
                     site->kind == BL_FAULT_SIZE ? "size fault" : bl_buffer_text(&code),
                     bl_buffer_text(&reason));
        /* A size fault without a value, such as a division by zero, is not helped by a wider field. */
        const char *hint = site->kind == BL_FAULT_SIZE && !site->has_value
                               ? "Test the values first, or add ON SIZE ERROR."
                               : FAULTS[site->kind].hint;
        if (hint) bl_error_hint(error, "%s", hint);
        bl_buffer_free(&code);
        bl_buffer_free(&reason);
    }
    bl_error_locate(error, site->position);
}
