/* What rules may change. */
#include "engine/rules/parse/parser.h"

static bool refuse_target(bl_parser *p, const bl_symbol *symbol, bl_position position) {
    const char *name = symbol->name;
    if (symbol->kind == BL_SYMBOL_TOTAL) {
        bl_fail_at(p->error, position, "total \"%s\" can only be added to or subtracted from", name);
        bl_error_detail(p->error, "Keys are processed in parallel, and only sums are the same in any order.");
        return bl_fail_hint(p->error, "Write ADD ... TO %s or SUBTRACT ... FROM %s.", name, name);
    }
    bl_fail_at(p->error, position, "\"%s\" is %s, so rules cannot store in it", name,
               bl_parse_symbol_noun(symbol));
    if (symbol->condition) return bl_fail_hint(p->error, "Write SET %s TO TRUE.", name);
    return bl_fail_hint(p->error, "MOVE it to a working item and change that.");
}

bool bl_parse_target(bl_parser *p, bool is_sum, bl_target *target) {
    const bl_position position = bl_parse_here(p);
    /* No record can be added to, so a total may share the name of a file. */
    const bl_wanted wanted = is_sum ? (bl_wanted){"a field or a total", BL_SYMBOLS_OF_DATA & ~BL_SYMBOL_AREA}
                                    : (bl_wanted){"a field", BL_SYMBOLS_OF_DATA};
    const bl_symbol *symbol = NULL;
    BL_TRY(bl_parse_name(p, wanted, &symbol));
    *target = (bl_target){.operation = BL_EXPRESSION_FIELD, .reference.position = position};
    if (is_sum && symbol->kind == BL_SYMBOL_TOTAL) {
        target->is_total = true;
        target->total = symbol->index;
        return true;
    }
    if (!(symbol->kind & BL_SYMBOLS_OF_BYTES)) return refuse_target(p, symbol, position);
    return bl_parse_reference(p, symbol, position, &target->reference) &&
           bl_store_check_area(p, &target->reference);
}

bool bl_store_check_area(bl_parser *p, const bl_reference *target) {
    const bl_area_role role = p->scope->areas.items[target->area].role;
    const char *why = NULL;
    if (role == BL_AREA_LOOKUP) why = "It belongs to a lookup, which is only read.";
    if (role == BL_AREA_HEADER) why = "It belongs to a header, which is only read.";
    if (role == BL_AREA_REJECT) why = "It tells why the record was rejected, and is only read.";
    if (role == BL_AREA_MASTER && bl_parse_in(p, BL_ON_REJECT))
        why = "A rejected record leaves no trace on the master, so on-reject only reads it.";
    if (!why) return true;
    bl_fail_at(p->error, target->position, "cannot change %s", bl_reference_describe(p, target));
    bl_error_detail(p->error, "%s", why);
    return bl_fail_hint(p->error, "MOVE it to a working item or an output record, and change that.");
}

static uint32_t bytes_shared(bl_extent extent, const bl_field *field) {
    const uint32_t start = BL_MAX(extent.offset, field->offset);
    const uint32_t end = BL_MIN(extent.offset + extent.size, field->offset + field->size);
    return end > start ? end - start : 0;
}

static bool is_wider_than_key(bl_extent extent, const bl_key *key) {
    uint32_t key_bytes = 0;
    BL_EACH (part, key->parts) {
        key_bytes += bytes_shared(extent, part->field);
    }
    return key_bytes < extent.size;
}

/* Whether each part of the master's key in `extent` would get the same part of the transaction's. */
static bool copies_key(const bl_parser *p, bl_extent extent, const bl_key *key, const bl_expression *moved) {
    if (moved->kind != BL_EXPRESSION_FIELD || moved->reference.area != BL_AREA_TRANSACTION) return false;
    const bl_key *matching = p->scope->areas.items[BL_AREA_TRANSACTION].key;
    const bl_extent source = bl_reference_extent(&moved->reference);
    for (size_t i = 0; i < key->parts.count; i++) {
        const bl_field *to = key->parts.items[i].field, *from = matching->parts.items[i].field;
        if (!bytes_shared(extent, to)) continue;
        if (!bytes_shared(source, from) || to->offset - extent.offset != from->offset - source.offset)
            return false;
    }
    return true;
}

bool bl_store_check_key(bl_parser *p, const bl_reference *target, const bl_expression *moved) {
    if (target->area != BL_AREA_MASTER) return true;
    const bl_key *key = p->scope->areas.items[BL_AREA_MASTER].key;
    const bl_extent extent = bl_reference_extent(target);
    if (!bl_key_overlaps(key, extent.offset, extent.size)) return true;
    /* These may well leave the key as it is, which the machine verifies. */
    if (moved && copies_key(p, extent, key, moved)) return true;
    if (moved && bl_reference_kind(target) != BL_FIELD_NUMBER && is_wider_than_key(extent, key)) return true;
    bl_fail_at(p->error, target->position, "rules cannot change a master's key");
    bl_error_detail(p->error, "This statement stores in %s, which holds bytes of the key.",
                    bl_reference_describe(p, target));
    return bl_fail_hint(p->error, "Name only the other fields: INSERT gives a blank record that has its key. "
                                  "To give a record another key, delete it and add the new one.");
}
