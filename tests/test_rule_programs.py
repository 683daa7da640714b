"""Random whole programs leave what a naive interpreter leaves.

The compiler keeps values in registers and columns, and leaves out stores, undo saves and branches. Each
program draws on only a few of the fields, so that some are reached in one way alone and others in several.
"""

import os
from decimal import Decimal
from random import Random

import pytest
import rule_model as model
from rule_bench import File, run_update
from rule_model import KEY_SIZE, Item, Target
from rule_pictures import PACKED, Picture, random_picture, random_units

pytestmark = pytest.mark.usefixtures("bline")

SEEDS = 6 * int(os.environ.get("BLINE_RULE_SEEDS", 24))
TEXTS = ["A", "B", "AB", "1", "12", "007", "12345678", " ", "B2"]


class Record:
    """A group G with a table V over its digits Z and text X, a packed table T, and free numbers N."""

    def __init__(self, random, area, encoding):
        self.random, self.area, self.encoding = random, area, encoding
        p, start = area[0].upper(), KEY_SIZE
        digit, amount = Picture(1, encoding=encoding), Picture(3, 1, True, PACKED, encoding)
        digits = Picture(4, encoding=encoding)
        self.group = Item(f"{p}-G", area, start, 12, is_group=True)
        self.text = Item(f"{p}-X", area, start + 4, 2)
        self.index = Item(f"{p}-I", area, start + 12, 1, digit)
        self.tables = [
            (Item(f"{p}-V", area, start, 2, Picture(2, encoding=encoding)), 2),
            (Item(f"{p}-T", area, start + 6, 2, amount), 3),
        ]
        self.digits, self.free = Item(f"{p}-Z", area, start, 4, digits), []
        self.fields = f"""
            05 {"K" if area in ("master", "trans") else f"{p}-K"} PIC X(4).
            05 {p}-G. 10 {p}-Z {digits}. 10 {p}-V REDEFINES {p}-Z PIC 99 OCCURS 2.
            10 {p}-X PIC XX. 10 {p}-T {amount} OCCURS 3.
            05 {p}-I PIC 9 VALUE 1."""
        size = start + 13
        for number in range(2):
            picture = random_picture(random, random.choice([5, 9, 9, 24]), encoding)
            self.free.append(Item(f"{p}-N{number}", area, size, picture.size, picture))
            self.fields += f"\n05 {p}-N{number} {picture}."
            size += picture.size
        self.whole = Item(area, area, 0, size, is_group=True)
        self.blank = self.make("    ", "  ", lambda picture: 0, 1)

    def make(self, key, text, units_of, index):
        def encoded(item):
            return item.picture.encode(units_of(item.picture))

        parts = [key.encode(self.encoding), encoded(self.digits), text.encode(self.encoding)]
        parts += [encoded(self.tables[1][0]) for _ in range(3)] + [self.index.picture.encode(index)]
        return b"".join(parts + [encoded(item) for item in self.free])

    def sample(self, key):
        random = self.random

        def units_of(picture):
            return random_units(random, picture) if random.random() < 0.3 else random.randint(0, 9)

        text = random.choice(TEXTS).ljust(2)[:2]
        record = bytearray(self.make(key, text, units_of, random.choice([1, 2] * 8 + [3, 0])))
        if random.random() < 0.06:
            record[random.randrange(KEY_SIZE, len(record))] = random.randrange(256)
        return bytes(record)


class Generator:
    def __init__(self, seed):
        random = self.random = Random(seed)
        self.encoding = random.choice(["ascii", "cp037"])
        areas = ["master", "trans", "working", "log", "rates"]
        self.records = {area: Record(random, area, self.encoding) for area in areas}
        self.rates = {key: self.records["rates"].sample(f"{key:04}") for key in (0, 1, 2, 3, 5, 8)}
        self.numbers = [self.any_number(area) for area in areas + 3 * ["master", "working"] + ["trans"]]
        self.texts = [self.any_text(area) for area in areas]
        self.text_share = random.choice([0, 1, 3])
        self.block, self.has_rate = None, False
        self.has_transactions = seed % 3 > 0

    def place(self, most):
        if self.random.random() < 0.5:
            return model.literal(self.random.randint(1, most))
        return self.records[self.random.choice(["master", "master", "working", "trans"])].index

    def any_number(self, area):
        record = self.records[area]
        table, occurs = self.random.choice(record.tables)
        entry = table.at(self.place(occurs), occurs, table.size)
        return self.random.choice([*record.free, *record.free, record.digits, record.index, entry, entry])

    def any_text(self, area):
        record, choice = self.records[area], self.random.choice
        part = record.group.cut(self.place(6), choice([None, self.place(3), self.place(6)]))
        return choice([record.text, record.text, record.group, part, record.digits.cut(self.place(4), None)])

    def pick(self, items, is_stored=False):
        def can_use(item):
            if self.block == "on_master" and "T-" in item.text:
                return False
            if item.area == "rates":
                return self.has_rate and not is_stored
            return not (is_stored and item.area == "master" and self.block == "on_reject")

        usable = [item for item in items if can_use(item)]
        spare = self.records["working"]
        return self.random.choice(usable or [spare.text if items is self.texts else spare.digits])

    def operand(self):
        if self.random.random() < 0.35:
            return model.literal(self.random.choice(["1", "1", "2", "3", "5", "-1", "0.5", "50"]))
        return self.pick(self.numbers)

    def condition(self, depth=2):
        choice = self.random.choice
        kinds = ["number"] * 4 + ["text"] * self.text_share + ["numeric", "present"]
        kind = choice(kinds + ["NOT", "AND", "OR"] * (depth > 0))
        relation = choice(list(model.RELATIONS))
        if kind == "number":
            return model.compare(self.pick(self.numbers), relation, self.operand())
        if kind == "text":
            other = choice([choice(TEXTS), self.pick(self.texts)])
            return model.compare_text(self.pick(self.texts), relation, other, self.encoding)
        if kind == "numeric":
            return model.is_numeric(self.pick(self.numbers))
        if kind == "present":
            return model.is_present(choice(["master", "master", "rates"]))
        if kind == "NOT":
            return model.negation(self.condition(depth - 1))
        return model.junction(kind, [self.condition(depth - 1) for _ in range(choice([2, 2, 3]))])

    def move_constant(self, target):
        value = Decimal(self.random.randint(0, 3)).scaleb(-target.picture.scale)
        return model.move_number(model.literal(f"{value:f}"), target)

    def statement(self, depth):
        kinds = ["post"] * 4 + ["compute", "move", "constant", "total", "total", "write", "warn"]
        kinds += ["text"] * self.text_share + ["if", "if", "if", "evaluate", "table", "read"] * (depth > 0)
        if self.block == "on_transaction":
            kinds += ["insert", "delete", "reject"]
        return getattr(self, f"make_{self.random.choice(kinds)}")(depth)

    def body(self, depth, most=3):
        return model.sequence([self.statement(depth) for _ in range(self.random.randint(1, most))])

    def targets(self):
        return [Target(self.pick(self.numbers, True)) for _ in range(self.random.choice([1, 1, 1, 2]))]

    def handlers(self, depth):
        if self.random.random() < (0.5 if self.block == "on_transaction" else 0.1):
            return None
        return [self.body(depth - 1, 2) if depth > 0 else model.sequence([]) for _ in range(2)]

    def make_post(self, depth):
        form, symbol = self.random.choice([("ADD {} TO {{}}", "+")] * 2 + [("SUBTRACT {} FROM {{}}", "-")])
        amount = self.operand()
        return model.arithmetic(
            form.format(amount.text), amount, self.targets(), symbol, self.handlers(depth)
        )

    def make_compute(self, depth):
        value = model.operation(self.operand(), self.random.choice("+-*/"), self.operand())
        form = f"COMPUTE {{}} = {value.text}"
        return model.arithmetic(form, value, self.targets(), None, self.handlers(depth))

    def make_move(self, depth):
        return model.move_number(self.pick(self.numbers), self.pick(self.numbers, True))

    def make_constant(self, depth):
        return self.move_constant(self.pick(self.numbers, True))

    def make_total(self, depth):
        amount, total = self.pick(self.numbers), Target(self.random.choice(["T1", "T2"]))
        return model.arithmetic(f"ADD {amount.text} TO {{}}", amount, [total], "+")

    def make_text(self, depth):
        source = self.random.choice([self.random.choice(TEXTS), self.pick(self.texts), self.pick(self.texts)])
        return model.move_bytes(source, self.pick(self.texts, True), self.encoding)

    def make_write(self, depth):
        log, area = self.records["log"].whole, self.random.choice(["master", "log", "log", "log"])
        copied = model.move_bytes(self.records[area].whole, log, self.encoding)
        return model.sequence([copied, model.write()] if self.text_share else [model.write()])

    def make_warn(self, depth):
        return model.warn(self.random.choice(["W1", "W2"]))

    def make_if(self, depth):
        otherwise = self.random.choice([model.sequence([]), self.body(depth - 1)])
        return model.if_else(self.condition(), self.body(depth - 1), otherwise)

    def make_evaluate(self, depth):
        branches = [(self.condition(), self.body(depth - 1, 2)) for _ in range(self.random.randint(1, 3))]
        return model.evaluate(branches, self.body(depth - 1, 2))

    def make_table(self, depth):
        """A table of constants, which the compiler may pick from without a jump."""
        target, subject = self.pick(self.numbers, True), self.pick(self.numbers)

        def condition():
            relation = self.random.choice(list(model.RELATIONS))
            related = model.compare(subject, relation, model.literal(self.random.randint(0, 9)))
            return self.random.choice([related, related, self.condition(0)])

        branches = [(condition(), self.move_constant(target)) for _ in range(self.random.randint(1, 4))]
        return model.evaluate(branches, self.move_constant(target))

    def make_read(self, depth):
        key, missing, had_rate = self.pick(self.numbers), self.body(depth - 1, 2), self.has_rate
        self.has_rate = True
        found = self.body(depth - 1)
        self.has_rate = had_rate or self.random.random() < 0.2
        return model.read(key, self.rates, missing, found)

    def make_insert(self, depth):
        return model.if_else(self.condition(0), model.sequence([]), model.insert())

    def make_delete(self, depth):
        again = [model.insert()] if self.random.random() < 0.6 else []
        return model.if_else(self.condition(0), model.sequence([model.delete(), *again]), model.sequence([]))

    def make_reject(self, depth):
        return model.if_else(
            self.condition(), model.reject(self.random.choice(["R1", "R2"])), self.body(0, 1)
        )

    def blocks(self):
        if not self.has_transactions:
            self.block, self.has_rate = "on_master", False
            return {"on_master": self.body(self.random.randint(0, 2), 5)}
        blocks = {}
        for block, share, depth in (("on_transaction", 1, 2), ("on_master", 0.7, 1), ("on_reject", 0.4, 0)):
            self.block, self.has_rate = block, False
            if self.random.random() < share:
                blocks[block] = model.sequence([self.body(depth) for _ in range(depth + 1)])
        if self.random.random() < 0.6:
            ensure = model.if_else(model.is_present("master"), model.sequence([]), model.insert())
            blocks["on_transaction"] = model.sequence([ensure, blocks["on_transaction"]])
        return blocks

    def inputs(self):
        random = self.random
        keys = [f"{key:04}" for key in range(40 if self.has_transactions else 180)]
        masters = [self.records["master"].sample(key) for key in keys if random.random() < 0.8]
        keys = [key for key in keys for _ in range(random.randint(0, 6) * self.has_transactions)]
        return masters, [self.records["trans"].sample(key) for key in keys]


def draw_program(generator):
    """Passes over programs that reject or fail nearly everything, since they leave little to compare."""
    blanks = {area: record.blank for area, record in generator.records.items()}
    masters, transactions = generator.inputs()
    while True:
        blocks = generator.blocks()
        result = model.run_update(blocks, blanks, masters, transactions)
        applied = len(result.transactions) - len(result.codes)
        if applied >= len(transactions) / 4 and len(result.masters) >= len(masters) / 2:
            return blocks, result


@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_programs_agree_with_a_naive_interpreter(tmp_path, seed):
    generator = Generator(seed)
    records, (blocks, result) = generator.records, draw_program(generator)
    rate_fields = records["rates"].fields.replace("R-K PIC X(4)", "R-K PIC 9(4)")
    outcome = run_update(
        tmp_path,
        File(records["master"].fields, result.masters, "K"),
        File(records["trans"].fields, result.transactions, "K") if generator.has_transactions else None,
        outputs={"log": File(records["log"].fields)},
        lookups={"rates": File(rate_fields, list(generator.rates.values()), "R-K")},
        encoding=generator.encoding,
        options=["--block-size", generator.random.choice([200, 1000, 100000])],
        working=f"01 W.{records['working'].fields}",
        totals=["T1", "T2"],
        **{name: block.text for name, block in blocks.items()},
    )
    model.assert_agrees(outcome, result)
    assert outcome.records("log") == result.written, outcome.folder
