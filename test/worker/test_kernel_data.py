"""Where a description's inputs and expected outputs come from."""

import json

import numpy as np
import pytest
from described import axis, describe, launch, refusal, tune, verify
from harness import paramctl

SPMV = """
__kernel void spmv(int rows, __global const int *starts, __global const int *columns,
                   __global const float *values, __global const float *x, __global float *y)
{
    const int row = get_global_id(0);
    float sum = 0;

    if (row >= rows)
        return;
    for (int at = starts[row]; at < starts[row + 1] - (SKIPS && row == 77); at++)
        sum += values[at] * x[columns[at]];
    y[row] = sum;
}
"""
COPY = """
__kernel void copy(__global const TYPE *in, __global TYPE *out)
{
    out[get_global_id(0)] = in[get_global_id(0)];
}
"""


@pytest.fixture
def spmv(tmp_path):
    draw = np.random.default_rng(1)
    matrix = draw.normal(size=(300, 200)) * (draw.random((300, 200)) < 0.1)
    x = draw.normal(size=200)
    rows, columns = matrix.nonzero()
    arrays = {
        "starts": np.searchsorted(rows, np.arange(301)).astype(np.int32),
        "columns": columns,  # 64 bits
        "values": matrix[rows, columns],
        "x": x.astype(">f4"),
        "y": matrix @ x,
    }
    for name, array in arrays.items():
        np.save(tmp_path / name, array)
    buffers = {name: {"direction": "in", "file": f"{name}.npy"} for name in arrays}
    buffers["columns"]["type"] = "i32"
    buffers["y"] = {"direction": "out", "expected": "y.npy"}
    run = {"buffers": buffers, "launch": launch("spmv", 300, *arrays, threads=300, group="group")}
    return describe(tmp_path, SPMV, run, space=[axis("SKIPS", 0, 1), axis("group", 4, 32)])


def copier(folder, buffers, c_type="float", count=6):
    run = {"buffers": buffers, "launch": launch("copy", "in", "out", threads=count)}
    return describe(folder, COPY, run, space=[axis("TYPE", c_type)])


def test_a_sparse_product_is_tuned_from_files(spmv):
    result = tune(spmv)
    assert (result["trials"], result["params"]["SKIPS"]) == (4, 0)
    assert (result["reference"], result["unit"]) == ("file", "runs/s")
    assert "y[77] is" in verify(spmv, "SKIPS=1,group=4")["detail"]


def test_new_data_makes_a_new_version(spmv):
    before = verify(spmv)
    np.save(spmv.with_name("x.npy"), np.ones(200))
    after = verify(spmv)
    assert (before["verdict"], after["verdict"]) == ("passed", "wrong")
    assert before["version"] != after["version"]


def test_an_array_in_fortrans_order_is_read_as_numpy_shows_it(tmp_path):
    array = np.arange(6, dtype=np.float32).reshape(2, 3)
    np.save(tmp_path / "in", np.asfortranarray(array))
    np.save(tmp_path / "out", array)
    buffers = {
        "in": {"direction": "in", "file": "in.npy"},
        "out": {"direction": "out", "expected": "out.npy"},
    }
    assert verify(copier(tmp_path, buffers))["verdict"] == "passed"


@pytest.mark.parametrize(
    "name, c_type, first", [("u8", "uchar", 250), ("u32", "uint", 2**32 - 6), ("i8", "char", -3)]
)
def test_a_fill_counts_up_in_the_buffers_type(tmp_path, name, c_type, first):
    np.save(tmp_path / "out", np.arange(first, first + 6))
    buffers = {
        "in": {"direction": "in", "type": name, "size": 6, "fill": first, "step": 1},
        "out": {"direction": "out", "type": name, "expected": "out.npy"},
    }
    assert verify(copier(tmp_path, buffers, c_type))["verdict"] == "passed"
    buffers["in"]["step"] = 100
    assert f"does not suit the type {name}" in refusal(
        "verify", 0, copier(tmp_path, buffers, c_type)
    )


def test_a_setup_makes_the_inputs_and_another_file_is_the_reference(tmp_path):
    source = """
    __kernel void permute(int n, __global int *order)
    { order[get_global_id(0)] = get_global_id(0) * 7 % n; }
    __kernel void scatter(__global const int *order, __global const float *in, __global float *out)
    { out[order[get_global_id(0)]] = in[get_global_id(0)] * FACTOR; }
    """
    (tmp_path / "plain.cl").write_text("""
    __kernel void scatter(int n, __global const float *in, __global float *out)
    { out[get_global_id(0) * 7 % n] = in[get_global_id(0)] * TWO; }
    """)
    run = {
        "buffers": {
            "order": {"direction": "in", "size": "n", "type": "i32"},
            "in": {"direction": "in", "size": "n"},
            "out": {"direction": "out", "size": "n"},
        },
        "setup": launch("permute", "n", "order"),
        "launch": launch("scatter", "order", "in", "out"),
        "reference": {
            "source": "plain.cl",
            "launch": launch("scatter", "n", "in", "out", defines={"TWO": 2}),
        },
    }
    path = describe(tmp_path, source, run, space=[axis("FACTOR", 2, 3)], shape={"n": 1000})
    right = verify(path, "FACTOR=2")
    assert (right["verdict"], right["reference"]) == ("passed", "kernel")
    assert verify(path, "FACTOR=3")["verdict"] == "wrong"


def spoil_cut(path):
    path.write_bytes(path.read_bytes()[:-9])


@pytest.mark.parametrize(
    "spoil, words",
    [
        (spoil_cut, "x.npy: it is cut short, with 197 of its 200"),
        (lambda path: path.write_text("1,2,3"), "x.npy: not a .npy file"),
        (lambda path: path.unlink(), "x.npy: No such file"),
        (lambda path: np.save(path, np.array(["a"])), "its dtype 'U1' is not"),
    ],
)
def test_a_bad_file_is_named(spmv, spoil, words):
    spoil(spmv.with_name("x.npy"))
    assert words in refusal("check", spmv)


@pytest.mark.parametrize(
    "command, name, change, words",
    [
        ("verify", "x", {"size": 7}, "x.npy has 200 elements, but x has 7"),
        ("verify", "values", {"type": "i32"}, "which is no i32"),
        ("check", "x", {"fill": 1}, 'only one of "file", "fill"'),
        ("check", "x", {"file": None, "size": 200}, "the input x is random"),
        ("check", "y", {"expected": None, "size": 300}, '"reference" is missing'),
    ],
)
def test_data_that_does_not_suit_its_buffer_is_refused(spmv, command, name, change, words):
    description = json.loads(spmv.read_text())
    buffers = description["run"]["buffers"]
    buffers[name] = {k: v for k, v in {**buffers[name], **change}.items() if v is not None}
    spmv.write_text(json.dumps(description))
    assert words in refusal(command, *([0] if command == "verify" else []), spmv)


def test_check_says_that_it_compiled(spmv):
    assert json.loads(paramctl("--json", "check", spmv).stdout)["compiled"] == "opencl"
    spmv.with_suffix(".cl").write_text(SPMV.replace("y[row]", "z[row]"))
    assert "own.cl:12:" in refusal("check", spmv)


def test_check_without_a_compiler_says_so(spmv, tmp_path):
    done = paramctl("check", spmv, env={"OCL_ICD_VENDORS": str(tmp_path / "none")})
    assert "was not compiled: OpenCL lists no device" in done.stderr


def test_a_64_bit_integer_is_converted_exactly(tmp_path):
    values = np.arange(6) + 2**62
    np.save(tmp_path / "in", values)
    np.save(tmp_path / "out", values.astype(np.uint64))
    buffers = {
        "in": {"direction": "in", "type": "u64", "file": "in.npy"},
        "out": {"direction": "out", "expected": "out.npy"},
    }
    assert verify(copier(tmp_path, buffers, "ulong"))["verdict"] == "passed"


def storer(folder, name, c_type, value):
    run = {
        "buffers": {"out": {"direction": "out", "type": name, "expected": "out.npy"}},
        "scalars": {"given": {"type": name, "value": value}},
        "launch": launch("store", "given", "out", threads=1),
    }
    source = "__kernel void store(TYPE given, __global TYPE *out) { *out = given; }"
    return describe(folder, source, run, space=[axis("TYPE", c_type)])


@pytest.mark.parametrize(
    "name, c_type, value",
    [("i32", "int", -(2**31)), ("i64", "long", 2**62 + 1), ("single", "float", 10**8)],
)
def test_a_scalar_may_be_any_integer_that_its_type_holds(tmp_path, name, c_type, value):
    np.save(tmp_path / "out", [value])
    assert verify(storer(tmp_path, name, c_type, value))["verdict"] == "passed"


@pytest.mark.parametrize(
    "name, c_type, value",
    [
        ("i32", "int", 1.5),
        ("i32", "int", 2**31),
        ("i32", "int", 3e9),
        ("single", "float", 2**24 + 1),
    ],
)
def test_a_scalar_is_not_changed_to_suit_its_type(tmp_path, name, c_type, value):
    np.save(tmp_path / "out", [1])
    words = refusal("verify", 0, storer(tmp_path, name, c_type, value))
    assert f"which the type {name} does not hold" in words


def test_inputs_below_a_bound_that_the_type_lacks_are_not_negative(tmp_path):
    source = """
    __kernel void count(int n, __global const char *in, __global float *out)
    { out[get_global_id(0)] = in[get_global_id(0)] < 0 ? -1 : (int)get_global_id(0); }
    __kernel void plain(__global float *out) { out[get_global_id(0)] = get_global_id(0); }
    """
    run = {
        "buffers": {
            "in": {"direction": "in", "size": "n", "type": "i8", "below": 200},
            "out": {"direction": "out", "size": "n"},
        },
        "launch": launch("count", "n", "in", "out"),
        "reference": {"launch": launch("plain", "out")},
    }
    path = describe(tmp_path, source, run, space=[axis("unused", 0)], shape={"n": 500})
    assert verify(path)["verdict"] == "passed"


def test_a_shape_that_a_file_must_fit_is_not_shrunk(tmp_path, monkeypatch):
    monkeypatch.setenv("POCL_MEMORY_LIMIT", "1")  # GiB
    np.save(tmp_path / "in", np.arange(6.0))
    ballast = {"direction": "in", "size": "n * 3000000", "type": "double", "fill": 0}
    run = {
        "buffers": {
            "in": {"direction": "in", "size": "n", "file": "in.npy"},
            "out": {"direction": "out", "size": "n", "expected": "in.npy"},
            "left": ballast,
            "right": ballast,
        },
        "launch": launch("copy", "in", "out"),
    }
    path = describe(tmp_path, COPY, run, space=[axis("TYPE", "float")], shape={"n": 6})
    assert verify(path)["shape"] == {"n": 6}


def test_an_imaginary_part_must_fit_too(tmp_path):
    np.save(tmp_path / "in", np.full(6, 1 + 1e300j))
    typed = {"type": "complex-single"}
    buffers = {
        "in": {"direction": "in", "file": "in.npy", **typed},
        "out": {"direction": "out", "expected": "in.npy", **typed},
    }
    assert "which is no complex" in refusal("verify", 0, copier(tmp_path, buffers, "float2"))
