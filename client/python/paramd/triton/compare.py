"""Compares the results that configs gave. A result is a whole storage, as one row of integers.

Each operation writes into private scratch space, so that PyTorch allocates no temporaries.
"""

from __future__ import annotations

import collections
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import torch

from paramd.triton.leeway import Leeway
from paramd.triton.private_memory import PrivateMemory
from paramd.triton.vote import Relation

_CHUNK = 2**20  # elements
_SAMPLE = 4096

# For each size of element: an integer type, and bits that are a NaN and an unlikely integer.
BITS = {
    1: (torch.uint8, 0x7F),
    2: (torch.int16, 0x7FFA),
    4: (torch.int32, 0x7FFA5A5A),
    8: (torch.int64, 0x7FFA5A5A5A5A5A5A),
}

# Finite stand-ins, so that a NaN equals a NaN, and an infinity equals only itself.
_NAN, _INFINITY = 8e307, 4e307


@dataclass(frozen=True)
class Output:
    """A storage that the kernel may write."""

    dtype: Any
    leeway: Leeway
    size: int  # the elements of the views that the kernel was given
    is_read: bool
    bits: Any  # the copy that the kernel gets
    start: Any  # what each launch finds there


@dataclass(frozen=True)
class Result:
    bits: Any
    changed: int  # how many elements differ from the start
    telling: int  # how many of those are finite and not zero
    typical: float  # their root mean square, without the largest, which may be a mask


class Comparer:
    def __init__(self, memory: PrivateMemory, longest: int) -> None:
        size = min(longest, _CHUNK)
        self._numbers = memory.allocate(3 * 8 * size).view(torch.float64).view(3, size)
        self._masks = memory.allocate(3 * size).view(torch.bool).view(3, size)

    def _chunks(self, *rows: Any) -> Iterator[tuple[Any, Any, Any]]:
        """A part of each row, with three rows of numbers and three of masks of the same length."""
        for parts in zip(*(row.split(_CHUNK) for row in rows)):
            size = len(parts[0])
            yield parts, self._numbers[:, :size].unbind(), self._masks[:, :size].unbind()

    def are_identical(self, one: Any, other: Any) -> bool:
        return not any(
            torch.ne(*parts, out=masks[0]).any() for parts, _, masks in self._chunks(one, other)
        )

    def _written_sizes(self, output: Output, bits: Any) -> Iterator[tuple[Any, Any, Any]]:
        """Magnitudes, or 0 where a value is unchanged or not finite; the changes; spare numbers."""
        for (ours, start), (sizes, changes, spare), masks in self._chunks(bits, output.start):
            changes.copy_(torch.ne(ours, start, out=masks[0]))
            sizes.copy_(ours.view(output.dtype) if output.leeway.tolerance else ours)
            yield sizes.abs_().nan_to_num_(0, 0).mul_(changes), changes, spare

    def describe(self, output: Output, bits: Any) -> Result:
        changed = telling = count = 0
        largest = squares = 0.0
        for sizes, changes, spare in self._written_sizes(output, bits):
            changed += int(changes.sum())
            telling += int(spare.copy_(sizes).gt_(0).sum())
            largest = max(largest, float(sizes.amax()))
        if output.leeway.tolerance and largest:
            # The next size down keeps the squares in range.
            scale = max(
                float(sizes.mul_(spare.copy_(sizes).lt_(largest)).amax())
                for sizes, _, spare in self._written_sizes(output, bits)
            )
            for sizes, _, spare in self._written_sizes(output, bits) if scale else ():
                sizes.mul_(spare.copy_(sizes).lt_(largest))
                count += int(spare.copy_(sizes).gt_(0).sum())
                squares += float(sizes.div_(scale).square_().sum())
        typical = math.sqrt(squares / count) * scale if count else 0
        return Result(bits, changed, telling, typical)

    def _differences(self, output: Output, ours: Any, theirs: Result) -> Iterator[Any]:
        """For each chunk where they differ: the parts, the differences, the mask, and scratch."""
        for parts, (x, y, z), masks in self._chunks(ours, theirs.bits, output.start):
            differs = torch.ne(parts[0], parts[1], out=masks[0])
            if not differs.any():
                continue
            for numbers, part in zip((x, y), parts):
                numbers.copy_(part.view(output.dtype) if output.leeway.tolerance else part)
                numbers.nan_to_num_(_NAN, _INFINITY, -_INFINITY)
            x.sub_(y)
            if output.leeway.tolerance:
                # A sum whose terms cancel keeps their error, so small results get a margin too.
                y.abs_().add_(theirs.typical).mul_(output.leeway.tolerance)
                if not torch.gt(torch.abs(x, out=z), y, out=differs).any():
                    continue
            yield parts, x, differs, z, masks[1:]

    def agree(self, output: Output, ours: Any, theirs: Result) -> bool:
        allowed = output.leeway.outliers * theirs.changed
        for _, _, differs, spare, _ in self._differences(output, ours, theirs):
            allowed -= int(spare.copy_(differs).sum())
            if allowed < 0:
                return False
        return True

    def relate(self, output: Output, ours: Result, theirs: Result) -> Relation:
        """How two results differ that do not agree."""
        differing = we_wrote = they_wrote = 0
        total = squares = 0.0
        for (one, other, start), gaps, differs, spare, masks in self._differences(
            output, ours.bits, theirs
        ):
            differing += int(spare.copy_(differs).sum())
            total += float(gaps.mul_(spare).sum())
            squares += float(gaps.square_().sum())
            for mask, bits in zip(masks, (one, other)):
                torch.ne(bits, start, out=mask).logical_and_(differs)
            we_wrote += int(spare.copy_(masks[0]).sum())
            they_wrote += int(spare.copy_(masks[1]).sum())
        if not we_wrote:
            return Relation.LESS
        if not they_wrote:
            return Relation.MORE
        # A few places hold by chance what was written there, and look unwritten.
        one_wrote = 2 * differing - we_wrote - they_wrote
        if 16 * one_wrote > max(ours.changed, theirs.changed):
            return Relation.OTHER_PLACES
        if math.isfinite(squares) and abs(total) <= math.sqrt(squares) / 100:
            return Relation.SAME_TOTAL
        return Relation.CONFLICT

    def plant_decoys(self, output: Output) -> None:
        """Overwrites the start, but for its most common value, which the program may count on."""
        sample = output.start[:: len(output.start) // _SAMPLE | 1].tolist()
        ((common, count),) = collections.Counter(sample).most_common(1)
        decoy = BITS[output.start.element_size()][1]
        if count == 1 < len(sample):
            output.start.fill_(decoy)
            return
        for (start,), _, masks in self._chunks(output.start):
            start.masked_fill_(torch.ne(start, common, out=masks[0]), decoy)
