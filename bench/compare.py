"""Comparing two masters, beside only reading them."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

import cases
from contenders import BANK, BENCH, INTEREST
from timing import BenchError, Command, Contender, execute, race

READING_RATIO_MAX = 2.0


def made(bench: cases.Bench, name: str, command: Command, file: str) -> Path:
    return bench.workshop.data_set(f"{bench.bank().name}-{name}", lambda: command) / file


def masters(bench: cases.Bench) -> tuple[dict[str, Path], dict[bool, Path]]:
    """The old ones by encoding, and the new ones by whether their values have changed."""
    bline, master = bench.workshop.bline_path, bench.bank() / "master.dat"
    sizes: Command = ["--accounts", bench.accounts, "--transactions", bench.transactions]
    host = made(bench, "cp037", [bline, "gen", "bank", *sizes, "--encoding", "cp037", "."], master.name)
    accrue: Command = [bline, "run", INTEREST.path, "--set", "data=.", "--date", "2027-01-29", "--state", "."]
    accrue = ["sh", "-c", 'ln -s "$0" . && exec "$@"', master, *accrue]
    return {"ascii": master, "cp037": host}, {
        False: made(bench, "copy", ["cp", master, "."], master.name),
        True: made(bench, "accrued", accrue, INTEREST.outputs[0]),
    }


def against_reading(bench: cases.Bench, encoding: str, files: list[Path], differs: bool) -> cases.Row:
    workshop, folder = bench.workshop, bench.bank()
    command: Command = [workshop.bline_path, "compare", "--layout", BANK / "account.cpy", "--json"]
    command = [*command, "--key", "ACCOUNT-NUMBER", "--old-encoding", encoding, *files]
    bline = Contender("bline", command, folder, files, [], accepted=(4 if differs else 0,))
    report = json.loads(execute(command, folder, bline.accepted))
    if report["identical"] + report["different"] != bench.accounts:
        raise BenchError(f"not all the records of {files[0]} and {files[1]} were paired")
    program, unused = workshop.compile_c(BENCH / "peers" / "floor.c"), folder / "floor.dat"
    floor = Contender("floor", [program, unused, os.devnull, *files], folder, files, [unused])
    times = race([bline, floor], bench.repeats)
    share = report["different"] / bench.accounts
    case = f"compare, {cases.count(bench.accounts)}, {encoding} with ascii, {share:.0%} differ"
    return cases.as_long(case, times["bline"], "reading both", times["floor"], READING_RATIO_MAX)


def compare(bench: cases.Bench) -> Iterator[cases.Row]:
    olds, news = masters(bench)
    for encoding, old in olds.items():
        for differs, new in news.items():
            yield against_reading(bench, encoding, [old, new], differs)
