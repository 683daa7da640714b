"""A disk that promises no more than POSIX does, driven by the shim's journal.

Syncing a file saves its bytes but not its name. Syncing a folder saves its names. Of the rest, any subset may
survive a power loss: a change of names whole or not at all, and a write sector by sector. A failed sync drops
the file's unsaved writes for good, although reads still show them.

A snapshot is a dict from relative paths to bytes, or to None for a folder.
"""

import functools
import os
import random
from pathlib import Path
from typing import NamedTuple

SECTOR_BYTES = 512
TEARS_MAX = 8


def read_snapshot(folder):
    return {
        str(path.relative_to(folder)): None if path.is_dir() else path.read_bytes()
        for path in folder.rglob("*")
    }


def write_snapshot(folder, snapshot):
    folder.mkdir()
    for path, content in sorted(snapshot.items()):
        if content is None:
            Path(folder, path).mkdir()
        else:
            Path(folder, path).write_bytes(content)


class Write(NamedTuple):
    """Without bytes it only makes the file reach the offset, or with `cuts` end there."""

    offset: int
    data: bytes = b""
    cuts: bool = False

    @property
    def end(self):
        return self.offset + len(self.data)


@functools.lru_cache(maxsize=32)
def contents(writes):
    if len(writes) == 1 and writes[0].offset == 0:
        return writes[0].data
    content = bytearray()
    for write in writes:
        content.extend(bytes(max(0, write.offset - len(content))))
        content[write.offset : None if write.cuts else write.end] = write.data
    return bytes(content)


class Naming(NamedTuple):
    call_name: str
    numbers: dict  # For each path, the node that it now names, or None.


class Node(NamedTuple):
    """The changes to a file are Writes, and those to a folder are Namings."""

    is_folder: bool
    cached: tuple = ()
    saved: tuple = ()
    unsaved: tuple = ()


def keep_all(node):
    return node.cached


def keep_nothing(node):
    return node.saved


def keep_names(node):
    return node.cached if node.is_folder else node.saved


def keep_newest_name(node):
    return node.saved + node.unsaved[-1:] if node.is_folder else node.saved + node.unsaved


def keep_all_but(call_name):
    def keep(node):
        return node.saved + tuple(c for c in node.unsaved if not node.is_folder or c.call_name != call_name)

    keep.__name__ = f"keep_all_but({call_name!r})"
    return keep


def tear(write, rng):
    """Some runs of the write's sectors, in a file that has grown to hold them all."""
    boundaries = range(write.offset - write.offset % SECTOR_BYTES + SECTOR_BYTES, write.end, SECTOR_BYTES)
    cuts = sorted(rng.sample(boundaries, min(len(boundaries), TEARS_MAX)))
    runs = zip([write.offset, *cuts], [*cuts, write.end], strict=True)
    kept = [(start, end) for start, end in runs if rng.random() < 0.5]
    return [Write(write.end), *(Write(a, write.data[a - write.offset : b - write.offset]) for a, b in kept)]


def keep_some(seed):
    def keep(node):
        rng = random.Random(f"{seed} {len(node.cached)} {len(node.saved)}")
        share, kept = rng.uniform(0.2, 0.9), []
        for change in node.unsaved:
            if rng.random() < share:
                is_torn = not node.is_folder and change.data and rng.random() < 0.5
                kept += tear(change, rng) if is_torn else [change]
        return node.saved + tuple(kept)

    keep.__name__ = f"keep_some({seed!r})"
    return keep


class Disk:
    def __init__(self, snapshot):
        self.nodes = [Node(is_folder=True)]
        self.numbers = {".": 0}
        self.open_files = {}
        for path, content in sorted(snapshot.items()):
            self._create(path, is_folder=content is None)
            if content:
                self._change(self.numbers[path], Write(0, content))
        self.nodes = [node._replace(saved=node.cached, unsaved=()) for node in self.nodes]
        # Each state that the disk has been in since, with the call that led to it.
        self.moments = []

    def replay(self, calls):
        for call in calls:
            before = tuple(self.nodes)
            if call.has_worked:
                self._apply(call)
            elif call.name == "sync" and call.effect != "kill":
                self._drop_unsaved(self.open_files[call.fd])
            if tuple(self.nodes) != before:
                self.moments.append(Moment(tuple(self.nodes), call))

    def snapshot(self, keep):
        return Moment(tuple(self.nodes), None).snapshot(keep)

    def _apply(self, call):
        number = self.open_files.get(call.fd)
        match call.name:
            case "open" | "create":
                if call.path not in self.numbers:
                    self._create(call.path, is_folder=False)
                self.open_files[call.fd] = self.numbers[call.path]
            case "mkdir":
                self._create(call.path, is_folder=True)
            case "unlink":
                self._name(call.name, {call.path: None})
            case "link":
                self._name(call.name, {call.target: self.numbers[call.path]})
            case "rename":
                self._name(call.name, {call.target: self.numbers[call.path], call.path: None})
            case "write" | "ring-write" | "truncate" | "allocate":
                self._change(number, Write(call.offset, call.written, cuts=call.name == "truncate"))
            case "sync" if call.effect != "ignore":
                node = self.nodes[number]
                self.nodes[number] = node._replace(saved=node.saved + node.unsaved, unsaved=())

    def _drop_unsaved(self, number):
        node = self.nodes[number]
        if not node.is_folder:
            sizes = tuple(Write(write.end, cuts=write.cuts) for write in node.unsaved)
            self.nodes[number] = node._replace(unsaved=sizes)

    def _create(self, path, is_folder):
        self.nodes.append(Node(is_folder))
        self._name("create", {path: len(self.nodes) - 1})

    def _name(self, call_name, numbers):
        (folder,) = {os.path.dirname(path) or "." for path in numbers}
        self._change(self.numbers[folder], Naming(call_name, numbers))
        self.numbers = {path: n for path, n in (self.numbers | numbers).items() if n is not None}

    def _change(self, number, change):
        node = self.nodes[number]
        self.nodes[number] = node._replace(cached=(*node.cached, change), unsaved=(*node.unsaved, change))


class Moment(NamedTuple):
    nodes: tuple
    call: object

    def snapshot(self, keep, folder=0):
        """What is left if `keep` says which of a node's changes count."""
        numbers = dict(item for naming in keep(self.nodes[folder]) for item in naming.numbers.items())
        snapshot = {}
        for path, number in numbers.items():
            if number is not None and self.nodes[number].is_folder:
                snapshot |= {path: None} | self.snapshot(keep, number)
            elif number is not None:
                snapshot[path] = contents(keep(self.nodes[number]))
        return snapshot
