"""Recommendations: the best 100 items for all users, and one user's list from a new process."""

import statistics
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.sparse import csr_matrix

from ..cell import Cell
from ..formats import write_table
from ..process import Failure
from ..rows import Row, at_most
from ..scoring import LIST_LENGTH, Array, best_unseen, columns_of

KERNEL_USERS = 16_384  # as in topick-bench
CHECKED_USERS = 100
CATALOGUE_ITEMS = 1_000_000


def check_lists(printed: Path, users: Array, items: Array, seen: csr_matrix) -> None:
    """Compares scores, since ties and rounding may put other items in a list."""
    lists = np.loadtxt(
        printed,
        int,
        delimiter=",",
        skiprows=1,
        usecols=(0, 1),
        max_rows=CHECKED_USERS * LIST_LENGTH,
    )
    for user in np.unique(lists[:-LIST_LENGTH, 0]):
        scores = items @ users[user]
        best = best_unseen(scores, columns_of(seen, user), LIST_LENGTH)
        found = np.sort(scores[lists[lists[:, 0] == user, 1]])
        if not np.allclose(found, np.sort(scores[best]), rtol=1e-3, atol=1e-5):
            raise Failure(f"topick's list for user {user} is not the best")


def top_k(cell: Cell) -> Iterator[Row]:
    rank, topick = cell.case.rank, cell.topick
    data = cell.store.split(cell.case.source, "likes")
    targets = {"torch": 2} if cell.on_card else {"implicit": 2, "faiss": 1}

    def compare(measure: str, seconds: float, users: Array, items: Array) -> Iterator[Row]:
        def row(peer: str) -> Iterator[Row]:
            seen = data.train[: len(users)]
            theirs = cell.peers.list_seconds(peer, users, items, seen, cell.case.threads)
            note = f"{len(users):,} users, {len(items):,} items"
            yield Row(measure, "s", seconds, theirs, peer, targets[peer], note=note)

        for peer in targets:
            yield from cell.against(peer, row)

    random = np.random.default_rng(0)
    counts = min(data.train.shape[0], KERNEL_USERS), data.train.shape[1]
    users, items = (random.uniform(-1, 1, (count, rank)).astype(np.float32) for count in counts)
    seconds = topick.kernel("top-k", rank, 3, *data.flags())["sweep_ms"] / 1e3
    yield from compare("kernel, random vectors", seconds, users, items)

    topick.train("als", *data.flags(), "--factors", rank, "--iterations", 3)
    users, items = topick.vectors()
    seconds = topick.command("recommend", topick.model, "--all-users", "-n", LIST_LENGTH).seconds
    check_lists(topick.output, users, items, data.train)
    yield from compare("whole command, trained vectors", seconds, users, items)


def one_user(cell: Cell) -> Iterator[Row]:
    """Makes its own likes, since no generated shape has so many items."""
    items, topick = max(100, round(CATALOGUE_ITEMS * cell.case.source.scale)), cell.topick

    def write(path: Path) -> None:
        random = np.random.default_rng(0)
        liked = np.concatenate([np.arange(items), (items * random.random(items) ** 4).astype(int)])
        users = random.integers(items // 20, size=len(liked))
        write_table(path, csr_matrix((np.ones(len(liked)), (users, liked))), rated=False)

    likes = cell.store.cached(items, "items.csv", write)
    topick.train("als", "--likes", likes, "--factors", cell.case.rank, "--iterations", 2)
    times = [topick.command("recommend", topick.model, "--user", user).seconds for user in range(3)]
    goal = 100 if (items, cell.case.rank) == (CATALOGUE_ITEMS, 64) and not cell.on_card else None
    yield at_most(
        "recommend --user", "ms", 1e3 * statistics.median(times), goal, f"{items:,} items"
    )
