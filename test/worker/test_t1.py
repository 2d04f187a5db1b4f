"""Importing T1, the format of Kernel Tuner and KTT."""

import itertools
import json
import math
from pathlib import Path

import numpy as np
import pytest
from described import refusal, tune, verify
from harness import paramctl

SOURCE = """
#include "offset.h"
#if defined(kernel_tuner) && grid_size_x * grid_size_y * grid_size_z * block_size_x * tile < 1000
#error the grid does not cover the problem
#endif
__kernel void shift(__global const uchar *in, __global float *out, float gain, int count,
                    __local float *staged)
{
    for (int i = 0; i < tile; i++) {
        const int at = get_global_id(0) * tile + i;

        staged[get_local_id(0)] = at < count ? in[at] * gain + OFFSET : 0;
        if (at < count)
            out[at] = staged[get_local_id(0)];
    }
}
"""
VECTOR = {"MemoryType": "Vector", "Size": "ProblemSize[0] + max(tile) - 3"}
ARGUMENTS = [
    {**VECTOR, "Name": "in", "Type": "uint8", "AccessType": "ReadOnly", "FillType": "Random"},
    {**VECTOR, "Name": "out", "Type": "float", "AccessType": "WriteOnly", "FillValue": 0},
    {"MemoryType": "Scalar", "Name": "gain", "Type": "float", "FillValue": 2},
    {"MemoryType": "Scalar", "Name": "size", "Type": "int32", "FillValue": 1000},
    {"MemoryType": "Local", "Type": "float", "Size": "block_size_x"},
]
PARAMETERS = {"block_size_x": "[2**i for i in range(3, 5)]", "tile": "[1] + list(range(3, 4))"}


def write_t1(folder, parameters=None, conditions=(), **kernel):
    (folder / "headers").mkdir(exist_ok=True)
    (folder / "headers/offset.h").write_text("#define OFFSET 1\n")
    (folder / "shift.opencl").write_text(SOURCE)
    space = {
        "TuningParameters": [
            {"Name": name, "Type": "int", "Values": values, "Default": 16}
            for name, values in {**PARAMETERS, **(parameters or {})}.items()
        ],
        "Conditions": [{"Expression": each, "Parameters": []} for each in conditions],
    }
    specification = {
        "Language": "OpenCL",
        "KernelName": "shift",
        "KernelFile": "shift.opencl",
        "CompilerOptions": ["-I", "headers"],
        "LocalSize": {"X": "block_size_x"},
        "GlobalSize": {"X": "1"},
        "ProblemSize": [1000],
        "GridDivX": ["block_size_x", "tile"],
        "Arguments": ARGUMENTS,
        **kernel,
    }
    path = folder / "shift.json"
    path.write_text(json.dumps({"ConfigurationSpace": space, "KernelSpecification": specification}))
    return path


def filled(place, value):
    return [
        {**each, "FillValue": value} if at == place else each for at, each in enumerate(ARGUMENTS)
    ]


def imported(path):
    done = paramctl("--json", "import", path, "--into", path.parent / "kernels")
    (written,) = json.loads(done.stdout)["descriptions"]
    return written


def test_a_file_for_kernel_tuner_is_tuned(tmp_path):
    result = tune(imported(write_t1(tmp_path, conditions=["block_size_x * tile < 40"])))
    assert (result["kernel"], result["trials"]) == ("t1/shift", 3)
    assert result["before"]["params"] == {"block_size_x": 16, "tile": 1}
    assert "inconclusive" not in result


@pytest.mark.parametrize("offset, verdict", [(1, "passed"), (2, "wrong")])
def test_a_file_for_ktt_is_checked_against_its_raw_data(tmp_path, offset, verdict):
    given = (np.arange(1000) % 251).astype(np.uint8)
    given.tofile(tmp_path / "in.bin")
    (given * 2.0 + offset).astype(np.float32).tofile(tmp_path / "out.bin")
    raw = {"FillType": "BinaryRaw", "DataSource": "in.bin"}
    path = write_t1(
        tmp_path,
        GridDivX=[],
        GlobalSize={"X": "math.ceil(1000 / tile)"},
        Arguments=[{**ARGUMENTS[0], **raw}, *ARGUMENTS[1:]],
        ReferenceArguments=[{**raw, "TargetName": "out", "DataSource": "out.bin"}],
    )
    assert verify(imported(path), "block_size_x=8,tile=3")["verdict"] == verdict
    assert (np.load(tmp_path / "kernels/shift.in.file.npy") == given).all()


@pytest.mark.parametrize(
    "condition",
    [
        "not a == b and a + b > 3 or a == -5",
        "1 < a * b <= 12 != b",
        "a // 4 == -1 or a % 4 == 3 or a % -b == -1",
        "12 % (b / 4) == 0 and a / b >= 0.5",
        "b / (a + 0.5) < -1.25",
        "2 ** b > a ** 2 and -a ** 2 < -3",
        "a in (1, 2, b) or b not in range(2, 6)",
        "(a if a > b else b / 2) > 2.2",
        "max(a, b, 3) == min([b, 5]) or abs(a) == int(a / 2) + 3 or max(b) == a",
        "math.floor(a / b) + math.ceil(a / 3) == -3",
        "(a or 3) + (b > 4 and b) > 5",
        "a / b",
        "b % 0.75 and not a / 2",
        "2 ** (b - 3) < a",
        "mode == 'row major' and rate >= 0.1 or mode in ['x'] and flag == True",
    ],
)
def test_a_condition_means_what_it_does_in_python(tmp_path, condition):
    more = {
        "a": "range(-7, 8)",
        "b": "[i for i in range(1, 9) if i != 7]",
        "mode": "['x', \"row major\"]",
        "rate": "(0.05, 0.1, 1)",
        "flag": "[False, True]",
    }
    values = {name: list(eval(text)) for name, text in {**PARAMETERS, **more}.items()}
    python = compile(condition.replace("max(b)", "8"), "", "eval")
    valid = sum(
        bool(eval(python, {"math": math, **dict(zip(values, each))}))
        for each in itertools.product(*values.values())
    )
    space = paramctl("--json", "space", imported(write_t1(tmp_path, more, [condition])))
    assert 0 < int(json.loads(space.stdout)["valid"]) == valid


@pytest.mark.parametrize(
    "changes, words",
    [
        ({"conditions": ["tile & 1"]}, "condition 1: in 'tile & 1': expected an operator"),
        ({"conditions": ["tiles > 1"]}, "'tiles' is not a parameter"),
        ({"conditions": ["tile > 3"]}, "no variant was found"),
        ({"conditions": ["(" * 5000]}, "so long an expression"),
        ({"parameters": {"x": "range(10**12)"}}, "over 65536 values"),
        ({"parameters": {"x": "[__import__('os')]"}}, "'__import__' is no function"),
        ({"Language": "Vulkan"}, "must be CUDA or OpenCL"),
        ({"KernelFile": "gone.cl"}, "gone.cl: No such file"),
        ({"Arguments": [{"MemoryType": "Vector", "Type": "custom"}]}, "argument 1: paramd has no"),
        ({"CompilerOptions": "-DX=1"}, '"CompilerOptions" must be a list'),
        ({"CompilerOptions": [["-DX=1"]]}, '"CompilerOptions" must list'),
        ({"GridDivX": "tile"}, '"GridDivX" must be a list'),
        ({"LocalSize": ["block_size_x"]}, '"LocalSize" must be a map'),
        ({"LocalSize": {"x": "block_size_x"}}, "LocalSize: unknown field"),
        ({"GridDivX": [], "GlobalSize": {"x": "8"}}, "GlobalSize: unknown field"),
        ({"GridDivX": [], "GlobalSizeType": "threads"}, '"GlobalSizeType" must be'),
        ({"ReferenceArguments": [{"TargetName": "outt"}]}, "'outt' is no argument's"),
        ({"Arguments": filled(1, [1, 2])}, "argument 2: FillValue: expected a number"),
        ({"Arguments": filled(2, "tile / 4")}, "argument 3: FillValue: in 'tile / 4'"),
    ],
)
def test_what_cannot_be_converted_is_named(tmp_path, changes, words):
    assert words in refusal("import", write_t1(tmp_path, **changes), "--into", tmp_path / "kernels")
    assert not (tmp_path / "kernels").exists()


@pytest.mark.parametrize(
    "place, group, name, field", [(1, "buffers", "out", "fill"), (2, "scalars", "gain", "value")]
)
def test_a_value_in_quotes_keeps_its_fraction(tmp_path, place, group, name, field):
    path = Path(imported(write_t1(tmp_path, Arguments=filled(place, "1 / 4"))))
    assert json.loads(path.read_text())["run"][group][name][field] == 0.25


def test_conditions_that_are_no_list_are_not_dropped(tmp_path):
    path = write_t1(tmp_path)
    t1 = json.loads(path.read_text())
    t1["ConfigurationSpace"]["Conditions"] = {"Expression": "tile > 1"}
    path.write_text(json.dumps(t1))
    assert '"Conditions" must be a list' in refusal("import", path, "--into", tmp_path / "kernels")


def test_a_slip_in_the_json_is_located(tmp_path):
    path = write_t1(tmp_path)
    path.write_text(path.read_text()[:-1] + ",\n}")
    assert "line 2" in refusal("import", path, "--into", tmp_path / "kernels")


def test_no_file_of_the_users_is_replaced(tmp_path):
    path = write_t1(tmp_path)
    original = path.read_text()
    for _ in range(2):
        paramctl("import", path, "--into", tmp_path)
    description = tmp_path / "shift.paramd.json"
    description.write_text(description.read_text() + "\n")
    assert "exists and differs" in refusal("import", path, "--into", tmp_path)
    assert path.read_text() == original and description.read_text().endswith("\n\n")
