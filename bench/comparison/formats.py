"""Sparse matrices of whole numbers, to and from text files."""

import lzma
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import IO

import numpy as np
from scipy.sparse import csr_matrix

from .scoring import Array


def open_text(path: Path) -> IO[str]:
    """Falls back on the same name with .xz."""
    packed = path.with_name(path.name + ".xz")
    return lzma.open(packed, "rt") if packed.exists() and not path.exists() else path.open()


def from_rows(indices: Sequence[Array], values: Sequence[Array] | None = None) -> csr_matrix:
    """Repeated indices add up."""
    columns = np.concatenate(indices)
    data = np.ones(len(columns), np.int32) if values is None else np.concatenate(values)
    matrix = csr_matrix((data, columns, np.cumsum([0, *map(len, indices)])))
    matrix.sum_duplicates()
    return matrix


def read_counted_lines(path: Path) -> list[Array]:
    with open_text(path) as lines:
        return [np.fromstring(line.replace(":", " "), np.int32, sep=" ")[1:] for line in lines]


def read_ldac(path: Path) -> csr_matrix:
    bags = read_counted_lines(path)
    return from_rows([bag[0::2] for bag in bags], [bag[1::2] for bag in bags])


def read_ratings(path: Path, separator: str) -> csr_matrix:
    with open_text(path) as lines:
        users, items, stars = np.loadtxt(lines, np.int32, delimiter=separator, unpack=True)[:3]
    return csr_matrix((stars, (users, items)))


def write_ldac(path: Path, bags: csr_matrix) -> None:
    with path.open("w") as out:
        for first, last in pairwise(bags.indptr.tolist()):
            pairs = np.column_stack([bags.indices[first:last], bags.data[first:last]])
            out.write(("%d" + " %d:%d" * len(pairs) + "\n") % (len(pairs), *pairs.ravel().tolist()))


def write_table(path: Path, matrix: csr_matrix, rated: bool) -> None:
    entries = matrix.tocoo()
    columns = {"user": entries.row, "item": entries.col} | (
        {"rating": entries.data} if rated else {}
    )
    line = ",".join(["%d"] * len(columns)) + "\n"
    piece = 1 << 16
    with path.open("w") as out:
        out.write(",".join(columns) + "\n")
        for first in range(0, entries.nnz, piece):
            rows = np.column_stack([column[first : first + piece] for column in columns.values()])
            out.write(line * len(rows) % tuple(rows.ravel().tolist()))
