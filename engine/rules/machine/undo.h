/* The undo log: old bytes, each followed by where they belong, so that it reads backwards. */
#pragma once

#include "engine/rules/machine/state.h"

typedef struct {
    void *place;
    size_t size;
} saved;

BL_INLINE uint8_t *put_saved(uint8_t *entry, void *place, size_t size) {
    memcpy(entry, place, size);
    memcpy(entry + size, &(saved){place, size}, sizeof(saved));
    return entry + size + sizeof(saved);
}

BL_INLINE void save(bl_machine *m, void *place, size_t size) {
    put_saved(bl_buffer_extend(&m->undo, size + sizeof(saved)), place, size);
}

#define SAVE(object) save(m, &(object), sizeof(object))

BL_INLINE void save_column(bl_machine *m, const instruction *next) {
    int64_t *value = &next->values[next->area->row];
    uint8_t *changed = &next->changed[next->area->row];
    uint8_t *entry = bl_buffer_extend(&m->undo, sizeof *value + sizeof *changed + 2 * sizeof(saved));
    put_saved(put_saved(entry, value, sizeof *value), changed, sizeof *changed);
}

/* Logs what `next` will change. */
void bl_save(bl_machine *m, const instruction *next);
