"""The held-out scorers, which judge every contestant alike."""

from itertools import pairwise
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

FOLD_IN_STEPS = 50
FOLD_IN_PRODUCTS = 10**8  # in one step, over all documents
MOST_USERS = 2000
LIST_LENGTH = 100


class Sparse(Protocol):
    """Compressed rows, under SciPy's names."""

    indptr: Array
    indices: Array
    data: Array


def columns_of(matrix: Sparse, row: int) -> Array:
    return matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]]


def tokens_of(bags: Sparse) -> list[Array]:
    return [bags.indices[a:b].repeat(bags.data[a:b]) for a, b in pairwise(bags.indptr)]


class Perplexity:
    """Fits a document's proportions to a random half of its tokens, and scores the other half."""

    def __init__(self, test: Sparse, topics: int) -> None:
        random = np.random.default_rng(0)
        documents = tokens_of(test)
        self.halves: list[list[Array]] = []
        products = 0
        for index in random.permutation(len(documents)):
            self.halves.append(np.array_split(random.permutation(documents[index]), 2))
            products += topics * len(np.unique(self.halves[-1][0]))
            if products > FOLD_IN_PRODUCTS:
                break
        self.words = np.unique(np.concatenate([half for pair in self.halves for half in pair]))

    def __call__(self, topic_word: Array, alpha: Array) -> float:
        """`topic_word` has a column for each of `self.words`."""
        by_word = np.ascontiguousarray(topic_word.T, np.float32)
        alpha = alpha.astype(np.float32)
        total, tokens = 0.0, 0
        for seen, unseen in self.halves:
            words, counts = np.unique(self.words.searchsorted(seen), return_counts=True)
            phi, weights = by_word[words], counts.astype(np.float32)
            theta = alpha / alpha.sum()
            for _ in range(FOLD_IN_STEPS):
                theta = alpha + theta * ((weights / (phi @ theta)) @ phi)
                theta /= theta.sum()
            total += np.log(by_word[self.words.searchsorted(unseen)] @ theta).sum(dtype=float)
            tokens += len(unseen)
        return float(np.exp(-total / tokens))


def best_unseen(scores: Array, seen: Array, length: int) -> Array:
    """In no order. Overwrites the scores of the items seen."""
    scores[seen] = -np.inf
    length = min(length, len(scores) - len(seen))
    return np.argpartition(-scores, length - 1)[:length]


def recall(
    users: Array, items: Array, train: Sparse, test: Sparse, length: int = LIST_LENGTH
) -> float:
    """The mean share of a user's test likes that are in their list."""
    tested = np.random.default_rng(0).permutation(np.flatnonzero(np.diff(test.indptr)))[:MOST_USERS]
    shares = []
    for batch in np.array_split(tested, len(tested) // 200 + 1):
        for user, scores in zip(batch, users[batch] @ items.T, strict=True):
            listed = best_unseen(scores, columns_of(train, user), length)
            shares.append(np.isin(columns_of(test, user), listed).mean())
    return float(np.mean(shares))


def rmse(users: Array, items: Array, train: Sparse, test: Sparse) -> float:
    """Predictions are clipped to the range of the training ratings."""
    raters = np.arange(len(test.indptr) - 1).repeat(np.diff(test.indptr))
    predictions = np.einsum("ij,ij->i", users[raters], items[test.indices]).astype(float)
    errors = predictions.clip(train.data.min(), train.data.max()) - test.data
    return float(np.sqrt(np.mean(errors**2)))
