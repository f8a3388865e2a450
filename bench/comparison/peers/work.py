"""How a peer is measured, inside its own process."""

import importlib
import re
import statistics
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..curves import Curve, Point
from ..data import Split
from ..scoring import Array, Perplexity, Sparse
from ..sources import Kind

SEED = 1


@dataclass
class Job:
    folder: Path
    kind: Kind
    rank: int
    threads: int
    stops: tuple[int, ...]  # the sweeps after which quality is measured
    options: dict[str, float]

    @cached_property
    def data(self) -> Split:
        return Split(self.folder, self.kind)

    @cached_property
    def perplexity(self) -> Perplexity:
        return Perplexity(self.data.test, self.rank)


class Trainee(ABC):
    """A peer's model. Each peer's module has one, named Model."""

    def __init__(self, job: Job, mallet: Path) -> None:
        self.job = job
        self.process = "self"  # the one that does the work, under /proc

    @abstractmethod
    def load(self) -> None:
        """Puts the training data in the peer's own form."""

    @abstractmethod
    def advance(self, sweeps: int) -> float:
        """Trains on, and returns the seconds that this adds."""

    @abstractmethod
    def quality(self) -> float: ...


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def peak_mib(process: str) -> float:
    return (
        int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc", process, "status").read_text())[0]) / 1024
    )


def follow(peer: str, job: Job, cap_seconds: float, mallet: Path) -> Curve:
    """Trains to the last stop, or for as many sweeps as fit the cap."""
    model: Trainee = importlib.import_module(f".{peer}", __package__).Model(job, mallet)
    _ = job.data.train  # this copy is the driver's, and so part of the idle memory
    Path("/proc", model.process, "clear_refs").write_text("5")  # resets the peak; see proc(5)
    idle_mib = peak_mib(model.process)
    curve = Curve(peer, seconds_of(model.load))
    sweeps, seconds = 1, model.advance(1)
    for stop in job.stops:
        # Stops short of a step that would be too small to tell anything new.
        while (reach := min(stop, int(sweeps * cap_seconds / seconds))) > 1.1 * sweeps:
            seconds += model.advance(reach - sweeps)
            sweeps = reach
        if not curve.points:
            used_mib = peak_mib(model.process) - idle_mib  # before the scorer adds its own
        if not curve.points or sweeps > curve.points[-1].sweeps:
            curve.points.append(Point(sweeps, seconds, model.quality(), used_mib))
    curve.capped = sweeps < job.stops[-1]
    return curve


def time_lists(peer: str, users: Array, items: Array, seen: Sparse, threads: int) -> float:
    """Each module's `lister` sets a search up, which is not timed."""
    search = importlib.import_module(f".{peer}", __package__).lister(users, items, seen, threads)
    first = seconds_of(search)
    return first if first > 2 else statistics.median(seconds_of(search) for _ in range(3))
