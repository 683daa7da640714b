"""Bad input gets a message that says where and what to do, and the old outputs stay."""

import random
import re

import pytest
from record_model import Number, Text
from update_model import ACCOUNT, Update
from update_site import CUTS, Site

UPDATE = Update()
account, posting = UPDATE.account, UPDATE.posting
COUNT = 8
KEYS = [f"{10 * number:04}" for number in range(1, COUNT + 1)]
MASTERS = [account(key, 1_00) for key in KEYS]
POSTINGS = [posting(key, "C", 1) for key in KEYS]
SOUND = {"master": MASTERS, "trans1": POSTINGS, "trans2": POSTINGS}
# Between them, these put a partition's end and a block's end after every record.
EDGES = [("--partitions=1",), ("--partitions=8",), ("--partitions=3", "--threads=2", "--block-size=1")]
BAD_DIGIT = bytes.fromhex("00000a100c")


@pytest.fixture
def site(tmp_path):
    site = Site(tmp_path, UPDATE, *SOUND.values())
    site.leave_old_outputs()
    return site


def assert_says(result, *parts):
    message = " ".join(result.stderr.split())
    assert [part for part in parts if part not in message] == [], result.stderr


def replaced(records, index, record):
    return [*records[:index], record, *records[index + 1 :]]


def assert_mending_is_enough(site, name, *options):
    site.supply(name, SOUND[name])
    site.verify(*options)


@pytest.mark.parametrize("second", range(1, COUNT))
@pytest.mark.parametrize("name", SOUND)
def test_two_records_out_of_order(site, name, second):
    records = list(SOUND[name])
    records[second - 1], records[second] = records[second], records[second - 1]
    site.supply(name, records)
    for options in EDGES:
        assert_says(
            site.fail(12, "--fresh", *options),
            f'file "{name}" is out of key order',
            f"Record {second + 1} of",
            f"{name}.dat",
            f"key {KEYS[second - 1]}, after {KEYS[second]} in record {second}",
            "Sort the file by its key, which starts with ACCOUNT",
        )
    assert_mending_is_enough(site, name, *EDGES[-1])


@pytest.mark.parametrize("second", range(1, COUNT))
def test_a_duplicate_master_key(site, second):
    site.supply("master", replaced(MASTERS, second, MASTERS[second - 1]))
    for options in EDGES:
        assert_says(
            site.fail(12, "--fresh", *options),
            'duplicate key in file "master"',
            f"Record {second + 1} of",
            "master.dat",
            f"key {KEYS[second - 1]}",
            "Remove or merge",
        )
    assert_mending_is_enough(site, "master", *EDGES[-1])


def test_a_master_of_one_key(site):
    site.supply("master", MASTERS[3:4] * 100)
    for options in CUTS:
        assert_says(site.fail(12, "--fresh", *options), "duplicate key", "Record 2 of")


def test_a_duplicate_in_transactions_that_are_declared_unique(site):
    site.job["files"]["trans2"]["unique"] = True
    site.supply("trans2", replaced(POSTINGS, 4, POSTINGS[3]))
    assert_says(site.fail(12), 'duplicate key in file "trans2"', "Record 5 of")


def assert_names_a_true_disorder(result, name, records):
    assert_says(result, f'file "{name}" is out of key order')
    number = int(re.search(r"Record (\d+) of \S+ has the key", result.stderr)[1])
    assert records[number - 1][: ACCOUNT.size] < records[number - 2][: ACCOUNT.size]


DISORDERS = {
    "reversed": lambda records: records[::-1],
    "shuffled": lambda records: random.Random(1).sample(records, len(records)),
    "halves exchanged": lambda records: records[150:] + records[:150],
    "first at the end": lambda records: records[1:] + records[:1],
    "last at the start": lambda records: records[-1:] + records[:-1],
}


def large_site(folder, name, disorder):
    keys = [f"{number:04}" for number in range(300)]
    site = Site(folder, UPDATE, [account(key) for key in keys], [posting(key, "C") for key in keys])
    site.supply(name, DISORDERS[disorder](site.inputs[name]))
    return site


@pytest.mark.parametrize("disorder", DISORDERS)
@pytest.mark.parametrize("name", ["master", "trans1"])
def test_a_file_far_out_of_order(tmp_path, name, disorder):
    site = large_site(tmp_path, name, disorder)
    for options in CUTS:
        assert_names_a_true_disorder(site.fail(12, "--fresh", *options), name, site.inputs[name])


@pytest.mark.parametrize("rejects", ["limited", "forbidden"])
def test_disorder_is_reported_rather_than_the_rejects_that_it_causes(tmp_path, rejects):
    site = large_site(tmp_path, "master", "halves exchanged")
    site.step["reject-limit"] = "1%"
    if rejects == "forbidden":
        site.forbid_rejects()
    for options in [*CUTS, ("--partitions=1", "--block-size=700")]:
        assert_names_a_true_disorder(site.fail(12, "--fresh", *options), "master", site.inputs["master"])


def test_disorder_in_the_further_fields_of_a_transaction_key(tmp_path):
    update = Update(transaction_key=[ACCOUNT, Number("POSTED-ON", 2)])
    site = Site(tmp_path, update, MASTERS, [update.posting((KEYS[0], day), "C") for day in (1, 2, 4, 3)])
    for options in CUTS:
        assert_says(site.fail(12, *options), "Record 4 of", "key 0010/3, after 0010/4")


def test_an_ascending_file_is_out_of_descending_order(tmp_path):
    site = Site(tmp_path, Update([Text("ACCOUNT", 4, descending=True)]), MASTERS, [])
    assert_says(site.fail(12), "out of key order", "Record 2 of")


@pytest.mark.parametrize(("whole", "extra"), [(0, 1), (COUNT - 1, 4), (COUNT - 1, 21)])
@pytest.mark.parametrize("name", ["master", "trans2"])
def test_a_partial_last_record(site, name, whole, extra):
    records = SOUND[name]
    site.supply(name, [*records[:whole], records[whole][:extra]])
    assert_says(
        site.fail(12),
        f'file "{name}" ends with a partial record',
        f"Record {whole + 1} of",
        f"{name}.dat",
        f"has {extra} of its {len(records[0])} bytes",
        "X'" + records[whole][: min(extra, 4)].hex(),
        "arrived whole",
    )
    assert_mending_is_enough(site, name)


@pytest.mark.parametrize("ending", [b"\n", b"\r\n"])
def test_line_ends_after_fixed_records_are_pointed_out(site, ending):
    site.supply("master", [record + ending for record in MASTERS])
    assert_says(site.fail(12), "line end", f"length: {UPDATE.master.size + len(ending)}")


@pytest.mark.parametrize("is_summed", [True, False], ids=["summed", "used by a rule"])
@pytest.mark.parametrize(
    "stored", [BAD_DIGIT, bytes.fromhex("0000001005"), b"     "], ids=["digit", "sign", "spaces"]
)
def test_an_invalid_number_in_a_master(site, stored, is_summed):
    site.supply("master", replaced(MASTERS, 5, account(KEYS[5], stored)))
    if not is_summed:
        del site.step["checks"]
    for options in CUTS:
        assert_says(
            site.fail(12, "--fresh", *options),
            'invalid packed decimal in field "BALANCE" of "master"',
            f"Bytes 5 to 9 hold X'{stored.hex().upper()}'",
            "Record 6 of",
            "master.dat",
            f"key {KEYS[5]}",
            "Mend the record",
        )
    assert_mending_is_enough(site, "master", *CUTS[-1])


def test_an_invalid_number_in_a_master_is_harmless_while_nothing_uses_it(tmp_path):
    masters = replaced(MASTERS, 5, account(KEYS[5], BAD_DIGIT))
    site = Site(tmp_path, UPDATE, masters, POSTINGS[:5] + POSTINGS[6:])
    del site.step["checks"]
    site.verify_however_cut()


@pytest.mark.parametrize("name", ["master", "trans1"])
@pytest.mark.parametrize("index", [0, 3, 7])
def test_an_invalid_number_in_a_key(tmp_path, name, index):
    update = Update([Number("ID", 9)])
    keys = range(1, COUNT + 1)
    site = Site(tmp_path, update, [update.account(k) for k in keys], [update.posting(k, "C") for k in keys])
    records = site.inputs[name]
    site.supply(name, replaced(records, index, BAD_DIGIT + records[index][len(BAD_DIGIT) :]))
    for options in EDGES:
        result = site.fail(12, "--fresh", *options)
        assert_says(result, f'field "ID" of "{name}"', "X'00000A100C'", f"Record {index + 1} of")


def test_an_invalid_number_in_a_transaction_rejects_it(site):
    site.supply("trans2", replaced(POSTINGS, 2, posting(KEYS[2], "C", BAD_DIGIT)))
    site.step["checks"].append("SUM(AMOUNT OF TRANS2) = 0.07")
    result = site.verify()
    assert [row["reason"] for row in site.reasons()] == ["invalid number in AMOUNT: X'00000A100C'"]
    assert result.step["files"]["trans2"]["sums"] == [{"field": "AMOUNT", "sum": "0.07", "invalid": 1}]


def test_an_invalid_number_in_a_transaction_fails_a_step_without_rejects(site):
    site.supply("trans2", replaced(POSTINGS, 2, posting(KEYS[2], "C", BAD_DIGIT)))
    site.forbid_rejects()
    result = site.fail(12)
    assert_says(result, "Bytes 6 to 10 hold X'00000A100C'", "Record 3 of", "trans2.dat", '"rejects" file')
    assert_says(result, 'field "AMOUNT" of "trans2"')


@pytest.mark.parametrize("sign", [1, -1])
def test_overflow_rejects_the_transaction(tmp_path, sign):
    postings = [posting("0001", "C", sign * amount) for amount in (1, 1, -1)]
    site = Site(tmp_path, UPDATE, [account("0001", sign * 9_999_999_98)], postings)
    site.verify()
    [row] = site.reasons()
    assert (row["record"], row["code"]) == ("2", "SIZE")
    assert f"{sign * 10_000_000}.00" in row["reason"]
    assert "BALANCE" in row["reason"]


def test_overflow_fails_a_step_without_rejects(site):
    site.supply("trans1", replaced(POSTINGS, 1, posting(KEYS[1], "C", 9_999_999_99)))
    site.forbid_rejects()
    assert_says(
        site.fail(12), "size fault", "10000000.99", "BALANCE", "Record 2 of", "trans1.dat", "key 0020"
    )


@pytest.mark.parametrize(
    ("rule", "value", "field"),
    [
        ("MULTIPLY 10 BY BALANCE", "10000000.20", "BALANCE"),
        ("COMPUTE POSTINGS-LEFT = 5 - BALANCE", "-999995", "POSTINGS-LEFT"),
        ("COMPUTE FEE = 1 / (BALANCE - 1000000.02)", "zero", ""),
    ],
    ids=["digit", "sign", "division"],
)
def test_a_size_fault_in_on_master_never_drops_the_master(site, rule, value, field):
    site.supply("master", replaced(MASTERS, 6, account(KEYS[6], 1_000_000_00)))
    site.step["on-master"] = f"IF BALANCE > 5 {rule} END-IF"
    site.step["working"] += "01 POSTINGS-LEFT PIC 9(7).\n"
    result = site.fail(12, *CUTS[1])
    assert_says(result, "job.yaml:", "size fault", value, "Record 7 of", "master.dat", "key 0070")
    assert_says(result, field, "ON SIZE ERROR")


@pytest.mark.parametrize("name", SOUND)
def test_a_missing_input(site, name):
    (site.folder / f"{name}.dat").unlink()
    assert_says(site.fail(16), f"{name}.dat", "No such file", "Check the path")
    assert_mending_is_enough(site, name)


def test_an_input_that_is_a_folder(site):
    (site.folder / "master.dat").unlink()
    (site.folder / "master.dat").mkdir()
    assert_says(site.fail(16), "master.dat", "folder")
