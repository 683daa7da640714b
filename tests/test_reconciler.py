"""Work that does not balance ends with return code 8 and is never published."""

import pytest
from update_model import Update
from update_site import Site

UPDATE = Update(charges_fees=True)
SMALL_BLOCKS = ("--threads=2", "--partitions=3", "--block-size=1000")
WRITTEN = "bytes counted = bytes written to new-master"

# The first balance that each fault breaks.
FAULTS = {
    "skip-block": "input bytes = bytes read, each once",
    "lose-record": "masters in + inserted = masters out + deleted",
    "drop-block": WRITTEN,
    "repeat-block": WRITTEN,
    "alter-block": WRITTEN,
}


def make_site(folder, update):
    masters = [update.account(f"{key:04}", 100 * key) for key in range(120) if key % 10]
    postings = [update.posting(f"{key:04}", "ACCCCDCCXC"[key % 10], key) for key in range(120)]
    return Site(folder, update, masters, postings)


@pytest.fixture
def site(tmp_path):
    site = make_site(tmp_path, UPDATE)
    site.leave_old_outputs()
    return site


def broken(proofs):
    return [proof["text"] for proof in proofs if not proof["holds"]]


@pytest.mark.parametrize(
    ("block", "cut"),
    [(1, ("--partitions=1",)), (3, ("--partitions=3",)), (1, SMALL_BLOCKS), (9, SMALL_BLOCKS)],
    ids=["only", "last", "first", "middle"],
)
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_caught_without_any_check(site, fault, block, cut):
    del site.step["checks"]
    result = site.fail(8, *cut, f"--simulate-failure={fault}={block}")
    assert broken(result.step["balances"])[0] == FAULTS[fault]
    assert FAULTS[fault] in result.stderr
    assert not result.step["published"]
    result = site.verify(*cut)
    assert {partition["state"] for partition in result.step["partitions"]} == {"done"}


@pytest.mark.parametrize("fault", ["skip-block", "lose-record"])
def test_the_partition_at_fault_is_named(site, fault):
    assert "in partition 2." in site.fail(8, "--partitions=3", f"--simulate-failure={fault}=2").stderr


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_in_a_resumed_run_is_caught(site, fault):
    site.fail(12, *SMALL_BLOCKS, "--simulate-failure=partition=2")
    site.fail(8, *SMALL_BLOCKS, f"--simulate-failure={fault}=2")
    site.verify(*SMALL_BLOCKS)


@pytest.mark.parametrize("fault", ["drop-block", "repeat-block", "alter-block"])
def test_a_fault_in_a_large_durable_output_is_caught_and_leaves_nothing(tmp_path, fault):
    site = make_site(tmp_path, Update(spare_bytes=40_000))
    result = site.fail(8, "--io=uring", f"--simulate-failure={fault}=2", durable=True)
    assert WRITTEN in result.stderr
    assert not list(tmp_path.glob("out/*"))


@pytest.mark.parametrize(
    ("block", "right", "wrong"),
    [
        ("on-transaction", "SUBTRACT BALANCE FROM POSTED", ""),
        ("on-transaction", "TO POSTED BALANCE", "TO POSTED"),
        ("on-transaction", "TO POSTED BALANCE", "TO BALANCE"),
        ("on-master", "SUBTRACT FEE FROM BALANCE", "ADD FEE TO BALANCE"),
    ],
)
def test_a_wrong_rule_fails_a_check(site, block, right, wrong):
    rules = site.step[block]
    site.step[block] = rules.replace(right, wrong)
    result = site.fail(8, *SMALL_BLOCKS)
    assert broken(result.step["balances"]) == []
    assert broken(result.step["checks"]) == site.step["checks"]
    site.step[block] = rules
    site.verify(*SMALL_BLOCKS)


def test_one_cent_fails_a_check_and_both_sides_are_shown(tmp_path):
    site = Site(tmp_path, Update(), [UPDATE.account("0001", 1_00), UPDATE.account("0002", 2_00)], [])
    site.step["on-master"] = 'IF ACCOUNT OF MASTER = "0002" ADD 0.01 TO BALANCE END-IF'
    message = site.fail(8).stderr
    for part in ("job.yaml:", site.step["checks"][0], "left side is 3.01", "right side is 3.00"):
        assert part in message


def test_checks_count_records_and_every_check_is_judged(site):
    site.step["checks"] = [
        "COUNT(MASTER) = 108",
        "COUNT(TRANS1) = 121",
        "COUNT(JOURNAL) + COUNT(REJECTS) = COUNT(TRANS1)",
        "SUM(AMOUNT OF TRANS1) = 71.40",
        "COUNT(REJECTS) = 0",
    ]
    assert broken(site.fail(8).step["checks"]) == ["COUNT(TRANS1) = 121", "COUNT(REJECTS) = 0"]
