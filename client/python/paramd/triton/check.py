"""Runs each config once on private copies of the tensors, and puts the results to the vote."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Any

import torch

from paramd.errors import raise_if_programs
from paramd.triton import vote
from paramd.triton.compare import Comparer, Output, Result
from paramd.triton.copies import Copies
from paramd.triton.footprint import Footprint
from paramd.triton.host_code import IDEMPOTENT_WRITES
from paramd.triton.isolation import outside_modes
from paramd.triton.launch import Launch, is_unfit
from paramd.triton.private_memory import CannotCheck, PrivateMemory
from paramd.triton.vote import Findings, Group, Tiling

_MOST_GROUPS = 16
_NOT_A_BLOCK_SIZE = re.compile(r"group|stage|unroll|warp", re.IGNORECASE)


def _tiling(launch: Launch, config: Any) -> Tiling:
    """0 and 1 are left out, as they are usually flags."""
    return frozenset(
        (name, value)
        for name, value in config.kwargs.items()
        if isinstance(value, int) and value > 1 and name in launch.tuner.arg_names
        if not _NOT_A_BLOCK_SIZE.search(name)
    )


def _require_freedom(launch: Launch) -> None:
    if torch.jit.is_tracing():
        raise CannotCheck("TorchScript is tracing the program")
    if torch.cuda.is_initialized() and torch.cuda.get_sync_debug_mode():
        raise CannotCheck("the program forbids waiting for the GPU")
    grid = getattr(launch.kwargs.get("grid"), "__code__", None)
    if grid and IDEMPOTENT_WRITES.intersection(grid.co_names):
        raise CannotCheck("its grid function writes to a tensor")


class _Tally:
    """The different results that one output has had."""

    def __init__(self, output: Output, comparer: Comparer, memory: PrivateMemory) -> None:
        self.output = output
        self.groups: list[Group] = []
        self._results: list[Result] = []
        self._comparer, self._memory = comparer, memory

    def add(self, config: int, tiling: Tiling) -> None:
        output, comparer = self.output, self._comparer
        for group, earlier in zip(self.groups, self._results):
            if comparer.agree(output, output.bits, earlier):
                group.members[config] = tiling
                return
        if len(self.groups) == _MOST_GROUPS:
            raise CannotCheck(f"its configs give more than {_MOST_GROUPS} different results")
        result = comparer.describe(output, self._memory.clone(output.bits))
        group = Group(
            {config: tiling},
            result.changed,
            result.telling,
            is_idle=comparer.agree(output, output.start, result),
            is_complete=0.75 * output.size < result.changed <= output.size,
        )
        for other, earlier in zip(self.groups, self._results):
            group.relations[other] = comparer.relate(output, result, earlier)
            other.relations[group] = group.relations[other].reverse
        self.groups.append(group)
        self._results.append(result)


class _Check:
    def __init__(self, launch: Launch, configs: Mapping[int, Any]) -> None:
        _require_freedom(launch)
        self._launch = launch
        self._configs: dict[int, Any] = {}  # without those that are listed again
        self.twins: dict[int, int] = {}  # the first place of each
        for index, config in configs.items():
            values = config.all_kwargs()
            twins = (i for i, other in self._configs.items() if other.all_kwargs() == values)
            self.twins[index] = next(twins, index)
            self._configs.setdefault(self.twins[index], config)
        if len(self._configs) < 2:
            raise CannotCheck("there is no other config to compare with")

        if not launch.has_only_heuristics:
            raise CannotCheck("an unknown decorator may give it other arguments")
        self._footprint = Footprint(launch.source, launch.arguments)

    def _group_results(
        self, memory: PrivateMemory, has_decoys: bool, progress: Callable[[], None]
    ) -> list[list[Group]]:
        launch = self._launch
        # Triton's timing calls these hooks on the program's tensors too. They may reach a tensor
        # through a closure, so they cannot be given the copies instead.
        for config in self._configs.values():
            launch.call_pre_hook(config)
        launch.reset_accumulators(next(iter(self._configs.values())))
        copies = Copies(self._footprint.tensors, self._footprint.overshoot, memory)
        listed = [value for config in self._configs.values() for value in config.kwargs.values()]
        outputs = self._footprint.outputs(copies, memory, [*launch.arguments.values(), *listed])
        comparer = Comparer(memory, max(len(output.bits) for output in outputs))
        decoyed = [output for output in outputs if has_decoys and not output.is_read]
        for output in decoyed:
            comparer.plant_decoys(output)
        tallies = [_Tally(output, comparer, memory) for output in outputs]

        for index, config in self._configs.items():
            if config.pre_hook:
                launch.call_pre_hook(config)
                copies.refresh()
                if not has_decoys and not all(
                    comparer.are_identical(o.bits, o.start) for o in outputs
                ):
                    raise CannotCheck("its outputs start with other values for each config")
            for output in outputs:
                output.bits.copy_(output.start)
            try:
                launch.run_on(copies.substitute, config)
            except Exception as error:
                if not is_unfit(error):
                    raise
            else:
                for tally in tallies:
                    tally.add(index, _tiling(launch, config))
            progress()
        return [tally.groups for tally in tallies]

    def _run(self, has_decoys: bool, progress: Callable[[], None]) -> list[list[Group]]:
        """The groups of each output."""
        memory = PrivateMemory(self._footprint.written[0].device)
        return memory.lend(lambda lent: self._group_results(lent, has_decoys, progress))

    def decide(self, progress: Callable[[], None]) -> Findings:
        lengths = {v for v in self._launch.arguments.values() if type(v) is int and v > 0}
        outputs = self._run(False, progress)
        findings = vote.decide(outputs, lengths)
        if findings.is_inconclusive and all(any(g.is_idle for g in each) for each in outputs):
            # Memory that is being reused may hold the right result already.
            return vote.decide(self._run(True, progress), lengths)
        return findings


def check(launch: Launch, configs: Mapping[int, Any], progress: Callable[[], None]) -> Findings:
    try:
        with outside_modes():
            checking = _Check(launch, configs)
            findings = checking.decide(progress)
    except CannotCheck as reason:
        return Findings({}, str(reason))
    except Exception as error:
        raise_if_programs(error)
        return Findings({}, f"the check failed: {error!r}")
    verdicts = {
        i: findings.verdicts[t] for i, t in checking.twins.items() if t in findings.verdicts
    }
    return Findings(verdicts, findings.note, findings.is_inconclusive)
