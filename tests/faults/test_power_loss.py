"""The power fails after each call that changes the disk, and what was not synced is lost or torn."""

from collections import Counter

import pytest

from .campaign import DISTINCT_WRITERS, effort, seeded, spread
from .journal import Fault
from .power_loss import find_crashes, recover_from
from .scenarios import RETURN_CODE


def kind_of(crash):
    return crash.is_mixed, crash.moment.call.name


@pytest.mark.parametrize(("name", "io"), DISTINCT_WRITERS)
def test_power_loss_in_a_run(case_of, report, name, io):
    case = case_of(name, io)
    is_large = case.scenario.is_large
    with case.trial("a clean run") as trial:
        trial.run()
    moments = trial.disk.moments
    crashes = find_crashes(case, moments, effort(1, 2) if is_large else effort(3, 12))
    chosen = spread(crashes, effort(5, 60) if is_large else effort(20, 250), kind_of, seeded(name, io))
    assert any(crash.is_mixed for crash in crashes)
    report(Counter({"points": len(moments), "states inspected": len(crashes)}) + recover_from(case, chosen))


@pytest.mark.parametrize("effect", ["kill", "EIO"])
@pytest.mark.parametrize("name", ["two-folders", "checkpoints", "merge"])
def test_power_loss_in_a_restart(case_of, report, name, effect):
    """A restart sees all that the run before it wrote, also what never reached the disk."""
    case = case_of(name)
    syncs = case.clean_calls("sync")
    counts, crashes = Counter(), []
    for sync in spread(syncs, effort(4, len(syncs)), lambda call: call.path, seeded(name, effect)):
        story = f"{effect} at {sync}, and a restart"
        with case.trial(story) as trial:
            trial.run(fault=sync.fault(effect))
            restart = len(trial.disk.moments)
            trial.recover(seeded(story))
        moments = trial.disk.moments[restart:]
        crashes += find_crashes(case, moments, effort(1, 3), story)
        counts["points"] += len(moments)
    counts["states inspected"] = len(crashes)
    chosen = spread(crashes, effort(8, 120), kind_of, seeded(name, effect))
    assert chosen
    report(counts + recover_from(case, chosen, expects_intact_work=False))


def test_power_loss_while_work_is_set_aside(case_of, report):
    case = case_of("merge")
    story = "the second partition fails"
    with case.trial(story, case.promises.before) as trial:
        trial.run(*case.scenario.failed_try[0])
    assert any(call.path.endswith(".bline-side") for call in trial.calls)
    report(recover_from(case, find_crashes(case, trial.disk.moments, effort(0, 3), story)))


@pytest.mark.parametrize("unsynced", [".master.dat.bline-intent", "logs"])
def test_a_restart_syncs_what_a_killed_run_did_not(case_of, unsynced):
    case = case_of("two-folders")
    sync = next(call for call in case.clean_calls("sync") if call.path == unsynced)
    story = f"kill at {sync}, and a restart"
    with case.trial(story) as trial:
        trial.run(fault=sync.fault("kill"))
        trial.run()
    first_rename = next(moment for moment in trial.disk.moments if moment.call.name == "rename")
    assert recover_from(case, find_crashes(case, [first_rename], 0, story))["of them half published"] > 0


@pytest.mark.parametrize("link", [1, 2], ids=["rejects", "reasons"])
def test_earlier_rejects_stay_in_place_where_they_cannot_be_linked(case_of, link):
    case = case_of("in-place")
    story = f"link {link} is refused"
    with case.trial(story) as trial:
        assert trial.run(fault=Fault("link", link, "EPERM")).returncode == RETURN_CODE
    crashes = find_crashes(case, trial.disk.moments, 1, story)
    in_copying = [crash for crash in crashes if crash.moment.call.path.endswith("-kept")]
    assert recover_from(case, in_copying)["states recovered"] > 0
