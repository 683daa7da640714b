"""What `bline compare` must find, worked out from values and never from stored bytes."""

from collections import Counter, defaultdict
from decimal import Decimal
from itertools import zip_longest

from record_model import Number

OUTCOMES = ("identical", "tolerated", "different", "only_old", "only_new")


def pair(old, new, key):
    """Couples of (number, record), with None for a lacking side."""
    by_key = defaultdict(lambda: ([], []))
    for side, records in enumerate((old, new)):
        for number, record in enumerate(records, 1):
            by_key[tuple(record[name] for name in key)][side].append((number, record))
    return [couple for sides in by_key.values() for couple in zip_longest(*sides)]


def decimal(field, units):
    return f"{Decimal(f'{units}e-{field.scale}'):f}"


def show(field, value):
    if isinstance(value, bytes):
        return f"X'{value.hex().upper()}'"
    return decimal(field, value) if isinstance(field, Number) else value.rstrip(" ")


def expect(fields, old, new, key=(), ignored=(), tolerances=None):
    """Returns the counts of outcomes, the figures by field, and the rows of the CSV without their keys.

    A number is a count of its last decimal place, or bytes if it is invalid. Tolerances are such counts too.
    """
    outcomes, figures, rows = Counter(dict.fromkeys(OUTCOMES, 0)), defaultdict(Counter), []
    fields = [field for field in fields if field.name not in (*key, *ignored)]
    for left, right in pair(old, new, key):
        if not (left and right):
            outcome, (number, record) = ("only_old", left) if left else ("only_new", right)
            numbers = (str(number), "") if left else ("", str(number))
            rows.append((*numbers, outcome.replace("_", " "), "", "", "", ""))
            outcomes[outcome] += 1
            for field in (field for field in fields if isinstance(field, Number)):
                value = record[field.name]
                figures[field].update({"invalid": 1} if isinstance(value, bytes) else {outcome: value})
            continue
        verdicts = {"identical"}
        for field in fields:
            a, b = left[1][field.name], right[1][field.name]
            if a == b:
                continue
            verdict, amount = "different", ""
            if isinstance(field, Number):
                for sign, value in ((-1, a), (1, b)):
                    figures[field].update(
                        {"invalid": 1} if isinstance(value, bytes) else {"net": sign * value}
                    )
            if isinstance(a, int) and isinstance(b, int):
                amount = decimal(field, b - a)
                verdict = "tolerated" if abs(b - a) <= (tolerances or {}).get(field.name, 0) else verdict
            figures[field][verdict] += 1
            verdicts.add(verdict)
            rows.append(
                (str(left[0]), str(right[0]), verdict, field.name, show(field, a), show(field, b), amount)
            )
        outcomes[max(verdicts, key=OUTCOMES.index)] += 1
    summary = [summarize(field, figures[field]) for field in fields if any(figures[field].values())]
    return dict(outcomes), summary, rows


def summarize(field, figures):
    figures["total"] = figures["net"] - figures["only_old"] + figures["only_new"]
    counts = {name: figures[name] for name in ("different", "tolerated", "invalid")}
    amounts = {
        name: decimal(field, figures[name]) if isinstance(field, Number) else None
        for name in ("net", "only_old", "only_new", "total")
    }
    return {"field": field.name, **counts, **amounts}
