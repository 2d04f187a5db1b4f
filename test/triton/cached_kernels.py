"""Compiles for named CUDA targets, with no GPU. Each scene says where its code came from."""

import ast
import hashlib
import json
import multiprocessing
import os
import sys
import tempfile
import types
from unittest import mock

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler.code_generator import CodeGenerator
from triton.runtime import build, cache

settings = types.ModuleType("settings")
settings.SCALE = tl.constexpr(1001)
hits = []
triton.knobs.compilation.listener = lambda **event: hits.append(event["cache_hit"])


@triton.jit
def scale(x_ptr, BLOCK: tl.constexpr):
    tl.store(x_ptr, tl.load(x_ptr) * settings.SCALE + BLOCK)


def compile_kernel(arch=90, block=1, **options):
    """Each call starts with an empty folder."""
    with tempfile.TemporaryDirectory() as folder:
        triton.knobs.cache.dir = folder
        signature = {"x_ptr": "*i32", "BLOCK": "constexpr"}
        source = triton.compiler.ASTSource(scale, signature, {"BLOCK": block})
        kernel = triton.compile(source, target=GPUTarget("cuda", arch, 32), options=options)
    assert str(settings.SCALE.value) in kernel.asm["ptx"]
    assert f"sm_{arch}" in kernel.asm["ptx"]
    return kernel


def outcome(**arguments):
    compile_kernel(**arguments)
    return "served" if hits[-1] else "compiled"


def usual():
    return outcome()


def another_target():
    return outcome(arch=80)


def other_options():
    return outcome(num_warps=2)


def another_setting():
    settings.SCALE = tl.constexpr(2002)
    result = outcome()
    settings.SCALE = tl.constexpr(1001)
    return result


def edited():
    text = scale.src
    scale._unsafe_update_src(text.replace("+ BLOCK", "- BLOCK"))
    result = outcome()
    scale._unsafe_update_src(text)
    return result


@triton.jit
def apply(x_ptr, FUNCTIONS: tl.constexpr):
    tl.store(x_ptr, FUNCTIONS[0](tl.load(x_ptr)))


@triton.jit
def helper(x):
    return x * 1001


def an_edited_function_in_a_tuple():
    """Triton's own key stays the same."""
    for factor in ("1001", "2002"):
        helper._unsafe_update_src(helper.src.replace("1001", factor))
        with tempfile.TemporaryDirectory() as folder:
            triton.knobs.cache.dir = folder
            signature = {"x_ptr": "*i32", "FUNCTIONS": "constexpr"}
            source = triton.compiler.ASTSource(apply, signature, {"FUNCTIONS": (helper,)})
            assert factor in triton.compile(source, GPUTarget("cuda", 90, 32)).asm["ptx"]
    return "served" if hits[-1] else "compiled"


@triton.constexpr_function
def from_python():
    return settings.SCALE.value


@triton.jit
def nested(x):
    return x * settings.SCALE


@triton.jit
def indirect(x_ptr, TERM: tl.constexpr):
    tl.store(x_ptr, nested(tl.load(x_ptr)))


@triton.jit
def computed(x_ptr, TERM: tl.constexpr):
    tl.store(x_ptr, tl.load(x_ptr) * from_python())


@triton.jit
def absolute(x_ptr, TERM: tl.constexpr):
    tl.store(x_ptr, tl.abs(tl.load(x_ptr)) + TERM)


def code(kernel):
    with tempfile.TemporaryDirectory() as folder:
        triton.knobs.cache.dir = folder
        signature = {"x_ptr": "*i32", "TERM": "constexpr"}
        source = triton.compiler.ASTSource(kernel, signature, {"TERM": 5005})
        return triton.compile(source, GPUTarget("cuda", 90, 32)).asm["ptx"]


def what_python_feeds_into_a_kernel():
    """Triton's own key sees none of these changes. Gives how often the front end ran."""
    for factor in (3003, 1001):
        settings.SCALE = tl.constexpr(factor)
        assert all(str(factor) in code(kernel) for kernel in (indirect, computed))
    code(absolute)
    calls = []
    sys.setprofile(lambda frame, event, _: event == "call" and calls.append(frame.f_code.co_name))
    for kernel in (indirect, absolute, computed):
        code(kernel)
    sys.setprofile(None)
    return calls.count("ast_to_ttir"), hits[-3:]


DEFAULT = tl.constexpr(1001)


@triton.jit
def with_default(x, FACTOR: tl.constexpr = DEFAULT):
    return x * FACTOR


@triton.jit
def varied(x_ptr, TERM: tl.constexpr):
    start = tl.sigmoid(tl.load(x_ptr).to(tl.float32))
    tl.store(x_ptr, max(with_default(start), TERM))


@triton.jit
def by_device(x_ptr, TERM: tl.constexpr):
    tl.store(x_ptr, TERM + tl.target_info.is_cuda())


def changes_that_go_unseen():
    """Each of these can change the front end's output, and not Triton's key."""

    class Semantic(tl.semantic.TritonSemantic):
        def mul(self, x, *_):
            return x

    @tl.core.builtin
    def first(x, *_, _semantic=None):
        return x

    def make_another(source, *args):
        return make_ir(triton.compiler.ASTSource(absolute, source.signature, {"TERM": 1}), *args)

    make_ir, patch = triton.compiler.ASTSource.make_ir, mock.patch.object
    changes = {
        "method": patch(tl.semantic.TritonSemantic, "mul", lambda self, x, *_: self.minus(x)),
        "class": patch(tl.semantic, "TritonSemantic", Semantic),
        "wrapped": patch(tl.math, "exp", first),
        "builtin": mock.patch.dict(CodeGenerator.builtin_namespace, max=first),
        "alias": patch(tl.math, "exp", tl.math.exp2),
        "make_ir": patch(triton.compiler.ASTSource, "make_ir", make_another),
        "default": patch(with_default.fn, "__defaults__", (tl.constexpr(2002),)),
        "name": patch(varied, "_fn_name", "renamed"),
        "swap": patch(tl.semantic.TritonSemantic, "mul", tl.semantic.TritonSemantic.add),
        "repr": patch(triton.JITFunction, "repr", lambda *_: "other"),
        "parse": patch(triton.JITFunction, "parse", lambda f: ast.parse(f.src.replace("*", "-"))),
        "modules": patch(
            triton.backends.backends["nvidia"].compiler, "get_module_map", lambda _: {}
        ),
    }
    code(varied)
    unseen = []
    for name, change in changes.items():
        with change:
            code(varied)
        unseen += [name] * hits[-1]
    if hasattr(tl, "target_info"):  # new in Triton 3.5
        codes = set()
        for backend in ("cuda", "hip"):
            with patch(tl.target_info, "driver", mock.NonCallableMock()) as driver:
                driver.active.get_current_target.return_value = GPUTarget(backend, 90, 32)
                codes.add(code(by_device))
        unseen += ["device"] * (len(codes) == 1)
    return unseen


def with_a_global_named_like_a_local():
    for value in (1.5, 2.5):
        with mock.patch.dict(globals(), start=value):
            code(varied)
    return "served" if hits[-1] else "compiled"


def hash_of_triton():
    return [cache.triton_key(), bool(cache.triton_key.__wrapped__.cache_info().misses)]


def with_knob(group, name, value):
    with group.scope():
        setattr(group, name, value)
        return outcome()


def with_own_manager():
    return with_knob(
        triton.knobs.cache, "manager_class", type("Own", (cache.FileCacheManager,), {})
    )


def with_overrides():
    return with_knob(triton.knobs.compilation, "override", True)


def always_compiling():
    return with_knob(triton.knobs.compilation, "always_compile", True)


LAUNCHER = """
#include <Python.h>
int helper(void);
static struct PyModuleDef module = { PyModuleDef_HEAD_INIT, "launcher", NULL, -1 };
PyMODINIT_FUNC PyInit_launcher(void) {
    PyObject *made = PyModule_Create(&module);
    PyModule_AddIntConstant(made, "value", helper());
    return made;
}
"""


def launcher():
    """It needs a libhelper.so in LD_LIBRARY_PATH."""
    builds, real = [], build._build
    build._build = lambda *args, **kwargs: builds.append(1) or real(*args, **kwargs)
    with tempfile.TemporaryDirectory() as folder:
        triton.knobs.cache.dir = folder
        module = build.compile_module_from_src(
            LAUNCHER, "launcher", [os.environ["LD_LIBRARY_PATH"]], libraries=["helper"]
        )
    return ["compiled" if builds else "served", module.value]


def checksum(block):
    kernel = compile_kernel(block=block)
    return hashlib.sha256(kernel.asm["cubin"]).hexdigest(), hits[-1]


def crowd():
    """For each line of input, 32 processes get the same two kernels."""
    right = [checksum(block)[0] for block in (1, 2)]
    with multiprocessing.get_context("fork").Pool(32) as pool:
        print("0", flush=True)
        for _ in sys.stdin:
            sums, were_hits = zip(*pool.map(checksum, [1, 2] * 16, chunksize=1))
            assert list(sums) == right * 16
            print(sum(were_hits), flush=True)


if __name__ == "__main__":
    for name in json.loads(sys.argv[1]):
        print(json.dumps(globals()[name]()), flush=True)
