"""Days that span several steps and masters: no day's extract is lost, or posted as another day's."""

import shutil

import pytest
from night import Night, Transaction, join, post

MONDAY, TUESDAY, WEDNESDAY = "2027-01-25", "2027-01-26", "2027-01-27"


class Books(Night):
    """Posts in place and writes an extract, which a second step posts in place to the general ledger."""

    def __init__(self, folder):
        super().__init__(folder, accounts=4, in_place=True)
        self.files |= {
            "extract": {"path": "x.dat", "like": "trans"},
            "gl": {"path": "gl.dat", "like": "master"},
        }
        self.step |= {
            "outputs": ["extract"],
            "on-transaction": "ADD AMOUNT OF TRANS TO BALANCE POSTED WRITE EXTRACT FROM TRANS",
        }
        update = {"master": "gl", "transactions": "extract", "output": "gl"}
        self.steps.append({"name": "book", "update": update, "on-transaction": "ADD AMOUNT TO BALANCE"})
        shutil.copy(self / "master.dat", self / "gl.dat")

    def day(self, cents):
        return [Transaction(master.key, cents) for master in self.masters]

    def run_day(self, date, cents, *args, expect=0):
        (self / "trans.dat").write_bytes(join(self.day(cents)))
        return self.run("--date", date, *args, expect=expect)

    def assert_booked(self, cents):
        assert (self / "gl.dat").read_bytes() == join(post(self.masters, self.day(cents)).masters)

    def fail_to_book(self, date, cents):
        rules, self.steps[1]["on-transaction"] = self.steps[1]["on-transaction"], "FAIL 'No'"
        self.run_day(date, cents, expect=12)
        self.steps[1]["on-transaction"] = rules


@pytest.fixture
def books(bline, tmp_path):
    return Books(tmp_path)


def test_a_later_days_extract_is_not_posted_as_an_earlier_one(books):
    books.run_day(MONDAY, 1)
    backup = (books / "gl.dat").read_bytes()
    books.run_day(TUESDAY, 10)
    tuesday = (books / "x.dat").read_bytes()
    books.run_day(WEDNESDAY, 100)
    (books / "gl.dat").write_bytes(backup)
    assert (
        f'"x.dat" is not what step "post" wrote for {TUESDAY}' in books.run_day(TUESDAY, 10, expect=16).stderr
    )
    books.assert_booked(1)
    (books / "x.dat").write_bytes(tuesday)
    books.run_day(TUESDAY, 10)
    books.assert_booked(11)


def test_a_mended_extract_needs_mended(books):
    books.fail_to_book(MONDAY, 1)
    (books / "x.dat").write_bytes(join(books.day(2)))
    books.run_day(MONDAY, 1, expect=16)
    books.run_day(MONDAY, 1, "--mended")
    books.assert_booked(2)


def test_a_new_day_waits_for_an_unfinished_one(books):
    books.fail_to_book(MONDAY, 1)
    assert f"the run for {MONDAY} is not finished" in books.run_day(TUESDAY, 10, expect=16).stderr
    books.run_day(MONDAY, 1)
    books.run_day(TUESDAY, 10)
    books.assert_booked(11)


def test_an_unfinished_day_can_be_given_up(books):
    books.fail_to_book(MONDAY, 1)
    books.run_day(TUESDAY, 10, "--again")
    books.run_day(WEDNESDAY, 100)
    books.assert_booked(110)


def test_a_skipped_step_shows_its_original_figures(books):
    books.fail_to_book(MONDAY, 25)
    step = books.run_day(MONDAY, 25).report["steps"][0]
    assert (step["already_done"], step["totals"]) == (True, {"POSTED": "1.00"})
    assert (step["counters"]["applied"], step["files"]["extract"]["records"]) == (4, 4)


def test_a_report_of_an_earlier_day_is_not_made_from_a_later_master(books):
    books.steps[1] = {"name": "copy", "update": {"master": "master", "output": "gl"}}
    books.run_day(MONDAY, 1)
    books.run_day(MONDAY, 1)
    books.run_day(TUESDAY, 10)
    assert '"master.dat" is not what step "post" wrote' in books.run_day(MONDAY, 1, expect=16).stderr
