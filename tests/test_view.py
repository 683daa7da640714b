"""`bline view`, on files that GnuCOBOL and Python wrote."""

import os
import pty
import struct
import subprocess

import pytest

ITEM = "01 ITEM.\n  05 NAME PIC X(4).\n  05 PRICE PIC S9(3)V99 COMP-3.\n"
ITEMS = b"nut \x00\x12\x5c" + b"bolt\x99\x99\x9d" + b"cog \x00\x00\x0c"


@pytest.fixture
def view(bline, tmp_path):
    def run(copybook, data, *options):
        (tmp_path / "x.cpy").write_text(copybook)
        (tmp_path / "x.dat").write_bytes(data)
        return bline("view", "--layout", "x.cpy", *options, "x.dat", cwd=tmp_path)

    return run


def test_skip_count_and_hex(view):
    result = view(ITEM, ITEMS, "--skip", 1, "--count", 1, "--hex")
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout == "Record 2\n  NAME   bolt     626F6C74\n  PRICE  -999.99  99999D\n"


def rdw(*records):
    return b"".join(struct.pack(">HH", len(record) + 4, 0) + record for record in records)


def test_several_records_make_a_table(view):
    assert view(ITEM, ITEMS + b"\x1b[2J\x00\x1a\x5c").stdout.splitlines() == [
        "Record  NAME       PRICE",
        "     1  nut         1.25",
        "     2  bolt     -999.99",
        "     3  cog         0.00",
        "     4  ·[2J  !X'001A5C'",
        "",
        "! In record 4, PRICE: X'001A5C' is invalid packed decimal: byte 2 holds the digit A",
    ]


def test_a_wide_table_is_made_only_on_request(view):
    copybook, data = "05 CELL PIC X(5) OCCURS 40.", b"abcde" * 80
    assert view(copybook, data).stdout.startswith("Record 1\n  CELL(1)   abcde\n")
    assert view(copybook, data, "--table").stdout.splitlines()[2].split() == ["2"] + ["abcde"] * 40


def test_chosen_fields(view):
    copybook = "05 ID PIC X. 05 ROW OCCURS 2. 10 CELL PIC 9 OCCURS 2.\n05 PAIR. 10 A PIC X. 10 B PIC X."
    result = view(copybook, b"i1234ab", "--fields", "pair, CELL(2,1),ID", "--table", "--hex")
    heading, row = (line.split() for line in result.stdout.splitlines())
    assert heading[1::2] == ["A", "B", "CELL(2,1)", "ID"]
    assert row == ["1", "a", "61", "b", "62", "3", "33", "i", "69"]


def test_record_by_number(view):
    assert view(ITEM, ITEMS, "--record", 3).stdout == "Record 3\n  NAME   cog\n  PRICE  0.00\n"
    result = view(ITEM, ITEMS, "--record", 4)
    assert (result.returncode, result.stdout) == (4, "")
    assert "the file has 3 records" in result.stderr


def test_a_terminal_gets_one_screen(view, tmp_path):
    command = view("05 A PIC X.", b"x" * 30).args
    for options, rows in [([], 20), (["--all"], 30)]:
        reader, writer = pty.openpty()
        result = run_into(writer, command + options, tmp_path)
        os.close(writer)
        with open(reader, "rb", buffering=0) as screen:
            assert all(screen.readline() for _ in range(rows + 1))
            with pytest.raises(OSError, match="Input/output"):
                screen.readline()
        assert ("--all" in result.stderr) == (rows == 20)


def test_each_type_shows_its_own_view(view):
    copybook = "01 WORD. 05 KIND PIC X. 05 LETTERS PIC XX.\n01 SUM-UP. 05 SORT-OF PIC X. 05 DIGITS PIC 99."
    types = ["--type", 'WORD: KIND = "W"', "--type", 'SUM-UP: KIND = "S"']
    result = view(copybook, b"WabS12?cd", *types, "--list")
    assert result.returncode == 0
    assert [" ".join(line.split()) for line in result.stdout.splitlines() if line] == [
        *("Record 1", "WORD", "KIND W", "LETTERS ab"),
        *("Record 2", "SUM-UP", "SORT-OF S", "DIGITS 12"),
        *("Record 3", "! a record is of none of the 2 types", "(of no type) ?cd"),
    ]


def test_nothing_is_read_past_a_bad_counter(view):
    copybook = "05 N PIC 9. 05 ENTRY-X PIC X OCCURS 0 TO 3 DEPENDING ON N.\n05 TOTAL PIC 9."
    result = view(copybook, rdw(b"1a7", b"5abc8", b"09"), "--format", "rdw", "--list")
    assert result.returncode == 0
    first, second, third = (
        [" ".join(x.split()) for x in r.splitlines()] for r in result.stdout.split("\n\n")
    )
    assert first == ["Record 1", "N 1", "ENTRY-X(1) a", "TOTAL 7"]
    assert "holds 5" in second[1]
    assert second[2:] == ["N 5", "TOTAL (not found)", "(the rest) abc8"]
    assert third == ["Record 3", "N 0", "TOTAL 9"]


def test_padding_is_never_shown_as_a_binary_number(view):
    result = view("05 A PIC X. 05 B PIC 9(4) COMP.", rdw(b"a\0\7", b"b"), "--format", "rdw")
    assert [line.split() for line in result.stdout.splitlines()[1:3]] == [["1", "a", "7"], ["!2", "b"]]
    assert "! In record 2: a record of 1 byte" in result.stdout


def test_a_long_variable_file_is_shown_up_to_its_fault(view):
    data = rdw(*(b"%06d" % n for n in range(60_000))) + b"\0\1\0\0"
    assert view("05 N PIC 9(6).", data, "--format", "rdw", "--count", 2).returncode == 0
    result = view("05 N PIC 9(6).", data, "--format", "rdw")
    assert [int(x.split()[1]) for x in result.stdout.splitlines() if x[-1:].isdigit()] == list(range(60_000))
    assert result.returncode == 12
    assert "Record 60,001" in result.stderr


def test_groups_tables_and_extra_bytes(view):
    copybook = "05 ROW OCCURS 2. 10 TAG PIC X. 10 CELL PIC 9 OCCURS 2. 05 PIC X."
    assert view(copybook, b"a12b34\x1bzz", "--length", 9).stdout.splitlines() == [
        "Record 1",
        "  ROW(1)",
        "    TAG(1)           a",
        "    CELL(1,1)        1",
        "    CELL(1,2)        2",
        "  ROW(2)",
        "    TAG(2)           b",
        "    CELL(2,1)        3",
        "    CELL(2,2)        4",
        "  FILLER             ·",
        "  (past the layout)  zz",
    ]


MOVES = [
    ("S9(5)V99", "-123.45"),
    ("S9(3) SIGN LEADING", "-120"),
    ("S9(3) SIGN LEADING SEPARATE", "-7"),
    ("S9(3) SIGN TRAILING SEPARATE", "7"),
    ("S9(4)V99 COMP-3", "-1234.50"),
    ("9(37) COMP-3", "1234567890" * 3 + "1234567"),
    ("S9(20)V9(18)", "-12345678901234567890.123456789012345678"),
    ("99PPP", "12000"),
    ("VPP99", "0.0012"),
    ("S99 COMP", "-99"),
    ("S9(16)V99 BINARY", "-1234567890123456.78"),
    ("S9(9) COMP-5", "-123456789"),
]


def test_values_that_gnucobol_wrote(view, tmp_path):
    copybook = "01 R.\n" + "".join(f"05 F{i} PIC {picture}.\n" for i, (picture, _) in enumerate(MOVES))
    moves = "".join(f"MOVE {value} TO F{i}\n" for i, (_, value) in enumerate(MOVES))
    (tmp_path / "write.cob").write_text(
        "IDENTIFICATION DIVISION. PROGRAM-ID. W. DATA DIVISION. WORKING-STORAGE SECTION.\n"
        f"{copybook}PROCEDURE DIVISION.\n{moves}DISPLAY R WITH NO ADVANCING.\n"
    )
    subprocess.run(["cobc", "-x", "-free", "write.cob"], cwd=tmp_path, check=True)
    result = view(copybook, subprocess.check_output([tmp_path / "write"]))
    assert [line.split()[1] for line in result.stdout.splitlines()[1:]] == [value for _, value in MOVES]


def test_ebcdic(view):
    data = "Müll".encode("cp273") + b"\xf1\xf2\xd3" + b"\x01\x02"
    result = view("05 A PIC X(4). 05 B PIC S99V9. 05 C PIC 9 COMP-5.", data, "--encoding", "cp273")
    assert result.stdout == "Record 1\n  A  Müll\n  B  -12.3\n  C  258\n"


def test_invalid_numbers_are_shown_with_their_cause(view):
    result = view(ITEM, b"nut \x00\x1a\x5c" + ITEMS, "--list")
    assert result.returncode == 0
    assert "PRICE  X'001A5C' is invalid packed decimal: byte 2 holds the digit A\n" in result.stdout
    assert "Record 4" in result.stdout


def test_partial_last_record_follows_the_whole_ones(view):
    result = view(ITEM, ITEMS + b"pi")
    assert result.returncode == 12
    assert result.stdout.splitlines()[-1].split() == ["3", "cog", "0.00"]
    assert "Record 4" in result.stderr
    assert "2 of its 7 bytes" in result.stderr


@pytest.mark.parametrize(("data", "skip", "message"), [(b"", 0, "0 records"), (ITEMS, 3, "3 records")])
def test_nothing_to_show(view, data, skip, message):
    result = view(ITEM, data, "--skip", skip)
    assert (result.returncode, result.stdout) == (0, "")
    assert message in result.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--length", 6], "less than the 7 bytes"),
        (["--encoding", "cp37"], '"cp037"'),
        (["--dialect", "imb"], '"ibm"'),
        (["--fields", "NAME,PRISE"], '"PRICE"'),
        (["--find", "nut"], "needs --key"),
        (["--key", "NAME"], "need --find"),
        (["--key", "PRICE", "--find", "1.234"], "does not fit"),
        (["--record", 2, "--skip", 1], "does not go with"),
        (["--layout", "gone.cpy"], '"gone.cpy": No such file'),
    ],
)
def test_cannot_start(view, options, message):
    result = view(ITEM, ITEMS, *options)
    assert (result.returncode, result.stdout) == (16, "")
    assert message in result.stderr


def test_missing_file_and_missing_layout(bline, tmp_path):
    (tmp_path / "x.cpy").write_text(ITEM)
    for arguments, message in [(["--layout", "x.cpy"], '"gone.dat": No such file'), ([], "option --layout")]:
        result = bline("view", *arguments, "gone.dat", cwd=tmp_path)
        assert result.returncode == 16
        assert message in result.stderr


def run_into(output, command, folder):
    return subprocess.run(command, cwd=folder, stdout=output, stderr=subprocess.PIPE, text=True, timeout=60)


def test_closed_pipe_ends_at_once_and_quietly(view, tmp_path):
    command = view(ITEM, ITEMS).args
    os.truncate(tmp_path / "x.dat", 7 * 10**9)
    reader, writer = os.pipe()
    os.close(reader)
    result = run_into(writer, command, tmp_path)
    os.close(writer)
    assert (result.returncode, result.stderr) == (0, "")


def test_full_disk_is_an_error(view, tmp_path):
    with open("/dev/full", "wb") as full:
        result = run_into(full, view(ITEM, ITEMS).args, tmp_path)
    assert result.returncode == 12
    assert "cannot write to standard output: No space left" in result.stderr


def test_utf8_shows_as_its_characters(view):
    data = "Köln€\0".encode() + b"\xc2\x9b2J\xf6x\xc3  "
    assert view("05 T PIC X(9).", data).stdout.split()[2:] == ["1", "Köln€·", "2", "··2J·x·"]


def test_an_invalid_edited_number_is_marked(view):
    lines = view("05 A PIC ZZ9-.", b" 12+1X2 12  ").stdout.splitlines()
    assert [line.split()[1] for line in lines[1:4]] == ["12+", "!X'31583220'", "!X'31322020'"]
    assert lines[5] == "! In record 2, A: X'31583220' is no number of PIC ZZ9-: it reads \"1X2 \""


def test_a_name_tells_csv(bline, tmp_path):
    (tmp_path / "x.cpy").write_text(ITEM)
    (tmp_path / "x.csv").write_text("NAME,PRICE\nnut,1.25\n\n")
    shown = bline("view", "--layout=x.cpy", "x.csv", cwd=tmp_path)
    assert shown.stdout == "Record 1\n  NAME   nut\n  PRICE  1.25\n"
    exported = bline("export", "--layout=x.cpy", "--to=jsonl", "x.csv", cwd=tmp_path)
    assert exported.stdout == '{"NAME":"nut","PRICE":1.25}\n'
