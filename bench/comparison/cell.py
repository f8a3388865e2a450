"""What a suite is given: one data set, rank and thread count, and the means to measure them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from .curves import Curve
from .data import Store
from .peers import Peers
from .process import Failure, Unavailable
from .rows import Row
from .sources import Source
from .topick import Topick


@dataclass(frozen=True)
class Case:
    suite: str
    source: Source
    rank: int  # 0 where there is none
    threads: int

    def __str__(self) -> str:
        rank = f", rank {self.rank}" if self.rank else ""
        return f"{self.suite}, {self.source}{rank}, {self.threads} thread{'s' * (self.threads > 1)}"


@dataclass
class Cell:
    case: Case
    store: Store
    topick: Topick
    peers: Peers
    curves: list[Curve] = field(default_factory=list)
    metric: str = ""

    @property
    def on_card(self) -> bool:
        return self.topick.device.startswith("cuda")

    def against(self, peer: str, compare: Callable[[str], Iterator[Row]]) -> Iterator[Row]:
        """One peer's failure does not lose the others."""
        try:
            self.peers.prepare(peer)
            yield from compare(peer)
        except Unavailable as cause:
            yield Row("", peer=peer, trouble="skipped", note=str(cause))
        except Failure as cause:
            yield Row("", peer=peer, trouble="failed", note=str(cause))
