"""Rows with parameters that are not integers."""

import json

import pytest
from harness import paramctl, write_table

LABELS = {"MODE": 'a "b", c', "SCALE": 0.25, "SPLIT": True, "LIMIT": None}
ROWS = [
    {"device": "Tonga", "params": {"WGS": 64}, "labels": LABELS},
    {"device": "Tahiti", "params": {"WGS": 32}, "labels": {}},
    {"params": {"WGS": 16}, "labels": {"MODE": "plain"}},
]


def test_labels_are_served_beside_the_integers(daemon):
    daemon.serve("a.json", "mine/k", ROWS)
    answer = daemon.lookup("Tonga", "mine/k")
    assert (answer["params"], answer["labels"]) == ({"WGS": 64}, LABELS)
    assert daemon.lookup("Tahiti", "mine/k")["labels"] == {}
    assert "labels" not in daemon.lookup("Tonga", "xdot")
    assert "WGS=16 MODE=plain" in daemon.ctl("lookup", "Fiji", "mine/k").stdout
    done = daemon.ctl("lookup", "Fiji", "mine/k", "--format", "env")
    assert done.stdout == "WGS=16\n" and "labels" in done.stderr


def test_a_pin_keeps_the_labels_of_the_row_that_it_outranks(daemon):
    daemon.serve("a.json", "mine/k", ROWS)
    daemon.ctl("pin", "Tonga", "mine/k", "WGS=8")
    answer = daemon.lookup("Tonga", "mine/k")
    assert (answer["params"], answer["labels"]) == ({"WGS": 8}, LABELS)


def test_a_pin_takes_no_label_that_is_banned(daemon):
    daemon.serve("k.json", "mine/k", ROWS)
    daemon.call("pin", device="Tonga", kernel="mine/k", params={"WGS": 8})
    daemon.call("ban", device="Tonga", kernel="mine/k", params={}, labels={"MODE": LABELS["MODE"]})
    answer = daemon.lookup("Tonga", "mine/k")
    assert (answer["params"], answer["labels"]) == ({"WGS": 8}, {"MODE": "plain"})


@pytest.mark.parametrize("form", ["table", "csv", "header"])
def test_labels_survive_export_and_import(start, tmp_path, form):
    first, second = start(), start()
    first.serve("a.json", "mine/k", ROWS)
    first.ctl("export", "Tonga", "mine/k", "--format", form, "--output", tmp_path / "out")
    second.ctl("import", tmp_path / "out", "--into", second.site)
    assert second.lookup("Tonga", "mine/k")["labels"] == LABELS


def test_rows_that_differ_in_labels_conflict(tmp_path):
    for name in "ab":
        write_table(tmp_path / f"{name}.json", "mine/k", [{**ROWS[0], "labels": {"MODE": name}}])
    done = paramctl("merge", tmp_path)
    assert "MODE=a" in done.stderr and "MODE=b" in done.stderr
    assert len(json.loads(done.stdout)["tables"][0]["rows"]) == 1


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ({"A": 1}, 'belongs in "params"'),
        ({"WGS": "x"}, 'in "params" too'),
        ({"A": []}, "A: a value must be"),
        ({"A B": "x"}, "A B"),
    ],
)
def test_a_bad_label_is_named(tmp_path, labels, cause):
    path = write_table(tmp_path / "a.json", "mine/k", [{**ROWS[0], "labels": labels}])
    error = paramctl("check", path, status=1).stderr
    assert "row 1: labels" in error and cause in error
