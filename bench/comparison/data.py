"""Splits each data set once, and keeps it in the forms that the contestants read."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy.sparse import csr_matrix, load_npz, save_npz

from .formats import write_ldac, write_table
from .process import Failure
from .scoring import Array, tokens_of
from .sources import CORPUS_SHAPES, PUBLIC, Kind, Source, newsgroup_posts

MOST_TEST_DOCUMENTS = 5000
MOST_TEST_PAIRS = 500_000


@dataclass
class Split:
    """Rows and columns are numbered from 0, and each has a training entry."""

    folder: Path
    kind: Kind

    @cached_property
    def train(self) -> csr_matrix:
        return load_npz(self.folder / "train.npz")

    @cached_property
    def test(self) -> csr_matrix:
        return load_npz(self.folder / "test.npz")

    def file(self, part: str = "train") -> Path:
        return self.folder / (part + (".ldac" if self.kind == "docs" else ".csv"))

    def flags(self, part: str = "train") -> list[object]:
        return [f"--{self.kind}", self.file(part)]


def hold_out(whole: csr_matrix, kind: Kind) -> tuple[csr_matrix, csr_matrix, Array]:
    """Returns the training and test parts, and which columns they kept."""
    if kind == "docs":
        whole = whole[whole.getnnz(axis=1) > 0]
        step = max(10, whole.shape[0] // MOST_TEST_DOCUMENTS)
        held = np.arange(whole.shape[0]) % step == step - 1
        train, test = whole[~held], whole[held]
    else:
        share = min(0.2 if kind == "likes" else 0.1, MOST_TEST_PAIRS / whole.nnz)
        test = whole.copy()
        test.data *= np.random.default_rng(0).random(whole.nnz) < share
        test.eliminate_zeros()
        train = whole - test
        users = train.getnnz(axis=1) > 0
        train, test = train[users], test[users]
    columns = np.flatnonzero(train.getnnz(axis=0))
    return train[:, columns], test[:, columns], columns


@dataclass
class Store:
    folder: Path
    public: Path | None
    generator: Path

    def split(self, source: Source, kind: Kind) -> Split:
        def write(folder: Path) -> None:
            whole = self._whole(source, kind)
            if kind == "likes":
                whole = (whole > 0).astype(np.int32)
            train, test, columns = hold_out(whole, kind)
            folder.mkdir(exist_ok=True)
            np.save(folder / "columns.npy", columns)
            for part, matrix in ("train", train), ("test", test):
                save_npz(folder / f"{part}.npz", matrix, compressed=False)
                if kind == "docs":
                    write_ldac(Split(folder, kind).file(part), matrix)
                else:
                    write_table(Split(folder, kind).file(part), matrix, rated=kind == "ratings")

        return Split(self.cached(source, kind, write), kind)

    def item_texts(self, source: Source) -> Path:
        """A document for each item of the likes: the set's own, or else a generated abstract."""

        def write(path: Path) -> None:
            items = np.load(self.split(source, "likes").folder / "columns.npy")
            if "docs" in source.kinds:
                write_ldac(path, self._whole(source, "docs")[items])
            else:
                abstracts = Source("abstracts", (len(items) + 0.5) / CORPUS_SHAPES["abstracts"])
                write_ldac(path, self._whole(abstracts, "docs"))

        return self.cached(source, "items.ldac", write)

    def raw_text(self, source: Source) -> Path:
        """A document a line. Only 20news has its text; other sets get made-up words."""

        def write(path: Path) -> None:
            if source.name == "20news":
                lines = newsgroup_posts(self._public(source))
            else:
                bags = self.split(source, "docs").train
                letters = str.maketrans("0123456789", "etaoinshrd")
                words = [f"w{word}".translate(letters) for word in range(bags.shape[1])]
                lines = [" ".join(words[word] for word in bag) for bag in tokens_of(bags)]
            path.write_text("\n".join(lines) + "\n", encoding="utf-8")

        return self.cached(source, "lines.txt", write)

    def cached(self, owner: object, name: str, write: Callable[[Path], None]) -> Path:
        """A file or folder takes its name only when it is whole."""
        path = self.folder / f"{owner}-{name}".replace(":", "-")
        if not path.exists():
            self.folder.mkdir(parents=True, exist_ok=True)
            draft = path.with_name(path.name + ".part")
            write(draft)
            draft.rename(path)
        return path

    def _public(self, source: Source) -> Path:
        if self.public is None:
            raise Failure(f"{source} needs --data")
        return self.public / source.name

    def _whole(self, source: Source, kind: Kind) -> csr_matrix:
        if source.generated:
            return source.generate(self.generator, self.folder)
        return PUBLIC[source.name][kind](self._public(source))
