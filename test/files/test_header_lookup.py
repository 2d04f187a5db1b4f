"""The exported header's lookup answers as a daemon that has the same rows."""

import itertools
import json
import random
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest
from harness import Daemon, Refused, paramctl, write_table

PROGRAM = r"""
#include "rows.h"
#include <stdio.h>
int main(void)
{
    char kernel[64], precision[64], device[64], arch[64];
    struct paramd_named shape[] = {{"m", 0}, {"n", 0}, {0, 0}};

    while (scanf(" %63[^|]|%63[^|]|%63[^|]|%63[^|]|%lld %lld", kernel, precision, device, arch,
                 &shape[0].value, &shape[1].value) == 6) {
        const struct paramd_row *row = *arch == '-'
            ? paramd_find_row(kernel, precision, device, shape)
            : paramd_find_row_for(kernel, precision, "Acme", "gpu", arch, device, shape);

        printf("%lld %lld %s\n", paramd_row_param(row, shape, "id", -1),
               paramd_row_param(row, shape, "batch", -1), paramd_row_label(row, "mode", "none"));
    }
    return 0;
}
"""
WARNINGS = ["-pedantic", "-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Werror"]
CARD = {"vendor": "Acme", "type": "gpu", "device": "Big(TM) Card 9"}
PLACES: list[dict[str, str]] = [
    {**CARD, "arch": "v2"},
    {"vendor": "Acme", "type": "gpu", "device": "Other Card"},
    {"vendor": "Acme", "arch": "v3"},
    {"vendor": "Acme"},
    {},
]


def random_tables() -> list[dict[str, Any]]:
    draw, ids = random.Random(5), itertools.count()

    def row(*, keyed: bool) -> dict[str, Any]:
        made: dict[str, Any] = {**draw.choice(PLACES), "params": {"id": next(ids)}}
        made["labels"] = {"mode": draw.choice(['a "b"\\', "", "7up"]), "alpha": 0.5}
        if draw.random() < 0.7:
            made["precision"] = draw.choice(["single", "double"])
        if draw.random() < 0.93:
            made["shape"] = {"n": draw.choice([10, 30, 50, 400]), "m": draw.choice([1, 2, 8])}
            made["params"]["batch"] = "n" if keyed else 1
        return made

    keys = {"equal": ["m"], "nearest": ["n"]}
    return [
        {"kernel": "test/near", "rows": [row(keyed=False) for _ in range(40)]},
        {"kernel": "test/keyed", "shape_keys": keys, "rows": [row(keyed=True) for _ in range(40)]},
    ]


@pytest.fixture
def table(tmp_path: Path) -> Path:
    path = tmp_path / "tables/rows.json"
    path.parent.mkdir()
    path.write_text(json.dumps({"format": 1, "tables": random_tables()}))
    paramctl("export", path, "--format", "header", "--output", tmp_path / "rows.h")
    return path


def served(daemon: Daemon, kernel: str, precision: str, device: str, arch: str, *sizes: int) -> str:
    shape = {axis: size for axis, size in zip("mn", sizes, strict=True) if size >= 0}
    identity = {} if arch == "-" else {"vendor": "Acme", "type": "gpu", "arch": arch}
    try:
        answer = daemon.lookup(device, kernel, precision=precision, shape=shape, **identity)
    except Refused as refusal:
        if refusal.code != "no_match":
            raise
        return "-1 -1 none"
    return (
        f"{answer['params']['id']} {answer['params'].get('batch', -1)} {answer['labels']['mode']}"
    )


@pytest.mark.parametrize("compiler", [["cc", "-std=c99"], ["c++", "-std=c++11", "-xc++"]])
def test_it_answers_as_the_daemon(
    table: Path, tmp_path: Path, start: Callable[..., Daemon], compiler: list[str]
) -> None:
    (tmp_path / "main.c").write_text(PROGRAM)
    subprocess.run([*compiler, *WARNINGS, "-O1", "main.c"], cwd=tmp_path, check=True)
    devices = [
        (CARD["device"], "-"),
        ("NVIDIA big_card-9", "-"),
        ("Big Card 90", "-"),
        ("Other Card", "-"),
    ]
    questions = [
        (kernel, precision, *device, m, n)
        for kernel in ["test/near", "test/keyed"]
        for precision in ["single", "double"]
        for device in [*devices, ("Other Card", "V3"), ("New", "v3"), ("New", "v4")]
        for m, n in itertools.product([-1, 1, 4, 8], [-1, 4, 5, 20, 40, 101, 800])
    ]
    lines = "".join("{}|{}|{}|{}|{} {}\n".format(*question) for question in questions)
    answers = subprocess.check_output([tmp_path / "a.out"], input=lines, text=True).splitlines()
    daemon = start(tables=[table.parent])
    assert dict(zip(questions, answers, strict=True)) == {
        each: served(daemon, *each) for each in questions
    }
    assert len(set(answers)) > 50


def test_a_table_file_comes_back_from_its_header(table: Path, tmp_path: Path) -> None:
    def rows(source: Path, into: Path) -> list[dict[str, Any]]:
        paramctl("import", source, "--into", into)
        tables = [
            each
            for path in sorted(into.rglob("*.json"))
            for each in json.loads(path.read_text())["tables"]
        ]
        for each in tables:
            for row in each["rows"]:
                row.pop("about", None)
        return tables

    assert rows(tmp_path / "rows.h", tmp_path / "back") == rows(table, tmp_path / "direct")


def test_what_a_header_cannot_hold_is_refused(tmp_path: Path) -> None:
    row = {"vendor": "NVIDIA", "arch": "SM8.0", "params": {"a": 1}}
    path = tmp_path / "tiers.json"
    path.write_text(
        json.dumps({"format": 1, "tables": [{"kernel": "test/k", "tiers": True, "rows": [row]}]})
    )
    assert "has tiers" in paramctl("export", path, "--format", "header", status=1).stderr
    assert "exported whole" in paramctl("export", path, "--precision", "half", status=2).stderr


def test_a_row_does_not_answer_where_it_lost(tmp_path: Path) -> None:
    gains = {"col N 64 64": 1.5, "col N 1024 1024": 0.5, "col N 64 4096": 1.5, "row N 64 4096": 0.9}
    calls = {f"gemv s {call}": [gain, 1] for call, gain in gains.items()}
    winner = {"params": {"id": 1}, "evidence": {"version": "1.5.3", "calls": calls}}
    rows = [{"device": "Card", **winner}, {"params": {"id": 2}}]
    path = write_table(tmp_path / "rows.json", "test/k", rows)
    paramctl("export", path, "--format", "header", "--output", tmp_path / "rows.h")
    (tmp_path / "main.c").write_text(PROGRAM)
    subprocess.run(["cc", "-std=c99", *WARNINGS, "main.c"], cwd=tmp_path, check=True)
    expected = {"64 64": 1, "200 200": 1, "1024 1024": 2, "300 300": 2, "64 4096": 2, "-1 -1": 1}
    lines = "".join(f"test/k|single|Card|-|{shape}\n" for shape in expected)
    answers = subprocess.check_output([tmp_path / "a.out"], input=lines, text=True).splitlines()
    assert [int(answer.split()[0]) for answer in answers] == list(expected.values())
