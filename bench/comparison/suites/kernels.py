"""Whole sweeps and reading, as topick-bench times them."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ..cell import Cell
from ..formats import read_ldac
from ..rows import Row, at_least, at_most
from ..sources import Source
from ..topick import Cost, Topick
from .races import implicit_job

SWEEPS = 3
SPEED_UPS = {2: 1.7, 16: 12}
MOST_GROWTH = 11

# On an H100, by shape and rank.
CARD_TOKENS = {("news", 128): 12e9, ("news", 1024): 7e9, ("news", 4096): 4e9}
CARD_MS = {("als", "netflix", 128): 25, ("als", "sparse", 128): 12, ("mf", "netflix", 128): 5}
CARD_SETUP_MS = {("mf", "netflix", 128): 200}


def ctr(cell: Cell) -> Iterator[Row]:
    source, rank = cell.case.source, cell.case.rank
    likes, texts = cell.store.split(source, "likes"), cell.store.item_texts(source)
    ours = cell.topick.kernel("ctr", rank, 5, *likes.flags(), "--docs", texts)["sweep_ms"]
    if cell.on_card:
        als = cell.topick.kernel("als", rank, 5, *likes.flags())["sweep_ms"]
        note = "the ALS sweep, and 1 ns for each distinct word of each document"
        yield at_most("sweep", "ms", ours, als + 1e-6 * read_ldac(texts).nnz, note)

    def compare(peer: str) -> Iterator[Row]:
        last = cell.peers.curve(peer, implicit_job(cell, likes, (6,))).points[-1]
        theirs = 1e3 * last.seconds / last.sweeps
        yield Row("sweep", "ms", ours, theirs, peer, target=1, note="against a sweep of ALS")

    yield from cell.against("implicit", compare)


def files_of(cell: Cell, source: Source) -> Iterator[tuple[str, Path, bool]]:
    """Each form of the data as a name, a file, and whether it holds documents."""
    if "docs" in source.kinds:
        yield "bags of words", cell.store.split(source, "docs").file(), True
        if source.generated or source.name == "20news":
            yield (
                "made-up text" if source.generated else "English",
                cell.store.raw_text(source),
                True,
            )
    if "likes" in source.kinds:
        yield "table", cell.store.split(source, source.kinds[-1]).file(), False


def read(cell: Cell) -> Iterator[Row]:
    for form, file, documents in files_of(cell, cell.case.source):
        megabytes = file.stat().st_size / 1e6
        rate = megabytes / cell.topick.reading(file, documents).seconds / cell.case.threads
        row = at_least(form, "MB/s a thread", rate, 50 if file.suffix == ".txt" else 200)
        yield replace(row, note=f"{megabytes:.3g} MB")


def costs(
    cell: Cell, topick: Topick, source: Source, *more_kernels: str
) -> Iterator[tuple[str, Cost]]:
    """Of a sweep of each kernel that a generated shape feeds, and of reading it."""
    for name in ["gibbs"] if "docs" in source.kinds else ["als", "mf", "ctr", *more_kernels]:
        texts = ["--corpus", "news"] if name == "ctr" else []
        row = topick.kernel(name, cell.case.rank, SWEEPS, *source.shape_flags(), *texts)
        yield name, Cost(row["sweep_ms"] / 1e3, row["host_peak_mib"])
    for form, file, documents in files_of(cell, source):
        yield f"reading {form}", topick.reading(file, documents)


def threads(cell: Cell) -> Iterator[Row]:
    """Doubles the threads up to the cell's."""
    most, source = cell.case.threads, cell.case.source
    if most == 1:
        yield Row("", trouble="skipped", note="this needs two threads or more")
        return
    alone = dict(costs(cell, replace(cell.topick, threads=1), source, "top-k"))
    for count in sorted({most, *(2**power for power in range(most.bit_length()))} - {1}):
        for name, cost in costs(cell, replace(cell.topick, threads=count), source, "top-k"):
            speed_up = alone[name].seconds / cost.seconds
            row = at_least(f"{name}, {count} threads", "times one", speed_up, SPEED_UPS.get(count))
            yield replace(row, note=f"{alone[name].seconds:.3g} s to {cost.seconds:.3g} s")


def growth(cell: Cell) -> Iterator[Row]:
    """From a tenth of the cell's data to all of it."""
    tenth = dict(costs(cell, cell.topick, cell.case.source.times(0.1)))
    for name, cost in costs(cell, cell.topick, cell.case.source):
        for what, unit, small, large in (
            ("time", "s", tenth[name].seconds, cost.seconds),
            ("memory", "MiB", tenth[name].peak_mib, cost.peak_mib),
        ):
            note = f"{small:.3g} {unit} to {large:.4g} {unit}"
            yield at_most(f"{name}, {what}", "times", large / small, MOST_GROWTH, note)


def card(cell: Cell) -> Iterator[Row]:
    source, rank = cell.case.source, cell.case.rank
    shape = str(source) if cell.on_card else ""  # the goals are for whole shapes, on a card
    if "docs" in source.kinds:
        rate = cell.topick.kernel("gibbs", rank, 100, *source.shape_flags())["per_second"]
        yield at_least(
            "lda", "G tokens/s", rate / 1e9, CARD_TOKENS.get((shape, rank), 0) / 1e9 or None
        )
        return
    for name in "als", "mf":
        row, key = cell.topick.kernel(name, rank, 20, *source.shape_flags()), (name, shape, rank)
        yield at_most(f"{name}, sweep", "ms", row["sweep_ms"], CARD_MS.get(key))
        yield at_most(f"{name}, set-up", "ms", row["setup_ms"], CARD_SETUP_MS.get(key))
