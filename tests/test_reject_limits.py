"""Reject limits: a count or a percentage, overall and for each code."""

import pytest
from night import Night

SPLITS = ["--partitions 1", "--partitions 7 --threads 3 --block-size 1K"]


@pytest.fixture
def night(bline, tmp_path):
    return Night(tmp_path, accounts=400)


def reject(night, codes):
    """Each letter is a reject with that code. They crowd at the start, where a running share is highest."""
    for kind in set(codes):
        night.reject([index for index, code in enumerate(codes) if code == kind], kind)


@pytest.mark.parametrize(
    ("limit", "codes", "extra", "message"),
    [
        (0, "", "X", "rejects are over the limit of 0"),
        (3, "XYZ", "X", "rejects are over the limit of 3"),
        ("1%", "XXYY", "Z", "rejects are over the limit of 1%"),
        ("0.7 %", "XX", "X", "the limit allows 2"),
        ({"all": "1%", "per-code": 2}, "XXYY", "Z", "rejects are over the limit of 1%"),
        ({"all": "1%", "per-code": 2}, "XXY", "X", "rejects with code X are over the limit of 2"),
        ({"per-code": "0.5%"}, "XXYYZZ", "Z", "rejects with code Z are over the limit of 0.5%"),
        ({"per-code": 1, "codes": {"x": 3}}, "XXXY", "Y", "rejects with code Y are over the limit of 1"),
        ({"per-code": 9, "codes": {"X": 0}}, "YYY", "X", "rejects with code X are over the limit of 0"),
    ],
)
def test_the_limit_itself_passes_and_one_more_fails_however_the_work_is_cut(
    night, limit, codes, extra, message
):
    night.step["reject-limit"] = limit
    reject(night, codes)
    for split in SPLITS:
        night.assert_published(night.run(*split.split(), expect=4 if codes else 0))
    night.reject([399], extra)
    before = night.snapshot()
    for split in SPLITS:
        assert message in night.run("--fresh", *split.split(), expect=12).stderr
    assert night.snapshot() == before


@pytest.mark.parametrize("limit", [None, "100%"])
def test_every_record_may_be_rejected(night, limit):
    if limit:
        night.step["reject-limit"] = limit
    reject(night, "X" * 400)
    night.assert_published(night.run(expect=4))


def test_a_percentage_is_of_all_the_transaction_files(night):
    (night / "more.dat").write_bytes((night / "trans.dat").read_bytes())
    night.files["more"] = {"path": "more.dat", "like": "trans"}
    night.step["update"]["transactions"] = ["trans", "more"]
    night.step["reject-limit"] = "1%"
    reject(night, "X" * 8)
    night.run(expect=4)
    reject(night, "X" * 9)
    assert "9 of 800 records" in night.run(expect=12).stderr


def test_warnings_do_not_count(night):
    night.step["on-transaction"] += "WARN 'ODD' 'Looks odd'"
    night.step["reject-limit"] = {"all": 0, "per-code": 0}
    night.assert_published(night.run(expect=4))


def test_saved_rejects_count_too(night):
    night.step["reject-limit"] = 3
    night.reject([0, 100, 120, 399])
    assert "over the limit" not in night.fail().stderr
    for _ in range(2):
        assert "over the limit of 3" in night.run(expect=12).stderr


@pytest.mark.parametrize("threads", [1, 4])
def test_a_hopeless_run_stops_early_and_resumes_under_a_higher_limit(night, threads):
    night.step["reject-limit"] = "1%"
    reject(night, "X" * 5)
    assert night.run("--partitions", 8, "--threads", threads, expect=12).states == ["done"] + ["pending"] * 7
    night.step["reject-limit"] = "2%"
    rerun = night.run(expect=4)
    assert rerun.states == ["reused"] + ["done"] * 7
    night.assert_published(rerun)


def test_mended_records_no_longer_count(night):
    night.step["reject-limit"] = 2
    night.reject([0, 200, 399])
    night.run("--partitions", 8, expect=12)
    night.reject([200], "C")
    rerun = night.run(expect=4)
    assert rerun.states.count("reused") == 7
    night.assert_published(rerun)


@pytest.mark.parametrize("split", SPLITS)
def test_codes_too_many_to_tell_apart_cannot_be_limited_each(bline, tmp_path, split):
    night = Night(tmp_path, accounts=1001)
    night.step["on-transaction"] = "REJECT ACCT OF TRANS 'Own code'"
    night.step["reject-limit"] = 1001
    night.run(*split.split(), expect=4)
    night.step["reject-limit"] = {"per-code": 5}
    assert "more than 1000 different codes" in night.run(*split.split(), expect=12).stderr


@pytest.mark.parametrize(
    "limit", [-1, 1.5, "101%", "many", "1%%", "%", "1e3", "9" * 30, {"codes": {"X": "some"}}]
)
def test_what_is_not_a_limit(night, limit):
    night.step["reject-limit"] = limit
    assert "is not a reject limit" in night.run(expect=16).stderr
