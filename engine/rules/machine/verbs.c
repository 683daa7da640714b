/* The batch verbs. */
#include "engine/rules/machine/state.h"

static bool insert(bl_machine *m) {
    bl_blank_area(m, BL_AREA_MASTER);
    if (!bl_key_copy(m->program->scope->inserted_key, record_of(&m->areas[BL_AREA_TRANSACTION]),
                     record_of(&m->areas[BL_AREA_MASTER])))
        return false;
    m->present[m->areas[BL_AREA_MASTER].row] = 1;
    m->effects.inserted++;
    return true;
}

static bool has_noted_key(const bl_machine *m, const bl_key *key, const uint8_t *record) {
    bl_key_value now;
    return !bl_key_read(key, record, &now) &&
           bl_key_compare(now.words, 1, m->noted_key.words, 1, key->words.count) == 0;
}

static bool find(bl_machine *m, uint32_t area) {
    const bl_lookup *lookup = &m->lookups[m->program->scope->areas.items[area].index];
    const uint8_t *record = bl_lookup_find(lookup, record_of(&m->areas[area + 1]));
    if (!record) return false;
    m->areas[area].records = (uint8_t *)record; /* Rules cannot store into it. */
    m->areas[area].stamp = stamp_for(m, area);
    return true;
}

static void warn(bl_machine *m, const bl_site *site) {
    bl_buffer *warnings = &m->effects.warnings;
    bl_show_message_part(m, &site->code, warnings);
    bl_buffer_append(warnings, "", 1);
    bl_show_message_part(m, &site->reason, warnings);
    bl_buffer_append(warnings, "", 1);
}

bool bl_execute_verb(bl_machine *m, const bl_op *op) {
    const uint32_t area = op->place.area;
    area_state *state = &m->areas[area];
    const bl_key *key = m->program->scope->areas.items[area].key;
    switch (op->code) {
    case BL_OP_INSERT: return !insert(m);
    case BL_OP_READ: return find(m, area);
    case BL_OP_JUMP_KEY_CHANGED: return !has_noted_key(m, key, record_of(state));
    case BL_OP_NOTE_KEY: bl_key_read(key, record_of(state), &m->noted_key); break;
    case BL_OP_WRITE: bl_buffer_append(&m->effects.written[area], record_of(state), state->size); break;
    case BL_OP_FORGET: state->stamp = NO_STAMP; break;
    case BL_OP_WARN: warn(m, &m->program->sites.items[op->index]); break;
    default:
        bl_assert(op->code == BL_OP_DELETE);
        m->present[m->areas[BL_AREA_MASTER].row] = 0;
        m->effects.deleted++;
    }
    return false;
}
