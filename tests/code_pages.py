"""What text becomes in another encoding, from the iconv program."""

import codecs
import subprocess
from functools import cache

EBCDIC_PAGES = ["cp037", "cp273", "cp500", "cp1047", "cp1140"]
HIGH_VALUE = 0xFF


@cache
def characters(encoding):
    """The character of each byte that has one."""
    if encoding == "ascii":
        return "".join(map(chr, range(128)))
    command = ["iconv", "-f", encoding, "-t", "UTF-8"]
    return subprocess.run(command, input=bytes(range(256)), capture_output=True, check=True).stdout.decode()


def find_missing_codec(name):
    if name != "cp1047":
        return None
    table = characters(name)
    return codecs.CodecInfo(
        lambda text, errors="strict": codecs.charmap_encode(text, errors, codecs.charmap_build(table)),
        lambda data, errors="strict": codecs.charmap_decode(data, errors, table),
    )


codecs.register(find_missing_codec)


def translate_byte(byte, source, target):
    """None if the target lacks its character, or it has none."""
    if source == target or byte == HIGH_VALUE:
        return byte
    character = characters(source)[byte : byte + 1]
    return characters(target).index(character) if character and character in characters(target) else None


def rank(byte, source, collation):
    """None for a byte that is no character."""
    if byte != HIGH_VALUE and byte >= len(characters(source)):
        return None
    place = translate_byte(byte, source, collation)
    return (HIGH_VALUE - 1, ord(characters(source)[byte])) if place is None else (place, 0)
