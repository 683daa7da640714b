"""A model of how each format stores records."""

import struct

PREFIXES = {
    "rdw": lambda size: struct.pack(">HH", size + 4, 0),
    "rdw-data": lambda size: struct.pack(">HH", size, 0),
    "rdw-le": lambda size: struct.pack("<HH", size + 4, 0),
    "rdw-data-le": lambda size: struct.pack("<HH", size, 0),
    "rdw-short": lambda size: struct.pack(">H", size + 2),
    "gnucobol-0": lambda size: struct.pack(">HH", size, 0),
    "gnucobol-1": lambda size: struct.pack(">I", size),
    "gnucobol-2": lambda size: struct.pack("<I", size),
    "gnucobol-3": lambda size: struct.pack(">H", size),
}


def frame(name, records, length=None, line_end=b"\n"):
    if name == "fixed":
        return b"".join(record.ljust(length) for record in records)
    if name == "line":
        return b"".join(record + line_end for record in records)
    return b"".join(PREFIXES[name](len(record)) + record for record in records)
