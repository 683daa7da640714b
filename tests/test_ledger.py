"""The ledger, and `bline status` and `bline history`, which read it."""

import contextlib
import json
import os
import re
import shutil
import sqlite3
from pathlib import Path

import pytest
from conftest import run_bline
from night import Night, crc, money

STORED = Path(__file__).parent / "stored"


@pytest.fixture
def night(bline, tmp_path):
    return Night(tmp_path)


def show(night, *args, expect=0):
    result = run_bline(*args, "--state", night / "state")
    assert result.returncode == expect, result.stderr
    return result


def runs(night, *args):
    return json.loads(show(night, *args, "--json").stdout)["runs"]


def pick(found, *keys):
    return [tuple(run[key] for key in keys) for run in found]


def ledger(night):
    return contextlib.closing(sqlite3.connect(night / "state/ledger.db", isolation_level=None))


def query(night, sql):
    with ledger(night) as db:
        return db.execute(sql).fetchall()


def test_records_each_run_step_checksum_and_total(night):
    night.reject([3])
    night.fail("--date", "2027-01-29")
    run = night.run("--date", "2027-01-29", expect=4, is_durable=True)
    expected = night.assert_published(run)
    assert run.report["run"] == 2
    assert query(night, "PRAGMA user_version") == [(1,)]
    assert query(night, "SELECT number, job, business_date, return_code FROM runs") == [
        (1, "nightly", "2027-01-29", 12),
        (2, "nightly", "2027-01-29", 4),
    ]
    steps = query(night, "SELECT run, step, return_code, published, rejects FROM steps")
    assert steps == [(1, "post", 12, 0, 1), (2, "post", 4, 1, 1)]
    assert query(night, "SELECT name, value FROM totals WHERE run = 2") == [("POSTED", money(expected.cents))]
    files = [("master.dat", "input", 80), ("trans.dat", "input", 80), ("new.dat", "output", 80)]
    files += [("bad.dat", "output", 1), ("bad.dat.csv", "output", 1)]
    assert query(night, "SELECT path, role, records, bytes, checksum FROM files WHERE run = 2") == [
        (str(night / name), role, count, (night / name).stat().st_size, crc((night / name).read_bytes()))
        for name, role, count in files
    ]


def test_each_step_is_recorded_once(night):
    night.files["last"] = {"path": "last.dat", "like": "master"}
    night.steps.append({"name": "close", "update": {"master": "new", "output": "last"}})
    night.run(expect=0)
    assert query(night, "SELECT step FROM steps ORDER BY rowid") == [("post",), ("close",)]


def test_history_and_status(night):
    night.fail()
    night.run("--date", "2027-01-29", expect=0)
    night.name = "other"
    (night / "trans.dat").unlink()
    night.run(expect=16)
    everything = [(3, "other", "ended", 16), (2, "nightly", "ended", 0), (1, "nightly", "ended", 12)]
    for args, expected in [
        (["history"], everything),
        (["history", "--limit", 1], everything[:1]),
        (["history", "--job", "nightly"], everything[1:]),
        (["history", "--run", 1], everything[2:]),
        (["history", "--run", 4], []),
        (["status"], everything[:2]),
        (["status", "--job", "nightly"], everything[1:2]),
    ]:
        assert pick(runs(night, *args), "number", "job", "state", "return_code") == expected
    table = show(night, "history").stdout
    assert re.search(r"3 +other +- .* 16 +cannot start: cannot open input", table)
    assert re.search(r"2 +nightly +2027-01-29 +\d{4}-\d\d-\d\dT[\d:]{8}Z +[\d.]+ +0 +clean", table)
    assert re.search(r"1 +nightly .* 12 +failed: simulated failure", table)


def test_a_run_keeps_its_control_report(night):
    run = night.run(expect=0)
    assert runs(night, "history")[0]["report"]["steps"] == run.report["steps"]
    assert re.search(r"POSTED +32\.40", show(night, "history", "--run", 1).stdout)


def test_a_run_shows_while_it_lives_and_is_never_stuck_as_running(bline, tmp_path):
    night = Night(tmp_path, accounts=20_000)
    with night.frozen_midway() as process:
        night.run(expect=16)
        assert pick(runs(night, "status"), "number", "state") == [(1, "running")]
        found = runs(night, "history")
        assert pick(found, "number", "state", "return_code") == [(2, "ended", 16), (1, "running", None)]
        progress = found[1]["progress"]
        assert (progress["step"], found[1]["process"]) == ("post", process.pid)
        assert (
            0 < progress["done_bytes"] < progress["total_bytes"] == 2 * (night / "master.dat").stat().st_size
        )
        assert re.search(
            rf"running: step post, \d+% \(process {process.pid} on", show(night, "status").stdout
        )
    assert pick(runs(night, "history"), "number", "state") == [(2, "ended"), (1, "interrupted")]
    night.run(expect=0)
    assert pick(runs(night, "status"), "number", "return_code") == [(3, 0)]


def test_runs_that_start_together_get_their_own_numbers(bline, tmp_path):
    nights = [Night(tmp_path / str(number)) for number in range(6)]
    with contextlib.ExitStack() as stack:
        processes = [stack.enter_context(night.start("--state", tmp_path / "state")) for night in nights]
        assert [(process.communicate()[1], process.returncode) for process in processes] == [("", 0)] * 6
    assert pick(runs(tmp_path, "history"), "number", "return_code") == [(n, 0) for n in range(6, 0, -1)]


@pytest.mark.parametrize("command", ["status", "history"])
def test_a_ledger_that_does_not_exist_has_no_runs_and_is_not_made(night, command):
    assert runs(night, command) == []
    assert "nothing to show" in show(night, command).stderr
    assert not (night / "state").exists()


def test_saved_work_does_not_need_the_ledger(night):
    night.fail()
    shutil.rmtree(night / "state")
    rerun = night.run(expect=0)
    assert (rerun.report["run"], rerun.states.count("reused")) == (1, 7)


def test_a_damaged_ledger_is_set_aside(night):
    night.run(expect=0)
    (night / "state/ledger.db").write_bytes(b"garbage!" * 1000)
    assert "No data depends on it" in show(night, "history", expect=16).stderr
    run = night.run(expect=0)
    assert "the ledger was damaged" in run.stderr
    night.assert_published(run)
    assert (night / "state/ledger.db.damaged-1").read_bytes() == b"garbage!" * 1000
    assert pick(runs(night, "history"), "number", "state") == [(1, "ended")]


def test_damage_that_shows_only_at_the_end_of_a_run_is_set_aside_too(night):
    night.run(expect=0)
    [(page,)] = query(night, "SELECT rootpage FROM sqlite_master WHERE name = 'totals'")
    [(page_size,)] = query(night, "PRAGMA page_size")
    with (night / "state/ledger.db").open("r+b") as file:
        file.seek((page - 1) * page_size)
        file.write(b"\xff" * page_size)
    assert "the ledger was damaged" in night.run(expect=0).stderr
    assert night.run(expect=0).stderr == ""
    assert pick(runs(night, "history"), "number", "state") == [(1, "ended")]


def test_a_ledger_from_a_later_version_is_left_alone(night):
    night.run(expect=0)
    query(night, "PRAGMA user_version = 99")
    before = (night / "state/ledger.db").read_bytes()
    assert "later version" in show(night, "status", expect=16).stderr
    assert "later version" in night.run(expect=16).stderr
    assert (night / "state/ledger.db").read_bytes() == before


def test_a_ledger_of_schema_1_opens(night):
    (night / "state").mkdir()
    with ledger(night) as db:
        db.executescript((STORED / "ledger-1.sql").read_text())
    night.run(expect=0)
    assert pick(runs(night, "history"), "number", "date", "return_code") == [
        (2, None, 0),
        (1, "2027-01-25", 0),
    ]
    assert re.search(r"POSTED +1\.36", show(night, "history", "--run", 1).stdout)


@pytest.mark.parametrize(
    ("variable", "folder"), [("XDG_STATE_HOME", "bline"), ("HOME", ".local/state/bline")]
)
def test_the_default_folder(bline, night, variable, folder):
    night.write_job()
    env = {key: value for key, value in os.environ.items() if key != "XDG_STATE_HOME"}
    env[variable] = str(night / "user")
    assert bline("run", night / "job.yaml", "--no-sync", env=env).returncode == 0
    assert (night / "user" / folder / "ledger.db").exists()
    assert "nightly" in bline("status", env=env).stdout


def test_only_a_ledger_that_is_asked_for_is_required(bline, night):
    assert "master.dat" in night.run("--state", "master.dat", expect=16).stderr
    assert not (night / "new.dat").exists()
    env = os.environ | {"XDG_STATE_HOME": str(night / "master.dat")}
    result = bline("run", night / "job.yaml", "--no-sync", env=env)
    assert result.returncode == 0
    assert "this run is not recorded" in result.stderr
