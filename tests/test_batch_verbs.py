"""What rules do to records and files: the batch verbs, rejects, totals, lookups and checks."""

from fractions import Fraction

import pytest
from rule_bench import File, run_update

pytestmark = pytest.mark.usefixtures("bline")

MASTER = "05 K PIC X. 05 BALANCE PIC 999. 05 NOTE PIC XX VALUE 'nw'."
TRANS = "05 K PIC X. 05 KIND PIC X. 05 AMOUNT PIC 999."
LOG = {"log": File("05 ENTRY-TEXT PIC X(6). 05 ENTRY-COUNT PIC 9 VALUE 5.")}
RATES = "05 ZONE PIC X. 05 BAND PIC 99. 05 RATE PIC 9."
POST = """
    EVALUATE KIND
      WHEN 'A' INSERT MASTER ADD AMOUNT TO BALANCE
      WHEN 'C' ADD AMOUNT TO BALANCE
      WHEN 'D' DELETE MASTER
      WHEN OTHER REJECT 'KIND' 'Unknown kind'
    END-EVALUATE
"""


@pytest.fixture
def update(tmp_path):
    """Records are given as words. The rules are on-transaction."""

    def run(masters, transactions, rules, return_code, master_fields=MASTER, **more):
        master, trans = File(master_fields, masters.split(), "K"), File(TRANS, transactions.split(), "K")
        outcome = run_update(tmp_path, master, trans, on_transaction=rules, **more)
        assert outcome.return_code == return_code, outcome.message
        assert (outcome.folder / "new.dat").exists() == (return_code <= 4)
        return outcome

    return run


def rates(*records):
    return {"rates": File(RATES, records, ["ZONE", "BAND"])}


def test_each_transaction_sees_what_the_earlier_ones_did(update):
    outcome = update("1100aa 2200bb", "1C001 1D000 1A005 1C002 3A007 3D000 4A009", POST, 0)
    assert outcome.lines("new") == ["1007nw", "2200bb", "4009nw"]


def test_faults_reject_without_any_rule(update):
    outcome = update("1100aa", "0C001 0D000 1A001 1Cx01 1C900 1?000 1C001", POST, 4)
    assert outcome.reasons == [
        (1, "NO-MASTER", "no matching master"),
        (2, "NO-MASTER", "no matching master"),
        (3, "DUPLICATE", "the master already exists"),
        (4, "INVALID", "invalid number in AMOUNT: X'783031'"),
        (5, "SIZE", "1000 does not fit in BALANCE (PIC 999)"),
        (6, "KIND", "Unknown kind"),
    ]
    assert outcome.lines("new") == ["1101aa"]


def test_the_first_reject_fails_a_step_that_has_no_place_for_it(update):
    assert 'give the update a "rejects" file' in update("", "1C001", POST, 12, has_rejects=False).message


@pytest.mark.parametrize("ending", ["REJECT 'NO' 'No'", "COMPUTE SEEN = 10", "MOVE KIND TO SEEN"])
@pytest.mark.parametrize("change", ["CONTINUE", "DELETE MASTER", "DELETE MASTER INSERT MASTER"])
def test_a_reject_leaves_no_trace(update, change, ending):
    rules = f"""
        IF MASTER IS NOT PRESENT INSERT MASTER END-IF
        ADD AMOUNT TO BALANCE POSTED
        ADD 1 TO SEEN
        MOVE KIND TO NOTE LAST-KIND
        WRITE LOG FROM MASTER
        WARN 'SEEN' 'Seen'
        IF KIND = 'R'
          MOVE 0 TO AMOUNT
          MOVE '-' TO KIND
          {change}
          {ending}
        END-IF"""
    outcome = update(
        "1100aa 2200bb",
        "1C001 1R010 1C002 1R020 2R030 3R040",
        rules,
        4,
        working="01 SEEN PIC 9.\n01 LAST-KIND PIC X VALUE '.'.",
        on_master="MOVE SEEN TO ENTRY-COUNT MOVE LAST-KIND TO ENTRY-TEXT WRITE LOG",
        outputs=LOG,
        totals=["POSTED"],
    )
    assert outcome.lines("new") == ["1103C ", "2200bb"]
    assert outcome.lines("log") == ["1101C  ", "1103C  ", "C     2", ".     0"]
    assert outcome.lines("rejects") == ["1R010", "1R020", "2R030", "3R040"]
    assert (outcome.totals, outcome.warnings) == ({"POSTED": 3}, {"SEEN": 2})
    assert outcome.step["counters"] == {"applied": 2, "rejected": 4, "inserted": 0, "deleted": 0}


@pytest.mark.parametrize("has_rejects", [True, False])
def test_on_reject_sees_the_record_as_it_came_and_its_effects_stand(update, has_rejects):
    outcome = update(
        "1100aa",
        "1C007 2C008",
        "MOVE 9 TO ENTRY-COUNT MOVE 1 TO AMOUNT ADD 1 TO BALANCE REJECT KIND BALANCE",
        4,
        on_reject="""
            ADD AMOUNT TO REFUSED
            MOVE REJECT-CODE TO ENTRY-TEXT WRITE LOG
            MOVE REJECT-REASON TO ENTRY-TEXT WRITE LOG
            IF MASTER IS PRESENT WRITE LOG FROM MASTER""",
        outputs=LOG,
        totals=["REFUSED"],
        has_rejects=has_rejects,
    )
    assert outcome.lines("log") == ["C     5", "101   5", "1100aa ", "NO-MAS5", "no mat5"]
    assert outcome.totals == {"REFUSED": 15}


def test_a_fault_in_on_reject_fails_the_step(update):
    outcome = update("", "1Cxxx", POST, 12, on_reject="ADD AMOUNT TO REFUSED", totals=["REFUSED"])
    assert "AMOUNT" in outcome.message


@pytest.mark.parametrize("block_size", [64, 100000])
def test_working_items_last_for_a_key_and_output_records_for_a_record(update, block_size):
    outcome = update(
        "1000aa 2000bb 3000cc",
        "1C001 " * 500 + "3C004",
        "ADD AMOUNT TO SO-FAR ADD 1 TO ENTRY-COUNT WRITE LOG",
        0,
        working="01 SO-FAR PIC 999 VALUE 10.",
        on_master="MOVE SO-FAR TO BALANCE",
        outputs=LOG,
        options=["--block-size", block_size],
    )
    assert outcome.lines("new") == ["1510aa", "2010bb", "3014cc"]
    assert outcome.lines("log") == ["      6"] * 501


def test_on_master_runs_for_the_masters_that_remain_and_may_delete_them(update):
    on_master = "ADD 1 TO MASTERS IF BALANCE = 0 DELETE MASTER"
    outcome = update(
        "1000aa 2005bb 3005cc", "2D000 4A000 5A001", POST, 0, on_master=on_master, totals=["MASTERS"]
    )
    assert (outcome.lines("new"), outcome.totals) == (["3005cc", "5001nw"], {"MASTERS": 4})


def test_invalid_numbers_fault_only_when_used(update):
    rules = "IF KIND = 'C' AND AMOUNT IS NUMERIC ADD AMOUNT TO BALANCE END-IF MOVE KIND TO NOTE"
    assert update("1???aa 2001bb", "1N001 1Cxxx 2C001", rules, 0).lines("new") == ["1???C ", "2002C "]


def test_a_table_of_constants_does_not_use_fields_of_later_branches(update):
    rules = """
        EVALUATE TRUE
          WHEN KIND = 'F'  MOVE 1 TO BALANCE
          WHEN AMOUNT > 5  MOVE 2 TO BALANCE
          WHEN OTHER       MOVE 3 TO BALANCE"""
    outcome = update("1???aa 2???bb 3???cc", "1Fxxx 2C009 3C001 3Cxxx", rules, 4)
    assert (outcome.lines("new"), outcome.codes) == (["1001aa", "2002bb", "3003cc"], {4: "INVALID"})


@pytest.mark.parametrize(
    ("master", "more", "words"),
    [
        ("11x0aa", {}, ["BALANCE", "317830", "key 1"]),
        ("1500aa", {"on_master": "ADD 600 TO BALANCE"}, ["1101 does not fit", "FUNCTION MOD", "key 1"]),
        ("1500aa", {"on_master": "FAIL 'Books closed'"}, ["Books closed", "key 1"]),
    ],
)
def test_a_master_is_never_dropped(update, master, more, words):
    message = update(master, "1C001", POST, 12, **more).message
    assert [word for word in words if word not in message] == []


def test_fail_is_no_reject(update):
    assert "Stop here" in update("", "1C001", "FAIL 'Stop here'", 12).message


def test_a_warning_keeps_the_record(update):
    outcome = update("1100aa", "1C001 1C002 1X003", "ADD AMOUNT TO BALANCE WARN KIND AMOUNT", 4)
    assert (outcome.lines("new"), outcome.warnings, outcome.codes) == (["1106aa"], {"C": 2, "X": 1}, {})


def test_a_group_move_may_not_change_the_key(update):
    rules = "MOVE TRANS(2:4) TO MASTER"
    outcome = update("1100aa 2200bb", "11234 23456", rules, 4)
    assert (outcome.lines("new"), outcome.codes) == (["1234  ", "2200bb"], {2: "KEY"})


def test_insert_rejects_a_key_that_does_not_fit(tmp_path):
    master, trans = File("05 K PIC 9.", [], "K"), File("05 K PIC 99.", ["07", "12"], "K")
    outcome = run_update(tmp_path, master, trans, on_transaction="INSERT MASTER")
    assert (outcome.lines("new"), outcome.codes) == (["7"], {2: "SIZE"})


@pytest.mark.parametrize(
    "alias", ["MOVE 9 TO TENS", "MOVE 9 TO DIGIT(AMOUNT)", "MOVE '9' TO BALANCE(2:1)", "MOVE '191' TO BODY"]
)
def test_every_view_of_the_same_bytes_sees_a_change(update, alias):
    fields = """
        05 K PIC X. 05 BODY. 10 BALANCE PIC 999.
        10 PARTS REDEFINES BALANCE. 15 FILLER PIC 9. 15 TENS PIC 9.
        10 DIGIT REDEFINES BALANCE PIC 9 OCCURS 3."""
    rules = f"ADD 1 TO BALANCE {alias} ADD 1 TO BALANCE"
    assert update("1100", "1C002", rules, 0, master_fields=fields).lines("new") == ["1192"]


def test_more_numbers_than_there_are_columns(update):
    names = [f"F{n}" for n in range(300)]
    fields = "05 K PIC X. " + " ".join(f"05 {name} PIC 9." for name in names)
    rules = f"ADD AMOUNT TO {' '.join(names)}"
    outcome = update("1" + "1" * 299 + "5", "1C002 1C003 1C001", rules, 4, master_fields=fields)
    assert (outcome.lines("new"), outcome.codes) == (["1" + "4" * 299 + "8"], {2: "SIZE"})


def test_only_a_number_that_is_stored_gets_the_usual_sign(tmp_path):
    masters = [bytes.fromhex(text) for text in ("31001f001a", "32000d001b", "33002d001f")]
    master = File("05 K PIC X. 05 A PIC S999 COMP-3. 05 B PIC S999 COMP-3.", masters, "K")
    outcome = run_update(tmp_path, master, on_master="IF K = '3' COMPUTE A = A / 10 * B")
    assert outcome.records("new") == [*masters[:2], bytes.fromhex("33000c001f")]


def test_read_finds_records_in_any_order(update):
    rules = """
        IF RATES IS PRESENT FAIL 'A record outlived its transaction' END-IF
        READ RATES KEY IS KIND AMOUNT
          INVALID KEY MOVE '??' TO NOTE
          NOT INVALID KEY ADD RATE TO BALANCE"""
    outcome = update(
        "1100aa 2200bb 3300cc", "1N001 1S001 2N002 3N101", rules, 0, lookups=rates("S017", "N012")
    )
    assert outcome.lines("new") == ["1109aa", "2200??", "3300??"]


@pytest.mark.parametrize("handler", ["", "INVALID KEY CONTINUE"])
def test_a_record_that_was_not_found_rejects(update, handler):
    rules = f"READ RATES KEY 'N' 1 ADD RATE TO BALANCE READ RATES KEY KIND 1 {handler}. ADD RATE TO BALANCE"
    outcome = update("1100aa", "1S000 1W000", rules, 4, lookups=rates("S017", "N012"))
    assert (outcome.lines("new"), outcome.codes) == (["1109aa"], {2: "NOT-FOUND"})


@pytest.mark.parametrize(
    ("records", "word"), [(["N01x"], "RATE"), (["N011", "N012"], "duplicate key"), (["Nxx1"], "BAND")]
)
def test_a_bad_lookup_fails_the_step(update, records, word):
    rules = "READ RATES KEY 'N' 1 ADD RATE TO BALANCE"
    assert word in update("1100aa", "1C000", rules, 12, lookups=rates(*records)).message


def run_with_header(folder, header, **more):
    return run_update(
        folder,
        File(MASTER, ["1100aa"], "K"),
        File(TRANS, [header, "1C002"], "K", header="05 MARK PIC X. 05 FEE PIC 9999."),
        on_transaction="ADD FEE OF TRANS-HEADER TO BALANCE",
        **more,
    )


def test_rules_read_a_header(tmp_path):
    outcome = run_with_header(tmp_path, "H0030", on_master="ADD FEE OF TRANS-HEADER TO BALANCE")
    assert outcome.lines("new") == ["1160aa"]


def test_bad_bytes_in_a_header_are_no_fault_of_the_transaction(tmp_path):
    outcome = run_with_header(tmp_path, "H00x0")
    assert (outcome.return_code, outcome.step["rejects"]["count"]) == (12, 0)
    assert "FEE" in outcome.message


@pytest.mark.parametrize(
    ("check", "return_code"),
    [
        ("SUM(BALANCE OF MASTER) + POSTED = SUM(BALANCE OF NEW)", 0),
        ("SUM(BALANCE OF MASTER) = SUM(BALANCE OF NEW)", 8),
        ("COUNT(TRANS) = 3 AND POSTED <= cap", 0),
        ("POSTED / COUNT(TRANS) > 2.333333333", 0),
        ("POSTED / COUNT(REJECTS) > 0", 8),
        ("NOT HALVES = POSTED / 2", 0),
    ],
)
def test_checks(update, check, return_code):
    rules = "ADD AMOUNT TO BALANCE POSTED ADD 0.5 TO HALVES"
    more = {"totals": ["POSTED", "HALVES"], "checks": [check], "parameters": {"cap": "7.00"}}
    outcome = update("1100aa", "1C001 1C002 1C004", rules, return_code, **more)
    assert outcome.totals == {"POSTED": 7, "HALVES": Fraction("1.5")}


def test_a_summed_field_that_is_invalid_rejects_although_no_rule_reads_it(update):
    checks = ["SUM(AMOUNT OF TRANS) - SUM(AMOUNT OF REJECTS) = 5"]
    assert update("1100aa", "1Cxxx 1C005", "CONTINUE", 4, checks=checks).codes == {1: "INVALID"}
