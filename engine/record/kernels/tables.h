/* The kernels of each width. Only bl_kernels_choose knows which of them this processor can run. */
#pragma once

#include "engine/record/kernels.h"

extern const bl_kernels bl_kernels_baseline;
#ifdef __x86_64__
extern const bl_kernels bl_kernels_avx2, bl_kernels_avx512;
#endif
