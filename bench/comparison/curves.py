"""Quality against time, and the time at which a curve reaches a goal."""

import math
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Metric:
    name: str
    sign: int  # 1 if higher is better
    slack: float  # a flat curve's best point is luck, so the goal is this share short of it

    def goal(self, curve: "Curve") -> float:
        best = max((point.quality for point in curve.points), key=lambda value: self.sign * value)
        return best * (1 - self.sign * self.slack)

    def reaches(self, quality: float, goal: float) -> bool:
        return self.sign * quality >= self.sign * goal


@dataclass(frozen=True, order=True)
class Point:
    sweeps: int
    seconds: float  # without loading
    quality: float
    peak_mib: float


@dataclass
class Curve:
    contestant: str
    load_seconds: float
    points: list[Point] = field(default_factory=list)  # by sweeps
    capped: bool = False

    def seconds_to(self, goal: float, metric: Metric) -> float | None:
        """Interpolates in the logarithm of time, so that the spacing of points favours nobody."""
        before = None
        for point in self.points:
            if metric.reaches(point.quality, goal):
                if before is None:
                    return point.seconds
                share = (goal - before.quality) / (point.quality - before.quality)
                return before.seconds * math.pow(point.seconds / before.seconds, share)
            before = point
        return None
