"""Groups the configs by their outputs, and decides which group is right."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from paramd.autotune import Verdict
from paramd.triton.compare import Comparer

_MOST_KEPT = 8


@dataclass(eq=False)
class _Group:
    members: list[int]
    result: list[Any] | None  # the first member's outputs, while there is room for them
    is_untouched: bool
    is_telling: bool


class Vote:
    def __init__(self, comparer: Comparer, spare_copies: int) -> None:
        self._comparer = comparer
        self._most_kept = min(spare_copies - 1, _MOST_KEPT)  # one copy is the newcomer's
        self._groups: list[_Group] = []

    def add(self, config: int, result: list[Any]) -> None:
        kept = [group for group in self._groups if group.result]
        for group in kept:
            if group.result and self._comparer.agree(result, group.result):
                group.members.append(config)
                return
        facts = self._comparer.is_untouched(result), self._comparer.is_telling(result)
        self._groups.append(_Group([config], result, *facts))
        if len(kept) == self._most_kept:
            min([*kept, self._groups[-1]], key=lambda group: len(group.members)).result = None

    def _is_incomplete(self, group: _Group, groups: list[_Group]) -> bool:
        return any(
            self._comparer.is_part_of(group.result, other.result)
            for other in groups
            if other is not group and other.is_telling and group.result and other.result
        )

    def _leaders(self) -> list[_Group]:
        """The largest groups, after those that clearly left work undone."""
        groups = self._groups
        if any(group.is_telling for group in groups):
            groups = [group for group in groups if not group.is_untouched]
        sizes = [len(group.members) for group in groups]
        # A majority stands even if another config wrote more: that one may have overrun.
        if 2 * max(sizes) <= sum(sizes):
            groups = [group for group in groups if not self._is_incomplete(group, groups)] or groups
        largest = max(len(group.members) for group in groups)
        return [group for group in groups if len(group.members) == largest]

    def decide(self) -> tuple[dict[int, Verdict], str | None]:
        """Each config's verdict, and the reason if none passed."""
        if not self._groups:
            return {}, None
        leaders = self._leaders()
        reason = None
        if len(leaders[0].members) == 1:
            reason = "no two configs agree"
        elif len(leaders) > 1:
            reason = "the configs are evenly divided"
        elif not leaders[0].is_telling:
            reason = "these inputs give only zeros or NaNs, or change nothing"
        verdicts = {config: Verdict.WRONG for group in self._groups for config in group.members}
        for group in leaders:
            for config in group.members:
                verdicts[config] = Verdict.UNCHECKED if reason else Verdict.PASSED
        return verdicts, reason
