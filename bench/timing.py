"""Runs programs against each other on equal terms."""

import mmap
import os
import shlex
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

SLOW_REPEATS = 3
CLAIMED_BYTES = 3 << 30
Command = Sequence[str | Path | int]


class BenchError(Exception):
    """A program failed or gave a wrong answer, so its time means nothing."""


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def execute(command: Command, folder: Path | None = None, accepted: Sequence[int] = (0,)) -> str:
    words = [str(word) for word in command]
    result = subprocess.run(words, cwd=folder, capture_output=True, text=True, errors="replace", check=False)
    if result.returncode not in accepted:
        raise BenchError(
            f"{shlex.join(words)} ended with {result.returncode}\n{result.stdout}{result.stderr}"
        )
    return result.stdout


def cache(path: Path) -> None:
    block = bytearray(1 << 20)
    with path.open("rb", buffering=0) as file:
        while file.readinto(block):
            pass


def claim_memory() -> None:
    """A virtual machine may hand idle memory back to its host, and the next program to need it would pay."""
    with mmap.mmap(-1, CLAIMED_BYTES, flags=mmap.MAP_PRIVATE) as memory:
        memory.madvise(mmap.MADV_HUGEPAGE)
        for offset in range(0, CLAIMED_BYTES, mmap.PAGESIZE):
            memory[offset] = 1


@dataclass
class Contender:
    name: str
    command: Command
    folder: Path
    inputs: list[Path]
    outputs: list[Path]
    accepted: Sequence[int] = (0,)
    prints_seconds: bool = False
    is_slow: bool = False  # Runs of many seconds vary little, and are repeated less.
    preparation: "Contender | None" = None  # Runs before each run, untimed.

    def remove_outputs(self) -> None:
        for path in self.outputs:
            path.unlink(missing_ok=True)

    def run(self) -> float:
        if self.preparation:
            self.preparation.run()
        os.sync()  # No run pays for writing what an earlier one left.
        for path in self.inputs:
            cache(path)
        claim_memory()
        start = time.perf_counter()
        printed = execute(self.command, self.folder, self.accepted)
        return float(printed) if self.prints_seconds else time.perf_counter() - start

    def peak_bytes(self) -> int:
        # Through GNU time, because a child of Python starts with Python's peak.
        note = self.folder / "peak.txt"
        self.remove_outputs()
        execute(["time", "--quiet", "-f", "%M", "-o", note, *self.command], self.folder, self.accepted)
        self.remove_outputs()
        kibibytes = int(note.read_text())
        note.unlink()
        return kibibytes * 1024


def race(
    contenders: list[Contender], repeats: int, verify: Callable[[], None] | None = None
) -> dict[str, float]:
    """Median seconds by name. An untimed first round leaves every output for `verify`.

    Contenders take turns, starting each round with another, so that drift in the machine falls on all alike.
    """
    for contender in contenders:
        contender.remove_outputs()
        contender.run()
    if verify:
        verify()
    for contender in contenders:
        contender.remove_outputs()

    times: dict[str, list[float]] = {contender.name: [] for contender in contenders}
    for turn in range(repeats):
        first = turn % len(contenders)
        for contender in contenders[first:] + contenders[:first]:
            if turn < SLOW_REPEATS or not contender.is_slow:
                times[contender.name].append(contender.run())
                contender.remove_outputs()
    for name, seconds in times.items():
        say(f"  {name}: {' '.join(f'{each * 1000:.1f}' for each in seconds)} ms")
    return {name: statistics.median(seconds) for name, seconds in times.items()}
