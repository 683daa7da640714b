"""Runs rules through the executable: an update over the given records, and all that it leaves behind."""

import csv
import json
import tempfile
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from conftest import run_bline


@dataclass
class File:
    """`fields` are the entries below the 01 level. An output has no records."""

    fields: str
    records: list = None
    key: object = None
    header: str = None  # The entries of a header, whose field MARK holds "H".


@dataclass
class Outcome:
    return_code: int
    message: str
    folder: Path

    def data(self, name):
        return (self.folder / f"{name}.dat").read_bytes()

    def records(self, name):
        data = self.data(name)
        count = self.step["files"][name]["records"]
        return [data[len(data) // count * i : len(data) // count * (i + 1)] for i in range(count)]

    def lines(self, name):
        return [record.decode("latin-1") for record in self.records(name)]

    @property
    def step(self):
        return json.loads((self.folder / "report.json").read_text())["steps"][0]

    @property
    def totals(self):
        return {name: Fraction(value) for name, value in self.step["totals"].items()}

    @property
    def warnings(self):
        return {entry["code"]: entry["count"] for entry in self.step["warnings"]["codes"]}

    @property
    def reasons(self):
        """Record number, code and reason of each reject."""
        with open(self.folder / "rejects.dat.csv", newline="") as file:
            return [(int(row[0]), row[2], row[3]) for row in list(csv.reader(file))[1:]]

    @property
    def codes(self):
        return {number: code for number, code, _ in self.reasons}


def describe(folder, name, file, encoding):
    (folder / f"{name}.cpy").write_text(fixed_format(f"01 {name}-RECORD.\n{file.fields}"))
    entry = {"path": f"{name}.dat", "layout": f"{name}.cpy", "encoding": encoding}
    if file.key:
        entry["key"] = file.key
    if file.header:
        (folder / f"{name}-top.cpy").write_text(fixed_format(f"01 TOP-RECORD.\n{file.header}"))
        entry["header"] = {"layout": f"{name}-top.cpy", "values": {"MARK": "H"}}
    if file.records is not None:
        encoded = (r.encode(encoding) if isinstance(r, str) else r for r in file.records)
        (folder / f"{name}.dat").write_bytes(b"".join(encoded))
    return entry


def fixed_format(text):
    entries = text.replace(". ", ".\n").splitlines()
    return "".join(f"       {entry.strip()}\n" for entry in entries)


def run_update(
    parent,
    master,
    trans=None,
    *,
    outputs=None,
    lookups=None,
    has_rejects=True,
    encoding="ascii",
    parameters=None,
    options=(),
    **step,
):
    """Further keywords are the step's keys, with _ for -. The new master is the file "new"."""
    folder = Path(tempfile.mkdtemp(dir=parent))
    update = {"master": "master", "output": "new"}
    described = {"master": master, **(outputs or {}), **(lookups or {})}
    files = {"new": {"path": "new.dat", "like": "master"}}
    if trans:
        update["transactions"] = "trans"
        described["trans"] = trans
    if trans and has_rejects:
        update["rejects"] = "rejects"
        files["rejects"] = {"path": "rejects.dat", "like": "trans"}
    files |= {name: describe(folder, name, file, encoding) for name, file in described.items()}
    step |= {"outputs": list(outputs or []), "lookups": list(lookups or [])}

    lines = ["job: rules", f"parameters: {json.dumps(parameters or {})}", f"files: {json.dumps(files)}"]
    lines += ["steps:", "  - name: rules", "    reject-limit: 100%", f"    update: {json.dumps(update)}"]
    for key, value in step.items():
        if isinstance(value, str) and key != "collation":
            value = "|\n" + "\n".join(f"      {line.strip()}" for line in value.strip().splitlines())
        lines.append(f"    {key.replace('_', '-')}: {value if isinstance(value, str) else json.dumps(value)}")
    (folder / "job.yaml").write_text("\n".join(lines) + "\n")
    result = run_bline(
        "run", "job.yaml", "--no-sync", "--report", "report.json", "--state", "state", *options, cwd=folder
    )
    return Outcome(result.returncode, result.stderr, folder)
