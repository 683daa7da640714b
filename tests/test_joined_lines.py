"""Line files that were saved on Windows and then joined have byte order marks in the middle."""

import pytest

MARK = b"\xef\xbb\xbf"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "x.cpy").write_text("01 R. 05 A PIC X(5).")
    return tmp_path


@pytest.mark.parametrize("parts", [2, 40_000])
def test_a_mark_before_any_line_shifts_no_field(bline, folder, parts):
    (folder / "data").write_bytes(MARK + (MARK + b"whole\r\nab\r\n") * parts + MARK)
    result = bline("export", "--layout=x.cpy", "--format=line", "--to=csv", "data", cwd=folder)
    assert result.stdout.splitlines() == ["A", *["whole", "ab"] * parts], result.stderr


def test_a_record_that_would_read_as_a_mark_is_not_written_as_a_line(bline, folder):
    options = ("--layout=x.cpy", "--records=1", "--format=line", "--values=A=X'EFBBBF4142'")
    result = bline("gen", *options, "made", cwd=folder)
    assert result.returncode == 12
    assert "byte order mark" in result.stderr
