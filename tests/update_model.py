"""One update job over any layouts, and a naive model of it: a dictionary of masters, a record at a time."""

from collections import Counter
from dataclasses import dataclass, field
from fractions import Fraction

from record_model import Layout, Number, Text

ACCOUNT = Text("ACCOUNT", 4)
BALANCE = Number("BALANCE", 9, scale=2)
AMOUNT = Number("AMOUNT", 9, scale=2)

POST = "MOVE REMARK OF TRANS1 TO MEMO ADD AMOUNT OF TRANS1 TO POSTED BALANCE"

# Every reject comes after a write and a change to working storage, and most after a change to a total and to
# the master: all must be undone.
ON_TRANSACTION = f"""
WRITE JOURNAL FROM TRANS1
ADD 1 TO SEEN
EVALUATE ACTION OF TRANS1
  WHEN "A" INSERT MASTER {POST}
  WHEN "C" {POST}
  WHEN "D" SUBTRACT BALANCE FROM POSTED DELETE MASTER
  WHEN OTHER REJECT "ACTION" REMARK OF TRANS1
END-EVALUATE
"""

ON_MASTER = """
COMPUTE FEE ROUNDED = BALANCE / 7
SUBTRACT FEE FROM BALANCE
ADD FEE TO FEES
MOVE SEEN TO POSTINGS
"""


@dataclass
class Expected:
    masters: list = field(default_factory=list)
    journal: list = field(default_factory=list)
    rejects: list = field(default_factory=list)
    reasons: list = field(default_factory=list)  # Of each reject: file, record number and code.
    counters: Counter = field(default_factory=Counter)
    totals: dict = field(default_factory=lambda: {"POSTED": Fraction(0), "FEES": Fraction(0)})


class Update:
    def __init__(
        self,
        key=(ACCOUNT,),
        transaction_key=None,
        balance=BALANCE,
        amount=AMOUNT,
        encoding="ascii",
        charges_fees=False,
        spare_bytes=3,
        shuffle=lambda fields: None,
    ):
        """`balance` and `amount` have the same scale. `shuffle` may reorder each layout's fields."""
        transaction_key = transaction_key or key
        master = [*key, balance, Text("MEMO", 12), Number("POSTINGS", 7), Text("SPARE", spare_bytes)]
        transaction = [*transaction_key, Text("ACTION", 1), amount, Text("REMARK", 12)]
        shuffle(master)
        shuffle(transaction)
        self.master = Layout(master, key, encoding)
        self.transaction = Layout(transaction, transaction_key, encoding)
        self.balance, self.encoding, self.charges_fees = balance, encoding, charges_fees

    def account(self, key, balance=0, **others):
        return self.master.pack({**key_values(self.master, key), "BALANCE": balance, **others})

    def posting(self, key, action, amount=0, remark=""):
        values = {"ACTION": action, "AMOUNT": amount, "REMARK": remark}
        return self.transaction.pack({**key_values(self.transaction, key), **values})

    def job(self, transaction_files):
        names = [f"trans{number + 1}" for number in range(transaction_files)]
        files = {
            "master": self.file("master", self.master),
            "new-master": {"path": "out/new-master.dat", "like": "master"},
            **{name: self.file("trans", self.transaction) | {"path": f"{name}.dat"} for name in names},
            "rejects": {"path": "out/rejects.dat", "like": "trans1"},
            "journal": {"path": "out/journal.dat", "like": "trans1"},
        }
        step = {
            "name": "post",
            "update": {
                "master": "master",
                "transactions": names,
                "output": "new-master",
                "rejects": "rejects",
            },
            "outputs": ["journal"],
            "reject-limit": "100%",
            "totals": ["POSTED", "FEES"],
            "working": f"01 SEEN PIC 9(7).\n01 FEE {self.balance.clause}.\n",
            "on-transaction": ON_TRANSACTION,
            "checks": ["SUM(BALANCE OF NEW-MASTER) = SUM(BALANCE OF MASTER) + POSTED - FEES"],
        }
        if self.charges_fees:
            step["on-master"] = ON_MASTER
        return {"job": "nightly", "files": files, "steps": [step]}

    def file(self, name, layout):
        return {
            "path": f"{name}.dat",
            "layout": f"{name}.cpy",
            "key": [part.name + " desc" * part.descending for part in layout.key],
            "encoding": self.encoding,
            "dialect": "ibm",
        }

    def expect(self, masters, *transaction_files):
        expected, seen = Expected(), Counter()
        accounts = {self.master.rank(record): record for record in masters}
        for rank, file, number, record in sorted(
            (self.transaction.rank(record), file, number, record)
            for file, records in enumerate(transaction_files, 1)
            for number, record in enumerate(records, 1)
        ):
            key = rank[: len(self.master.key)]
            code = self.apply(accounts, key, record, expected)
            expected.counters["rejected" if code else "applied"] += 1
            (expected.rejects if code else expected.journal).append(record)
            if code:
                expected.reasons.append((f"trans{file}", number, code))
            else:
                seen[key] += 1
        for key, record in sorted(accounts.items()):
            expected.masters.append(self.charge(record, seen[key], expected) if self.charges_fees else record)
        return expected

    def apply(self, accounts, key, record, expected):
        """Returns the code of a reject, having changed nothing."""
        action = self.transaction.get(record, "ACTION").decode(self.encoding)
        if action not in "ACD":
            return "ACTION"
        if (action == "A") == (key in accounts):
            return "DUPLICATE" if action == "A" else "NO-MASTER"
        account = accounts.get(key) or self.account(
            tuple(self.transaction.get(record, part.name) for part in self.master.key)
        )
        balance = self.master.get(account, "BALANCE")
        amount = -balance if action == "D" else self.transaction.get(record, "AMOUNT")
        if amount is None:
            return "INVALID"
        if not self.balance.lowest <= balance + amount <= self.balance.highest:
            return "SIZE"
        account = self.master.put(account, "MEMO", self.transaction.get(record, "REMARK"))
        accounts[key] = self.master.put(account, "BALANCE", balance + amount)
        if action == "D":
            del accounts[key]
        expected.totals["POSTED"] += Fraction(amount, 10**self.balance.scale)
        expected.counters.update(inserted=int(action == "A"), deleted=int(action == "D"))
        return None

    def charge(self, account, postings, expected):
        balance = self.master.get(account, "BALANCE")
        fee = round(Fraction(balance, 7))  # A seventh is never half way.
        expected.totals["FEES"] += Fraction(fee, 10**self.balance.scale)
        return self.master.put(self.master.put(account, "BALANCE", balance - fee), "POSTINGS", postings)


def key_values(layout, key):
    values = key if isinstance(key, tuple) else (key,)
    return {part.name: value for part, value in zip(layout.key, values, strict=True)}
