"""Turns a launch and its configs into values that mean the same in every process."""

from __future__ import annotations

import enum
import hashlib
import importlib
import itertools
import math
import numbers
from typing import Any

import torch
import triton
import triton.language as tl

from paramd.autotune import Identity
from paramd.library import Value
from paramd.triton.launch import Launch
from paramd.triton.source import describe_function

_LONGEST_TEXT = 400  # bytes; the daemon takes 512

_PRECISIONS = {
    "float16": "half",
    "float32": "single",
    "float64": "double",
    "bfloat16": "bf16",
    "int8": "i8",
    "int16": "i16",
    "int32": "i32",
    "int64": "i64",
}


def _fit(text: str) -> str:
    encoded = text.encode()
    if len(encoded) <= _LONGEST_TEXT:
        return text
    return f"{text[:64]}#{hashlib.sha256(encoded).hexdigest()[:16]}"


def recordable(value: Any) -> Value:
    if isinstance(value, tl.constexpr):
        return recordable(value.value)
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, enum.Enum):
        return _fit(f"{type(value).__name__}.{value.name}")
    if isinstance(value, numbers.Integral):
        return int(value) if -(2**63) <= int(value) < 2**63 else _fit(str(value))
    if isinstance(value, numbers.Real):
        return float(value) if math.isfinite(value) else str(value)
    if isinstance(value, (str, tl.dtype, torch.dtype)):
        return _fit(str(value))
    if isinstance(value, (tuple, list)):
        return _fit(repr(tuple(map(recordable, value))))
    if name := describe_function(value):
        return _fit(name)
    raise TypeError(f"a {type(value).__name__} in a key or config cannot be recorded")


def _precision(dtypes: list[str]) -> str | None:
    floats_first = sorted(dtypes, key=lambda name: "float" not in name)
    if floats_first and floats_first[0].startswith("float8"):
        return "fp8"
    return _PRECISIONS.get(floats_first[0]) if floats_first else None


def _abbreviate(dtypes: list[str]) -> str:
    runs = [(name, len(list(run))) for name, run in itertools.groupby(dtypes)]
    return " ".join(name if count == 1 else f"{name}*{count}" for name, count in runs)


def device_name() -> str:
    driver = triton.runtime.driver.active
    return str(driver.get_device_interface().get_device_name(driver.get_current_device()))


def kernel_name(name: str) -> str:
    return _fit(f"triton/{name}")


def of_compiler() -> list[str]:
    """All that Triton's key has about the compiler: its files, its target and its variables."""
    compiler = importlib.import_module("triton.compiler.compiler")
    files_hash = getattr(triton.runtime.cache, "triton_key", None) or compiler.triton_key
    backend = compiler.make_backend(triton.runtime.driver.active.get_current_target())
    variables = compiler.get_cache_invalidating_env_vars()
    return [files_hash(), backend.hash(), repr(sorted(variables.items()))]


def _dtypes(argument: Any) -> list[str]:
    if isinstance(argument, (tuple, list)):
        return [name for item in argument for name in _dtypes(item)]
    if hasattr(argument, "dtype"):
        return [str(argument.dtype).removeprefix("torch.")]
    return _dtypes(argument.base) if hasattr(argument, "base") else []


def with_types(
    device: str, name: str, key: dict[str, Value], source: str, arguments: list[Any]
) -> Identity:
    """Adds the types of the arguments to the key."""
    dtypes = _dtypes(arguments)
    if dtypes:
        key["arguments.dtypes" if "dtypes" in key else "dtypes"] = _fit(_abbreviate(dtypes))
    return Identity(device, kernel_name(name), key, source, triton.__version__, _precision(dtypes))


def of_launch(launch: Launch) -> Identity:
    device, compiler = (
        ("interpreter", []) if launch.is_interpreted else (device_name(), of_compiler())
    )
    key = {name: recordable(launch.arguments[name]) for name in launch.key_names}
    source = launch.source.hash(*compiler)
    return with_types(device, launch.name, key, source, list(launch.arguments.values()))


def of_configs(configs: list[Any]) -> list[dict[str, Value]]:
    described = [
        {name: recordable(value) for name, value in config.all_kwargs().items()}
        for config in configs
    ]
    # The daemon knows a config by its values alone.
    hooks: dict[str, Any] = {}
    for config, values in zip(configs, described):
        text = repr(sorted((name, value) for name, value in values.items() if value is not None))
        if hooks.setdefault(text, config.pre_hook) is not config.pre_hook:
            raise ValueError("two configs differ only in their pre_hook")
    return described
