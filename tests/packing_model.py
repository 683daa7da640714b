"""IBM's blocks, after "DFSMS Using Data Sets", and compression by programs other than bline."""

import gzip
import struct
import subprocess

WHOLE, FIRST, LAST, MIDDLE = 0, 1, 2, 3
SEGMENT_DATA_MAX = 32752


def segment(data, code=WHOLE):
    return struct.pack(">HBB", len(data) + 4, code, 0) + data


def block(*segments, is_large=False):
    size = 4 + sum(map(len, segments))
    return struct.pack(">I", 1 << 31 | size if is_large or size > 32760 else size << 16) + b"".join(segments)


def make_blocks(records, blksize=27998, spans_all=False):
    """A record is spanned if no block could hold it or, as RECFM=VBS does, whenever that fills a block."""
    blocks, room = [], 0
    for record in records:
        may_span = spans_all or len(record) > min(blksize - 8, SEGMENT_DATA_MAX)
        if room < 4 + (min(len(record), 1) if may_span else len(record)):
            blocks.append([])
            room = blksize - 4
        codes, rest = (WHOLE, FIRST), record
        while len(rest) > (size := min(room - 4, SEGMENT_DATA_MAX)):
            blocks[-1].append(segment(rest[:size], codes[1]))
            blocks.append([])
            codes, rest, room = (LAST, MIDDLE), rest[size:], blksize - 4
        blocks[-1].append(segment(rest, codes[0]))
        room -= 4 + len(rest)
    return b"".join(block(*segments) for segments in blocks)


def zstd(data, *options):
    return subprocess.run(["zstd", "-qc", *options], input=data, capture_output=True, check=True).stdout


def compress(data, name):
    if name.endswith(".gz"):
        return gzip.compress(data, compresslevel=1, mtime=0)
    return zstd(data) if name.endswith(".zst") else data


def expand(data, name):
    if name.endswith(".gz"):
        assert data, "gzip.decompress takes an empty file, but gzip does not"
        return gzip.decompress(data)
    return zstd(data, "-d") if name.endswith(".zst") else data
