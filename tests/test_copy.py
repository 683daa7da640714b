"""COPY and REPLACE: the text that they give against GnuCOBOL's, where files are found, and the limits."""

import subprocess

import pytest


@pytest.fixture
def layout(bline, tmp_path):
    def run(copybook, files):
        for name, text in {"x.cpy": copybook, **files}.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text)
        return bline("layout", "x.cpy", cwd=tmp_path)

    return run


def table(result):
    assert result.returncode == 0, result.stderr
    return result.stdout


def refusal(result):
    assert result.returncode == 16
    return result.stderr


MEMBERS = {
    "colons.cpy": "05 :T:-ID PIC X(:N:).\n05 OLD-:T: PIC 9(3)V99 VALUE 1.5.\n",
    "brackets.cpy": "05 (T)-ID PIC X(2).\n",
    "plain.cpy": "05 IN-A PIC X(4) VALUE 'IN-A'.\n05 B-IN PIC S9(4)\n COMP.\n05 IN-A-B PIC X.\n",
    "outer.cpy": "05 FIRST-ONE PIC X.\nCOPY plain REPLACING ==B-IN== BY ==INNER==.\n",
}


@pytest.mark.parametrize(
    "statements",
    [
        "COPY plain.",
        "COPY 'plain.cpy' SUPPRESS.",
        "COPY colons REPLACING ==:T:== BY ==CUST== ==:N:== BY ==12==.",
        "COPY brackets REPLACING ==(T)== BY ==A==.\nCOPY brackets REPLACING ==(T)== BY ==B==.",
        "COPY plain REPLACING in-a BY OTHER-A.",
        "COPY plain REPLACING 'IN-A' BY 'a' ==COMP== BY ====.",
        "COPY plain REPLACING LEADING ==IN-== BY ==OUT-==.",
        "COPY plain REPLACING TRAILING ==-IN== BY ====.",
        "COPY plain REPLACING ==PIC S9(4) COMP== BY ==PIC X(7). 05 MORE PIC X==.",
        "COPY plain REPLACING IN-A BY B-IN B-IN BY IN-A.",
        "COPY outer REPLACING ==IN-A-B== BY ==DEEP==.",
        "REPLACE ==IN-A== BY ==A==.\nCOPY plain.\nREPLACE OFF.\n05 IN-A PIC X.",
    ],
)
def test_text_matches_gnucobol(layout, tmp_path, statements):
    copybook = f"01 R.\n{statements}\n"
    found = table(layout(copybook, MEMBERS))
    expanded = subprocess.check_output(["cobc", "-E", "-free", "x.cpy"], cwd=tmp_path, text=True)
    lines = [line for line in expanded.splitlines() if not line.startswith("#")]
    assert found == table(layout("\n".join(lines), {}))


@pytest.mark.parametrize(
    ("statement", "name"),
    [
        ("COPY PART.", "part.cpy"),
        ("copy part.", "PART.CBL"),
        ("COPY Part.", "Part"),
        ("COPY part.inc.", "part.inc"),
        ('COPY "lib/part".', "lib/part.cob"),
        ("COPY PART OF LIB.", "lib/part.cpy"),
        ("COPY PART IN SYSLIB.", "PART.cpy"),
        ("COPY PART.", "common/PART.cpy"),
        (f"{'':7}COPY PART{'':70}SUPPRESS.", "PART.cpy"),
        ("EXEC SQL INCLUDE PART END-EXEC.", "PART.cpy"),
    ],
)
def test_files_are_found(layout, monkeypatch, statement, name):
    monkeypatch.setenv("COBCPY", "missing::common")
    cards = f"{'000010 01 FOUND PIC X(7).':72}PART0010\n"
    assert "FOUND" in table(layout(statement, {name: cards}))


def test_a_nested_copy_looks_beside_its_own_file(layout):
    files = {"lib/a.cpy": "COPY b.", "lib/b.cpy": "01 NEAR PIC X.", "b.cpy": "01 FAR PIC X."}
    assert "NEAR" in table(layout("COPY a OF lib.", files))


def test_errors_name_the_file_at_fault(layout):
    files = {"a.cpy": "\n05 :T:-A PIC X.\n05 :T:-B PIC Q.", "b.cpy": "05 A PIC X VALUE 'a."}
    assert refusal(layout("01 R.\nCOPY a REPLACING ==:T:== BY ==LONGER==.", files)).startswith("a.cpy:3:14: ")
    assert refusal(layout("COPY b.", files)).startswith("b.cpy:1:18: ")
    assert refusal(layout("COPY c.\n05 B PIC Q.", {"c.cpy": "05 A PIC X."})).startswith("x.cpy:2:10: ")


def test_cycles_and_limits(layout):
    assert "copies itself" in refusal(layout("COPY x.", {}))
    assert "copies itself" in refusal(layout("COPY a.", {"a.cpy": "COPY b.", "b.cpy": "COPY './a.cpy'."}))
    chain = {f"c{n}.cpy": f"COPY c{n + 1}." for n in range(16)} | {"c16.cpy": "05 A PIC X."}
    assert "1 byte" in table(layout("COPY c1.", chain))
    assert "limit of 16" in refusal(layout("COPY c0.", chain))
    assert "2,000 COPY" in refusal(layout("COPY a.\n" * 50, {"a.cpy": "COPY b.\n" * 50, "b.cpy": ""}))
    assert "4 MB" in refusal(layout("COPY a.\n" * 5, {"a.cpy": "*> comment\n" * 100_000}))
    assert "4 MB" in refusal(layout(f"REPLACE ==A== BY =={'A ' * 5000}==.\n" + "A " * 5000, {}))
    assert "1,000 words" in refusal(layout(f"REPLACE =={'A ' * 1001}== BY ====.", {}))
