#include "engine/base/time.h"

#include <sched.h>
#include <time.h>

double bl_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Most waits are shorter than a block's work, and so shorter than falling asleep and waking. */
void bl_pause(unsigned tries) {
    enum { YIELDS = 1000, NAP_NANOSECONDS = 100 * 1000 };
    if (tries < YIELDS)
        sched_yield();
    else
        nanosleep(&(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL);
}

void bl_await_turn(const _Atomic uint64_t *turn, uint64_t number) {
    for (unsigned tries = 0; *turn != number; tries++)
        bl_pause(tries);
}
