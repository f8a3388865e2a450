#!/usr/bin/env python3
"""Trains LDA with topick and its peers on one thread, and prints speed and held-out perplexity.

Every tenth document is held out. One scorer serves all: it fits a document's proportions to a
random half of its tokens, with the contestant's topics and alpha fixed, and scores the other half.
"""

import argparse
import gzip
import json
import lzma
import resource
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import tomotopy
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Document = NDArray[np.int64]

BETA = 0.01
FOLD_IN_STEPS = 50


@dataclass
class Job:
    documents: list[Document]
    words: int
    topics: int
    sweeps: int
    seed: int
    folder: Path

    @property
    def alpha_sum(self) -> float:
        """Where everyone starts: topick's default."""
        return min(round(sum(map(len, self.documents)) / len(self.documents)), 50)


@dataclass
class Fit:
    topic_word: Floats
    alpha: Floats
    seconds: float


def read_corpus(path: Path) -> list[Document]:
    with lzma.open(path, "rt") if path.suffix == ".xz" else path.open() as lines:
        bags = [[pair.split(":") for pair in line.split()[1:]] for line in lines]
    return [np.repeat(*np.array(bag, dtype=np.int64).T) for bag in bags if bag]


def split(corpus: list[Document]) -> tuple[list[Document], list[Document], int]:
    """Returns training and test documents over the training words, and the number of those."""
    train = [document for i, document in enumerate(corpus) if i % 10 != 9]
    known = np.unique(np.concatenate(train))
    test = [document[np.isin(document, known)] for document in corpus[9::10]]
    return [known.searchsorted(d) for d in train], [known.searchsorted(d) for d in test], len(known)


def perplexity(fit: Fit, test: list[Document]) -> float:
    random = np.random.default_rng(0)
    by_word = np.ascontiguousarray(fit.topic_word.T)
    total, tokens = 0.0, 0
    for document in test:
        seen, unseen = np.array_split(random.permutation(document), 2)
        words, counts = np.unique(seen, return_counts=True)
        phi = by_word[words]
        theta = fit.alpha / fit.alpha.sum()
        for _ in range(FOLD_IN_STEPS):
            theta = fit.alpha + theta * ((counts / (phi @ theta)) @ phi)
            theta /= theta.sum()
        total += np.log(by_word[unseen] @ theta).sum()
        tokens += len(unseen)
    return float(np.exp(-total / tokens))


def run(*command: object) -> float:
    """Returns the processor seconds that the command took."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([str(part) for part in command], check=True, capture_output=True)
    return float(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)


def fit_topick(job: Job, program: Path, flags: list[str]) -> Fit:
    """Times the whole command: reading and saving too."""
    corpus, model = job.folder / "train.ldac", job.folder / "lda.topick"
    with corpus.open("w") as out:
        for document in job.documents:
            words, counts = np.unique(document, return_counts=True)
            pairs = [f"{word}:{count}" for word, count in zip(words, counts, strict=True)]
            print(len(pairs), *pairs, file=out)
    options = f"--topics {job.topics} --iterations {job.sweeps} --seed {job.seed} --threads 1"
    seconds = run(program, "train", "lda", "--docs", corpus, "-o", model, *options.split(), *flags)
    run(program, "export", model, "--to", "npy", "-o", job.folder)
    order = np.argsort(np.array(json.loads((job.folder / "vocabulary.json").read_text()), int))
    topic_word = np.load(job.folder / "topic_word.npy")[:, order].astype(float)
    return Fit(topic_word, np.load(job.folder / "alpha.npy").astype(float), seconds)


def fit_tomotopy(job: Job) -> Fit:
    """Times training alone. Alpha is learned, as by default."""
    model = tomotopy.LDAModel(
        k=job.topics, alpha=job.alpha_sum / job.topics, eta=BETA, seed=job.seed
    )
    for document in job.documents:
        model.add_doc([str(word) for word in document])
    start = time.process_time()
    model.train(job.sweeps, workers=1)
    seconds = time.process_time() - start
    order = np.argsort(np.array(list(model.used_vocabs), int))
    topic_word = np.array([model.get_topic_word_dist(k) for k in range(job.topics)], float)
    return Fit(topic_word[:, order], np.array(model.alpha, float), seconds)


def fit_mallet(job: Job, program: Path) -> Fit:
    """Times train-topics, not the import. Alpha and beta are learned."""
    text, data = job.folder / "train.txt", job.folder / "train.mallet"
    text.write_text("".join(f"d x {' '.join(map(str, d))}\n" for d in job.documents))
    reading = "--keep-sequence --token-regex [0-9]+"
    run(program, "import-file", "--input", text, "--output", data, *reading.split())
    options = (
        f"--num-topics {job.topics} --num-iterations {job.sweeps} --random-seed {job.seed} "
        f"--alpha {job.alpha_sum} --beta {BETA} --optimize-interval 10 --optimize-burn-in 50 "
        f"--show-topics-interval 0 --num-threads 1"
    )
    state = job.folder / "state.gz"
    seconds = run(
        program, "train-topics", "--input", data, "--output-state", state, *options.split()
    )
    with gzip.open(state, "rt") as lines:
        next(lines)
        alpha, beta = (np.array(next(lines).split()[2:], float) for _ in range(2))
        words, topics = np.loadtxt(lines, dtype=int, usecols=(4, 5), unpack=True)
    weights = np.full((job.topics, job.words), beta[0])
    np.add.at(weights, (topics, words), 1)
    return Fit(weights / weights.sum(axis=1, keepdims=True), alpha, seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="LDA-C, plain or .xz")
    parser.add_argument("--topics", type=int, default=100)
    parser.add_argument("--sweeps", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--topick", type=Path, default=Path("build/bin/topick"))
    parser.add_argument("--flags", default="--device cpu", help="more flags for topick train")
    parser.add_argument("--mallet", type=Path, help="MALLET's launcher, if it is to take part")
    arguments = parser.parse_args()

    train, test, words = split(read_corpus(arguments.corpus))
    work = sum(map(len, train)) * arguments.sweeps
    with tempfile.TemporaryDirectory() as folder:
        job = Job(train, words, arguments.topics, arguments.sweeps, arguments.seed, Path(folder))
        fits = {"topick": fit_topick(job, arguments.topick, arguments.flags.split())}
        fits["tomotopy"] = fit_tomotopy(job)
        if arguments.mallet:
            fits["mallet"] = fit_mallet(job, arguments.mallet)
    for name, fit in fits.items():
        print(
            f"{name:9} {1e-6 * work / fit.seconds:6.1f} M tokens/s"
            f"  perplexity {perplexity(fit, test):7.1f}  alpha sum {fit.alpha.sum():.2f}"
        )


if __name__ == "__main__":
    main()
