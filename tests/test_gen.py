"""`bline gen` makes seeded data that is sorted and valid."""

import os
from collections import Counter

import pytest
from record_model import Layout, Number, Text

NUMBER = Text("ACCOUNT-NUMBER", 10)
ACCOUNT = [
    NUMBER,
    Text("HOLDER", 30),
    Number("BALANCE", 13),
    Text("FLAGS", 2),
    Number("DUE", 11),
    Text("F", 45),
]
POSTING = [NUMBER, Text("ACTION", 1), Number("AMOUNT", 13), Text("REST", 82)]
FIELDS = [
    Text("REGION", 2),
    Number("ZONED", 5, "zoned", scale=2),
    Number("COUNTER", 3, "zoned", signed=False),
    Number("PACKED", 6),
    Number("WIDE", 31, scale=4),
    Number("BINARY-ID", 4, "binary"),
    Text("REMARK", 20),
]


def on_threads(count):
    return {**os.environ, "OMP_NUM_THREADS": str(count)}


@pytest.fixture
def bank(bline, tmp_path):
    """Returns the bytes of the master and of the transactions."""

    def generate(accounts, transactions, *options, threads=2):
        counts = (f"--accounts={accounts}", f"--transactions={transactions}")
        result = bline("gen", "bank", *counts, *options, tmp_path / "new" / "bank", env=on_threads(threads))
        assert result.returncode == 0, result.stderr
        return [(tmp_path / "new" / "bank" / name).read_bytes() for name in ("master.dat", "trans.dat")]

    return generate


@pytest.fixture
def records(bline, tmp_path):
    """Returns the bytes made for a copybook."""

    def generate(copybook, count, *options, threads=2):
        (tmp_path / "layout.cpy").write_text(copybook)
        arguments = ("--layout=layout.cpy", f"--records={count}", "--dialect=ibm", *options, "made.dat")
        result = bline("gen", *arguments, cwd=tmp_path, env=on_threads(threads))
        assert result.returncode == 0, result.stderr
        return (tmp_path / "made.dat").read_bytes()

    return generate


def split_valid(layout, data):
    made = layout.split(data)
    assert [name for name in layout.fields for record in made if layout.get(record, name) is None] == []
    return made


def count_mistakes(masters, postings, encoding):
    present, mistakes = {record[:10] for record in masters}, 0
    for record in postings:
        key, action = record[:10], record[10:11].decode(encoding)
        if action not in "ACD" or (action == "A") == (key in present):
            mistakes += 1
        elif action != "C":
            present ^= {key}
    return mistakes


@pytest.mark.parametrize(
    ("accounts", "transactions", "hot_percent", "encoding"),
    [
        (0, 0, 0, "ascii"),
        (0, 600, 0, "ascii"),
        (50, 0, 0, "ascii"),
        (1, 1000, 100, "ascii"),
        (2000, 4499, 0, "ascii"),
        (2000, 4000, 50, "cp037"),
    ],
)
def test_bank_data_is_sorted_and_valid_but_for_its_mistakes(
    bank, accounts, transactions, hot_percent, encoding
):
    data = bank(accounts, transactions, f"--hot-key={hot_percent}", f"--encoding={encoding}")
    masters, postings = split_valid(Layout(ACCOUNT), data[0]), split_valid(Layout(POSTING), data[1])
    assert (len(masters), len(postings)) == (accounts, transactions)
    master_keys, posting_keys = ([record[:10] for record in made] for made in (masters, postings))
    assert master_keys == sorted(set(master_keys))
    assert posting_keys == sorted(posting_keys)
    assert all(key.decode(encoding).isdigit() for key in master_keys + posting_keys)
    assert count_mistakes(masters, postings, encoding) == transactions // 500
    assert max(Counter(posting_keys).values(), default=0) >= transactions * hot_percent // 100


def test_bank_data_made_in_pieces_is_sorted_and_the_same_on_any_threads(bank):
    alone, together = (bank(50_000, 120_000, "--hot-key=20", threads=threads) for threads in (1, 3))
    is_same = alone == together  # Too large for pytest to show a difference.
    assert is_same
    for data in together:
        keys = [data[start : start + 10] for start in range(0, len(data), 100)]
        assert keys == sorted(keys)


def test_the_seed_decides_the_data(bank, records):
    for make in (lambda seed: bank(50, 50, seed), lambda seed: records(Layout(FIELDS).copybook, 50, seed)):
        assert make("--seed=7") == make("--seed=7") != make("--seed=8")


@pytest.mark.parametrize("encoding", ["ascii", "cp037"])
@pytest.mark.parametrize("names", ["REGION", "COUNTER", "BINARY-ID", "WIDE", "ZONED,REGION,PACKED"])
def test_records_are_valid_and_their_keys_ascend(records, names, encoding):
    fields = {field.name: field for field in FIELDS}
    layout = Layout(FIELDS, [fields[name] for name in names.split(",")], encoding)
    made = split_valid(layout, records(layout.copybook, 1000, f"--key={names}", f"--encoding={encoding}"))
    ranks = [layout.rank(record) for record in made]
    assert len(ranks) == 1000
    assert ranks == sorted(set(ranks))
    assert all(len({layout.get(record, name) for record in made}) > 1 for name in fields)


def test_records_made_in_pieces_ascend_and_are_the_same_on_any_threads(records):
    layout = Layout([NUMBER, Text("REST", 9990)], [NUMBER])
    alone, together = (records(layout.copybook, 2000, f"--key={NUMBER.name}", threads=n) for n in (1, 3))
    assert layout.split(alone) == layout.split(together)
    ranks = [layout.rank(record) for record in layout.split(together)]
    assert ranks == sorted(set(ranks))


def test_fields_with_conditions_take_their_values_in_every_table_entry(records):
    copybook = """\
       01 R.
          05 ENTRY-ROW OCCURS 2.
             10 STATE PIC X.
                88 IS-OPEN VALUE "O" "R".
                88 IS-SHUT VALUE "S".
             10 GRADE PIC 9.
                88 IS-GOOD VALUE 3 THRU 5.
"""
    data = records(copybook, 200)
    assert [set(data[place::4]) for place in range(4)] == [set(b"ORS"), set(b"345")] * 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--layout=layout.cpy --records=1001 --key=COUNTER made", "too short for 1,001 records"),
        ("--layout=layout.cpy --records=1 --key=REGOIN made", "REGION"),
        ("--layout=layout.cpy --records=1 --key=REGION,REGION made", "twice"),
        ("--layout=layout.cpy made", "--records"),
        ("--layout=layout.cpy --records=1 --accounts=1 made", "gen bank"),
        ("bank --accounts=1 made", "--transactions"),
        ("bank --accounts=1 --transactions=1 --hot-key=101 made", "100"),
    ],
)
def test_a_mistake_writes_nothing(bline, tmp_path, arguments, message):
    (tmp_path / "layout.cpy").write_text(Layout(FIELDS).copybook)
    result = bline("gen", *arguments.split(), cwd=tmp_path)
    assert result.returncode == 16
    assert message in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["layout.cpy"]
