"""A row that has failed is withheld until it passes, whatever else changes."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

import pytest
from described import axis, describe, launch
from test_withheld import BEST, NEXT, node_with  # noqa: F401

SOURCE = """
#define right 1
#define spare 1
#define broken %d
__kernel void k(__global const float *in, __global float *out)
{
    out[get_global_id(0)] = WAY * in[get_global_id(0)];
}
"""


@pytest.mark.parametrize("change", ["DRIVER", "LIBRARY"])
def test_through_new_drivers_and_libraries(node_with: Any, change: str) -> None:  # noqa: F811
    node = node_with(NEXT)

    def served_with(**variables: str) -> Any:
        node.env.update(variables)
        return node.restart().lookup(0, "xdot")["params"]

    assert served_with(**{change: "2"}) == NEXT
    assert served_with(FIXED="yes") == NEXT
    node.call("verify", device=0, kernel="xdot", params=BEST)
    assert node.lookup(0, "xdot")["params"] == NEXT, "it failed at another shape"
    node.ctl("verify", 0, "xdot")
    assert served_with(**{change: "3"}) == BEST
    del node.env[change]
    assert served_with() == NEXT, "this is what it failed with"


def test_through_edits_of_its_description(start: Any, tmp_path: Path) -> None:
    def edit(*ways: str, broken: int = 2, size: str = "n", more: Any = (), **fields: Any) -> None:
        run = {
            "buffers": {name: {"direction": name, "size": size} for name in ("in", "out")},
            "launch": launch("k", "in", "out", threads=size),
            "reference": {"params": {"WAY": "right"}},
        }
        space = [axis("WAY", *ways), *more]
        describe(tmp_path / "kernels", SOURCE % broken, run, shape={size: 8}, space=space, **fields)

    def served() -> Any:
        node.call("reload", probe=False)
        return node.lookup(0, "test/own")["labels"]["WAY"]

    edit("right", "broken")
    node = start(devices=True, kernels=[tmp_path / "kernels"], tables=[tmp_path / "daemon0/site"])
    rows = [{"type": "cpu", "labels": {"WAY": "broken"}}, {"labels": {"WAY": "right"}}]
    node.serve("own.json", "test/own", [{**row, "params": {}} for row in rows])
    node.ctl("verify", 0, "test/own", "--shape", "n=4", status=1)
    edit("spare", "right", "broken", broken=3)
    assert served() == "right"
    edit("right", "broken", more=[axis("NEW", 0, 1)], absent={"NEW": 0})
    assert served() == "right"
    edit("right", "broken", broken=1, size="m")
    assert served() == "right"
    node.ctl("verify", 0, "test/own")
    assert served() == "broken", "it has passed, though not at a shape that no longer exists"


def test_through_a_flood_of_other_verdicts(node_with: Any) -> None:  # noqa: F811
    node = node_with(NEXT)
    node.stop()
    with closing(sqlite3.connect(node.state / "state.db")) as database, database:
        database.executemany(
            "INSERT INTO verdicts SELECT device, driver, kernel, precision, ?, runner, backend,"
            " version, asked_shape, verdict, detail, time + 1 FROM verdicts WHERE rowid = 1",
            [(f'{{"WGS1":{1000 + i},"WGS2":1}}',) for i in range(9999)],
        )
    node.start().call("verify", device=0, kernel="xdot")
    assert node.lookup(0, "xdot")["params"] == NEXT
