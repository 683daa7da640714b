"""Files that would read without a fault and still mean something else, and faults with a hidden cause."""

import gzip

import pytest
from framing import frame
from packing_model import make_blocks
from test_formats import ITEM, LENGTH, Site, item

COPYBOOK = ITEM.replace("ID PIC 9(6)", "ID PIC X(6)")
SHORT = [item(n, "M", n) for n in range(LENGTH)]
FULL = [record.ljust(LENGTH) for record in SHORT]


def site_with(bline, folder, master, copybook=COPYBOOK, **settings):
    site = Site(bline, folder, copybook, "CONTINUE", **settings)
    site["master"], site["trans"] = master, b""
    return site


@pytest.mark.parametrize(
    ("named", "real", "data"),
    [
        ({}, "line", frame("line", FULL)),
        ({}, "line", frame("line", FULL, line_end=b"\r\n")),
        ({"format": "fixed"}, "line", frame("line", SHORT)),
        ({"encoding": "cp037"}, "line", frame("line", SHORT).decode().encode("cp037")),
        ({}, "rdw", frame("rdw", FULL)),
        ({}, "rdw-data-le", frame("rdw-data-le", SHORT)),
        ({}, "bdw", make_blocks(FULL, 48)),
        ({"format": "rdw"}, "bdw", make_blocks(SHORT, 36)),
        ({"format": "rdw"}, "bdw", make_blocks(SHORT[:1])),
        ({"format": "rdw"}, "bdw", make_blocks(FULL)),
        ({"format": "rdw", "length": 30000}, "bdw", make_blocks(FULL)),
        ({"format": "rdw-short"}, "rdw", frame("rdw", SHORT)),
        ({"format": "gnucobol-3"}, "gnucobol-1", frame("gnucobol-1", SHORT)),
    ],
    ids=lambda value: len(value) if isinstance(value, bytes) else str(value),
)
@pytest.mark.parametrize("is_compressed", [False, True])
def test_another_format_is_named(bline, tmp_path, named, real, data, is_compressed):
    site = site_with(bline, tmp_path, data, **named)
    if is_compressed:
        site.files["master"]["path"] = "master.gz"
        (tmp_path / "master.gz").write_bytes(gzip.compress(data))
    site.run(expect=12)
    assert f"Set its format to {real}." in site.stderr
    site.files["master"]["format"] = real
    site.run(expect=0)


OWN_LENGTH = "01 ITEM. 05 LL PIC 9(4) COMP. 05 ZZ PIC 9(4) COMP. 05 ID PIC X(12)."


@pytest.mark.parametrize(
    ("copybook", "name", "data"),
    [
        (COPYBOOK, "fixed", b"".join(record[:-1] + b"\n" for record in FULL)),
        (COPYBOOK, "fixed", b"".join(record[:20] + b"\n" + record[21:] for record in FULL)),
        (OWN_LENGTH, "fixed", frame("rdw", SHORT)),
        (OWN_LENGTH, "rdw", frame("rdw", [frame("rdw", [record]) for record in SHORT])),
    ],
    ids=["line end", "line break", "own length", "own length after an RDW"],
)
def test_records_may_hold_what_looks_like_framing(bline, tmp_path, copybook, name, data):
    site = site_with(bline, tmp_path, data, copybook, format=name)
    site.run(expect=0)
    assert site["new"] == data


@pytest.mark.parametrize(
    ("before", "after", "total"),
    [
        ("ID;DEBIT;CREDIT\n1;1;2\n", "ID;CREDIT;DEBIT\n1;1;2\n", "2.000"),
        ("ID;DEBIT;CREDIT\n1;1,234;0\n9;0.5;0\n", "ID;DEBIT;CREDIT\n1;1,234;0\n9;0,5;0\n", "1.734"),
    ],
)
def test_saved_work_is_redone_when_the_same_rows_mean_something_else(bline, tmp_path, before, after, total):
    copybook = "01 ITEM. 05 ID PIC 9. 05 DEBIT PIC 9(4)V999. 05 CREDIT PIC 9(4)V999."
    site = Site(bline, tmp_path, copybook, "ADD DEBIT OF TRANS TO POSTED", format="csv")
    site.files["master"] = {**site.files["master"], "format": "fixed"}
    site.files["trans"]["format"] = "csv"
    site["master"], site["trans"] = b"".join(b"%d" % n + b"0" * 14 for n in range(10)), before.encode()
    site.run("--partitions", 2, "--simulate-failure", "partition=2", expect=12)
    site["trans"] = after.encode()
    assert site.run(expect=0)["totals"]["POSTED"] == total
    assert "of a CSV input changed" in site.stderr


@pytest.mark.parametrize(("line_end", "amount"), [("nl", 250), ("lf", 150)])
def test_an_ebcdic_line_holds_neither_line_end(bline, tmp_path, line_end, amount):
    copybook = "01 ITEM. 05 ID PIC X. 05 AMOUNT PIC S999 COMP-3."
    site = site_with(bline, tmp_path, b"\xc1" + bytes.fromhex(f"{amount}C"), copybook, encoding="cp037")
    site.files["new"] |= {"format": "line", "line-end": line_end}
    site.run(expect=12)
    assert f"X'{amount // 10}', which would end its line" in site.stderr


def with_trailer(site):
    (site.folder / "end.cpy").write_text("01 LAST-ONE.\n05 MARK PIC X(50).\n")
    site.files["master"]["trailer"] = {"layout": "end.cpy", "values": {"MARK": "END"}}
    site["trans"] = b"END\n"


def test_stray_lines_are_named(bline, tmp_path):
    site = site_with(bline, tmp_path, frame("line", [*FULL, b""]), format="line")
    site.run(expect=12)
    assert f"Record {LENGTH + 1} is empty" in site.stderr
    site["master"] = frame("line", [FULL[0], b"\x1a" + FULL[1]])
    site.run(expect=12)
    assert "end mark" in site.stderr
    with_trailer(site)
    site["master"] = frame("line", [*FULL, b"END", b""])
    site.run(expect=8)
    assert "That record is empty" in site.stderr


def test_a_long_trailer_explains_a_difference_in_length(bline, tmp_path):
    site = site_with(bline, tmp_path, frame("line", [*SHORT, b"END"]), format="line")
    with_trailer(site)
    site.files["new"] = {"path": "new.dat", "layout": "item.cpy", "format": "line"}
    site.run(expect=16)
    assert 'Give both files "length: 50"' in site.stderr
    site.files["new"]["length"] = site.files["master"]["length"] = 50
    site.run(expect=0)
    assert site["new"] == frame("line", SHORT)


TWO_TYPES = "01 CARD. 05 ID PIC 99. 05 KIND PIC X. 05 NOTE PIC X(9). 01 FEE. 05 {} PIC 99. 05 SORT-OF PIC X."
TYPES = {"CARD": 'KIND = "C"', "FEE": "OTHER"}


@pytest.mark.parametrize(
    ("name", "row"), [("csv", b",,,7,F\n"), ("jsonl", b'{"FEE":{"FEE-ID":7,"SORT-OF":"F"}}\n')]
)
def test_text_never_drops_the_key_of_a_type(bline, tmp_path, name, row):
    site = site_with(bline, tmp_path, b"07F\n", TWO_TYPES.format("FILLER"), format="line", types=TYPES)
    site.files["new"]["format"] = name
    site.run(expect=16)
    assert 'type "FEE" would lose the key "ID"' in site.stderr
    (tmp_path / "item.cpy").write_text(TWO_TYPES.format("FEE-ID").replace(". ", ".\n"))
    site.run(expect=0)
    assert site["new"].endswith(row)


def test_a_master_that_is_added_again_has_the_length_of_its_new_type(bline, tmp_path):
    rules = "DELETE MASTER INSERT MASTER MOVE 'F' TO SORT-OF OF MASTER"
    site = Site(bline, tmp_path, TWO_TYPES.format("FILLER"), rules, format="rdw", types=TYPES)
    site["master"] = site["trans"] = frame("rdw", [b"07Cnine more"])
    site.run(expect=0)
    assert site["new"] == frame("rdw", [b"07F"])
