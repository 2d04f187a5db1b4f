"""Which launches of one compiled kernel are alike: those whose sizes are all in the same bands.

For the grid and the integer arguments a band is half an octave, since a setting can win at a width
of 9,216 and lose at 14,336. The size of a tensor of integers often tells the length of a context,
so it counts too, within two octaves.
"""

from __future__ import annotations

import functools
import hashlib
import math
from collections.abc import Iterator, Mapping
from typing import Any

Sizes = tuple[int, ...]

# A launcher's arguments are the grid, a stream, a function, its metadata, three for hooks, and then
# the kernel's.
STREAM, FUNCTION, FIRST_ARGUMENT = 3, 4, 9
GRID = range(STREAM)

_INTEGERS = ("i1", "i8", "i16", "i32", "i64", "u1", "u8", "u16", "u32", "u64")
_LISTS = ("*i32", "*i64")
_REMEMBERED_VALUES = 2**14


class _Bands(dict[Any, int]):
    """Gives the middle of a value's band. A lookup is far quicker than a logarithm."""

    def __init__(self, octaves: float) -> None:
        self._octaves = octaves

    def __missing__(self, value: Any) -> int:
        size = int(value)
        steps = math.floor(math.log2(abs(size) or 1) / self._octaves + 0.5)
        band = size and round(math.copysign(2 ** (steps * self._octaves), size))
        if type(value) is int:  # a grid may hold a tensor
            if len(self) == _REMEMBERED_VALUES:
                self.clear()
            self[value] = band
        return band


band = _Bands(0.5).__getitem__
_wide_band = _Bands(2).__getitem__


def _leaves(name: str, text: str, kind: Any) -> Iterator[tuple[str, str, str]]:
    """The name, the expression and the type of each argument, also of those inside tuples."""
    if isinstance(kind, tuple):
        for index, inner in enumerate(kind):
            yield from _leaves(f"{name}.{index}", f"{text}[{index}]", inner)
    elif kind.startswith("tensordesc"):
        for axis in range(kind.count(",", 0, kind.index("]")) + 1):
            yield f"{name}.{axis}", f"{text}.shape[{axis}]", "i32"
    else:
        yield name, text, kind


class Layout:
    """Where the sizes are among one kernel's arguments. Strides follow from them, and are many.

    Like Triton's binder it writes code, since a loop would cost each launch a microsecond.
    """

    def __init__(self, signature: Mapping[str, Any]) -> None:
        leaves = [
            leaf
            for at, (name, kind) in enumerate(signature.items())
            for leaf in _leaves(name, f"arguments[{at}]", kind)
        ]
        integers = {n: t for n, t, kind in leaves if kind in _INTEGERS and not is_stride(n)}
        lists = {name: text for name, text, kind in leaves if kind in _LISTS}
        self.names = [*integers, *lists]  # of the sizes after the grid
        self._first_list = len(GRID) + len(integers)
        self.code = ", ".join(
            ["x, y, z", *integers.values(), *(f"{t}.numel()" for t in lists.values())]
        )
        self._lists_code = ", ".join(lists.values())

    @functools.cached_property
    def read(self) -> Any:
        """From the grid and the arguments, it gives the sizes and the tensors of integers."""
        return eval(f"lambda x, y, z, arguments: (({self.code}), [{self._lists_code}])")

    def bands(self, sizes: Sizes) -> Sizes:
        split = self._first_list
        return *map(band, sizes[:split]), *map(_wide_band, sizes[split:])


def is_stride(name: str) -> bool:
    return "stride" in name


def digest(bands: Sizes) -> str:
    return hashlib.sha256(repr(bands).encode()).hexdigest()[:12]
