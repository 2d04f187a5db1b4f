"""How far right configs may differ, through the order of their sums and roundings."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import triton.language as tl

from paramd.triton.reach import tensors_in
from paramd.triton.source import Source

# A few units in the last place for short types, and room for long sums in the others.
_TOLERANCES = {
    "float64": 1e-9,
    "float32": 2e-4,
    "dot": 5e-3,  # rounds single precision to TF32
    "float16": 5e-3,
    "bfloat16": 3e-2,
}
_FLOAT8_TOLERANCE = 0.25
_ATOMICS_FACTOR = 8  # each of hundreds of additions is rounded to the output's type
_FLIPPED_SHARE = 1 / 256  # the last bit of a float can decide a quantised value, or an argmax


@dataclass(frozen=True)
class Leeway:
    tolerance: float = 0  # relative; 0 for integers
    outliers: float = 0  # the share of the written elements that may differ at will


def _working_tolerance(source: Source, values: list[Any]) -> float:
    """That of the shortest type that the kernel computes in, whatever type it stores."""
    types = {str(tensor.dtype).removeprefix("torch.") for tensor in tensors_in(values)}
    named = {v.codegen_name() for v in values if isinstance(v, tl.dtype)}
    words = types | named | source.words
    if "float64" in types and "float32" not in types:
        words -= {"dot"}
    if any(word.startswith("float8") for word in words):
        words.add("bfloat16")
    return max((_TOLERANCES[w] for w in words & _TOLERANCES.keys()), default=_TOLERANCES["float32"])


def leeway_of(dtype: Any, source: Source, values: list[Any]) -> Leeway:
    """That of an output of this type, from a kernel with these arguments."""
    if not dtype.is_floating_point:
        has_floats = any(tensor.dtype.is_floating_point for tensor in tensors_in(values))
        return Leeway(outliers=_FLIPPED_SHARE if has_floats else 0)
    if dtype.itemsize == 1:
        return Leeway(_FLOAT8_TOLERANCE)
    is_accumulated = dtype.itemsize == 2 and "atomic_add" in source.words
    return Leeway(_working_tolerance(source, values) * (_ATOMICS_FACTOR if is_accumulated else 1))


def leeway_between_runs(dtype: Any) -> Leeway:
    """That of sums that differ only in the order of their terms."""
    return Leeway(_TOLERANCES.get(str(dtype).removeprefix("torch."), 0))
