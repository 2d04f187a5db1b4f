"""What paramd says is safe to show, and says enough to act on."""

import copy
import json

import pytest
from harness import ROOT, paramctl, write_table

UNSAFE = "\x1b\r\x7f\x9b\u061c\u200f\u2028\u202e\u2066\U000e0041"
EXAMPLE = json.loads((ROOT / "kernels/examples/row_sum.json").read_text())
RANGES = "// %VALUES% BLOCK block 64\n// %VALUES% TEAM team 1\n"
KERNEL = "kernel void row_sum(int rows) {}\n"


def test_no_control_character_reaches_a_terminal(daemon):
    daemon.lookup(f"Card{UNSAFE}é", "xdot")
    daemon.ctl("pin", f"Other{UNSAFE}é", "xaxpy", "WGS=64")
    shown = "?" * len(UNSAFE) + "é"
    assert "Other" + shown in daemon.log
    assert "Other" + shown in daemon.ctl("history").stdout
    assert "Card" + shown in daemon.ctl("status").stdout
    assert "Card" + shown in daemon.ctl("status", "--format", "prometheus").stdout
    assert daemon.ctl("status", "--json").stdout.isascii()


def test_names_that_are_shown_alike_make_one_series(daemon):
    for ending in ["1", "2"]:
        daemon.lookup("Card" * 100 + ending, "xdot")
    lines = daemon.ctl("status", "--format", "prometheus").stdout.splitlines()
    [series] = [line for line in lines if line.startswith("paramd_fallbacks_total")]
    assert series.endswith("} 2")


def test_the_log_says_what_was_pinned(daemon):
    daemon.ctl("pin", "Tonga", "xdot", "WGS1=64,WGS2=16", "--shape", "n=1000")
    assert "clblast/Xdot on Tonga in single precision: WGS1=64 WGS2=16 at n=1000" in daemon.log


def test_explain_names_the_file_that_won(start, tmp_path):
    for name in ["low/a.json", "high/b.json", "high/c.json"]:
        write_table(tmp_path / name, "test/k", [{"params": {"X": 1}}])
    daemon = start(tables=[tmp_path / "low", tmp_path / "high"])
    losers = daemon.lookup("Card", "k", explain=True)["considered"][1:]
    assert [row["reason"] for row in losers] == [
        f"{tmp_path}/high/b.json matches as closely, and its path sorts first",
        f"{tmp_path}/high/b.json matches as closely, and is in a higher layer",
    ]


def test_no_match_names_the_tuned_shapes(daemon):
    daemon.serve("k.json", "test/k", [{"shape": {"n": n}, "params": {"X": 1}} for n in [8, 64, 8]])
    refused = daemon.refusal("lookup", device="Card", kernel="k", shape={"n": 4096})
    assert refused.message.endswith("at that shape; its rows are for n=8, n=64")


def check(folder, description, source=KERNEL):
    (folder / "row_sum.cl").write_text(RANGES + source)
    (folder / "k.json").write_text(json.dumps(description))
    return json.loads(paramctl("check", "--json", folder / "k.json", status=None).stdout)["errors"]


@pytest.mark.parametrize(
    ("source", "is_present"),
    [
        ('#include "has.h"\n', True),
        ("# include <deeper.h>\n", True),
        ("#include <known_only_to_the_compiler.h>\n", True),
        ("#define NAMED(x) row_##x\nkernel void NAMED(sum)(int rows) {}\n", True),
        ("char quote = '\"'; /* it's */ " + KERNEL, True),
        ("// " + KERNEL, False),
        (f"/*\n{KERNEL}*/\n", False),
        ("// goes on \\\n" + KERNEL, False),
        ('constant char name[] = "row_sum";\n', False),
        ("kernel void row_sum_fast(int rows) {}\n", False),
        ('#include "lacks.h"\n// #include "has.h"\n', False),
    ],
)
def test_check_finds_an_entry_point_only_in_code(tmp_path, source, is_present):
    (tmp_path / "has.h").write_text(KERNEL)
    (tmp_path / "lacks.h").write_text('#include "lacks.h"\n// row_sum\n')
    (tmp_path / "include").mkdir()
    (tmp_path / "include/deeper.h").write_text('#include "../has.h"\n')
    description = copy.deepcopy(EXAMPLE)
    description["run"]["options"] = {"opencl": f"-I {tmp_path}/include"}
    errors = check(tmp_path, description, source)
    # The compiler has more to say about these sources.
    assert sum("has no kernel 'row_sum'" in error for error in errors) == (not is_present)


def without(document, *paths):
    document = copy.deepcopy(document)
    for *parents, name in paths:
        holder = document
        for parent in parents:
            holder = holder[parent]
        del holder[name]
    return document


def test_check_lists_every_missing_field(tmp_path):
    missing = [
        ["kernel"],
        ["constraints", 0, "rule"],
        ["run", "buffers", "matrix", "size"],
        ["run", "buffers", "sums", "direction"],
        ["run", "launch", "entry"],
        ["run", "launch", "grid"],
    ]
    errors = check(tmp_path, without(EXAMPLE, *missing))
    assert [error.split('"')[1] for error in errors] == [path[-1] for path in missing]
    for path in missing:
        assert check(tmp_path, without(EXAMPLE, path)), f"{path} is not required"

    errors = check(tmp_path, {"tables": [{"rows": [{}, {"params": {"X": 1}}, {}]}]})
    assert [error.split(": ", 1)[1] for error in errors[1:]] == [
        '"format" is missing',
        'tables, item 1: "kernel" is missing',
        'tables, item 1: rows, item 1: "params" is missing',
        'tables, item 1: rows, item 3: "params" is missing',
    ]


def test_a_known_name_with_another_architecture_is_not_suggested_for_itself(daemon):
    said = daemon.ctl("lookup", "NVIDIA H100 80GB HBM3", "xaxpy", "--arch", "Hopper").stderr
    assert "of that vendor, type and architecture" in said and "did you mean" not in said
