"""Runs each peer in a process of its own, so that its threads, memory and crashes stay its own."""

import importlib.util
import os
import pickle
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar, cast

from ..curves import Curve
from ..process import Unavailable, run
from ..scoring import Array, Sparse
from .work import Job, follow, time_lists

Result = TypeVar("Result")

NAMES = ("tomotopy", "mallet", "gensim", "implicit", "surprise", "faiss", "torch")


def blas_kernels() -> dict[str, str]:
    """The OpenBLAS in some wheels is older than the processor, and would pick slow kernels."""
    features = Path("/proc/cpuinfo").read_text().split()
    for feature, kernels in ("avx512vl", "SkylakeX"), ("avx2", "Haswell"):
        if feature in features:
            return {"OPENBLAS_CORETYPE": kernels}
    return {}


def install_mallet(prefix: Path) -> None:
    if not (prefix / "dist/mallet.jar").exists():
        installer = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
        if installer is None:
            raise Unavailable("put micromamba, mamba or conda on PATH to get it from conda-forge")
        channel = ["--override-channels", "--channel", "conda-forge"]
        run(installer, "create", "--yes", "--prefix", prefix, *channel, "mallet=2.0.8")
    source = Path(__file__).with_name("SteppedMallet.java")
    run(prefix / "bin/javac", "-cp", prefix / "dist/mallet.jar", "-d", prefix / "class", source)


@dataclass
class Peers:
    wanted: list[str]
    cap_seconds: float
    mallet: Path
    scratch: Path
    _prepared: set[str] = field(default_factory=set)
    _curves: dict[str, Curve] = field(default_factory=dict)

    def prepare(self, peer: str) -> None:
        if peer not in self.wanted:
            raise Unavailable("left out by --peers")
        if peer == "mallet" and peer not in self._prepared:
            install_mallet(self.mallet)
        elif peer != "mallet" and importlib.util.find_spec(peer) is None:
            raise Unavailable(f"install it for {sys.executable} with pip")
        self._prepared.add(peer)

    def curve(self, peer: str, job: Job) -> Curve:
        key = f"{peer} {job}"
        if key not in self._curves:
            # Those that train bring threads of their own, and advise one for BLAS.
            arguments = (peer, job, self.cap_seconds, self.mallet)
            self._curves[key] = self._call(follow, arguments, blas_threads=1)
        return self._curves[key]

    def list_seconds(
        self, peer: str, users: Array, items: Array, seen: Sparse, threads: int
    ) -> float:
        return self._call(time_lists, (peer, users, items, seen, threads), blas_threads=threads)

    def _call(
        self, work: Callable[..., Result], arguments: tuple[object, ...], blas_threads: int
    ) -> Result:
        letter = self.scratch / "call.pickle"
        letter.write_bytes(pickle.dumps((work, arguments)))
        env = os.environ | blas_kernels() | {"OPENBLAS_NUM_THREADS": str(blas_threads)}
        run(sys.executable, "-m", __name__, letter, env=env, timeout=120 + 10 * self.cap_seconds)
        return cast(Result, pickle.loads(letter.read_bytes()))
