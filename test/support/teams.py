"""What the tests of searches on many devices share."""

import json
import sqlite3
from collections import namedtuple
from contextlib import closing

from described import describe
from harness import BUILD

Launch = namedtuple("Launch", "node task pid threads")

SOURCE = """
__kernel void copy(int n, __global const float *in, __global float *out)
{
    for (int i = get_global_id(0); i < n; i += get_global_size(0))
        out[i] = in[i];
}
"""


def describe_copy(folder, variants):
    """A variant is known by its number of threads. They all share one build."""
    run = {
        "buffers": {
            "in": {"direction": "in", "size": "n"},
            "out": {"direction": "out", "size": "n"},
        },
        "defines": {},
        "launch": {
            "entry": "copy",
            "arguments": ["n", "in", "out"],
            "grid": ["threads"],
            "block": [1],
        },
        "reference": {"params": {"threads": variants}},
    }
    space = [{"name": "threads", "range": f"1:{variants}:1"}]
    return describe(folder, SOURCE, run, shape={"n": 64}, space=space)


def fake_gpu(rules=(), **variables):
    """The environment for test/support/fakes/gpu.c and pace.c."""
    return {
        "LD_PRELOAD": f"{BUILD}/test/support/fakes/libgpu.so:{BUILD}/test/support/fakes/libpace.so",
        "ASAN_OPTIONS": "verify_asan_link_order=0",
        "FAKE_PACE": json.dumps(list(rules)),
        **{name: str(value) for name, value in variables.items()},
    }


def read_launches(path):
    lines = path.read_text().split("\n")[:-1] if path.exists() else []
    return [Launch(node, *map(int, rest)) for node, *rest in map(str.split, lines)]


def stored_trials(output):
    """Those of the unfinished search for this output."""
    for path in output.parent.glob(f".{output.name}.search/*/state.db"):
        with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as database:
            return [json.loads(text) for (text,) in database.execute("SELECT trial FROM trials")]
    return []


def rows_in(output):
    return [row for table in json.loads(output.read_text())["tables"] for row in table["rows"]]
