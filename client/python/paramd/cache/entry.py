"""An entry of the kernel cache: some named files, which travel as one zip archive."""

from __future__ import annotations

import ctypes
import functools
import hashlib
import io
import os
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from paramd.errors import raise_if_programs
from paramd.library import CacheEntry, Error, ErrorCode, load
from paramd.patience import asking, shared_client
from paramd.settings import log
from paramd.summary import note

Files = Mapping[str, bytes]
_Result = TypeVar("_Result")

TRITON, TORCH, HELION = "Triton kernels", "torch.compile", "Helion"
_WIRE_NAMES = {TRITON: b"triton", TORCH: b"torch.compile", HELION: b"helion"}

_PATIENCE = 5  # an entry may take this many times as long as another answer


def leave_alone(library: str, why: str) -> None:
    log(f"{library}: not cached: {why}")
    note(library, "left alone", why)


def harmless(library: str) -> Callable[[Callable[..., _Result]], Callable[..., _Result | None]]:
    """The function gives None in place of an error, and the library carries on as it does alone."""

    def decorate(function: Callable[..., _Result]) -> Callable[..., _Result | None]:
        @functools.wraps(function)
        def attempt(*args: Any) -> _Result | None:
            try:
                return function(*args)
            except Exception as error:
                raise_if_programs(error)
                leave_alone(library, str(error) if isinstance(error, Error) else repr(error))
                return None

        return attempt

    return decorate


def _ask(function: Any, entry: CacheEntry, *more: Any) -> int:
    with asking():
        code = int(function(shared_client(_PATIENCE).handle, ctypes.byref(entry), *more))
        if code < 0 and code != ErrorCode.NO_MATCH:
            raise Error(entry.reason.decode(errors="replace"), ErrorCode(code))
    return code


class Entry:
    """`key` must cover all that the files depend on. `kind` and `subject` are for people."""

    def __init__(self, library: str, kind: str, *key: object, subject: str = "") -> None:
        self._library, self._kind, self._subject = library, kind, subject
        text = "\0".join(map(str, (kind, *key))).encode(errors="surrogateescape")
        self._entry = CacheEntry(_WIRE_NAMES[library], hashlib.sha256(text).hexdigest().encode())
        self._began = time.monotonic()

    def fetch(self) -> Files:
        """Empty after a miss."""
        descriptor = _ask(load().paramd_cache_get, self._entry)
        if descriptor < 0:
            return {}
        with open(descriptor, "rb") as file, zipfile.ZipFile(io.BytesIO(file.read())) as archive:
            return {name: archive.read(name) for name in archive.namelist()}

    def count_as_served(self) -> None:
        self._tell("served", self._entry.seconds)

    def store(self, files: Files, counts_time: bool = True) -> None:
        """A later hit is taken to save the time since this object was made."""
        self._entry.seconds = time.monotonic() - self._began if counts_time else 0
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name, content in files.items():
                archive.writestr(name, content)
        _ask(load().paramd_cache_put, self._entry, packed.getvalue(), packed.tell())
        self._tell("stored")

    def serve_file(self, path: Path, is_usable: Callable[[Path], bool] = Path.exists) -> bool:
        """For an entry that is one file. Others never see a part of it."""
        files = self.fetch()
        if not files:
            return False
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder, path.name)
            draft.write_bytes(files[path.name])
            draft.replace(path)
        if not is_usable(path):
            return False
        self.count_as_served()
        return True

    def store_file(self, path: Path, counts_time: bool = True) -> None:
        self.store({path.name: path.read_bytes()}, counts_time)

    def _tell(self, outcome: str, seconds: float = 0) -> None:
        log(f"{self._library}: {outcome} {self._kind} {self._subject}".rstrip())
        note(self._library, outcome, self._kind, seconds, subject=self._subject)


@functools.cache
def host() -> str:
    """What a shared object needs of the process that loads it."""
    libc = os.confstr("CS_GNU_LIBC_VERSION") if "CS_GNU_LIBC_VERSION" in os.confstr_names else ""
    return f"{os.uname().machine} {libc} {sys.implementation.cache_tag}"


def torch_caches_are_off() -> bool:
    configs = map(sys.modules.get, ("torch.compiler.config", "torch._inductor.config"))
    return any(getattr(config, "force_disable_caches", False) for config in configs)
