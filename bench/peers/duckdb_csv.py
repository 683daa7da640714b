"""The bank's accounts between CSV and Parquet in DuckDB.

It is told the CSV's dialect and types, start-up is not timed, and a rehearsal warms each run.

    duckdb_csv.py convert RECORDS      writes a Parquet file for each codec into the current folder
    duckdb_csv.py copy FROM TO CODEC   prints the seconds
    duckdb_csv.py agree ONE OTHER      fails unless two CSV, Parquet or record files have the same rows
"""

import sys
import tempfile
import time
from pathlib import Path

import duckdb
from columnar import ACCOUNT, CODECS, read_records

TYPES = {
    "account": "BIGINT",
    "holder": "VARCHAR",
    "balance": "DECIMAL(13, 2)",
    "status": "VARCHAR",
    "product": "VARCHAR",
    "due": "DECIMAL(11, 2)",
}


def rows(path: Path, scratch: str) -> str:
    if path.suffix == ".csv":
        return f"FROM read_csv('{path}', header = true, auto_detect = false, columns = {TYPES})"
    if path.suffix == ".parquet":
        return f"FROM '{path}'"
    cents = f"{scratch}/{path.name}.parquet"
    read_records(path, ACCOUNT).write_parquet(cents)
    money = [f"({name} * 0.01)::{TYPES[name]} AS {name}" for name in ("balance", "due")]
    return f"SELECT * REPLACE (rtrim(holder) AS holder, {', '.join(money)}) FROM '{cents}'"


def main(scratch: str) -> None:
    database = duckdb.connect(config={"autoinstall_known_extensions": False})

    def copy(source: Path, output: Path, codec: str) -> float:
        output.unlink(missing_ok=True)
        options = "HEADER" if output.suffix == ".csv" else f"COMPRESSION {codec}"
        start = time.perf_counter()
        database.execute(f"COPY ({rows(source, scratch)}) TO '{output}' ({options})")
        return time.perf_counter() - start

    def digest(path: Path) -> object:
        query = f"SELECT count(*), sum(hash({', '.join(TYPES)})) FROM ({rows(path, scratch)})"
        return database.execute(query).fetchone()

    match sys.argv[1:]:
        case ["convert", records]:
            for codec in CODECS:
                copy(Path(records), Path(f"{codec}.parquet"), codec)
        case ["copy", source, output, codec]:
            print([copy(Path(source), Path(output), codec) for _ in ("rehearsal", "timed")][-1])
        case ["agree", one, other]:
            if digest(Path(one)) != digest(Path(other)):
                sys.exit(f"{one} and {other} have different rows")
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(dir=".") as folder:
        main(folder)
