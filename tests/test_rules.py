"""Statements and conditions, one example at a time, in ASCII and in EBCDIC."""

import pytest
from rule_bench import File, run_update

pytestmark = pytest.mark.usefixtures("bline")

WORKING = """
    01 I PIC 9 VALUE 2.
    01 N PIC S999 VALUE -12.
    01 U PIC 999 VALUE 12.
    01 P PIC S9(3)V99 COMP-3 VALUE 1.25.
    01 B PIC S9(4) COMP VALUE 42.
    01 HUNDREDS PIC 99PP VALUE 1200.
    01 T PIC X(5) VALUE 'HELLO'.
    01 SHORT-TEXT PIC XX VALUE '07'.
    01 LONG-TEXT PIC X(12) VALUE 'HELLO'.
    01 HUGE-TEXT PIC X(300).
    01 J PIC X(6) JUSTIFIED RIGHT.
    01 E PIC -ZZ9.99.
    01 MONEY PIC $$,$$9.99CR.
    01 D PIC XX/XX.
    01 STATE PIC X VALUE 'B'.
       88 IS-OPEN VALUE 'A' 'C' THRU 'E' WHEN SET TO FALSE IS 'Z'.
       88 BLOCKED VALUE 'B'.
    01 AGE PIC 99 COMP-3 VALUE 17.
       88 TEEN VALUE 13 THRU 19.
       88 ADULT VALUE 18 THRU 99.
    01 G1.
       05 QTY PIC 99 VALUE 3.
       05 FILLER PIC X VALUE '/'.
       05 TAG PIC XX VALUE 'AB'.
       05 COST PIC 99 VALUE 60.
    01 G2.
       05 COST PIC 99 VALUE 50.
       05 TAG PIC XXX VALUE '...'.
       05 QTY PIC 9 VALUE 1.
    01 GRID VALUE '123456'.
       05 GRID-ROW OCCURS 2.
          10 CELL PIC 9 OCCURS 3.
             88 IS-FIVE VALUE 5.
    01 WHOLE REDEFINES GRID PIC 9(6).
"""
PARAMETERS = {"rate": "1.50", "branch": "NORTH"}

# Rules, the item to look at, and its text afterwards, without trailing spaces.
STATEMENTS = [
    ("MOVE 'AB' TO T", "T", "AB"),
    ("move 'ABCDEFG' to t. *> any case", "T", "ABCDE"),
    ("MOVE T TO SHORT-TEXT LONG-TEXT", "SHORT-TEXT", "HE"),
    ("MOVE SHORT-TEXT TO T", "T", "07"),
    ("MOVE T TO J", "J", " HELLO"),
    ("MOVE 'ABCDEFGH' TO J", "J", "CDEFGH"),
    ("MOVE 'ABCDEFGHIJKL' TO LONG-TEXT MOVE LONG-TEXT TO J", "J", "GHIJKL"),
    ("MOVE 'A' TO J(1:3)", "J", "A"),
    ("MOVE ALL 'AB' TO T", "T", "ABABA"),
    ("MOVE ALL 'ABC' TO HUGE-TEXT", "HUGE-TEXT(296:)", "BCABC"),
    ("MOVE ZEROS TO T", "T", "00000"),
    ("MOVE QUOTES TO T(2:2)", "T", 'H""LO'),
    ("MOVE 012 TO T", "T", "012"),
    ("MOVE U TO T", "T", "012"),
    ("MOVE B TO T", "T", "0042"),
    ("MOVE HUNDREDS TO T", "T", "1200"),
    ("MOVE 7 TO N MOVE N TO T", "T", "007"),
    ("MOVE SHORT-TEXT TO P MOVE P TO E", "E", "   7.00"),
    ("MOVE '45' TO U T", "U", "045"),
    ("MOVE ALL '9' TO U", "U", "999"),
    ("MOVE SPACES TO U", "U", ""),
    ("MOVE P TO U", "U", "001"),
    ("MOVE 1299 TO HUNDREDS MOVE HUNDREDS TO WHOLE", "WHOLE", "001200"),
    ("MOVE N TO E", "E", "- 12.00"),
    ("MOVE -1234.5 TO MONEY", "MONEY", "$1,234.50CR"),
    ("MOVE N TO MONEY MOVE MONEY TO P ADD 0.5 TO P GIVING E", "E", "- 11.50"),
    ("MOVE -0.001 TO E", "E", "   0.00"),
    ("MOVE T TO D", "D", "HE/LL"),
    ("MOVE B TO D", "D", "00/42"),
    ("MOVE ALL 'X' TO D", "D", "XX/XX"),
    ("MOVE G1 TO D", "D", "03/AB"),
    ("MOVE G1 TO G2", "G2", "03/AB6"),
    ("MOVE GRID TO U", "U", "123"),
    ("MOVE CORRESPONDING G1 TO G2", "G2", "60AB 3"),
    ("MOVE CELL(I, I + 1) TO U", "U", "006"),
    ("MOVE GRID-ROW(I)(I:) TO T", "T", "56"),
    ("MOVE T(I:I + 1) TO LONG-TEXT", "LONG-TEXT", "ELL"),
    ("MOVE 'XYZ' TO T(I:I)", "T", "HXYLO"),
    ("MOVE CELL(1, I + 1) TO I U", "U", "003"),
    ("MOVE 1 TO I CELL(2, I)", "GRID", "123156"),
    ("ADD 1 TO CELL(2, 3) ADD 10 TO WHOLE ADD CELL(2, 2) TO CELL(1, 1)", "GRID", "723467"),
    ("MOVE branch TO T", "T", "NORTH"),
    ("MOVE rate TO T", "T", "1.50"),
    ("COMPUTE E = rate * 2", "E", "   3.00"),
    ("INITIALIZE G1", "G1", "00/  00"),
    ("INITIALIZE G1 WITH FILLER", "G1", "00   00"),
    ("INITIALIZE G1 REPLACING NUMERIC BY 7 ALPHANUMERIC BY 'Q'", "G1", "07/Q 07"),
    ("INITIALIZE GRID-ROW(I)", "GRID", "123000"),
    ("INITIALIZE GRID REPLACING NUMERIC BY I", "GRID", "222222"),
    ("INITIALIZE E", "E", "   0.00"),
    ("SET IS-OPEN TO TRUE", "STATE", "A"),
    ("SET IS-OPEN TO FALSE", "STATE", "Z"),
    ("SET ADULT TO TRUE MOVE AGE TO U", "U", "018"),
    ("SET IS-FIVE(1, I) TO TRUE", "GRID", "153456"),
    ("ADD 1 2 I TO U", "U", "017"),
    ("ADD U TO U I ON SIZE ERROR ADD I TO U", "U", "026"),
    ("ADD 1 2 GIVING U", "U", "003"),
    ("SUBTRACT 1 I FROM 10 GIVING U", "U", "007"),
    ("ADD CORR G1 TO G2 ON SIZE ERROR MOVE '!' TO TAG OF G2", "G2", "50!  4"),
    ("SUBTRACT CORR G2 FROM G1 NOT ON SIZE ERROR MOVE '!' TO TAG OF G1", "G1", "02/! 10"),
    ("DIVIDE 5 INTO N GIVING E REMAINDER U", "E", "-  2.40"),
    ("DIVIDE 14 BY 5 GIVING I ROUNDED REMAINDER U", "U", "004"),
    ("COMPUTE E = 2 + 3 * 4 ** 2 / 8 - 1", "E", "   7.00"),
    ("COMPUTE E = - I ** 2", "E", "   4.00"),
    ("COMPUTE E = 2 ** 3 ** 2", "E", "  64.00"),
    ("COMPUTE E = 1 / 3 * 3", "E", "   1.00"),
    ("COMPUTE E = 8 ** (1 / 3)", "E", "   2.00"),
    ("COMPUTE E = FUNCTION MOD(N, 5) + FUNCTION REM(N, 5) / 10", "E", "   2.80"),
    ("COMPUTE U = LENGTH OF P + FUNCTION LENGTH(T(I:)) + LENGTH OF GRID-ROW", "U", "010"),
    ("COMPUTE U = 1 / (I - 2) ON SIZE ERROR ADD 1 TO U", "U", "013"),
    ("IF I = 1 MOVE 'A' TO T ELSE IF I = 2 MOVE 'B' TO T ELSE MOVE 'C' TO T.", "T", "B"),
    ("IF I = 1 IF U = 12 MOVE 'A' TO T ELSE MOVE 'B' TO T. MOVE '!' TO T(5:)", "T", "HELL!"),
    ("EVALUATE I WHEN 1 WHEN 2 MOVE 'A' TO T WHEN 2 MOVE 'B' TO T", "T", "A"),
    ("EVALUATE U + 1 WHEN 1 THRU 12 MOVE 'A' TO T WHEN > 12 MOVE 'B' TO T", "T", "B"),
    ("EVALUATE T WHEN NOT 'HELLO' MOVE 'A' TO T WHEN OTHER MOVE 'B' TO T", "T", "B"),
    ("EVALUATE I ALSO TEEN WHEN 2 ALSO FALSE MOVE 1 TO U WHEN ANY ALSO TRUE MOVE 2 TO U", "U", "002"),
    ("EVALUATE FALSE WHEN TEEN MOVE 1 TO U WHEN ADULT MOVE 2 TO U WHEN OTHER MOVE 3 TO U", "U", "002"),
    ("EVALUATE I WHEN 9 MOVE 1 TO U", "U", "012"),
]

# Rules and the code of their reject.
FAULTS = [
    ("MOVE N TO U", "SIZE"),
    ("MOVE U TO I", "SIZE"),
    ("MOVE N TO T", "SIZE"),
    ("MOVE WHOLE TO E", "SIZE"),
    ("MOVE '12345' TO T MOVE T TO U", "SIZE"),
    ("ADD 988 TO U NOT ON SIZE ERROR CONTINUE", "SIZE"),
    ("COMPUTE U ROUNDED = 999.5", "SIZE"),
    ("COMPUTE U ROUNDED MODE PROHIBITED = P", "SIZE"),
    ("COMPUTE U = FUNCTION MOD(U, I - 2)", "SIZE"),
    ("IF 1 / (I - 2) > 0 CONTINUE", "SIZE"),
    ("ADD 1 TO U NOT ON SIZE ERROR MOVE U TO I END-ADD", "SIZE"),
    ("ADD 9 TO I ON SIZE ERROR MOVE U TO I END-ADD", "SIZE"),
    ("MOVE T TO U", "INVALID"),
    ("MOVE SPACES TO U ADD 1 TO U ON SIZE ERROR CONTINUE", "INVALID"),
    ("MOVE 'X' TO E(1:1) MOVE E TO P", "INVALID"),
    ("MOVE CELL(I + 1, 1) TO U", "RANGE"),
    ("ADD 1 TO CELL(1, I - 2) ON SIZE ERROR CONTINUE", "RANGE"),
    ("MOVE T(I:I + 3) TO J", "RANGE"),
    ("MOVE T(1:I - 2) TO J", "RANGE"),
    ("MOVE 9 TO I MOVE 'X' TO T(I:)", "RANGE"),
]

TRUE = [
    "U = 12.00",
    "U > N AND N < 0 AND U >= 12 AND U <= 12 AND U <> 13",
    "U IS GREATER THAN OR EQUAL TO 12",
    "U IS NOT LESS THAN 12",
    "U = 1 OR 12",
    "U > 1 AND < 13",
    "U NOT = 1 AND 2",
    "U = (1 OR 12)",
    "I = 2 OR I = 1 AND U = 0",
    "(U + 3) / 5 = 3",
    "1 / 3 < 0.33333333333333333333333333333333333334",
    "1 / N < 0",
    "N IS NEGATIVE AND P POSITIVE AND U IS NOT ZERO",
    "I - 2 IS ZERO",
    "T = 'HELLO   '",
    "T = LONG-TEXT",
    "'HELLP' > T",
    "T > 'HELL' AND < 'HELLOA'",
    "LONG-TEXT > 'HELL' AND < 'HELLOA'",
    "J = SPACES AND HUGE-TEXT = SPACE",
    "T > LOW-VALUES AND < HIGH-VALUES",
    "T(3:I) = ALL 'L'",
    "SHORT-TEXT(1:1) = ZERO",
    "SHORT-TEXT = 07",
    "N = '012' AND B = '0042'",
    "GRID = WHOLE",
    "U NOT = SPACES",
    "SHORT-TEXT IS NUMERIC AND P IS NUMERIC AND GRID IS NUMERIC",
    "LONG-TEXT IS ALPHABETIC AND T IS ALPHABETIC-UPPER",
    "BLOCKED AND TEEN AND IS-FIVE(I, I)",
    "branch = 'NORTH' AND rate = 1.5",
    "I = 2 OR CELL(I + 5, 1) = 0",
]
FALSE = [
    "NOT U = 12",
    "U = 1 OR 2",
    "(I = 2 OR I = 1) AND U = 0",
    "T = 'HELL'",
    "T = 'hello'",
    "LONG-TEXT = ALL 'HELLO'",
    "SHORT-TEXT = 7",
    "T IS NUMERIC",
    "SHORT-TEXT IS ALPHABETIC",
    "T IS ALPHABETIC-LOWER",
    "IS-OPEN OR ADULT",
    "I = 1 AND 1 / (I - 2) = 0",
]


@pytest.fixture(scope="module", params=["ascii", "cp037"])
def encoding(request):
    return request.param


def run_once(folder, rules, encoding="ascii"):
    """Runs `rules` for one transaction; they may write SHOWN to the file "out"."""
    return run_update(
        folder,
        File("05 K PIC X.", [], "K"),
        File("05 K PIC X.", ["1"], "K"),
        outputs={"out": File("05 SHOWN PIC X(20).")},
        encoding=encoding,
        parameters=PARAMETERS,
        working=WORKING,
        on_transaction=rules,
    )


def shown(folder, rules, encoding):
    outcome = run_once(folder, f"{rules}\nWRITE OUT", encoding)
    assert outcome.return_code == 0, outcome.message
    return outcome.data("out").decode(encoding).rstrip()


@pytest.mark.parametrize(("rules", "item", "expected"), STATEMENTS)
def test_statement(tmp_path, encoding, rules, item, expected):
    assert shown(tmp_path, f"{rules}\n. MOVE {item} TO SHOWN", encoding) == expected


@pytest.mark.parametrize(("rules", "code"), FAULTS)
def test_fault_rejects_the_transaction(tmp_path, rules, code):
    outcome = run_once(tmp_path, rules)
    assert (outcome.return_code, outcome.codes) == (4, {1: code}), outcome.message


@pytest.mark.parametrize("condition", TRUE + FALSE)
def test_condition(tmp_path, encoding, condition):
    rules = f"IF {condition} MOVE 'True' TO SHOWN ELSE MOVE 'False' TO SHOWN."
    assert shown(tmp_path, rules, encoding) == str(condition in TRUE)


def test_text_is_ordered_by_the_bytes_of_the_encoding(tmp_path, encoding):
    rules = "IF SHORT-TEXT < T MOVE 'digits' TO SHOWN ELSE MOVE 'letters' TO SHOWN."
    assert shown(tmp_path, rules, encoding) == ("digits" if encoding == "ascii" else "letters")


@pytest.mark.parametrize(
    "rules",
    [
        "MOVE ALL '9' TO B",
        "MOVE ALL '1' TO P",
        "MOVE ALL '9' TO E",
        "INITIALIZE B REPLACING NUMERIC BY ALL '1'",
        "IF AGE = ALL '9' CONTINUE",
        "IF ALL '0' < N CONTINUE",
    ],
)
def test_repeated_digits_go_only_where_their_bytes_are_that_number(tmp_path, rules):
    outcome = run_once(tmp_path, rules)
    assert outcome.return_code == 16
    assert "Write the number in full" in outcome.message


def test_a_fault_is_placed_at_its_own_condition(tmp_path):
    rules = "IF K = 'A' CONTINUE\nELSE IF K = 'B' CONTINUE\nELSE IF AMOUNT > 0 CONTINUE"
    outcome = run_update(tmp_path, File("05 K PIC X. 05 AMOUNT PIC 9.", ["C?"], "K"), on_master=rules)
    assert "ELSE IF AMOUNT > 0" in outcome.message
