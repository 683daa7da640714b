"""`bline gen` makes seeded data that is sorted and valid."""

import csv
import gzip
import json
import re
import struct
from collections import Counter
from datetime import date, timedelta
from itertools import groupby, pairwise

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


@pytest.fixture
def bank(bline, tmp_path):
    """Returns the bytes of the master and of the transactions."""

    def generate(accounts, transactions, *options, threads=2):
        counts = (f"--accounts={accounts}", f"--transactions={transactions}")
        result = bline("gen", "bank", *counts, *options, f"--threads={threads}", tmp_path / "new" / "bank")
        assert result.returncode == 0, result.stderr
        return [(tmp_path / "new" / "bank" / name).read_bytes() for name in ("master.dat", "trans.dat")]

    return generate


@pytest.fixture
def records(bline, tmp_path):
    """Returns the bytes made for a copybook."""

    def generate(copybook, count, *options, threads=2):
        (tmp_path / "layout.cpy").write_text(copybook)
        arguments = ("--layout=layout.cpy", f"--records={count}", "--dialect=ibm", *options, "made.dat")
        result = bline("gen", *arguments, f"--threads={threads}", cwd=tmp_path)
        assert result.returncode == 0, result.stderr
        generate.message = result.stderr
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


@pytest.mark.parametrize(("transactions", "hot_percent"), [(120_000, 20), (350_000, 80)])
def test_bank_data_made_in_pieces_is_sorted_and_the_same_on_any_threads(bank, transactions, hot_percent):
    alone, together = (
        bank(50_000, transactions, f"--hot-key={hot_percent}", threads=threads) for threads in (1, 3)
    )
    is_same = alone == together  # Too large for pytest to show a difference.
    assert is_same
    assert len(together[1]) == 100 * transactions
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


def without_prefixes(data):
    found, at = [], 0
    while at < len(data):
        (size,) = struct.unpack_from(">H", data, at)
        found.append(data[at + 4 : at + size])
        at += size
    return found


def test_every_framing_holds_the_same_records(records):
    layout = Layout(FIELDS[:3] + FIELDS[-1:])
    fixed = layout.split(records(layout.copybook, 30_000))
    assert without_prefixes(records(layout.copybook, 30_000, "--format=rdw")) == fixed
    lines = records(layout.copybook, 30_000, "--format=line", "--line-end=crlf")
    assert lines.split(b"\r\n") == [record.rstrip() for record in fixed] + [b""]
    assert layout.split(records(layout.copybook, 30_000, "--length=40")[:30]) == fixed[:1]


def test_text_formats_and_gzip_hold_the_same_values(records):
    layout = Layout(FIELDS)
    fixed = records(layout.copybook, 20_000)
    expected = [layout.get(record, "PACKED") for record in layout.split(fixed)]
    assert layout.split(
        gzip.decompress(records(layout.copybook, 20_000, "--compression=gzip"))
    ) == layout.split(fixed)
    rows = csv.DictReader(records(layout.copybook, 20_000, "--format=csv").decode().splitlines())
    assert [int(row["PACKED"]) for row in rows] == expected
    lines = records(layout.copybook, 20_000, "--format=jsonl").splitlines()
    assert [json.loads(line)["PACKED"] for line in lines] == expected


@pytest.mark.parametrize("options", [("--format=bdw", "--blksize=500"), ("--compression=zstd",)])
def test_blocks_and_compression_are_the_same_on_any_threads(records, options):
    alone, together = (records(Layout(FIELDS).copybook, 60_000, *options, threads=n) for n in (1, 3))
    is_same = alone == together
    assert is_same


def test_standard_output_gets_the_bytes_of_the_file(bline, records, tmp_path):
    lines = records(Layout(FIELDS[:3]).copybook, 100, "--format=line").decode()
    result = bline("gen", "--layout=layout.cpy", "--records=100", "--format=line", "-", cwd=tmp_path)
    assert (result.stdout, result.stderr) == (lines, "Wrote 100 records to standard output\n")


def test_the_bank_has_the_same_values_zoned_and_in_other_framings(bline, bank):
    packed = bank(300, 600)
    assert [b"".join(without_prefixes(data)) for data in bank(300, 600, "--format=rdw")] == packed
    zoned = bank(300, 600, "--zoned", "--format=line")
    for fields, data, lines in zip((ACCOUNT, POSTING), packed, zoned, strict=True):
        layout = Layout(fields)
        as_zoned = Layout([Number(f.name, f.digits, "zoned") if isinstance(f, Number) else f for f in fields])
        for record, line in zip(layout.split(data), lines.splitlines(), strict=True):
            assert all(
                layout.get(record, name) == as_zoned.get(line.ljust(111), name)
                for name in layout.fields
                if name not in ("F", "REST")
            )
    sizes = ("--accounts=300", "--transactions=600")
    assert (
        bline("gen", "bank", *sizes, "--zoned", "--format=line", "--only=trans", "-").stdout
        == zoned[1].decode()
    )


def test_a_descending_part_falls_while_the_others_rise(records):
    layout = Layout(FIELDS)
    made = layout.split(records(layout.copybook, 1000, "--key=REGION,PACKED:desc,COUNTER"))
    keys = [(layout.get(r, "REGION"), -layout.get(r, "PACKED"), layout.get(r, "COUNTER")) for r in made]
    assert keys == sorted(set(keys))
    assert all(len(set(part)) > 1 for part in zip(*keys, strict=True))


@pytest.mark.parametrize("count", [1, 2, 5, 1024, 20_001])
def test_a_shuffled_file_has_the_records_of_the_sorted_one(records, count):
    layout, options = Layout(FIELDS), ("--key=PACKED", "--keys=700", "--skew=70", "--bad=10%")
    in_order = layout.split(records(layout.copybook, count, *options))
    alone, together = (records(layout.copybook, count, *options, "--shuffle", threads=n) for n in (1, 3))
    shuffled = layout.split(together)
    assert layout.split(alone) == shuffled
    assert sorted(shuffled) == sorted(in_order)
    place = {record: number for number, record in enumerate(in_order)}
    rises = sum(place[a] < place[b] for a, b in pairwise(shuffled))
    assert abs(rises - count / 2) <= 2 * count**0.5


SALE = [
    Text("SHOP-NAME", 6),
    Number("SHOP", 9, "zoned", signed=False),
    Text("SOLD-ON", 10),
    Number("PRICE", 7),
]


@pytest.mark.parametrize("skew", [50, 80, 99])
@pytest.mark.parametrize("count", [300, 1001, 20_000])
def test_transactions_draw_on_the_keys_of_a_master_of_another_layout(records, count, skew):
    master, sale = Layout(FIELDS), Layout(SALE, encoding="cp037")
    master_keys = {
        master.get(r, "PACKED") for r in master.split(records(master.copybook, 1000, "--key=PACKED"))
    }
    options = ("--key=SHOP", "--keys=1000", f"--skew={skew}", "--seed=2", "--encoding=cp037")
    keys = [sale.get(record, "SHOP") for record in sale.split(records(sale.copybook, count, *options))]
    assert len(keys) == count
    assert keys == sorted(keys)
    assert set(keys) == master_keys if count > 1000 else set(keys) < master_keys
    assert f"with {len(set(keys)):,} key" in records.message


def test_skew_holds_again_among_the_busy_keys(records):
    layout = Layout(SALE)
    made = layout.split(records(layout.copybook, 50_000, "--key=SHOP", "--keys=1000", "--skew=80"))
    counts = sorted(Counter(layout.get(record, "SHOP") for record in made).values(), reverse=True)
    assert [round(sum(counts[:keys]) / 50_000, 2) for keys in (200, 40, 8)] == [0.8, 0.64, 0.51]


def test_a_subkey_orders_the_records_of_each_key(records):
    layout = Layout(SALE)
    options = ("--key=SHOP", "--keys=50", "--subkey=SOLD-ON:desc", "--values=SOLD-ON=2024-02-20..2024-03-05")
    made = layout.split(records(layout.copybook, 2000, *options))
    shops = [[r[15:25].decode() for r in run] for _, run in groupby(made, lambda r: layout.get(r, "SHOP"))]
    assert len(shops) == 50
    assert all(days == sorted(days, reverse=True) for days in shops)
    assert set().union(*shops) == {str(date(2024, 2, 20) + timedelta(days)) for days in range(15)}


@pytest.mark.parametrize("is_key", [False, True])
@pytest.mark.parametrize(
    ("picture", "values", "expected"),
    [
        ("9(3)", "8..11, 500", ["008", "009", "010", "011", "500"]),
        ("S9V9 SIGN LEADING SEPARATE", "-0.2..0.1", ["-02", "-01", "+00", "+01"]),
        ("Z9.9", "0.9..1.1,12", [" 0.9", " 1.0", " 1.1", "12.0"]),
        ("9(38)", f"{10**38 - 2}..{10**38 - 1}", [str(10**38 - 2), str(10**38 - 1)]),
        ("9(8)", "2023-12-31..2024-01-01", ["20231231", "20240101"]),
        ("X(8)", "2023-02-28,2023-03-01", ["20230228", "20230301"]),
        ("X(4)", "9..11", ["09  ", "10  ", "11  "]),
        ("X(2)", "NY,,X'2C41',A..C", ["  ", ",A", "A ", "B ", "C ", "NY"]),
    ],
)
def test_a_field_takes_just_the_values_that_it_is_given(records, picture, values, expected, is_key):
    copybook = f"01 R.\n 05 F PIC {picture}.\n"
    options = ("--key=F", f"--keys={len(expected)}") if is_key else ()
    made = records(copybook, 200, f"--values=F={values}", *options).decode()
    size = len(expected[0])
    found = [made[at : at + size] for at in range(0, len(made), size)]
    assert list(dict.fromkeys(found)) == expected if is_key else set(found) == set(expected)


def test_values_reach_tables_and_redefinitions_and_repeats_weigh(records):
    copybook = """01 R.
        05 STAMP PIC X(4).
        05 PARTS REDEFINES STAMP.
           10 HOUR PIC 99.
        05 MARK PIC X OCCURS 2.
    """
    made = re.findall(
        "(..)[A-Z]{2}(.)(.)", records(copybook, 1000, "--values=HOUR=7,8", "--values=MARK=a,a,a,b").decode()
    )
    assert len(made) == 1000
    assert {hour for hour, _, _ in made} == {"07", "08"}
    assert 700 < sum(second == "a" for _, _, second in made) < 800


@pytest.mark.parametrize("encoding", ["ascii", "cp037"])
@pytest.mark.parametrize(("share", "bad"), [("0.25%", 25), ("100%", 10_000), ("3", 3), ("0%", 0)])
def test_bad_records_are_counted_exactly_and_differ_in_one_number(records, share, bad, encoding):
    layout, options = Layout(FIELDS, encoding=encoding), ("--key=PACKED", f"--encoding={encoding}")
    good = layout.split(records(layout.copybook, 10_000, *options))
    made = layout.split(records(layout.copybook, 10_000, *options, f"--bad={share}"))
    assert f", {bad:,} bad" in records.message
    spoilt = [(before, after) for before, after in zip(good, made, strict=True) if before != after]
    assert len(spoilt) == bad
    for before, after in spoilt[:300]:
        (name,) = (name for name in layout.fields if layout.get(before, name) != layout.get(after, name))
        assert name != "PACKED"
        assert layout.get(after, name) is None


NESTED = """01 R.
    05 ROWS-USED PIC 9.
    05 A-ROW OCCURS 1 TO 3 DEPENDING ON ROWS-USED.
       10 MARKS-USED PIC 9.
       10 MARK PIC X OCCURS 0 TO 2 DEPENDING ON MARKS-USED.
    05 TAIL PIC X VALUE "$".
       88 IS-END VALUE "$".
"""
ROW = "(?:0|1[A-Z]|2[A-Z]{2})"


def test_counters_take_their_whole_range_and_shift_what_follows(records):
    made = [record.decode() for record in without_prefixes(records(NESTED, 300, "--format=rdw"))]
    assert all(re.fullmatch(rf".{ROW}{{{record[0]}}}\$", record) for record in made)
    assert {record[:2] for record in made} == {rows + marks for rows in "123" for marks in "012"}


def test_unused_entries_are_blank(records):
    made = (
        records(NESTED, 300, "--depending=full", "--format=line", "--values=ROWS-USED=1..2")
        .decode()
        .splitlines()
    )
    assert {record[0] for record in made} == {"1", "2"}
    row = "(?:0  |1[A-Z] |2[A-Z]{2})"
    assert all(re.fullmatch(rf".{row}{{{record[0]}}}(0  )+\$", record) for record in made)


TYPED = """01 CUSTOMER.
    05 ID-NUMBER PIC 9(4).
    05 KIND PIC X.
    05 CUSTOMER-NAME PIC X(4).
01 SALE.
    05 SALE-ID PIC 9(4).
    05 SALE-KIND PIC X.
    05 GRADE PIC 99.
    05 FILLER PIC X VALUE "=".
    05 PRICE PIC 9(5).
01 NOTE.
    05 FILLER PIC X(5).
    05 FILLER PIC X VALUE "#".
"""
TYPES = (
    "--format=rdw",
    "--type=CUSTOMER: KIND = 'C' OR 'D'",
    "--type=SALE: KIND = 'S' AND GRADE > 40 AND NOT GRADE >= 43",
    "--type=NOTE: OTHER",
)
TYPE_PATTERNS = {"customer": r"\d{4}[CD][A-Z]{4}", "sale": r"\d{4}S4[12]=\d{5}", "note": "....[^CD]#"}


def count_types(data):
    names = [
        [n for n, p in TYPE_PATTERNS.items() if re.fullmatch(p, r.decode())] for r in without_prefixes(data)
    ]
    assert all(len(found) == 1 for found in names)
    return Counter(found[0] for found in names)


def test_each_record_meets_the_condition_of_its_type_and_fills_its_view(records):
    counts = count_types(records(TYPED, 3000, *TYPES))
    assert all(800 < counts[name] < 1200 for name in TYPE_PATTERNS)


def test_a_key_may_hold_the_type(records):
    data = records(TYPED, 3000, *TYPES, "--key=ID-NUMBER,KIND")
    keys = [record[:5] for record in without_prefixes(data)]
    assert keys == sorted(set(keys))
    assert set(count_types(data)) == set(TYPE_PATTERNS)


def test_bad_records_keep_their_type_and_are_of_one_that_has_a_number(records):
    made = without_prefixes(records(TYPED, 600, *TYPES, "--key=ID-NUMBER", "--bad=50%"))
    bad = [record for record in made if len(record) == 13 and not record[8:].isdigit()]
    assert len(bad) == 300
    assert all(re.match(rb"\d{4}S4[12]=", record) for record in bad)


@pytest.mark.parametrize(
    ("copybook", "options", "message"),
    [
        (NESTED, ["--values=ROWS-USED=4"], "has from 1 to 3 entries"),
        (NESTED, ["--bad=1"], "needs a packed or zoned number"),
        (TYPED, ["--type=SALE: GRADE > 99"], 'cannot make a record of type "SALE"'),
        ("01 R. 05 F PIC 9(4) COMP.", ["--format=line", "--values=F=10"], "would end its line"),
    ],
)
def test_records_that_cannot_be_made_leave_no_file(bline, tmp_path, copybook, options, message):
    (tmp_path / "layout.cpy").write_text(copybook)
    result = bline("gen", "--layout=layout.cpy", "--records=9", *options, "made", cwd=tmp_path)
    assert result.returncode >= 12
    assert message in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["layout.cpy"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--layout=layout.cpy --records=1 --values=COUNTER=1..1000 made", '"1000" is not a number that'),
        ("--layout=layout.cpy --records=1 --values=COUNTER=5..1 made", "ends before it starts"),
        ("--layout=layout.cpy --records=1 --values=REGION=1..100 made", '"001" does not fit'),
        ("--layout=layout.cpy --records=1 --values=REGION=AA..ZZ made", "is no range"),
        ("--layout=layout.cpy --records=1 --values=REMARK=2023-02-29..2024-01-01 made", "not a date"),
        ("--layout=layout.cpy --records=1 --values=REGION made", "gives no values"),
        ("--layout=layout.cpy --records=9 --key=COUNTER --values=COUNTER=1..8 made", "Only 8 different"),
        ("--layout=layout.cpy --records=1 --bad=101% made", "--bad"),
        ("--layout=layout.cpy --records=1 --bad=0.5 made", "like 0.5%"),
        ("--layout=layout.cpy --records=1 --skew=80 made", "need --key"),
        ("--layout=layout.cpy --records=1000G made", "no room"),
        ("bank --accounts=1 --transactions=1 -", "--only"),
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
