#include "engine/rules/machine/undo.h"

static void save_master(bl_machine *m) {
    const size_t row = m->areas[BL_AREA_MASTER].row;
    save(m, record_of(&m->areas[BL_AREA_MASTER]), m->areas[BL_AREA_MASTER].size);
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
    case BL_OP_ADD_TO_COLUMN: save_column(m, next); break;
    case BL_OP_ADD_TO_TOTAL:
    case BL_OP_ADD_TO_TOTAL_WIDE: SAVE(*next->sum); break;
    case BL_OP_WRITE: SAVE(m->effects.written[op->place.area].size); break;
    case BL_OP_WARN: SAVE(m->effects.warnings.size); break;
    case BL_OP_INSERT:
    case BL_OP_DELETE:
        /* An INSERT that follows may fail after it has blanked the record, and is not saved itself. */
        save_master(m);
        SAVE(m->present[m->areas[BL_AREA_MASTER].row]);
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
