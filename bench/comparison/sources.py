"""The data sets as they come: public ones from a folder, and generated ones from topick-bench."""

import re
import tarfile
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from scipy.sparse import csr_matrix

from .formats import from_rows, read_counted_lines, read_ldac, read_ratings
from .process import run

Kind = Literal["docs", "likes", "ratings"]  # as in topick's flags

CORPUS_SHAPES = {"news": 300_000, "abstracts": 8_200_000}  # documents at scale 1
LIKES_SHAPES = ("netflix", "million", "sparse")
CATALOGUE = "catalogue"  # a million items, which one suite makes for itself


def newsgroup_posts(folder: Path) -> list[str]:
    """The bodies, each on one line."""
    with tarfile.open(folder / "20news-bydate.tar.xz") as archive:
        files = (archive.extractfile(member) for member in archive)
        posts = [file.read().decode("latin-1") for file in files if file]
    return [" ".join(post.partition("\n\n")[2].split()) for post in posts]


def newsgroup_bags(folder: Path) -> csr_matrix:
    """Words of three letters or more that are in five posts, and in at most a tenth of them."""
    ids: dict[str, int] = {}
    posts = (re.findall("[a-z]{3,}", post.lower()) for post in newsgroup_posts(folder))
    bags = from_rows([np.array([ids.setdefault(w, len(ids)) for w in post], int) for post in posts])
    spread = bags.getnnz(axis=0)
    return bags[:, (spread >= 5) & (spread <= bags.shape[0] / 10)]


def film_ratings(folder: Path) -> csr_matrix:
    return read_ratings(folder / "ratings.tsv", "\t")


PUBLIC: dict[str, dict[Kind, Callable[[Path], csr_matrix]]] = {
    "ap": {"docs": lambda folder: read_ldac(folder / "ap.dat")},
    "nips": {"docs": lambda folder: read_ldac(folder / "nips.ldac")},
    "20news": {"docs": newsgroup_bags},
    "ungdc": {"docs": lambda folder: read_ldac(folder / "ungdc.ldac")},
    "citeulike-a": {
        "docs": lambda folder: read_ldac(folder / "titletags-mult.dat"),
        "likes": lambda folder: from_rows(read_counted_lines(folder / "users.dat")),
    },
    "ml-1m": {"likes": lambda folder: film_ratings(folder) >= 4, "ratings": film_ratings},
}


@dataclass(frozen=True)
class Source:
    name: str
    scale: float = 1

    @staticmethod
    def parse(text: str) -> "Source":
        """`ap`, `netflix`, or `netflix:0.1` for a tenth of its users."""
        name, _, scale = text.partition(":")
        source = Source(name, float(scale or 1))
        if not (source.scale > 0 if source.generated else name in PUBLIC and not scale):
            raise ValueError(text)
        return source

    def __str__(self) -> str:
        return self.name if self.scale == 1 else f"{self.name}:{self.scale:g}"

    @property
    def generated(self) -> bool:
        return self.name in (*CORPUS_SHAPES, *LIKES_SHAPES, CATALOGUE)

    @property
    def kinds(self) -> tuple[Kind, ...]:
        if not self.generated:
            return tuple(PUBLIC[self.name])
        if self.name in LIKES_SHAPES:
            return ("likes", "ratings")
        return ("docs",) if self.name in CORPUS_SHAPES else ()

    def times(self, factor: float) -> "Source":
        return Source(self.name, self.scale * factor) if self.generated else self

    def shape_flags(self) -> list[object]:
        flag = "--corpus" if self.name in CORPUS_SHAPES else "--likes-shape"
        return [flag, self.name, "--scale", self.scale]

    def generate(self, generator: Path, scratch: Path) -> csr_matrix:
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            run(generator, *self.shape_flags(), "--write", folder)
            if self.name in CORPUS_SHAPES:
                return read_ldac(Path(folder, "docs.ldac"))
            return read_ratings(Path(folder, "ratings.csv"), ",")
