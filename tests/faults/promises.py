"""What may be in the data folder, at any moment and in the end."""

from dataclasses import dataclass

from .scenarios import REASONS, REJECTS


class BrokenPromise(AssertionError):
    pass


def require(condition, message):
    if not condition:
        raise BrokenPromise(message)


@dataclass
class Promises:
    published: list
    before: dict  # A snapshot.
    versions: list  # The published files that exist before the run, and after each step.

    def _published_in(self, snapshot):
        return {path: snapshot[path] for path in self.published if path in snapshot}

    def _kept_rejects(self, snapshot):
        """The names under which the earlier rejects are kept with their reasons."""
        return [
            path
            for path in snapshot
            if path.startswith(f"{REJECTS}.run-")
            and snapshot[path] == self.before.get(REJECTS)
            and snapshot.get(f"{path}.csv") == self.before[REASONS]
        ]

    def is_mixed(self, snapshot):
        return self._published_in(snapshot) not in self.versions

    def require_whole_files(self, snapshot):
        for path in self.published:
            is_whole = any(snapshot.get(path) == version.get(path) for version in self.versions)
            require(is_whole, f"{path} is neither wholly old nor wholly new")
        for path in self.before.keys() - self.published:
            require(snapshot.get(path) == self.before[path], f"the input {path} has changed")
        if REJECTS in self.before and any(snapshot[path] != self.before[path] for path in (REJECTS, REASONS)):
            require(self._kept_rejects(snapshot), "the earlier rejects are lost")

    def require_one_set(self, snapshot):
        self.require_whole_files(snapshot)
        require(
            not self.is_mixed(snapshot), f"old and new files are mixed: only {self._new(snapshot)} are new"
        )

    def require_new(self, snapshot, when):
        new = self._new(snapshot)
        require(new == self.published, f"the run succeeded, but {when} only {new} are new")
        self.require_whole_files(snapshot)

    def require_tidy(self, snapshot):
        kept = [name for path in self._kept_rejects(snapshot)[:1] for name in (path, f"{path}.csv")]
        files = {path for path, content in snapshot.items() if content is not None}
        strays = files - {*self.before, *self.published, *kept}
        require(not strays, f"work files are left: {sorted(strays)}")

    def _new(self, snapshot):
        return [path for path in self.published if snapshot.get(path) == self.versions[-1][path]]
