#include "engine/record/kernels.h"

#include "engine/base/suggest.h"
#include "engine/record/kernels/tables.h"

static const char *const NAMES[] = {"baseline", "avx2", "avx512"};

/* Fills `usable` in the order of NAMES and returns how many this processor runs. Each test matches a
 * WORD_TARGET in kernels/word.h. */
static size_t find_usable(const bl_kernels **usable) {
    size_t count = 0;
    usable[count++] = &bl_kernels_baseline;
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi") || !__builtin_cpu_supports("bmi2"))
        return count;
    usable[count++] = &bl_kernels_avx2;
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
        usable[count++] = &bl_kernels_avx512;
#endif
    return count;
}

const bl_kernels *bl_kernels_choose(const char *name, bl_error *error) {
    const bl_kernels *usable[BL_COUNT(NAMES)];
    const size_t count = find_usable(usable);
    size_t index = count - 1;
    if (name && !bl_choose("vector width", name, NAMES, BL_COUNT(NAMES), &index, error)) return NULL;
    if (index < count) return usable[index];
    bl_error_set(error, BL_RC_CANNOT_START, "this processor cannot run the \"%s\" kernels", NAMES[index]);
    bl_error_hint(error, "The widest that it runs is \"%s\", which is the default.", NAMES[count - 1]);
    return NULL;
}
