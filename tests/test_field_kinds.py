"""Rules and keys over RENAMES, floats, national text and the rarer numbers."""

import struct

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
