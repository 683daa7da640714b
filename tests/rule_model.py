"""A naive interpreter of rules: every field is bytes, every number a Fraction, and a reject restores a copy.

Each builder returns a Rule, which holds both the text that bline gets and the function that the model runs.
"""

import copy
import math
import operator
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import groupby

from rule_pictures import Picture

KEY = "05 K PIC X(4)."
KEY_SIZE = 4


class Fault(Exception):
    def __init__(self, code, can_reject=True):
        self.code, self.can_reject = code, can_reject


@dataclass
class State:
    """An area is a bytearray, or None while it is absent."""

    blanks: dict
    areas: dict
    totals: Counter = field(default_factory=Counter)
    warnings: Counter = field(default_factory=Counter)
    written: list = field(default_factory=list)

    def area(self, name):
        if self.areas[name] is None:
            raise Fault("NO-MASTER" if name == "master" else "NOT-FOUND")
        return self.areas[name]

    def copy(self):
        areas = {name: copy.copy(area) for name, area in self.areas.items()}
        return State(self.blanks, areas, self.totals.copy(), self.warnings.copy(), self.written.copy())


@dataclass
class Rule:
    text: str
    run: Callable


# Fields


@dataclass
class Item:
    """A reference, which is a number if it has a picture."""

    text: str
    area: str
    offset: int
    size: int
    picture: Picture = None
    is_group: bool = False
    subscript: tuple = None  # An expression, the number of entries and their size.
    part: tuple = None  # Expressions for start and length.

    def at(self, subscript, occurs, stride):
        return replace(self, text=f"{self.text}({subscript.text})", subscript=(subscript, occurs, stride))

    def cut(self, start, length):
        text = f"{self.text}({start.text}:{length.text if length else ''})"
        return replace(self, text=text, picture=None, is_group=False, part=(start, length))

    def locate(self, state):
        offset, size = self.offset, self.size
        if self.subscript:
            entry, occurs, stride = self.subscript
            offset += (within(entry.run(state), occurs) - 1) * stride
        if self.part:
            skipped = within(self.part[0].run(state), size) - 1
            offset, size = offset + skipped, size - skipped
            size = within(self.part[1].run(state), size) if self.part[1] else size
        return slice(offset, offset + size)

    def read(self, state, where=None):
        where = where or self.locate(state)
        return bytes(state.area(self.area)[where])

    def run(self, state, where=None):
        units = self.picture.decode(self.read(state, where))
        if units is None:
            raise Fault("INVALID", can_reject=self.area not in ("master", "rates"))
        return units * self.picture.unit

    def store(self, state, where, value, mode="TRUNCATION"):
        units = rounded(value / self.picture.unit, mode)
        area = state.area(self.area)
        low, high = self.picture.capacity
        if not low <= units <= high:
            raise Fault("SIZE")
        area[where] = self.picture.encode(units)


def within(value, most):
    if not 1 <= value <= most:
        raise Fault("RANGE")
    return int(value)


# Expressions

HALF = Fraction(1, 2)
ROUNDINGS = {
    "TRUNCATION": math.trunc,
    "NEAREST-AWAY-FROM-ZERO": lambda x: math.floor(x + HALF) if x > 0 else math.ceil(x - HALF),
    "NEAREST-TOWARD-ZERO": lambda x: math.ceil(x - HALF) if x > 0 else math.floor(x + HALF),
    "NEAREST-EVEN": round,
    "AWAY-FROM-ZERO": lambda x: math.ceil(x) if x > 0 else math.floor(x),
    "TOWARD-GREATER": math.ceil,
    "TOWARD-LESSER": math.floor,
    "PROHIBITED": math.trunc,
}


def rounded(value, mode):
    if mode == "PROHIBITED" and value.denominator != 1:
        raise Fault("SIZE")
    return ROUNDINGS[mode](value)


def divide(a, b):
    if b == 0:
        raise Fault("SIZE")
    return a / b


def power(a, b):
    if a == 0 and b <= 0:
        raise Fault("SIZE")
    return a ** int(b)


OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": divide, "**": power}
FUNCTIONS = {
    "ABS": abs,
    "INTEGER": math.floor,
    "INTEGER-PART": math.trunc,
    "MOD": lambda a, b: a - b * math.floor(divide(a, b)),
    "REM": lambda a, b: a - b * math.trunc(divide(a, b)),
}


def literal(text):
    value = Fraction(text)
    return Rule(str(text), lambda state: value)


def operation(a, symbol, b):
    return Rule(f"({a.text} {symbol} {b.text})", lambda state: OPERATORS[symbol](a.run(state), b.run(state)))


def function(name, *arguments):
    return Rule(
        f"FUNCTION {name}({', '.join(argument.text for argument in arguments)})",
        lambda state: Fraction(FUNCTIONS[name](*(argument.run(state) for argument in arguments))),
    )


# Conditions

RELATIONS = {
    "=": operator.eq,
    "NOT =": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
}


def compare(a, relation, b):
    return Rule(f"{a.text} {relation} {b.text}", lambda s: RELATIONS[relation](a.run(s), b.run(s)))


def compare_text(item, relation, other, encoding):
    """`other` is an Item or a str."""

    def run(state):
        is_literal = isinstance(other, str)
        places = item.locate(state), None if is_literal else other.locate(state)
        a = item.read(state, places[0])
        b = other.encode(encoding) if is_literal else other.read(state, places[1])
        space = " ".encode(encoding)
        return RELATIONS[relation](a.ljust(len(b), space), b.ljust(len(a), space))

    return Rule(f"{item.text} {relation} {repr(other) if isinstance(other, str) else other.text}", run)


def is_numeric(item):
    return Rule(f"{item.text} IS NUMERIC", lambda state: item.picture.decode(item.read(state)) is not None)


def is_present(area):
    return Rule(f"{area} IS PRESENT", lambda state: state.areas[area] is not None)


def negation(condition):
    return Rule(f"NOT ({condition.text})", lambda state: not condition.run(state))


def junction(word, conditions):
    return Rule(
        "(" + f" {word} ".join(condition.text for condition in conditions) + ")",
        lambda state: (all if word == "AND" else any)(condition.run(state) for condition in conditions),
    )


# Statements


def sequence(statements):
    def run(state):
        for statement in statements:
            statement.run(state)

    return Rule("\n".join(statement.text for statement in statements) or "CONTINUE", run)


def if_else(condition, then, otherwise):
    return Rule(
        f"IF {condition.text}\n{then.text}\nELSE\n{otherwise.text}\nEND-IF",
        lambda state: (then if condition.run(state) else otherwise).run(state),
    )


def evaluate(branches, otherwise):
    whens = "".join(f"WHEN {condition.text}\n{body.text}\n" for condition, body in branches)
    return Rule(
        f"EVALUATE TRUE\n{whens}WHEN OTHER\n{otherwise.text}\nEND-EVALUATE",
        lambda state: next((body for when, body in branches if when.run(state)), otherwise).run(state),
    )


def move_number(source, target):
    def run(state):
        value = None if isinstance(source, Item) else source.run(state)
        origin = source.locate(state) if value is None else None
        where = target.locate(state)
        target.store(state, where, source.run(state, origin) if value is None else value)

    return Rule(f"MOVE {source.text} TO {target.text}", run)


def move_bytes(source, target, encoding):
    """`source` is an Item or a str."""
    is_literal = isinstance(source, str)

    def run(state):
        origin = None if is_literal else source.locate(state)
        where = target.locate(state)
        data = source.encode(encoding) if is_literal else source.read(state, origin)
        size = where.stop - where.start
        state.area(target.area)[where] = data[:size].ljust(size, " ".encode(encoding))

    return Rule(f"MOVE {repr(source) if is_literal else source.text} TO {target.text}", run)


@dataclass
class Target:
    """`item` is an Item or the name of a total."""

    item: object
    mode: str = None

    @property
    def text(self):
        name = self.item if isinstance(self.item, str) else self.item.text
        if self.mode == "NEAREST-AWAY-FROM-ZERO":
            return f"{name} ROUNDED"
        return f"{name} ROUNDED MODE {self.mode}" if self.mode else name

    def store(self, state, value, symbol=None):
        if isinstance(self.item, str):
            state.totals[self.item] = OPERATORS[symbol](state.totals[self.item], value)
            return
        where = self.item.locate(state)
        if symbol:
            value = OPERATORS[symbol](self.item.run(state, where), value)
        self.item.store(state, where, value, self.mode or "TRUNCATION")


def with_handlers(text, run, handlers):
    """`handlers` are None, or the statements for ON SIZE ERROR and NOT ON SIZE ERROR."""
    end = f"END-{text.split()[0]}"
    if not handlers:
        return Rule(f"{text} {end}", lambda state: run(state, lambda action: action()))

    def run_handled(state):
        failures = []

        def attempt(action):
            try:
                action()
            except Fault as fault:
                if fault.code != "SIZE":
                    raise
                failures.append(fault)

        attempt(lambda: run(state, attempt))
        handlers[0 if failures else 1].run(state)

    phrases = f"ON SIZE ERROR\n{handlers[0].text}\nNOT ON SIZE ERROR\n{handlers[1].text}"
    return Rule(f"{text}\n{phrases}\n{end}", run_handled)


def arithmetic(form, value, targets, symbol=None, handlers=None):
    """Stores `value`, or `target symbol value`, in each target. `form` has {} where the targets go."""

    def run(state, attempt):
        result = value.run(state)
        for target in targets:
            attempt(lambda target=target: target.store(state, result, symbol))

    return with_handlers(form.format(" ".join(target.text for target in targets)), run, handlers)


def divide_with_remainder(a, b, quotient, remainder, handlers=None):
    def run(state, attempt):
        dividend, divisor = a.run(state), b.run(state)
        exact, unit = divide(dividend, divisor), quotient.item.picture.unit
        quotient.store(state, exact)
        Target(remainder).store(state, dividend - divisor * math.trunc(exact / unit) * unit)

    text = f"DIVIDE {a.text} BY {b.text} GIVING {quotient.text} REMAINDER {remainder.text}"
    return with_handlers(text, run, handlers)


def insert():
    def run(state):
        if state.areas["master"] is not None:
            raise Fault("DUPLICATE")
        state.areas["master"] = state.areas["trans"][:KEY_SIZE] + state.blanks["master"][KEY_SIZE:]

    return Rule("INSERT MASTER", run)


def delete():
    def run(state):
        state.area("master")
        state.areas["master"] = None

    return Rule("DELETE MASTER", run)


def write():
    return Rule("WRITE LOG", lambda state: state.written.append(bytes(state.area("log"))))


def read(key, records, missing, found):
    """`records` are those of the lookup RATES, by their whole-number key."""

    def run(state):
        state.areas["rates"] = records.get(math.trunc(key.run(state)))
        (missing if state.areas["rates"] is None else found).run(state)

    phrases = f"INVALID KEY\n{missing.text}\nNOT INVALID KEY\n{found.text}"
    return Rule(f"READ RATES KEY IS {key.text}\n{phrases}\nEND-READ", run)


def warn(code):
    return Rule(f"WARN '{code}' 'Noted'", lambda state: state.warnings.update([code]))


def reject(code):
    def run(state):
        raise Fault(code)

    return Rule(f"REJECT '{code}' 'Refused'", run)


# The balanced line


@dataclass
class Result:
    """Inputs that do not fail the step, and what they give. `codes` go by transaction number."""

    masters: list = field(default_factory=list)
    transactions: list = field(default_factory=list)
    new: list = field(default_factory=list)
    written: list = field(default_factory=list)
    codes: dict = field(default_factory=dict)
    totals: Counter = field(default_factory=Counter)
    warnings: Counter = field(default_factory=Counter)


def run_key(blocks, blanks, master, transactions):
    """Returns the last state, and each transaction's reject code or None."""

    def run_block(name, transaction):
        state.areas |= {"trans": bytearray(transaction), "log": bytearray(blanks["log"]), "rates": None}
        if name in blocks:
            blocks[name].run(state)

    state = State(blanks, {"master": master and bytearray(master), "working": bytearray(blanks["working"])})
    codes = []
    for transaction in transactions:
        before = state.copy()
        try:
            run_block("on_transaction", transaction)
            codes.append(None)
        except Fault as fault:
            if not fault.can_reject:
                raise
            state = before
            codes.append(fault.code)
            run_block("on_reject", transaction)
    if state.areas["master"] is not None:
        run_block("on_master", b"")
    return state, codes


def run_update(blocks, blanks, masters, transactions):
    """Keys are independent, so one that would fail the step is simply left out of the inputs."""
    blanks = {"master": b"", "working": b"", "log": b"", **blanks}
    master_of = {record[:KEY_SIZE]: record for record in masters}
    transactions_of = {key: list(group) for key, group in groupby(transactions, lambda r: r[:KEY_SIZE])}
    result = Result()
    for key in sorted(master_of.keys() | transactions_of.keys()):
        own = transactions_of.get(key, [])
        try:
            state, codes = run_key(blocks, blanks, master_of.get(key), own)
        except Fault:
            continue
        result.codes |= {n: code for n, code in enumerate(codes, len(result.transactions) + 1) if code}
        result.masters += [master_of[key]] if key in master_of else []
        result.transactions += own
        result.new += [bytes(state.areas["master"])] if state.areas["master"] else []
        result.written += state.written
        result.totals.update(state.totals)
        result.warnings.update(state.warnings)
    return result


def assert_agrees(outcome, result):
    assert outcome.return_code == (4 if result.codes or result.warnings else 0), outcome.message
    if result.transactions:
        assert outcome.codes == result.codes, outcome.folder
        assert outcome.records("rejects") == [result.transactions[number - 1] for number in result.codes]
    assert outcome.records("new") == result.new, outcome.folder
    assert outcome.totals == {name: result.totals[name] for name in outcome.totals}, outcome.folder
    assert outcome.warnings == result.warnings, outcome.folder
