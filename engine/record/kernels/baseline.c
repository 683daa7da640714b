/* The kernels in plain C, for every processor. */
#define LANES 1
#include "engine/record/kernels/loops.h"

const bl_kernels bl_kernels_baseline = KERNELS("baseline");
