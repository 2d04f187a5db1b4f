"""A kernel as the program compiled it, and the same kernel with other launch options."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import re
from collections.abc import Callable
from typing import Any

from paramd.autotune import Identity
from paramd.errors import raise_if_programs
from paramd.launches import sizes
from paramd.launches.setting import Setting
from paramd.library import Value
from paramd.settings import log
from paramd.triton import identity
from paramd.triton.module_name import stable_name

_LOCATION = re.compile(r'^#loc.*\n| loc\((?:"[^"]*"|[^\s"])*', re.MULTILINE)
_SUM = re.compile(r'"tt\.(reduce|scan)"((?!\.return).)*arith\.(addf|mulf)', re.DOTALL)
_MOST_NAMES = 60  # a key holds 64

# Words for each thread. Past its default stack, the driver takes memory from the program.
_MOST_SPILLS = 192


def _program(compiled: Any) -> str:
    """What the front end made of the source, wherever its files are."""
    return _LOCATION.sub("", compiled.asm["ttir"])


class Kernel:
    def __init__(self, compiled: Any) -> None:
        self.compiled = compiled
        self._compile, self._options = compiled.paramd_recipe
        self.function = compiled.src.fn
        self.name = stable_name(self.function.fn)
        self.device = identity.device_name()
        self.own = Setting.of(self._options)
        self.launcher = compiled.run

    @functools.cached_property
    def layout(self) -> sizes.Layout:
        return sizes.Layout(self.compiled.src.signature)

    @functools.cached_property
    def program(self) -> str:
        return _program(self.compiled)

    @functools.cached_property
    def source(self) -> str:
        """A hash of all that decides the machine code. The program has the specialisation."""
        options = {**self._options, "extern_libs": None}  # those are paths
        text = repr([self.program, sorted(options.items()), *identity.of_compiler()])
        return hashlib.sha256(text.encode()).hexdigest()[:32]

    def identity(self, call: tuple[Any, ...], bands: sizes.Sizes | None) -> Identity:
        """Without `bands`, it stands for all the launches that were not measured."""
        key: dict[str, Value] = {}
        arguments = list(call[sizes.FIRST_ARGUMENT :])
        if bands:
            parameters = zip(self.compiled.src.signature.items(), arguments)
            constants = [(name, value) for (name, kind), value in parameters if kind == "constexpr"]
            for name, value in [*constants, *zip(self.layout.names, bands[len(sizes.GRID) :])]:
                if value is not None and not sizes.is_stride(name) and len(key) < _MOST_NAMES:
                    with contextlib.suppress(TypeError):  # the source has it anyway
                        key[name] = identity.recordable(value)
            key["num_ctas"] = self._options["num_ctas"]  # a pin or a ban may name it
            key["grid"] = "x".join(str(bands[axis]) for axis in sizes.GRID)
            key["sizes"] = sizes.digest(bands)
        return identity.with_types(self.device, self.name, key, self.source, arguments)

    def reorders_sums(self, setting: Setting) -> bool:
        """If so, equal outputs are luck: a short type hides the difference for most inputs."""
        return setting.num_warps != self.own.num_warps and bool(_SUM.search(self.program))

    def compile(self, setting: Setting) -> Any:
        return self._compile(options={**self._options, **setting._asdict()})

    def _load(self, setting: Setting) -> Any:
        own, variant = self.compiled, self.compile(setting)
        if _program(variant) != self.program:
            raise ValueError("its source means something else")
        if variant.metadata.global_scratch_size > own.metadata.global_scratch_size:
            raise ValueError("it needs more scratch memory")
        variant._init_handles()
        if variant.n_spills > max(own.n_spills, _MOST_SPILLS):
            raise ValueError("it needs a larger stack")
        return variant

    def load(self, setting: Setting) -> Any:
        """The kernel with this setting, ready to launch. None if it cannot stand in."""
        try:
            return self._load(setting)
        except Exception as error:
            raise_if_programs(error)
            log(f"{self.name} does not load with {setting}: {error}")
            return None

    def replace_launcher(self, launcher: Callable[..., None]) -> None:
        vars(launcher).update(vars(self.launcher))  # libraries with a fast path read these
        self.compiled._run = launcher
