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

# Any arithmetic changes these bits, even adding zero.
_SIGNALLING_NANS = {
    torch.float16: 0x7C01,
    torch.bfloat16: 0x7F81,
    torch.float32: 0x7F800001,
    torch.float64: 0x7FF0000000000001,
}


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
    if not len(sizes):
        return 0
    scale = sizes.max()  # keeps the squares finite
    return float((sizes / scale).square().mean().sqrt() * scale)


class Comparer:
    def __init__(self, launch: Launch, outputs: Outputs) -> None:
        self._launch = launch
        self._outputs = outputs.each
        self._tolerance = _working_tolerance(launch)

    def _differences(self, output: Output, ours: Any, theirs: Any) -> Iterator[Any]:
        """For each chunk, a mask of where they differ. Nothing if their bits are equal."""
        if torch.equal(ours, theirs):
            return
        chunks = zip(ours.split(_CHUNK), theirs.split(_CHUNK))
        if not output.dtype.is_floating_point:
            yield from (a != b for a, b in chunks)
            return
        tolerance = _FLOAT8_TOLERANCE if ours.element_size() == 1 else self._tolerance
        # A sum whose terms cancel keeps their error, so small results get an absolute margin.
        margin = tolerance * min(_typical_size(output, ours), _typical_size(output, theirs))
        for a, b in chunks:
            numbers = _numbers(output, a), _numbers(output, b)
            yield ~torch.isclose(*numbers, tolerance, margin, equal_nan=True)

    def agree(self, one: list[Any], other: list[Any]) -> bool:
        return not any(
            differs.any()
            for output, ours, theirs in zip(self._outputs, one, other)
            for differs in self._differences(output, ours, theirs)
        )

    def is_part_of(self, one: list[Any], other: list[Any]) -> bool:
        """Whether they differ only where `one` changed nothing."""
        return not any(
            (differs & (bits != start)).any()
            for output, ours, theirs in zip(self._outputs, one, other)
            for differs, bits, start in zip(
                self._differences(output, ours, theirs),
                ours.split(_CHUNK),
                output.start.split(_CHUNK),
            )
        )

    def rewrites(self, config: Any, one: list[Any] | None, other: list[Any]) -> bool:
        """Whether a config stores anything where its result `one` differs from `other`.

        Storing the value that was there looks like storing nothing, unless the output was filled.
        So the config runs again, with decoys in those places. None is a result with no changes.
        """
        decoys = []
        for at, (output, theirs) in enumerate(zip(self._outputs, other)):
            ours = one[at] if one else output.start
            output.prepare_check()
            if not output.is_filled and not torch.equal(ours, theirs):
                shape = output.bits.shape
                mask = torch.cat(list(self._differences(output, ours, theirs))).view(shape)
                decoy = _SIGNALLING_NANS.get(output.dtype) or theirs.view(shape)
                decoys.append((output.bits, mask, decoy))
        if not decoys:
            return False
        with self._launch.hooks(config):
            for bits, mask, decoy in decoys:
                bits.copy_(torch.where(mask, decoy, bits))
            self._launch.run(config)
            return any((mask & (bits != decoy)).any() for bits, mask, decoy in decoys)

    def overwrote_fill(self, result: list[Any]) -> bool:
        return any(
            output.is_filled and not torch.equal(bits, output.start)
            for output, bits in zip(self._outputs, result)
        )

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
