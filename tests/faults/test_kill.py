"""A real SIGKILL, at random moments and at chosen calls."""

import json
import signal
import subprocess
import time

import pytest
from conftest import EXECUTABLE, TIMEOUT_SECONDS, run_bline

from .campaign import DISTINCT_WRITERS, effort, seeded, spread, try_each
from .disk import Disk, read_snapshot
from .promises import require
from .scenarios import RETURN_CODE, SCENARIOS

LONG_KILLS = 1000
KILLS_IN_A_ROW_MAX = 3
CHANGING_CALLS = ("mkdir", "create", "write", "truncate", "sync", "link", "rename", "unlink")


def start_run(trial):
    """Returns once bline is loaded and turns to its ledger: an earlier kill would test nothing."""
    ledger = trial.folder / "bline" / "ledger.db"

    def ledger_time():
        return ledger.stat().st_mtime_ns if ledger.exists() else None

    before = ledger_time()
    process = subprocess.Popen(
        [EXECUTABLE, *trial.run_arguments()],
        env=trial.environment,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    )
    while ledger_time() == before and process.poll() is None:
        time.sleep(0.0002)
    return process


def run_and_kill(trial, seconds):
    """Returns whether the run was still there to be killed."""
    process = start_run(trial)
    time.sleep(seconds)
    process.kill()
    _, messages = process.communicate(timeout=TIMEOUT_SECONDS)
    trial.transcript.append(f"{messages}[return code {process.returncode} at {seconds:.4f} s]")
    require(process.returncode in (RETURN_CODE, -signal.SIGKILL), "a restart fails")
    return process.returncode != RETURN_CODE


def require_nothing_running(trial):
    status = run_bline("status", "--json", env=trial.environment)
    require(status.returncode == 0, f"the ledger cannot be read: {status.stderr}")
    require(
        all(run["state"] != "running" for run in json.loads(status.stdout)["runs"]), "a dead run is running"
    )


def time_a_run(case):
    with case.trial("a clean run") as trial:
        process = start_run(trial)
        started = time.monotonic()
        process.communicate(timeout=TIMEOUT_SECONDS)
        return time.monotonic() - started


@pytest.mark.parametrize(("name", "io"), DISTINCT_WRITERS)
def test_kill_at_random_moments(case_of, report, name, io):
    """Often the restart is killed too. These runs have no shim, and their syncs are real."""
    case = case_of(name, io)
    span = min(time_a_run(case) for _ in range(effort(1, 3)))

    def attempt(number):
        rng = seeded(name, io, number)
        counts = dict.fromkeys(["kills", "of them in a restart", "left half published"], 0)
        with case.trial(f"kills of round {number}") as trial:
            for earlier_kills in range(rng.randint(1, KILLS_IN_A_ROW_MAX)):
                was_killed = run_and_kill(trial, rng.uniform(0, span))
                snapshot = read_snapshot(trial.data)
                if not was_killed:
                    case.promises.require_new(snapshot, "afterwards")
                    break
                case.promises.require_whole_files(snapshot)
                require_nothing_running(trial)
                counts["kills"] += 1
                counts["of them in a restart"] += earlier_kills > 0 or bool(case.scenario.failed_try)
                counts["left half published"] += case.promises.is_mixed(snapshot)
            trial.disk = Disk(snapshot)
            trial.recover(rng)
        return counts

    wanted = effort(6, -(-LONG_KILLS // len(DISTINCT_WRITERS)))
    counts, rounds = try_each(attempt, []), 0
    while counts["kills"] < wanted:
        batch = range(rounds, rounds + (wanted - counts["kills"] + 1) // 2)
        more = try_each(attempt, batch)
        # The run that was timed may have been a slow one.
        if more["kills"] < len(batch):
            span *= 0.7
        counts, rounds = counts + more, batch.stop
    report(counts)


@pytest.mark.parametrize("name", [name for name, scenario in SCENARIOS.items() if not scenario.is_large])
def test_kill_at_each_change(case_of, report, name):
    """Chance seldom finds the microseconds between two renames."""
    case = case_of(name)

    def attempt(call):
        with case.trial(f"kill at {call}") as trial:
            assert trial.run(fault=call.fault("kill")).returncode == -signal.SIGKILL
            require_nothing_running(trial)
            trial.recover(seeded(name, call))
        return {"kills at chosen calls": 1}

    calls = [call for call in case.clean_calls() if call.name in CHANGING_CALLS]
    report(try_each(attempt, spread(calls, effort(8, len(calls)), lambda call: call.name, seeded(name))))
