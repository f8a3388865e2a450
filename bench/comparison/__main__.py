"""Runs topick and its peers on the same data, and writes a table, JSON and plots."""

import argparse
import os
import shlex
import sys
import tempfile
import time
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import TypeVar

from threadpoolctl import threadpool_limits

from . import peers
from .cell import Case, Cell
from .data import Store
from .plan import SUITES, Selection
from .report import Report, fields, machine
from .rows import Row
from .sources import CORPUS_SHAPES, LIKES_SHAPES, PUBLIC, Source
from .topick import Topick

Item = TypeVar("Item")

BUILD = Path(__file__).resolve().parents[2] / "build"
CAP_SECONDS = {"smoke": 0.5, "default": 10, "full": 600}
KERNELS_HELP = """With --docs, --likes, --corpus, --likes-shape, --kernels, --topics, --factors,
--sweeps or --json, topick's kernels are timed alone instead: see build/bin/topick-bench --help."""


def list_of(parse: Callable[[str], Item], expected: str) -> Callable[[str], list[Item]]:
    def items(text: str) -> list[Item]:
        try:
            return list(dict.fromkeys(parse(part) for part in text.split(",")))
        except ValueError:
            raise argparse.ArgumentTypeError(f"expected {expected}, not {text}") from None

    return items


def names_in(known: Collection[str]) -> Callable[[str], list[str]]:
    names = list(known)
    return list_of(lambda name: names[names.index(name)], "some of " + ",".join(names))


def positive(text: str) -> float:
    if not 0 < float(text) < float("inf"):
        raise ValueError(text)
    return float(text)


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "./run bench", description=__doc__, epilog=KERNELS_HELP, allow_abbrev=False
    )
    add = parser.add_argument
    sets = f"{','.join(PUBLIC)} or SHAPE[:SCALE] of {','.join([*CORPUS_SHAPES, *LIKES_SHAPES])}"
    counts = list_of(lambda text: int(positive(str(int(text)))), "whole numbers from 1")
    add(
        "--data", type=Path, metavar="FOLDER", help="the public data sets; else generated ones only"
    )
    add("--suite", type=names_in(SUITES), default=[], help=f"only these of {','.join(SUITES)}")
    add("--set", type=list_of(Source.parse, sets), default=[], help=f"instead of a suite's: {sets}")
    add("--rank", type=counts, default=[], help="topics or factors, instead of a suite's")
    add("--threads", type=counts, default=[], help="thread counts (1,2)")
    add("--peers", type=names_in(peers.NAMES), default=peers.NAMES, help="only these peers")
    add("--device", default="cpu", help="where topick runs: cpu, cuda or cuda:N")
    add("--scale", type=positive, default=1, help="multiplies the size of generated data")
    add(
        "--cap", type=positive, metavar="SECONDS", help="the most that a peer trains in a cell (10)"
    )
    size = parser.add_mutually_exclusive_group().add_argument
    size("--full", dest="size", action="store_const", const="full", help="everything, at full size")
    size(
        "--smoke",
        dest="size",
        action="store_const",
        const="smoke",
        help="only see that it all runs",
    )
    add("--list", action="store_true", help="print the cells, and run nothing")
    add("--out", type=Path, metavar="FOLDER", help="for the results (a new one in WORK/results)")
    add("--work", type=Path, default=BUILD / "comparison", help="for converted data and MALLET")
    add(
        "--programs",
        type=Path,
        default=BUILD / "bin",
        metavar="FOLDER",
        help="topick's (build/bin)",
    )
    parser.set_defaults(size="default")
    return parser


def chosen_cases(parser: argparse.ArgumentParser, flags: argparse.Namespace) -> list[Case]:
    if flags.device.partition(":")[0] not in ("cpu", "cuda"):
        parser.error("--device is cpu, cuda or cuda:N")
    idle = {"card"} if flags.device == "cpu" else {"threads"}
    cases = list(
        Selection(
            size=flags.size,
            suites=flags.suite or [name for name in SUITES if name not in idle],
            sets=flags.set,
            ranks=flags.rank,
            threads=flags.threads,
            cores=len(os.sched_getaffinity(0)),
            scale=flags.scale,
            has_public_data=flags.data is not None,
        ).cases()
    )
    if not cases:
        parser.error("none of these suites takes these data sets")
    for name in sorted({case.source.name for case in cases} & PUBLIC.keys()):
        if flags.data is None or not (flags.data / name).is_dir():
            parser.error(f"--data must name a folder that has {name}/: see docs/benchmark.md")
    return cases


def measure(cell: Cell) -> Iterator[Row]:
    try:
        yield from SUITES[cell.case.suite].measure(cell)
    except Exception as cause:  # whatever it is, the other cells are still worth having
        yield Row("", trouble="failed", note=f"{type(cause).__name__}: {cause}")


def main() -> int:
    parser = make_parser()
    flags = parser.parse_args()
    cases = chosen_cases(parser, flags)
    if flags.list:
        print(*cases, sep="\n")
        return 0

    work, programs = flags.work.resolve(), flags.programs.resolve()
    out = flags.out or work / "results" / time.strftime("%Y-%m-%d-%H%M%S")
    for folder in work, out:
        folder.mkdir(parents=True, exist_ok=True)
    cap = flags.cap or CAP_SECONDS[flags.size]
    about = {"command": shlex.join([*parser.prog.split(), *sys.argv[1:]]), "device": flags.device}
    report = Report(out, about | {"cap on a peer's training": f"{cap:g} s"} | machine())
    store = Store(work / "data", flags.data, programs / "topick-bench")
    print(f"Results go to {out}")

    # The scorer's idle BLAS threads would spin beside the next measurement.
    with tempfile.TemporaryDirectory(dir=work) as scratch, threadpool_limits(1):
        rivals = peers.Peers(flags.peers, cap, work / "mallet", Path(scratch))
        for number, case in enumerate(cases, 1):
            print(f"[{number}/{len(cases)}] {case}", flush=True)
            topick = Topick(programs, Path(scratch), flags.device, case.threads)
            cell, rows, start = Cell(case, store, topick, rivals), [], time.monotonic()
            for row in measure(cell):
                print("   ", " | ".join(filter(None, fields(case, row)[3:])), flush=True)
                rows.append(row)
            report.add(cell, rows, time.monotonic() - start)
    print(report.summary(), "See", out / "results.md")
    return 1 if report.verdicts()["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
