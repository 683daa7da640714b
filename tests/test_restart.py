"""A run that fails keeps its finished work, and the same command finishes it, but never from stale work."""

import ctypes
import errno
import fcntl
import json
import os
import random
import shlex
import shutil
import signal
import struct
import subprocess
import time
from pathlib import Path

import pytest
from conftest import TIMEOUT_SECONDS
from night import COPYBOOK, CORRUPT, RULES, Master, Night, Transaction, join, post

STORED = Path(__file__).parent / "stored"
CHECKPOINT = ".new.dat.bline-checkpoint"
WORK = ".new.dat.bline-work"


@pytest.fixture
def night(bline, tmp_path):
    """Of 8 partitions, partition N has records 10N - 9 to 10N of each input."""
    return Night(tmp_path)


def states(usual, **others):
    """states("reused", done=[3])"""
    chosen = {number: state for state, numbers in others.items() for number in numbers}
    return [chosen.get(number, usual) for number in range(1, 9)]


# Partitions


@pytest.mark.parametrize(
    ("first_threads", "threads", "io"), [(1, 4, "sync"), (4, 1, "uring"), (2, 2, "uring")]
)
def test_only_the_failed_partition_is_redone(night, first_threads, threads, io):
    night.reject([3, 24, 25, 79])
    before = night.snapshot()
    failed = night.fail("--threads", first_threads, "--io", io, is_durable=True)
    assert failed.states == states("done", failed=[3])
    assert night.snapshot() == before
    rerun = night.run("--partitions", 8, "--threads", threads, "--io", io, expect=4, is_durable=True)
    assert rerun.states == states("reused", done=[3])
    night.assert_published(rerun)


def test_a_failure_leaves_the_previous_outputs(night):
    night.run(expect=0)
    night.reject([5])
    before = night.snapshot()
    night.fail(partition=8)
    assert night.snapshot() == before


def test_key_ranges_are_stored_not_recomputed(night):
    night.fail(partition=1)
    night.transactions[0:0] = [Transaction(10, 1)] * 500
    night.write()
    rerun = night.run("--partitions", 3, expect=0)
    assert "keeping the 8 partitions" in rerun.stderr
    assert [partition["records"]["trans"] for partition in rerun.step["partitions"]] == [510] + [10] * 7
    assert rerun.states == states("reused", done=[1])
    night.assert_published(rerun)


@pytest.mark.parametrize(("index", "key"), [(0, 805), (29, 315), (30, 295), (49, 515), (79, 5)])
def test_disorder_brought_in_after_a_failure_is_found(night, index, key):
    night.fail()
    night.change(night.transactions, index, key=key)
    assert "out of key order" in night.run(expect=12).stderr


def test_each_restart_may_fail_too(night):
    night.reject(range(0, 80, 7))
    for partition in (3, 1, 8, 3):
        night.fail(partition=partition)
    night.assert_published(night.run(expect=4))


def test_corrupt_masters_fail_only_their_partitions(night):
    for index in (24, 61):
        night.change(night.masters, index, cents=CORRUPT)
    assert night.run("--partitions", 8, expect=12).states == states("done", failed=[3, 7])
    night.change(night.masters, 61, cents=5)
    assert night.run(expect=12).states == states("reused", failed=[3], done=[7])
    night.change(night.masters, 24, cents=6)
    rerun = night.run(expect=0)
    assert rerun.states == states("reused", done=[3])
    night.assert_published(rerun)


def test_records_out_of_order_fail_only_their_partition(night):
    night.change(night.transactions, 44, key=455)
    night.change(night.transactions, 45, key=450)
    failed = night.run("--partitions", 8, expect=12)
    assert failed.states == states("done", failed=[5])
    assert "out of key order" in failed.stderr
    night.transactions.sort()
    night.write()
    rerun = night.run(expect=4)
    assert rerun.states == states("reused", done=[5])
    night.assert_published(rerun)


def test_a_later_step_resumes_although_its_input_is_written_anew(night):
    night.files["last"] = {"path": "last.dat", "like": "master"}
    rule = "IF ACCT = 250 AND BALANCE > 0 FAIL 'Must be settled' END-IF"
    night.steps.append({"name": "close", "update": {"master": "new", "output": "last"}, "on-master": rule})
    assert night.run("--partitions", 8, expect=12).states == states("done", failed=[3])
    night.change(night.transactions, 24, cents=-25000)
    assert night.run("--partitions", 8, expect=0).states == states("reused", done=[3])
    assert (night / "last.dat").read_bytes() == join(post(night.masters, night.transactions).masters)


# Checkpoints inside a partition


@pytest.mark.parametrize(("failure", "resumed"), [(1000, 1001), (999, 501), (9999, 9501), (499, None)])
def test_resumes_after_the_last_checkpoint(bline, tmp_path, failure, resumed):
    night = Night(tmp_path, accounts=10_000)
    night.reject(range(0, 10_000, 333))
    night.step["checkpoint-every"] = 500
    failed = night.run("--partitions", 1, "--simulate-failure", f"record={failure}", expect=12)
    assert (f"resumes at record {resumed:,}." if resumed else "starts over") in failed.stderr
    rerun = night.run("--partitions", 1, expect=4)
    assert rerun.step["partitions"][0]["resumed_at"] == (resumed and {"file": "trans", "record": resumed})
    night.assert_published(rerun)


def test_a_checkpoint_never_falls_inside_a_key(night):
    night.transactions[8:9] = [Transaction(90, cents) for cents in range(5)]  # Records 9 to 13.
    night.write()
    night.step["checkpoint-every"] = 10
    night.run("--partitions", 1, "--simulate-failure", "record=17", expect=12)
    rerun = night.run(expect=0)
    assert rerun.step["partitions"][0]["resumed_at"]["record"] == 14
    night.assert_published(rerun)


def test_by_default_a_failed_partition_keeps_its_finished_blocks(night):
    night.change(night.masters, 70, cents=CORRUPT)
    night.run("--partitions", 1, "--block-size", "1K", expect=12)
    night.change(night.masters, 70, cents=0)
    rerun = night.run(expect=0)
    assert 1 < rerun.step["partitions"][0]["resumed_at"]["record"] <= 71
    night.assert_published(rerun)


def test_a_change_before_the_checkpoint_voids_it(night):
    night.step["checkpoint-every"] = 10
    night.run("--partitions", 1, "--simulate-failure", "record=50", expect=12)
    night.change(night.transactions, 3, cents=777)
    rerun = night.run(expect=0)
    assert rerun.step["partitions"][0]["resumed_at"] is None
    night.assert_published(rerun)


# Never stale


def assert_all_redone(night, because, *args):
    rerun = night.run("--partitions", 8, *args, expect=0)
    assert because in rerun.stderr
    assert rerun.states == states("done")
    return rerun


def test_changed_rules_void_saved_work(night):
    night.step["on-transaction"] = RULES + "ADD 1 TO BALANCE POSTED"
    night.fail()
    night.step["on-transaction"] = RULES
    night.assert_published(assert_all_redone(night, "because the rules or checks changed"))


def test_a_changed_layout_voids_saved_work(night):
    layout = (night / "trans.cpy").read_text()
    (night / "trans.cpy").write_text(layout.replace("S9(7)V99", "S9(8)V9"))
    night.fail()
    (night / "trans.cpy").write_text(layout)
    night.assert_published(assert_all_redone(night, "because the layouts or file settings changed"))


def test_a_changed_parameter_voids_saved_work(night):
    night.parameters["bonus"] = 0
    night.step["on-transaction"] += "ADD BONUS TO BALANCE POSTED"
    night.fail("--set", "bonus=5")
    night.assert_published(assert_all_redone(night, "because the parameters changed"))


def test_a_changed_date_voids_saved_work(night):
    night.fail("--date", "2027-01-28")
    night.assert_published(assert_all_redone(night, "because the date changed", "--date", "2027-01-29"))


def test_a_changed_lookup_voids_saved_work(night):
    (night / "bonus.cpy").write_text(COPYBOOK.format("BONUS-REC", "SORT-CODE", "EXTRA"))
    night.files["bonuses"] = {"path": "bonus.dat", "layout": "bonus.cpy", "key": "SORT-CODE"}
    night.step["lookups"] = ["bonuses"]
    night.step["on-transaction"] += "READ BONUSES KEY IS KIND\nADD EXTRA TO BALANCE POSTED"
    (night / "bonus.dat").write_bytes(Transaction(0, 5).encode())
    night.fail()
    (night / "bonus.dat").write_bytes(Transaction(0, 0).encode())
    night.assert_published(assert_all_redone(night, "because a lookup changed"))


@pytest.mark.parametrize("name", ["master.dat", "trans.dat"])
def test_a_change_is_seen_although_inode_size_and_mtime_are_the_same(night, name):
    night.fail()
    old = (night / name).stat()
    night.change(night.masters if name == "master.dat" else night.transactions, 55, cents=4242)
    os.utime(night / name, ns=(old.st_atime_ns, old.st_mtime_ns))
    assert (night / name).stat().st_ino == old.st_ino
    rerun = night.run(expect=0)
    assert f'partition 6 is redone, because its records in "{name}" changed' in rerun.stderr
    assert rerun.states == states("reused", done=[3, 6])
    night.assert_published(rerun)


def test_a_copy_of_an_input_is_as_good(night):
    night.fail()
    os.replace(shutil.copy(night / "master.dat", night / "copy"), night / "master.dat")
    rerun = night.run(expect=0)
    assert rerun.states == states("reused", done=[3])
    night.assert_published(rerun)


@pytest.mark.parametrize(
    ("key", "partition"), [(5, 1), (455, 5), (505, 5), (999, 8)], ids=["first", "inside", "between", "last"]
)
@pytest.mark.parametrize("is_master", [True, False], ids=["master", "transaction"])
def test_an_inserted_record_redoes_one_partition(night, key, partition, is_master):
    night.fail()
    records = night.masters if is_master else night.transactions
    records.append(Master(key, 7) if is_master else Transaction(key, 7, "A"))
    records.sort()
    night.write()
    rerun = night.run(expect=0)
    assert rerun.states == states("reused", done=[3, partition])
    night.assert_published(rerun)


@pytest.mark.parametrize("index", [0, 40, 49, 79])
def test_a_removed_record_redoes_one_partition(night, index):
    night.fail()
    del night.transactions[index]
    night.write()
    rerun = night.run(expect=0)
    assert rerun.states == states("reused", done=[3, index // 10 + 1])
    night.assert_published(rerun)


def test_saved_rejects_never_cite_old_record_numbers(night):
    night.reject([5, 65])
    night.fail()
    del night.transactions[24]
    night.write()
    rerun = night.run(expect=4)
    assert "partition 7 is redone, because its rejects have other record numbers" in rerun.stderr
    assert rerun.states == states("reused", done=[3, 7])
    night.assert_published(rerun)


def flip_a_bit(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


def cut_in_half(path):
    os.truncate(path, path.stat().st_size // 2)


@pytest.mark.parametrize("damage", [flip_a_bit, cut_in_half, Path.unlink])
@pytest.mark.parametrize("output", ["new.dat", "bad.dat", "bad.dat.csv"])
@pytest.mark.parametrize("purpose", ["work", "side"])
def test_damaged_work_is_redone(night, output, purpose, damage):
    name = f".{output}.bline-{purpose}"
    night.reject(range(0, 80, 4))
    night.fail()
    damage(night / name)
    rerun = night.run(expect=4)
    assert f'{name}" is missing or damaged' in rerun.stderr
    night.assert_published(rerun)


@pytest.mark.parametrize("partition", [3, 8], ids=["merged", "renamed"])
def test_one_damaged_byte_redoes_one_partition(night, partition):
    night.fail(partition=partition)
    with (night / WORK).open("r+b") as work:
        work.write(b"9")
    rerun = night.run(expect=0)
    assert rerun.states == states("reused", done=[1, partition])
    night.assert_published(rerun)


def padded(records):
    return b"".join(record.encode().ljust(1000) for record in records)


@pytest.mark.parametrize("is_durable", [False, True])
@pytest.mark.parametrize("is_damaged", [False, True])
def test_large_work_is_read_back_while_the_rest_runs(bline, tmp_path, is_durable, is_damaged):
    night = Night(tmp_path, accounts=9000)
    for name in ("master", "new"):
        night.files[name]["length"] = 1000
    (night / "master.dat").write_bytes(padded(night.masters))
    night.fail(partition=6, is_durable=is_durable)
    if is_damaged:
        with (night / WORK).open("r+b") as work:
            work.write(b"9")
    rerun = night.run(expect=0, is_durable=is_durable)
    assert rerun.states == states("reused", done=[1, 6] if is_damaged else [6])
    assert (night / "new.dat").read_bytes() == padded(post(night.masters, night.transactions).masters)


def test_work_before_a_failure_is_not_written_again(night):
    night.fail()
    inode = (night / WORK).stat().st_ino
    night.assert_published(night.run(expect=0))
    assert (night / "new.dat").stat().st_ino == inode


def test_work_that_an_earlier_change_displaces_survives_another_failure(night):
    night.fail(partition=6)
    night.masters.insert(1, Master(15, 1))
    night.write()
    assert night.fail(partition=6).states == states("reused", done=[1], failed=[6])
    rerun = night.run(expect=0)
    assert rerun.states == states("reused", done=[6])
    night.assert_published(rerun)


def test_a_long_run_saves_its_work_by_time(bline, tmp_path):
    night = Night(tmp_path, accounts=50_000)
    night.step["working"] = "01 SLOW PIC 9(9)V9(9)."
    night.step["on-master"] = "COMPUTE SLOW = (BALANCE + 1) ** 0.37\n" * 50
    with night.start("--threads", 1, "--block-size", "4K") as process:
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not (night / CHECKPOINT).exists():
            assert process.poll() is None and time.monotonic() < deadline
            time.sleep(0.01)
    (partition,) = json.loads((night / CHECKPOINT).read_text())["body"]["partitions"]
    assert not partition["done"] and partition["pieces"]


def forbid_io_uring():
    """As containers do, with a seccomp filter. The call has the same number on all processors."""
    load_number, jump_if_equal, give, io_uring_setup = 0x20, 0x15, 0x06, 425
    rules = [
        (load_number, 0, 0, 0),
        (jump_if_equal, 0, 1, io_uring_setup),
        (give, 0, 0, 0x50000 | errno.EPERM),
        (give, 0, 0, 0x7FFF0000),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *rule) for rule in rules))
    prctl, no_new_privileges, seccomp = ctypes.CDLL(None).prctl, 38, 22
    assert prctl(no_new_privileges, 1, 0, 0, 0) == 0
    assert prctl(seccomp, 2, struct.pack("HP", len(rules), ctypes.addressof(code)), 0, 0) == 0


def test_a_restart_works_where_io_uring_is_forbidden(night):
    night.fail(is_durable=True)
    rerun = night.run("--io", "uring", expect=0, is_durable=True, preexec_fn=forbid_io_uring)
    assert "forbids io_uring" in rerun.stderr and rerun.step["io"] == "sync"
    night.assert_published(rerun)


def claim_all_done(path):
    path.write_text(path.read_text().replace('"done": false', '"done": true'))


def raise_format(path):
    path.write_text(path.read_text().replace('"format": 1', '"format": 99'))


@pytest.mark.parametrize(
    ("damage", "because"),
    [
        (claim_all_done, "is damaged"),
        (cut_in_half, "is damaged"),
        (raise_format, "is from a later version"),
        (Path.unlink, ""),
    ],
)
def test_work_without_a_sound_checkpoint_is_redone(night, damage, because):
    night.fail()
    damage(night / CHECKPOINT)
    night.assert_published(assert_all_redone(night, because))


def test_a_checkpoint_of_format_1_opens(night):
    shutil.copy(STORED / "checkpoint-1.json", night / CHECKPOINT)
    rerun = night.run(expect=0)
    assert "saved work is redone, because" in rerun.stderr
    assert "its checkpoint" not in rerun.stderr
    night.assert_published(rerun)


def test_fresh_discards_saved_work(night):
    night.fail()
    rerun = night.run("--fresh", "--partitions", 5, expect=0)
    assert rerun.states == ["done"] * 5
    night.assert_published(rerun)


def test_work_that_does_not_balance_is_not_kept(night):
    night.step["checks"].append("POSTED = 0")
    night.run("--partitions", 8, expect=8)
    assert night.hidden() == []


def mutate(night, rng):
    is_master = rng.random() < 0.5
    records = night.masters if is_master else night.transactions
    index, key, cents = rng.randrange(len(records)), rng.randrange(1, 830), rng.randrange(-999, 999)
    action = rng.choice(["change", "insert", "remove", "move"])
    if action == "change":
        records[index] = records[index]._replace(cents=cents)
    if action in ("remove", "move"):
        del records[index : index + (rng.choice([1, 1, 15]) if action == "remove" else 1)]
    if action in ("insert", "move") and not (is_master and any(master.key == key for master in records)):
        records.append(Master(key, cents) if is_master else Transaction(key, cents, rng.choice("CADX")))
    records.sort(key=lambda record: record.key)
    night.write()


@pytest.mark.parametrize("seed", range(25))
def test_any_changes_between_failures_give_the_bytes_of_a_clean_run(night, seed):
    rng = random.Random(seed)
    for _ in range(20):
        night.transactions.append(
            Transaction(5 * rng.randrange(170), rng.randrange(999), rng.choice("CCADX"))
        )
    mutate(night, rng)
    night.transactions.sort(key=lambda record: record.key)
    night.write()
    partitions = rng.choice([1, 3, 8, 30])
    for is_last in (False, False, False, False, True):
        night.step["checkpoint-every"] = rng.choice([1, 7, 1000])
        if rng.random() < 0.5:
            del night.step["checkpoint-every"]
        held = [rng.choice(night.masters).key] if rng.random() < 0.3 else []
        options = [
            "--partitions",
            partitions,
            "--threads",
            rng.randint(1, 3),
            *(f"--hold-key={k}" for k in held),
        ]
        options += ["--block-size", rng.choice([1, 700, 100_000])]
        if is_last:
            code = 4 if held or post(night.masters, night.transactions).rejects else 0
            night.assert_published(night.run(*options, expect=code), held)
            break
        failure = rng.choice([f"partition={rng.randint(1, partitions)}", f"record={rng.randint(1, 90)}"])
        night.run(*options, "--simulate-failure", failure, expect=12)
        for _ in range(rng.randrange(3)):
            mutate(night, rng)


@pytest.mark.parametrize("how", ["written", "replaced"])
def test_an_input_changed_during_a_run_fails_it(night, how):
    night.fail()
    # The run opens its inputs, notes the count of partitions, and then waits for its work file.
    with (night / WORK).open() as work:
        fcntl.flock(work, fcntl.LOCK_EX)
        with night.start("--partitions", 2) as process:
            assert "keeping the 8 partitions" in process.stderr.readline()
            if how == "replaced":
                (night / "trans.dat").unlink()
            night.change(night.transactions, 55, cents=4242)
            fcntl.flock(work, fcntl.LOCK_UN)
            assert 'input "trans.dat" changed while it was being read' in process.stderr.read()
            assert process.wait() == 12
    assert not (night / "new.dat").exists()
    night.assert_published(night.run(expect=0))


# The diagnosis


def test_diagnosis_of_a_corrupt_master(night):
    night.change(night.masters, 27, cents=CORRUPT)
    night.step["checkpoint-every"] = 5
    del night.step["checks"]
    failed = night.run("--partitions", 8, expect=12)
    line = (night / "job.yaml").read_text().splitlines().index("        ADD AMOUNT TO BALANCE POSTED") + 1
    for fact in (
        'Step "post", partition 3 of 8',
        'Record 28 of "master.dat", key 280',
        'field "BALANCE"',
        "X'DEADBEEF00'",
        f"job.yaml:{line}:",
        'last checkpoint is after record 25 of "trans"',
        "this resumes: ",
    ):
        assert fact in " ".join(failed.stderr.split())


@pytest.mark.parametrize(
    "simulation", [["--simulate-failure", "partition=3"], ["--simulate-failure=partition=3"]]
)
def test_the_printed_command_resumes(night, simulation):
    setting = "note=it's $HOME, or; not"
    failed = night.run("--fresh", "--partitions", 8, *simulation, "--set", setting, expect=12)
    command = failed.stderr.split("this resumes: ")[1].strip()
    assert setting in shlex.split(command)
    resumed = subprocess.run(
        command, shell=True, cwd=night.folder, capture_output=True, text=True, check=True
    )
    assert "7 reused" in resumed.stdout
    assert (night / "new.dat").read_bytes() == join(post(night.masters, night.transactions).masters)


def test_diagnosis_of_many_failures_is_short(night):
    night.step["on-master"] = "FAIL 'Not tonight'"
    failed = night.run("--partitions", 8, expect=12)
    assert failed.stderr.count("FAIL: Not tonight") == 5
    assert "3 more failed" in failed.stderr
    assert all(partition["error"] for partition in failed.step["partitions"])


# Two runs, and signals


@pytest.fixture
def long_night(bline, tmp_path):
    return Night(tmp_path, accounts=20_000)


def test_a_second_run_on_the_same_outputs_names_the_first(long_night):
    with long_night.frozen_midway() as first:
        hidden = long_night.hidden()
        for args in ([], ["--state", "other"], ["--fresh"]):
            second = long_night.run(*args, expect=16)
            assert f'run 1 of job "nightly", process {first.pid} on ' in second.stderr
        long_night.name = "another"
        long_night.files["new"]["path"] = "elsewhere.dat"
        assert 'bad.dat"' in long_night.run(expect=16).stderr
        assert long_night.hidden() == hidden
        long_night.files["bad"]["path"] = "elsewhere-bad.dat"
        long_night.run(expect=0)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda n: n.name)
def test_a_signal_stops_the_run_and_keeps_finished_work(long_night, number):
    with long_night.frozen_midway("--partitions", 1) as process:
        process.send_signal(number)
        process.send_signal(signal.SIGCONT)
        _, stderr = process.communicate()
    if number != signal.SIGKILL:
        assert process.returncode == 12
        assert "stopped on request" in stderr
        assert "finished work is saved; this resumes: " in stderr
    assert not (long_night / "new.dat").exists()
    rerun = long_night.run(expect=0)
    assert rerun.step["partitions"][0]["resumed_at"]["record"] > 1
    long_night.assert_published(rerun)
