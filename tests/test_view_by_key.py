"""`bline view --find`, against a plain search of the same records in Python."""

import itertools
import random
import struct

import pytest

COPYBOOK = "05 ID PIC 9(7). 05 SEQ PIC 9(7). 05 NOTE-X PIC X(186)."
LARGE = 130_000  # Records enough to pass the 16 MB up to which a file is read through.
FRAMES = {
    "fixed": lambda record: record.ljust(200),
    "line": lambda record: record + b"\r\n",
    "rdw": lambda record: struct.pack(">HH", len(record) + 4, 0) + record,
    "gnucobol-3": lambda record: struct.pack(">H", len(record)) + record,
}


@pytest.fixture
def find(bline, tmp_path):
    def run(value, *options, key="ID"):
        (tmp_path / "x.cpy").write_text(COPYBOOK)
        arguments = ["--key", key, "--find", value, "--fields", "ID,SEQ", "--table", *options]
        result = bline("view", "--layout", "x.cpy", *arguments, "x.dat", cwd=tmp_path)
        rows = [line.replace(",", "").split() for line in result.stdout.splitlines() if line[-1:].isdigit()]
        result.rows = [tuple(map(int, row)) for row in rows]
        return result

    return run


@pytest.fixture
def write(tmp_path):
    def run(keys, name="fixed", note=lambda index: b"x" * (100 + index % 80)):
        frames = [FRAMES[name](b"%07d%07d" % (key, index) + note(index)) for index, key in enumerate(keys)]
        (tmp_path / "x.dat").write_bytes(b"".join(frames))
        return list(itertools.accumulate(map(len, frames), initial=1))

    return run


@pytest.mark.parametrize("count", [50, LARGE])
@pytest.mark.parametrize("name", FRAMES)
def test_all_records_with_the_key(find, write, name, count):
    rng = random.Random(count)
    keys = sorted([2 * rng.randrange(1, count) for _ in range(count)] + [count] * (count // 50))
    starts = write(keys, name)
    places = starts if count == LARGE and name != "fixed" else range(1, len(keys) + 1)
    for key in [keys[0], keys[-1], count, *rng.sample(keys, 3)]:
        result = find(key, "--format", name)
        assert result.rows == [(places[i], key, i) for i, other in enumerate(keys) if other == key]
        assert (result.returncode, result.stderr) == (0, "")

    result = find(count + 1, "--format", name)
    assert (result.returncode, result.rows) == (4, [])
    after = next(i for i, key in enumerate(keys) if key > count)
    before_note, after_note = result.stderr.splitlines()[1:]
    assert f"before it is {count}, " in before_note
    assert before_note.endswith(f" {places[after - 1]:,}")
    assert f"after it is {keys[after]}, " in after_note
    assert "no key comes before it" in find(0, "--format", name).stderr
    assert "no key comes after it" in find(9_999_999, "--format", name).stderr


@pytest.mark.parametrize(
    "note",
    [FRAMES["rdw"](b"9" * 14) * 10, b"x" * 100 + b"\0\x8c\0\0" + b"0" * 18],
    ids=["false frames that join the true ones", "false frames that never do"],
)
def test_data_that_looks_like_records_is_not_taken_for_them(find, write, note):
    write(range(LARGE), "rdw", lambda _: note)
    for key in (777, 100_000):
        assert [row[1:] for row in find(key, "--format", "rdw").rows] == [(key, key)]


@pytest.mark.parametrize("count", [50, LARGE])
@pytest.mark.parametrize("name", ["fixed", "line"])
def test_disorder_is_not_called_a_miss(find, write, name, count):
    keys = random.Random(1).sample(range(count), count)
    write(keys, name)
    result = find(7, "--format", name)
    assert result.returncode == 12
    assert "is not sorted by that key" in result.stderr
    assert find(7, "--format", name, "--unsorted").rows == [(keys.index(7) + 1, 7, keys.index(7))]


def test_descending_and_leading_fields(find, write):
    write([9, 5, 5, 5, 2])
    assert find("5", key="ID:desc,SEQ").rows == [(2, 5, 1), (3, 5, 2), (4, 5, 3)]
    assert find("5/2", key="ID:desc,SEQ").rows == [(3, 5, 2)]
    assert find("5", "--skip", 1, "--count", 1, key="ID desc").rows == [(3, 5, 2)]


def test_a_header_and_a_trailer_are_no_disorder(find, write):
    write([99, 1, 2, 3, 0])
    result = find(2)
    assert (result.returncode, result.rows) == (0, [(3, 2, 2)])


def test_a_translated_file_names_its_collation(find, write):
    write(range(5), note=lambda index: b"AB123"[index : index + 1])
    assert "--collation ebcdic" in find("2", key="NOTE-X").stderr
    assert find("2", "--collation", "ebcdic", key="NOTE-X").rows == [(4, 3, 3)]
