"""A measured figure, and whether it meets its target."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Row:
    measure: str
    unit: str = ""
    ours: float | None = None
    theirs: float | None = None  # the peer's figure or, without a peer, the goal
    peer: str = ""
    target: float | None = None  # the least ratio that will do
    more_is_better: bool = False
    note: str = ""
    trouble: Literal["", "skipped", "failed"] = ""

    @property
    def ratio(self) -> float | None:
        """Above 1 where topick is ahead."""
        if self.ours is None or self.theirs is None or min(self.ours, self.theirs) <= 0:
            return None
        return self.ours / self.theirs if self.more_is_better else self.theirs / self.ours

    @property
    def verdict(self) -> str:
        if self.trouble or self.target is None:
            return self.trouble
        return "met" if (self.ratio or 0) >= self.target else "missed"


def at_most(measure: str, unit: str, ours: float, goal: float | None, note: str = "") -> Row:
    return Row(measure, unit, ours, goal, target=1 if goal else None, note=note)


def at_least(measure: str, unit: str, ours: float, goal: float | None) -> Row:
    return Row(measure, unit, ours, goal, target=1 if goal else None, more_is_better=True)
