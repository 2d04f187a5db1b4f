"""Holds the resolver against a naive model of the documented rules, on random tables."""
import json
import random

import pytest
from harness import Refused, write_table

CHOICES = {"precision": ["single", "double"], "vendor": ["NVIDIA", "Acme"], "type": ["gpu", "cpu"],
           "arch": ["SM7.0", "SM8.0"], "device": ["Alpha", "Beta"]}
MATCHES = ["device", "arch", "device", "vendor", "default"]
CLOSENESS = {"device": 0, "arch": 1, "vendor": 2, "default": 3}


def rung(row):
    if "device" in row:
        return 0 if "arch" in row else 2
    return 1 if "arch" in row else 3 if "vendor" in row else 4


def shape_order(row, shape, by_nearness):
    """Lower is better; None if the row does not answer."""
    own = row.get("shape")
    if not own:
        return (2, 0)
    if not shape:
        return (1, -own["m"] * own["n"])
    if not by_nearness and any(shape[axis] > 2 * own[axis] or own[axis] > 2 * shape[axis] for axis in own):
        return None
    return (0, sum((shape[axis] - own[axis]) ** 2 for axis in own))


def file_order(table, query):
    """The rows of one file that apply, best first."""
    rows = table["rows"]
    selectors = [[row.get(field) for field in CHOICES] for row in rows]
    ranked = []
    for place, row in enumerate(rows):
        order = shape_order(row, query.get("shape"), "shape_keys" in table)
        if order and all(row.get(field, query[field]) == query[field] for field in CHOICES):
            unstated = sum(field not in row for field in ["vendor", "type", "precision"])
            ranked.append(((rung(row), unstated, selectors.index(selectors[place]), order, place), row))
    return [row for _, row in sorted(ranked, key=lambda pair: pair[0])]


def model(layers, query):
    """Takes the best head among the files' lists until one is not withheld."""
    visible = {name: (level, table) for level, layer in enumerate(layers) for name, table in layer.items()}
    queues = {(-level, name): file_order(table, query) for name, (level, table) in visible.items()}
    withheld = 0
    while heads := [(CLOSENESS[MATCHES[rung(rows[0])]], rank) for rank, rows in queues.items() if rows]:
        row = queues[min(heads)[1]].pop(0)
        if row["params"]["GROUP"] % 3 and row["params"]["GROUP"] <= query["limits"]["work_group"]:
            return row["params"], MATCHES[rung(row)], withheld
        withheld += 1
    return None


def random_table(dice, serials):
    rows = []
    for _ in range(dice.randint(0, 14)):
        row = {field: dice.choice(values) for field, values in CHOICES.items() if dice.random() < 0.35}
        if dice.random() < 0.4:
            row["shape"] = {"m": dice.randint(1, 12), "n": dice.randint(1, 12)}
        rows.append({**row, "params": {"GROUP": dice.randint(1, 10), "ID": next(serials)}})
    return {"rows": rows, **({"shape_keys": {"nearest": ["m", "n"]}} if dice.random() < 0.5 else {})}


def random_query(dice):
    query = {field: dice.choice(values) for field, values in CHOICES.items()}
    if dice.random() < 0.7:
        query["shape"] = {"m": dice.randint(0, 14), "n": dice.randint(0, 14)}
    return {**query, "limits": {"work_group": dice.randint(4, 10)}}


@pytest.mark.parametrize("random_seed", [1, 2, 3])
def test_resolver_agrees_with_the_model(start, tmp_path, random_seed):
    dice, serials = random.Random(random_seed), iter(range(10**9))
    folders = [tmp_path / name for name in ["low", "middle", "high"]]
    (tmp_path / "kernels").mkdir()
    (tmp_path / "kernels/k.json").write_text(json.dumps({
        "format": 1, "kernel": "test/k", "shape": {"m": 1, "n": 1}, "space": [{"name": "GROUP", "values": [1]}],
        "constraints": ["GROUP % 3"], "work_group": "GROUP"}))
    client = start(tables=folders, kernels=[tmp_path / "kernels"]).connect()
    outcomes = set()

    for _ in range(60):
        layers = [{name: random_table(dice, serials) for name in dice.sample("abcd", dice.randint(0, 2))}
                  for _ in folders]
        for folder, layer in zip(folders, layers):
            for old in folder.glob("*.json"):
                old.unlink()
            for name, table in layer.items():
                write_table(folder / f"{name}.json", "test/k", **table)
        client.call("reload", probe=False)
        for query in (random_query(dice) for _ in range(60)):
            try:
                answer = client.call("lookup", kernel="test/k", **query)
                found = answer["params"], answer["match"], len(answer.get("skipped", []))
            except Refused as refused:
                assert refused.code == "no_match"
                found = None
            assert found == model(layers, query), (query, layers)
            outcomes.add(found and found[1])
    assert outcomes == {None, *CLOSENESS}
