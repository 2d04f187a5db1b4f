"""Which launches of one compiled kernel are alike: those whose sizes are all in the same bands.

For the grid and the integer arguments a band is half an octave, since a setting can win at a width
of 9,216 and lose at 14,336. The size of a tensor of integers often tells the length of a context,
so it counts too, within two octaves.
"""

from __future__ import annotations

import hashlib
import math
import operator
from collections.abc import Callable, Iterator, Mapping
from typing import Any

Sizes = tuple[int, ...]
_Picker = Callable[[tuple[Any, ...]], Sizes]

# A launcher's arguments are the grid, a stream, a function, its metadata, three for hooks, and then
# the kernel's.
STREAM, FUNCTION, HOOKS, FIRST_ARGUMENT = 3, 4, 6, 9
GRID = range(STREAM)

_INTEGERS = ("i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64")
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


def _inner_sizes(value: Any, kind: Any) -> Iterator[Any]:
    if isinstance(kind, tuple):
        for item in zip(value, kind):
            yield from _inner_sizes(*item)
    elif kind in _INTEGERS:
        yield value
    elif kind.startswith("tensordesc"):
        yield from value.shape


class Layout:
    """Where the sizes are among the arguments of one kernel's launcher."""

    def __init__(self, signature: Mapping[str, Any]) -> None:
        kinds = dict(enumerate(signature.values(), FIRST_ARGUMENT))
        self._integers = [at for at, kind in kinds.items() if kind in _INTEGERS]
        self.lists = [at for at, kind in kinds.items() if kind in _LISTS]
        self._nested = {
            at: kind
            for at, kind in kinds.items()
            if isinstance(kind, tuple) or kind.startswith("tensordesc")
        }
        self._plain: _Picker = operator.itemgetter(*GRID, *self._integers)
        # This is on every launch's path.
        self.sizes: _Picker = self._all_sizes if self.lists or self._nested else self._plain

    def _all_sizes(self, call: tuple[Any, ...]) -> Sizes:
        sizes = [*self._plain(call)]
        for at, kind in self._nested.items():
            sizes += _inner_sizes(call[at], kind)
        for at in self.lists:
            try:
                sizes.append(call[at].numel())
            except AttributeError:  # an address
                sizes.append(0)
        return tuple(sizes)

    def bands(self, sizes: Sizes) -> Sizes:
        lists = len(sizes) - len(self.lists)
        return *map(band, sizes[:lists]), *map(_wide_band, sizes[lists:])

    def by_place(self, bands: Sizes) -> dict[int, int]:
        """Those of the integers and the lists."""
        places = zip(self._integers, bands[len(GRID) :]), zip(self.lists[::-1], bands[::-1])
        return {at: value for pairs in places for at, value in pairs}


def digest(bands: Sizes) -> str:
    return hashlib.sha256(repr(bands).encode()).hexdigest()[:12]
