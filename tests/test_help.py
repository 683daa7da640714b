"""Finding one's way around the command line."""

import re

import pytest

COMMANDS = ["run", "check", "gen", "layout", "view"]


def test_overview_lists_the_commands(bline):
    asked, bare = bline("--help"), bline()
    assert (asked.returncode, bare.returncode) == (0, 16)
    assert asked.stdout == bare.stderr == bline("help").stdout
    assert all(f"\n  {command} " in asked.stdout for command in COMMANDS)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_an_example(bline, command):
    result = bline(command, "--help")
    assert result.returncode == 0
    assert f"Example:\n  bline {command} " in result.stdout
    assert bline("help", command).stdout == result.stdout


def test_version(bline):
    assert re.fullmatch(r"bline \d+\.\d+\.\d+\n", bline("--version").stdout)


@pytest.mark.parametrize(
    ("arguments", "nearest"),
    [
        (["veiw"], "view"),
        (["help", "layot"], "layout"),
        (["--verison"], "--version"),
        (["view", "--layuot", "x"], "--layout"),
    ],
)
def test_misspellings_get_the_nearest_name(bline, arguments, nearest):
    result = bline(*arguments)
    assert (result.returncode, result.stdout) == (16, "")
    assert f'Did you mean "{nearest}"?' in result.stderr
