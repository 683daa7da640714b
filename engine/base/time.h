/* Measuring and passing time. */
#pragma once

#include <stdint.h>

/* On a clock that only goes forward. */
double bl_seconds(void);
/* Waits a moment for another thread: hardly at all at first, then longer as `tries` grows. */
void bl_pause(unsigned tries);
/* Waits until another thread has passed `turn` on to `number`. */
void bl_await_turn(const _Atomic uint64_t *turn, uint64_t number);
