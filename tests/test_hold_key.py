"""--hold-key: the way past one corrupt master."""

import json

import pytest
from night import CORRUPT, Night, Transaction, join, money, post


@pytest.fixture
def night(bline, tmp_path):
    return Night(tmp_path)


@pytest.mark.parametrize("index", [0, 24, 29, 30, 79])
def test_the_corrupt_master_passes_unchanged_and_only_its_partition_is_redone(night, index):
    key = night.masters[index].key
    night.change(night.masters, index, cents=CORRUPT)
    assert f"key {key}." in night.run("--partitions", 8, expect=12).stderr
    rerun = night.run("--hold-key", key, expect=4)
    assert rerun.states == ["done" if number == index // 10 else "reused" for number in range(8)]
    assert night.assert_published(rerun, held=[key]).rejects == [night.transactions[index]]


def test_a_held_master_is_in_neither_sum(night):
    run = night.run("--hold-key", 250, expect=4)
    expected = night.assert_published(run, held=[250])
    others = sum(master.cents for master in night.masters if master.key != 250)
    assert run.step["files"]["master"]["sums"][0]["sum"] == money(others)
    assert run.step["files"]["new"]["sums"][0]["sum"] == money(others + expected.cents)


def test_holding_is_recorded_and_gives_4_even_without_transactions(bline, night):
    del night.transactions[24]
    night.write()
    run = night.run("--hold-key", 250, "--date", "2027-01-29", expect=4)
    assert run.step["held_keys"] == ["250"]
    assert "Held keys" in run.stdout
    assert json.loads((night / "new.dat.stamp").read_text())["body"]["received"][0]["held_keys"] == ["250"]
    history = json.loads(bline("history", "--json", "--state", night / "state").stdout)
    assert history["runs"][0]["report"]["steps"][0]["held_keys"] == ["250"]


def test_on_master_does_not_see_a_held_master(night):
    night.step["on-master"] = "MOVE 'Y' TO FLAG"
    night.run("--hold-key", 250, expect=4)
    masters = post(night.masters, night.transactions, held=[250]).masters
    flagged = [master if master.key == 250 else master._replace(flag="Y") for master in masters]
    assert (night / "new.dat").read_bytes() == join(flagged)


@pytest.mark.parametrize("block_size", [1, 600, "1M"])
def test_several_keys_with_every_kind_of_transaction(night, block_size):
    night.transactions[24:25] = [Transaction(250, cents, "CDAX"[cents % 4]) for cents in range(200)]
    night.transactions.append(Transaction(245, 1, "A"))
    night.transactions.sort(key=lambda record: record.key)
    night.write()
    keys = [f"--hold-key={key}" for key in ("260", "000250", "10", "250")]
    run = night.run(*keys, "--block-size", block_size, "--threads", 2, expect=4)
    assert run.step["held_keys"] == ["260", "000250", "10"]
    night.assert_published(run, held=[10, 250, 260])


@pytest.mark.parametrize(("before", "after"), [([], [550]), ([550], []), ([550], [560])])
def test_saved_work_is_redone_where_the_held_keys_change(night, before, after):
    night.fail(*(f"--hold-key={key}" for key in before))
    rerun = night.run(*(f"--hold-key={key}" for key in after), expect=4 if after else 0)
    assert "partition 6 is redone, because the held keys in it changed" in rerun.stderr
    night.assert_published(rerun, held=after)


def test_held_transactions_do_not_count_against_the_reject_limit(night):
    night.step["reject-limit"] = {"all": 0, "per-code": 0}
    night.assert_published(night.run("--hold-key", 250, expect=4), held=[250])


def test_held_transactions_need_a_place(night):
    del night.step["update"]["rejects"]
    assert "no place for them" in night.run("--hold-key", 250, expect=12).stderr
    assert not (night / "new.dat").exists()


@pytest.mark.parametrize("key", ["255", "9999999", "abc", ""])
def test_a_key_without_a_master_is_refused(night, key):
    before = night.snapshot()
    assert "has no master with the key" in night.run("--hold-key", key, expect=16).stderr
    assert night.snapshot() == before


def test_among_several_steps_a_key_is_held_where_it_has_a_master(night):
    night.transactions.append(Transaction(900, 5, "A"))
    night.write()
    night.files["last"] = {"path": "last.dat", "like": "master"}
    night.steps.append({"name": "close", "update": {"master": "new", "output": "last"}})
    run = night.run("--hold-key", 900, expect=4)
    assert '"master.dat" has no master with the key 900' in run.stderr
    assert [step["held_keys"] for step in run.report["steps"]] == [[], ["900"]]


@pytest.mark.parametrize(("flag", "shown"), [("C", "250/C"), ("/", "250//"), ("\0", "250/X'00'")])
def test_a_key_is_written_as_the_diagnosis_shows_it(night, flag, shown):
    night.files["master"]["key"] = ["ACCT", "FLAG"]
    night.steps = [
        {"name": "fee", "update": {"master": "master", "output": "new"}, "on-master": "ADD 1 TO BALANCE"}
    ]
    night.change(night.masters, 24, cents=CORRUPT, flag=flag)
    assert f"key {shown}." in night.run(expect=12).stderr
    night.run("--hold-key", shown, expect=4)
    expected = [m if m.key == 250 else m._replace(cents=m.cents + 100) for m in night.masters]
    assert (night / "new.dat").read_bytes() == join(expected)
