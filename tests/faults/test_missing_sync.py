"""The harness bites: without any one of the syncs that a promise rests on, it finds that promise broken."""

import pytest

from .power_loss import find_crashes, recover_from
from .promises import BrokenPromise

NOT_DURABLE = "the run succeeded, but after a power loss"
MIXED = "old and new files are mixed"
WORK_LOST = "a checkpoint was ahead of the disk"

# The scenario, what is synced, which of its syncs is left out, and what goes wrong.
SYNCS = {
    "new master": ("in-place", ".master.dat.bline-work", -1, NOT_DURABLE),
    "merged master": ("merge", ".master.dat.bline-work", -1, NOT_DURABLE),
    "rejects": ("in-place", ".rejects.dat.bline-work", -1, NOT_DURABLE),
    "stamp": ("in-place", ".master.dat.stamp.bline-work", -1, NOT_DURABLE),
    "intent record": ("in-place", ".master.dat.bline-intent", -1, MIXED),
    "folder before the renames": ("in-place", ".", -2, MIXED),
    "name of the earlier rejects": ("in-place", ".", -3, "the earlier rejects are lost"),
    "folder after the renames": ("in-place", ".", -1, NOT_DURABLE),
    "second folder before the renames": ("two-folders", "logs/today", -2, MIXED),
    "second folder after the renames": ("two-folders", "logs/today", -1, NOT_DURABLE),
    "parent of a new folder": ("two-folders", "logs", -1, NOT_DURABLE),
    "folder after finishing for another run": ("half-published", ".", -1, NOT_DURABLE),
    "work before a checkpoint": ("checkpoints", ".master.dat.bline-work", 0, WORK_LOST),
    "names of work files before a checkpoint": ("checkpoints", "logs/today", 0, WORK_LOST),
    "checkpoint": ("checkpoints", ".master.dat.bline-checkpoint-next", 0, WORK_LOST),
}


def is_likely_to_show(breach, crash):
    """Only orders the search, to save time."""
    return crash.moment.call.name == "rename" if breach == WORK_LOST else crash.is_mixed


@pytest.mark.parametrize(("name", "path", "index", "breach"), SYNCS.values(), ids=SYNCS)
def test_a_missing_sync_is_noticed(case_of, report, name, path, index, breach):
    case = case_of(name)
    sync = [call for call in case.clean_calls("sync") if call.path == path][index]
    with pytest.raises(BrokenPromise, match=breach):
        with case.trial(f"without {sync}") as trial:
            trial.run(fault=sync.fault("ignore"))
        crashes = find_crashes(case, trial.disk.moments, 0)
        recover_from(case, sorted(crashes, key=lambda crash: not is_likely_to_show(breach, crash)))
    report({"missing syncs noticed": 1})
