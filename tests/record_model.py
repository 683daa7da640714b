"""Stored fields and records, written from COBOL's definitions and not from bline's code."""

from dataclasses import dataclass

USAGES = {"zoned": "DISPLAY", "packed": "COMP-3", "binary": "COMP"}


@dataclass(frozen=True)
class Text:
    name: str
    size: int
    descending: bool = False

    @property
    def clause(self):
        return f"PIC X({self.size})"

    def encode(self, value, encoding):
        """From bytes as they are, or from a string; None is blank."""
        stored = value if isinstance(value, bytes) else (value or "").encode(encoding)
        return stored.ljust(self.size, " ".encode(encoding))

    def decode(self, stored, encoding):
        return stored

    def rank(self, stored):
        return bytes(255 - byte for byte in stored) if self.descending else stored


@dataclass(frozen=True)
class Number:
    """Its values are whole counts of the last decimal place."""

    name: str
    digits: int
    usage: str = "packed"
    scale: int = 0
    signed: bool = True
    descending: bool = False

    @property
    def clause(self):
        decimals = f"V9({self.scale})" if self.scale else ""
        return f"PIC {'S' * self.signed}9({self.digits - self.scale}){decimals} {USAGES[self.usage]}"

    @property
    def size(self):
        if self.usage == "binary":
            return 2 if self.digits <= 4 else 4 if self.digits <= 9 else 8
        return self.digits // 2 + 1 if self.usage == "packed" else self.digits

    @property
    def highest(self):
        return 10**self.digits - 1

    @property
    def lowest(self):
        return -self.highest if self.signed else 0

    def encode(self, value, encoding):
        """From bytes as they are, or from a number; None is zero."""
        if isinstance(value, bytes):
            return value
        value = value or 0
        sign = 0xD if value < 0 else 0xC if self.signed else 0xF
        if self.usage == "binary":
            return value.to_bytes(self.size, "big", signed=self.signed)
        if self.usage == "packed":
            return bytes.fromhex(f"{abs(value):0{2 * self.size - 1}}{sign:x}")
        zone = sign if encoding != "ascii" else 7 if value < 0 else 3
        return f"{abs(value):0{self.digits}}".encode(encoding)[:-1] + bytes([zone << 4 | abs(value) % 10])

    def decode(self, stored, encoding):
        """None unless these are the very bytes of a value that the picture allows."""
        nibbles = stored.hex()
        if self.usage == "binary":
            value = int.from_bytes(stored, "big", signed=self.signed)
        else:
            digits, sign = (
                (nibbles[:-1], nibbles[-1]) if self.usage == "packed" else (nibbles[1::2], nibbles[-2])
            )
            if not digits.isdigit():
                return None
            value = -int(digits) if sign in "d7" else int(digits)
        return (
            value if self.lowest <= value <= self.highest and self.encode(value, encoding) == stored else None
        )

    def rank(self, value):
        return -value if self.descending else value


class Layout:
    def __init__(self, fields, key=(), encoding="ascii"):
        self.fields, self.key, self.encoding = {field.name: field for field in fields}, key, encoding
        self.places, self.size = {}, 0
        for field in fields:
            self.places[field.name] = slice(self.size, self.size + field.size)
            self.size += field.size

    @property
    def copybook(self):
        entries = (f"           05 {field.name} {field.clause}.\n" for field in self.fields.values())
        return "       01 THE-RECORD.\n" + "".join(entries)

    def pack(self, values):
        return b"".join(field.encode(values.get(name), self.encoding) for name, field in self.fields.items())

    def get(self, record, name):
        return self.fields[name].decode(record[self.places[name]], self.encoding)

    def put(self, record, name, value):
        place = self.places[name]
        return record[: place.start] + self.fields[name].encode(value, self.encoding) + record[place.stop :]

    def rank(self, record):
        """What the record sorts by."""
        return tuple(field.rank(self.get(record, field.name)) for field in self.key)

    def split(self, data):
        assert len(data) % self.size == 0
        return [data[start : start + self.size] for start in range(0, len(data), self.size)]
