"""Compressed and blocked files, as inputs and outputs of steps."""

import gzip
import os
import random
import resource
import struct
import zlib

import pytest
from night import LENGTH, Night, Transaction, crc, post
from packing_model import FIRST, LAST, MIDDLE, block, compress, expand, make_blocks, segment, zstd

PACKINGS = [(".gz", "fixed"), (".zst", "fixed"), ("", "bdw"), (".gz", "bdw"), (".zst", "rdw")]
BLKSIZE = 800


class PackedNight(Night):
    """All four files have one ending and one format."""

    def __init__(self, folder, ending, format_name, **options):
        self.ending, self.format = ending, format_name
        super().__init__(folder, **options)
        for file in self.files.values():
            file.update(path=file["path"] + ending, format=format_name, blksize=BLKSIZE)

    def frame(self, records):
        encoded = [record.encode() for record in records]
        if self.format == "bdw":
            return make_blocks(encoded, BLKSIZE)
        return b"".join(map(segment, encoded) if self.format == "rdw" else encoded)

    def store(self, name, records):
        (self / f"{name}{self.ending}").write_bytes(compress(self.frame(records), self.ending))

    def write(self):
        self.store("master.dat", self.masters)
        self.store("trans.dat", self.transactions)

    def stored(self, name):
        return (self / self.files[name]["path"]).read_bytes()

    def assert_published(self, run, held=()):
        expected = post(self.masters, self.transactions)
        assert expand(self.stored("new"), self.ending) == self.frame(expected.masters)
        assert expand(self.stored("bad"), self.ending) == self.frame(expected.rejects)
        assert (self / f"bad.dat{self.ending}.csv").read_text() == expected.reasons
        for name in ("trans", "new", "bad"):
            reported = run.step["files"][name]
            assert (reported["bytes"], reported["checksum"]) == (
                len(self.stored(name)),
                crc(self.stored(name)),
            )
        assert self.hidden() == []
        return expected


@pytest.fixture(autouse=True)
def _built(bline):
    pass


@pytest.mark.parametrize("packing", PACKINGS)
def test_the_bytes_depend_on_no_option_and_no_restart(tmp_path, packing):
    night = PackedNight(tmp_path, *packing, accounts=50_000)
    night.reject([5, 30_000])
    night.assert_published(night.run("--threads", 1, expect=4))
    clean = night.snapshot()
    for name in ("new", "bad"):
        (night / night.files[name]["path"]).unlink()
    night.fail("--threads", 3, "--block-size", "50K")
    run = night.run("--threads", 5, "--simd", "baseline", expect=4, is_durable=True)
    assert run.states == ["reused"] * 2 + ["done"] + ["reused"] * 5
    assert night.snapshot() == clean
    assert night.hidden() == []


@pytest.mark.parametrize("packing", PACKINGS)
def test_empty_files(tmp_path, packing):
    night = PackedNight(tmp_path, *packing, accounts=0)
    night.assert_published(night.run(expect=0))


@pytest.mark.parametrize("packing", PACKINGS)
def test_a_master_in_place_gets_each_day_once(tmp_path, packing):
    night = PackedNight(tmp_path, *packing, in_place=True)
    for day, kind in enumerate("CXCY", 1):
        night.transactions = [Transaction(10, day), Transaction(20 * day, 7, kind)]
        night.store("trans.dat", night.transactions)
        code = 0 if kind == "C" else 4
        night.masters = night.assert_published(night.run("--date", f"2027-03-0{day}", expect=code)).masters
        posted = night.snapshot()
        assert night.run("--date", f"2027-03-0{day}", expect=code).step["already_done"]
        assert "already been posted" in night.run("--date", "2027-04-01", expect=16).stderr
        assert night.snapshot() == posted
        night.store("master.dat", night.masters)  # Packed by another program, it is the same master.
    (kept,) = (path for path in tmp_path.glob("bad.dat*.run-*") if path.suffix != ".csv")
    assert expand(kept.read_bytes(), night.ending) == night.frame([Transaction(40, 7, "X")])


def test_a_skipped_step_hands_over_its_packed_output(tmp_path):
    night = PackedNight(tmp_path, ".zst", "bdw", in_place=True)
    night.files |= {"work": {"temporary": True, "like": "bad", "compression": "gzip"}}
    night.files |= {"copy": {"path": "copy.dat", "like": "bad"}}
    night.steps += [
        {"name": "one", "update": {"master": "bad", "output": "work"}, "on-master": "CONTINUE"},
        {"name": "two", "update": {"master": "work", "output": "copy"}, "on-master": "CONTINUE"},
    ]
    night.reject([3, 4])
    night.run("--date", "2027-03-01", expect=4)
    for name in ("copy.dat", "copy.dat.stamp"):
        (night / name).unlink()
    assert night.run("--date", "2027-03-01", expect=4).report["steps"][0]["already_done"]
    assert night.stored("copy") == night.frame(night.transactions[3:5])
    assert night.hidden() == []
    night.store("bad.dat", [])
    assert "is not what step" in night.run("--date", "2027-03-01", expect=16).stderr


def limit_files(size):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}


def test_work_is_saved_when_packing_lacks_room(tmp_path):
    night = PackedNight(tmp_path, "", "bdw", accounts=10_000)
    night.files["new"]["blksize"] = 9
    run = night.run("--partitions", 2, expect=12, **limit_files(1 << 20))
    assert 'cannot write "' in run.stderr and "new.dat" in run.stderr
    assert not (night / "new.dat").exists() and ".new.dat.bline-packed" not in night.hidden()
    assert night.run(expect=0).states == ["reused"] * 2
    assert night.stored("new") == make_blocks(
        [m.encode() for m in post(night.masters, night.transactions)[0]], 9
    )


def test_the_scratch_file_is_in_tmpdir_and_leaves_nothing(tmp_path):
    night = PackedNight(tmp_path, ".gz", "fixed", accounts=30_000)
    scratch = tmp_path / "scratch"
    environment = os.environ | {"TMPDIR": str(scratch)}
    assert f'scratch file in "{scratch}"' in night.run(expect=12, env=environment).stderr
    scratch.mkdir()
    errors = night.run(expect=12, env=environment, **limit_files(1 << 20)).stderr
    assert f'scratch file in "{scratch}"' in errors and "TMPDIR" in errors and "master.dat.gz" in errors
    night.assert_published(night.run(expect=0, env=environment))
    assert list(scratch.iterdir()) == []


# A job that copies a file


class Copy(Night):
    def __init__(self, folder):
        super().__init__(folder, accounts=0)
        self.steps = [{"name": "copy", "update": {"master": "old", "output": "new"}, "on-master": "CONTINUE"}]

    def copy(self, name, data, expect=0, output=None, **settings):
        (self / name).write_bytes(data)
        (self / "text.cpy").write_text("       01 TEXT-REC.\n          05 ACCT PIC X(6).\n")
        old = {"path": name, "layout": "text.cpy", "key": "ACCT", "length": LENGTH} | settings
        self.files = {
            "old": old,
            "new": {"path": "new.dat", "like": "old", "compression": "none"} | (output or {}),
        }
        run = self.run(expect=expect)
        assert (self / "new.dat").exists() == (expect == 0)
        return (self / "new.dat").read_bytes() if expect == 0 else run.stderr


@pytest.fixture
def copy(tmp_path):
    return Copy(tmp_path).copy


def make_records(count, sizes):
    rng = random.Random(count)
    return [b"%06d" % number + rng.randbytes(rng.choice(sizes) - 6) for number in range(count)]


FLAT = b"".join(make_records(9000, [LENGTH]))


def members_cut_everywhere():
    """They have all optional fields and one odd size, so that reads come to end at each of their bytes."""
    header = b"\x1f\x8b\x08\x1e" + bytes(6) + b"\x02\x00XX" + b"name\0" + b"note!\0"
    header += struct.pack("<H", zlib.crc32(header) & 0xFFFF)
    members = [header + gzip.compress(FLAT[i : i + 3], compresslevel=0)[10:] for i in range(0, len(FLAT), 3)]
    assert {len(member) for member in members} == {43}
    return b"".join(members)


@pytest.mark.parametrize(
    ("name", "pack"),
    [
        ("a.GZ", lambda: gzip.compress(FLAT, compresslevel=0)),
        ("a.gz", lambda: b"".join(gzip.compress(FLAT[i : i + 101]) for i in range(0, len(FLAT), 101))),
        ("a.gz", lambda: gzip.compress(b"") + gzip.compress(FLAT) + gzip.compress(b"") + bytes(200_000)),
        ("a.gz", members_cut_everywhere),
        ("a.zst", lambda: zstd(FLAT[:1001]) + zstd(b"") + zstd(FLAT[1001:], "--no-check")),
        ("a.zst", lambda: struct.pack("<II", 0x184D2A50, 4) + b"skip" + zstd(FLAT)),
        ("a.zst", lambda: zstd(FLAT, "--long=30")),
    ],
)
def test_what_other_programs_write(copy, name, pack):
    assert copy(name, pack()) == FLAT


def flip(data, index):
    return data[:index] + bytes([data[index] ^ 0x10]) + data[index:][1:]


@pytest.mark.parametrize("name", ["a.gz", "a.zst"])
@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda data: data[:-1], "is cut short"),
        (lambda data: data[: len(data) // 2], "is cut short"),
        (lambda data: data[:5], "is cut short"),
        (lambda data: data + data[:4], "is cut short"),
        (lambda data: b"", "is empty"),
        (lambda data: flip(data, len(data) // 2), "is damaged"),
        (lambda data: flip(data, -2), "is damaged"),
        (lambda data: data + b"and more text\n", "is damaged"),
        (lambda data: FLAT, "set its compression to none"),
    ],
)
def test_damaged_compression(copy, name, spoil, complaint):
    errors = copy(name, spoil(compress(FLAT, name)), expect=12)
    assert complaint in errors and f'"{name}"' in errors


@pytest.mark.parametrize(("ending", "compression"), [(".gz", "gzip"), (".zst", "zstd")])
def test_compression_that_the_name_does_not_tell(copy, ending, compression):
    for name in ("a.dat", "a.zst" if ending == ".gz" else "a.gz"):
        assert f"Set its compression to {compression}" in copy(name, compress(FLAT, ending), expect=12)
    assert copy("a.dat", compress(FLAT, ending), compression=compression) == FLAT
    record = compress(FLAT, ending)[:LENGTH]
    assert copy("a.gz", record, compression="none") == record


def test_an_archive_is_named(copy):
    assert "unzip -p" in copy("a.zip", b"PK\x03\x04" + FLAT[4:], expect=12)


@pytest.mark.parametrize("blksize", [9, 14, 60, 800, 27998, 32760, 32761, 262144])
def test_blocks_are_filled_and_only_long_records_span(copy, blksize):
    records = make_records(200, [6, 7, 51, 52, 53, 791, 792, 793, 2000] * 3 + [32752, 32753, 70_000])
    arrived = make_blocks(records, 1000, spans_all=True)
    written = copy("a.vbs", arrived, format="bdw", length=70_000, output={"blksize": blksize})
    assert written == make_blocks(records, blksize)


def test_large_blocks_are_read(copy):
    records = make_records(30_000, range(6, LENGTH + 1))
    arrived = block(segment(records[0]), is_large=True) + make_blocks(records[1:], 600_000)
    assert copy("a.vb", arrived, format="bdw", output={"format": "rdw"}) == b"".join(map(segment, records))


GOOD = block(segment(b"000001"), segment(b"000002"))


@pytest.mark.parametrize(
    ("bad", "complaint", "byte"),
    [
        (
            b"\x00\x0e\x00\x01" + segment(b"000003"),
            "BDW X'000E0001' in file \"old\" does not end with two",
            25,
        ),
        (bytes(8), "BDW X'00000000' in file \"old\" gives a length of less than 8", 25),
        (block(b"\x00\x0a\x04\x00000003"), "RDW X'000A0400' in file \"old\" ends with neither", 29),
        (block(b"\x00\x03\x00\x00000003"), "less than its own 4 bytes", 29),
        (block(b"\x00\x0b\x00\x00000003") + GOOD, "runs past its block", 29),
        (block(segment(b"000003", MIDDLE)), "has no first segment", 29),
        (block(segment(b"000003", LAST)), "has no first segment", 29),
        (block(segment(b"000003", FIRST)) + GOOD, "before the last segment of the one before", 43),
        (block(segment(b"000003", FIRST)), "ends before the last segment", 39),
        (block(segment(b"000003"))[:-2], "partial block, which lacks 2 of its bytes", 29),
        (b"\x00\x0e", "too few bytes for a BDW", 25),
        (block(segment(bytes(49))), "a record of 49 bytes, but a record has at most 48", 29),
        (
            block(segment(bytes(40), FIRST)) + block(segment(bytes(9), MIDDLE)),
            "a record of over 49 bytes",
            77,
        ),
    ],
)
def test_broken_blocks(copy, bad, complaint, byte):
    errors = copy("a.vb", GOOD + bad, expect=12, format="bdw")
    assert complaint in errors
    assert 'Record 3 of "a.vb"' in errors and f"at byte {byte}." in errors


def test_records_without_their_blocks(copy):
    assert "has the format rdw" in copy(
        "a.vb", segment(b"000001") + segment(b"000002"), expect=12, format="bdw"
    )


def test_a_header_and_a_trailer_are_packed_with_the_records(tmp_path):
    job = Copy(tmp_path)
    (job / "end.cpy").write_text("       01 END-REC.\n          05 RECORDS-IN PIC 9(7).\n")
    end = {"layout": "end.cpy", "count": "RECORDS-IN"}
    blocks = make_blocks([b"0000500", *make_records(500, range(6, 30)), b"0000500"], 100)
    settings = {"format": "bdw", "blksize": 100, "header": end, "trailer": end}
    written = job.copy("a.zst", zstd(blocks), output={"compression": "gzip"}, **settings)
    assert gzip.decompress(written) == blocks


# File tools


@pytest.fixture
def tool(bline, tmp_path):
    (tmp_path / "a.cpy").write_text(
        "       01 A-REC.\n          05 ACCT PIC 9(7).\n          05 NOTE PIC X(9).\n"
    )
    return lambda command, *args, **options: bline(
        command, "--layout", "a.cpy", *args, cwd=tmp_path, **options
    )


FRAMINGS = {
    "fixed": b"".join,
    "line": lambda records: b"".join(record + b"\r\n" for record in records),
    "rdw": lambda records: b"".join(map(segment, records)),
    "bdw": make_blocks,
}


@pytest.mark.parametrize("format_name", FRAMINGS)
def test_view_unpacks_only_what_it_shows(tool, tmp_path, format_name):
    records = [b"%07d#%07d#" % (number, number) for number in range(1, 500_001)]
    (tmp_path / "a.gz").write_bytes(compress(FRAMINGS[format_name](records), ".gz")[:-1000])
    for number, count, code in ((1, 1, 0), (100_000, 1, 0), (490_000, 20_000, 12)):
        result = tool("view", "--format", format_name, "--skip", number - 1, "--count", count, "a.gz")
        assert f"#{number:07}#" in result.stdout
        assert (result.returncode, "is cut short" in result.stderr) == (code, code == 12)
    # The fault is not even met, so no room is needed for all that lies before it.
    assert tool("view", "--format", format_name, "--count", 1, "a.gz", **limit_files(2 << 20)).returncode == 0


@pytest.mark.parametrize("ending", [".gz", ".zst"])
def test_a_tool_packs_its_output_alike_on_any_threads(tool, tmp_path, ending):
    many = ("--records", 600_000)
    assert tool("gen", *many, "flat").returncode == 0
    for threads in (1, 7):
        assert (
            tool("gen", *many, "--threads", threads, "--format", "bdw", f"{threads}{ending}").returncode == 0
        )
    flat, packed = ((tmp_path / name).read_bytes() for name in ("flat", f"1{ending}"))
    assert expand(packed, ending) == make_blocks([flat[i : i + 16] for i in range(0, len(flat), 16)])
    assert (tmp_path / f"7{ending}").read_bytes() == packed
    with open(tmp_path / f"1{ending}", "rb") as redirected:
        shown = tool("view", "--format", "bdw", "--skip", 599_999, "-", stdin=redirected)
    assert shown.stdout == tool("view", "--skip", 599_999, "flat").stdout != ""


def test_a_tool_reports_a_full_disk(tool, tmp_path):
    result = tool("gen", "--records", 600_000, "--compression", "zstd", "/dev/full")
    assert result.returncode == 12 and "No space left" in result.stderr
    result = tool("gen", "--records", 600_000, "a.gz", **limit_files(1 << 20))
    assert result.returncode == 12 and 'cannot write "a.gz"' in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["a.cpy"]
