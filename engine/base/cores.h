/* How many threads this process can keep busy. */
#pragma once

#include <stddef.h>

/* The processors in its affinity mask, or fewer if a container's CPU quota says so. */
size_t bl_core_count(void);
