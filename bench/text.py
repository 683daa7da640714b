"""Export and import beside DuckDB, on the bank's accounts."""

from collections.abc import Callable, Iterator
from pathlib import Path

import cases
from contenders import BANK, BENCH, CODECS, INTEREST, Workshop
from timing import Command, Contender, execute, race

SPEEDUP_MIN = {"export": 2.0, "import": 1.0}


def bline_command(workshop: Workshop, verb: str, source: Path, output: str | Path) -> Command:
    """Through standard output, since a named output is synced and DuckDB's is not."""
    command: Command = [workshop.bline_path, verb, "--layout", BANK / "account.cpy", source]
    return ["sh", "-c", 'exec "$@" > "$0"', output, *command]


def duckdb_command(workshop: Workshop, *arguments: str | Path) -> Command:
    return [workshop.columnar_python, BENCH / "peers" / "duckdb_csv.py", *arguments]


def accounts_csv(bench: cases.Bench) -> Path:
    workshop, master = bench.workshop, bench.bank() / "master.dat"
    name = f"{master.parent.name}-csv"
    return (
        workshop.data_set(name, lambda: bline_command(workshop, "export", master, "master.csv"))
        / "master.csv"
    )


def accounts_parquet(bench: cases.Bench) -> Path:
    """Decoded from the records by NumPy, so that its values owe nothing to bline's export."""
    workshop, folder = bench.workshop, bench.bank()
    name = f"{folder.name}-decimals"
    return workshop.data_set(name, lambda: duckdb_command(workshop, "convert", folder / "master.dat"))


def against_duckdb(
    bench: cases.Bench,
    verb: str,
    source: Path,
    ending: str,
    contend: Callable[[str], tuple[Path, Path]],
) -> Iterator[cases.Row]:
    """`contend` gives DuckDB's input and output for a codec."""
    workshop, folder = bench.workshop, bench.bank()
    ours = folder / f"bline-{verb}.{ending}"
    contenders = [Contender("bline", bline_command(workshop, verb, source, ours), folder, [source], [ours])]
    for codec in CODECS if "duckdb" in bench.peers else ():
        first, last = contend(codec)
        command = duckdb_command(workshop, "copy", first, last, codec)
        contenders.append(Contender(f"duckdb {codec}", command, folder, [first], [last], prints_seconds=True))

    def verify() -> None:
        for contender in contenders[1:]:
            execute(duckdb_command(workshop, "agree", ours, contender.outputs[0]))

    times = race(contenders, bench.repeats, verify)
    case, seconds = f"{verb}, CSV, {bench.sizes(INTEREST)}", times.pop("bline")
    if times:
        yield cases.as_fast(case, seconds, "DuckDB", min(times.values()), SPEEDUP_MIN[verb])
    else:
        yield cases.Row(case, cases.milliseconds(seconds))


def export(bench: cases.Bench) -> Iterator[cases.Row]:
    def contend(codec: str) -> tuple[Path, Path]:
        return accounts_parquet(bench) / f"{codec}.parquet", bench.bank() / f"duckdb-{codec}.csv"

    return against_duckdb(bench, "export", bench.bank() / "master.dat", "csv", contend)


def import_(bench: cases.Bench) -> Iterator[cases.Row]:
    def contend(codec: str) -> tuple[Path, Path]:
        return accounts_csv(bench), bench.bank() / f"duckdb-{codec}.parquet"

    return against_duckdb(bench, "import", accounts_csv(bench), "dat", contend)
