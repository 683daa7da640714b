"""`bline inspect`, on files that Python wrote in a known way and then damaged in a known way."""

import gzip
import random
import re
import shlex
import struct

import pytest

PACKED = "05 ID PIC 9(6).\n05 NAME PIC X(14).\n05 AMOUNT PIC S9(7)V99 COMP-3.\n05 CITY PIC X(9).\n"
ZONED = "05 ID PIC 9(6).\n05 NAME PIC X(14).\n05 AMOUNT PIC S9(5).\n05 CITY PIC X(9).\n"
TABLE = "05 ID PIC 9(6).\n05 N PIC 9.\n05 PART PIC 9(3) OCCURS 0 TO 5 DEPENDING ON N.\n"
TABLE += "05 TOTAL PIC 9(3) COMP-3.\n"
NAMES = ["Ada Lovelace", "Grace Hopper", "Jean Sammet", "Bob Bemer", "Mary Hawes"]
FRAMES = {
    "fixed": lambda data: data,
    "rdw": lambda data: struct.pack(">HH", len(data) + 4, 0) + data,
    "bdw": lambda data: struct.pack(">HHHH", len(data) + 8, 0, len(data) + 4, 0) + data,
    "rdw-le": lambda data: struct.pack("<HH", len(data) + 4, 0) + data,
    "rdw-short": lambda data: struct.pack(">H", len(data) + 2) + data,
    "gnucobol-1": lambda data: struct.pack(">I", len(data)) + data,
    "gnucobol-3": lambda data: struct.pack(">H", len(data)) + data,
}


def make_records(encoding="cp037", count=500, packed=True, names=NAMES):
    rng = random.Random(count)

    def make(number):
        amount = rng.randrange(10**7)
        stored = bytes.fromhex(f"{amount:09}C") if packed else f"{amount % 10**5:05}".encode(encoding)
        city = rng.choice(["Oslo", "Lisbon", "Amsterdam"])
        return f"{number:06}{rng.choice(names):14}".encode(encoding) + stored + f"{city:9}".encode(encoding)

    return [make(number) for number in range(count)]


def table_records(room=0):
    counts = random.Random(1).choices(range(6), k=300)
    return [f"{i:06}{n}{'123' * n:{room}}".encode("cp037") + b"\x04\x2f" for i, n in enumerate(counts)]


def join(records, name="fixed"):
    return b"".join(map(FRAMES[name], records))


@pytest.fixture
def inspect(bline, tmp_path):
    def run(copybook, data, *options, name="x.dat"):
        (tmp_path / "x.cpy").write_text(copybook)
        (tmp_path / name).write_bytes(data)
        result = bline("inspect", "--layout", "x.cpy", *options, "--", name, cwd=tmp_path)
        result.prose = " ".join(result.stdout.split())
        result.entry = dict(re.findall(r"^    (?!path|layout)([\w-]+): (.*)$", result.stdout, re.MULTILINE))
        return result

    return run


@pytest.mark.parametrize("count", [2, 9000])
@pytest.mark.parametrize("encoding", ["ascii", "cp037"])
@pytest.mark.parametrize("name", FRAMES)
def test_finds_the_format_and_the_encoding(inspect, name, encoding, count):
    result = inspect(PACKED, join(make_records(encoding, count), name))
    assert result.returncode == 0
    assert {"format": "fixed", "encoding": "ascii"} | result.entry == {"format": name, "encoding": encoding}
    assert f"{count:,} records, no invalid values" in result.prose


@pytest.mark.parametrize(("encoding", "end"), [("ascii", b"\n"), ("ascii", b"\r\n"), ("cp037", b"\x15")])
def test_lines(inspect, encoding, end):
    result = inspect(ZONED, b"".join(record + end for record in make_records(encoding, packed=False)))
    assert (result.returncode, result.entry["format"], "length" in result.entry) == (0, "line", False)


def test_packed_records_with_line_ends_are_not_lines(inspect):
    result = inspect(PACKED, b"".join(record + b"\r\n" for record in make_records("ascii")))
    assert (result.returncode, result.entry) == (0, {"length": "36"})


def test_csv_and_json_lines(inspect):
    rows = "ID,NAME,AMOUNT,CITY\n" + "1,Ada,12.50,Oslo\n" * 5
    assert inspect(PACKED, rows.encode()).entry == {"format": "csv"}
    result = inspect(PACKED, (rows + "2,Bob,lots,Rome\n").encode())
    assert (result.returncode, "AMOUNT" in result.stdout) == (4, True)
    lines = b'{"ID":1,"NAME":"Ada","AMOUNT":1.5,"CITY":"Oslo"}\n' * 5
    assert inspect(PACKED, lines).entry == {"format": "jsonl"}


@pytest.mark.parametrize("extra", [6, 34, 166])
@pytest.mark.parametrize("name", ["fixed", "rdw"])
def test_records_longer_than_the_layout(inspect, name, extra):
    result = inspect(PACKED, join([record + b"\x40" * extra for record in make_records()], name))
    assert (result.returncode, result.entry["length"]) == (0, str(34 + extra))
    assert "where the layout has 34" in result.prose


def test_one_long_record_far_into_the_file(inspect):
    records = make_records(count=20_000)
    assert inspect(PACKED, join([*records, records[0] + b"\x40" * 900], "rdw")).entry["length"] == "934"


@pytest.mark.parametrize("count", [500, 340])
def test_records_shorter_than_the_layout(inspect, count):
    result = inspect(PACKED, join(record[:30] for record in make_records(count=count)))
    assert result.returncode == 12
    assert "repeats every 30 bytes, but the layout has 34" in result.prose


def test_a_table_is_not_taken_for_short_records(inspect):
    copybook = "05 ID PIC X(4).\n05 AMOUNT PIC S999 OCCURS 100.\n"
    assert inspect(copybook, (b"abcd" + b"12s" * 100) * 30).returncode == 0


def test_counts_invalid_values_in_the_whole_file(inspect):
    records = make_records(count=30_000)
    for index in (12_345, 20_000, 29_000):
        records[index] = records[index][:21] + b"\x1a" + records[index][22:]
    records[20_000] = b"\x40" * 6 + records[20_000][6:]
    result = inspect(PACKED, join(records))
    assert result.returncode == 4
    assert "30,000 records, 3 with invalid values" in result.prose
    assert "ID 1 20,001 X'404040404040' is invalid zoned decimal: it holds only spaces" in result.prose
    assert f"AMOUNT 3 12,346 X'{records[12_345][20:25].hex().upper()}'" in result.prose


def test_table_entries_count_together_and_only_in_use(inspect):
    records = table_records(room=15)
    records[7] = "0000072123ABC         ".encode("cp037") + b"\x04\x2f"
    records[9] = "0000091XYZ            ".encode("cp037") + b"\x04\x2f"
    records[11] = "0000119               ".encode("cp037") + b"\x04\x2f"
    result = inspect(TABLE, join(records))
    assert (result.returncode, result.entry) == (4, {"encoding": "cp037", "depending": "full"})
    assert "PART 2 8 PART(2): X'C1C2C3'" in result.prose
    assert '(the record) 1 12 field "N" holds 9' in result.prose


def test_shifting_tables(inspect):
    result = inspect(TABLE, join(table_records(), "rdw"))
    assert (result.returncode, result.entry) == (0, {"encoding": "cp037", "format": "rdw"})


def test_a_view_that_does_not_apply_is_no_fault(inspect):
    result = inspect("05 A PIC X(4).\n05 B REDEFINES A PIC 9(4).\n", b"1234abcd5678")
    assert result.returncode == 0
    assert "B 1 2 X'61626364'" in result.prose


@pytest.mark.parametrize(("order", "entry"), [("<", {}), (">", {"dialect": "ibm"})])
def test_dialect_by_byte_order(inspect, order, entry):
    data = b"".join(struct.pack(order + "4si", b"abcd", number) for number in range(50))
    assert inspect("05 A PIC X(4).\n05 B PIC S9(9) COMP-5.\n", data).entry == entry


@pytest.mark.parametrize(("sign", "entry"), [(b"s", {}), (b"L", {"overpunch": "braces"})])
def test_overpunch(inspect, sign, entry):
    assert inspect("05 A PIC X(4).\n05 B PIC S999.\n", (b"abcd12" + sign) * 9).entry == entry


def test_floats(inspect):
    data = b"".join("abcd".encode("cp037") + struct.pack(">d", n / 100) for n in range(1234, 1300))
    result = inspect("05 A PIC X(4).\n05 B COMP-2.\n", data)
    assert result.entry["floats"] == "ieee-big"
    assert "12.34 as ieee-big" in result.prose


def test_code_pages(inspect):
    assert "the data cannot tell" in inspect(PACKED, join(make_records("cp500"))).prose
    result = inspect(PACKED, join(make_records("cp273", names=["Jürgen Möller"])))
    assert result.entry["encoding"] == "cp273"
    assert "Jürgen Möller" in result.prose
    assert "Jürgen Möller".encode("cp273").decode("cp037") in result.prose
    assert inspect(PACKED, join(make_records(names=["ada@example!"]))).entry["encoding"] == "cp037"


@pytest.mark.parametrize("end", [b"", b"\r\n"])
def test_translated_packed_fields(inspect, end):
    result = inspect(PACKED, b"".join(r.decode("cp037").encode("latin-1") + end for r in make_records()))
    assert result.returncode == 12
    assert "translated from EBCDIC to ASCII" in result.prose
    assert "files:" not in result.stdout


def test_returns_put_before_line_feeds(inspect):
    data = b"".join(struct.pack(">6sH", b"%06d" % n, n) for n in range(300))
    result = inspect("05 A PIC 9(6).\n05 B PIC 9(4) COMP.\n", data.replace(b"\n", b"\r\n"))
    assert (result.returncode, "A CR was put before" in result.prose) == (12, True)


def test_dropped_rdws(inspect):
    result = inspect(TABLE, join(table_records()))
    assert (result.returncode, "have lost their prefixes" in result.prose) == (12, True)


def test_header_and_trailer(inspect):
    header, trailer = (text.ljust(34).encode("cp037") for text in ("H20270129", "T000500"))
    result = inspect(PACKED, join([header, *make_records(), trailer]))
    assert result.returncode == 4
    assert 'first record is unlike the others: "H20270129"' in result.prose
    assert 'last record is unlike the others: "T000500"' in result.prose
    result = inspect(PACKED, join([header[:9], *make_records()]))
    assert (result.returncode, "tail -c +10" in result.prose) == (12, True)


def test_utf8_that_moves_fields(inspect):
    lines = "".join(f"{name:8}Oslo\n" for name in ["Ada", "Jürgen", "Bob", "Mary", "Jean"])
    result = inspect("05 NAME PIC X(8).\n05 CITY PIC X(4).\n", lines.encode())
    assert (result.returncode, "move the fields" in result.prose) == (4, True)


@pytest.mark.parametrize("name", ["fixed", "rdw"])
def test_a_file_cut_short(inspect, name):
    result = inspect(PACKED, join(make_records(count=20_000), name)[:-5])
    assert result.returncode == 12
    assert "partial record" in result.prose
    assert "Record 20,000" in result.prose
    assert f"Format {name}:" in result.prose


def test_compression_and_pipes(inspect, bline, tmp_path):
    data = join(make_records(), "rdw")
    assert inspect(PACKED, gzip.compress(data)).entry["compression"] == "gzip"
    assert inspect(PACKED, gzip.compress(data), name="x.gz").entry == {"encoding": "cp037", "format": "rdw"}
    assert inspect(PACKED, data, name="x.gz").entry["compression"] == "none"
    assert "cut short" in inspect(PACKED, gzip.compress(data)[:-20]).stderr
    lines = "".join(record.decode() + "\n" for record in make_records("ascii", packed=False))
    (tmp_path / "x.cpy").write_text(ZONED)
    result = bline("inspect", "--layout", "x.cpy", "-", cwd=tmp_path, input=lines)
    assert (result.returncode, "500 records" in result.stdout) == (0, True)


@pytest.mark.parametrize("seed", range(5))
def test_noise_fits_nothing(inspect, seed):
    result = inspect(PACKED, random.Random(seed).randbytes(34 * 10**seed))
    assert (result.returncode, "files:" in result.stdout) == (12, False)
    assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f]", result.stdout)


def test_given_options_are_not_questioned(inspect):
    data = join(make_records(), "rdw")
    assert inspect(PACKED, data, "--encoding", "cp500").entry == {"encoding": "cp500", "format": "rdw"}
    assert inspect(PACKED, data, "--format", "fixed", "--length", 34).returncode == 12
    assert inspect(PACKED, data, "--encoding", "ascii").returncode == 12
    for option, value in [("format", "rwd"), ("encoding", "cp37"), ("length", "3"), ("compression", "zip")]:
        result = inspect(PACKED, data, f"--{option}", value)
        assert (result.returncode, result.stdout, option in result.stderr) == (16, "", True)


def test_an_empty_file(inspect):
    result = inspect(PACKED, b"")
    assert (result.returncode, "has no bytes" in result.prose) == (4, True)


@pytest.mark.parametrize("name", ["x.dat", "a: b #'c\".dat", "${x}", "~x", "-x", "null", "grün"])
def test_what_it_prints_can_be_pasted(inspect, bline, tmp_path, name):
    copybook = "01 WORD.\n05 KIND PIC X.\n05 ID PIC 99.\n01 OTHER-ONE PIC X(3).\n"
    types = ["--type", 'WORD: KIND = "W"', "--type", "OTHER-ONE: OTHER"]
    result = inspect(copybook, join(["W12".encode("cp037")] * 3, "rdw"), *types, name=name)
    entry = re.search(r"^files:\n(  .*\n)+", result.stdout, re.MULTILINE)[0]
    (tmp_path / "job.yaml").write_text(
        f"job: copy\n{entry}    key: ID\n  new: {{path: new.dat, like: input}}\n"
        "steps:\n  - {name: copy, update: {master: input, output: new}, on-master: CONTINUE}\n"
    )
    checked = bline("check", "job.yaml", cwd=tmp_path)
    assert (checked.returncode, "(missing)" in checked.stdout) == (0, False), checked.stderr
    viewed = bline(*shlex.split(result.stdout.splitlines()[-1])[1:], cwd=tmp_path)
    assert viewed.stdout.splitlines()[3].split() == ["3", "WORD", "W", "12"]


def test_invalid_edited_numbers_are_counted(inspect):
    result = inspect("01 R.\n 05 K PIC X(4).\n 05 A PIC ZZ9.99-.\n", b"Bonn  1.50+\nKiel12.30\nUlm  1X.50\n")
    assert result.returncode == 4
    assert "A 1 3 X'2031582E353020' is no number of PIC ZZ9.99-" in result.prose


def test_the_command_to_paste_keeps_any_name(inspect):
    assert inspect("05 K PIC X(4).", b"Bonn\nKiel\n", name="--fresh").stdout.endswith(" -- --fresh\n")
