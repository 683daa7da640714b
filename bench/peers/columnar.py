"""The bank jobs in DuckDB and Polars, with every advantage that can be given them.

They read and write Parquet, with no filler, numbers for keys and whole cents for money. Neither conversion
nor start-up is timed, and a rehearsal warms each run. Their update need not keep records in order, reject
anything, or respect the order of an account's transactions.

    columnar.py convert BANK            writes the Parquet inputs into the current folder, for the others
    columnar.py run JOB ENGINE CODEC    prints the seconds
    columnar.py totals JOB OUTPUT       prints totals of a Parquet or record file, to compare
    columnar.py versions
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import duckdb
import numpy
import polars
from polars import col, lit, when

CODECS = ("uncompressed", "snappy")
# Rates are in hundredths of a percent, so a day's interest in cents is balance * rate / DAY_DIVISOR.
DAY_DIVISOR = 365 * 10_000


def text(columns: Any) -> Any:
    return polars.Series(columns.copy().view(f"S{columns.shape[1]}")[:, 0]).cast(polars.String)


def integer(columns: Any) -> Any:
    return text(columns).cast(polars.Int64)


def packed(columns: Any) -> Any:
    nibbles = [half for byte in columns.T.copy() for half in (byte >> 4, byte & 15)]
    value = numpy.zeros(len(columns), numpy.int64)
    for digit in nibbles[:-1]:
        value = value * 10 + digit
    return numpy.where(nibbles[-1] == 0xD, -value, value)


Layout = dict[str, tuple[Callable[[Any], Any], int]]
ACCOUNT: Layout = {
    "account": (integer, 10),
    "holder": (text, 30),
    "balance": (packed, 7),
    "status": (text, 1),
    "product": (text, 1),
    "due": (packed, 6),
}
POSTING: Layout = {"account": (integer, 10), "action": (text, 1), "amount": (packed, 7), "holder": (text, 30)}


def read_records(path: Path, layout: Layout) -> Any:
    records = numpy.fromfile(path, numpy.uint8).reshape(-1, 100)
    columns, offset = {}, 0
    for name, (decode, size) in layout.items():
        columns[name] = decode(records[:, offset : offset + size])
        offset += size
    return polars.DataFrame(columns)


def convert(folder: Path) -> None:
    for name, layout in (("master", ACCOUNT), ("trans", POSTING)):
        frame = read_records(folder / f"{name}.dat", layout)
        for codec in CODECS:
            frame.write_parquet(f"{name}-{codec}.parquet", compression=codec)


def duckdb_update(masters: str, postings: str) -> str:
    return f"""
        WITH net AS (
            SELECT account, sum(amount) FILTER (action = 'C')::BIGINT AS change,
                bool_or(action = 'D') AS closes
            FROM '{postings}' GROUP BY account)
        SELECT m.* REPLACE (balance + ifnull(change, 0) AS balance)
        FROM '{masters}' m LEFT JOIN net USING (account) WHERE closes IS NOT TRUE
        UNION ALL
        SELECT account, holder, amount, 'A', 'S', 0 FROM '{postings}' WHERE action = 'A'"""


def duckdb_interest(masters: str, _: str) -> str:
    rate = """CASE WHEN status <> 'A' OR balance <= 0 THEN 0 WHEN product = 'P' THEN 200
              WHEN balance >= 5000000 THEN 150 WHEN balance >= 1000000 THEN 100 ELSE 50 END"""
    interest = f"(balance * {rate} + {DAY_DIVISOR // 2}) // {DAY_DIVISOR}"
    return f"SELECT * REPLACE (due + {interest} AS due) FROM '{masters}'"


def polars_update(masters: str, postings: str) -> Any:
    action = col("action")
    net = (
        polars.scan_parquet(postings)
        .select("account", change=col("amount") * (action == "C"), closes=action == "D")
        .group_by("account")
        .agg(col("change").sum(), col("closes").any())
    )
    kept = (
        polars.scan_parquet(masters)
        .join(net, on="account", how="left")
        .filter(col("closes").ne_missing(True))
        .with_columns(col("balance") + col("change").fill_null(0))
        .select(list(ACCOUNT))
    )
    opened = (
        polars.scan_parquet(postings)
        .filter(action == "A")
        .with_columns(balance="amount", status=lit("A"), product=lit("S"), due=lit(0, polars.Int64))
        .select(list(ACCOUNT))
    )
    return polars.concat([kept, opened])


def polars_interest(masters: str, _: str) -> Any:
    balance = col("balance")
    rate = (
        when((col("status") != "A") | (balance <= 0))
        .then(0)
        .when(col("product") == "P")
        .then(200)
        .when(balance >= 5_000_000)
        .then(150)
        .when(balance >= 1_000_000)
        .then(100)
        .otherwise(50)
    )
    interest = (balance * rate + DAY_DIVISOR // 2) // DAY_DIVISOR
    return polars.scan_parquet(masters).with_columns(col("due") + interest)


def run(job: str, engine: str, codec: str) -> float:
    inputs = f"master-{codec}.parquet", f"trans-{codec}.parquet"
    output = Path(f"{engine}-{codec}.parquet")
    database = duckdb.connect(config={"autoinstall_known_extensions": False})
    for _ in ("rehearsal", "timed"):
        output.unlink(missing_ok=True)
        start = time.perf_counter()
        if engine == "duckdb":
            query = {"update": duckdb_update, "interest": duckdb_interest}[job](*inputs)
            database.execute(f"COPY ({query}) TO '{output}' (COMPRESSION {codec})")
        else:
            plan = {"update": polars_update, "interest": polars_interest}[job](*inputs)
            plan.sink_parquet(output, compression=codec, statistics=False)
    return time.perf_counter() - start


def totals(job: str, output: Path) -> dict[str, list[int]]:
    """Of all accounts, and of those for which the shortcuts in the update make no difference."""
    accounts = polars.read_parquet(output) if output.suffix == ".parquet" else read_records(output, ACCOUNT)
    comparable = accounts
    if job == "update":
        postings = polars.read_parquet(f"trans-{CODECS[0]}.parquet", columns=["account", "action"])
        comparable = accounts.join(postings.filter(col("action").is_in(["A", "D"])), on="account", how="anti")
    return {
        name: [frame.height, frame["balance"].sum(), frame["due"].sum()]
        for name, frame in (("all", accounts), ("comparable", comparable))
    }


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["convert", folder]:
            convert(Path(folder))
        case ["run", job, engine, codec]:
            print(run(job, engine, codec))
        case ["totals", job, output]:
            print(json.dumps(totals(job, Path(output))))
        case ["versions"]:
            print(f"DuckDB {duckdb.__version__}, Polars {polars.__version__}")
        case _:
            sys.exit(__doc__)
