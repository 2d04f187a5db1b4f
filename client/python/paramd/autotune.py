"""An autotuner's question to the daemon. It knows nothing of Triton."""

from __future__ import annotations

import enum
import threading
import weakref
from collections.abc import Mapping, Sequence
from ctypes import byref, c_void_p
from dataclasses import dataclass

from paramd.client import Client, milliseconds
from paramd.library import Label, Value, check, load, to_c


@dataclass(frozen=True)
class Identity:
    """What a record must match, exactly. The precision is only shown."""

    device: str
    kernel: str
    key: Mapping[str, Value]
    source: str
    library_version: str
    precision: str | None


class Verdict(enum.Enum):
    PASSED = "passed"
    DISPUTED = "disputed"
    UNCHECKED = "unchecked"
    WRONG = "wrong"
    FAILED = "failed"


@dataclass(frozen=True)
class Outcome:
    verdict: Verdict
    ms: float | None


class Question:
    """Has a connection of its own, so that its claim ends when it is closed."""

    def __init__(
        self,
        program: str,
        identity: Identity,
        configs: Sequence[Mapping[str, Value]],
        timeout: float,
    ) -> None:
        self._client: Client | None = Client(timeout=timeout)
        self._kernel = identity.kernel
        self._count = len(configs)
        self._question = c_void_p()
        texts = (
            program,
            identity.device,
            identity.kernel,
            identity.source,
            identity.library_version,
            identity.precision,
        )
        check(load().paramd_autotune_new(byref(self._question), *map(to_c, texts)), self._kernel)
        weakref.finalize(self, load().paramd_autotune_free, self._question).atexit = False
        self._add(identity.key)
        for config in configs:
            load().paramd_autotune_add_config(self._question)
            self._add(config)

    def close(self) -> None:
        self._client = None

    def _add(self, values: Mapping[str, Value]) -> None:
        add_label = load().paramd_autotune_add_label
        for name, value in values.items():
            place = self._question, to_c(name)
            if value is None:
                add_label(*place, Label.NULL, 0, None)
            elif isinstance(value, str):
                add_label(*place, Label.TEXT, 0, to_c(value))
            elif isinstance(value, bool):
                add_label(*place, Label.BOOL, value, None)
            elif isinstance(value, float):
                add_label(*place, Label.REAL, value, None)
            else:
                load().paramd_autotune_add_integer(*place, value)

    def _send(self, function: str, *arguments: object) -> int:
        client = self._client  # keeps the handle open, even if another thread closes the question
        return int(getattr(load(), function)(client and client.handle, self._question, *arguments))

    def set_lease(self, seconds: float) -> None:
        """Promises to `renew` the claim at least this often. If that stops, others stop waiting."""
        load().paramd_autotune_set_lease(self._question, milliseconds(seconds))

    def renew(self) -> None:
        client = self._client
        check(load().paramd_autotune_renew(client and client.handle), self._kernel)

    def offer_recheck(self, started: float, *, is_thorough: bool) -> None:
        """Offers to check a record that is older than this Unix time: one that was inconclusive,
        or any unchecked one."""
        if is_thorough:
            load().paramd_autotune_set_thorough(self._question)
        load().paramd_autotune_offer_recheck(self._question, started)

    def ask(self, wait: float) -> None:
        """Waits for up to `wait` seconds if another process is tuning this key."""
        codes: list[int] = []
        # Python handles signals only in its main thread, and not while that is in a C call.
        thread = threading.Thread(
            target=lambda: codes.append(self._send("paramd_autotune_ask", milliseconds(wait))),
            name="paramd",
            daemon=True,
        )
        thread.start()
        thread.join()
        check(codes[0], self._kernel)

    def observe(self) -> None:
        check(self._send("paramd_autotune_observe"), self._kernel)

    def describe(self, *, is_inconclusive: bool, is_scalar: bool) -> None:
        """For `submit`: whether other inputs could tell more, and a timing is a single number."""
        if is_inconclusive:
            load().paramd_autotune_set_inconclusive(self._question)
        if is_scalar:
            load().paramd_autotune_set_scalar(self._question)

    def submit(self, outcomes: Mapping[int, Outcome], seconds: float, note: str | None) -> None:
        for index, outcome in outcomes.items():
            ms = -1 if outcome.ms is None else outcome.ms
            verdict = to_c(outcome.verdict.value)
            load().paramd_autotune_set_outcome(self._question, index, verdict, ms)
        check(self._send("paramd_autotune_submit", seconds, to_c(note)), self._kernel)

    @property
    def choice(self) -> int | None:
        """The index of the config that the latest reply chose."""
        index: int = load().paramd_autotune_choice(self._question)
        return None if index < 0 else index

    @property
    def to_try(self) -> list[int]:
        """The indices of the configs that the latest reply asked for outcomes of."""
        should_try = load().paramd_autotune_should_try
        return [index for index in range(self._count) if should_try(self._question, index)]

    @property
    def forbidden(self) -> set[int]:
        """The indices of the configs that a pin or a ban rules out."""
        is_forbidden = load().paramd_autotune_is_forbidden
        return {index for index in range(self._count) if is_forbidden(self._question, index)}

    @property
    def times(self) -> dict[int, float]:
        """The recorded milliseconds, by the config's index."""
        times = (load().paramd_autotune_time(self._question, i) for i in range(self._count))
        return {index: ms for index, ms in enumerate(times) if ms >= 0}

    @property
    def is_scalar(self) -> bool:
        """Whether the timer gave those as single numbers."""
        return bool(load().paramd_autotune_is_scalar(self._question))
