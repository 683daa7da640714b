"""A folder with the job of update_model.py and its inputs, and the means to run it and judge the outputs."""

import csv
import json
from collections import Counter
from fractions import Fraction

from conftest import run_bline

# From one block for everything down to one for each key.
CUTS = [
    ("--threads=1", "--partitions=1"),
    ("--threads=2", "--partitions=3", "--block-size=700"),
    ("--threads=3", "--partitions=7", "--block-size=1"),
]


class Site:
    """Tests may change `job` and its `step` between runs."""

    def __init__(self, folder, update, masters, *transaction_files):
        self.folder, self.update = folder, update
        self.job = update.job(len(transaction_files))
        self.step = self.job["steps"][0]
        (folder / "master.cpy").write_text(update.master.copybook)
        (folder / "trans.cpy").write_text(update.transaction.copybook)
        self.inputs = {}
        self.supply("master", masters)
        for number, records in enumerate(transaction_files, 1):
            self.supply(f"trans{number}", records)

    def supply(self, name, records):
        self.inputs[name] = records
        self.expected = None
        (self.folder / f"{name}.dat").write_bytes(b"".join(records))

    def forbid_rejects(self):
        del self.step["update"]["rejects"], self.step["reject-limit"], self.job["files"]["rejects"]

    def run(self, *options, durable=False):
        """Returns the process, with the step's report as `step`."""
        report = self.folder / "report.json"
        (self.folder / "job.yaml").write_text(json.dumps(self.job, indent=1))  # JSON is YAML.
        syncing = [] if durable else ["--no-sync"]
        result = run_bline("run", "job.yaml", "--report", report, *syncing, *options, cwd=self.folder)
        result.step = next(iter(json.loads(report.read_text())["steps"]), None)
        return result

    def output(self, name):
        return (self.folder / "out" / name).read_bytes()

    def published(self):
        """All but the hidden work files, which a failure may leave."""
        paths = self.folder.glob("out/*")
        return {path.name: path.read_bytes() for path in paths if not path.name.startswith(".")}

    def reasons(self):
        return list(csv.DictReader(self.output("rejects.dat.csv").decode().splitlines(keepends=True)))

    def leave_old_outputs(self):
        (self.folder / "out").mkdir()
        for name in ("new-master.dat", "journal.dat", "rejects.dat", "rejects.dat.csv"):
            (self.folder / "out" / name).write_text(f"yesterday's {name}")

    def verify(self, *options, **settings):
        """Runs the job, and asserts that all it makes is what the model makes."""
        expected = self.expected = self.expected or self.update.expect(*self.inputs.values())
        result = self.run(*options, **settings)
        assert result.returncode == (4 if expected.rejects else 0), (options, result.stderr)
        reasons = [(row["file"], int(row["record"]), row["code"]) for row in self.reasons()]
        assert reasons == expected.reasons, options
        assert self.update.master.split(self.output("new-master.dat")) == expected.masters, options
        assert self.update.transaction.split(self.output("rejects.dat")) == expected.rejects, options
        assert self.update.transaction.split(self.output("journal.dat")) == expected.journal, options
        totals = {name: Fraction(total) for name, total in result.step["totals"].items()}
        assert totals == expected.totals, options
        assert Counter(result.step["counters"]) == expected.counters, options
        assert not list(self.folder.glob("out/.*")), options
        return result

    def verify_however_cut(self):
        for options in CUTS:
            self.verify(*options)

    def fail(self, return_code, *options, **settings):
        """Runs the job, and asserts that it ends so and leaves the outputs as they were."""
        before = self.published()
        result = self.run(*options, **settings)
        assert result.returncode == return_code, (options, result.stderr)
        assert self.published() == before, options
        return result
