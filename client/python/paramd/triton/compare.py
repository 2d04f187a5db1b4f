"""Compares the outputs that two configs gave. They are flat tensors of bits."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import torch

from paramd.triton.launch import Launch
from paramd.triton.outputs import Output, Outputs, tensors_in

_CHUNK = 2**22  # elements; this bounds the memory for temporaries
_SAMPLE = 2**18

# How far right configs may differ, through the order of their sums and roundings. These are a few
# units in the last place for short types, and leave room for long sums in the others.
_TOLERANCES = {
    "float64": 1e-9,
    "float32": 2e-4,
    "dot": 5e-3,  # rounds single precision to TF32
    "float16": 5e-3,
    "bfloat16": 3e-2,
}
_FLOAT8_TOLERANCE = 0.25


def _working_tolerance(launch: Launch) -> float:
    """That of the shortest type that the kernel computes in, whatever type it stores."""
    tensors = tensors_in(list(launch.arguments.values()))
    types = {str(tensor.dtype).removeprefix("torch.") for tensor in tensors}
    words = types | launch.source.words
    if types & {"float64"} and not types & {"float32"}:
        words -= {"dot"}
    if any(word.startswith("float8") for word in words):
        words.add("bfloat16")
    return max((_TOLERANCES[w] for w in words & _TOLERANCES.keys()), default=_TOLERANCES["float32"])


def _numbers(output: Output, bits: Any) -> Any:
    if not output.dtype.is_floating_point:
        return bits
    return bits.view(output.dtype).to(torch.float64 if bits.element_size() == 8 else torch.float32)


def _typical_size(output: Output, bits: Any) -> float:
    """The root mean square of a sample. The largest value is left out, as it may be a mask."""
    sample = bits[:: len(bits) // _SAMPLE | 1].contiguous()
    sizes = _numbers(output, sample).double().abs().nan_to_num(0, 0)
    sizes = sizes[(sizes > 0) & (sizes < sizes.max())]
    return float(sizes.square().mean().sqrt()) if len(sizes) else 0


class Comparer:
    def __init__(self, launch: Launch, outputs: Outputs) -> None:
        self._outputs = outputs.each
        self._tolerance = _working_tolerance(launch)

    def _differences(self, one: list[Any], other: list[Any]) -> Iterator[tuple[Any, Any]]:
        """For each chunk, a mask of where they differ and one of where `one` wrote."""
        for output, ours, theirs in zip(self._outputs, one, other):
            if torch.equal(ours, theirs):
                continue
            is_float = output.dtype.is_floating_point
            tolerance = _FLOAT8_TOLERANCE if ours.element_size() == 1 else self._tolerance
            # A sum whose terms cancel keeps their error, so small results get an absolute margin.
            margin = 0.0
            if is_float:
                margin = tolerance * min(_typical_size(output, ours), _typical_size(output, theirs))
            for a, b, start in zip(*(bits.split(_CHUNK) for bits in (ours, theirs, output.start))):
                if is_float:
                    numbers = _numbers(output, a), _numbers(output, b)
                    differs = ~torch.isclose(*numbers, tolerance, margin, equal_nan=True)
                else:
                    differs = a != b
                yield differs, a != start

    def agree(self, one: list[Any], other: list[Any]) -> bool:
        return not any(differs.any() for differs, _ in self._differences(one, other))

    def is_part_of(self, one: list[Any], other: list[Any]) -> bool:
        """Whether they differ only where `one` wrote nothing."""
        return not any((differs & wrote).any() for differs, wrote in self._differences(one, other))

    def is_untouched(self, result: list[Any]) -> bool:
        return all(torch.equal(bits, output.start) for output, bits in zip(self._outputs, result))

    def is_telling(self, result: list[Any]) -> bool:
        """Zeros and NaNs say nothing: from dummy inputs, a wrong config gives them too."""
        for output, whole in zip(self._outputs, result):
            for bits, start in zip(whole.split(_CHUNK), output.start.split(_CHUNK)):
                numbers = _numbers(output, bits)
                if ((bits != start) & (numbers != 0) & numbers.isfinite()).any():
                    return True
        return False
