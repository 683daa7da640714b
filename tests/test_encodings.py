"""Steps whose files are in several encodings, and the collation that orders their text."""

import json
import os
import struct
import tempfile
from dataclasses import replace
from pathlib import Path
from random import Random

import code_pages
import pytest
import rule_model as model
from code_pages import EBCDIC_PAGES
from conftest import run_bline
from rule_bench import File, Outcome, describe
from rule_model import KEY_SIZE
from rule_pictures import PACKED, Picture, random_picture, random_units
from test_rule_programs import TEXTS, Generator, Record, draw_program

pytestmark = pytest.mark.usefixtures("bline")

ENCODINGS = ["ascii", *EBCDIC_PAGES]
SEEDS = int(os.environ.get("BLINE_RULE_SEEDS", 24))
NAMED = "05 K PIC X(4). 05 NAME PIC X(4)."


def run(parent, files, options=(), settings=None, **step):
    """`files` gives each name a File and an encoding. Those that start with "trans" are the transactions."""
    folder = Path(tempfile.mkdtemp(dir=parent))
    transactions = [name for name in files if name.startswith("trans")]
    entries = {"new": {"path": "new.dat", "like": "master"}}
    update = {"master": "master", "output": "new"}
    if transactions:
        entries["rejects"] = {"path": "rejects.dat", "like": transactions[0]}
        update |= {"transactions": transactions, "rejects": "rejects"}
    for name, (file, encoding) in files.items():
        if name not in entries and name != "master" and name not in transactions:
            update.setdefault("outputs" if file.records is None else "lookups", []).append(name)
        entries[name] = describe(folder, name, file, encoding)
        copybook = folder / f"{name}.cpy"
        copybook.write_text(copybook.read_text().replace(f"{name}-RECORD", "ANY-RECORD"))
    for name, more in (settings or {}).items():
        entries[name] |= more
    step = {key.replace("_", "-"): value for key, value in step.items() if value}
    job = {
        "job": "j",
        "files": entries,
        "steps": [{"name": "s", "reject-limit": "100%", "update": update} | step],
    }
    (folder / "job.yaml").write_text(json.dumps(job, ensure_ascii=False), encoding="utf-8")
    return run_again(folder, options)


def run_again(folder, options=()):
    result = run_bline(
        "run", "job.yaml", "--no-sync", "--report", "report.json", "--state", "state", *options, cwd=folder
    )
    return Outcome(result.returncode, " ".join(result.stderr.split()), folder)


def named(encoding, *records):
    return File(NAMED, list(records), "K"), encoding


def assert_ends(outcome, return_code, *phrases):
    assert outcome.return_code == return_code, outcome.message
    for phrase in phrases:
        assert phrase in outcome.message


def texts(outcome, name, encoding):
    assert outcome.return_code in (0, 4), outcome.message
    return [record.decode(encoding) for record in outcome.records(name)]


# Random programs


class MixedRecord(Record):
    def sample(self, key):
        letters = "aZ9[!^ " + "äÖ§" * (self.encoding != "ascii") + "€" * (self.encoding == "cp1140")
        record = bytearray(super().sample(key))
        if self.random.random() < 0.5:
            record[self.text.offset + self.random.randrange(2)] = self.random.choice(
                letters.encode(self.encoding) + b"\x00\xff\xc3"
            )
        return bytes(record)


class MixedGenerator(Generator):
    """Every area has an encoding of its own. The model has the transactions' keys in the master's."""

    def __init__(self, seed):
        super().__init__(seed)
        random = self.random
        self.encodings = {area: random.choice([*ENCODINGS, "ascii"]) for area in self.records}
        self.encoding = self.encodings["working"] = self.encodings["master"]
        self.collation = random.choice([None, *ENCODINGS])
        self.records = {
            area: MixedRecord(random, area, encoding) for area, encoding in self.encodings.items()
        }
        self.rates = {key: self.records["rates"].sample(f"{key:04}") for key in self.rates}
        self.numbers = [self.any_number(item.area) for item in self.numbers]
        self.texts = [self.any_text(area) for area in [*self.records, *self.records]]
        self.text_share = 6

    def any_text(self, area):
        record = self.records[area]
        return self.random.choice(
            [
                record.text,
                record.text,
                record.text.cut(self.place(2), None),
                record.digits.cut(self.place(4), None),
            ]
        )

    def inputs(self):
        masters, transactions = super().inputs()
        return masters, [with_key_in(r, self.encodings["trans"], self.encoding) for r in transactions]

    def operands(self, state, source, target):
        """The source's bytes and encoding, and where the target is."""
        if isinstance(source, str):
            return (
                source.encode(self.encodings[target.area]),
                self.encodings[target.area],
                target.locate(state),
            )
        origin, where = source.locate(state), target.locate(state)
        return source.read(state, origin), self.encodings[source.area], where

    def make_text(self, depth):
        source = self.random.choice([self.random.choice(TEXTS), *[self.pick(self.texts)] * 3])
        target = self.pick(self.texts, True)
        encoding = self.encodings[target.area]

        def move(state):
            data, own, where = self.operands(state, source, target)
            area, size = state.area(target.area), where.stop - where.start
            moved = [code_pages.translate_byte(byte, own, encoding) for byte in data[:size]]
            if None in moved:
                raise model.Fault("ENCODING")
            area[where] = bytes(moved).ljust(size, " ".encode(encoding))

        return model.Rule(f"MOVE {spelling(source)} TO {target.text}", move)

    def make_write(self, depth):
        return model.write()

    def order(self, a, a_encoding, b, b_encoding, is_equality):
        collation = self.collation or self.encoding
        a, b = a.ljust(len(b), " ".encode(a_encoding)), b.ljust(len(a), " ".encode(b_encoding))
        if a_encoding == b_encoding and (is_equality or a_encoding == collation):
            return (a > b) - (a < b)
        for x, y in zip(a, b, strict=True):
            ranks = [code_pages.rank(x, a_encoding, collation), code_pages.rank(y, b_encoding, collation)]
            if None in ranks and (x, a_encoding) != (y, b_encoding):
                if not {(0, 0), (0xFF, 0)} & set(ranks):
                    raise model.Fault("ENCODING")
                ranks[ranks.index(None)] = (1, 0)
            if ranks[0] != ranks[1]:
                return -1 if ranks[0] < ranks[1] else 1
        return 0

    def condition(self, depth=2):
        if self.random.random() < 0.4:
            share, self.text_share = self.text_share, 0
            others = super().condition(0)
            self.text_share = share
            return others
        item, relation = self.pick(self.texts), self.random.choice(list(model.RELATIONS))
        other = self.random.choice([self.random.choice([*TEXTS, "a", "[", "Z"]), self.pick(self.texts)])

        def holds(state):
            where = item.locate(state)
            if not isinstance(other, str):
                other.locate(state)
            a = item.read(state, where)
            b, encoding, _ = self.operands(state, other, item)
            is_equality = relation in ("=", "NOT =")
            return model.RELATIONS[relation](
                self.order(a, self.encodings[item.area], b, encoding, is_equality), 0
            )

        return model.Rule(f"{item.text} {relation} {spelling(other)}", holds)


def spelling(operand):
    return repr(operand) if isinstance(operand, str) else operand.text


def with_key_in(record, source, target):
    return record[:KEY_SIZE].decode(source).encode(target) + record[KEY_SIZE:]


@pytest.mark.parametrize("seed", range(3 * SEEDS))
def test_random_programs_agree_with_a_naive_interpreter_in_any_encodings(tmp_path, seed):
    generator = MixedGenerator(seed)
    records, encodings, (blocks, result) = generator.records, generator.encodings, draw_program(generator)
    result.transactions = [
        with_key_in(r, encodings["master"], encodings["trans"]) for r in result.transactions
    ]
    rate_fields = records["rates"].fields.replace("R-K PIC X(4)", "R-K PIC 9(4)")
    files = {
        "master": File(records["master"].fields, result.masters, "K"),
        "log": File(records["log"].fields),
        "rates": File(rate_fields, list(generator.rates.values()), "R-K"),
    }
    if generator.has_transactions:
        files["trans"] = File(records["trans"].fields, result.transactions, "K")
    outcome = run(
        tmp_path,
        {name: (file, encodings[name]) for name, file in files.items()},
        collation=generator.collation,
        working=f"01 W.{records['working'].fields}",
        totals=["T1", "T2"],
        **{name: block.text for name, block in blocks.items()},
    )
    model.assert_agrees(outcome, result)
    assert outcome.records("log") == result.written, outcome.folder


# Whole records


@pytest.mark.parametrize("seed", range(2 * SEEDS))
def test_records_are_converted_field_by_field(tmp_path, seed):
    """Through every path: two transaction files, a group move, WRITE FROM, the new master and the rejects."""
    random = Random(seed)
    pictures = [random_picture(random, 24, "ascii") for _ in range(6)]
    fields = "05 K PIC X(4). 05 G OCCURS 2. 10 NAME PIC X(5). " + "".join(
        f"10 N{i} {p}. " for i, p in enumerate(pictures)
    )
    fields += "05 FILLER PIC XX. 05 ACTION PIC X."

    def draw(key, action):
        def entry():
            name = random.choice([b"\xff" * 5, b"\0" * 5, "".join(random.choices("aZ9[]!^|{ ", k=5))])
            return name, [random_units(random, picture) for picture in pictures]

        return key, [entry(), entry()], action

    def pack(record, encoding):
        key, entries, action = record
        data = key.encode(encoding)
        for name, numbers in entries:
            data += name if isinstance(name, bytes) else name.encode(encoding)
            data += b"".join(
                replace(p, encoding=encoding).encode(n) for p, n in zip(pictures, numbers, strict=True)
            )
        return data + f"[x{action}".encode(encoding)

    encodings = {
        name: random.choice([*ENCODINGS, "ascii", "ascii"])
        for name in ("master", "trans", "trans2", "new", "rejects", "log")
    }
    collation = random.choice(ENCODINGS)
    keys = sorted(
        {"".join(random.choices("aZ9[! ", k=4)) for _ in range(300)}, key=lambda key: key.encode(collation)
    )
    inputs = {
        name: {key: draw(key, random.choice("MMR")) for key in keys if random.random() < 0.6}
        for name in ("master", "trans", "trans2")
    }
    expected = {"new": [], "rejects": [], "log": []}
    for key in keys:
        master = inputs["master"].get(key)
        for record in filter(None, [inputs["trans"].get(key), inputs["trans2"].get(key)]):
            expected["rejects" if record[2] == "R" else "log"].append(record)
            master = master if record[2] == "R" else record
        expected["new"] += [master] * bool(master)

    files = {
        name: File(fields, [pack(r, encodings[name]) for r in records.values()], "K")
        for name, records in inputs.items()
    }
    files |= {name: File(fields) for name in expected}
    outcome = run(
        tmp_path,
        {name: (file, encodings[name]) for name, file in files.items()},
        ["--block-size", random.choice([500, 100000]), "--partitions", random.choice([1, 3])],
        collation=collation,
        on_transaction="""IF ACTION OF TRANS = 'R' REJECT 'R' 'Asked for' END-IF
            IF MASTER IS NOT PRESENT INSERT MASTER END-IF
            MOVE TRANS TO MASTER
            IF G OF MASTER (2) NOT = G OF TRANS (2) FAIL 'They differ' END-IF
            WRITE LOG FROM TRANS""",
    )
    assert_ends(outcome, 4)
    for name, records in expected.items():
        assert outcome.records(name) == [pack(record, encodings[name]) for record in records], name


def convert(tmp_path, fields, records, source, target, **settings):
    master = File(
        f"05 K PIC X. {fields}", [str(i).encode(source) + record for i, record in enumerate(records)], "K"
    )
    return run(tmp_path, {"master": (master, source)}, settings={"new": {"encoding": target, **settings}})


@pytest.mark.parametrize(
    ("fields", "source", "before", "target", "after"),
    [
        ("05 N PIC S999.", "cp037", "404040", "ascii", "202020"),
        ("05 N PIC S999.", "cp037", "FFFFFF", "ascii", "FFFFFF"),
        ("05 N PIC S999.", "cp037", "F1F2F3", "ascii", "313233"),
        ("05 N PIC S999.", "cp037", "C1C2C3", "ascii", "414243"),
        ("05 N PIC S999.", "ascii", "31327D", "cp273", "F1F2D0"),
        ("05 N PIC S999.", "cp273", "F1F2C0", "cp037", "F1F2C0"),
        ("05 N PIC S999 COMP-3.", "cp037", "C1C2", "ascii", "C1C2"),
        ("05 N PIC N.", "cp037", "00E4", "ascii", "00E4"),
        ("05 N COMP-1.", "cp037", "C276A000", "ascii", struct.pack("<f", -118.625).hex()),
        ("05 N COMP-2.", "ascii", struct.pack("<d", 0.15625).hex(), "cp037", "4028000000000000"),
        ("05 N PIC S9(4) COMP-5 SYNC.", "ascii", "000102", "cp037", "400201"),
        ("05 A PIC XX. 05 B PIC XX.", "iso-8859-1", "FFFF41FF", "cp037", "FFFFC1DF"),
        ("05 A PIC XX. 05 B REDEFINES A PIC 99.", "cp037", "C1F2", "ascii", "4132"),
        ("05 A PIC XX. 05 B REDEFINES A PIC S99.", "cp037", "F1D2", "cp1140", "F1D2"),
        ("05 A. 10 FILLER PIC XX. 05 B REDEFINES A PIC 999 COMP-3.", "cp037", "123F", "ascii", "123F"),
    ],
)
def test_a_field_keeps_its_meaning(tmp_path, fields, source, before, target, after):
    outcome = convert(tmp_path, fields, [bytes.fromhex(before)], source, target)
    assert_ends(outcome, 0)
    assert outcome.data("new")[1:] == bytes.fromhex(after)


def test_the_overpunch_to_write_is_chosen(tmp_path):
    records = [bytes.fromhex("F1F2C0"), bytes.fromhex("F1F2D3")]
    assert texts(
        convert(tmp_path, "05 N PIC S999.", records, "cp273", "ascii", overpunch="braces"), "new", "ascii"
    ) == ["012{", "112L"]


@pytest.mark.parametrize(
    ("fields", "source", "before", "target", "phrase"),
    [
        (
            "05 A PIC X. 05 B PIC X.",
            "cp1140",
            "C19F",
            "cp037",
            "B holds X'9F' (U+20AC in cp1140), which cp037 lacks",
        ),
        ("05 A PIC XX.", "ascii", "C3A4", "cp037", "A holds X'C3', which stands for no character in ascii"),
        (
            "05 N PIC S99.",
            "cp037",
            "F197",
            "ascii",
            "N holds X'F197', which is not a number, but would become one",
        ),
        ("05 N PIC S99 COMP-5.", "cp037", "0100", "ascii", "N holds X'0100', which does not fit"),
        ("05 N COMP-1.", "cp037", "7FFFFFFF", "ascii", "N holds X'7FFFFFFF', which does not fit"),
        (
            "05 A PIC XX. 05 N REDEFINES A PIC S99.",
            "cp037",
            "F1D2",
            "ascii",
            "N holds X'F1D2', whose sign is also text",
        ),
    ],
)
def test_a_master_that_cannot_be_converted_fails_the_step(tmp_path, fields, source, before, target, phrase):
    outcome = convert(tmp_path, fields, [bytes.fromhex(before)], source, target)
    assert_ends(outcome, 12, phrase, "The master with key 0.")
    assert not (outcome.folder / "new.dat").exists()


def with_prefix(record):
    return struct.pack(">HH", len(record) + 4, 0) + record


def test_a_record_with_a_type_is_converted_as_its_view(tmp_path):
    fields = "05 K PIC X. 05 A PIC XX. 05 N REDEFINES A PIC 999 COMP-3."
    master = File(fields, [bytes.fromhex("F1 4B4C"), bytes.fromhex("F2 404C")], "K")
    settings = {"master": {"types": {"A": "K = '1'", "N": "K = '2'"}}, "new": {"encoding": "ascii"}}
    outcome = run(tmp_path, {"master": (master, "cp037")}, settings=settings)
    assert texts(outcome, "new", "ascii") == ["1.<", "2@L"]


@pytest.mark.parametrize(
    ("fields", "before", "after"),
    [
        ("05 A PIC XX. 05 N PIC 999 COMP-3.", ["F1C1", "F2C140123F"], ["3141", "324120123F"]),
        (
            "05 C PIC 9. 05 T OCCURS 0 TO 3 DEPENDING ON C. 10 N PIC 99 COMP.",
            ["F1F0", "F2F200070008"],
            ["3130", "32320708"],
        ),
    ],
)
def test_a_record_keeps_its_own_length(tmp_path, fields, before, after):
    master = File(f"05 K PIC X. {fields}", [with_prefix(bytes.fromhex(record)) for record in before], "K")
    settings = {"master": {"format": "rdw"}, "new": {"encoding": "ascii"}}
    outcome = run(tmp_path, {"master": (master, "cp037")}, settings=settings)
    assert_ends(outcome, 0)
    assert outcome.data("new") == b"".join(with_prefix(bytes.fromhex(record)) for record in after)


def test_files_may_differ_in_both_format_and_encoding(tmp_path):
    files = {
        "master": named("cp037", "0001old ", "0002old "),
        "trans": named("ascii", "0001a\n", "0003b\n"),
        "trans2": named("cp500", with_prefix("0002[".encode("cp500"))),
    }
    line = {"format": "line"}
    settings = {"trans": line, "trans2": {"format": "rdw"}, "new": line | {"encoding": "ascii"}}
    outcome = run(tmp_path, files, settings=settings, on_transaction="MOVE TRANS TO MASTER")
    assert_ends(outcome, 4)
    assert (outcome.data("new"), outcome.data("rejects")) == (b"0001a\n0002[\n", b"0003b\n")


def test_views_that_disagree_are_refused(tmp_path):
    fields = "05 A PIC XX. 05 N REDEFINES A PIC 999 COMP-3."
    assert_ends(
        convert(tmp_path, fields, [], "cp037", "ascii"), 16, '"A" (text) and field "N" (packed decimal)'
    )


@pytest.mark.parametrize(
    ("rule", "phrase"),
    [
        ("MOVE G TO NAME", '"N" (packed decimal) and field "NAME" (text)'),
        ("MOVE NAME TO G", '"NAME" (text) and field "N" (packed decimal)'),
        ("IF G = NAME CONTINUE END-IF", "two meanings"),
        ("MOVE G(2:2) TO NAME", 'cannot convert a part of "G"'),
        ("MOVE 'ä' TO NAME", 'encoding "ascii" has no character "ä"'),
    ],
)
def test_a_move_that_would_garble_is_refused(tmp_path, rule, phrase):
    trans = File("05 K PIC X(4). 05 G. 10 A PIC XX. 10 N PIC 999 COMP-3.", [], "K")
    assert_ends(
        run(tmp_path, {"master": named("ascii"), "trans": (trans, "cp037")}, on_transaction=rule), 16, phrase
    )


# Rules


def test_a_lacking_character_rejects_the_transaction(tmp_path):
    outcome = run(
        tmp_path,
        {
            "master": named("ascii", "0001old ", "0002old "),
            "trans": (File("05 K PIC X(4). 05 LONG PIC X(5).", ["0001Bär  ", "0002Baerä"], "K"), "cp273"),
            "log": (File("05 WHY PIC X(60)."), "ascii"),
        },
        on_transaction="MOVE LONG TO NAME",
        on_reject="WRITE LOG FROM REJECT-REASON",
    )
    reason = "LONG holds X'C0' (U+00E4 in cp273), which ascii lacks"
    assert texts(outcome, "new", "ascii") == ["0001old ", "0002Baer"]
    assert outcome.reasons == [(1, "ENCODING", reason)]
    assert texts(outcome, "rejects", "cp273") == ["0001Bär  "]
    assert texts(outcome, "log", "ascii") == [reason.ljust(60)]


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("master_encoding", ["ascii", "cp500"])
def test_literals_and_editing_take_the_encoding_of_their_field(tmp_path, master_encoding, encoding):
    fields = """05 A PIC X(3). 88 IS-BRACKET VALUE '['. 05 B PIC X(3) JUSTIFIED. 05 C PIC -Z9.9. 05 D PIC X/X.
        05 E PIC X(300). 05 F PIC XX. 05 H PIC 99. 05 I PIC XX."""
    rules = """SET IS-BRACKET TO TRUE MOVE NAME TO B MOVE -1.5 TO C MOVE NAME TO D MOVE ALL '!' TO E
        MOVE 7 TO W MOVE W TO F MOVE K(3:2) TO H
        IF IS-BRACKET AND B IS ALPHABETIC AND F = W MOVE QUOTES TO I END-IF WRITE LOG"""
    files = {"master": named(master_encoding, "0042abcd"), "log": (File(fields), encoding)}
    outcome = run(tmp_path, files, working="01 W PIC 99 COMP-3.", on_master=rules)
    assert texts(outcome, "log", encoding) == ["[  bcd- 1.5a/b" + "!" * 300 + '0742""']


def test_a_renamed_run_is_converted_by_its_fields(tmp_path):
    fields = "05 K PIC X(4). 05 A PIC X. 05 N PIC 999 COMP-3. 66 BOTH RENAMES A THRU N."
    files = {
        "master": (File(fields, [b"0001a@O"], "K"), "ascii"),
        "log": (File("05 B PIC X. 05 M PIC 999 COMP-3."), "cp037"),
    }
    assert run(tmp_path, files, on_master="WRITE LOG FROM BOTH").data("log") == "a".encode("cp037") + b"@O"


def test_a_fault_in_a_group_names_its_field(tmp_path):
    files = {"master": named("cp037", "0001Bär "), "log": (File("05 LINE PIC X(9)."), "ascii")}
    assert_ends(run(tmp_path, files, on_master="WRITE LOG FROM MASTER"), 12, "ENCODING: NAME holds X'43'")


def test_a_table_is_initialized_in_its_own_encoding(tmp_path):
    files = {
        "master": named("ascii", "0001abcd"),
        "log": (File("05 G. 10 T OCCURS 2. 15 A PIC X. 15 N PIC 9."), "cp037"),
    }
    outcome = run(tmp_path, files, on_master="MOVE NAME TO G INITIALIZE G WRITE LOG")
    assert texts(outcome, "log", "cp037") == [" 0 0"]


def test_a_header_is_read_and_carried_across_encodings(tmp_path):
    master = File(NAMED, ["H[site] ", "0001abcd"], "K", header="05 MARK PIC X. 05 SITE PIC X(6).")
    files = {"master": (master, "cp500"), "log": (File("05 A PIC X(6)."), "cp037")}
    outcome = run(tmp_path, files, settings={"new": {"encoding": "ascii"}}, on_master="WRITE LOG FROM SITE")
    assert texts(outcome, "log", "cp037") == ["[site]"]
    assert outcome.data("new") == b"H[site] 0001abcd"


def test_a_literal_needs_only_the_encoding_of_its_field(tmp_path):
    files = {"master": named("ascii", "0001abcd"), "log": (File("05 A PIC XX. 05 B PIC X."), "cp1140")}
    outcome = run(tmp_path, files, on_master="MOVE '€' TO A MOVE X'C1' TO B WRITE LOG WARN 'W' 'In €'")
    assert texts(outcome, "log", "cp1140") == ["€ A"]


@pytest.mark.parametrize("collation", ["ascii", "ebcdic", "iso-8859-1"])
@pytest.mark.parametrize(
    "encodings", [("ascii", "cp037"), ("cp1047", "ascii"), ("iso-8859-1", "cp500"), ("cp037", "iso-8859-1")]
)
def test_high_and_low_values_are_the_same_in_every_encoding(tmp_path, encodings, collation):
    low, high = b"\0" * 4, b"\xff" * 4
    outcome = run(
        tmp_path,
        {
            "master": named(encodings[0], low + low, "zz99abcd"),
            "trans": named(encodings[1], low + high, high + low),
        },
        collation=collation,
        on_transaction="""IF MASTER IS NOT PRESENT INSERT MASTER END-IF MOVE NAME OF TRANS TO NAME OF MASTER
            IF K OF MASTER NOT = K OF TRANS OR K OF TRANS > HIGH-VALUES OR K OF TRANS < LOW-VALUES
                FAIL 'key' END-IF
            IF NAME OF TRANS = HIGH-VALUES AND (NAME OF MASTER < HIGH-VALUES OR NAME OF TRANS <= '~9')
                FAIL 'name'""",
    )
    assert_ends(outcome, 0)
    assert outcome.records("new") == [low + high, "zz99abcd".encode(encodings[0]), high + low]


def test_a_lookup_is_found_across_encodings(tmp_path):
    outcome = run(
        tmp_path,
        {
            "master": named("cp1140", "0001[a] ", "0002€   ", "0003b   "),
            "words": (File("05 W PIC X(4). 05 V PIC X(4).", ["b   {b} ", "[a] !a! "], "W"), "cp500"),
        },
        on_master="READ WORDS KEY IS NAME INVALID KEY MOVE 'none' TO NAME NOT INVALID KEY MOVE V TO NAME",
    )
    assert texts(outcome, "new", "cp1140") == ["0001!a! ", "0002none", "0003{b} "]


def test_rules_see_the_transaction_encoding_with_the_most_characters(tmp_path):
    files = {
        "master": named("cp500", "0001    "),
        "trans": named("ascii", "0001a   "),
        "trans2": named("cp273", "0001ä   "),
    }
    outcome = run(tmp_path, files, on_transaction="MOVE NAME OF TRANS TO NAME OF MASTER")
    assert texts(outcome, "new", "cp500") == ["0001ä   "]
    assert_ends(
        run(tmp_path, files, on_transaction="REJECT 'NO' 'No'"),
        12,
        "which ascii lacks",
        'Record 1 of "trans2.dat"',
    )


def test_a_reject_from_a_converted_file_keeps_its_bytes(tmp_path):
    fields, record = "05 K PIC X(4). 05 N PIC S99.", "000112".encode("cp037")
    files = {
        "master": named("ascii"),
        "trans": (File(fields, [], "K"), "iso-8859-1"),
        "trans2": (File(fields, [record], "K"), "cp037"),
    }
    outcome = run(tmp_path, files, settings={"rejects": {"like": "trans2"}}, on_transaction="REJECT 'NO' N")
    assert (outcome.data("rejects"), outcome.reasons) == (record, [(1, "NO", "12")])


# Keys


@pytest.mark.parametrize(
    ("encoding", "collation", "keys", "line"),
    [
        ("ascii", None, ["A001", "1001"], "collation: ebcdic"),
        ("cp037", None, ["1001", "A001"], "collation: ascii"),
        ("cp500", "ascii", ["a001", "A001"], "collation: cp500"),
        ("ascii", None, ["B001", "A001"], None),
    ],
)
def test_disorder_names_the_collation_that_explains_it(tmp_path, encoding, collation, keys, line):
    files = {"master": named(encoding, *(key + "name" for key in keys))}
    outcome = run(tmp_path, files, collation=collation)
    assert_ends(outcome, 12, "out of key order", f'"{line}"' if line else "Sort the file")
    assert ("collation" in outcome.message) == bool(line)
    if line:
        assert_ends(run(tmp_path, files, collation=line.split()[1]), 0)


def test_a_key_that_the_collation_lacks_fails_the_step(tmp_path):
    outcome = run(
        tmp_path, {"master": named("ascii"), "trans": named("cp273", "00ä1    ")}, on_transaction="CONTINUE"
    )
    assert_ends(outcome, 12, "no place in the collation ascii", "K holds X'C0'", 'Record 1 of "trans.dat"')


@pytest.mark.parametrize("collation", ["ascii", "cp037"])
def test_a_group_key_is_translated_field_by_field(tmp_path, collation):
    fields = "05 K. 10 A PIC X(9). 10 P PIC 999 COMP-3. 10 Z PIC S9. 05 HITS PIC 9."

    def pack(key, encoding, hits=0):
        text, packed, zoned = key
        return (
            text.rjust(9).encode(encoding)
            + Picture(3, usage=PACKED).encode(packed)
            + Picture(1, 0, True, encoding=encoding).encode(zoned)
            + str(hits).encode(encoding)
        )

    keys = sorted(
        ((a, p, z) for a in "aA1" for p in (5, 404, 991) for z in (-1, 2)),
        key=lambda key: pack(key, collation),
    )
    files = {
        "master": (File(fields, [pack(key, "ascii") for key in keys[::2]], "K"), "ascii"),
        "trans": (File(fields, [pack(key, "cp1047") for key in keys], "K"), "cp1047"),
    }
    rules = "IF MASTER IS PRESENT MOVE 1 TO HITS OF MASTER ELSE INSERT MASTER"
    outcome = run(tmp_path, files, collation=collation, on_transaction=rules)
    assert_ends(outcome, 0)
    assert outcome.records("new") == [pack(key, "ascii", 1 - i % 2) for i, key in enumerate(keys)]


def test_a_key_is_held_across_encodings(tmp_path):
    files = {
        "master": named("ascii", "A001old ", "1001old "),
        "trans": named("cp037", "A001new ", "1001new "),
    }
    outcome = run(
        tmp_path,
        files,
        ["--hold-key", "1001"],
        {"new": {"encoding": "cp500"}},
        collation="ebcdic",
        on_transaction="MOVE TRANS TO MASTER",
    )
    assert texts(outcome, "new", "cp500") == ["A001new ", "1001old "]
    assert outcome.codes == {2: "HELD-KEY"}


def test_saved_work_is_redone_under_another_collation(tmp_path):
    files = {"master": named("ascii", *(f"{key:04}a   " for key in range(100)))}
    options = ["--partitions", 2]
    failed = run(
        tmp_path,
        files,
        [*options, "--simulate-failure", "partition=2"],
        collation="ascii",
        on_master="IF NAME < '1' MOVE 'less' TO NAME",
    )
    assert_ends(failed, 12)
    job = failed.folder / "job.yaml"
    job.write_text(job.read_text().replace('"collation": "ascii"', '"collation": "ebcdic"'))
    assert texts(run_again(failed.folder, options), "new", "ascii") == [f"{key:04}less" for key in range(100)]


def test_an_unknown_collation_is_refused(tmp_path):
    assert_ends(run(tmp_path, {"master": named("ascii")}, collation="cp0377"), 16, '"cp0377"', "cp037")
