"""Runs and times topick and topick-bench."""

import json
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from .process import run
from .scoring import Array


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    peak_mib: float


def steady(measure: Callable[[], Cost]) -> Cost:
    """Short runs are noisy, and cheap: takes the median of three."""
    first = measure()
    return first if first.seconds > 0.5 else statistics.median_low([first, measure(), measure()])


@dataclass
class Topick:
    programs: Path
    scratch: Path
    device: str
    threads: int

    @property
    def model(self) -> Path:
        return self.scratch / "model.topick"

    @property
    def output(self) -> Path:
        """What the last command printed."""
        return self.scratch / "output.csv"

    def command(self, *words: object) -> Cost:
        """A whole process. Its memory is what it took beyond the idle program's."""
        flags = ["--device", self.device, "--threads", self.threads, "--quiet"]
        cost = steady(lambda: self._process(*words, *flags))
        return Cost(cost.seconds, cost.peak_mib - self._idle_mib)

    def train(self, model: str, *flags: object) -> Cost:
        return self.command("train", model, *flags, "-o", self.model)

    def kernel(self, name: str, rank: int, sweeps: int, *data: object) -> dict[str, float]:
        size = "--topics" if name == "gibbs" else "--factors"
        flags = ["--kernels", name, size, rank, "--sweeps", sweeps, "--device", self.device]
        return self._bench(*data, *flags)

    def reading(self, file: Path, documents: bool) -> Cost:
        def measure() -> Cost:
            row = self._bench("--read", "--docs" if documents else "--likes", file)
            return Cost(row["read_ms"] / 1e3, row["host_peak_mib"])

        return steady(measure)

    def options(self) -> dict[str, Any]:
        """Those of the last model, the defaults that it chose too."""
        return dict(json.loads((self._export() / "manifest.json").read_text())["options"])

    def vectors(self) -> tuple[Array, Array]:
        """The last model's users and items, in the order of their ids."""
        folder = self._export()
        users, items = (
            np.load(folder / f"{side}_vectors.npy")[places(folder / f"{side}_ids.json")]
            for side in ("user", "item")
        )
        return users, items

    def topics(self, words: Array) -> tuple[Array, Array]:
        """The last model's probabilities of these words, and its alpha."""
        folder = self._export()
        columns = places(folder / "vocabulary.json")[words]
        topic_word = np.load(folder / "topic_word.npy", mmap_mode="r")
        return topic_word.take(columns, axis=1), np.load(folder / "alpha.npy")

    @cached_property
    def _idle_mib(self) -> float:
        return self._process("--version", output=self.scratch / "version").peak_mib

    def _process(self, *words: object, output: Path | None = None) -> Cost:
        # A child of this process would inherit its peak memory; a child of GNU time does not.
        peak = self.scratch / "peak"
        with (output or self.output).open("w") as out:
            start = time.perf_counter()
            run("time", "-f", "%M", "-o", peak, self.programs / "topick", *words, stdout=out)
            seconds = time.perf_counter() - start
        return Cost(seconds, int(peak.read_text()) / 1024)

    def _bench(self, *flags: object) -> dict[str, float]:
        printed = run(self.programs / "topick-bench", *flags, "--threads", self.threads, "--json")
        return dict(json.loads(printed)[0])

    def _export(self) -> Path:
        folder = self.scratch / "export"
        run(self.programs / "topick", "export", self.model, "--to", "npy", "-o", folder)
        return folder


def places(ids: Path) -> Array:
    """Where 0, 1, 2 ... stand in an exported list."""
    return np.argsort(np.array(json.loads(ids.read_text()), int))
