"""Groups the configs by their outputs, and decides which group is right."""

from __future__ import annotations

from dataclasses import dataclass, replace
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
    overwrote_fill: bool


class Vote:
    def __init__(self, comparer: Comparer, configs: dict[int, Any], spare_copies: int) -> None:
        self._comparer = comparer
        self._configs = configs
        self._most_kept = min(spare_copies - 1, _MOST_KEPT)  # one copy is the newcomer's
        self._groups: list[_Group] = []

    def add(self, config: int, result: list[Any]) -> None:
        kept = [group for group in self._groups if group.result]
        for group in kept:
            if group.result and self._comparer.agree(result, group.result):
                group.members.append(config)
                return
        tests = (
            self._comparer.is_untouched,
            self._comparer.is_telling,
            self._comparer.overwrote_fill,
        )
        is_untouched, is_telling, overwrote_fill = (test(result) for test in tests)
        self._groups.append(_Group([config], result, is_untouched, is_telling, overwrote_fill))
        if len(kept) == self._most_kept:
            min([*kept, self._groups[-1]], key=lambda group: len(group.members)).result = None

    def _rewrites(self, config: int, group: _Group, other: _Group) -> bool:
        if not other.result:
            return False
        return self._comparer.rewrites(self._configs[config], group.result, other.result)

    def _without_idle(self, group: _Group) -> _Group:
        """Drops the members that wrote nothing, where another group wrote results."""
        writers = [other for other in self._groups if other.is_telling or other.overwrote_fill]
        if not (group.is_untouched and writers):
            return group
        members = [c for c in group.members if any(self._rewrites(c, group, w) for w in writers)]
        return replace(group, members=members)

    def _without_incomplete(self, group: _Group, groups: list[_Group]) -> _Group:
        """Drops the members that wrote only a part of what another group wrote."""
        members = group.members
        for other in groups:
            if other is group or not (other.is_telling and group.result and other.result):
                continue
            if self._comparer.is_part_of(group.result, other.result):
                members = [config for config in members if self._rewrites(config, group, other)]
        return replace(group, members=members)

    def _leaders(self) -> list[_Group]:
        """The largest groups, without the configs that clearly left work undone."""
        groups = [group for group in map(self._without_idle, self._groups) if group.members]
        sizes = [len(group.members) for group in groups]
        # A majority stands even if another config wrote more: that one may have overrun.
        if 2 * max(sizes) <= sum(sizes):
            complete = [self._without_incomplete(group, groups) for group in groups]
            groups = [group for group in complete if group.members] or groups
        largest = max(len(group.members) for group in groups)
        return [group for group in groups if len(group.members) == largest]

    def decide(self) -> tuple[dict[int, Verdict], str | None]:
        """Each config's verdict, and the reason if none passed."""
        leaders = self._leaders()
        reason = None
        if len(leaders[0].members) == 1:
            reason = "no two configs agree"
        elif len(leaders) > 1:
            reason = "the configs are evenly divided"
        elif not leaders[0].is_telling:
            reason = "these inputs give only zeros or NaNs, or change nothing"
        verdicts = dict.fromkeys(self._configs, Verdict.WRONG)
        for group in leaders:
            for config in group.members:
                verdicts[config] = Verdict.UNCHECKED if reason else Verdict.PASSED
        return verdicts, reason
