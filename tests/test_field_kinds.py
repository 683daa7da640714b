"""Rules and keys over RENAMES, floats, national text and the rarer numbers, constants and varying text."""

import struct
import subprocess

import pytest
from rule_bench import File, run_update

OPAQUE = "05 K PIC X. 05 G. 10 F COMP-2. 10 N PIC N(2). 10 X PIC X."


def opaque(key, number, text, letter):
    return key + struct.pack("<d", number) + text.encode("utf-16-be") + letter


def test_renames_serve_in_rules_and_keys(tmp_path):
    master = File(
        "05 A PIC X. 05 B PIC 99. 05 C PIC 99. 05 D PIC X.\n"
        "66 M-KEY RENAMES A THRU B. 66 ALIAS RENAMES C. 88 SEVEN VALUE 7. 66 TAIL RENAMES C THRU D.",
        ["a0105x", "a0206y"],
        "M-KEY",
    )
    trans = File("05 TA PIC X. 05 TB PIC 9(3) COMP-3.", [b"a\x00\x2f"], ["TA", "TB"])
    rules = {"on_transaction": "ADD 1 TO ALIAS", "on_master": "IF SEVEN MOVE '99z' TO TAIL END-IF"}
    outcome = run_update(tmp_path, master, trans, **rules)
    assert outcome.return_code == 0, outcome.message
    assert outcome.lines("new") == ["a0105x", "a0299z"]


def test_rare_numbers_are_keys_operands_and_sums(tmp_path):
    def record(key, wide, compact, short):
        return (
            bytes.fromhex(f"{key:04}")
            + wide.to_bytes(12, "big", signed=True)
            + compact.to_bytes(3, "big")
            + short
        )

    fields = "05 K PIC 9(4) COMP-6. 05 W PIC S9(28) COMP. 05 X PIC X(3) COMP-X. 05 S BINARY-SHORT."
    outcome = run_update(
        tmp_path,
        File(fields, [record(9, -(10**26), 1, b"\xff\xff"), record(10, 5, 2**24 - 11, b"\x02\x00")], "K"),
        on_master="COMPUTE W = W * 10 + S\nADD K TO X",
        checks=["SUM(K OF new) = 19", f"SUM(W OF new) = {51 - 10**27}"],
    )
    assert outcome.return_code == 0, outcome.message
    assert outcome.records("new") == [
        record(9, -(10**27) - 1, 10, b"\xff\xff"),
        record(10, 52, 2**24 - 1, b"\x02\x00"),
    ]


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("MOVE CORRESPONDING G OF trans TO G OF master", (2.5, "Ωé", b"t")),
        ("MOVE G OF trans TO G OF master", (2.5, "Ωé", b"t")),
        ("INITIALIZE G OF master", (0, "  ", b" ")),
        ("INITIALIZE F OF master", (0, "ab", b"m")),
        ("INITIALIZE N OF master", (0.1, "  ", b"m")),
        ("INITIALIZE G OF master REPLACING ALPHANUMERIC BY 'z'", (0.1, "ab", b"z")),
    ],
)
def test_rules_carry_floats_and_national_text(tmp_path, rule, expected):
    master = File(OPAQUE, [opaque(b"1", 0.1, "ab", b"m")], "K")
    trans = File(OPAQUE, [opaque(b"1", 2.5, "Ωé", b"t")], "K")
    outcome = run_update(tmp_path, master, trans, on_transaction=rule)
    assert outcome.return_code == 0, outcome.message
    assert outcome.records("new") == [opaque(b"1", *expected)]


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("ADD 1 TO F", "floating point"),
        ("IF F > 0 CONTINUE END-IF", "floating point"),
        ("INITIALIZE G REPLACING NUMERIC BY 1", "floating point"),
        ("MOVE 'a' TO N", "national text"),
        ("INITIALIZE N(1:1)", "national text"),
        ("INITIALIZE BOTH", "level 66"),
    ],
)
def test_rules_cannot_look_into_them(tmp_path, rule, message):
    outcome = run_update(tmp_path, File(OPAQUE + " 66 BOTH RENAMES F THRU N.", [], "K"), on_master=rule)
    assert outcome.return_code == 16
    assert message in outcome.message


def test_working_copies_a_file(tmp_path):
    (tmp_path / "rate.cpy").write_text("01 :P:-RATE PIC 9 VALUE 3.")
    outcome = run_update(
        tmp_path,
        File("05 K PIC X. 05 N PIC 99.", ["a07"], "K"),
        working="COPY '../rate' REPLACING ==:P:== BY ==WS==.",
        on_master="MULTIPLY WS-RATE BY N",
    )
    assert outcome.lines("new") == ["a21"]


def cobol_shows(folder, data, statements, special_names="", options=()):
    (folder / "p.cob").write_text(
        "IDENTIFICATION DIVISION. PROGRAM-ID. P. ENVIRONMENT DIVISION. CONFIGURATION SECTION.\n"
        f"{special_names}\nDATA DIVISION. WORKING-STORAGE SECTION.\n{data}\n"
        f"PROCEDURE DIVISION.\n{statements}.\n"
    )
    shown = subprocess.check_output(["cobc", "-xj", "-free", "-w", *options, "p.cob"], cwd=folder, text=True)
    return shown.splitlines()


SHOWN = "05 K PIC X. 05 OUT PIC X(12). 05 SIZE-OF PIC 99. 05 FLAG PIC X."
VARYING = """01 N PIC 9.
01 G VALUE '<<abcd12'. 05 HEAD PIC XX. 05 T PIC XX OCCURS 0 TO 3 DEPENDING N.
01 BARE VALUE '12x'. 05 C PIC X OCCURS 0 TO 3 DEPENDING N.
01 REC. 05 M PIC 9. 05 AMOUNT PIC 9(5) COMP-3 OCCURS 0 TO 3 DEPENDING M."""
LONGER = "01 G. 05 A PIC XX. 05 B REDEFINES A PIC X(5). 05 C REDEFINES A PIC X. 05 D PIC X."


@pytest.mark.parametrize(("encoding", "collation"), [("ascii", "ebcdic"), ("cp037", "ascii")])
@pytest.mark.parametrize(
    ("working", "rules"),
    [
        (VARYING, "MOVE 1 TO N MOVE G TO OUT MOVE LENGTH OF G TO SIZE-OF"),
        (VARYING, "MOVE 0 TO N MOVE BARE TO OUT IF G = '<<' MOVE 'Y' TO FLAG END-IF"),
        (VARYING, "MOVE 2 TO N IF BARE IS NUMERIC AND G < '<<abcd1' MOVE 'Y' TO FLAG END-IF"),
        (VARYING, "MOVE 2 TO M COMPUTE SIZE-OF = FUNCTION LENGTH(REC)"),
        (LONGER, "MOVE 'abcde' TO B MOVE 'f' TO D MOVE G TO OUT MOVE LENGTH OF G TO SIZE-OF"),
        (
            "78 MOST VALUE 3. 78 STAR VALUE '*'. 78 LIMIT-OF VALUE MOST. 01 CODES CONSTANT AS 'ab'.",
            "MOVE ALL STAR TO OUT MOVE CODES TO OUT(MOST:LIMIT-OF) COMPUTE SIZE-OF = MOST * 4 "
            "IF OUT(1:1) = STAR MOVE 'Y' TO FLAG END-IF",
        ),
    ],
)
def test_rules_agree_with_gnucobol(tmp_path, working, rules, encoding, collation):
    data = f"01 R VALUE '1............00N'. {SHOWN}\n{working}"
    expected = cobol_shows(tmp_path, data, f"{rules} DISPLAY R", options=["-flarger-redefines-ok"])
    master = File(SHOWN, ["1............00N"], "K")
    outcome = run_update(
        tmp_path, master, encoding=encoding, collation=collation, working=working, on_master=rules
    )
    assert outcome.return_code == 0, outcome.message
    assert [outcome.data("new").decode(encoding)] == expected


def test_a_decimal_comma_agrees_with_gnucobol(tmp_path, bline):
    fields = "05 K PIC X. 05 A PIC Z.ZZZ.ZZ9,99-. 05 B PIC **9,9(3). 05 C PIC IS 999,99."
    fields += " 05 D PIC 9V9 VALUE 1,5."
    rules = "MOVE 0 TO K COMPUTE A = -12345 / 4 COMPUTE B = 3 / 8 MOVE D TO C"
    data = "01 R.\n" + fields.replace(". ", ".\n")
    expected = cobol_shows(tmp_path, data, f"{rules} DISPLAY R", "SPECIAL-NAMES. DECIMAL-POINT IS COMMA.")[0]
    copybook = f"DECIMAL-POINT IS COMMA.\n{data}"
    master = File(f"05 ID PIC X. 05 OUT PIC X({len(expected)}).", ["1" + " " * len(expected)], "ID")
    outcome = run_update(tmp_path, master, working=copybook, on_master=f"{rules} MOVE R TO OUT")
    assert outcome.lines("new") == ["1" + expected]
    (tmp_path / "x.cpy").write_text(copybook)
    (tmp_path / "x.dat").write_text(expected)
    exported = bline("export", "--layout", "x.cpy", "--to", "csv", "x.dat", cwd=tmp_path)
    assert exported.stdout.splitlines()[1] == "0,-3086.25,0.375,1.50,1.5"


@pytest.mark.parametrize(
    ("working", "rules", "return_code", "message"),
    [
        ("78 RATE VALUE 2.", "MOVE RATE TO V", 16, "one with another value"),
        ("78 V VALUE 2.", "MOVE 1 TO V", 16, "and also a field"),
        ("78 SUM-OF VALUE 1 + 2.", "MOVE SUM-OF TO V", 16, "not a plain literal"),
        ("78 V VALUE 2. 78 RATE VALUE 1.", "MOVE RATE TO V OF MASTER", 0, ""),
        (VARYING, "MOVE 4 TO N MOVE G TO V", 12, "out of range as a count of T"),
        (VARYING + " 05 LAST-ONE PIC X.", "MOVE LENGTH OF REC TO V", 16, 'varies with table "AMOUNT"'),
    ],
)
def test_what_has_no_one_value_is_refused(tmp_path, working, rules, return_code, message):
    master = File("78 RATE VALUE 1. 05 K PIC X. 05 V PIC 9.", ["10"], "K")
    outcome = run_update(tmp_path, master, working=working, on_master=rules)
    assert outcome.return_code == return_code, outcome.message
    assert message in outcome.message


@pytest.mark.parametrize(
    ("master_key", "trans_fields", "trans_key"),
    [
        ("05 K PIC N(2).", "05 T PIC X(4).", "T"),
        ("05 K. 10 A PIC X. 10 B REDEFINES A PIC XX. 10 C PIC X.", "05 T PIC X. 05 U PIC X.", ["T", "U"]),
    ],
)
def test_keys_whose_bytes_cannot_meet_are_refused(tmp_path, master_key, trans_fields, trans_key):
    master, trans = File(master_key, [], "K"), File(trans_fields, [], trans_key)
    outcome = run_update(tmp_path, master, trans, on_transaction="INSERT MASTER")
    assert outcome.return_code == 16
    assert "do not match" in outcome.message


@pytest.mark.parametrize("form", ["csv", "jsonl"])
def test_a_longer_view_keeps_its_bytes_through_text(tmp_path, bline, form):
    (tmp_path / "x.cpy").write_text(LONGER)
    (tmp_path / "x.dat").write_text("abcdef")
    exported = bline("export", "--layout", "x.cpy", "--to", form, "x.dat", cwd=tmp_path)
    (tmp_path / f"x.{form}").write_text(exported.stdout)
    assert bline("import", "--layout", "x.cpy", f"x.{form}", cwd=tmp_path).stdout == "abcdef"
