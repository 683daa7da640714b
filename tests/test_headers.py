"""Headers and trailers are verified on input and written on output."""

import pytest
from night import CORRUPT, LENGTH, Night, Transaction, join, post

DATE = "2027-01-29"
HEADER = """\
       01 HEAD-REC.
          05 TAG PIC X(3).
          05 DAY-OF PIC X(10).
          05 ORIGIN PIC X(4).
          05 FEE PIC 9V99.
          05 ANNOUNCED PIC 9(6).
"""
TRAILER = """\
       01 TAIL-REC.
          05 TAG PIC X(3).
          05 RECORD-COUNT PIC 9(6).
          05 NET PIC S9(11)V99 SIGN LEADING SEPARATE.
          05 KEY-HASH PIC 9(4).
"""


def header(records, date=DATE, origin="BANK", fee="000", count=None):
    return f"HDR{date:10}{origin}{fee}{len(records) if count is None else count:06}".encode().ljust(LENGTH)


def trailer(records, count=None, cents=None, key_hash=None):
    count = len(records) if count is None else count
    cents = sum(record.cents for record in records) if cents is None else cents
    key_hash = sum(record.key for record in records) % 10**4 if key_hash is None else key_hash
    return f"TRL{count:06}{cents:+014}{key_hash:04}".encode().ljust(LENGTH)


def framed(records, **fields):
    return header(records, **fields) + join(records) + trailer(records)


def ends(amount):
    values = {"TAG": "HDR", "ORIGIN": "BANK"}
    return {
        "header": {"layout": "head.cpy", "values": values, "date": "DAY-OF", "count": "ANNOUNCED"},
        "trailer": {
            "layout": "tail.cpy",
            "values": {"TAG": "TRL"},
            "count": "RECORD-COUNT",
            "totals": {"NET": amount},
            "hashes": {"KEY-HASH": "ACCT"},
        },
    }


class Framed(Night):
    def __init__(self, folder, accounts=80):
        super().__init__(folder, accounts)
        (self / "head.cpy").write_text(HEADER)
        (self / "tail.cpy").write_text(TRAILER)
        self.files["master"] |= ends("BALANCE")
        self.files["trans"] |= ends("AMOUNT")

    def write(self):
        (self / "master.dat").write_bytes(framed(self.masters))
        (self / "trans.dat").write_bytes(framed(self.transactions))

    def deliver(self, head=None, tail=None, name="trans.dat"):
        records = self.transactions if name == "trans.dat" else self.masters
        head, tail = header(records) if head is None else head, trailer(records) if tail is None else tail
        (self / name).write_bytes(head + join(records) + tail)

    def assert_framed(self):
        expected = post(self.masters, self.transactions, first_number=2)
        assert (self / "new.dat").read_bytes() == framed(expected.masters)
        assert (self / "bad.dat").read_bytes() == framed(expected.rejects)
        assert (self / "bad.dat.csv").read_text() == expected.reasons

    def imbalance(self, *args):
        before = self.snapshot()
        run = self.run("--date", DATE, *args, expect=8)
        assert self.snapshot() == before
        return " ".join(run.stderr.split())


@pytest.fixture
def night(bline, tmp_path):
    return Framed(tmp_path)


@pytest.mark.parametrize("options", ["--partitions 1", "--partitions 8 --threads 3", "--partitions 200"])
def test_outputs_get_their_own_counts_totals_and_hashes(night, options):
    night.transactions[5:8] = [
        Transaction(60, 0, "D"),
        Transaction(65, -99999999, "A"),
        Transaction(70, 0, "D"),
    ]
    night.reject([0, 40, 79])
    night.run("--date", DATE, *options.split(), expect=4)
    night.assert_framed()


@pytest.mark.parametrize("partition", [1, 3, 8])
def test_they_are_the_same_after_a_restart(night, partition):
    night.reject([0, 40, 79])
    night.fail("--date", DATE, partition=partition, is_durable=True)
    assert night.run("--date", DATE, expect=4, is_durable=True).states.count("reused") == 7
    night.assert_framed()


def test_files_with_only_a_header_and_a_trailer(night):
    night.masters, night.transactions = [], []
    night.write()
    night.run("--date", DATE, expect=0)
    night.assert_framed()


def test_a_count_of_50000_over_49998_records(bline, tmp_path):
    night = Framed(tmp_path, accounts=1)
    night.transactions *= 49_998
    for end, frame in (("header", header), ("trailer", trailer)):
        night.deliver(**{"head" if end == "header" else "tail": frame(night.transactions, count=50_000)})
        message = night.imbalance()
        assert f'the {end} of file "trans" is out of balance' in message
        assert "says 50000, but the count of records is 49998" in message


@pytest.mark.parametrize("partitions", [1, 8])
@pytest.mark.parametrize(
    ("name", "field", "figures"),
    [
        ("trans.dat", {"cents": 3241}, "says 32.41, but the total of AMOUNT is 32.40"),
        ("trans.dat", {"cents": -3240}, "says -32.40, but the total of AMOUNT is 32.40"),
        ("trans.dat", {"key_hash": 2401}, "says 2401, but the hash total of ACCT is 2400"),
        ("master.dat", {"cents": 0}, "says 0.00, but the total of BALANCE is 32400.00"),
    ],
)
def test_a_wrong_total_or_hash(night, partitions, name, field, figures):
    night.deliver(
        tail=trailer(night.transactions if name == "trans.dat" else night.masters, **field), name=name
    )
    assert figures in night.imbalance("--partitions", partitions)


def test_a_trailer_changed_after_a_failure_is_verified_against_the_saved_work(night):
    night.fail("--date", DATE)
    night.deliver(tail=trailer(night.transactions, cents=1))
    assert "says 0.01" in night.imbalance()


def test_a_header_for_another_date(night):
    night.deliver(head=header(night.transactions, date="2027-01-28"))
    assert "says 2027-01-28, but the business date is 2027-01-29" in night.imbalance()


def test_an_old_master_may_be_older_than_the_date_but_not_newer(night):
    night.deliver(head=header(night.masters, date="2027-01-30"), name="master.dat")
    assert "says 2027-01-30, but the business date is 2027-01-29" in night.imbalance()
    night.deliver(head=header(night.masters, date="2026-12-31"), name="master.dat")
    night.run("--date", DATE, expect=0)
    assert (night / "new.dat").read_bytes()[:LENGTH] == header(night.masters)


def test_a_header_from_another_source(night):
    night.deliver(head=header(night.transactions, origin="SHOP"))
    assert "says SHOP, but the job's value is BANK" in night.imbalance()


def test_a_dated_header_needs_a_date(night):
    assert "needs --date" in night.run(expect=16).stderr


@pytest.mark.parametrize(("argument", "end"), [("head", "header"), ("tail", "trailer")])
def test_a_missing_end(night, argument, end):
    night.deliver(**{argument: b""})
    assert f'the {end} of file "trans" is missing' in night.imbalance()


@pytest.mark.parametrize(("data", "end"), [(b"", "header"), (header([]), "trailer")], ids=["empty", "header"])
def test_a_file_too_short_for_its_ends(night, data, end):
    (night / "trans.dat").write_bytes(data)
    assert f'file "trans" has no {end}' in night.imbalance()


def test_a_count_that_includes_the_ends(night):
    for name in ("master", "trans"):
        night.files[name]["trailer"]["count-all"] = night.files[name]["trailer"].pop("count")
        records = night.masters if name == "master" else night.transactions
        night.deliver(tail=trailer(records, count=82), name=f"{name}.dat")
    night.run("--date", DATE, expect=0)
    assert (night / "bad.dat").read_bytes() == header([]) + trailer([], count=2)


@pytest.mark.parametrize(
    ("pattern", "text"), [("YYMMDD", "281231"), ("DD.MM.YYYY", "31.12.2028"), ("YYYYDDD", "2028366")]
)
def test_date_formats(night, pattern, text):
    for name, records in (("master", night.masters), ("trans", night.transactions)):
        night.files[name]["header"]["date-format"] = pattern
        night.deliver(head=header(records, date=text), name=f"{name}.dat")
    night.run("--date", "2028-12-31", expect=0)
    assert (night / "new.dat").read_bytes()[:LENGTH] == header(night.masters, date=text)


def test_rules_read_header_fields_and_a_changed_one_voids_saved_work(night):
    night.step["on-transaction"] += "SUBTRACT FEE OF TRANS-HEADER FROM BALANCE POSTED"
    night.fail("--date", DATE)
    night.deliver(head=header(night.transactions, fee="125"))
    assert "because a header changed" in night.run("--date", DATE, expect=0).stderr
    charged = [record._replace(cents=record.cents - 125) for record in night.transactions]
    assert (night / "new.dat").read_bytes() == framed(post(night.masters, charged).masters)


def test_other_fields_are_carried_from_the_input(night):
    night.deliver(head=header(night.masters, fee="777"), name="master.dat")
    night.run("--date", DATE, expect=0)
    assert (night / "new.dat").read_bytes()[:LENGTH] == header(night.masters, fee="777")


def test_an_output_may_have_ends_that_its_input_lacks(night):
    night.files["new"] |= ends("BALANCE")
    del night.files["master"]["header"], night.files["master"]["trailer"]
    (night / "master.dat").write_bytes(join(night.masters))
    night.run("--date", DATE, expect=0)
    night.assert_framed()


def test_a_control_total_never_wraps(night):
    (night / "small.cpy").write_text(TRAILER.replace("S9(11)", "S9(4)"))
    night.files["new"]["trailer"] = ends("BALANCE")["trailer"] | {"layout": "small.cpy"}
    assert '"32432.40" does not fit field "NET"' in night.run("--date", DATE, expect=12).stderr
    assert not (night / "new.dat").exists()


def test_rejects_can_be_fed_again(night):
    night.transactions.append(Transaction(900, 5))
    night.write()
    night.run("--date", DATE, expect=4)
    (night / "bad.dat").rename(night / "trans.dat")
    assert night.run("--date", DATE, expect=4).step["files"]["trans"]["records"] == 1


def test_the_ends_of_a_lookup_are_verified(night):
    night.files["rates"] = {"path": "rates.dat", "like": "trans"}
    night.step["lookups"] = ["rates"]
    night.step["on-transaction"] = "CONTINUE"
    rates = [Transaction(1, 100), Transaction(2, 200)]
    (night / "rates.dat").write_bytes(framed(rates))
    night.run("--date", DATE, expect=0)
    (night / "rates.dat").write_bytes(header(rates) + join(rates) + trailer(rates, cents=301))
    assert 'the trailer of file "rates" is out of balance' in night.imbalance()


def test_a_new_header_does_not_disguise_posted_transactions(night):
    # The master's header has the date of its last posting, so only the output names the field.
    night.files["new"] |= ends("BALANCE") | {"path": "master.dat"}
    del night.files["master"]["header"]["date"]
    night.run("--date", DATE, expect=0)
    night.deliver(head=header(night.transactions, date="2027-01-30"))
    assert "already been posted" in night.run("--date", "2027-01-30", expect=16).stderr
    night.run("--date", "2027-01-30", "--again", expect=0)
    masters = post(night.masters, night.transactions * 2).masters
    assert (night / "master.dat").read_bytes() == framed(masters, date="2027-01-30")


@pytest.mark.parametrize("is_corrupt", [False, True])
def test_a_held_master_stays_in_the_trailer(night, is_corrupt):
    """The hash of the balances is 0000 on input, and the day takes it back across that point."""
    night.files["master"]["trailer"]["hashes"] = {"KEY-HASH": "BALANCE"}
    night.files["trans"]["trailer"]["layout"] = "plain.cpy"
    (night / "plain.cpy").write_text(TRAILER)
    (night / "tail.cpy").write_text(TRAILER.replace("9(4)", "99V99"))
    night.change(night.transactions, 0, cents=-5000)
    tail = trailer(night.masters, key_hash=0)
    posted = post(night.masters, night.transactions, held=[250]).masters
    new_tail = trailer(posted, key_hash=sum(master.cents for master in posted) % 10**4)
    if is_corrupt:
        night.masters[24] = posted[24] = posted[24]._replace(cents=CORRUPT)
    night.deliver(tail=tail, name="master.dat")
    night.run("--date", DATE, "--hold-key", 250, expect=4)
    assert (night / "new.dat").read_bytes() == header(posted) + join(posted) + new_tail


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "nothing tells the header from another record"),
        ({"count": "ANOUNCED"}, "ANNOUNCED"),
        ({"values": {"TAG": "HEAD"}}, '"HEAD" does not fit field "TAG"'),
        ({"date": "ORIGIN"}, "date-format"),
        ({"date": "DAY-OF", "date-format": "YYYY-MM"}, "is not a date format"),
        ({"count": "ANNOUNCED", "date-format": "YYMMDD"}, '"date-format" needs "date"'),
        ({"count": "ANNOUNCED", "hashes": {"ANNOUNCED": "ACCT"}}, "already has a purpose"),
        ({"totals": {"ANNOUNCED": "AMOUNT"}}, "fewer decimal places"),
        ({"totals": "FEE"}, "FIELD-TO-SUM"),
    ],
)
def test_mistakes_in_the_job(night, settings, message):
    night.files["trans"]["header"] = {"layout": "head.cpy", **settings}
    run = night.run("--date", DATE, expect=16)
    assert message in run.stderr
    assert run.report["error"]["place"]["line"] == 5
