"""How the time of some recordings divides among the labels, and whether an audit has corrected that."""

from collections.abc import Hashable, Iterator
from itertools import combinations
from typing import NamedTuple

from graphkernel.model_selection.correction import Estimate
from graphkernel.model_selection.evidence import RARE_BELOW, Audit

MOST_GROUPS_COMPARED = 8
LIMIT_OF_INTERVALS = "The intervals cover mistakes of labelling, not the variation between animals or people."


class Share(NamedTuple):
    """A label's share of some time, or the difference of two."""

    own: float  # The model's, with any given labels in place of its predictions.
    corrected: Estimate | None
    n_clips: int = 0  # That hold the label. Of two groups, the fewer.

    @property
    def is_rare(self) -> bool:
        return self.n_clips < RARE_BELOW

    @property
    def best(self) -> float:
        return self.corrected.value if self.corrected else self.own


class Budget(NamedTuple):
    group: str
    recordings: list[str]
    time: float  # With data.
    shares: dict[Hashable, Share]
    audit: Audit | None
    why_uncorrected: str

    def by_size(self) -> list[Hashable]:
        return sorted(self.shares, key=lambda label: -self.shares[label].best)

    def minus(self, other: "Budget") -> dict[Hashable, Share]:
        differences = {}
        for label, first in self.shares.items():
            second = other.shares[label]
            corrected = first.corrected and second.corrected and first.corrected.minus(second.corrected)
            differences[label] = Share(first.own - second.own, corrected, min(first.n_clips, second.n_clips))
        return differences


class Budgets(NamedTuple):
    whole: Budget
    audited: Budget | None  # The recordings that an audit covers, which may be the whole.
    by: str  # What the groups go by.
    groups: list[Budget]
    clip_length: float
    cautions: list[str]

    def shares_of_groups(self) -> list[Share]:
        return [share for each in self.groups for share in each.shares.values()]

    def shares_of_differences(self) -> list[Share]:
        return [share for _, _, shares in self.differences() for share in shares.values()]

    def differences(self) -> Iterator[tuple[Budget, Budget, dict[Hashable, Share]]]:
        """Each group less each earlier one."""
        for earlier, later in combinations(
            self.groups if len(self.groups) <= MOST_GROUPS_COMPARED else [], 2
        ):
            yield later, earlier, later.minus(earlier)
