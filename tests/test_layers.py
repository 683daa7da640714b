"""Includes point one way. Linking static libraries would not notice a header used against the order."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
# Each may include from itself and from those before it.
LAYERS = [
    "engine/base",
    "engine/record",
    "engine/io",
    "engine/rules",
    "engine/steps",
    "partition",
    "merge",
    "job",
    "datagen",
    "cli",
]
# The first layer that may use each of these libraries.
LIBRARIES = {"omp.h": "partition", "yaml.h": "job", "jansson.h": "partition", "sqlite3.h": "job"}
INCLUDE = re.compile(r'^\s*#\s*include\s*(["<])([^">]+)', re.MULTILINE)


def is_allowed(quote, header, layers):
    if quote == "<":
        return header not in LIBRARIES or LIBRARIES[header] in layers
    return ".." not in header and any(header.startswith(f"{layer}/") for layer in layers)


@pytest.mark.parametrize("layer", LAYERS)
def test_includes_point_one_way(layer):
    layers = LAYERS[: LAYERS.index(layer) + 1]
    sources = sorted((ROOT / layer).rglob("*.[ch]"))
    assert sources
    wrong = [
        f"{source.relative_to(ROOT)} includes {header}"
        for source in sources
        for quote, header in INCLUDE.findall(source.read_text(encoding="utf-8"))
        if not is_allowed(quote, header, layers)
    ]
    assert wrong == []
