"""A row that has failed is withheld until it passes, whatever else changes."""

from pathlib import Path
from typing import Any

from described import axis, describe, launch

SOURCE = """
#define right 1
#define spare 1
#define broken %d
__kernel void k(__global const float *in, __global float *out)
{
    out[get_global_id(0)] = WAY * in[get_global_id(0)];
}
"""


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


WRONG_AT_ONE_SIZE = """
__kernel void k(__global const float *in, __global float *out)
{
    out[get_global_id(0)] = WAY && get_global_size(0) == BAD_SIZE ? 0 : in[get_global_id(0)];
}
"""


def test_through_a_change_of_the_default_shape(start: Any, tmp_path: Path) -> None:
    def edit(default: int, bad_size: int) -> None:
        run = {
            "buffers": {name: {"direction": name, "size": "n"} for name in ("in", "out")},
            "launch": launch("k", "in", "out"),
            "reference": {"params": {"WAY": 0}},
        }
        source = WRONG_AT_ONE_SIZE.replace("BAD_SIZE", str(bad_size))
        describe(tmp_path / "kernels", source, run, shape={"n": default}, space=[axis("WAY", 0, 1)])

    def served_after(*options: str, status: int) -> Any:
        node.call("reload", probe=False)
        node.ctl("verify", 0, "test/own", *options, status=status)
        return node.lookup(0, "test/own")["params"]["WAY"]

    edit(default=1000, bad_size=1000)
    node = start(devices=True, kernels=[tmp_path / "kernels"], tables=[tmp_path / "daemon0/site"])
    rows = [{"type": "cpu", "params": {"WAY": 1}}, {"params": {"WAY": 0}}]
    node.serve("own.json", "test/own", rows)
    assert served_after(status=1) == 0
    edit(default=1400, bad_size=1000)
    assert served_after("--params", "WAY=1", status=0) == 0
    assert [check["shape"] for check in node.call("withheld", device="0")["checks"]] == [
        {"n": 1000}
    ]
    edit(default=1400, bad_size=0)
    assert served_after(status=0) == 1
