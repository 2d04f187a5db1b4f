"""Builds and times libCEED's kernel through NVRTC and the driver, with no code of paramd's."""

import ctypes
import statistics
from ctypes import byref, c_char_p, c_float, c_int, c_size_t, c_uint64, c_void_p

SOURCE = b"""
#include <ceed/jit-source/cuda/cuda-jit.h>
#include <ceed/jit-source/magma/magma-basis-interp-deriv-nontensor.h>
"""
BUFFER_BYTES = 1 << 30
ROUNDS = 21
WARM_LAUNCHES = 10


class Library:
    def __init__(self, name):
        self.library = ctypes.CDLL(name)

    def __getattr__(self, name):
        def call(*arguments):
            if error := getattr(self.library, name)(*arguments):
                raise RuntimeError(f"{name}: error {error}")

        return call


def build(include, arch, way, p, q, components, batch):
    nvrtc, program, size = Library("libnvrtc.so.13"), c_void_p(), c_size_t()
    macros = {"P": p, "Q": q, "Q_COMP_INTERP": 1, "Q_COMP_DERIV": components}
    macros |= {f"NB_{kind}_{each}": 1 for kind in ("INTERP", "DERIV") for each in "NT"}
    macros[f"NB_DERIV_{way.upper()}"] = batch
    options = [f"-DBASIS_{name}={value}" for name, value in macros.items()]
    options += [f"-arch={arch}", f"-I{include}", "-default-device", "-Dint32_t=int"]
    options += ["-DCEED_RUNNING_JIT_PASS=1"]
    nvrtc.nvrtcCreateProgram(byref(program), SOURCE, b"libceed", 0, None, None)
    words = (c_char_p * len(options))(*(each.encode() for each in options))
    nvrtc.nvrtcCompileProgram(program, len(options), words)
    nvrtc.nvrtcGetCUBINSize(program, byref(size))
    image = ctypes.create_string_buffer(size.value)
    nvrtc.nvrtcGetCUBIN(program, image)
    return image


class Device:
    def __init__(self):
        self.cuda, context = Library("libcuda.so.1"), c_void_p()
        self.cuda.cuInit(0)
        self.cuda.cuDevicePrimaryCtxRetain(byref(context), 0)
        self.cuda.cuCtxSetCurrent(context)
        *self.operands, self.sweep = (self.allocate() for _ in range(4))
        self.events = c_void_p(), c_void_p()
        for event in self.events:
            self.cuda.cuEventCreate(byref(event), 0)

    def allocate(self):
        address = c_uint64()
        self.cuda.cuMemAlloc_v2(byref(address), c_size_t(BUFFER_BYTES))
        self.cuda.cuMemsetD32_v2(address, 0x3FE3A5C7, c_size_t(BUFFER_BYTES // 4))
        return address

    def launcher(self, image, way, p, q, components, batch, n):
        """With the grid and the shared memory that libCEED's host code gives it."""
        module, function = c_void_p(), c_void_p()
        self.cuda.cuModuleLoadData(byref(module), image)
        self.cuda.cuModuleGetFunction(
            byref(function), module, f"magma_deriv_nontensor_{way}".encode()
        )
        rows, depth = (q, p) if way == "n" else (p, q)
        groups = max(1, 128 // rows)
        parts = [p * q, groups * depth * batch]
        shared = 8 * (sum(parts) if way == "n" and components > 1 else max(parts))
        self.cuda.cuFuncSetAttribute(function, 8, shared)
        values = [c_int(n), *self.operands]
        sizes = -(-n // (groups * batch)), 1, 1, rows, groups, 1

        def launch():
            arguments = (c_void_p * len(values))(*map(ctypes.addressof, values))
            self.cuda.cuLaunchKernel(function, *sizes, shared, None, arguments, None)

        return launch

    def time(self, launch, *, is_warm):
        """The sweep empties the cache, and keeps the GPU busy while the launches are queued."""
        ms, half = c_float(), BUFFER_BYTES // 2
        self.cuda.cuMemcpyDtoD_v2(self.sweep, c_uint64(self.sweep.value + half), c_size_t(half))
        if is_warm:
            launch()
        self.cuda.cuEventRecord(self.events[0], None)
        for _ in range(WARM_LAUNCHES if is_warm else 1):
            launch()
        self.cuda.cuEventRecord(self.events[1], None)
        self.cuda.cuCtxSynchronize()
        self.cuda.cuEventElapsedTime(byref(ms), *self.events)
        return ms.value

    def gain(self, before, after, *, is_warm):
        return statistics.median(
            self.time(before, is_warm=is_warm) / self.time(after, is_warm=is_warm)
            for _ in range(ROUNDS)
        )
