/* Measuring and passing time. */
#pragma once

/* On a clock that only goes forward. */
double bl_seconds(void);
/* Waits a moment for another thread: hardly at all at first, then longer as `tries` grows. */
void bl_pause(unsigned tries);
