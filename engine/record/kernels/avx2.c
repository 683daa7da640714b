/* The kernels for AVX2. */
#include "engine/record/kernels/tables.h"

#ifdef __x86_64__
#define LANES 4
#include "engine/record/kernels/loops.h"

const bl_kernels bl_kernels_avx2 = KERNELS("avx2");
#endif
