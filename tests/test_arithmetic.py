"""Random arithmetic over random pictures gives the values of exact fractions, and those of GnuCOBOL."""

import decimal
import os
import shutil
import subprocess
from fractions import Fraction
from random import Random

import pytest
import rule_model as model
from rule_bench import File, fixed_format, run_update
from rule_model import KEY, KEY_SIZE, Item, Target
from rule_pictures import NATIVE, PACKED, Picture, random_picture, random_units

pytestmark = pytest.mark.usefixtures("bline")

SEEDS = int(os.environ.get("BLINE_RULE_SEEDS", 24))
STATEMENTS, ROWS = 40, 12
LITERALS = ["1", "2", "3", "7", "10", "100", "365", "-1", "-4", "0.5", "0.01", "-2.50", "1.005", "0.0000003"]
LONG_LITERALS = [str(n) for n in (2**31, 2**62, 2**63 - 1, -(2**63), 2**64, 10**18, 10**38 - 1, 1 - 10**38)]


class Generator:
    """Statements over one random layout. Portable ones are those on which all compilers should agree."""

    def __init__(self, seed, digits_max, encoding="ascii", is_portable=False):
        self.random, self.encoding, self.is_portable = Random(seed), encoding, is_portable
        pictures = [random_picture(self.random, digits_max, encoding, not is_portable) for _ in range(10)]
        # Roomy fields, so that most results fit somewhere.
        pictures += [Picture(38, scale, True, PACKED, encoding) for scale in (0, 6)]
        pictures += [Picture(18, 2, True, PACKED, encoding), Picture(1, encoding=encoding)]
        self.items, offset = [], KEY_SIZE
        for number, picture in enumerate(pictures):
            self.items.append(Item(f"N{number}", "master", offset, picture.size, picture))
            offset += picture.size
        self.operands, self.roomy, self.flag = self.items[:10], self.items[10:13], self.items[13]
        self.literals = LITERALS + (LONG_LITERALS if digits_max > 18 else [])
        # GnuCOBOL takes some exact quotients for ones that need rounding.
        self.modes = [None, *(mode for mode in model.ROUNDINGS if mode != "PROHIBITED" or not is_portable)]
        self.fields = "\n".join([KEY] + [f"05 {item.text} {item.picture}." for item in self.items])

    def operand(self):
        if self.random.random() < 0.25:
            return model.literal(self.random.choice(self.literals))
        return self.random.choice(self.operands)

    def expression(self, depth):
        choice = self.random.choice
        if depth == 0:
            return self.operand()
        a, b = self.expression(depth - 1), self.expression(self.random.randrange(depth))
        kind = choice("+-*" if self.is_portable else ["+", "-", "*", "/", "/", "**", "one", "two"])
        if kind == "one":
            return model.function(choice(["ABS", "INTEGER", "INTEGER-PART"]), a)
        if kind == "two":
            return model.function(choice(["MOD", "REM"]), a, model.operation(model.literal(0), "+", b))
        if kind == "**":
            varying = model.function("REM", model.function("INTEGER", b), model.literal(4))
            b = choice([varying, model.literal(choice(["0", "1", "2", "3", "4", "5", "-1", "-2", "2.0"]))])
        return model.operation(a, kind, b)

    def targets(self, count=None):
        items = self.random.sample(self.operands + self.roomy, count or self.random.choice([1, 1, 2, 3]))
        if not count and self.random.random() < 0.5:
            items = [self.random.choice(self.roomy)]
        return [Target(item, self.random.choice(self.modes)) for item in items]

    def marks(self):
        return [model.move_number(model.literal(mark), self.flag) for mark in (1, 2)]

    def statement(self):
        choice = self.random.choice
        a, b, targets = self.operand(), self.operand(), self.targets()
        handlers = self.marks() if self.is_portable or self.random.random() < 0.6 else None
        kinds = ["compute"] * 5 + ["in place", "giving", "remainder"] * 2
        kind = choice(kinds if self.is_portable else [*kinds, "move", "total", "compare", "compare"])
        if kind == "compute":
            value = self.expression(self.random.randint(0, 3))
            value = choice([value, model.operation(value, "/", b)])
            return model.arithmetic(f"COMPUTE {{}} = {value.text}", value, targets, None, handlers)
        if kind == "remainder":
            quotient, remainder = self.targets(2)
            return model.divide_with_remainder(a, b, quotient, remainder.item, handlers)
        if kind == "move":
            return model.move_number(choice(self.operands), targets[0].item)
        if kind == "compare":
            left, right = self.expression(choice([0, 0, 1, 2])), self.expression(choice([0, 0, 1]))
            return model.if_else(model.compare(left, choice(list(model.RELATIONS)), right), *self.marks())
        verbs = [("ADD", "TO", "+"), ("SUBTRACT", "FROM", "-")]
        if kind == "total":
            targets = [Target(choice(["T1", "T2"])), *targets[1:]]
        else:
            verbs += [("MULTIPLY", "BY", "*"), ("DIVIDE", "INTO", "/")]
        verb, word, symbol = choice(verbs)
        if kind == "giving":
            form = f"{verb} {a.text} {word} {b.text} GIVING {{}}"
            return model.arithmetic(form, model.operation(b, symbol, a), targets, None, handlers)
        if self.is_portable:  # Unlike the standard, GnuCOBOL reads the operand again for each target.
            targets.sort(key=lambda target: target.item is a)
        return model.arithmetic(f"{verb} {a.text} {word} {{}}", a, targets, symbol, handlers)

    def masters(self, count):
        def value(item):
            return item.picture.encode(random_units(self.random, item.picture))

        return [f"{row:04}".encode(self.encoding) + b"".join(map(value, self.items)) for row in range(count)]

    def run(self, folder):
        """Gives each statement its own masters. Returns the statements, and what bline and the model do."""
        statements = [self.statement() for _ in range(STATEMENTS)]
        pick = Item("PICK", "trans", KEY_SIZE, 2, Picture(2, encoding=self.encoding))
        whens = "".join(f"WHEN {n}\n{statement.text}\n" for n, statement in enumerate(statements))
        rules = model.Rule(
            f"EVALUATE PICK\n{whens}END-EVALUATE", lambda s: statements[int(pick.run(s))].run(s)
        )
        masters = self.masters(STATEMENTS * ROWS)
        transactions = [m[:KEY_SIZE] + pick.picture.encode(row // ROWS) for row, m in enumerate(masters)]
        result = model.run_update({"on_transaction": rules}, {}, masters, transactions)
        outcome = run_update(
            folder,
            File(self.fields, masters, "K"),
            File(f"{KEY} 05 PICK PIC 99.", transactions, "K"),
            encoding=self.encoding,
            totals=["T1", "T2"],
            on_transaction=rules.text,
        )
        return statements, outcome, result


@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_arithmetic_gives_exact_fractions(tmp_path, seed):
    generator = Generator(seed, (4, 9, 18, 38)[seed % 4], ("ascii", "cp037")[seed // 4 % 2])
    _, outcome, result = generator.run(tmp_path)
    assert len(result.codes) < len(result.transactions) / 2
    model.assert_agrees(outcome, result)


@pytest.mark.parametrize("seed", range(2 * SEEDS))
def test_short_rules_over_masters_alone_give_exact_fractions(tmp_path, seed):
    """The machine runs these across many masters at once."""
    generator = Generator(seed, (4, 9, 18)[seed % 3])
    masters, result = generator.masters(150), model.Result()
    while len(result.masters) < len(masters) / 2:
        rules = model.sequence([generator.statement() for _ in range(generator.random.randint(1, 3))])
        result = model.run_update({"on_master": rules}, {}, masters, [])
    master = File(generator.fields, result.masters, "K")
    model.assert_agrees(run_update(tmp_path, master, totals=["T1", "T2"], on_master=rules.text), result)


def run_gnucobol(folder, fields, statements):
    """Gives each master its statement, as the rules do."""
    whens = "".join(f"WHEN {n}\n{statement.text}\n" for n, statement in enumerate(statements))
    (folder / "peer.cob").write_text(f"""
        IDENTIFICATION DIVISION. PROGRAM-ID. PEER.
        ENVIRONMENT DIVISION. INPUT-OUTPUT SECTION. FILE-CONTROL.
        SELECT OLD-FILE ASSIGN TO "master.dat". SELECT NEW-FILE ASSIGN TO "peer.dat".
        DATA DIVISION. FILE SECTION.
        FD OLD-FILE. 01 OLD-RECORD.\n{fixed_format(fields)}
        FD NEW-FILE. 01 NEW-RECORD.\n{fixed_format(fields.replace("05 ", "05 NEW-"))}
        WORKING-STORAGE SECTION. 01 PICK PIC 99.
        PROCEDURE DIVISION.
        OPEN INPUT OLD-FILE OUTPUT NEW-FILE
        PERFORM VARYING PICK FROM 0 BY 1 UNTIL PICK = {STATEMENTS} PERFORM {ROWS} TIMES
        READ OLD-FILE
        EVALUATE PICK\n{whens}END-EVALUATE
        WRITE NEW-RECORD FROM OLD-RECORD
        END-PERFORM END-PERFORM
        CLOSE OLD-FILE NEW-FILE STOP RUN.
        """)
    subprocess.run(["cobc", "-x", "-free", "-w", "peer.cob"], cwd=folder, check=True)
    subprocess.run(["./peer"], cwd=folder, check=True)
    return (folder / "peer.dat").read_bytes()


@pytest.mark.skipif(not shutil.which("cobc"), reason="GnuCOBOL is not installed")
@pytest.mark.parametrize("seed", range(SEEDS // 8))
def test_gnucobol_agrees_where_division_comes_last_and_the_result_fits(tmp_path, seed):
    generator = Generator(seed, (9, 18, 4)[seed % 3], is_portable=True)
    statements, outcome, _ = generator.run(tmp_path)
    peer = run_gnucobol(outcome.folder, generator.fields, statements)

    def values(record):
        return [
            item.picture.decode(record[item.offset : item.offset + item.size]) for item in generator.items
        ]

    fitting = [(row, record) for row, record in enumerate(outcome.records("new")) if values(record)[-1] == 2]
    assert len(fitting) > STATEMENTS * ROWS / 4
    for row, record in fitting:
        assert values(record) == values(peer[row * len(record) :]), statements[row // ROWS].text


def computed(folder, expression, rows, result, mode="TRUNCATION"):
    """The units of `expression` over A and B for each row of their units, or None for a size error."""
    operand = Picture(18, 4, True, PACKED)
    fields = f"{KEY} 05 A {operand}. 05 B {operand}. 05 R {result}."
    masters = [
        b"%04d" % n + b"".join(map(operand.encode, row)) + b"?" * result.size for n, row in enumerate(rows)
    ]
    rules = f"COMPUTE R ROUNDED MODE {mode} = {expression} ON SIZE ERROR CONTINUE"
    outcome = run_update(folder, File(fields, masters, "K"), on_master=rules)
    assert outcome.return_code == 0, outcome.message
    return [result.decode(record[-result.size :]) for record in outcome.records("new")]


@pytest.mark.parametrize("mode", model.ROUNDINGS)
@pytest.mark.parametrize("expression", ["A", "A * B / B", "A * B ** 5 / B ** 5"], ids=["64", "128", "GMP"])
def test_rounding_modes_match_the_decimal_module_in_every_width(tmp_path, expression, mode):
    theirs = {
        "TRUNCATION": decimal.ROUND_DOWN,
        "NEAREST-AWAY-FROM-ZERO": decimal.ROUND_HALF_UP,
        "NEAREST-TOWARD-ZERO": decimal.ROUND_HALF_DOWN,
        "NEAREST-EVEN": decimal.ROUND_HALF_EVEN,
        "AWAY-FROM-ZERO": decimal.ROUND_UP,
        "TOWARD-GREATER": decimal.ROUND_CEILING,
        "TOWARD-LESSER": decimal.ROUND_FLOOR,
    }
    units = [base + step for base in (0, 100, -300, 10**17) for step in range(-151, 152)]
    if mode == "PROHIBITED":
        expected = [None if each % 100 else each // 100 for each in units]
    else:
        expected = [int(decimal.Decimal(each).scaleb(-2).to_integral_value(theirs[mode])) for each in units]
    assert (
        computed(tmp_path, expression, [(each, -7) for each in units], Picture(17, 2, True), mode) == expected
    )


def test_fractional_powers_have_forty_digits(tmp_path):
    random, context = Random(1), decimal.Context(prec=40)
    rows = [(random.randint(1, 10**6), random.randint(-30000, 30000) | 1) for _ in range(100)]
    rows = [*(row for row in rows if row[0] > 1000), (40000, 5000), (160000, -2500), (0, 5000)]
    powers = (context.power(*(decimal.Decimal(units).scaleb(-4) for units in row)) for row in rows)
    expected = [int(Fraction(power) * 10**30) for power in powers]
    assert computed(tmp_path, "A ** B", rows, Picture(38, 30)) == expected


def test_powers_without_a_value_are_size_errors(tmp_path):
    rows = [(0, 0), (0, -10000), (0, -5000), (-40000, 5000), (20000, 10**17), (20000, 10**17 + 1)]
    rows += [(-10000, 10**17), (-10000, 10**17 + 10000), (-20000, 30000)]
    assert computed(tmp_path, "A ** B", rows, Picture(9, 0, True)) == [None] * 6 + [1, -1, -8]


@pytest.mark.parametrize(
    "picture", [Picture(38, 3, True, PACKED), Picture(18, 0, True, NATIVE), Picture(18, -3)]
)
def test_totals_outgrow_128_bits(tmp_path, picture):
    low, high = picture.capacity
    units = [high] * 900 + [low] * 300
    outcome = run_update(
        tmp_path,
        File(
            f"{KEY} 05 A {picture}.",
            [b"%04d" % n + picture.encode(each) for n, each in enumerate(units)],
            "K",
        ),
        totals=["UP", "DOWN"],
        on_master="ADD A TO UP\nSUBTRACT A FROM DOWN\nSUBTRACT 0.00001 FROM DOWN",
        checks=["UP = SUM(A OF MASTER)"],
    )
    assert outcome.return_code == 0, outcome.message
    total = sum(units) * picture.unit
    assert outcome.totals == {"UP": total, "DOWN": -total - Fraction("0.012")}
