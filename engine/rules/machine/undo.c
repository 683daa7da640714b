/* The undo log: old bytes, each followed by where they belong, so that it reads backwards. */
#include "engine/rules/machine/state.h"

typedef struct {
    void *place;
    size_t size;
} saved;

BL_INLINE void save(bl_machine *m, void *place, size_t size) {
    uint8_t *entry = bl_buffer_extend(&m->undo, size + sizeof(saved));
    memcpy(entry, place, size);
    memcpy(entry + size, &(saved){place, size}, sizeof(saved));
}

#define SAVE(object) save(m, &(object), sizeof(object))

static void save_master(bl_machine *m) {
    const size_t row = m->event.master;
    save(m, m->areas[BL_AREA_MASTER].bytes, m->areas[BL_AREA_MASTER].size);
    for (size_t i = 0; i < m->program->columns.count; i++) {
        if (m->program->columns.items[i].area != BL_AREA_MASTER) continue;
        SAVE(m->columns[i].values[row]);
        SAVE(m->columns[i].changed[row]);
    }
}

void bl_save(bl_machine *m, const instruction *next) {
    const bl_op *op = &next->op;
    switch (op->code) {
    case BL_OP_STORE:
    case BL_OP_ADD_TO_COLUMN:
        SAVE(next->values[m->areas[op->place.area].row]);
        SAVE(next->changed[m->areas[op->place.area].row]);
        break;
    case BL_OP_ADD_TO_TOTAL:
    case BL_OP_ADD_TO_TOTAL_WIDE: SAVE(m->sums[op->index]); break;
    case BL_OP_WRITE: SAVE(m->effects.written[op->place.area].size); break;
    case BL_OP_WARN: SAVE(m->effects.warnings.size); break;
    case BL_OP_INSERT:
    case BL_OP_DELETE:
        /* An INSERT that follows may fail after it has blanked the record, and is not saved itself. */
        save_master(m);
        SAVE(m->present[m->event.master]);
        SAVE(m->effects.inserted);
        SAVE(m->effects.deleted);
        break;
    default: save(m, bytes_at(m, &op->place), size_at(m, &op->place));
    }
}

void bl_machine_undo(bl_machine *m) {
    while (m->undo.size > 0) {
        saved entry;
        m->undo.size -= sizeof entry;
        memcpy(&entry, m->undo.bytes + m->undo.size, sizeof entry);
        m->undo.size -= entry.size;
        memcpy(entry.place, m->undo.bytes + m->undo.size, entry.size);
    }
}
