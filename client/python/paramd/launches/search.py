"""Takes a sample: measures the settings that are still in the running, at one real launch."""

from __future__ import annotations

import functools
import math
import statistics
import time
from collections.abc import Callable, Iterable
from typing import Any

from paramd.errors import raise_if_programs
from paramd.launches.bench import Bench, gpu
from paramd.launches.compilers import compile_all
from paramd.launches.guard import guarding
from paramd.launches.kernel import Kernel
from paramd.launches.records import Outcome, Record, Standing
from paramd.launches.setting import Setting
from paramd.launches.sizes import FIRST_ARGUMENT
from paramd.settings import log
from paramd.triton.footprint import Footprint
from paramd.triton.private_memory import CannotCheck, PrivateMemory
from paramd.triton.source import Source

_ROUNDS = 4
_REPEATS, _ROUND_MS = 5, 5  # in each round, unless they would take longer than this
_HOPELESS = 1.1  # times the program's own time, after a round
_LEADERS = 2  # the settings that are tried with fewer registers too, beside the program's own
_SHORTEST_MS = 0.007  # with what the events add; such a launch has no 2 us to gain


class _Times:
    """A launch's times with a cold cache and with a warm one. The program may have either."""

    def __init__(self) -> None:
        self._each: dict[bool, list[float]] = {True: [], False: []}

    def add(self, bench: Bench, variant: Any, repeats: int) -> None:
        for is_cold, times in self._each.items():
            times += bench.time(variant, repeats, is_cold=is_cold)

    def ms(self, is_cold: bool = True) -> float:
        return statistics.median(self._each[is_cold])


class _Sample:
    def __init__(self, kernel: Kernel, bench: Bench, record: Record, deadline: float) -> None:
        self._kernel, self._bench, self._record, self._deadline = kernel, bench, record, deadline
        (ms,) = bench.time(kernel.compiled, 1, is_cold=True)
        self._repeats = min(_REPEATS, math.ceil(_ROUND_MS / ms))
        self.own = _Times()
        self.own.add(bench, kernel.compiled, self._repeats)
        self._variants: dict[Setting, Any] = {}
        self._verdicts: dict[Setting, str] = {}
        self._times: dict[Setting, _Times] = {}

    def _attempt(self, setting: Setting, work: Callable[[Setting], None]) -> None:
        seconds = 2 * self._repeats * self.own.ms() / 1000
        try:
            with guarding(self._record, setting, seconds, gpu().synchronize):
                work(setting)
        except Exception as error:
            raise_if_programs(error)
            log(f"{self._record.identity.kernel} does not launch with {setting}: {error!r}")
            self._verdicts[setting] = "failed"
            self._times.pop(setting, None)

    def _check(self, setting: Setting) -> None:
        verdict = self._bench.check(self._variants[setting])
        is_lucky = verdict == "passed" and self._kernel.reorders_sums(setting)
        self._verdicts[setting] = "rounded" if is_lucky else verdict
        if verdict != "wrong":
            self._time(setting)

    def _time(self, setting: Setting) -> None:
        times = self._times.setdefault(setting, _Times())
        times.add(self._bench, self._variants[setting], self._repeats)

    def _check_again(self, setting: Setting) -> None:
        if not self._bench.is_steady(self._variants[setting], self._verdicts[setting]):
            self._verdicts[setting] = "wrong"

    def screen(self, variants: dict[Setting, Any]) -> None:
        """A variant is None if it could not be built."""
        self._variants.update(variants)
        # A crash rules out all settings that make its changes, so the fewest changes go first.
        for setting in sorted(variants, key=self._record.own.count_changes):
            if time.monotonic() > self._deadline:
                raise TimeoutError
            self._verdicts[setting] = "failed"
            if variants[setting]:
                self._attempt(setting, self._check)

    def hopefuls(self, verdicts: Iterable[str] = ("passed", "rounded")) -> list[Setting]:
        """The fastest first."""
        times = {s: t.ms() for s, t in self._times.items() if self._verdicts[s] in verdicts}
        return sorted(
            (s for s in times if times[s] < _HOPELESS * self.own.ms()), key=times.__getitem__
        )

    def _submit(self, is_cold: bool) -> Standing:
        times = {setting: each.ms(is_cold) for setting, each in self._times.items()}
        outcomes = {s: Outcome(verdict, times.get(s)) for s, verdict in self._verdicts.items()}
        return self._record.add_outcomes(outcomes, self.own.ms(is_cold))

    def finish(self) -> Standing:
        """The settings take turns, since the GPU's clock drifts."""
        for done in range(_ROUNDS):
            if done and time.monotonic() > self._deadline:
                break
            self.own.add(self._bench, self._kernel.compiled, self._repeats)
            for setting in self.hopefuls():
                self._attempt(setting, self._time)
        for setting in self.hopefuls():
            self._attempt(setting, self._check_again)
        self._submit(True)
        return self._submit(False)


class Search:
    """For one compiled kernel. Its variants serve at all sizes."""

    def __init__(self, kernel: Kernel) -> None:
        self._kernel = kernel
        self._variants: dict[Setting, Any] = {}
        self.is_complete = False  # it has built all the variants that it will

    @functools.cached_property
    def _source(self) -> Source:
        return Source(self._kernel.function)

    @property
    def has_begun(self) -> bool:
        return bool(self._variants)

    @property
    def may_block(self) -> bool:
        return self._source.may_wait or self._source.may_communicate

    def require_fit(self) -> None:
        """Raises CannotCheck if no launch of this kernel can be tuned."""
        compiled = self._kernel.compiled
        if compiled.metadata.target.backend != "cuda":
            raise CannotCheck("only NVIDIA's GPUs are supported")
        if "ttir" not in compiled.asm:
            raise CannotCheck("it is a Gluon kernel, or Triton keeps only binaries")
        if self._source.may_communicate:
            raise CannotCheck("it seems to communicate with other ranks")
        if self._source.may_wait or compiled.metadata.launch_cooperative_grid:
            raise CannotCheck("its blocks wait for each other, so their number must not change")

    def _build(self, wanted: list[Setting], record: Record, deadline: float) -> dict[Setting, Any]:
        """A kernel that takes an option as an argument too counts on its value."""
        own, names = self._kernel.own, self._kernel.function.arg_names
        fixed = [name for name in Setting._fields if name in names]
        wanted = [s for s in wanted if all(getattr(s, n) == getattr(own, n) for n in fixed)]
        excluded = {own, *record.ask(wanted).forbidden}
        wanted = [setting for setting in dict.fromkeys(wanted) if setting not in excluded]
        new = [setting for setting in wanted if setting not in self._variants]
        compiled = compile_all(self._kernel, new, deadline)
        for setting in new:
            self._variants[setting] = self._kernel.load(setting) if setting in compiled else None
        return {setting: self._variants[setting] for setting in wanted}

    def _limit_registers(self, sample: _Sample, record: Record) -> list[Setting]:
        """Once for each kernel, as it means another wait for the compiler."""
        kernel = self._kernel
        admitted = ["passed", "rounded"] if record.tuning.allows_rounding else ["passed"]
        registers = {s: self._variants[s].n_regs for s in sample.hopefuls(admitted)[:_LEADERS]}
        registers[kernel.own] = kernel.compiled.n_regs
        return [s for each, used in registers.items() for s in each.with_fewer_registers(used)]

    def _sample(self, bench: Bench, record: Record, deadline: float, may_grow: bool) -> Standing:
        kernel, standing = self._kernel, record.ask()
        sample = _Sample(kernel, bench, record, deadline)
        if standing.samples:
            sample.screen(self._build(standing.contenders, record, deadline))
            return sample.finish()
        if sample.own.ms() < _SHORTEST_MS and not may_grow:
            raise CannotCheck("its launches are too short for a gain to be worth applying")
        has_loops = "scf.for" in kernel.program or "scf.while" in kernel.program
        wanted = [*kernel.own.neighbours(has_loops=has_loops), *self._variants]
        sample.screen(self._build(wanted, record, deadline))
        if not self.is_complete:
            sample.screen(self._build(self._limit_registers(sample, record), record, deadline))
            self.is_complete = True
        return sample.finish()

    def sample(
        self, call: tuple[Any, ...], record: Record, deadline: float, *, may_grow: bool
    ) -> Standing:
        """`may_grow` says that a launch like this one may have far more to do."""
        kernel = self._kernel
        arguments = dict(zip(kernel.function.arg_names, call[FIRST_ARGUMENT:]))
        footprint = Footprint(self._source, arguments)
        return PrivateMemory(footprint.written[0].device).lend(
            lambda memory: self._sample(
                Bench(kernel, call, footprint, memory), record, deadline, may_grow
            )
        )
