"""Lookups."""

from __future__ import annotations

import functools
import itertools
import math
import os
import weakref
from collections.abc import Iterator, Mapping
from ctypes import byref, c_char_p, c_double, c_int, c_int64, c_void_p

from paramd.library import Label, Value, check, load, to_c

_LONGEST_MS = 2**31 - 1


def milliseconds(seconds: float) -> int:
    return math.ceil(min(seconds * 1000, _LONGEST_MS))


def _integers(answer: c_void_p) -> Iterator[tuple[str, Value]]:
    value = c_int64()
    for index in itertools.count():
        name = load().paramd_params_at(answer, index, byref(value))
        if name is None:
            return
        yield name.decode(), value.value


def _labels(answer: c_void_p) -> Iterator[tuple[str, Value]]:
    kind, number, text = c_int(), c_double(), c_char_p()
    for index in itertools.count():
        name = load().paramd_params_label_at(answer, index, byref(kind), byref(number), byref(text))
        if name is None:
            return
        values: dict[int, Value] = {
            Label.BOOL: bool(number.value),
            Label.REAL: number.value,
            Label.TEXT: (text.value or b"").decode(),
        }
        yield name.decode(), values.get(kind.value)


class Params(Mapping[str, Value]):
    """A lookup's answer: the parameters by name, and where they came from."""

    def __init__(self, answer: c_void_p) -> None:
        def info(field: bytes) -> str:
            return bytes(load().paramd_params_info(answer, field) or b"").decode()

        self._values = dict(itertools.chain(_integers(answer), _labels(answer)))
        self.kernel = info(b"kernel")
        self.device = info(b"device")
        self.precision = info(b"precision")
        self.match = info(b"match")
        self.origin = info(b"origin")
        self.source = info(b"source")
        self.verified = info(b"verified")
        self.defines: str = load().paramd_params_defines(answer).decode()

    def __getitem__(self, name: str) -> Value:
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return f"<Params of {self.kernel}: {self._values}>"


class Client:
    """A connection to the daemon, made when it is needed and closed with this object.

    Threads may share it, and both sides of a fork may use it. Without a `socket` it goes to
    $PARAMD_SOCKET, else to the user's own daemon, else to the system's.
    """

    def __init__(self, socket: str | os.PathLike[str] | None = None, timeout: float = 2) -> None:
        self.handle = c_void_p()
        path = None if socket is None else to_c(os.fspath(socket))
        check(load().paramd_open(byref(self.handle), path, milliseconds(timeout)), "open")
        # At exit a daemon thread may still be using it.
        weakref.finalize(self, load().paramd_close, self.handle).atexit = False

    def lookup(
        self,
        device: str | None,
        kernel: str,
        *,
        precision: str | None = None,
        shape: Mapping[str, int] | None = None,
        library_version: str | None = None,
    ) -> Params:
        """Returns a kernel's parameters, or raises `Error`.

        `device` is a name, "0", "cuda:0", "opencl:0" or a UUID; None is the first installed one.
        For a Triton kernel, `shape` picks the key by its integer values.
        """
        sizes = ",".join(f"{axis}={size}" for axis, size in (shape or {}).items())
        question = map(to_c, (library_version, device, kernel, precision, sizes))
        answer = c_void_p()
        check(load().paramd_lookup_for(self.handle, *question, byref(answer)), kernel)
        try:
            return Params(answer)
        finally:
            load().paramd_params_free(answer)


@functools.cache
def _shared_client() -> Client:
    return Client()


def lookup(
    device: str | None,
    kernel: str,
    *,
    precision: str | None = None,
    shape: Mapping[str, int] | None = None,
    library_version: str | None = None,
) -> Params:
    """`Client.lookup`, on a client that the whole process shares."""
    return _shared_client().lookup(
        device, kernel, precision=precision, shape=shape, library_version=library_version
    )
