"""on-master across many masters at once: every way to stop must stop, at the first record that meets it."""

import pytest
from rule_bench import File, run_update

COUNT, CULPRITS = 300, (0, 70, 127, 299)
FIELDS = "05 K PIC 9(6). 05 B PIC 9(4). 05 D PIC 9. 05 FLAG PIC X."
# Only a master with B = 9000 and D = 0 faults.
FAULTS = {
    "IF B > 100 FAIL 'too big' END-IF": "too big",
    "IF B < 100 CONTINUE ELSE FAIL 'too big' END-IF": "too big",
    "EVALUATE D WHEN 1 MOVE 'Y' TO FLAG WHEN OTHER FAIL 'no D' END-EVALUATE": "no D",
    "IF B > 100 ADD 10000 TO B END-IF": "size fault",
    "IF B > 100 SUBTRACT 10000 FROM B END-IF": "size fault",
    "ADD 2000 TO B": "size fault",
    "ADD 2000 TO B ON SIZE ERROR FAIL 'overflow' END-ADD": "overflow",
    "COMPUTE B = B / D": "division by zero",
    "COMPUTE B ROUNDED MODE PROHIBITED = (B + 6) / 7": "rounding",
    "COMPUTE B = B * 1000000000000000000 / 400000000000000000": "size fault",
    "MOVE 'Y' TO FLAG (D:1)": "out of range",
}


def run(tmp_path, rule, culprits, has_transactions):
    masters = [f"{key:06}{'90000' if key in culprits else '00011'}N" for key in range(COUNT)]
    trans = File("05 K PIC 9(6).", ["000005"], "K") if has_transactions else None
    more = {"on_transaction": "CONTINUE"} if has_transactions else {}
    rules = f"{rule}\nADD 1 TO T"
    options = ("--block-size", "1M")
    return run_update(
        tmp_path, File(FIELDS, masters, "K"), trans, on_master=rules, totals=["T"], options=options, **more
    )


@pytest.mark.parametrize("has_transactions", [False, True])
@pytest.mark.parametrize("rule", FAULTS)
def test_the_first_fault_fails_the_step(bline, tmp_path, rule, has_transactions):
    for first, culprit in enumerate(CULPRITS):
        outcome = run(tmp_path, rule, CULPRITS[first:], has_transactions)
        assert outcome.return_code == 12
        assert FAULTS[rule] in outcome.message
        assert f"Record {culprit + 1} of" in outcome.message


@pytest.mark.parametrize("rule", FAULTS)
def test_a_fault_that_no_master_meets_is_harmless(bline, tmp_path, rule):
    outcome = run(tmp_path, rule, (), has_transactions=False)
    assert (outcome.return_code, outcome.totals) == (0, {"T": COUNT})
