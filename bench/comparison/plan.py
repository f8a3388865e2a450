"""Which cells a run has."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from .cell import Case, Cell
from .rows import Row
from .sources import CATALOGUE, Kind, Source
from .suites import commands, kernels, lists, races

SMOKE_SCALE = 0.05
SMOKE_RANK = 16
FULL_SCALES = {"abstracts": 0.1}  # all of PubMed's shape is only for a card


@dataclass(frozen=True)
class Suite:
    measure: Callable[[Cell], Iterator[Row]]
    kinds: set[Kind]  # a data set needs one of these
    ranks: tuple[int, ...]
    # The data sets, each with the ranks of a default run. Without public data, the generated ones
    # get all of `ranks` instead; in a full run all sets do.
    sets: dict[str, tuple[int, ...]]
    threads: Literal["each", "least", "most"] = "each"
    generated_only: bool = False


ANY: set[Kind] = {"docs", "likes"}
TOPICS = (100, 1000, 10_000)
FACTORS = (64, 128, 256)

SUITES = {
    "lda": Suite(
        races.lda,
        {"docs"},
        TOPICS,
        {
            "ap": TOPICS,
            "citeulike-a": TOPICS,
            "20news": (100,),
            "nips": (1000,),
            "ungdc": (100,),
            "news:0.004": (1000,),
            "abstracts:0.0005": (),
        },
    ),
    "als": Suite(
        races.als,
        {"likes"},
        FACTORS,
        {"citeulike-a": FACTORS, "ml-1m": FACTORS, "netflix:0.02": (128,), "million:0.02": (100,)},
    ),
    "ctr": Suite(kernels.ctr, {"likes"}, (200,), {"citeulike-a": (200,), "sparse:0.01": ()}),
    "mf": Suite(races.mf, {"ratings"}, (32, 128), {"ml-1m": (32, 128), "netflix:0.01": (128,)}),
    "top-k": Suite(
        lists.top_k, {"likes"}, (64, 128), {"citeulike-a": (64,), "netflix:0.02": (128,)}
    ),
    "one-user": Suite(lists.one_user, set(), (64,), {CATALOGUE: (64,)}),
    "read": Suite(
        kernels.read,
        ANY,
        (0,),
        {"20news": (0,), "ungdc": (0,), "news:0.1": (), "netflix:0.1": (0,)},
    ),
    "threads": Suite(
        kernels.threads, ANY, (), {"news:0.1": (1000,), "netflix:0.1": (128,)}, "most", True
    ),
    "growth": Suite(
        kernels.growth, ANY, (), {"news:0.1": (1000,), "netflix:0.1": (128,)}, "least", True
    ),
    "commands": Suite(
        commands.commands,
        ANY,
        (100,),
        {"nips": (100,), "ml-1m": (100,), "news:0.004": (), "netflix:0.01": ()},
    ),
    "card": Suite(
        kernels.card,
        ANY,
        (),
        {
            "news": (128, 1024, 4096),
            "abstracts": (1024,),
            "netflix": (128,),
            "million": (100,),
            "sparse": (128,),
        },
        "most",
        True,
    ),
}


@dataclass(frozen=True)
class Selection:
    size: Literal["smoke", "default", "full"]
    suites: list[str]
    sets: list[Source]
    ranks: list[int]
    threads: list[int]
    cores: int
    scale: float
    has_public_data: bool

    def cases(self) -> Iterator[Case]:
        for name in self.suites:
            suite = SUITES[name]
            for source, ranks in self._sets(suite).items():
                for rank in ranks:
                    for threads in self._threads(suite):
                        yield Case(name, source.times(self.scale), rank, threads)

    def _sets(self, suite: Suite) -> dict[Source, tuple[int, ...]]:
        sets = {Source.parse(name): ranks for name, ranks in suite.sets.items()}
        if not self.has_public_data:
            sets = {source: ranks for source, ranks in sets.items() if source.generated}
        if self.size == "full" or not self.has_public_data:
            sets = {s: tuple(sorted({*ranks, *suite.ranks})) for s, ranks in sets.items()}
        if self.size == "full":
            sets = {
                Source(s.name, max(s.scale, FULL_SCALES.get(s.name, 1))): ranks
                for s, ranks in sets.items()
            }
        if self.size == "smoke":
            sets = {s.times(SMOKE_SCALE): (SMOKE_RANK,) for s in sets if s.generated}
        if self.sets:
            sets = {s: self._ranks(suite, s) for s in self.sets if self._takes(suite, s)}
        if suite.ranks == (0,):
            return {source: (0,) for source, ranks in sets.items() if ranks}
        return {source: tuple(self.ranks) or ranks for source, ranks in sets.items() if ranks}

    def _threads(self, suite: Suite) -> list[int]:
        if suite.threads == "most":
            return [max(self.threads or [self.cores])]
        counts = self.threads or ([1] if self.size == "smoke" or self.cores == 1 else [1, 2])
        return counts if suite.threads == "each" else [min(counts)]

    @staticmethod
    def _takes(suite: Suite, source: Source) -> bool:
        return bool(suite.kinds & {*source.kinds}) and (
            source.generated or not suite.generated_only
        )

    @staticmethod
    def _ranks(suite: Suite, source: Source) -> tuple[int, ...]:
        """For a set that the user named: the suite's, or those of its first set of that kind."""
        alike = (
            ranks for name, ranks in suite.sets.items() if Source.parse(name).kinds == source.kinds
        )
        return suite.ranks or next(alike)
