"""Keeps the results on disk as they come: a Markdown page, JSON, and the plots."""

import importlib.metadata
import json
import os
import platform
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any

from .cell import Case, Cell
from .peers import blas_kernels
from .plots import plot
from .rows import Row

PACKAGES = {"tomotopy", "gensim", "implicit", "scikit-surprise", "faiss-cpu", "torch", "numpy"}
COLUMNS = "Data Rank Threads Measure topick Peer Theirs Ratio Target Verdict Note".split()


def machine() -> dict[str, object]:
    names = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    installed = {found.name: found.version for found in importlib.metadata.distributions()}
    return {
        "processor": names[0] if names else platform.machine(),
        "cores": len(os.sched_getaffinity(0)),
        "load at the start": round(os.getloadavg()[0], 1),
        "topick's OPENBLAS_CORETYPE": os.environ.get("OPENBLAS_CORETYPE", "unset"),
        "the peers' OPENBLAS_CORETYPE": blas_kernels().get("OPENBLAS_CORETYPE", "the same"),
        "packages": ", ".join(f"{n} {installed[n]}" for n in sorted(PACKAGES & installed.keys())),
    }


def figure(value: float | None, unit: str = "") -> str:
    if value is None:
        return ""
    return f"{value:,.0f} {unit}".strip() if value >= 100 else f"{value:.3g} {unit}".strip()


def fields(case: Case, row: Row) -> list[str]:
    return [
        str(case.source),
        str(case.rank or ""),
        str(case.threads),
        row.measure,
        figure(row.ours, row.unit),
        row.peer or ("goal" if row.theirs else ""),
        figure(row.theirs),
        figure(row.ratio),
        figure(row.target),
        row.verdict if row.verdict in ("met", "") else f"**{row.verdict}**",
        row.note.replace("|", "/"),
    ]


def table(header: list[str], lines: Iterable[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(line)} |" for line in [header, ["---"] * len(header), *lines])


def shortfall(row: Row) -> float:
    return (row.ratio or 0) / (row.target or 1)


@dataclass
class Report:
    folder: Path
    about: dict[str, object]
    rows: list[tuple[Case, Row]] = field(default_factory=list)
    plots: dict[Case, str] = field(default_factory=dict)
    cells: list[dict[str, Any]] = field(default_factory=list)

    def add(self, cell: Cell, rows: list[Row], seconds: float) -> None:
        case = cell.case
        self.rows += [(case, row) for row in rows]
        self.cells.append(
            {
                "suite": case.suite,
                "data": str(case.source),
                "rank": case.rank,
                "threads": case.threads,
                "wall_seconds": seconds,
                "rows": [
                    asdict(row) | {"ratio": row.ratio, "verdict": row.verdict} for row in rows
                ],
                "metric": cell.metric,
                "curves": [asdict(curve) for curve in cell.curves],
            }
        )
        if any(curve.points for curve in cell.curves):
            self.plots[case] = re.sub(r"[ ,:]+", "-", str(case)) + ".png"
            plot(self.folder / self.plots[case], str(case), cell.metric, cell.curves)
        results = json.dumps({"about": self.about, "cells": self.cells}, indent=1)
        (self.folder / "results.json").write_text(results + "\n")
        (self.folder / "results.md").write_text("\n\n".join(self._sections()) + "\n")

    def verdicts(self) -> Counter[str]:
        return Counter(row.verdict for _, row in self.rows if row.verdict)

    def summary(self) -> str:
        counts = ", ".join(f"{count} {verdict}" for verdict, count in self.verdicts().items())
        return f"Targets: {counts or 'none'}."

    def _sections(self) -> Iterable[str]:
        yield "# topick and its peers"
        yield "\n".join(f"- {name}: {value}" for name, value in self.about.items())
        yield f"{self.summary()} A ratio above 1 means that topick is ahead."
        unmet = [(case, row) for case, row in self.rows if row.verdict not in ("met", "")]
        if unmet:
            unmet.sort(key=lambda pair: shortfall(pair[1]))
            yield "## Not met, the worst first"
            yield table(["Suite", *COLUMNS], ([c.suite, *fields(c, row)] for c, row in unmet))
        for suite, rows in groupby(self.rows, lambda pair: pair[0].suite):
            yield f"## {suite}"
            yield table(COLUMNS, (fields(*pair) for pair in rows))
            if plots := [f"![{c}]({name})" for c, name in self.plots.items() if c.suite == suite]:
                yield "\n".join(plots)
