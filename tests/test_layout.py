"""`bline layout`: offsets against GnuCOBOL's, copybooks as people save them, and what is refused."""

import random
import subprocess

import pytest


@pytest.fixture
def layout(bline, tmp_path):
    def run(copybook, *options):
        (tmp_path / "x.cpy").write_bytes(copybook if isinstance(copybook, bytes) else copybook.encode())
        return bline("layout", *options, "x.cpy", cwd=tmp_path)

    return run


def places(result):
    """Maps each name to its offset and size."""
    assert result.returncode == 0, result.stderr
    rows = [line.split() for line in result.stdout.splitlines()[1:-2]]
    return {row[1].upper(): (int(row[2]), int(row[4])) for row in rows}


def test_table(layout):
    result = layout("""\
       01  SALE.
           05  SOLD-ON   PIC 9(8).
           05  PARTS     REDEFINES SOLD-ON.
               10  YEAR  PIC 9(4).
               10        PIC X(4).
           05  PRICE     PIC S9(5)V99 PACKED-DECIMAL OCCURS 3.
               88  GIFT  VALUE ZERO.
           05  CHANGE    PIC S99 SIGN LEADING SEPARATE.
""")
    assert result.stdout.splitlines() == [
        "Level  Name        Offset  Position  Size  Picture   Usage             Occurs  Redefines",
        "01     SALE             0         1    23",
        "05       SOLD-ON        0         1     8  9(8)      DISPLAY",
        "05       PARTS          0         1     8                                      SOLD-ON",
        "10         YEAR         0         1     4  9(4)      DISPLAY",
        "10         FILLER       4         5     4  X(4)      DISPLAY",
        "05       PRICE          8         9     4  S9(5)V99  COMP-3                 3",
        "05       CHANGE        20        21     3  S99       LEADING SEPARATE",
        "",
        "Record length: 23 bytes",
    ]


class RandomCopybook:
    """Keeps clear of the cases in test_ibm_rules, where GnuCOBOL's -std=ibm is not IBM."""

    def __init__(self, seed, dialect):
        self.random, self.dialect = random.Random(seed), dialect
        self.lines, self.dimensions = [], {}
        self.prefix = f"R{seed}"
        self.group(1, self.add(1, "", 0), "")

    def add(self, level, clauses, dimensions):
        name = f"{self.prefix}-F{len(self.lines)}"
        self.lines.append(f"{level:02} {name} {clauses}.")
        self.dimensions[name] = dimensions
        return name

    def number(self, low, high):
        digits = self.random.randint(low, high)
        shapes = [f"9({digits})", f"V9({digits})", f"9({digits})PP", f"VP9({digits})", f"9({digits})V9"]
        return self.random.choice(["", "S"]) + self.random.choice(shapes)

    def elementary(self, usage, may_sync):
        choice = self.random.choice
        if usage:
            return f"PIC {self.number(1, 16)}"
        sync = " SYNC" if may_sync else ""
        is_ibm = self.dialect == "ibm"
        return choice(
            [
                f"PIC X({self.random.randint(1, 9)})",
                f"PIC {choice(['$$,$$9.99CR', 'ZZ9V99-', 'XXBX/0', '+9(3).9', '9(4) BLANK WHEN ZERO'])}",
                f"PIC {self.number(1, 36)} {choice(['DISPLAY', 'COMP-3', 'USAGE IS PACKED-DECIMAL'])}",
                f"PIC S9(4) SIGN {choice(['LEADING', 'TRAILING'])} {choice(['', 'SEPARATE'])}",
                f"PIC {self.number(1, 16)} {choice(['COMP', 'COMP-4', 'BINARY'])}",
                f"PIC {self.number(3 if is_ibm else 1, 16)} COMP-5",
                f"PIC {self.number(1, 8 if is_ibm else 16)} COMP{sync}",
                f"PIC {choice('X9')}({self.random.randint(3 if is_ibm else 1, 8)}) COMP-X",
                f"PIC 9({self.random.randint(1, 30)}) COMP-6",
                choice(["COMP-1", "COMP-2", "BINARY-SHORT", "BINARY-LONG UNSIGNED", "INDEX"]) + sync,
                choice(["BINARY-DOUBLE", "PIC N(3)"] if is_ibm else ["BINARY-CHAR", f"POINTER{sync}"]),
            ]
        )

    def group(self, level, name, usage):
        for index in range(self.random.randint(1, 5)):
            is_table = self.random.random() < 0.25
            occurs = f"OCCURS {self.random.randint(1, 4)} " if is_table else ""
            dimensions = self.dimensions[name] + is_table
            if level < 12 and self.random.random() < 0.35:
                clause = (
                    "" if usage else self.random.choice(["", "", "COMP-3", "COMP", "SIGN LEADING SEPARATE"])
                )
                child = self.add(level + 4, occurs + clause, dimensions)
                self.group(level + 4, child, usage or clause)
            else:
                may_sync = self.dimensions[name] == 0 and (index > 0 or self.dialect != "ibm")
                child = self.add(level + 4, occurs + self.elementary(usage, may_sync), dimensions)
            if not is_table and not usage and self.random.random() < 0.2:
                self.add(level + 4, f"REDEFINES {child} PIC X", dimensions)


def gnucobol_places(copybooks, standard, folder):
    """Compiles a program that displays the address and length of every field."""
    program = ["IDENTIFICATION DIVISION. PROGRAM-ID. PLACES. DATA DIVISION. WORKING-STORAGE SECTION."]
    program += ["01 PLACE USAGE POINTER."] + [line for copybook in copybooks for line in copybook.lines]
    program += ["PROCEDURE DIVISION."]
    for copybook in copybooks:
        for name, dimensions in copybook.dimensions.items():
            first = f"{name} ({' 1' * dimensions})" if dimensions else name
            program += [f"SET PLACE TO ADDRESS OF {first} DISPLAY '{name} ' PLACE ' ' LENGTH OF {first}."]
    (folder / "places.cob").write_text("\n".join(program) + "\n")
    subprocess.run(["cobc", "-x", "-free", f"-std={standard}", "places.cob"], cwd=folder, check=True)
    rows = map(str.split, subprocess.check_output([folder / "places"], text=True).splitlines())
    return {name: (int(address, 16), int(size)) for name, address, size in rows}


@pytest.mark.parametrize(("dialect", "standard"), [("gnucobol", "default"), ("ibm", "ibm")])
def test_random_copybooks_match_gnucobol(layout, tmp_path, dialect, standard):
    copybooks = [RandomCopybook(seed, dialect) for seed in range(60)]
    oracle = gnucobol_places(copybooks, standard, tmp_path)
    for copybook in copybooks:
        start = oracle[f"{copybook.prefix}-F0"][0]
        expected = {name: (oracle[name][0] - start, oracle[name][1]) for name in copybook.dimensions}
        text = "\n".join(copybook.lines)
        assert places(layout(text, "--dialect", dialect)) == expected, text


@pytest.mark.parametrize(
    ("copybook", "expected"),
    [
        ("05 F PIC S9 COMP-5.", (0, 2)),
        ("05 A PIC X. 05 F PIC S9(18) COMP SYNC.", (4, 8)),
        ("05 A PIC X(7). 05 F. 10 B PIC S9(6) COMP SYNC.", (8, 4)),
        ("05 A PIC X. 05 F OCCURS 3. 10 B PIC X. 10 C PIC 9(6) COMP SYNC. 10 D PIC X(7).", (1, 16)),
        ("05 A PIC X. 05 F POINTER SYNC.", (4, 4)),
        ("05 A PIC X. 05 F COMP-2 SYNC.", (8, 8)),
        ("01 R SYNC. 05 A PIC X. 05 F PIC 9(4) COMP.", (2, 2)),
    ],
)
def test_ibm_rules(layout, copybook, expected):
    """Worked out by IBM's rules for binary sizes and slack bytes."""
    assert places(layout(copybook, "--encoding", "cp037"))["F"] == expected


ENTRIES = ["01 RC.", "05 ABCD PIC X(4).", "05 GR.", "10 N PIC S9(5) COMP-3.", "05 ABC-E PIC X VALUE '*'."]
CLEAN = {"RC": (0, 8), "ABCD": (0, 4), "GR": (4, 3), "N": (4, 3), "ABC-E": (7, 1)}
FIXED = "".join(f"       {entry}\n" for entry in ENTRIES)
CARDS = "".join(f"{n:05}0 {entry:>65}TAG{n:05}\n" for n, entry in enumerate(ENTRIES))
SAVED_FORMS = {
    "fixed": FIXED,
    "free": "\n".join(ENTRIES),
    "one line": " ".join(ENTRIES),
    "only the 01 in the margin": FIXED.lstrip(),
    "indented by four": "".join(f"    {entry}\n" for entry in ENTRIES),
    "cards": CARDS,
    "change tags": "".join(
        f"{tag:6} {e}\n" for tag, e in zip(["*CH1", "05 X.", "", "A'B", "é"], ENTRIES, strict=True)
    ),
    "tags only on the right": "".join(f"       {entry:65}PAYROLL\n" for entry in ENTRIES),
    "clause past column 72": FIXED.replace(" COMP-3", " " * 60 + "COMP-3"),
    "clause across column 72": FIXED.replace(" COMP-3", " " * 46 + "COMP-3"),
    "tabs": FIXED.replace("       ", "\t").replace(" ", "\t\t\t"),
    "windows": "\ufeff" + CARDS.replace("\n", "\r\n") + "\x1a",
    "carriage returns": "      * note\r" + FIXED.replace("\n", "\r"),
    "lower case": FIXED.lower(),
    "comments": "000010* it's 05 X PIC X.\n000020/\n000030D    05 Y PIC X.\n*> it's\n**********\n" + CARDS,
    "free comments": "* it's\n" + "".join(f"{entry} *> it's 05 X PIC X.\n" for entry in ENTRIES),
    "latin-1 comment": b"      * Stra\xdfe \xa3\n" + FIXED.encode(),
    "listing directives": FIXED.replace("       05 GR", "       EJECT\n\f\n       skip2.\n       05 GR"),
    "continued word": FIXED.replace("COMP-3", "CO\n      -    MP-3"),
    "cut from a program": f"{'':7}FILE SECTION.\n{'':7}FD F RECORDING MODE F\n{'':11}BLOCK 0.\n" + FIXED,
    "idle clauses": FIXED.replace("RC.", "RC IS EXTERNAL GLOBAL.").replace("(4).", "(4) DATE FORMAT YYXX."),
    "idle directives": "      $SET SOURCEFORMAT\"FIXED\"\n       >>PAGE\n       TITLE 'A. B'\n" + CARDS,
    "dclgen": f"{'':11}EXEC SQL DECLARE S.T TABLE\n{'':11}( N DECIMAL(5, 0) ) END-EXEC.\n" + FIXED,
    "constants": "78 X VALUE 4. 01 STAR CONSTANT AS '*'.\n"
    + "\n".join(ENTRIES).replace("(4)", "(X)").replace("'*'", "STAR"),
    "decimal comma": "       DECIMAL-POINT IS COMMA.\n" + CARDS,
    "uneven levels": FIXED.replace("05 ABC-E", "03 ABC-E"),
    "directive": ">>SOURCE FORMAT IS FIXED\n" + FIXED.replace("X(4).", f"{'X(4).':53}05 Z PIC X."),
}


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_saved_forms_give_the_clean_layout(layout, form):
    assert places(layout(SAVED_FORMS[form])) == CLEAN


def test_text_past_column_72_that_may_be_code(layout):
    copybook = f"{'       05 N PIC 9(5)':72}COMP-3\n           OCCURS 2.\n"
    result = layout(copybook)
    assert result.returncode == 16
    assert "x.cpy:1:" in result.stderr
    assert ">>SOURCE FORMAT FREE" in result.stderr
    assert places(layout(">>SOURCE FORMAT FREE\n" + copybook)) == {"N": (0, 3)}
    assert places(layout(">>SOURCE FORMAT FIXED\n" + copybook)) == {"N": (0, 5)}


def test_several_records_share_their_bytes(layout):
    result = layout(
        "01 HEADER PIC X(4).\n01 DETAIL-LINE.\n  05 A PIC X(9) OCCURS 2 ASCENDING KEY IS A INDEXED BY I J."
    )
    assert places(result) == {"HEADER": (0, 4), "DETAIL-LINE": (0, 18), "A": (0, 9)}
    assert result.stdout.endswith("Record length: 18 bytes\n")


def test_variable_tables_lie_at_full_size(layout):
    result = layout("""01 R. 05 HEAD. 10 N PIC 9.
        05 T OCCURS 1 TO 3 DEPENDING ON N OF HEAD ASCENDING KEY K INDEXED BY I.
           10 K PIC 9. 10 U PIC XX OCCURS 4 TIMES DEPENDING K.
        05 TAIL. 10 N PIC X.""")
    assert [places(result)[name] for name in ("T", "U", "TAIL")] == [(1, 9), (2, 2), (28, 1)]
    assert "1 to 3 by N" in result.stdout
    assert "0 to 4 by K" in result.stdout


def test_renames(layout):
    result = layout("""01 R. 05 A PIC X. 05 G. 10 B PIC S9(5) COMP-3. 10 C PIC XX. 05 D PIC X(4).
        66 ONE RENAMES B OF G. 88 NONE VALUE 0. 66 WHOLE RENAMES G. 66 RUN RENAMES C THROUGH D.
        01 S PIC X.""")
    found = places(result)
    assert list(found)[6:] == ["ONE", "WHOLE", "RUN", "S"]
    assert [found[name] for name in ("R", "ONE", "WHOLE", "RUN")] == [(0, 10), (1, 3), (1, 5), (4, 6)]


@pytest.mark.parametrize(
    ("description", "size"),
    [
        ("9(19) COMP", 9),
        ("S9(28) COMP", 12),
        ("S9(38) COMP-5", 16),
        ("S9(3).99", 6),
        ("99 LEADING SEPARATE", 3),
    ],
)
def test_sizes_that_no_compiler_judges(layout, description, size):
    assert places(layout(f"05 F PIC {description}."))["F"] == (0, size)


# The error must point at the character after "^".
MISTAKES = [
    ("05 N PIC 9.\n^05 T PIC X OCCURS 1 TO 9.", "no DEPENDING ON"),
    ("05 N PIC 9.\n^05 T PIC X DEPENDING N.", "no OCCURS"),
    ("05 N PIC 9.\n05 T PIC X ^OCCURS 5 TO 2 DEPENDING N.", "smaller number first"),
    ("05 N PIC 9.\n05 T PIC X ^OCCURS 1 TO UNBOUNDED DEPENDING N.", "in place of UNBOUNDED"),
    ("05 T PIC X OCCURS 9 DEPENDING ^WS-N.", "is not in the record"),
    ("77 N PIC 9. 01 R. 05 T PIC X OCCURS 9 DEPENDING ^N.", "is not in the record"),
    ("05 T PIC X OCCURS 9 DEPENDING ^N. 05 N PIC 9.", "does not come before"),
    ("05 N PIC 9V9. 05 T PIC X OCCURS 9 DEPENDING ^N.", "not a whole number"),
    ("05 T OCCURS 9 DEPENDING ^N. 10 N PIC 9.", "inside the table"),
    ("05 N PIC 9 OCCURS 2. 05 T PIC X OCCURS 9 DEPENDING ^N.", "in another table"),
    ("05 N PIC 9. 05 T PIC X OCCURS 10 TO 20 DEPENDING ^N.", "cannot count that far"),
    ("05 A. 10 N PIC 9. 05 B. 10 N PIC 9. 05 T PIC X OCCURS 9 DEPENDING ^N.", '"N OF A"'),
    ("05 F COMP-2 PIC ^9.", "takes no picture"),
    ("05 F COMP-1 VALUE ^'a'.", "not a number"),
    ("05 F PIC X USAGE IS ^DISPLAY-1.", "DISPLAY-1 is not supported"),
    ("05 F PIC ^9(4) NATIONAL.", "PIC N(n)"),
    ("05 F PIC ^N COMP.", "needs USAGE NATIONAL"),
    ("05 F PIC XX VALUE ^N'a'.", "is not national"),
    ("05 F PIC N VALUE ^NX'41'.", "four hexadecimal digits"),
    ("05 F BINARY-CHAR VALUE ^128.", "does not fit BINARY-CHAR"),
    ("05 F PIC ^X(9) COMP-X.", "packed or binary"),
    ("05 F PIC ^NX.", "mixes N"),
    ("05 F PIC N VALUE ^'ab'.", "takes 4 bytes"),
    ("01 R.\n  COPY ^OTHER.", 'cannot find copybook "OTHER"'),
    ("COPY OTHER\n^05 A PIC X.", 'expected "."'),
    ("COPY OTHER REPLACING ^==A BY B.", "no closing =="),
    ("REPLACE ^==== BY ==A==.", "is empty"),
    ("REPLACE LEADING ==A== ^==B==.", '"BY"'),
    ("^EXEC SQL DECLARE T TABLE.", "no END-EXEC"),
    ("78 N VALUE 1 + 2. 05 A PIC X(^N).", "is an expression"),
    ("78 N VALUE 1. 78 ^n VALUE 2.", "defined twice"),
    ("^66 B RENAMES A.", "needs the fields of a record"),
    ("01 R. 05 A PIC X. 01 S. 05 C PIC X. 66 B RENAMES ^A.", "not in the record"),
    ("05 A PIC X. 05 C PIC X. ^66 B RENAMES C THRU A.", "does not end after"),
    ("05 A PIC X OCCURS 2. ^66 B RENAMES A.", "is a table"),
    ("05 A PIC 9. 05 T PIC X OCCURS 2 DEPENDING A. 05 C PIC X. ^66 B RENAMES A THRU C.", "varying length"),
    ("FD A. 01 R PIC X. ^FD B. 01 S PIC X.", "another file"),
    ("FD A 01 R ^PIC X.", "period that ends"),
    ("01 R PIC X ^TYPEDEF.", "TYPEDEF is not supported"),
    ("^$SET IBMCOMP\n01 R PIC X.", "directive is not supported"),
    ("^>>IF A DEFINED\n01 R PIC X.", "directive is not supported"),
    ("05 ^:TAG:-A PIC X.", "REPLACING"),
    ("05 A PIC X\n^05 B PIC X.", "End every entry with a period"),
    ("05 A PIC 9 ^COMP3.", 'Did you mean "COMP'),
    ("05 A PIC X ^PIC X.", "second PIC"),
    ("^05 A.\n05 B PIC X.", "neither a PIC clause nor fields"),
    ("05 A PIC X.\n^10 B PIC X.", "not a group"),
    ("05 A PIC X.\n^01 B PIC X.", "no 01 level"),
    ("^50 A PIC X.", "no level 50"),
    ("^88 A VALUE 1.", "needs a field before it"),
    ("05 A PIC ^X(0).", "count above zero"),
    ("05 A PIC ^9S9.", "does not describe a number"),
    ("05 A PIC ^9ZZ.", "does not describe a number"),
    ("05 A PIC ^+99-.", "does not describe a number"),
    ("05 A PIC ^9P9.", "does not describe a number"),
    ("05 A PIC ^XV9.", "mixes"),
    ("05 A PIC ^9(39).", "38 digits"),
    ("05 G COMP-3. 10 A PIC ^X.", "packed or binary"),
    ("05 A PIC 9 ^SIGN LEADING.", "starts with S"),
    ("^05 A PIC 9 JUST.", "JUSTIFIED"),
    ("^05 A PIC S9 BLANK WHEN ZERO.", "BLANK WHEN ZERO"),
    ("05 A PIC 99 VALUE ^100.", "does not fit"),
    ("05 A PIC 99 VALUE ^-1.", "does not fit"),
    ("05 A PIC 9V9 VALUE ^0.25.", "does not fit"),
    ("05 A PIC 9 VALUE ^SPACES.", "is a number"),
    ("05 A PIC XX VALUE ^'abc'.", "takes 3 bytes"),
    ("05 G VALUE SPACES. 10 A PIC X VALUE ^'a'.", "both have a VALUE"),
    ("05 A PIC X. 05 B PIC X. 05 C REDEFINES ^A PIC X.", "not the field before it"),
    ("05 A PIC X. 05 B REDEFINES A PIC XX. 05 C PIC X. ^66 D RENAMES A THRU C.", "is longer than the field"),
    ("05 G. 10 A PIC X. 10 B REDEFINES A PIC XX. ^66 D RENAMES G.", "is longer than the field"),
    ("05 A PIC ^ZZ9,99.", "DECIMAL-POINT IS COMMA"),
    ("05 A PIC ^9.999,99-.", "DECIMAL-POINT IS COMMA"),
    ("05 A PIC ^Z.ZZZ.ZZ9,99.", "DECIMAL-POINT IS COMMA"),
    ("05 A PIC 9V9 VALUE 0,^5.", "DECIMAL-POINT IS COMMA"),
    ("05 A PIC X. ^DECIMAL-POINT IS COMMA.", "must come first"),
    ("^05 T OCCURS 2. 10 A PIC 9(4) COMP SYNC. 10 B PIC X.", "slack bytes"),
    ("05 A PIC X ^OCCURS 0.", "from 1 to"),
    ("^05 A PIC X(18446744073709551617).", "1,048,576 bytes"),
    ("^05 T OCCURS 65536. 10 A PIC X(65536).", "1,048,576 bytes"),
    ("".join(f"0{n} T OCCURS 2.\n" for n in range(1, 8)) + "^08 A PIC X OCCURS 2.", "limit of 7"),
    ("000010 01 R.\n000020^05 A PIC X.\n000030 05 B PIC X.", "column 7"),
    (f"000010 05 A PIC 9^{'':60}COMP-3.", "columns 8 to 72"),
    ("       05 A PIC X(50) VALUE 'a\n      -    ^b'.", "does not start with its quote"),
    ("       05 A PIC X(50) VALUE 'a\n      -    'b' ^OCURS 2.", '"OCCURS"'),
    (f"{'000010 05 A PIC X.':72}^00000010" + f"{'000020 05 B PIC X.':80}" * 2, "lost its line ends"),
    ("^      * only a comment", "no fields"),
]


@pytest.mark.parametrize(("marked", "message"), MISTAKES)
def test_mistakes_are_named_and_located(layout, marked, message):
    lines_before = marked[: marked.index("^")].split("\n")
    result = layout(marked.replace("^", ""))
    assert (result.returncode, result.stdout) == (16, "")
    assert result.stderr.startswith(f"x.cpy:{len(lines_before)}:{len(lines_before[-1]) + 1}: error: ")
    assert message in result.stderr


def test_error_shows_the_line_harmlessly(layout):
    result = layout("01 R.\n\t05 A PIC Q. *> \x1b[2J\n")
    assert "  | \t05 A PIC Q. *> ·[2J\n  | \t         ^\n" in result.stderr


@pytest.mark.parametrize(("encoding", "message"), [("utf-16", "UTF-16"), ("cp037", "is in EBCDIC")])
def test_copybook_in_another_encoding(layout, encoding, message):
    result = layout(FIXED.encode(encoding))
    assert result.returncode == 16
    assert message in result.stderr


def test_long_copybooks(layout):
    views = "".join(f"05 V{n} REDEFINES A PIC X.\n" for n in range(40_000))
    assert layout("05 A PIC X.\n" + views).stdout.endswith("Record length: 1 byte\n")
    assert "expected a clause" in layout("05 A" + "-" * 400_000).stderr
    assert "limit of 4 MB" in layout("05 A PIC X.\n" * 400_000).stderr
