"""Standard input and output, and named pipes, in jobs."""

import json
import os
import signal
import stat
import subprocess

import pytest
from conftest import EXECUTABLE, TIMEOUT_SECONDS
from night import Night, Transaction, join, post
from packing_model import compress, expand, make_blocks

TODAY = ("--date", "2027-03-01")


@pytest.fixture
def night(bline, tmp_path):
    return Night(tmp_path, accounts=30_000)


def run(night, *args, expect, **streams):
    """Returns standard output, as bytes, and standard error."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": TIMEOUT_SECONDS} | streams
    result = subprocess.run(
        [EXECUTABLE, *night.arguments(args, False)], cwd=night.folder, check=False, **options
    )
    assert result.returncode == expect, result.stderr
    return result.stdout, result.stderr.decode()


def posted(night):
    return join(post(night.masters, night.transactions).masters)


@pytest.mark.parametrize("ending", ["", ".gz", ".zst"])
@pytest.mark.parametrize("paths", [("-", "-"), ("/dev/stdin", "/dev/stdout")])
def test_a_job_is_a_filter(night, ending, paths):
    night.files["trans"]["path"], night.files["new"]["path"] = paths
    output, errors = run(night, *TODAY, expect=0, input=compress(join(night.transactions), ending))
    assert output == posted(night)
    assert "POSTED" in errors
    assert night.hidden() == []


def test_streams_are_set_on_the_command_line_and_may_be_packed(night):
    night.parameters = {"from": "master.dat", "to": "new.dat"}
    night.files["master"] |= {"path": "${from}", "format": "bdw"}
    night.files["new"] |= {"path": "${to}", "format": "fixed", "compression": "gzip"}
    blocks = make_blocks([master.encode() for master in night.masters])
    output, _ = run(night, "--set", "from=-", "--set", "to=-", expect=0, input=blocks)
    assert expand(output, ".gz") == posted(night)
    run(night, "--set", "from=-", "--set", "to=./-", expect=0, input=blocks)
    assert (night / "-").read_bytes() == output


def test_a_failed_job_sends_nothing_and_its_rerun_compares_what_is_piped(night):
    night.files["trans"]["path"] = night.files["new"]["path"] = "-"
    drill = ("--partitions", 4, "--simulate-failure", "partition=2")
    assert run(night, *drill, expect=12, input=join(night.transactions))[0] == b""
    night.change(night.transactions, 29_000, cents=1)
    output, _ = run(night, "--report", "report.json", expect=0, input=join(night.transactions))
    assert output == posted(night)
    (step,) = json.loads((night / "report.json").read_text())["steps"]
    assert [partition["state"] for partition in step["partitions"]] == ["reused", "done", "reused", "done"]


def test_nothing_is_sent_until_the_last_step_balances(night):
    night.files["new"]["path"] = "-"
    night.files["copy"] = {"path": "copy.dat", "like": "master"}
    later = {"name": "later", "update": {"master": "new", "output": "copy"}, "on-master": "CONTINUE"}
    night.steps.append(later | {"checks": ["COUNT(COPY) = 0"]})
    assert run(night, expect=8)[0] == b""
    night.steps[-1] = later
    assert run(night, expect=0)[0] == posted(night) == (night / "copy.dat").read_bytes()
    assert night.hidden() == []


def test_a_step_in_place_is_posted_once_and_its_output_sent_again(bline, tmp_path):
    night = Night(tmp_path, in_place=True)
    night.files["trans"]["path"] = "-"
    night.files["audit"] = {"path": "-", "like": "trans"}
    night.step["update"]["outputs"] = "audit"
    night.step["on-transaction"] = "ADD AMOUNT OF TRANS TO BALANCE POSTED WRITE AUDIT FROM TRANS"
    today = join(night.transactions)
    with open("/dev/full", "wb") as full:
        assert "No space left" in run(night, *TODAY, expect=12, input=today, stdout=full)[1]
    for _ in range(2):
        assert run(night, *TODAY, expect=0, input=today)[0] == today
        assert (night / "master.dat").read_bytes() == posted(night)
    assert "already been posted" in run(night, "--date", "2027-03-02", expect=16, input=today)[1]
    run(night, "--date", "2027-03-02", expect=0, input=Transaction(10, 5).encode())
    output, errors = run(night, *TODAY, expect=16, input=today)
    assert output == b"" and 'cannot send "audit" again' in errors


def test_a_reader_that_leaves_is_no_failure(night):
    night.files["new"]["path"] = "-"
    reader, writer = os.pipe()
    os.close(reader)
    assert "error" not in run(night, expect=0, stdout=writer)[1]
    os.close(writer)
    assert night.hidden() == []


@pytest.mark.parametrize("skipped", [0, 2])
def test_a_redirected_file_is_read_from_where_it_stands(night, skipped):
    night.files["trans"]["path"] = "-"
    with open(night / "trans.dat", "rb", buffering=0) as redirected:
        redirected.read(len(join(night.transactions[:skipped])))
        del night.transactions[:skipped]
        night.assert_published(night.run(expect=0, stdin=redirected))


def test_a_named_pipe_is_awaited_and_leaves_the_permissions_alone(night):
    night.files["trans"]["path"] = "pipe"
    os.mkfifo(night / "pipe", 0o600)
    with night.start() as process:
        (night / "pipe").write_bytes(join(night.transactions))
        assert process.wait(TIMEOUT_SECONDS) == 0
    assert (night / "new.dat").read_bytes() == posted(night)
    assert stat.S_IMODE((night / "new.dat").stat().st_mode) == stat.S_IMODE(
        (night / "master.dat").stat().st_mode
    )


def test_a_run_that_waits_for_a_pipe_can_be_stopped(night):
    night.files["trans"]["path"] = "pipe"
    os.mkfifo(night / "pipe")
    with night.start() as process, open(night / "pipe", "wb", buffering=0) as pipe:
        pipe.write(join(night.transactions[:5]))
        process.send_signal(signal.SIGTERM)
        assert process.wait(TIMEOUT_SECONDS) == 12
        assert "stopped on request" in process.stderr.read()
    assert not (night / "new.dat").exists()


@pytest.mark.parametrize(
    ("names", "step", "args", "complaint"),
    [
        (["master", "trans"], {}, (), "can be read only once"),
        (["new", "bad"], {}, (), "cannot both go to standard output"),
        (["bad"], {}, (), "reasons are written beside them"),
        (["new"], {}, ("--report", "-"), "cannot both go to standard output"),
        (["master"], {"once-per": "day"}, TODAY, "has no stamp"),
        (["new"], {"once-per": "day"}, TODAY, "has no stamp"),
        (
            ["master"],
            {"update": {"master": "master", "transactions": "trans", "output": "master"}},
            (),
            "cannot be written",
        ),
    ],
)
def test_what_a_stream_cannot_be(bline, tmp_path, names, step, args, complaint):
    night = Night(tmp_path)
    night.step |= step
    for name in names:
        night.files[name]["path"] = "-"
    output, errors = run(night, *args, expect=16, input=b"")
    assert output == b"" and complaint in errors


def test_a_redirection_never_costs_a_file_of_the_job(bline, tmp_path):
    night = Night(tmp_path, in_place=True)
    before = night.snapshot()
    night.files["master"]["path"] = "-"
    with open(night / "master.dat", "rb") as master:
        assert "would overwrite" in run(night, *TODAY, expect=16, stdin=master)[1]
    night.files["master"]["path"], night.files["new"]["path"] = "master.dat", "-"
    with open(night / "trans.dat", "ab") as transactions:
        assert 'redirected to input "trans"' in run(night, expect=16, stdout=transactions)[1]
    assert night.snapshot() == before


def test_a_terminal_is_not_waited_for(night):
    night.files["trans"]["path"] = "-"
    keyboard, terminal = os.openpty()
    assert "is a terminal" in run(night, expect=16, stdin=terminal)[1]
    os.close(keyboard)
    os.close(terminal)
