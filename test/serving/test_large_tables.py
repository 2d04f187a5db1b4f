"""Many shapes, many withheld rows, and outsize fields."""

import json
import random
import resource

import pytest
from harness import BUILD, paramctl, write_table


def test_a_good_row_after_many_withheld_ones(daemon):
    rows = [{"shape": {"n": n}, "params": {"X": n}, "needs_library": "9"} for n in range(1000)]
    rows += [{"shape": {"n": n}, "params": {"X": n}} for n in [3000, 2000, 4000]]
    daemon.serve("k.json", "test/k", rows, shape_keys={"nearest": ["n"]})
    answer = daemon.lookup("Card", "k", shape={"n": 0})
    assert answer["params"] == {"X": 2000}
    assert [row["params"]["X"] for row in answer["skipped"]] == list(range(32))
    answers = daemon.call("served", device="Card", kernel="k")["answers"]
    assert [answer["params"]["X"] for answer in answers] == [2000, 3000, 4000]


def nearest(rows, shape, keys):
    def distance(row):
        return sum((row["shape"][axis] - size) ** 2 for axis, size in shape.items())

    def answers(row):
        own = row["shape"]
        if keys is None:
            return all(own[a] <= 2 * size and size <= 2 * own[a] for a, size in shape.items())
        return all(own[axis] == shape.get(axis, own[axis]) for axis in keys["equal"])

    served = [row for row in rows if answers(row) and "needs_library" not in row]
    return min(served, key=distance)["params"] if served else {"X": -1}


@pytest.mark.parametrize("equal", [None, "", "m", "n"])
def test_the_nearest_of_many_shapes(daemon, equal):
    dice = random.Random(1)
    rows = [
        {"shape": {"m": dice.randint(0, 9), "n": dice.randint(0, 60)}, "params": {"X": number}}
        | ({"needs_library": "9"} if dice.random() < 0.3 else {})
        for number in range(200)
    ]
    keys, fields = None, {}
    if equal is not None:
        keys = {"equal": list(equal), "nearest": [axis for axis in "mn" if axis != equal]}
        fields = {"shape_keys": keys}
    daemon.serve("k.json", "test/k", [{"params": {"X": -1}}, *rows], **fields)
    with daemon.connect() as client:
        for _ in range(300):
            sizes = {"m": dice.randint(0, 25), "n": dice.randint(0, 150)}
            shape = {axis: sizes[axis] for axis in dice.choice(["m", "n", "mn", "mn"])}
            answer = client.call("lookup", device="Card", kernel="k", shape=shape)
            assert answer["params"] == nearest(rows, shape, keys), shape


def test_served_lists_each_of_many_shapes(daemon):
    rows = [{"shape": {"m": 1, "n": n}, "params": {"X": n}} for n in range(19000)]
    daemon.serve("k.json", "test/k", rows, shape_keys={"nearest": ["m", "n"]})
    answers = daemon.call("served", device="Card", kernel="k")["answers"]
    assert [answer["params"]["X"] for answer in answers] == list(range(19000))


def test_a_deep_or_large_about_does_not_break_a_reply(daemon):
    deep = json.loads('{"in":' * 40 + "7" + "}" * 40)
    rows = [
        {"params": {"X": 1}, "about": {"log": "x" * 100000}, "needs_library": "9"},
        {"params": {"X": 2}, "about": deep},
    ]
    daemon.serve("k.json", "test/k", rows)
    [answer] = daemon.ctl_json("lookup", "Card", "k", "--explain")
    large, chosen = answer["considered"]
    assert "about" not in large
    assert json.dumps(chosen["about"]).count("in") == 40


def test_running_out_of_memory_is_not_a_syntax_error(tmp_path):
    if b"__asan_init" in (BUILD / "paramctl").read_bytes():
        pytest.skip("AddressSanitizer cannot start with a limit on its address space")
    path = write_table(tmp_path / "k.json", "test/k", [{"params": {"X": 1}}] * 300000)

    def limit_memory():
        resource.setrlimit(resource.RLIMIT_AS, (64 << 20, 64 << 20))

    assert "out of memory" in paramctl("check", path, status=1, preexec_fn=limit_memory).stderr
