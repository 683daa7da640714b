"""Numeric pictures and their bytes, worked out a digit at a time and sharing nothing with the engine."""

from dataclasses import dataclass
from fractions import Fraction

ZONED, PACKED, BINARY, NATIVE = "DISPLAY", "COMP-3", "COMP", "COMP-5"
SIGN_PLACES = ("TRAILING", "LEADING", "TRAILING SEPARATE", "LEADING SEPARATE")
NIBBLE_SIGNS = {"a": 1, "b": -1, "c": 1, "d": -1, "e": 1, "f": 1}
ASCII_OVERPUNCHES = {
    ord(character): (digit, sign)
    for characters, sign in (("0123456789", 1), ("pqrstuvwxy", -1), ("{ABCDEFGHI", 1), ("}JKLMNOPQR", -1))
    for digit, character in enumerate(characters)
}


@dataclass(frozen=True)
class Picture:
    """A value is a whole number of units, each worth 10 ** -scale."""

    digits: int
    scale: int = 0
    is_signed: bool = False
    usage: str = ZONED
    encoding: str = "ascii"
    sign_place: str = "TRAILING"

    def __str__(self):
        def run(symbol, count):
            return f"{symbol}({count})" if count > 0 else ""

        places = min(max(self.scale, 0), self.digits)
        whole = run("9", self.digits - places) + run("P", -self.scale)
        fraction = "V" + run("P", self.scale - self.digits) + run("9", places) if places else ""
        sign = f" SIGN {self.sign_place}" if self.is_signed and self.usage == ZONED else ""
        return f"PIC {'S' * self.is_signed}{whole}{fraction} {self.usage}{sign}".replace(" DISPLAY", "")

    @property
    def unit(self):
        return Fraction(10) ** -self.scale

    @property
    def is_ebcdic(self):
        return self.encoding != "ascii"

    @property
    def has_separate_sign(self):
        return self.is_signed and "SEPARATE" in self.sign_place

    @property
    def size(self):
        if self.usage == ZONED:
            return self.digits + self.has_separate_sign
        if self.usage == PACKED:
            return self.digits // 2 + 1
        if self.digits <= 2 and not self.is_ebcdic:
            return 1
        return 2 if self.digits <= 4 else 4 if self.digits <= 9 else 8

    @property
    def capacity(self):
        if self.usage == NATIVE:
            high = 2 ** (8 * self.size - self.is_signed) - 1
            return (-high - 1 if self.is_signed else 0), high
        high = 10**self.digits - 1
        return (-high if self.is_signed else 0), high

    @property
    def byte_order(self):
        return "little" if self.usage == NATIVE and not self.is_ebcdic else "big"

    @property
    def sign_index(self):
        return 0 if "LEADING" in self.sign_place else -1

    def encode(self, units):
        if self.usage in (BINARY, NATIVE):
            return units.to_bytes(self.size, self.byte_order, signed=self.is_signed)
        if self.usage == PACKED:
            sign = "F" if not self.is_signed else "D" if units < 0 else "C"
            return bytes.fromhex(f"{abs(units):0{2 * self.size - 1}}{sign}")
        text = f"{abs(units):0{self.digits}}"
        if self.has_separate_sign:
            sign = "-" if units < 0 else "+"
            return (sign + text if self.sign_index == 0 else text + sign).encode(self.encoding)
        data = bytearray(text.encode(self.encoding))
        if self.is_signed and self.is_ebcdic:
            data[self.sign_index] &= 0xDF if units < 0 else 0xCF
        elif units < 0:
            data[self.sign_index] += 0x40
        return bytes(data)

    def decode(self, data):
        """The units, or None if the bytes are invalid."""
        if self.usage in (BINARY, NATIVE):
            units = int.from_bytes(data, self.byte_order, signed=self.is_signed)
            return units if self.usage == NATIVE or abs(units) < 10**18 else None
        digits, sign = self.split_packed(data) if self.usage == PACKED else self.split_zoned(data)
        if not (sign and digits.isascii() and digits.isdigit()):
            return None
        fits = int(digits) < 10**self.digits and (sign > 0 or self.is_signed)
        return sign * int(digits) if fits else None

    def split_packed(self, data):
        return data.hex()[:-1], NIBBLE_SIGNS.get(data.hex()[-1])

    def split_zoned(self, data):
        characters = list(data.decode(self.encoding if self.is_ebcdic else "latin-1"))
        sign, byte = 1, data[self.sign_index]
        if self.has_separate_sign:
            sign = {"+": 1, "-": -1}.get(characters.pop(self.sign_index))
        elif self.is_signed and self.is_ebcdic:
            sign, characters[self.sign_index] = NIBBLE_SIGNS.get(f"{byte >> 4:x}"), f"{byte & 15:x}"
        elif self.is_signed:
            digit, sign = ASCII_OVERPUNCHES.get(byte, (0, None))
            characters[self.sign_index] = str(digit)
        return "".join(characters), sign


def random_picture(random, digits_max, encoding, has_p=True):
    usage = random.choice([ZONED, ZONED, PACKED, PACKED, BINARY, NATIVE])
    most = digits_max if usage in (ZONED, PACKED) else min(digits_max, 18)
    # 18 and 19 digits lie on either side of 64 bits.
    digits = min(most, random.choice([random.randint(1, most)] * 4 + [most, 9, 18, 19]))
    scale = random.choice([0, min(digits, 2), random.randint(0, digits)])
    if has_p and digits < 34 and random.random() < 0.15:
        scale = random.choice([-random.randint(1, 4), digits + random.randint(1, 4)])
    return Picture(digits, scale, random.random() < 0.8, usage, encoding, random.choice(SIGN_PLACES))


def random_units(random, picture):
    """Favours the ends of the range, ties, and the edges of machine words."""
    low, high = picture.capacity
    power = 10 ** random.randrange(picture.digits)
    magnitude = random.choice(
        [
            random.choice([0, 1, high, -low]),
            random.randint(0, 12),
            random.randint(0, high),
            random.randint(0, power),
            random.randint(0, power),
            random.choice([1, 2, 5, 15, 25]) * power + random.choice([-1, 0, 0, 1]),
            2 ** random.choice([7, 15, 31, 32, 63, 64, 126]) + random.randint(-1, 1),
        ]
    )
    units = magnitude * random.choice([1, 1, -1]) if low else magnitude
    return units if low <= units <= high else units % (high + 1)
