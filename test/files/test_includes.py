"""Includes point one way, and each file is in a folder that says what it is for.

A module is a header and the source file of the same name.
"""

import graphlib
import os
import re
from collections import defaultdict

import pytest
from harness import ROOT

# What each top folder may include, beside itself.
MAY_INCLUDE = {
    "tables": set(),
    "proto": {"tables"},
    "daemon": {"proto", "tables"},
    "fleet": {"proto", "tables"},
    "kernels": {"proto", "tables"},
    "client": {"proto", "tables"},
}

# It is the whole library's, and has the error codes that each of its modules returns.
PUBLIC_HEADER = "client/lib/paramd.h"


@pytest.fixture(scope="module")
def includes():
    """Pairs of paths from the root. Generated headers and the examples' are left out."""
    pairs = [
        (path.relative_to(ROOT), (ROOT / name).relative_to(ROOT))
        for top in MAY_INCLUDE
        for path in (ROOT / top).rglob("*.[ch]")
        for name in re.findall(r'^#\s*include "(.*)"', path.read_text(), re.M)
        if (ROOT / name).is_file()
    ]
    assert {source.parts[0] for source, _ in pairs} == set(MAY_INCLUDE)
    return pairs


def cycle_among(edges):
    graph = defaultdict(set)
    for source, target in edges:
        if source != target:
            graph[target].add(source)
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        return " includes ".join(map(str, error.args[1]))
    return None


def test_no_module_includes_itself_through_others(includes):
    inner = [(a, b) for a, b in includes if str(b) != PUBLIC_HEADER]
    assert cycle_among((a.with_suffix(""), b.with_suffix("")) for a, b in inner) is None


def test_top_folders_include_only_those_below_them(includes):
    allowed = {top: below | {top} for top, below in MAY_INCLUDE.items()}
    assert [(a, b) for a, b in includes if b.parts[0] not in allowed[a.parts[0]]] == []


def test_neighbouring_folders_do_not_include_each_other(includes):
    """This holds at every depth. A folder counts with all that is below it."""
    edges = []
    for pair in includes:
        depth = len(os.path.commonprefix([path.parts for path in pair])) + 1
        if all(len(path.parts) > depth for path in pair):
            edges.append(["/".join(path.parts[:depth]) for path in pair])
    assert cycle_among(edges) is None


@pytest.mark.parametrize("top", ["tables", "kernels"])
def test_a_folder_and_its_subfolders_do_not_include_each_other(includes, top):
    """paramd and paramctl are left out: each keeps its main beside what its subfolders share."""
    assert cycle_among((a.parent, b.parent) for a, b in includes if a.parts[0] == top) is None


@pytest.mark.parametrize(
    ("top", "allowed"), [("tables", []), ("test", ["conftest.py", "rules.mk"])]
)
def test_there_are_no_loose_files(top, allowed):
    assert sorted(path.name for path in (ROOT / top).glob("[!.]*") if path.is_file()) == allowed


def test_no_test_is_imported():
    """What tests share belongs in test/support."""
    pattern = re.compile(r"^\s*(from|import) (test_|conftest)", re.M)
    assert [path for path in ROOT.glob("test/**/*.py") if pattern.search(path.read_text())] == []
