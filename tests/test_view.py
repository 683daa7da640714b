"""`bline view`, on files that GnuCOBOL and Python wrote."""

import os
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
    result = view(ITEM, b"nut \x00\x1a\x5c" + ITEMS)
    assert result.returncode == 0
    assert "PRICE  X'001A5C' is invalid packed decimal: byte 2 holds the digit A\n" in result.stdout
    assert "Record 4" in result.stdout


def test_partial_last_record_follows_the_whole_ones(view):
    result = view(ITEM, ITEMS + b"pi")
    assert result.returncode == 12
    assert result.stdout.endswith("Record 3\n  NAME   cog\n  PRICE  0.00\n")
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
