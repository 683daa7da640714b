"""Each limit that the manual states is met exactly: its own value is taken, and one more is refused."""

import pytest

RECORD = "01 R. 05 K PIC X. 05 A PIC S9(9).\n"
JOB = """\
job: limits
files:
  old: {path: old, layout: x.cpy, key: K}
  new: {path: new, like: old}
steps:
- name: step
  update: {master: old, output: new}
  on-master: """
FOUR_MB = 4 << 20


def padded(text, comment, size):
    lines, rest = divmod(size - len(text), len(comment))
    return text + comment * lines + "\n" * rest


def numbered(pattern, count):
    return "".join(pattern.format(n) for n in range(count))


def with_parameters(pattern, count):
    """The first parameter is anchored as `a`."""
    return f"{JOB}&a CONTINUE\nparameters:\n" + numbered(f"  p{{0}}: {pattern}\n", count)


def in_views(count):
    millions, rest = divmod(count - 1, 1_000_000)
    return numbered("01 V{}. 05 T PIC X OCCURS 1000000.\n", millions) + f"01 W. 05 T PIC X OCCURS {rest + 1}."


# What makes a file with a given figure, the limit, and words of the refusal.
COPYBOOKS = {
    "record": (lambda n: f"01 R. 05 A PIC X({n - 1}). 05 B PIC X.", 1 << 20, "1,048,576"),
    "occurs": (lambda n: f"01 R. 05 A PIC X OCCURS {n}.", 1 << 20, "1,048,576"),
    "size": (lambda n: padded(RECORD, "*> A comment.\n", n), FOUR_MB, "limit of 4 MB"),
    "levels": (lambda n: "".join(f"{i:02} G.\n" for i in range(1, n)) + f"{n} A PIC X.", 49, "49"),
    "tables": (lambda n: numbered("1{} T OCCURS 2.\n", n) + "20 A PIC X.", 7, "limit of 7"),
    "entries": (in_views, 4_000_000, "limit of 4,000,000 fields"),
    "digits": (lambda n: f"01 A PIC 9({n}).", 38, "38"),
}
JOBS = {
    "size": (lambda n: padded(JOB + "CONTINUE\n", "# A comment.\n", n), FOUR_MB, "limit of 4 MB"),
    "anchors": (lambda n: with_parameters("&b{0} x", n - 1), 1000, "limit of 1000 anchors"),
    "aliases": (
        lambda n: with_parameters("*a", n - 1).replace("job: limits\n", "") + "job: *a",
        1000,
        "limit of 1000 aliases",
    ),
    "entries": (lambda n: with_parameters("x", n), 1000, "limit of 1000 entries"),
    "terms": (lambda n: JOB + "COMPUTE A = A" + " + A" * (n - 1), 200, "limit of 200"),
    # The statement is one of the levels.
    "parentheses": (
        lambda n: JOB + "COMPUTE A = " + "(" * (n - 1) + "A" + ")" * (n - 1),
        200,
        "limit of 200",
    ),
    "statements": (lambda n: JOB + "IF A = 1 " * n + "CONTINUE", 200, "limit of 200"),
}


@pytest.fixture
def check(bline, tmp_path):
    def save_and_check(job, copybook=RECORD):
        (tmp_path / "x.cpy").write_text(copybook)
        (tmp_path / "job.yaml").write_text(job)
        return bline("check", "job.yaml", cwd=tmp_path)

    return save_and_check


def assert_refused(result, words):
    assert result.returncode == 16
    assert words in result.stderr


@pytest.mark.parametrize("name", COPYBOOKS)
def test_limits_of_copybooks(bline, tmp_path, name):
    make, limit, words = COPYBOOKS[name]
    (tmp_path / "at.cpy").write_text(make(limit))
    (tmp_path / "past.cpy").write_text(make(limit + 1))
    result = bline("layout", tmp_path / "at.cpy")
    assert result.returncode == 0, result.stderr
    assert_refused(bline("layout", tmp_path / "past.cpy"), words)


@pytest.mark.parametrize("name", JOBS)
def test_limits_of_jobs(check, name):
    make, limit, words = JOBS[name]
    result = check(make(limit))
    assert result.returncode == 0, result.stderr
    assert_refused(check(make(limit + 1)), words)


def test_yaml_nests_32_deep(check):
    assert_refused(check("[" * 32 + "]" * 32), "must be a map")
    assert_refused(check("[" * 33 + "]" * 33), "limit of 32")


def test_an_alias_counts_as_all_that_it_repeats(check):
    long_check = JOB + "CONTINUE\n  checks:\n  - &a 1 = 1" + " OR 2" * 100_000 + "\n"
    assert_refused(check(long_check + "  - *a\n" * 900), "limit of 4 MB of text")
    doubling = "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
    assert_refused(check(doubling), "Each alias counts")


def test_corresponding_pairs_the_fields_of_wide_groups_in_any_order(bline, check, tmp_path):
    names = [f"10 F{n} PIC X.\n" for n in range(20_000)]
    copybook = f"01 R. 05 K PIC X.\n05 G.\n{''.join(names)}05 H.\n{''.join(reversed(names))}"
    assert check(JOB + "MOVE CORRESPONDING G TO H", copybook).returncode == 0
    values = bytes(n % 251 for n in range(len(names)))
    (tmp_path / "old").write_bytes(b"K" + values + bytes(len(names)))
    assert bline("run", "job.yaml", cwd=tmp_path).returncode == 0
    assert (tmp_path / "new").read_bytes() == b"K" + values + values[::-1]


def test_gen_takes_many_counters_and_many_ranges(bline, tmp_path):
    tables = numbered("05 N{0} PIC 9.\n05 T{0} PIC X OCCURS 1 TO 1 DEPENDING N{0}.\n", 10_000)
    ranges = numbered("88 C{} VALUE 100000 THRU 199999.\n", 30_000)
    (tmp_path / "x.cpy").write_text(f"01 R. 05 A PIC 9(6).\n{ranges}{tables}")
    made = bline("gen", "--layout=x.cpy", "--records=1", "-", cwd=tmp_path).stdout
    assert made[0] + made[6::2] == "1" * 10_001
