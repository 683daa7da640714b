"""One data folder, and the bline commands that are run on it. Each command is held to the promises."""

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from conftest import EXECUTABLE, TIMEOUT_SECONDS, run_bline

from .disk import Disk, keep_all, keep_nothing, read_snapshot, write_snapshot
from .journal import read_journal, shim_environment
from .promises import Promises, require
from .scenarios import RETURN_CODE, TODAY, Scenario

FAILURE_CODES = (12, 16)


@dataclass
class Case:
    """A scenario on one back end, ready to be tried any number of times."""

    scenario: Scenario
    io: str
    shim: Path
    folder: Path  # Holds the copybooks and the trials.
    job: str
    promises: Promises = None

    @property
    def looks(self):
        """The ways to touch the job's files without running it: `bline check`, or to view one."""
        scenario = self.scenario
        return ["check", *(scenario.published[:2] if scenario.has_interest else scenario.published)]

    @contextmanager
    def trial(self, story, snapshot=None):
        """Starts from a snapshot, or else where the scenario does. One that fails leaves its folder."""
        trial = Trial(self, self.promises.before if snapshot is None else snapshot)
        try:
            if snapshot is None and self.scenario.failed_try:
                options, fault = self.scenario.failed_try
                assert trial.run(*options, fault=fault).returncode != RETURN_CODE
            yield trial
        except AssertionError as error:
            raise type(error)("\n".join([str(error), f"Trial: {story}", *trial.transcript])) from error
        shutil.rmtree(trial.folder)

    def clean_calls(self, name=None):
        """The calls of a run that meets no fault: all, or those of one name."""
        with self.trial("a clean run") as trial:
            trial.run()
        return [call for call in trial.calls if name in (None, call.name)]


class Trial:
    def __init__(self, case, snapshot):
        self.case, self.promises = case, case.promises
        self.folder = Path(tempfile.mkdtemp(dir=case.folder))
        self.data = self.folder / "data"
        self.job = self.folder / "job.yaml"
        self.job.write_text(case.job)
        write_snapshot(self.data, snapshot)
        self.disk = Disk(snapshot)
        self.calls = []  # Of the latest command.
        self.transcript = []
        self.environment = os.environ | {
            "XDG_STATE_HOME": str(self.folder),
            "OMP_WAIT_POLICY": "passive",
            "ASAN_OPTIONS": f"{os.environ.get('ASAN_OPTIONS', '')}:verify_asan_link_order=0",
        }

    def run_arguments(self, date=TODAY):
        return ["run", self.job, "--date", date, "--io", self.case.io, *self.case.scenario.options]

    def bline(self, *arguments, fault=None):
        """Runs a command under the shim. Returns its result and what the data folder then holds."""
        journal = self.folder / "journal"
        environment = self.environment | shim_environment(self.case.shim, self.data, journal, fault)
        if fault and fault.effect == "kill":
            command = [EXECUTABLE, *arguments]
            result = subprocess.run(
                command, env=environment, capture_output=True, text=True, timeout=TIMEOUT_SECONDS, check=False
            )
        else:
            result = run_bline(*arguments, env=environment)
        self.calls = read_journal(journal)
        self.transcript += [
            f"$ bline {' '.join(map(str, arguments))}",
            *(f"[{call.effect} at {call}]" for call in self.calls if call.effect),
            f"{result.stderr}[return code {result.returncode}]",
        ]
        self.disk.replay(self.calls)
        snapshot = read_snapshot(self.data)
        assert snapshot == self.disk.snapshot(keep_all), "bline changes files by a call that shim.c misses"
        return result, snapshot

    def run(self, *options, fault=None):
        result, snapshot = self.bline(*self.run_arguments(), *options, fault=fault)
        self.promises.require_whole_files(snapshot)
        if result.returncode == RETURN_CODE:
            self.promises.require_new(snapshot, "afterwards")
            self.promises.require_new(self.disk.snapshot(keep_nothing), "after a power loss")
        else:
            require(result.returncode in (*FAILURE_CODES, -signal.SIGKILL), "the return code is wrong")
        return result

    def look(self, way):
        if way == "check":
            arguments = ["check", self.job]
        else:
            arguments = ["view", "--layout", self.case.folder / "byte.cpy", "--format", "fixed"]
            arguments += ["--count", "1", self.data / way]
        result, snapshot = self.bline(*arguments)
        self.promises.require_one_set(snapshot)
        require(result.returncode == 0 or way not in ("check", *snapshot), "a mere look fails")

    def recover(self, rng):
        """What an operator does: perhaps takes a look, then gives the same command again."""
        if rng.random() < 0.5:
            self.look(rng.choice(self.case.looks))
        result = self.run()
        require(result.returncode == RETURN_CODE, "the same command does not finish the job")
        self.promises.require_tidy(read_snapshot(self.data))
        return result
