"""The balanced line gives the right answers."""

import subprocess

import pytest
from conftest import EXECUTABLE
from record_model import Number, Text
from rule_bench import File, run_update
from update_model import ACCOUNT, Update
from update_site import CUTS, Site

PLAIN = Update()
account, posting = PLAIN.account, PLAIN.posting


def balances(site):
    """The new master's first key fields and balances."""
    layout = site.update.master
    records = layout.split(site.output("new-master.dat"))
    return [(layout.get(record, layout.key[0].name), layout.get(record, "BALANCE")) for record in records]


def codes(site):
    return [row["code"] for row in site.reasons()]


@pytest.mark.parametrize("encoding", ["ascii", "cp037"])
def test_the_textbook_example(tmp_path, encoding):
    update = Update(encoding=encoding)
    masters = [("1001", 5000_00), ("1003", 2500_00), ("1005", 10000_00), ("1007", 750_00)]
    postings = [
        ("1001", "C", 500_00),
        ("1002", "A", 1000_00),
        ("1003", "D"),
        ("1005", "C", -200_00),
        ("1006", "C", 100_00),
    ]
    site = Site(
        tmp_path, update, [update.account(*m) for m in masters], [update.posting(*p) for p in postings]
    )
    site.verify_however_cut()
    wanted = [("1001", 5500_00), ("1002", 1000_00), ("1005", 9800_00), ("1007", 750_00)]
    assert balances(site) == [(key.encode(encoding), balance) for key, balance in wanted]
    assert site.reasons() == [
        {"record": "5", "key": "1006", "code": "NO-MASTER", "reason": "no matching master", "file": "trans1"}
    ]


@pytest.mark.parametrize(
    ("exists", "actions", "balance", "rejects"),
    [
        (False, "AC", 11, []),
        (True, "DA", 10, []),
        (False, "ACDAC", 11000, []),
        (False, "AD", None, []),
        (True, "DCD", None, ["NO-MASTER", "NO-MASTER"]),
        (False, "CAA", 10, ["NO-MASTER", "DUPLICATE"]),
        (True, "AXC", 105, ["DUPLICATE", "ACTION"]),
    ],
)
def test_each_transaction_sees_the_earlier_ones_of_its_key(tmp_path, exists, actions, balance, rejects):
    postings = [posting("0001", action, 10**place) for place, action in enumerate(actions)]
    site = Site(tmp_path, PLAIN, [account("0001", 5, SPARE="old")] * exists, postings)
    site.verify_however_cut()
    assert balances(site) == ([] if balance is None else [(b"0001", balance)])
    assert codes(site) == rejects


@pytest.mark.parametrize("action", ["A", "C"])
def test_no_key_is_special(tmp_path, action):
    keys = [b"\0" * 4, b"    ", b"9999", b"\xff" * 4]
    masters = [account(key) for key in keys if action == "C"]
    site = Site(tmp_path, PLAIN, masters, [posting(key, action, 7) for key in keys])
    site.verify_however_cut()
    assert balances(site) == [(key, 7) for key in keys]


@pytest.mark.parametrize("usage", ["zoned", "packed"])
def test_low_and_high_values_in_a_numeric_key_are_its_extremes(tmp_path, usage):
    key = Number("ACCOUNT", 5, usage)
    update = Update([key])
    keys = [b"\0" * key.size, -99999, 0, 99999, b"\xff" * key.size]
    postings = [update.posting(value, action, 7) for value in keys for action in "AC"]
    site = Site(tmp_path, update, [], postings)
    for options in CUTS:
        assert site.run(*options).returncode == 0
        assert site.output("new-master.dat") == b"".join(update.account(value, 14) for value in keys)


def test_1500_rejects_in_a_million_are_within_one_percent(tmp_path):
    keys = [f"{number:04}" for number in range(500)]
    postings = [posting(key, "C", 1) * 1997 + posting(key, "X") * 3 for key in keys]
    site = Site(tmp_path, PLAIN, [account(key) for key in keys], postings)
    site.step["reject-limit"] = "1%"
    result = site.run()
    assert result.returncode == 4
    assert result.step["files"]["trans1"]["records"] == 1_000_000
    assert result.step["rejects"]["count"] == 1500
    assert balances(site) == [(key.encode(), 1997) for key in keys]


@pytest.mark.parametrize("limit", ["2", "2%"])
def test_the_reject_limit_is_the_last_count_allowed(tmp_path, limit):
    good, bad = posting("0001", "C"), posting("0001", "X")
    site = Site(tmp_path, PLAIN, [account("0001")], [good] * 98 + [bad] * 2)
    site.step["reject-limit"] = limit
    site.verify()
    site.supply("trans1", [good] * 97 + [bad] * 3)
    assert f"over the limit of {limit}" in site.fail(12).stderr


@pytest.mark.parametrize(("masters", "postings"), [(0, 0), (0, 1), (1, 0)])
def test_empty_files_are_ordinary(tmp_path, masters, postings):
    site = Site(tmp_path, PLAIN, [account("0001")] * masters, [posting("0002", "A")] * postings, [])
    site.leave_old_outputs()
    site.verify_however_cut()
    assert site.output("rejects.dat.csv") == b"record,key,code,reason,file\n"


KEYS_IN_ORDER = {
    "text then number": ([Text("REGION", 2), Number("ID", 3)], [("A", -5), ("A", 3), ("AA", -9), ("B", 0)]),
    "text past one word": ([Text("ID", 17)], ["A" * 7 + "0", "A" * 8 + "0", "A" * 16 + "0", "A" * 17]),
    "descending text": ([Text("ID", 3, descending=True)], ["ZZ", "B", "AB", "A"]),
    "descending, then ascending": (
        [Number("YEAR", 4, "zoned", descending=True), Text("ID", 1)],
        [(2027, "A"), (2027, "B"), (1999, "A"), (-1, "A")],
    ),
    "packed": ([Number("ID", 5)], [-100, -1, 0, 10]),
    "zoned": ([Number("ID", 5, "zoned")], [-100, -1, 9, 10]),
    "binary": ([Number("ID", 9, "binary")], [-256, -1, 255, 256]),
    "wider than 64 bits": ([Number("ID", 31)], [-(2**64), -1, 2**63, 2**64]),
}


@pytest.mark.parametrize(("key", "values"), KEYS_IN_ORDER.values(), ids=KEYS_IN_ORDER)
def test_kinds_of_key(tmp_path, key, values):
    update = Update(key)
    masters = [update.account(value, 1) for value in values[::2]]
    postings = [update.posting(value, action, 2) for value, action in zip(values, "CACA", strict=True)]
    site = Site(tmp_path, update, masters, postings)
    site.verify_however_cut()
    assert site.output("new-master.dat") == b"".join(map(update.account, values, [3, 2, 3, 2]))


def test_numeric_keys_match_by_value_whatever_their_usage(tmp_path):
    update = Update([Number("ID", 5, "packed")], [Number("ID", 20, "zoned")])
    postings = [update.posting(-3, "C", 1), update.posting(4, "A", 2)]
    site = Site(tmp_path, update, [update.account(-3, 10)], postings)
    site.verify_however_cut()
    assert balances(site) == [(-3, 11), (4, 2)]


def test_a_key_too_large_for_the_master_cannot_be_inserted(tmp_path):
    update = Update([Number("ID", 3)], [Number("ID", 5)])
    site = Site(tmp_path, update, [], [update.posting(999, "A"), update.posting(1001, "A")])
    assert site.run().returncode == 4
    assert balances(site) == [(999, 0)]
    assert codes(site) == ["SIZE"]


def test_a_longer_transaction_key_matches_on_its_leading_fields(tmp_path):
    update = Update(transaction_key=[ACCOUNT, Number("POSTED-ON", 8), Text("POSTED-AT", 4)])
    postings = [
        update.posting(("0001", 20270104, "2300"), "C", 1),
        update.posting(("0001", 20270105, "0100"), "C", 10),
        update.posting(("0002", 20270101, "0900"), "A", 100),
        update.posting(("0002", 20270101, "0901"), "C", 1000),
    ]
    site = Site(tmp_path, update, [update.account("0001")], postings)
    site.verify_however_cut()
    assert balances(site) == [(b"0001", 11), (b"0002", 1100)]


def remarks(site):
    layout = site.update.transaction
    return [
        layout.get(record, "REMARK").decode().strip() for record in layout.split(site.output("journal.dat"))
    ]


def test_ties_between_transaction_files_go_in_file_order(tmp_path):
    files = [
        [posting(key, "C", 1, f"{key} {name}{copy}") for key in ("0001", "0002") for copy in (1, 2)]
        for name in "abcde"
    ]
    site = Site(tmp_path, PLAIN, [account("0001"), account("0002")], *files)
    site.verify_however_cut()
    assert remarks(site) == [
        f"000{key} {name}{copy}" for key in (1, 2) for name in "abcde" for copy in (1, 2)
    ]


def test_transaction_files_merge_by_their_whole_key(tmp_path):
    update = Update(transaction_key=[ACCOUNT, Number("POSTED-ON", 2)])
    days = {"a": [2, 3], "b": [1, 3, 4]}
    files = [[update.posting(("0001", day), "C", 1, f"{day}{name}") for day in days[name]] for name in days]
    site = Site(tmp_path, update, [update.account("0001")], *files)
    site.verify_however_cut()
    assert remarks(site) == ["1b", "2a", "3a", "3b", "4b"]


def test_ebcdic_keys_put_small_letters_before_capitals_and_digits(tmp_path):
    update = Update(balance=Number("BALANCE", 5, "zoned", scale=2), encoding="cp037")
    site = Site(tmp_path, update, [update.account("A")], [update.posting(key, "A", -123) for key in "a1"])
    site.verify_however_cut()
    records = update.master.split(site.output("new-master.dat"))
    assert [record[:9].hex() for record in records] == [
        "81404040f0f0f1f2d3",
        "c1404040f0f0f0f0c0",
        "f1404040f0f0f1f2d3",
    ]


@pytest.mark.parametrize("files", [1, 3])
@pytest.mark.parametrize("hot", ["0000", "0001", "0002", "0003", "0004"])
def test_a_hot_key_spans_many_blocks(tmp_path, hot, files):
    update = Update(charges_fees=True)
    hot_postings = [update.posting(hot, "CCACXCDCA"[n % 9], n, str(n)) for n in range(500)]
    postings = sorted([update.posting("0002", "C", 1), *hot_postings], key=update.transaction.rank)
    masters = [update.account(key, 700) for key in ("0001", "0003")]
    site = Site(tmp_path, update, masters, *(postings[file::files] for file in range(files)))
    site.verify_however_cut()


def test_a_hot_key_writes_more_than_a_worker_holds(tmp_path):
    applied, rejected = posting("0002", "C", 1), posting("0002", "X")
    masters = [account(key) for key in ("0001", "0002", "0003")]
    site = Site(tmp_path, PLAIN, masters, [(applied + rejected) * 100_000, posting("0003", "D")])
    assert site.run("--threads=2").returncode == 4
    assert balances(site) == [(b"0001", 0), (b"0002", 100_000)]
    assert site.update.transaction.split(site.output("rejects.dat")) == [rejected] * 100_000
    numbers = [int(line.split(b",")[0]) for line in site.output("rejects.dat.csv").splitlines()[1:]]
    assert numbers == list(range(2, 200_001, 2))


def test_on_master_follows_the_transactions_of_each_master_that_is_left(tmp_path):
    update = Update(charges_fees=True)
    postings = [
        posting("0001", "C", 630),
        posting("0002", "A", 140),
        posting("0003", "D"),
        posting("0004", "C"),
    ]
    site = Site(tmp_path, update, [account(key, 70) for key in ("0001", "0003", "0005")], postings)
    site.verify_however_cut()
    assert balances(site) == [(b"0001", 600), (b"0002", 120), (b"0005", 60)]


@pytest.mark.parametrize("encoding", ["ascii", "cp037"])
def test_bytes_that_no_rule_changes_stay_as_they_were(tmp_path, encoding):
    update = Update(encoding=encoding, spare_bytes=256)
    others = {"POSTINGS": b"\xde\xad\xbe\xef", "SPARE": bytes(range(256))}
    # A rule would store these balances with the sign C.
    unusual = {"0002": "000000012f", "0003": "000000000d", "0004": "000000012f"}
    untouched = [update.account(key, bytes.fromhex(stored), **others) for key, stored in unusual.items()]
    postings = [update.posting("0001", "C", 1), update.posting("0002", "X"), update.posting("0003", "A")]
    site = Site(tmp_path, update, [update.account("0001", 1, **others), *untouched], postings)
    for options in CUTS:
        assert site.run(*options).returncode == 4
        assert site.output("new-master.dat") == b"".join([update.account("0001", 2, **others), *untouched])


def test_rejects_are_kept_byte_for_byte_and_can_be_fed_again(tmp_path):
    early = [posting("0002", "C", 5, bytes(range(12))), posting("0002", "C", 6, b"\xff\r\n\x1a")]
    site = Site(tmp_path, PLAIN, [], early)
    site.verify()
    assert site.output("rejects.dat") == b"".join(early)
    site.supply("master", [account("0002")])
    site.supply("trans1", PLAIN.transaction.split(site.output("rejects.dat")))
    site.verify()
    assert balances(site) == [(b"0002", 11)]


CELLS = {
    "=1+1": "'=1+1",
    "+1": "'+1",
    "-1+1": "'-1+1",
    "@A1": "'@A1",
    " =1": "' =1",
    '=",1': "'=\",1",
    "-1.5": "-1.5",
    "0042": "'0042",
    "1/2": "'1/2",
    "MAR1": "'MAR1",
    "4200": "4200",
    'a,"b': 'a,"b',
    "a;=1": "a;=1",
}


def test_the_reasons_are_csv_that_a_spreadsheet_will_not_run(tmp_path):
    texts = sorted(CELLS)
    site = Site(tmp_path, PLAIN, [], [posting(text, "X", 0, text) for text in texts])
    site.verify()
    assert [(row["key"], row["reason"]) for row in site.reasons()] == [(CELLS[text],) * 2 for text in texts]


def test_a_key_with_a_line_end_stays_on_its_line_of_the_reasons(tmp_path):
    site = Site(tmp_path, PLAIN, [], [posting("a\n=1", "C")])
    site.verify()
    assert [row["key"] for row in site.reasons()] == ["X'610A3D31'"]


def test_the_first_reject_fails_a_step_that_has_no_place_for_it(tmp_path):
    site = Site(tmp_path, PLAIN, [account("0001")], [posting("0001", "C"), posting("0002", "C")])
    site.forbid_rejects()
    message = site.fail(12).stderr
    for part in ("no matching master", "Record 2 of", "trans1.dat", "key 0002", '"rejects" file'):
        assert part in message


def test_long_masters_inserted_by_short_transactions_take_little_memory(bline, tmp_path):
    """All at once, these would take 160 MB."""
    master = File("05 K PIC 9(6). 05 FILLER PIC X(15994).", [], "K")
    trans = File("05 K PIC 9(6).", [f"{key:06}" for key in range(5000)], "K")
    options = ("--threads", 1, "--block-size", "768K")
    outcome = run_update(tmp_path, master, trans, on_transaction="INSERT MASTER", options=options)
    assert outcome.step["files"]["new"]["records"] == 5000
    command = ["time", "-f", "%M", EXECUTABLE, "run", "job.yaml", "--no-sync", *map(str, options)]
    peak = subprocess.run(command, cwd=outcome.folder, capture_output=True, text=True, check=True).stderr
    assert int(peak.split()[-1]) < 64_000
