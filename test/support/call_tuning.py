"""Searches for calls in tiny spaces, where fakes/pace.c decides which variant is fast."""

import json

import pytest
from harness import ROOT
from teams import fake_gpu

SMALL, LARGE = "axpy s 3001", "axpy s 90001"
SLOW = {"ms": 15}


def narrow(folder, name, **values):
    """Leaves the search only these values."""
    description = json.loads((ROOT / f"kernels/builtin/{name}.json").read_text())
    for axis in description["space"]:
        axis["values"] = values.get(axis["name"], axis["values"][:1])
    description["run"].pop("search", None)
    folder.mkdir(exist_ok=True)
    (folder / f"{name}.json").write_text(json.dumps(description))
    if source := description.get("source"):
        (folder / source).symlink_to(ROOT / "kernels/builtin" / source)


@pytest.fixture
def paced(start, tmp_path):
    def start_one(rules, groups=(2, 4)):
        narrow(tmp_path / "kernels", "xaxpy", WGS=list(groups))
        env = fake_gpu(rules)
        site = tmp_path / "daemon0/site"
        return start(devices=True, kernels=[tmp_path / "kernels"], tables=[site], env=env)

    return start_one


def tune(node, *calls, budget=600):
    """The spaces are so small that the search ends long before the budget."""
    return node.call("tune_calls", device="0", calls=[[call, 1] for call in calls], budget=budget)


def rows_for(node, call):
    return node.call("choose", device="0", call=call)["rows"]


def group_for(node, call):
    return rows_for(node, call).get("clblast/Xaxpy", {}).get("WGS")
