"""Judges configs by how their results agree. Triton's choice falls only to strong evidence."""

from __future__ import annotations

import enum
import itertools
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from paramd.autotune import Verdict

Tiling = frozenset[tuple[str, int]]  # a config's block sizes


class Relation(enum.Enum):
    """How one result differs from another."""

    LESS = enum.auto()  # it wrote a part of what the other wrote, with the same values there
    MORE = enum.auto()
    OTHER_PLACES = enum.auto()  # it wrote many other places, or fewer with other values
    SAME_TOTAL = enum.auto()  # other values, which add up to the same
    CONFLICT = enum.auto()

    @property
    def reverse(self) -> Relation:
        return {Relation.LESS: Relation.MORE, Relation.MORE: Relation.LESS}.get(self, self)


@dataclass(eq=False)
class Group:
    """The configs that gave the same result in one output."""

    members: dict[int, Tiling]
    changed: int  # elements
    telling: int  # those of them that are finite and not zero
    is_idle: bool  # the result is the start, within the tolerance
    is_complete: bool  # it filled the output, and went no further
    relations: dict[Group, Relation] = field(default_factory=dict)

    @property
    def tilings(self) -> set[Tiling]:
        """Each has one vote: configs with the same block sizes share any bug in the tiling."""
        return set(self.members.values())

    @property
    def is_telling(self) -> bool:
        """From dummy inputs, a wrong config gives zeros, NaNs or nothing, as a right one does."""
        return self.telling > 0 and not self.is_idle

    def sizes_of(self, name: str) -> set[int]:
        return {dict(tiling).get(name, 1) for tiling in self.tilings}


@dataclass(frozen=True)
class Findings:
    verdicts: Mapping[int, Verdict]
    note: str  # why a winner that does not pass did not
    is_inconclusive: bool = False  # other inputs could tell more


def _names(group: Group) -> set[str]:
    return {name for tiling in group.tilings for name, _ in tiling}


def _pads_differently(group: Group, other: Group, lengths: Collection[int]) -> bool:
    """Whether each wrote whole blocks, past the end of a length, as into a padded buffer."""
    for name, length in itertools.product(_names(group), lengths):
        ours, theirs = (length + -length % min(each.sizes_of(name)) for each in (group, other))
        if length not in (ours, theirs) and ours * other.changed == theirs * group.changed:
            return True
    return False


def _has_other_layout(group: Group, other: Group, lengths: Collection[int]) -> bool:
    """As with a partial sum for each block. Such results prove nothing about each other."""
    relation = group.relations[other]
    if relation in (Relation.LESS, Relation.MORE):
        return group.changed != other.changed and _pads_differently(group, other, lengths)
    if relation is not Relation.SAME_TOTAL:
        return relation is Relation.OTHER_PLACES
    uses_other_slots = 16 * abs(group.telling - other.telling) > max(group.telling, other.telling)
    return uses_other_slots or any(
        len(ours) == len(theirs) == 1 and ours != theirs
        for ours, theirs in ((group.sizes_of(n), other.sizes_of(n)) for n in _names(group))
    )


def _rivals(group: Group, lengths: Collection[int]) -> list[Group]:
    return [other for other in group.relations if not _has_other_layout(group, other, lengths)]


def _may_share_a_tail_bug(rival: Group, group: Group, lengths: Collection[int]) -> bool:
    """Whether a block of `group` divides a length, while all of the rival's stop short of it at one
    place, overrun it to one place, or have one size. Those would agree even if they were wrong."""
    if not group.is_telling:
        return False
    wrote_more = rival.relations[group] is Relation.MORE
    for name, length in itertools.product(_names(rival), lengths):
        blocks = rival.sizes_of(name)
        if all(length % block for block in group.sizes_of(name)):
            continue
        tails = {(-length if wrote_more else length) % block for block in blocks}
        may_suffer = wrote_more or length > max(blocks) or len(blocks) == 1
        if len(tails) == 1 and tails != {0} and may_suffer:
            return True
    return False


def _is_wrong(group: Group, lengths: Collection[int]) -> bool:
    rivals = _rivals(group, lengths)
    votes = [len(each.tilings) for each in (group, *rivals)]
    for rival in rivals:
        count, relation = len(rival.tilings), group.relations[rival]
        if not rival.is_telling or _may_share_a_tail_bug(rival, group, lengths):
            continue
        if relation is Relation.MORE and group.changed >= 2 * rival.changed:
            continue  # too much for an overrun
        if count >= 2 and 2 * count > sum(votes):
            return True
        if count == max(votes) and relation is Relation.LESS and rival.is_complete:
            return True
    return False


def decide(outputs: Sequence[Sequence[Group]], lengths: Collection[int]) -> Findings:
    """`outputs` has each output's groups. `lengths` are the launch's positive integer arguments."""
    groups = [group for output in outputs for group in output]
    everyone = {config for group in groups for config in group.members}
    wrong = {config for group in groups if _is_wrong(group, lengths) for config in group.members}
    if wrong == everyone:  # each in another output
        wrong = set()
    left = [group for group in groups if group.members.keys() - wrong]
    active = [group for group in left if group.relations or not group.is_idle]
    is_inconclusive = not active or not all(group.is_telling for group in active)

    if any(rival in left for group in left for rival in _rivals(group, lengths)):
        verdicts = dict.fromkeys(everyone, Verdict.DISPUTED)
        note = "its configs disagree, and the vote does not settle it"
    elif is_inconclusive:
        verdicts = dict.fromkeys(everyone, Verdict.UNCHECKED)
        note = "these inputs give only zeros or NaNs, or change nothing"
    else:
        verdicts = dict.fromkeys(everyone, Verdict.UNCHECKED)
        for group in active:
            if len(group.members.keys() - wrong) > 1:
                verdicts.update(dict.fromkeys(group.members, Verdict.PASSED))
        note = "no other config gives outputs that can be compared with the winner's"
    return Findings({**verdicts, **dict.fromkeys(wrong, Verdict.WRONG)}, note, is_inconclusive)
