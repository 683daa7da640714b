"""What `bline run` tells: the JSON report, the table, errors and the progress bar."""

import contextlib
import fcntl
import json
import lzma
import os
import pty
import re
import struct
import subprocess
import termios

import pytest
from conftest import EXECUTABLE

JOB = """\
job: nightly
parameters: { out: out, slack: 0 }
files:
  master: { path: master.dat, layout: master.cpy, key: ACCT }
  trans: { path: trans.dat, layout: trans.cpy, key: ACCT }
  fresh: { path: "${out}/fresh.dat", like: master }
  bad: { path: "${out}/bad.dat", like: trans }
  last: { path: "${out}/last.dat", like: master }
steps:
  - name: post
    update: { master: master, transactions: trans, output: fresh, rejects: bad }
    totals: [POSTED]
    on-transaction: |
      EVALUATE KIND
        WHEN 'OK' ADD AMOUNT TO BALANCE POSTED
        WHEN 'HM' WARN 'ODD' 'Looks odd'
        WHEN OTHER REJECT KIND 'Unknown kind'
      END-EVALUATE
    checks:
      - SUM(BALANCE OF MASTER) + POSTED + SLACK = SUM(BALANCE OF FRESH)
    reject-limit: 100
  - name: fees
    update: { master: fresh, output: last }
    on-master: SUBTRACT 1 FROM BALANCE
"""
# 2,000 accounts of 10.00 each; one posting of 2.50, two rejects and a warning.
MASTERS = b"".join(b"%04d01000" % account for account in range(2000))
TRANS = b"0001OK250" + b"0002XX100" + b"0003HM100" + b"1999XX100"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "job.yaml").write_text(JOB)
    (tmp_path / "master.cpy").write_text("       01 M. 05 ACCT PIC X(4). 05 BALANCE PIC 999V99.\n")
    (tmp_path / "trans.cpy").write_text(
        "       01 T. 05 ACCT PIC X(4). 05 KIND PIC XX. 05 AMOUNT PIC 9V99.\n"
    )
    (tmp_path / "master.dat").write_bytes(MASTERS)
    (tmp_path / "trans.dat").write_bytes(TRANS)
    return tmp_path


@pytest.fixture
def run(bline, folder):
    """Runs the job, and returns the process and its report."""

    def run_and_read(*args, code):
        result = bline("run", "job.yaml", "--report", "reports/today/r.json", *args, cwd=folder)
        assert result.returncode == code, result.stderr
        assert os.listdir(folder / "reports/today") == ["r.json"]
        report = json.loads((folder / "reports/today/r.json").read_bytes())
        assert report["return_code"] == code
        return result, report

    return run_and_read


def crc64(data):
    """An .xz file keeps the CRC-64 of its one block just before its index."""
    packed = lzma.compress(data, check=lzma.CHECK_CRC64)
    index = len(packed) - 12 - 4 * (int.from_bytes(packed[-8:-4], "little") + 1)
    return packed[index - 8 : index][::-1].hex()


def rows(table):
    return [" ".join(line.split()) for line in table.splitlines()]


def test_the_report_of_a_good_run(run):
    _, report = run("--partitions", 4, "--threads", 2, "--io", "sync", "--simd", "baseline", code=4)
    assert (report["format"], report["job"], report["error"]) == (1, "nightly", None)
    assert report["parameters"] == {"out": "out", "slack": "0"}
    assert [(step["name"], step["return_code"]) for step in report["steps"]] == [("post", 4), ("fees", 0)]
    step = report["steps"][0]
    assert (step["published"], step["threads"], step["io"], step["simd"]) == (True, 2, "sync", "baseline")
    assert 0 < step["seconds"] <= report["seconds"]
    assert step["files"]["master"] == {
        "role": "input",
        "path": "master.dat",
        "temporary": False,
        "records": 2000,
        "bytes": 18000,
        "checksum": crc64(MASTERS),
        "sums": [{"field": "BALANCE", "sum": "20000.00", "invalid": 0}],
    }
    assert step["files"]["fresh"]["checksum"] == crc64(MASTERS.replace(b"000101000", b"000101250", 1))
    assert (step["files"]["bad"]["role"], step["files"]["bad"]["records"]) == ("output", 2)
    assert step["totals"] == {"POSTED": "2.50"}
    assert step["counters"]["applied"] == 2
    assert step["rejects"] == {"count": 2, "codes": [{"code": "XX", "count": 2, "reason": "Unknown kind"}]}
    assert step["warnings"] == {"count": 1, "codes": [{"code": "ODD", "count": 1, "reason": "Looks odd"}]}
    assert step["balances"] and all(balance["holds"] for balance in step["balances"])
    assert [(c["left"], c["right"], c["holds"]) for c in step["checks"]] == [("20002.50", "20002.50", True)]
    assert [(p["number"], p["state"]) for p in step["partitions"]] == [(n, "done") for n in (1, 2, 3, 4)]
    for name, records in [("master", 2000), ("trans", 4), ("fresh", 2000), ("bad", 2)]:
        assert sum(partition["records"][name] for partition in step["partitions"]) == records


def test_the_table_of_a_good_run(run):
    result, _ = run("--partitions", 100, code=4)
    for row in [
        "Step post (update)",
        "Read master 2,000 master.dat",
        "Written fresh 2,000 out/fresh.dat",
        "Rejects XX 2 Unknown kind",
        "Warnings ODD 1 Looks odd",
        "Totals POSTED 2.50",
        "both sides are 20,002.50",
        "Partitions 100 done",
        "Published last",
        "Job nightly ended with return code 4: published, with rejects or warnings",
    ]:
        assert row in rows(result.stdout)
    assert "\r" not in result.stderr and "error" not in result.stderr


def test_many_codes_are_cut_short_in_the_table_only(run, folder):
    kinds = [b"%02d" % code for code in range(30)] + [b"29"] * 5
    (folder / "trans.dat").write_bytes(b"".join(b"0001" + kind + b"100" for kind in kinds))
    result, report = run(code=4)
    assert len(report["steps"][0]["rejects"]["codes"]) == 30
    for row in ["Rejects 29 6 Unknown kind", "(22 more) 22", "in all 35 the limit is 100"]:
        assert row in rows(result.stdout)


def test_a_check_that_fails_shows_both_sides(run):
    result, report = run("--set", "slack=1", code=8)
    (step,) = report["steps"]
    assert [(c["left"], c["right"], c["holds"]) for c in step["checks"]] == [("20003.50", "20002.50", False)]
    assert not step["published"]
    assert report["error"] == step["error"] and step["error"]["place"]["line"] == 20
    assert report["untried_steps"] == ["fees"]
    assert "left 20,003.50, right 20,002.50" in rows(result.stdout)
    assert "Published nothing" in " ".join(rows(result.stdout))
    assert "Step fees was not tried" in result.stdout
    assert step["error"]["message"] in result.stderr


def test_a_date_in_a_header_is_not_shown_as_an_amount(run, folder):
    (folder / "header.cpy").write_text("01 H. 05 SENT-ON PIC 9(8).\n")
    (folder / "trans.dat").write_bytes(b"20270129 " + TRANS)
    (folder / "job.yaml").write_text(
        JOB.replace("trans.cpy", "trans.cpy, header: {layout: header.cpy, date: SENT-ON}")
    )
    result, _ = run("--date", "2027-01-29", code=4)
    assert "both sides are 20270129" in rows(result.stdout)


def test_one_failed_partition(run):
    result, report = run("--partitions", 8, "--simulate-failure", "partition=3", code=12)
    partitions = report["steps"][0]["partitions"]
    assert [p["state"] for p in partitions] == ["done"] * 2 + ["failed"] + ["done"] * 5
    assert [p["number"] for p in partitions if p["error"]] == [3]
    assert partitions[2]["records"]["fresh"] is None
    assert "Partitions 7 done: numbers 1-2, 4-8" in rows(result.stdout)
    assert "1 failed: number 3" in rows(result.stdout)
    assert result.stderr.count("error: ") == 1


def test_only_a_handful_of_partition_errors_is_printed(run, folder):
    (folder / "master.dat").write_bytes(b"".join(b"%04d?????" % account for account in range(2000)))
    result, report = run("--partitions", 20, code=12)
    assert all("BALANCE" in p["error"]["message"] for p in report["steps"][0]["partitions"])
    assert result.stderr.count("error: ") == 5
    assert "15 more failed" in result.stderr


def test_a_later_steps_missing_input_stops_the_job_before_it_starts(run, folder):
    text = JOB.replace("steps:", "  gone: { path: gone.dat, like: master }\nsteps:")
    (folder / "job.yaml").write_text(text.replace("master: fresh", "master: gone"))
    _, report = run(code=16)
    assert "gone.dat" in report["error"]["message"]
    assert (report["steps"], report["untried_steps"]) == ([], ["post", "fees"])
    assert not (folder / "out").exists()


def test_a_step_that_cannot_start(run, folder):
    (folder / "trans.dat").unlink()
    (folder / "trans.dat").mkdir()
    result, report = run(code=16)
    assert "trans.dat" in report["error"]["message"]
    assert report["steps"][0]["partitions"] == []
    assert "did not start" in result.stdout


def test_a_job_that_does_not_load_replaces_the_last_report(run, folder):
    run(code=4)
    (folder / "reports/today/r.json").chmod(0o600)
    (folder / "job.yaml").write_text(JOB.replace("files:", "fils:"))
    result, report = run(code=16)
    assert (report["job"], report["path"], report["steps"]) == (None, "job.yaml", [])
    assert report["error"]["place"] == {"path": "job.yaml", "line": 3, "column": 1}
    assert report["error"]["hint"] == 'Did you mean "files"?'
    assert (result.stdout, result.stderr.count("error: ")) == ("", 1)
    assert (folder / "reports/today/r.json").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("option", ["--io", "--simd", "--simulate-failure", "--threads", "--memory"])
def test_a_bad_option_is_reported_too(run, folder, option):
    _, report = run(option, "nonsense", code=16)
    assert "nonsense" in report["error"]["message"]
    assert not (folder / "out").exists()


def test_a_path_that_is_not_utf8_keeps_the_report(run):
    _, report = run("--set", os.fsdecode(b"out=caf\xe9-\xc3\xa9"), code=4)
    assert report["steps"][0]["files"]["fresh"]["path"] == "caf\ufffd-é/fresh.dat"


@pytest.mark.parametrize(
    "path", ["master.dat", "job.yaml", "trans.cpy", "x/../out/last.dat", "out/bad.dat.csv", "link"]
)
def test_the_report_never_overwrites_a_file_of_the_job(bline, folder, path):
    (folder / "link").symlink_to("trans.dat")
    before = {file: file.read_bytes() for file in folder.iterdir()}
    result = bline("run", "job.yaml", "--report", path, cwd=folder)
    assert result.returncode == 16 and "would overwrite" in result.stderr
    assert {file: file.read_bytes() for file in folder.iterdir()} == before


@pytest.mark.parametrize("path", ["master.dat", "job.yaml"])
def test_nor_when_the_job_does_not_load(bline, folder, path):
    before = (folder / path).read_bytes()
    result = bline("run", "job.yaml", "--set", "typo=1", "--report", path, cwd=folder)
    assert result.returncode == 16
    assert "typo" in result.stderr and "was not written" in result.stderr
    assert (folder / path).read_bytes() == before


@pytest.mark.parametrize("path", ["master.dat/r.json", ".", "new/", ""])
def test_a_report_that_cannot_be_written_stops_the_run(bline, folder, path):
    result = bline("run", "job.yaml", "--report", path, cwd=folder)
    assert result.returncode == 16 and "cannot" in result.stderr
    assert not (folder / "out").exists()


@pytest.mark.parametrize("path", ["-", "/dev/stdout"])
def test_a_report_on_standard_output_has_it_alone(bline, folder, path):
    result = bline("run", "job.yaml", "--report", path, cwd=folder)
    assert json.loads(result.stdout)["return_code"] == 4
    assert "Step post" in result.stderr


def test_a_report_continues_a_log_on_standard_output(folder):
    log = folder / "log"
    log.write_text("yesterday\n")
    with log.open("a") as out:
        subprocess.run(
            [EXECUTABLE, "run", "job.yaml", "--report", "/dev/stdout"], cwd=folder, stdout=out, check=False
        )
    first, rest = log.read_text().split("\n", 1)
    assert (first, json.loads(rest)["job"]) == ("yesterday", "nightly")


def test_a_report_into_a_pipe(bline, folder):
    reader, writer = os.pipe()
    bline(
        "run", "job.yaml", "--partitions", 1, "--report", f"/dev/fd/{writer}", cwd=folder, pass_fds=[writer]
    )
    os.close(writer)
    with open(reader) as pipe:
        assert json.load(pipe)["return_code"] == 4


def test_a_report_lost_after_publishing_is_a_warning(bline, folder):
    (folder / "trans.dat").write_bytes(b"")
    reader, writer = os.pipe()
    os.close(reader)
    result = bline("run", "job.yaml", "--report", f"/dev/fd/{writer}", cwd=folder, pass_fds=[writer])
    os.close(writer)
    assert result.returncode == 4 and "cannot write the report" in result.stderr
    assert (folder / "out/fresh.dat").read_bytes() == MASTERS


def on_a_terminal(folder, columns, terminal_type):
    """Runs the job in hundreds of blocks. Returns the report, and what standard error showed."""
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    command = [EXECUTABLE, "run", "job.yaml", "--block-size", "64", "--report", "r.json"]
    environment = {**os.environ, "TERM": terminal_type}
    shown = b""
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL, stderr=terminal):
        os.close(terminal)
        with contextlib.suppress(OSError):  # EIO, once the other side has closed.
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    return json.loads((folder / "r.json").read_bytes()), shown.decode()


@pytest.mark.parametrize("columns", [80, 20])
def test_the_progress_bar_fits_is_throttled_and_is_wiped(folder, columns):
    report, shown = on_a_terminal(folder, columns, "xterm")
    frames = re.findall(r"\r([^\r\n\x1b]+)\x1b\[K", shown)
    assert re.match(r"post +\d+% \[", frames[0]) and frames[-1].startswith("fees")
    assert all(len(frame) < columns for frame in frames)
    assert len(frames) <= len(report["steps"]) + 10 * report["seconds"]
    assert shown.endswith("\r\x1b[K")


def test_no_progress_bar_on_a_dumb_terminal(folder):
    report, shown = on_a_terminal(folder, 80, "dumb")
    assert report["return_code"] == 4 and "%" not in shown
