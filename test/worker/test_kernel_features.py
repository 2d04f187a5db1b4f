"""Local memory, labels, includes, and parameters that change the work."""

import json
import os
import subprocess

import numpy as np
import pytest
from described import axis, describe, launch, refusal, tune, verify
from harness import BUILD, ROOT, paramctl

IN_OUT = {"in": {"direction": "in", "size": "n"}, "out": {"direction": "out", "size": "n"}}

REDUCE = """
__kernel void reduce(__global const float *in, __global float *out, __local float *partial)
{
    const int own = get_local_id(0);

    partial[own] = 0;
    for (int at = own; at < 256; at += GROUP)
        partial[own] += in[get_group_id(0) * 256 + at];
    for (int width = GROUP / 2; width > 0; width /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (own < width)
            partial[own] += partial[own + width];
    }
    if (own == 0)
        out[get_group_id(0)] = partial[0];
}

__kernel void plain(__global const float *in, __global float *out)
{
    out[get_global_id(0)] = 0;
    for (int at = 0; at < 256; at++)
        out[get_global_id(0)] += in[get_global_id(0) * 256 + at];
}
"""

LABELLED = """
float slow(float x)
{ for (int i = 0; i < 3000; i++) x = x < -5 ? sin(x) : x + 0 * cos(x); return x; }
float fast(float x) { return x; }
float wrong(float x) { return -x; }

__kernel void scale(__global const float *in, __global float *out, float given)
{
    out[get_global_id(0)] = mode(in[get_global_id(0)]) * (float)factor / given * checked;
}
"""


def reduction(folder, local):
    run = {
        "buffers": {**IN_OUT, "in": {"direction": "in", "size": "n * 256"}},
        "launch": launch(
            "reduce", "in", "out", {"local": local}, threads="n * GROUP", group="GROUP"
        ),
        "reference": {"launch": launch("plain", "in", "out")},
    }
    return describe(folder, REDUCE, run, space=[axis("GROUP", 8, 24, 64)], shape={"n": 50})


def labelled(folder, modes=("slow", "wrong", "fast"), **fields):
    run = {
        "buffers": IN_OUT,
        "scalars": {"given": {"value": "factor"}},
        "launch": launch("scale", "in", "out", "given", group=8),
        "reference": {"params": {"mode": "slow", "factor": 0.5, "checked": True}},
    }
    space = [axis("mode", *modes), axis("factor", 0.5, 0.25, 2), axis("checked", False, True)]
    rules = ["checked == true && 0.3 < factor <= 0.5 || mode == 'wrong' && factor > 1 && checked"]
    fields = {"space": space, "shape": {"n": 64}, "constraints": rules, **fields}
    return describe(folder, LABELLED, run, **fields)


def test_a_reduction_with_a_local_argument_is_tuned(tmp_path):
    path = reduction(tmp_path, "GROUP * size")
    assert tune(path)["params"]["GROUP"] in (8, 64)
    assert verify(path, "GROUP=24")["verdict"] == "wrong"


def test_too_much_local_memory_is_invalid(tmp_path):
    result = verify(reduction(tmp_path, "GROUP == 64 ? 1 << 30 : GROUP * size"), "GROUP=64")
    assert result["verdict"] == "invalid" and "bytes of local memory" in result["detail"]


def test_labels_reach_the_table_file_and_its_header(tmp_path):
    path, winner = labelled(tmp_path), {"mode": "fast", "factor": 0.5, "checked": True}
    assert "Valid variants: 4." in paramctl("space", path).stdout
    result = tune(path, "--output", tmp_path / "rows.json")
    assert (result["params"], result["labels"]) == ({}, winner)
    assert result["before"]["labels"]["mode"] == "slow"
    (table,) = json.loads((tmp_path / "rows.json").read_text())["tables"]
    assert table["rows"][0]["labels"] == winner
    paramctl("check", path, tmp_path / "rows.json")
    for form in ("header", "csv"):
        paramctl("export", tmp_path / "rows.json", "--format", form, "--output", tmp_path / form)
        paramctl("import", tmp_path / form, "--into", tmp_path / f"from-{form}")
        (stored,) = (tmp_path / f"from-{form}").rglob("*.json")
        assert json.loads(stored.read_text())["tables"][0]["rows"][0]["labels"] == winner


def test_a_daemon_keeps_labels_and_not_their_places(start, tmp_path):
    path = labelled(tmp_path / "kernels")
    node = start(devices=True, kernels=[path])
    assert "mode=fast" in node.ctl("tune", 0, "own").stdout
    assert ">fast<" in node.ctl("report").stdout
    trials = json.loads(node.ctl("export", "--format", "t4").stdout)["results"]
    assert {each["configuration"]["mode"] for each in trials} == {"slow", "wrong", "fast"}
    labelled(path.parent, modes=("fast", "slow", "wrong"))
    node.call("reload", probe=False)
    defines = node.ctl("lookup", 0, "own", "--format", "defines").stdout
    assert defines == "-Dmode=fast -Dfactor=0.5 -Dchecked=1\n"
    assert node.ctl_json("verify", "--all", 0, "own")[0]["labels"]["mode"] == "fast"

    (tmp_path / "app.c").write_text("""#include <paramd.h>
        int puts(const char *);
        int main(void) { paramd *client; paramd_params *found; paramd_open(&client, 0, 9000);
            paramd_lookup(client, "0", "own", 0, 0, &found); puts(paramd_params_defines(found));
            paramd_params_free(found); paramd_close(client); }""")
    assert build_and_run(tmp_path, node) == defines

    node.ctl("pin", 0, "own", "mode=wrong")
    assert node.ctl_json("verify", 0, "own", status=1)[0]["verdict"] == "wrong"
    assert node.lookup("0", "own")["labels"]["mode"] == "fast"
    assert node.ctl_json("verify", 0, "own", status=None)[0]["labels"]["mode"] == "wrong"
    assert "wrong" not in node.ctl("export").stdout
    assert (
        "its values are fast, slow, wrong" in node.ctl("pin", 0, "own", "mode=x", status=2).stderr
    )


def build_and_run(folder, node):
    sanitize = os.environ.get("PARAMD_SANITIZE")
    flags = [f"-I{ROOT}/client/lib", f"-L{BUILD}", f"-Wl,-rpath,{BUILD}"]
    flags += [f"-fsanitize={sanitize}"] if sanitize else []
    subprocess.run(["cc", "app.c", *flags, "-lparamd"], cwd=folder, check=True)
    env = {"PARAMD_SOCKET": str(node.socket)}
    return subprocess.check_output([folder / "a.out"], env=env, text=True)


@pytest.mark.parametrize(
    "fields, words",
    [
        ({"constraints": ["mode == 'quick'"]}, "mode cannot be 'quick'"),
        ({"constraints": ["factor * 2 > 0"]}, "factor is a float"),
        ({"modes": ("slow", "a\n#error")}, "one line"),
        ({"modes": ("slow", 1)}, "only numbers, only strings"),
    ],
)
def test_a_misused_label_is_explained(tmp_path, fields, words):
    assert words in refusal("check", labelled(tmp_path, **fields))


def test_editing_an_include_makes_verdicts_stale(start, tmp_path):
    folder = tmp_path / "it's here"
    (folder / "more").mkdir(parents=True)
    (folder / "near.h").write_text('#include "far.h"\n')
    (folder / "more/far.h").write_text("#define SIGN 1\n")
    source = """#include "near.h"
    __kernel void copy(__global const float *in, __global float *out)
    { out[get_global_id(0)] = in[get_global_id(0)] * (USES ? SIGN : 1); }"""
    run = {
        "buffers": IN_OUT,
        "launch": launch("copy", "in", "out"),
        "reference": {"params": {"USES": 0}},
    }
    path = describe(
        folder, source, run, space=[axis("USES", 0, 1)], shape={"n": 64}, include=["more"]
    )
    node = start(devices=True, kernels=[path])
    node.serve("own.json", "test/own", [{"params": {"USES": 1}}])
    assert node.call("verify", device=0, kernel="own")["verdict"] == "passed"
    (folder / "more/far.h").write_text("#define SIGN -1\n")
    node.call("reload", probe=False)
    assert node.lookup("0", "own")["verified"] == "stale"
    assert node.call("verify", device=0, kernel="own")["verdict"] == "wrong"


def stepper(folder, keeps, steps=(1, 8), **fields):
    """Each run has a fixed cost, so more steps in one take longer but do more work in the time."""
    source = """__kernel void advance(__global const float *in, __global float *out, int steps)
    {
        float x = in[get_global_id(0)];

        for (int i = 0; i < 500 + 250 * steps; i++)
            x = x + 0 * cos(x);
        out[get_global_id(0)] = x + steps;
    }"""
    run = {
        "buffers": IN_OUT,
        "defines": {},
        "launch": launch("advance", "in", "out", "steps", group=8),
        "reference": {"params": {"steps": 1}, "keeps": keeps},
        **fields,
    }
    return describe(folder, source, run, space=[axis("steps", *steps)], shape={"n": 256})


def test_variants_that_do_more_work_are_compared_by_their_rate(tmp_path):
    result = tune(stepper(tmp_path, ["steps"], flops="n * steps"))
    assert result["params"] == {"steps": 8}
    for side in (result["before"], result["after"]):
        assert side["rate"] * side["ms"] * 1e6 == pytest.approx(256 * side["params"]["steps"], 1e-4)


def test_a_parameter_that_changes_the_result_is_pointed_out(tmp_path):
    result = tune(stepper(tmp_path, [], steps=range(1, 10)))
    assert any("another steps" in each and '"keeps"' in each for each in result["warnings"])


DOUBLE = """
__kernel void twice(__global const float *in, __global float *out, __global float *spare,
                    __local float *staged)
{ out[get_global_id(0)] = 2 * in[get_global_id(0)]; }
"""


def doubler(folder, *groups, spare=1, local=4, given=None, **run):
    buffers = {
        "in": {"direction": "in", "size": "n", **(given or {})},
        "out": {"direction": "out", "size": "n"},
        "spare": {"direction": "scratch", "size": spare},
    }
    twice = launch("twice", "in", "out", "spare", {"local": local}, group="group")
    run = {
        "buffers": buffers,
        "defines": {},
        "launch": {**twice, "grid": ["n / group"]},
        "reference": {"params": {"group": 1}},
        **run,
    }
    return describe(folder, DOUBLE, run, space=[axis("group", *groups)], shape={"n": 64})


@pytest.mark.parametrize("need", ["spare", "local"])
def test_a_variant_may_need_no_scratch_or_local_memory(tmp_path, need):
    result = tune(doubler(tmp_path, 1, 4, **{need: "group == 4 ? 0 : 16"}))
    assert result["trials"] == 2 and "inconclusive" not in result


@pytest.mark.parametrize(
    "odd, fields",
    [(128, {}), (0, {}), (2, {"defines": {"X": "8 / (group - 2)"}}), (8, {"spare": "6 - group"})],
)
def test_a_variant_that_has_no_launch_does_not_end_the_search(tmp_path, odd, fields):
    assert tune(doubler(tmp_path, 1, odd, 4, **fields))["trials"] == 2


def test_a_search_in_which_no_variant_has_a_launch_says_why(tmp_path):
    plain = launch("twice", "in", "out", "spare", {"local": 4})
    path = doubler(tmp_path, 128, 256, reference={"launch": plain})
    assert "n / group is 0" in refusal("tune", 0, path)


@pytest.mark.parametrize(
    "n, given, words",
    [
        (0, {}, "must lie between 1"),
        (8, {"file": "in.npy"}, "in.npy has 64 elements, but in has 8"),
    ],
)
def test_a_test_that_cannot_run_is_refused_before_the_search(start, tmp_path, n, given, words):
    path = doubler(tmp_path / "kernels", 1, 4, given=given, tests=[{"n": n}])
    np.save(path.with_name("in.npy"), np.arange(64.0))
    node = start(devices=True, kernels=[path.parent])
    assert words in node.refusal("tune", device=0, kernel="own").message
    assert node.call("trials", job=node.call("runs")["runs"][0]["job"])["trials"] == []


def test_verify_says_that_no_variant_is_valid(tmp_path):
    plain = launch("twice", "in", "out", "spare", {"local": 4})
    path = doubler(tmp_path, reference={"launch": plain})
    assert "no variant was found that keeps the constraints" in refusal("verify", 0, path)


@pytest.mark.parametrize("step, verdict", [(1e-4, "unsupported"), (0.1, "wrong")])
def test_an_update_within_the_tolerance_proves_nothing(tmp_path, step, verdict):
    source = """
    __kernel void advance(int works, float step, __global const float *speed, __global float *place)
    { place[get_global_id(0)] += works * step * speed[get_global_id(0)]; }
    """
    run = {
        "buffers": {
            "speed": {"direction": "in", "size": "n"},
            "place": {"direction": "inout", "size": "n"},
        },
        "scalars": {"step": {"value": step}},
        "defines": {},
        "launch": launch("advance", "works", "step", "speed", "place"),
        "reference": {"params": {"works": 1}},
        "tolerance": 1e-3,
    }
    path = describe(tmp_path, source, run, space=[axis("works", 0, 1)], shape={"n": 4096})
    assert verify(path, "works=0")["verdict"] == verdict
