import subprocess
from pathlib import Path

import numpy as np

from ..scoring import Array, tokens_of
from .work import SEED, Job, Trainee, seconds_of


class Model(Trainee):
    """Talks to SteppedMallet.java, which ends when this process does."""

    def __init__(self, job: Job, mallet: Path) -> None:
        super().__init__(job, mallet)
        jars = f"{mallet}/class:{mallet}/dist/*"
        # A heap that starts small and may grow, so that its size tells what MALLET needs.
        heap = ["-XX:+UseSerialGC", "-Xms16m", "-XX:MaxRAMPercentage=80"]
        heap += ["-XX:+ExitOnOutOfMemoryError"]
        settings = [job.rank, job.options["alpha-sum"], job.options["beta"], job.threads, SEED]
        command = [f"{mallet}/bin/java", *heap, "-cp", jars, "SteppedMallet", *map(str, settings)]
        self.java = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.process = str(self.java.pid)
        self._receive(">i4", 1)

    def load(self) -> None:
        bags = self.job.data.train
        lengths = np.ravel(bags.sum(axis=1))
        self.words = np.concatenate(tokens_of(bags))
        self._send(np.concatenate([bags.shape, lengths, self.words]))
        self._receive(">i4", 1)

    def advance(self, sweeps: int) -> float:
        self._send(np.array([sweeps]))
        return seconds_of(lambda: self._receive(">i4", 1))

    def quality(self) -> float:
        rank, perplexity = self.job.rank, self.job.perplexity
        self._send(np.array([0]))
        alpha, beta = self._receive(">f8", rank), self._receive(">f8", 1)[0]
        topics = self._receive(">i4", len(self.words))
        scored = np.isin(self.words, perplexity.words)
        weights = np.full((len(perplexity.words), rank), beta, np.float32)
        np.add.at(weights, (perplexity.words.searchsorted(self.words[scored]), topics[scored]), 1)
        weights /= np.bincount(topics, minlength=rank) + beta * self.job.data.train.shape[1]
        return perplexity(weights.T, alpha)

    def _send(self, numbers: Array) -> None:
        assert self.java.stdin
        self.java.stdin.write(numbers.astype(">i4").tobytes())
        self.java.stdin.flush()

    def _receive(self, dtype: str, count: int) -> Array:
        assert self.java.stdout
        size = np.dtype(dtype).itemsize * count
        received = self.java.stdout.read(size)
        if len(received) < size:
            raise SystemExit(f"Java ended with status {self.java.wait()}")
        return np.frombuffer(received, dtype)
