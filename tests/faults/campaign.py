"""How many trials a campaign makes, which ones, and how it reports them."""

import os
import random
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, zip_longest

from conftest import EXECUTABLE

from .scenarios import SCENARIOS

IS_LONG = os.environ.get("BLINE_TORTURE") == "1"
IS_SANITIZED = EXECUTABLE.is_file() and b"__asan_init" in EXECUTABLE.read_bytes()
SANITIZER_SLOWNESS = 6
SEED = os.environ.get("BLINE_SEED", "1")
WORKERS = min(len(os.sched_getaffinity(0)), 4)

EVERY_CASE = [(name, io) for name in SCENARIOS for io in ("sync", "uring")]
# The back ends write a small file with the same calls.
DISTINCT_WRITERS = [(name, io) for name, io in EVERY_CASE if io == "sync" or SCENARIOS[name].is_large]


def effort(quick, long):
    count = long if IS_LONG else quick
    return max(min(count, 2), count // SANITIZER_SLOWNESS) if IS_SANITIZED else count


def seeded(*purpose):
    return random.Random(" ".join(map(str, (SEED, *purpose))))


def spread(items, count, kind_of, rng):
    """A sample that takes from each kind in turn, so that rare kinds are not crowded out."""
    kinds = defaultdict(list)
    for item in rng.sample(items, len(items)):
        kinds[kind_of(item)].append(item)
    groups = rng.sample(list(kinds.values()), len(kinds))
    return [item for item in chain(*zip_longest(*groups)) if item is not None][:count]


def try_each(attempt, items):
    """Adds up the counts that the attempts return. Stops at the first that fails."""
    with ThreadPoolExecutor(WORKERS) as pool:
        try:
            return sum(map(Counter, pool.map(attempt, items)), Counter())
        finally:
            pool.shutdown(cancel_futures=True)


def describe(counts):
    return ", ".join(f"{count:,} {what}" for what, count in counts.items())
