"""The stamp beside a master: no posting is applied twice, and none is skipped in silence."""

import datetime
import json
import shutil
from pathlib import Path

import pytest
from night import Night, Transaction, crc, join, post

STORED = Path(__file__).parent / "stored"
MONDAY, TUESDAY, WEDNESDAY = "2027-01-25", "2027-01-26", "2027-01-27"
STAMP = "master.dat.stamp"


class Bank(Night):
    """Updates its master in place. `masters` follows what the master must hold."""

    def __init__(self, folder):
        super().__init__(folder, accounts=16, in_place=True)

    def deliver(self, cents, name="trans.dat"):
        """Each day's file has the same size, so that only its content tells it from the others."""
        self.transactions = [Transaction(master.key, cents) for master in self.masters]
        (self / name).write_bytes(join(self.transactions))

    def assert_master(self):
        assert (self / "master.dat").read_bytes() == join(self.masters)

    def posts(self, date, *args, expect=0):
        run = self.run("--date", date, *args, expect=expect)
        self.masters = post(self.masters, self.transactions).masters
        self.assert_master()
        return run

    def leaves_alone(self, *args, expect):
        before = self.snapshot()
        run = self.run(*args, expect=expect)
        assert self.snapshot() == before
        assert self.hidden() == []
        return run

    def skips(self, date, *args, expect=0):
        run = self.leaves_alone("--date", date, *args, expect=expect)
        assert run.step["already_done"]
        return run

    def refuses(self, date, because, *args):
        assert because in " ".join(self.leaves_alone("--date", date, *args, expect=16).stderr.split())

    def restore(self, masters):
        self.masters = masters
        (self / "master.dat").write_bytes(join(masters))

    def stamp(self):
        return json.loads((self / STAMP).read_text())["body"]

    def charge_fees(self, **settings):
        """Makes the job a fee of 1.00, which the model sees as transactions."""
        update = {"master": "master", "output": "new"}
        self.steps = [{"name": "fee", "update": update, "on-master": "SUBTRACT 1 FROM BALANCE", **settings}]
        self.deliver(-100)


@pytest.fixture
def bank(bline, tmp_path):
    return Bank(tmp_path)


def seal(data):
    return f"{crc(data)}/{len(data)}"


def test_an_update_in_place_needs_a_date(bank):
    assert "needs --date" in bank.leaves_alone(expect=16).stderr


@pytest.mark.parametrize("date", ["today", "2027-02-29", "2027-1-5", "2027-01-25x", "25.01.2027", ""])
def test_the_date_must_be_one(bank, date):
    bank.refuses(date, "is not a date")


def test_both_ways_to_write_a_date_are_the_same_day(bank):
    bank.posts("2028-02-29")
    bank.skips("20280229")


def test_the_stamp_lists_each_posting_and_is_tied_to_the_content(bank):
    expected = []
    for cents, date in enumerate([MONDAY, TUESDAY], 1):
        bank.deliver(cents)
        before = seal(join(bank.masters))
        bank.posts(date)
        files = [{"file": "trans", "records": seal(join(bank.transactions))}]
        entry = {"job": "nightly", "step": "post", "date": date, "transactions": files, "before": before}
        expected.append(entry | {"after": seal(join(bank.masters)), "return_code": 0, "held_keys": []})
    assert [{key: entry[key] for key in expected[0]} for entry in bank.stamp()["received"]] == expected


@pytest.mark.parametrize("code", [0, 4])
def test_the_same_posting_has_nothing_to_do_and_its_original_return_code(bank, code):
    bank.reject([3] if code else [])
    monday = bank.transactions
    bank.posts(MONDAY, expect=code)
    assert "already" in bank.skips(MONDAY, expect=code).stdout
    bank.deliver(2)
    bank.posts(TUESDAY)
    (bank / "trans.dat").write_bytes(join(monday))
    bank.skips(MONDAY, expect=code)


def edit_rules(bank):
    bank.step["on-transaction"] += "CONTINUE"


def lose_ledger(bank):
    shutil.rmtree(bank / "state")


def rename_transactions(bank):
    (bank / "trans.dat").rename(bank / "today.dat")
    bank.files["trans"]["path"] = "today.dat"


def reach_master_by_a_link(bank):
    (bank / "link").symlink_to("master.dat")
    bank.files["master"]["path"] = bank.files["new"]["path"] = "link"


def move_folder(bank):
    bank.folder = shutil.copytree(bank.folder, bank.folder.with_name(bank.folder.name + "-moved"))


@pytest.mark.parametrize(
    "change",
    [
        *(edit_rules, lose_ledger, rename_transactions, reach_master_by_a_link, move_folder),
        *("--fresh", "--state other", "--set note=x", "--partitions 3", "--hold-key 10"),
    ],
)
def test_it_holds_through(bank, change):
    bank.posts(MONDAY)
    args = change.split() if isinstance(change, str) else change(bank) or []
    bank.skips(MONDAY, *args)
    bank.refuses(TUESDAY, "have already been posted", *args)


@pytest.mark.parametrize("renamed", ["job", "step"])
def test_renaming_does_not_let_transactions_in_again(bank, renamed):
    bank.posts(MONDAY)
    if renamed == "job":
        bank.name = "other"
    else:
        bank.step["name"] = "other"
    bank.refuses(MONDAY, "already been posted")


def test_the_same_date_with_other_transactions_needs_again(bank):
    bank.posts(MONDAY)
    bank.deliver(2)
    bank.refuses(MONDAY, f"has already been posted for {MONDAY}, with other transactions")
    bank.posts(MONDAY, "--again")
    bank.skips(MONDAY, "--again")
    bank.skips(MONDAY)


def test_the_same_transactions_on_another_date_need_again(bank):
    bank.deliver(1)
    bank.posts(MONDAY)
    bank.deliver(2)
    bank.posts(TUESDAY)
    bank.deliver(1)
    bank.refuses(WEDNESDAY, f'lists step "post" of job "nightly" for {MONDAY}')
    bank.posts(WEDNESDAY, "--again")
    bank.skips(WEDNESDAY, "--again")


def test_empty_transactions_may_repeat_but_use_up_their_date(bank):
    bank.transactions = []
    bank.write()
    bank.posts(MONDAY)
    assert not bank.posts(TUESDAY).step["already_done"]
    bank.deliver(1)
    bank.refuses(TUESDAY, "with other transactions")


def test_a_repeatable_file_is_posted_once_on_each_date(bank):
    bank.files["trans"]["repeatable"] = True
    bank.posts(MONDAY)
    bank.posts(TUESDAY)
    bank.skips(TUESDAY)
    bank.step["name"] = "other"
    bank.refuses(TUESDAY, "have already been posted")


def test_like_does_not_copy_repeatable(bank):
    bank.files["orders"] = bank.files["trans"] | {"path": "orders.dat", "repeatable": True}
    bank.files["trans"] = {"path": "trans.dat", "like": "orders"}
    bank.posts(MONDAY)
    bank.refuses(TUESDAY, "have already been posted")


@pytest.mark.parametrize("period", ["day", "month"])
def test_once_per_needs_a_date_even_with_a_new_file(bline, tmp_path, period):
    night = Night(tmp_path)
    night.step["once-per"] = period
    assert f"runs once a {period}, so it needs --date" in night.run(expect=16).stderr


def test_of_several_files_one_that_repeats_is_named(bank):
    bank.files["orders"] = {"path": "orders.dat", "like": "trans", "repeatable": True}
    bank.step["update"]["transactions"] = ["orders", "trans"]
    bank.deliver(5, "orders.dat")
    for cents, date in enumerate([MONDAY, TUESDAY], 1):
        bank.deliver(cents)
        bank.transactions += [Transaction(master.key, 5) for master in bank.masters]
        bank.posts(date)
    bank.refuses(WEDNESDAY, 'the transactions in "trans.dat" have already been posted')
    bank.deliver(7)
    bank.refuses(TUESDAY, 'that would post "orders.dat" a second time')
    bank.deliver(6, "orders.dat")
    bank.refuses(TUESDAY, "with other transactions")


def test_a_step_without_transactions_runs_once_on_each_date(bank):
    bank.charge_fees()
    bank.posts(MONDAY)
    bank.skips(MONDAY)
    bank.posts(TUESDAY)


def test_once_per_month(bank):
    bank.charge_fees(**{"once-per": "month"})
    bank.posts("2027-01-29")
    bank.skips("2027-01-29")
    bank.refuses("2027-01-31", "has already been posted in 2027-01")
    bank.posts("2027-02-01")
    bank.refuses("2027-01-01", "runs once a month")
    bank.posts("2028-01-29")
    bank.posts("2028-01-30", "--again")


def test_once_per_month_needs_a_date_even_with_a_separate_output(bank):
    bank.charge_fees(**{"once-per": "month"})
    bank.files["new"]["path"] = "new.dat"
    assert "needs --date" in bank.leaves_alone(expect=16).stderr


def test_a_failed_posting_is_not_stamped(bank):
    bank.fail("--date", MONDAY)
    assert not (bank / STAMP).exists()
    assert bank.posts(MONDAY).states.count("reused") == 7


def test_saved_work_is_not_applied_to_a_master_that_another_posting_has_changed(bank):
    bank.fail("--date", MONDAY)
    saved = {name: (bank / name).read_bytes() for name in bank.hidden()}
    steps, transactions = bank.steps, bank.transactions
    bank.charge_fees()
    bank.posts(MONDAY)
    bank.steps, bank.transactions = steps, transactions
    bank.write()
    for name, data in saved.items():
        (bank / name).write_bytes(data)
    assert "reused" not in bank.posts(MONDAY).states


# Several steps


def test_a_rerun_skips_the_steps_that_are_posted(bank):
    bank.reject([3])
    bank.steps.append(
        {"name": "fee", "update": {"master": "master", "output": "new"}, "on-master": "FAIL 'No'"}
    )
    bank.posts(MONDAY, expect=12)
    bank.steps[1]["on-master"] = "SUBTRACT 1 FROM BALANCE"
    bank.transactions = [Transaction(master.key, -100) for master in bank.masters]
    rerun = bank.posts(MONDAY, expect=4)
    assert [step["already_done"] for step in rerun.report["steps"]] == [True, False]
    bank.skips(MONDAY, expect=4)


def test_mending_the_master_between_two_steps_never_repeats_the_first(bank):
    fee = {"name": "fee", "update": {"master": "master", "output": "new"}, "on-master": "FAIL 'No'"}
    bank.steps.append(fee)
    bank.posts(MONDAY, expect=12)
    bank.change(bank.masters, 0, cents=1)
    bank.refuses(MONDAY, "add --mended")
    fee["on-master"] = "SUBTRACT 1 FROM BALANCE"
    bank.transactions = [Transaction(master.key, -100) for master in bank.masters]  # The fee, for the model.
    bank.posts(MONDAY, "--mended")
    bank.skips(MONDAY)


def add_second_step(bank, transactions):
    update = {"master": "master", "transactions": transactions, "output": "new"}
    bank.steps.append(bank.step | {"name": "second", "update": update})


def test_two_steps_may_read_one_file(bank):
    add_second_step(bank, "trans")
    bank.transactions *= 2
    bank.posts(MONDAY)
    bank.skips(MONDAY)


def test_a_second_step_refuses_a_copy_of_what_the_first_has_posted(bank):
    bank.files["evening"] = {"path": "evening.dat", "like": "trans"}
    shutil.copy(bank / "trans.dat", bank / "evening.dat")
    add_second_step(bank, "evening")
    assert '"evening.dat" have already been posted' in bank.posts(MONDAY, expect=16).stderr


# A separate output


def test_the_stamp_is_carried_forward_to_a_separate_output(bank):
    bank.posts(MONDAY)
    bank.files["new"]["path"] = "new.dat"
    bank.refuses(MONDAY, "has already been posted")
    bank.deliver(2)
    for _ in range(2):
        bank.assert_published(bank.run("--date", TUESDAY, expect=0))
    (bank / "new.dat").rename(bank / "master.dat")
    (bank / "new.dat.stamp").rename(bank / STAMP)
    assert [entry["date"] for entry in bank.stamp()["received"]] == [MONDAY, TUESDAY]
    assert "have already been posted" in bank.leaves_alone(expect=16).stderr


def test_a_master_rotated_without_its_stamp_keeps_its_history(bank):
    bank.files["new"]["path"] = "new.dat"
    bank.run("--date", MONDAY, expect=0)
    (bank / "new.dat").rename(bank / "master.dat")
    bank.refuses(MONDAY, "has already been posted")
    bank.deliver(2)
    bank.run("--date", TUESDAY, expect=0)
    entries = json.loads((bank / "new.dat.stamp").read_text())["body"]["received"]
    assert [entry["date"] for entry in entries] == [MONDAY, TUESDAY]


def test_a_stamp_does_not_outlive_the_output_it_describes(bank):
    bank.files["new"]["path"] = "new.dat"
    bank.run("--date", MONDAY, expect=0)
    assert (bank / "new.dat.stamp").exists()
    bank.run(expect=0)
    assert not (bank / "new.dat.stamp").exists()


# Backups and other changes outside bline


def post_three_days(bank):
    """Returns the masters before the first day and after each. Day N posts N cents."""
    backups = [bank.masters]
    for cents, date in enumerate([MONDAY, TUESDAY, WEDNESDAY], 1):
        bank.deliver(cents)
        bank.posts(date)
        backups.append(bank.masters)
    return backups


def test_a_restored_master_takes_the_lost_postings_again_and_no_others(bank):
    backups = post_three_days(bank)
    bank.restore(backups[1])
    bank.deliver(1)
    bank.skips(MONDAY)
    bank.deliver(2)
    assert "restored from a backup" in bank.posts(TUESDAY).stderr
    bank.deliver(3)
    assert bank.posts(WEDNESDAY).stderr == ""
    assert bank.masters == backups[3]
    assert [entry["date"] for entry in bank.stamp()["received"]] == [MONDAY, TUESDAY, WEDNESDAY]
    assert bank.stamp()["undone"] == []


def test_a_master_restored_to_before_its_first_posting(bank):
    bank.restore(post_three_days(bank)[0])
    bank.deliver(1)
    bank.posts(MONDAY)
    bank.skips(MONDAY)


def test_passing_by_a_lost_posting_is_a_warning(bank):
    bank.restore(post_three_days(bank)[0])
    bank.deliver(1)
    bank.posts(MONDAY)
    bank.deliver(3)
    run = bank.posts(WEDNESDAY, expect=4)
    (warning,) = run.step["warnings"]["codes"]
    assert (warning["code"], warning["count"]) == ("RESTORED", 1)
    assert f'step "post" for {TUESDAY} was lost' in warning["reason"]
    bank.skips(WEDNESDAY, expect=4)
    bank.deliver(2)
    bank.posts(TUESDAY)


def test_a_restore_that_loses_the_second_posting_of_a_day_is_a_warning(bank):
    bank.posts(MONDAY)
    backup = bank.masters
    for cents, args in ((2, []), (3, ["--again"])):
        bank.deliver(cents)
        bank.posts(TUESDAY, *args)
    bank.restore(backup)
    bank.deliver(2)
    bank.posts(TUESDAY)
    bank.deliver(4)
    assert f"for {TUESDAY} was lost" in bank.posts(WEDNESDAY, expect=4).stderr


def test_a_lost_posting_that_was_passed_by_is_not_forgotten(bank):
    backups = post_three_days(bank)
    bank.restore(backups[1])
    bank.deliver(4)
    bank.posts("2027-01-28", expect=4)
    bank.restore(backups[2])
    bank.deliver(2)
    bank.refuses(TUESDAY, "may or may not hold that posting")
    bank.deliver(5)
    assert "may lack what was posted since" in bank.posts("2027-01-29", expect=4).stderr


def test_undoing_a_restore_does_not_let_its_postings_in_again(bank):
    backups = post_three_days(bank)
    bank.restore(backups[1])
    bank.deliver(2)
    bank.posts(TUESDAY)
    bank.restore(backups[3])
    bank.deliver(3)
    bank.refuses(WEDNESDAY, "may or may not hold that posting")


def test_a_master_changed_outside_is_never_taken_as_posted_or_as_not_posted(bank):
    bank.posts(MONDAY)
    bank.change(bank.masters, 0, cents=1)
    bank.refuses(MONDAY, "may or may not hold that posting")
    bank.deliver(2)
    assert "changed or replaced outside bline" in bank.posts(TUESDAY, expect=4).stderr
    assert bank.skips(TUESDAY, expect=4).step["warnings"]["codes"][0]["code"] == "CHANGED"
    bank.change(bank.masters, 0, cents=2)
    bank.deliver(3)
    bank.posts(WEDNESDAY, "--mended")


@pytest.mark.parametrize("damage", [(MONDAY, TUESDAY), ("}", ""), ('"stamp"', '"intent"')])
def test_a_damaged_stamp_stops_the_posting_until_again(bank, damage):
    bank.posts(MONDAY)
    (bank / STAMP).write_text((bank / STAMP).read_text().replace(*damage))
    bank.refuses(MONDAY, "is damaged")
    bank.deliver(2)
    bank.posts(TUESDAY, "--again")
    bank.skips(TUESDAY)


def test_a_stamp_from_a_later_version_is_never_replaced(bank):
    bank.posts(MONDAY)
    (bank / STAMP).write_text((bank / STAMP).read_text().replace('"format": 1', '"format": 99'))
    bank.refuses(TUESDAY, "later version", "--again")


def test_a_stamp_of_format_1_opens(bank):
    bank.restore(post(bank.masters, bank.transactions).masters)
    shutil.copy(STORED / "stamp-1.json", bank / STAMP)
    bank.skips(MONDAY)
    bank.refuses(TUESDAY, "have already been posted")


def test_a_date_older_than_the_stamp_remembers_needs_again(bank):
    bank.charge_fees()
    bank.posts(MONDAY)
    stamp = json.loads((bank / STAMP).read_text())
    body = stamp["body"]
    dates = [str(datetime.date(2020, 1, 1) + datetime.timedelta(days)) for days in range(1000)]
    body["received"] = [body["received"][0] | {"date": date} for date in dates]
    stamp["checksum"] = seal(json.dumps(body, separators=(",", ":"), sort_keys=True).encode())
    (bank / STAMP).write_text(json.dumps(stamp))
    bank.posts(TUESDAY)
    assert len(bank.stamp()["received"]) == 1000
    bank.skips(dates[1])
    bank.refuses(dates[0], "does not go back to")
    bank.posts(dates[0], "--again")
