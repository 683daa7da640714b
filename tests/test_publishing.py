"""Outputs appear whole and together, with the right permissions, and leave no work files."""

import os
import shutil
import stat
import struct
import subprocess
import tempfile
from pathlib import Path

import pytest
from conftest import EXECUTABLE
from night import Master, Night, Transaction, join, post

STORED = Path(__file__).parent / "stored"
DATE = ("--date", "2027-01-29")


@pytest.fixture
def night(bline, tmp_path):
    return Night(tmp_path)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_an_output_replaces_its_own_input(bline, tmp_path):
    night = Night(tmp_path, in_place=True)
    before = night.snapshot()
    night.fail(*DATE, is_durable=True)
    assert night.snapshot() == before
    with (night / "master.dat").open("rb") as reader:
        night.assert_published(night.run(*DATE, expect=0, is_durable=True))
        assert reader.read() == before["master.dat"]


def test_empty_outputs_are_published_in_new_folders(night):
    night.masters, night.transactions = [], []
    night.write()
    night.files["new"]["path"] = "a/b/new.dat"
    night.files["bad"]["path"] = "c/bad.dat"
    night.run(expect=0)
    assert (night / "a/b/new.dat").read_bytes() == (night / "c/bad.dat").read_bytes() == b""
    assert night.hidden() == []


def test_an_output_behind_a_link_is_replaced_and_the_link_stays(night):
    (night / "real.dat").write_bytes(b"old")
    (night / "new.dat").symlink_to("real.dat")
    night.assert_published(night.run(expect=0))
    assert (night / "new.dat").is_symlink()


def test_a_failed_check_publishes_none_of_the_outputs(night):
    night.reject([1])
    night.run(*DATE, expect=4)
    night.reject([2])
    night.step["checks"].append("POSTED = 0")
    before = night.snapshot()
    night.run(*DATE, expect=8)
    assert night.snapshot() == before


def test_temporary_files_go_with_the_success_of_the_job(night):
    night.files["new"] = {"like": "master", "temporary": True}
    night.files["last"] = {"path": "last.dat", "like": "master"}
    night.steps.append(
        {"name": "close", "update": {"master": "new", "output": "last"}, "on-master": "FAIL 'No'"}
    )
    night.run(*DATE, expect=12)
    del night.steps[1]["on-master"]
    night.run(*DATE, expect=0)
    assert (night / "last.dat").read_bytes() == join(post(night.masters, night.transactions).masters)
    assert night.hidden() == []


@pytest.mark.parametrize("renamed", [[], ["bad.dat"], ["bad.dat", "new.dat"]])
def test_the_next_run_completes_an_intent_of_format_1(night, renamed):
    contents = {"bad.dat": b"rejects", "new.dat": join(night.masters[:3])}
    for name, data in contents.items():
        (night / name).write_bytes(data if name in renamed else b"old")
        if name not in renamed:
            (night / f".{name}.bline-work").write_bytes(data)
        shutil.copy(STORED / "intent-1.json", night / f".{name}.bline-intent")
    night.files["last"] = {"path": "last.dat", "like": "master"}
    night.steps = [{"name": "copy", "update": {"master": "new", "output": "last"}}]
    night.run(expect=0)
    assert (night / "last.dat").read_bytes() == contents["new.dat"]
    assert (night / "bad.dat").read_bytes() == contents["bad.dat"]
    assert night.hidden() == []


# Earlier rejects


def kept(night):
    return sorted(path.name for path in night.folder.glob("bad.dat.run-*"))


def test_different_rejects_are_kept_under_the_number_of_their_run(night):
    night.run(expect=0)
    night.reject([1])
    second = night.assert_published(night.run(expect=4))
    night.fail()
    assert kept(night) == []
    night.reject([1], kind="C")
    run = night.run(expect=0)
    night.assert_published(run)
    assert kept(night) == ["bad.dat.run-2", "bad.dat.run-2.csv"]
    assert "bad.dat.run-2" in run.stderr
    assert (night / "bad.dat.run-2").read_bytes() == join(second.rejects)
    assert (night / "bad.dat.run-2.csv").read_text() == second.reasons


def test_the_same_rejects_are_not_kept_twice(night):
    night.reject([1])
    night.run(expect=4)
    night.run(expect=4)
    assert kept(night) == []


def test_kept_rejects_are_never_overwritten_when_the_ledger_forgets(night):
    rejects = []
    for index in range(3):
        shutil.rmtree(night / "state", ignore_errors=True)
        night.reject([index])
        rejects.append(join(night.assert_published(night.run(expect=4)).rejects))
    assert (night / "bad.dat.run-unknown").read_bytes() == rejects[0]
    assert (night / "bad.dat.run-unknown-2").read_bytes() == rejects[1]


# Permissions


@pytest.mark.parametrize("has_failed", [False, True])
def test_an_output_keeps_the_permissions_of_the_file_it_replaces(night, has_failed):
    modes = {"new.dat": 0o440, "bad.dat": 0o666, "bad.dat.csv": 0o604}
    for name, wanted in modes.items():
        (night / name).touch()
        (night / name).chmod(wanted)
    if has_failed:
        night.fail(*DATE)
    night.assert_published(night.run(*DATE, expect=0, umask=0o077))
    assert {name: mode(night / name) for name in modes} == modes
    assert mode(night / "new.dat.stamp") == modes["new.dat"]


def test_an_output_keeps_the_owner_and_group_of_the_file_it_replaces(night):
    owner = (1234, 5678) if os.geteuid() == 0 else (os.geteuid(), [os.getegid(), *os.getgroups()][-1])
    (night / "new.dat").touch()
    os.chown(night / "new.dat", *owner)
    night.run(expect=0)
    assert ((night / "new.dat").stat().st_uid, (night / "new.dat").stat().st_gid) == owner


@pytest.mark.parametrize(
    ("master", "trans", "umask", "wanted"),
    [
        (0o644, 0o644, 0o022, 0o644),
        (0o644, 0o640, 0o022, 0o640),
        (0o600, 0o644, 0, 0o600),
        (0o644, 0o644, 0o077, 0o600),
    ],
)
def test_a_new_output_is_no_more_readable_than_any_input(night, master, trans, umask, wanted):
    (night / "master.dat").chmod(master)
    (night / "trans.dat").chmod(trans)
    night.run(expect=0, umask=umask)
    assert {mode(night / name) for name in ("new.dat", "bad.dat", "bad.dat.csv")} == {wanted}


def test_work_files_and_the_ledger_are_private(night):
    night.fail(umask=0)
    work_files = [
        f".{name}.bline-{kind}" for name in ("bad.dat", "bad.dat.csv", "new.dat") for kind in ("work", "side")
    ]
    assert night.hidden() == sorted([*work_files, ".new.dat.bline-checkpoint"])
    assert {mode(night / name) for name in [*night.hidden(), "state/ledger.db"]} == {0o600}


@pytest.mark.parametrize("redirection", [">/dev/full", ">&-", ">&- 2>&-", "<&- >&- 2>&-"])
def test_a_report_that_cannot_be_printed_does_not_deny_the_publishing(bline, tmp_path, redirection):
    night = Night(tmp_path)
    (night / "bad.dat").write_bytes(b"earlier rejects, for a note on standard error")
    command = [
        "sh",
        "-c",
        f'exec "$@" {redirection}',
        "sh",
        EXECUTABLE,
        *night.arguments([], is_durable=True),
    ]
    assert subprocess.run(command, cwd=tmp_path, check=False).returncode == 4
    assert (night / "new.dat").read_bytes() == join(post(night.masters, night.transactions).masters)


def test_an_access_list_on_an_input_opens_no_output_to_its_group(bline, tmp_path):
    night = Night(tmp_path)
    # Version 2; the owner rw, user 12345 r, the group nothing, a mask of r, the others nothing.
    entries = [(1, 6, -1), (2, 4, 12345), (4, 0, -1), (16, 4, -1), (32, 0, -1)]
    access_list = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    try:
        os.setxattr(night / "master.dat", "system.posix_acl_access", access_list)
    except OSError:
        pytest.skip("this file system has no access lists")
    night.run(expect=0)
    assert (night / "new.dat").stat().st_mode & 0o077 == 0


class TestOtherUsers:
    """The job runs as a user who owns none of the files."""

    USER = 54321

    @pytest.fixture
    def night(self, bline):
        if os.geteuid() != 0:
            pytest.skip("only root can act as another user")
        # Not under tmp_path, which is private. The executable's folder may be too.
        with tempfile.TemporaryDirectory() as name:
            night = Night(Path(name))
            shutil.copy(EXECUTABLE, night / "bline")
            night.write_job()
            yield night

    def run(self, night, folder_mode, expect):
        night.folder.chmod(folder_mode)
        identity = {"user": self.USER, "group": self.USER, "extra_groups": []}
        result = subprocess.run(
            ["./bline", "run", "job.yaml"],
            cwd=night.folder,
            capture_output=True,
            text=True,
            check=False,
            **identity,
        )
        assert result.returncode == expect, result.stderr
        return result.stderr

    def test_a_folder_that_cannot_be_written_is_named_as_such(self, night):
        assert '.dat": Permission denied' in self.run(night, 0o755, expect=16)

    def test_a_file_that_cannot_be_replaced_stops_the_run_before_it_commits(self, night):
        (night / "new.dat").write_bytes(b"old")
        assert "only the owner" in self.run(night, 0o1777, expect=16)
        assert night.hidden() == []

    def test_the_lock_of_a_killed_run_is_no_obstacle(self, night):
        night.masters = [Master(10 * n, n) for n in range(1, 5001)]
        night.transactions = [Transaction(master.key, 1) for master in night.masters]
        night.write()
        night.write_job()
        mask = os.umask(0o077)
        try:
            with night.frozen_midway():
                pass
        finally:
            os.umask(mask)
        night.write_job()
        self.run(night, 0o777, expect=0)
