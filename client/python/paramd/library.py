"""Loads libparamd, and declares its functions, constants and errors."""

from __future__ import annotations

import ctypes
import enum
import functools
import os
from ctypes import POINTER, c_char_p, c_double, c_int, c_int64, c_size_t, c_void_p
from typing import Any, Union

Value = Union[int, float, str, bool, None]


class ErrorCode(enum.IntEnum):
    """libparamd's PARAMD_E* codes, and one for the library's own absence."""

    NO_LIBRARY = 1
    NO_DAEMON = -1
    TIMEOUT = -2
    INVALID = -3
    UNKNOWN_KERNEL = -4
    UNKNOWN_DEVICE = -5
    AMBIGUOUS = -6
    NO_MATCH = -7
    BUSY = -8
    PROTOCOL = -9
    NO_MEMORY = -10
    REFUSED = -11


class Error(Exception):
    """Any failure to get an answer. `code` tells which."""

    def __init__(self, message: str, code: ErrorCode = ErrorCode.PROTOCOL) -> None:
        super().__init__(message)
        self.code = code


class Label(enum.IntEnum):
    NULL = 0
    BOOL = 1
    REAL = 2
    TEXT = 3


class CacheEntry(ctypes.Structure):
    _fields_ = (
        ("library", c_char_p),
        ("key", c_char_p),
        ("seconds", c_double),
        ("reason", ctypes.c_char * 256),
    )


_SONAME = "libparamd.so.1"
_OUT = POINTER(c_void_p)

# The result's type, and then the arguments'.
_FUNCTIONS: dict[str, tuple[Any, ...]] = {
    "paramd_open": (c_int, _OUT, c_char_p, c_int),
    "paramd_close": (None, c_void_p),
    "paramd_strerror": (c_char_p, c_int),
    "paramd_lookup_for": (c_int, c_void_p, *[c_char_p] * 5, _OUT),
    "paramd_params_free": (None, c_void_p),
    "paramd_params_at": (c_char_p, c_void_p, c_size_t, POINTER(c_int64)),
    "paramd_params_label_at": (
        c_char_p,
        c_void_p,
        c_size_t,
        POINTER(c_int),
        POINTER(c_double),
        POINTER(c_char_p),
    ),
    "paramd_params_info": (c_char_p, c_void_p, c_char_p),
    "paramd_params_defines": (c_char_p, c_void_p),
    "paramd_autotune_new": (c_int, _OUT, *[c_char_p] * 6),
    "paramd_autotune_free": (None, c_void_p),
    "paramd_autotune_add_config": (None, c_void_p),
    "paramd_autotune_add_integer": (None, c_void_p, c_char_p, c_int64),
    "paramd_autotune_add_label": (None, c_void_p, c_char_p, c_int, c_double, c_char_p),
    "paramd_autotune_set_lease": (None, c_void_p, c_int),
    "paramd_autotune_renew": (c_int, c_void_p),
    "paramd_autotune_offer_recheck": (None, c_void_p, c_double),
    "paramd_autotune_set_thorough": (None, c_void_p),
    "paramd_autotune_ask": (c_int, c_void_p, c_void_p, c_int),
    "paramd_autotune_observe": (c_int, c_void_p, c_void_p),
    "paramd_autotune_choice": (c_int, c_void_p),
    "paramd_autotune_should_try": (c_int, c_void_p, c_int),
    "paramd_autotune_is_forbidden": (c_int, c_void_p, c_int),
    "paramd_autotune_time": (c_double, c_void_p, c_int),
    "paramd_autotune_is_scalar": (c_int, c_void_p),
    "paramd_autotune_set_scalar": (None, c_void_p),
    "paramd_autotune_set_inconclusive": (None, c_void_p),
    "paramd_autotune_set_outcome": (None, c_void_p, c_int, c_char_p, c_double),
    "paramd_autotune_submit": (c_int, c_void_p, c_void_p, c_double, c_char_p),
    "paramd_launch_winners": (c_int, c_void_p, c_char_p, POINTER(c_char_p)),
    "paramd_launch_evidence": (c_int, c_void_p, c_char_p, POINTER(c_char_p)),
    "paramd_launch_free": (None, c_char_p),
    "paramd_cache_get": (c_int, c_void_p, POINTER(CacheEntry)),
    "paramd_cache_put": (c_int, c_void_p, POINTER(CacheEntry), c_char_p, c_size_t),
}


@functools.cache
def load() -> ctypes.CDLL:
    bundled = os.path.join(os.path.dirname(__file__), _SONAME)  # the wheel has it
    name = os.environ.get("PARAMD_LIBRARY") or (bundled if os.path.exists(bundled) else _SONAME)
    try:
        library = ctypes.CDLL(name)
        for symbol, (result, *arguments) in _FUNCTIONS.items():
            function = getattr(library, symbol)
            function.restype, function.argtypes = result, arguments
    except (OSError, AttributeError) as cause:
        raise Error(
            f"{cause}; install the libparamd of this release, or give its path in PARAMD_LIBRARY",
            ErrorCode.NO_LIBRARY,
        ) from None
    return library


def check(code: int, subject: str) -> None:
    if code < 0:
        raise Error(f"{subject}: {load().paramd_strerror(code).decode()}", ErrorCode(code))


def to_c(text: str | None) -> bytes | None:
    if text is None:
        return None
    if not isinstance(text, str):
        raise Error(f"expected a string, not {text!r}", ErrorCode.INVALID)
    if "\0" in text:
        raise Error(f"{text!r} has a NUL character", ErrorCode.INVALID)
    return text.encode(errors="surrogateescape")
