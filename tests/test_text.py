"""Export, import, and CSV and JSON Lines as the files of a step, against Python's csv and json."""

import csv
import gzip
import io
import json
import random
import re
import struct
from decimal import Decimal

import pytest
from record_model import Layout, Number, Text

FORMATS = ["csv", "jsonl"]
EBCDIC = ["--encoding", "cp037"]


def copybook(entries):
    """From entries parted by semicolons."""
    return "".join(f"       {entry.strip()}.\n" for entry in entries.split(";"))


def e(text):
    return text.encode("cp037")


def x(digits):
    return bytes.fromhex(digits)


def rdw(*records):
    return b"".join(struct.pack(">HH", len(record) + 4, 0) + record for record in records)


class Desk:
    def __init__(self, bline, folder):
        self.bline, self.folder, self.options = bline, folder, []

    def use(self, entries, *options):
        (self.folder / "r.cpy").write_text(entries if "\n" in entries else copybook(entries))
        self.options = ["--layout", "r.cpy", *options]
        return self

    def call(self, verb, data, source, output, options):
        (self.folder / source).write_bytes(data if isinstance(data, bytes) else data.encode())
        (self.folder / output).unlink(missing_ok=True)
        return self.bline(verb, *self.options, *options, source, output, cwd=self.folder)

    def succeed(self, verb, data, source, output, options):
        result = self.call(verb, data, source, output, options)
        assert (result.returncode, result.stderr) == (0, "")
        return (self.folder / output).read_bytes()

    def export(self, data, form, *options):
        return self.succeed("export", data, "in.dat", f"out.{form}", options).decode()

    def load(self, text, form, *options):
        return self.succeed("import", text, f"in.{form}", "out.dat", options)

    def refuse(self, verb, data, form, *words, options=()):
        source, output = ("in.dat", f"out.{form}") if verb == "export" else (f"in.{form}", "out.dat")
        result = self.call(verb, data, source, output, options)
        assert result.returncode == 12, result.stderr
        assert [word for word in words if word not in result.stderr] == [], result.stderr
        assert not (self.folder / output).exists()


@pytest.fixture
def desk(bline, tmp_path):
    return Desk(bline, tmp_path)


# Each has entries, options, data, its JSON, and what comes back if that is not the data.
KINDS = {
    "overpunch": (
        "01 R; 05 A PIC S9V9; 05 B PIC S99",
        ["--format", "line"],
        b"1}2A\n3q40\n",
        '{"A":-1.0,"B":21} {"A":-3.1,"B":40}',
        b"1p21\n3q40\n",
    ),
    "blocks": (
        "01 R; 05 N PIC 9; 05 T PIC X OCCURS 0 TO 2 DEPENDING ON N",
        [*EBCDIC, "--format", "bdw"],
        rdw(rdw(e("2ab"), e("0"))),
        '{"N":2,"T":["a","b"]} {"N":0,"T":[]}',
    ),
    "native binary": (
        "01 R; 05 A PIC 99 COMP-5; 05 B PIC S9(18) COMP-5; 05 C PIC 9(18) COMP-5; 05 D PIC S9(4) COMP",
        EBCDIC,
        struct.pack(">HqQh", 65535, -(2**63), 2**64 - 1, 30000),
        f'{{"A":65535,"B":{-(2**63)},"C":{2**64 - 1},"D":30000}}',
    ),
    "nested counters": (
        "01 R; 05 N PIC 9; 05 T OCCURS 0 TO 3 DEPENDING ON N; 10 M PIC 9;"
        "10 U PIC S9 COMP-3 OCCURS 0 TO 2 DEPENDING ON M; 05 Z PIC X",
        [*EBCDIC, "--format", "rdw"],
        rdw(x("F2 F1 5D F0 E9"), e("0Y")),
        '{"N":2,"T":[{"M":1,"U":[-5]},{"M":0,"U":[]}],"Z":"Z"} {"N":0,"T":[],"Z":"Y"}',
    ),
    "code page": (
        "01 R; 05 A PIC X(2); 05 B PIC S9",
        ["--encoding", "cp273"],
        x("C0D0D1"),
        '{"A":"äü","B":-1}',
    ),
    "windows text": ("01 R; 05 A PIC XX", ["--encoding", "cp1252"], x("80FF"), '{"A":"€ÿ"}'),
    "hex floats": (
        "01 R; 05 A COMP-1; 05 B COMP-2",
        EBCDIC,
        x("C2118000 4040000000000000"),
        '{"A":-17.5,"B":0.25}',
    ),
    "lower case": (
        "01 r; 05 When pic 99; 05 Parts redefines WHEN; 10 h pic 9; 10 m pic 9",
        [],
        b"07",
        '{"When":7,"Parts":{"h":0,"m":7}}',
    ),
    "scaling": (
        "01 R; 05 A PIC SVPP9 COMP-3; 05 B PIC 9PPP; 05 C PIC 9PP; 05 D PIC VP(16)99",
        [],
        b"\x4d7012",
        '{"A":-0.004,"B":7000,"C":0,"D":0.000000000000000012}',
    ),
    "wide": (
        "01 R; 05 A PIC S9(20)V9(18) COMP-3; 05 B PIC 9(4) COMP-3",
        [],
        x("0" + "9" * 37 + "1D 01234F"),
        f'{{"A":-{"9" * 20}.{"9" * 17}1,"B":1234}}',
    ),
    "signs": (
        "01 R; 05 A PIC S9 COMP-3 OCCURS 7",
        [],
        x("1A 1B 1C 1D 1E 1F 0D"),
        '{"A":[1,-1,1,-1,1,1,0]}',
        x("1C 1D 1C 1D 1C 1C 0C"),
    ),
    "invalid views": (
        "01 R; 05 T PIC X(3); 05 Z REDEFINES T PIC 9V99; 05 P REDEFINES T PIC S999 COMP-3",
        EBCDIC,
        e("125no    ") + x("001F00"),
        '{"T":"125","Z":1.25,"P":null} {"T":"no","Z":null,"P":null} {"T":"","Z":null,"P":null} '
        r'{"T":"\u0000\u001f","Z":null,"P":1}',
        e("125no    ") + x("001F40"),
    ),
    "trimmed binary": (
        "01 R; 05 T PIC X(4); 05 B REDEFINES T PIC 9(9) COMP",
        EBCDIC,
        x("C1004000 00000000"),
        f'{{"T":"A","B":{0xC1004000}}} {{"T":"","B":0}}',
    ),
    "text over packed in ascii": (
        "01 R; 05 T PIC X(2); 05 P REDEFINES T PIC S999 COMP-3",
        [],
        x("987D") + "é".encode(),
        '{"T":null,"P":-987} {"T":"é","P":null}',
    ),
    "national views": (
        "01 R; 05 T PIC X(4); 05 U REDEFINES T PIC NN",
        EBCDIC,
        x("04C10000 00000000"),
        '{"T":"\x9cA","U":"\u04c1"} {"T":"","U":""}',
    ),
    "short record": (
        "01 R; 05 T PIC X(4); 05 B REDEFINES T PIC 9(9) COMP",
        ["--format", "rdw"],
        rdw(b"ab"),
        '{"T":"ab","B":null}',
    ),
    "short lines": (
        "01 R; 05 A PIC X(2); 05 B PIC 9.9-; 05 C PIC X(3)",
        ["--format", "line"],
        b"a 1.5\r\nbb2.0- c\r\n\x1a",
        '{"A":"a","B":1.5,"C":""} {"A":"bb","B":-2.0,"C":"\\u0020c"}',
        b"a 1.5\nbb2.0- c\n",
    ),
    "separate signs": (
        "01 R; 05 A PIC S9V9 SIGN LEADING SEPARATE; 05 B PIC S9 TRAILING SEPARATE",
        EBCDIC,
        e("-057+"),
        '{"A":-0.5,"B":7}',
    ),
    "slack": (
        "01 R; 05 A PIC X; 05 B PIC S9(9) COMP SYNC",
        EBCDIC,
        e("A   ") + x("FFFFFFFE"),
        '{"A":"A","B":-2}',
    ),
    "filler": (
        "01 R; 05 FILLER PIC XX VALUE 'ok'; 05 A PIC X VALUE 'z'; 88 IS-A VALUE 'a'; 05 FILLER PIC 99;"
        "05 FILLER OCCURS 2; 10 K PIC X; 10 FILLER PIC X VALUE '-'; 10 V PIC 9; 66 B RENAMES A",
        [],
        b"?? 12p?1q?2",
        '{"A":"","K":["p","q"],"V":[1,2]}',
        b"ok   p-1q-2",
    ),
    "edited": (
        "01 R; 05 A PIC $$,$$9.99CR; 05 B PIC 9(3).9; 05 C PIC Z9-; 05 D PIC XX/XX",
        [],
        b"$1,234.50CR7.5   4+ab/cd",
        '{"A":-1234.50,"B":7.5,"C":4,"D":"ab/cd"}',
        b"$1,234.50CR007.5 4 ab/cd",
    ),
    "national and justified": (
        "01 R; 05 A PIC N(4); 05 B PIC X(3) JUST; 05 C PIC N",
        [],
        "ж😀 ".encode("utf-16-be") + b"  b\0 ",
        '{"A":"ж😀","B":"\\u0020\\u0020b","C":""}',
    ),
    "twins": (
        "01 R; 05 A PIC X; 05 A PIC X; 05 G; 10 A PIC X; 05 B-C PIC X; 05 B_C PIC X",
        [],
        b"12345",
        '{"A":"1","A#2":"2","G":{"A":"3"},"B-C":"4","B_C":"5"}',
    ),
    "types": (
        "01 H; 05 K PIC X; 05 D PIC X(3); 01 L; 05 K PIC X; 05 N PIC S9 COMP-3",
        ["--format", "rdw", "--type", "H: K OF H = 'H'", "--type", "L: OTHER"],
        rdw(b"Habc", b"L\x9d"),
        '{"H":{"K":"H","D":"abc"}} {"L":{"K":"L","N":-9}}',
    ),
    "a type with nothing in it": (
        "01 R; 05 K PIC X; 05 A PIC 99; 05 B REDEFINES A; 10 T PIC XX",
        ["--type", "A: K = 'A'", "--type", "B: K = 'B'"],
        b"B  A12",
        '{"K":"B","B":{"T":""}} {"K":"A","A":12}',
    ),
    "rows that look like none": (
        "01 R; 05 A PIC X(5); 05 B PIC 9; 05 C REDEFINES B PIC 9",
        [],
        b"      Total7",
        '{"A":"","B":null,"C":null} {"A":"Total","B":7,"C":7}',
    ),
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_field_goes_out_and_comes_back(desk, kind):
    entries, options, data, lines, *returned = KINDS[kind]
    desk.use(entries, *options)
    assert desk.export(data, "jsonl").splitlines() == [each.replace("\\u0020", " ") for each in lines.split()]
    for form in FORMATS:
        assert desk.load(desk.export(data, form), form) == (returned or [data])[0]


def random_file(seed, encoding, count):
    rng = random.Random(seed)
    fields = [Text(f"T{i}", rng.choice([1, 7, 8, 9, 16, 17, 40])) for i in range(5)]
    for i in range(12):
        usage = rng.choice(["zoned", "packed", "binary"])
        digits = rng.randint(1, 18 if usage == "binary" or i % 3 else 38)
        fields.append(Number(f"N{i}", digits, usage, rng.randrange(digits), rng.random() < 0.7))
    rng.shuffle(fields)
    alphabets = ["abc XYZ09", "ab ,;\"'\\\n\r\t\0\x1a|" + "äß§" * (encoding != "ascii")]

    def value(field):
        if isinstance(field, Text):
            return "".join(rng.choices(rng.choice(alphabets), k=rng.randint(0, field.size))).rstrip(" \0")
        high = 10 ** rng.randint(0, field.digits) - 1
        return rng.choice([high, rng.randint(0, high), (high + 1) // 10]) * rng.choice(
            [1, -1 if field.signed else 1]
        )

    layout = Layout(fields, encoding=encoding)
    records = [{field.name: value(field) for field in fields} for _ in range(count)]
    rows = [
        {
            name: each if isinstance(each, str) else f"{Decimal(f'{each}e-{layout.fields[name].scale}'):f}"
            for name, each in record.items()
        }
        for record in records
    ]
    return layout, b"".join(map(layout.pack, records)), rows


@pytest.mark.parametrize(
    ("seed", "encoding"), list(enumerate(["ascii", "cp037", "ascii", "cp1140", "cp500"]))
)
def test_random_records_agree_with_python(desk, seed, encoding):
    layout, data, rows = random_file(seed, encoding, 4000)
    desk.use(layout.copybook, "--encoding", encoding, "--dialect", "ibm", "--threads", 1 + seed % 3)
    exported = desk.export(data, "csv")
    assert list(csv.DictReader(io.StringIO(exported, newline=""))) == rows
    assert desk.load(exported, "csv") == data
    lines = desk.export(data, "jsonl").split("\n")[:-1]
    assert [json.loads(line, parse_float=str, parse_int=str) for line in lines] == rows
    assert desk.load("\n".join(lines), "jsonl") == data

    theirs = io.StringIO(newline="")
    writer = csv.DictWriter(theirs, sorted(layout.fields), delimiter=";\t,"[seed % 3], quoting=seed % 2)
    writer.writeheader()
    writer.writerows(rows)
    assert desk.load(theirs.getvalue(), "csv") == data
    assert desk.load("".join(json.dumps(row, sort_keys=True) + "\n" for row in rows), "jsonl") == data


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("encoding", ["cp037", "iso-8859-1"])
def test_any_bytes_under_many_views_keep_their_values(desk, form, encoding):
    desk.use(
        "01 R; 05 P PIC S9(7) COMP-3; 05 G REDEFINES P; 10 A PIC X; 10 Z PIC S9; 10 B PIC S9(4) COMP;"
        "05 H REDEFINES P; 10 U PIC 999 COMP-3; 10 C PIC XX;"
        "05 F REDEFINES P COMP-1; 05 T REDEFINES P PIC X(4)",
        *("--encoding", encoding),
    )
    data = bytes(random.Random(1).choices(x("00 00 20 40 12 0C 0D 1F 3A F1 C1 D0 31 71 FF 0A 22"), k=20000))
    returned = desk.load(desk.export(data, form), form)
    assert desk.export(returned, "jsonl") == desk.export(data, "jsonl")


TABLE = "01 R; 05 N PIC 9; 05 T PIC 9 OCCURS 1 TO 2 DEPENDING ON N"
TYPED = "01 R; 05 K PIC X; 05 A PIC 9; 05 B REDEFINES A PIC X"
TYPES = ["--type", "A: K = 'A'", "--type", "B: K = 'B'"]
VIEWS = "01 R; 05 T PIC XX; 05 N REDEFINES T PIC 99"


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize(
    ("entries", "options", "data", "words"),
    [
        ("01 R; 05 A PIC 999", EBCDIC, e("1234 6"), ["Record 2", '"A"', "X'F440F6'"]),
        ("01 R; 05 A PIC S9 COMP-3 OCCURS 2", [], x("1C AC"), ["Record 1", '"A(2)"', "X'AC'"]),
        ("01 R; 05 A PIC 999", [], b"12345", ["partial record"]),
        ("01 R; 05 A PIC X", ["--format", "rdw"], rdw(b"a") + bytes(5), ["Record 2", "length of 0"]),
        ("01 R; 05 A PIC Z9.9-", ["--format", "rdw"], rdw(b"12.5"), ["ends before", '"A"']),
        ("01 R; 05 A COMP-1", [], x("0000C07F"), ['"A"', "X'0000C07F'"]),
        ("01 R; 05 A PIC XX", [], b"okM\xfc", ["Record 2", '"A"', "X'FC'", "encoding"]),
        ("01 R; 05 A PIC X", ["--encoding", "cp1252"], b"\x81", ['"A"', "X'81'"]),
        (VIEWS, [], b"M\xfc", ['"T"', "X'FC'"]),
        (TABLE, [], b"11 312", ["Record 2", '"N" holds 3']),
        (TYPED, TYPES, b"BxAx", ["Record 2", '"A"']),
        (TYPED, TYPES, b"C1", ["none of the 2 types"]),
    ],
)
def test_export_refuses_what_has_no_value(desk, form, entries, options, data, words):
    desk.use(entries, *options).refuse("export", data, form, *words)


PEOPLE = "01 R; 05 FULL-NAME PIC X(8); 05 DUE PIC S9(5)V99 SIGN LEADING SEPARATE; 05 QTY PIC 9(4)"
HEAD = "FULL-NAME,DUE,QTY\n"
CLEAN = HEAD + "Ann,-1234.50,1200\nBo,0.25,7\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.rstrip(),
        "\ufeff" + CLEAN.replace("\n", "\r\n") + "\x1a",
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\r\r\n"),
        CLEAN.replace("\n", "\n\n,,\n  \n"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace(",", ", "),
        CLEAN.replace(",", "\t"),
        "sep=|\n" + CLEAN.replace(",", "|"),
        'Dues; "draft,,\nDue\n\n' + CLEAN,
        ' qty ;Full Name;"due"\n1.200;Ann;-1.234,50\n7;"Bo" ;,25\n',
        'full_name,due,qty\nAnn,"($1,234.50)","1,200"\nBo   , +0.250 ,007\n',
        "FULL-NAME;DUE;QTY\nAnn;1\u00a0234,5- €;1'200\nBo;2,5E-01;7,00\n",
    ],
)
def test_csv_as_people_save_it(desk, text):
    assert desk.use(PEOPLE).load(text, "csv") == b"Ann     -01234501200Bo      +00000250007"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (HEAD + '"a\nb",1,1\n\nMaximilian,1,1\n', ["Line 5", '"Maximilian"', '"FULL-NAME"', "too long"]),
        (HEAD + "A,0.125,1", ["Line 2", '"0.125"', '"DUE"', "too many decimals"]),
        (HEAD + "A,100000,1", ["too large"]),
        (HEAD + "A," + "9" * 90 + ",1", ["too large"]),
        (HEAD + "A,1,-1", ['"QTY"', "no sign"]),
        (HEAD + "A,,1", ['"DUE"', "empty"]),
        *(
            (HEAD + f'A,"{bad}",1', ["not a number"])
            for bad in ["-", ".", "1-2", "--1", "1 2", "1,2,3", "1.2,3", "5%"]
        ),
        (HEAD + "A,1,1.2E+03", ["lost digits"]),
        (HEAD + 'A,1,"1,200"', ['"1,200"', "--decimal"]),
        (HEAD + "A,1.200,1", ['"1.200"', "--decimal"]),
        (HEAD + "A,1,50,1", ["4 cells", "quotes"]),
        (HEAD + "A,1", ["2 cells"]),
        (HEAD + 'A,1,1\n"B,1,1\nC,1,1\n', ["Line 3", "never closed"]),
        (HEAD + '"A"B,1,1', ["closing quote"]),
        (HEAD + "€,1,1", ["cp037 lacks", "€"]),
        (HEAD.encode() + b"J\xf6rg,1,1", ["not UTF-8", "J\\xF6rg"]),
        (CLEAN.encode("utf-16"), ["UTF-16"]),
        (CLEAN + "Total,-1234.25,1207\n", ["Line 4", "total"]),
        ("FULL-NAME,DUE,QTY,\nA,1,1,x", ["column 4", "no name"]),
        ("title\nFULL-NAME,DUES,QTY\n", ["Line 2", '"DUES"', 'mean "DUE"']),
        ("FULL-NAME,QTY\n", ['"DUE" is missing']),
        ("FULL-NAME,DUE,QTY,due\n", ["two columns"]),
        ("A,1,1\n", ["no header"]),
        ("A,1,1\n" + CLEAN, ["Line 1", "above the header"]),
    ],
)
def test_csv_faults_are_named(desk, text, words):
    desk.use(PEOPLE, *EBCDIC).refuse("import", text, "csv", *words)


def test_a_stated_decimal_mark_decides(desk):
    desk.use("01 R; 05 A PIC 9(4)V999")
    assert desk.load("A\n1.234\n", "csv") == b"0001234"
    assert desk.load("A\n1.234\n", "csv", "--decimal", "comma") == b"1234000"
    desk.refuse("import", "A\n1.5\n", "csv", "decimal mark", options=["--decimal", "comma"])
    desk.use("01 R; 05 A PIC 9V9; 05 B PIC X")
    assert desk.export(b"15x", "csv", "--decimal", "comma", "--line-end", "crlf") == "A;B\r\n1,5;x\r\n"
    assert desk.export(b"15x", "csv", "--decimal", "comma", "--delimiter", ",") == 'A,B\n"1,5",x\n'
    assert desk.export(b"15x", "tsv") == "A\tB\n1.5\tx\n"


@pytest.mark.parametrize(
    ("entries", "form", "text", "words"),
    [
        (VIEWS, "csv", "T,N\n12,13", ['"12"', '"13"', "contradicts"]),
        (VIEWS, "jsonl", '{"T":"","N":13}', ["contradicts"]),
        (VIEWS, "jsonl", "{}", ['"T" is missing']),
        (TABLE, "csv", "N,T(1),T(2)\n1,5,6", ['"T(2)"', 'raise "N"']),
        (TABLE, "csv", "N,T(1),T(2)\n2,5,", ['"T(2)" is empty']),
        (TABLE, "csv", "N,T(1)\n2,5", ['"T(2)" is missing']),
        (TABLE, "jsonl", '{"N":0,"T":[]}', ['"N" holds 0']),
        (TABLE, "jsonl", '{"N":2,"T":[1,2,3]}', ["more than 2"]),
        (TABLE, "jsonl", '{"T":[1]}', ['"N" is missing']),
        (TABLE, "jsonl", '{"N":1,"T":1}', ["must be an array"]),
        (TABLE, "jsonl", '\n{"N":null,"T":[1]}', ["Line 2", '"N" is null']),
        (TABLE, "jsonl", '{"N":1,"n":1}', ["twice"]),
        (TABLE, "jsonl", '{"M":1}', ['key "M"']),
        (TABLE, "jsonl", '{"N":"1,000"}', ["not a number"]),
        (TABLE, "jsonl", '{"N":1e999999999999,"T":[1]}', ["too large"]),
        (TABLE, "jsonl", '{\n"N":1}', ["one line"]),
        (TABLE, "jsonl", '[{"N":1,"T":[1]}]', ["jq -c"]),
        (TABLE, "jsonl", '{"N":1,"T":[1]}{', ["end of the line"]),
        (VIEWS, "jsonl", r'{"T":"\ud83d"}', ["surrogate"]),
        (TYPED, "csv", "K,A,B\nA,,x", ['"B"', 'type "A"']),
        (TYPED, "csv", "K,A,B\nA,,", ['"A" is empty']),
        (TYPED, "jsonl", '{"K":"A"}', ['"A" is missing']),
        (TYPED, "jsonl", '{"K":"C"}', ["none of the 2 types"]),
    ],
)
def test_import_refuses_what_makes_no_record(desk, entries, form, text, words):
    desk.use(entries, *TYPES * (entries == TYPED)).refuse("import", text, form, *words)


def test_what_people_leave_out(desk):
    assert desk.use(VIEWS).load("N\n7\n", "csv") == b"07"
    assert desk.load('{"t":null, "n" : 0.7e1}\n{"T":"\\u00e9"}', "jsonl") == "07é".encode()
    assert desk.use(TABLE).load("N,T(1)\n1,5\n", "csv") == b"15 "
    assert desk.use("01 R; 05 A PIC X(4) JUST").load('A\n5"\n', "csv") == b'  5"'
    assert desk.load("", "csv") == desk.load("A\n", "csv") == desk.load("\n", "jsonl") == b""


def test_spreadsheets_get_text_as_text(desk):
    desk.use("01 R; 05 T PIC X(4); 05 N PIC S9")
    data = b"=A1 q007 1'x  2a-1 3"
    assert desk.export(data, "csv") == "T,N\n=A1,-1\n007,1\n'x,2\na-1,3\n"
    safe = desk.export(data, "csv", "--spreadsheet")
    assert safe == "\ufeffT,N\n'=A1,-1\n'007,1\n''x,2\na-1,3\n"
    assert desk.load(safe, "csv", "--spreadsheet") == data


def test_spreadsheets_make_no_dates_and_round_no_numbers(desk):
    changed = ["MAR1", "1-Sept", "Jan 5", "9 AM", "true", "FALSE", "1E5", "50%"]
    kept = ["MAY", "E1", "MARK 2", "AM 1", "TRUCK", "FALS", "5 kg"]
    desk.use("01 R; 05 T PIC X(6); 05 N PIC 9(16)")
    data = "".join(f"{text:6}{7:016}" for text in changed + kept).encode() + b"a     4111111111111111"
    safe = desk.export(data, "csv", "--spreadsheet")
    assert safe.splitlines()[1:] == [f"'{t},7" for t in changed] + [f"{t},7" for t in kept] + [
        "a,'4111111111111111"
    ]
    assert desk.load(safe, "csv", "--spreadsheet") == data
    desk.refuse("import", "T,N\na,'\n", "csv", "is not a number", options=["--spreadsheet"])


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("encoding", ["ascii", "cp037"])
def test_an_empty_national_view_stays_empty(desk, form, encoding):
    desk.use("01 R; 05 T PIC X(6); 05 G REDEFINES T; 10 A PIC XX; 10 N PIC NN", "--encoding", encoding)
    returned = desk.load(desk.export("ab".encode(encoding) + bytes(4), form), form)
    assert desk.export(returned, "csv") == "T,A,N\nab,ab,\n"


def test_an_edited_number_that_may_be_cut_short_is_refused(desk):
    desk.use("01 R; 05 A PIC ZZZZ9", "--format", "line")
    desk.refuse("export", b"12345\n123\n", "csv", 'invalid number in field "A"', "Record 2")


def test_pipes_names_and_compression(desk, bline, tmp_path):
    def call(*words, **options):
        return bline(words[0], *desk.options, *words[1:], cwd=tmp_path, **options)

    desk.use("01 R; 05 A PIC 99")
    assert call("export", "-", input="12").stdout == "A\n12\n"
    assert call("export", "--to", "JSON", "-", input="12").stdout == '{"A":12}\n'
    assert call("export", "-", "--output", "a.jsonl.gz", input="12").returncode == 0
    assert gzip.decompress((tmp_path / "a.jsonl.gz").read_bytes()) == b'{"A":12}\n'
    assert call("import", "a.jsonl.gz").stdout == "12"
    assert call("import", "--format", "csv", "-", input="a\n3").stdout == "03"
    assert "--from csv" in call("import", "-", input="").stderr
    assert call("export", "--to", "xml", "-", input="").returncode == 16


def test_damaged_text_is_read_or_refused(desk):
    entries, options, data, *_ = KINDS["nested counters"]
    desk.use(entries, *options)
    rng = random.Random(5)
    for form in FORMATS:
        sound = desk.export(data, form).encode()
        for _ in range(100):
            at = rng.randrange(len(sound))
            text = (
                sound[:at]
                + bytes(rng.choices(b'",\\\n\r[]{}u0-e.\xff\0', k=2))
                + sound[at + rng.choice([0, 2, 999]) :]
            )
            result = desk.call("import", text, f"in.{form}", "out.dat", [])
            assert result.returncode == 0 or (
                result.returncode == 12 and re.search("Line|header", result.stderr)
            )


JOB = """job: text
files:
  master: {{path: master.{0}, layout: r.cpy, key: ID, format: {0}}}
  trans: {{like: master, path: trans.{0}}}
  new: {{like: master, path: new.{1}, format: {1}}}
steps:
  - name: post
    update: {{master: master, transactions: trans, output: new}}
    on-transaction: ADD DUE OF TRANS TO DUE OF MASTER
    checks:
      - SUM(DUE OF NEW) = SUM(DUE OF MASTER) + SUM(DUE OF TRANS)
"""


@pytest.mark.parametrize("source", FORMATS)
@pytest.mark.parametrize("output", FORMATS)
def test_a_step_reads_and_writes_text_and_restarts(desk, bline, tmp_path, source, output):
    """Quoted line breaks and blank rows fall on every kind of boundary."""

    def spell(form, ids, due, mark=",", delimiter=";", gap=""):
        note = '1;x\n2;"y"\n'
        if form == "jsonl":
            return "".join(f'{gap}{{"ID":{i},"NOTE":{json.dumps(note)},"DUE":{due(i)}.50}}\n' for i in ids)
        quoted = note.replace('"', '""')
        rows = (gap + delimiter.join([str(i), f'"{quoted}"', f"{due(i)}{mark}50\n"]) for i in ids)
        return delimiter.join(["ID", "NOTE", "DUE\n"]) + "".join(rows)

    ids = range(30000)
    desk.use("01 R; 05 ID PIC 9(6); 05 NOTE PIC X(12); 05 DUE PIC S9(7)V99 COMP-3")
    (tmp_path / f"master.{source}").write_text(spell(source, ids, int, gap="\n") + "\n")
    (tmp_path / f"trans.{source}").write_text(spell(source, sorted([*ids[::3]] * 2), lambda _: 1))
    (tmp_path / "job.yaml").write_text(JOB.format(source, output))
    run = ["run", "job.yaml", "--partitions", 5, "--threads", 3, "--no-sync"]
    assert bline(*run, "--simulate-failure", "partition=3", cwd=tmp_path).returncode == 12
    result = bline(*run, cwd=tmp_path)
    assert result.returncode == 0 and "reused" in result.stdout, result.stderr
    habits = {} if source == "csv" else {"mark": ".", "delimiter": ","}
    assert (tmp_path / f"new.{output}").read_text() == spell(
        output, ids, lambda i: i + 3 * (i % 3 == 0), **habits
    )
