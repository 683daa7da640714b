/* The kernels for AVX-512. */
#include "engine/record/kernels/tables.h"

#ifdef __x86_64__
#define LANES 8
#include "engine/record/kernels/loops.h"

const bl_kernels bl_kernels_avx512 = KERNELS("avx512");
#endif
