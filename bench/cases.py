"""What is measured, and the target for each figure."""

import filecmp
import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from contenders import COMPOUND, INTEREST, STOCK, STOCK_COUNT, UPDATE, Job, Workshop
from timing import BenchError, Contender, execute, race

ENGINES = {"duckdb": "DuckDB", "polars": "Polars"}
PEERS = ["floor", *ENGINES, "cobol"]
FLOOR_RATIO_MAX = {"update": 2.4, "interest": 2.0, "stock": 2.4}
COLUMNAR_SPEEDUP_MIN = {"update": 5.0, "interest": 2.0}
COBOL_SPEEDUP_MIN = 50.0
SCALING_RATIO_MAX = 11.0
HOT_KEY_RATIO_MAX = 3.0
MEMORY_BYTES_MAX = 64e6
SMALL_SECONDS_MAX = 0.030
RERUN_RATIO_MAX = {UPDATE.name: 0.6, COMPOUND.name: 0.15}
CHECKPOINT_INTERVAL_SECONDS = 2
CHECKPOINT_SHARE_MAX = 0.03


@dataclass(frozen=True)
class Row:
    case: str
    bline: str
    against: str = ""
    ratio: str = ""
    target: str = ""
    is_met: bool | None = None


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:,.{0 if seconds >= 0.1 else 1}f} ms"


def count(records: int) -> str:
    for unit, suffix in ((1_000_000, "M"), (1000, "K")):
        if records >= unit:
            return f"{records / unit:g}{suffix}"
    return str(records)


def as_long(case: str, seconds: float, other: str, other_seconds: float, most: float) -> Row:
    ratio, against = seconds / other_seconds, f"{other}: {milliseconds(other_seconds)}"
    return Row(
        case, milliseconds(seconds), against, f"{ratio:.2f}x as long", f"at most {most:g}x", ratio <= most
    )


def as_fast(case: str, seconds: float, other: str, other_seconds: float, least: float) -> Row:
    ratio, against = other_seconds / seconds, f"{other}: {milliseconds(other_seconds)}"
    return Row(
        case, milliseconds(seconds), against, f"{ratio:.1f}x as fast", f"at least {least:g}x", ratio >= least
    )


def verify_same_bytes(ours: Path, theirs: Path) -> None:
    if not filecmp.cmp(ours, theirs, shallow=False):
        raise BenchError(f"{ours} differs from {theirs}")


@dataclass(frozen=True)
class Bench:
    workshop: Workshop
    accounts: int
    transactions: int
    peers: list[str]
    repeats: int

    def bank(self, scale: float = 1, hot_percent: int = 0) -> Path:
        return self.workshop.bank(round(self.accounts * scale), round(self.transactions * scale), hot_percent)

    def sizes(self, job: Job, scale: float = 1) -> str:
        counts = (self.accounts, self.transactions)[: len(job.inputs)]
        return " x ".join(count(round(records * scale)) for records in counts)

    def title(self, job: Job, scale: float = 1) -> str:
        return f"{job.name}, {self.sizes(job, scale)}"

    def verify_totals(self, job: Job, bline: Contender, columnar: list[Contender]) -> None:
        """The engines agree on all accounts, and with bline wherever their shortcuts do not matter."""
        ours, *theirs = (
            json.loads(execute(self.workshop.columnar_command("totals", job.name, path), columnar[0].folder))
            for path in (contender.outputs[0] for contender in (bline, *columnar))
        )
        for contender, totals in zip(columnar, theirs, strict=True):
            if totals != theirs[0] or totals["comparable"] != ours["comparable"]:
                raise BenchError(
                    f"{contender.name} has {totals}, {columnar[0].name} {theirs[0]}, bline {ours}"
                )

    def against_peers(self, job: Job) -> Iterator[Row]:
        workshop, folder, case = self.workshop, self.bank(), self.title(job)
        engines = [engine for engine in ENGINES if engine in self.peers]
        bline = workshop.bline(job, folder, "--no-sync")
        floor = [workshop.floor(job, folder)] if "floor" in self.peers else []
        cobol = [workshop.cobol(job, folder)] if "cobol" in self.peers else []
        columnar = [contender for engine in engines for contender in workshop.columnar(job, folder, engine)]

        def verify() -> None:
            for ours, theirs in zip(bline.outputs, cobol[0].outputs if cobol else [], strict=False):
                verify_same_bytes(ours, theirs)
            if columnar:
                self.verify_totals(job, bline, columnar)

        times = race([bline, *floor, *columnar, *cobol], self.repeats, verify)
        seconds = times["bline"]
        if floor:
            yield as_long(case, seconds, "copy floor", times["floor"], FLOOR_RATIO_MAX[job.name])
        for engine in engines:
            best = min(time for name, time in times.items() if name.startswith(engine))
            yield as_fast(case, seconds, ENGINES[engine], best, COLUMNAR_SPEEDUP_MIN[job.name])
        if cobol:
            yield as_fast(case, seconds, "GnuCOBOL -O2", times["cobol"], COBOL_SPEEDUP_MIN)
        if not self.peers:
            yield Row(case, milliseconds(seconds))

    def update(self) -> Iterator[Row]:
        return self.against_peers(UPDATE)

    def interest(self) -> Iterator[Row]:
        return self.against_peers(INTEREST)

    def sync(self) -> Iterator[Row]:
        for job in (UPDATE, INTEREST):
            bline, floor = (
                self.workshop.bline(job, self.bank()),
                self.workshop.floor(job, self.bank(), "--sync"),
            )
            times = race([bline, floor], self.repeats)
            case = f"{self.title(job)}, syncing"
            yield as_long(case, times["bline"], "syncing floor", times["floor"], FLOOR_RATIO_MAX[job.name])

    def memory(self) -> Iterator[Row]:
        """The highest peak of both jobs, with and without syncing."""
        modes: list[list[str]] = [[], ["--no-sync"]]
        for scale in (0.2, 2):
            peak = max(
                self.workshop.bline(job, self.bank(scale), "--threads", "2", *options).peak_bytes()
                for job in (UPDATE, INTEREST)
                for options in modes
            )
            case = f"peak memory on two threads, {self.sizes(UPDATE, scale)}"
            target = f"under {MEMORY_BYTES_MAX / 1e6:g} MB"
            yield Row(case, f"{peak / 1e6:.1f} MB", target=target, is_met=peak < MEMORY_BYTES_MAX)

    def update_on_both(self, first: Path, second: Path) -> tuple[float, float]:
        contenders = [
            self.workshop.bline(UPDATE, each, "--no-sync", name=each.name) for each in (first, second)
        ]
        times = race(contenders, self.repeats)
        return times[first.name], times[second.name]

    def scaling(self) -> Iterator[Row]:
        small, large = self.update_on_both(self.bank(0.2), self.bank(2))
        yield as_long(self.title(UPDATE, 2), large, "a tenth of the data", small, SCALING_RATIO_MAX)

    def hot_key(self) -> Iterator[Row]:
        even, hot = self.update_on_both(self.bank(), self.bank(hot_percent=50))
        yield as_long(f"{self.title(UPDATE)}, half on one key", hot, "spread out", even, HOT_KEY_RATIO_MAX)

    def small(self) -> Iterator[Row]:
        seconds = race([self.workshop.bline(UPDATE, self.workshop.bank(5, 5))], self.repeats * 3)["bline"]
        case, target = "update, ten records, syncing", f"under {milliseconds(SMALL_SECONDS_MAX)}"
        yield Row(case, milliseconds(seconds), target=target, is_met=seconds < SMALL_SECONDS_MAX)

    def stock(self) -> Iterator[Row]:
        folder = self.workshop.stock(self.accounts, self.transactions)
        jobs = {STOCK_COUNT.name: STOCK_COUNT, STOCK.name: STOCK}  # The last leaves the output to verify.
        contenders = [self.workshop.bline(job, folder, "--no-sync", name=name) for name, job in jobs.items()]
        ours, expected = contenders[-1].outputs[0], folder / "expected.dat"
        contenders.append(self.workshop.floor(STOCK, folder))
        times = race(contenders, self.repeats, lambda: verify_same_bytes(ours, expected))
        for name, job in jobs.items():
            case = f"{self.title(job)}, EBCDIC and zoned"
            yield as_long(case, times[name], "copy floor", times["floor"], FLOOR_RATIO_MAX["stock"])

    def rerun(self) -> Iterator[Row]:
        """Partition 3 of 8 fails, and the same command finishes the job."""
        runs: list[tuple[Job, float, list[str]]] = [
            (UPDATE, 1, ["--no-sync"]),
            (UPDATE, 1, []),
            (COMPOUND, 0.04, []),
        ]
        for job, scale, options in runs:
            contender = partial(self.workshop.bline, job, self.bank(scale), "--partitions", "8", *options)
            clean, rerun = contender(), contender(name="rerun")
            rerun.preparation = contender("--simulate-failure", "partition=3")
            rerun.preparation.accepted = (12,)
            times = race([clean, rerun], self.repeats)
            case = f"{self.title(job, scale)}, rerun of 1 partition in 8{'' if options else ', syncing'}"
            yield as_long(case, times["rerun"], "a clean run", times["bline"], RERUN_RATIO_MAX[job.name])

    def checkpoints(self) -> Iterator[Row]:
        """These runs end before a checkpoint is due, so this forces many and takes the cost of one."""
        forced = 50
        job = self.workshop.with_checkpoints(UPDATE, self.transactions // (forced + 1) + 1)
        contenders = [
            self.workshop.bline(UPDATE, self.bank()),
            self.workshop.bline(job, self.bank(), name="forced"),
        ]
        times = race(contenders, self.repeats)
        seconds = (times["forced"] - times["bline"]) / forced
        share = seconds / CHECKPOINT_INTERVAL_SECONDS
        yield Row(
            "update, one checkpoint, syncing",
            milliseconds(seconds),
            f"the time between two: {CHECKPOINT_INTERVAL_SECONDS} s",
            f"{share:.2%}",
            f"at most {CHECKPOINT_SHARE_MAX:.0%}",
            share <= CHECKPOINT_SHARE_MAX,
        )
