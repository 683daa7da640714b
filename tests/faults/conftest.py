import functools
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from .campaign import SEED, describe
from .cases import prepare
from .scenarios import SCENARIOS


@pytest.fixture(scope="session")
def shim(tmp_path_factory):
    library = tmp_path_factory.mktemp("shim") / "shim.so"
    flags = ["-std=c17", "-D_GNU_SOURCE", "-U_FORTIFY_SOURCE", "-O1", "-Wall", "-shared", "-fPIC", "-pthread"]
    subprocess.run(["cc", *flags, "-o", library, Path(__file__).with_name("shim.c"), "-ldl"], check=True)
    return library


@pytest.fixture(scope="session")
def case_of(bline, shim, tmp_path_factory):
    """Gives the Case for a scenario's name and a back end."""

    @functools.cache
    def prepared(name, io):
        return prepare(SCENARIOS[name], io, shim, tmp_path_factory.mktemp(f"{name}-{io}").resolve())

    @functools.cache
    def allows_uring():
        with prepared("first-run", "uring").trial("to see whether io_uring is allowed") as trial:
            return "forbids io_uring" not in trial.run().stderr

    def case(name, io="sync"):
        if io == "uring" and not allows_uring():
            pytest.skip("this system forbids io_uring")
        return prepared(name, io)

    return case


@pytest.fixture(scope="module")
def totals(request):
    counts = Counter()
    yield counts
    print(f"\n{request.path.name} in all, with seed {SEED}: {describe(counts)}")


@pytest.fixture
def report(request, totals):
    """Prints a test's counts, and adds them to its campaign's."""

    def add(counts):
        totals.update(counts)
        print(f"\n{request.node.name}: {describe(counts)}", end=" ")

    return add
