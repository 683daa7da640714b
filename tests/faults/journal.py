"""What shim.c is told, and what it reports."""

from collections import Counter
from typing import NamedTuple


class Fault(NamedTuple):
    """The effect is EIO, ENOSPC, EINTR, EPERM, short, kill, ignore (a sync) or full (ENOSPC from then on)."""

    call: str
    number: int
    effect: str


class Call(NamedTuple):
    name: str
    number: int  # Among those of its name, from 1.
    path: str
    target: str
    fd: int
    offset: int
    has_worked: bool
    effect: str
    written: bytes

    def fault(self, effect):
        return Fault(self.name, self.number, effect)

    def __str__(self):
        return f"{self.name} {self.number} of {self.path}"


def shim_environment(shim, folder, journal, fault):
    return {
        "LD_PRELOAD": str(shim),
        "SHIM_FOLDER": str(folder),
        "SHIM_JOURNAL": str(journal),
        "SHIM_FAULT": " ".join(map(str, fault or ())),
    }


def read_journal(journal):
    calls, counts = [], Counter()
    with journal.open("rb") as lines:
        for line in lines:
            name, path, target, fd, offset, has_worked, effect, size = line.decode().split("\t")
            counts[name] += 1
            outcome = has_worked == "1", effect, lines.read(int(size))
            calls.append(Call(name, counts[name], path, target, int(fd), int(offset), *outcome))
    return calls
