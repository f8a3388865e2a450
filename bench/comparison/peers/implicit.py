from collections.abc import Callable

import numpy as np
from implicit.cpu.als import AlternatingLeastSquares

from ..scoring import LIST_LENGTH, Array, Sparse, recall
from .work import SEED, Trainee


class Model(Trainee):
    """Conjugate gradients, on the objective that topick's options describe."""

    def load(self) -> None:
        options = self.job.options
        self.confidences = self.job.data.train.astype(np.float32)
        self.confidences.data[:] = options["confidence"] / options["background"]
        self.model = AlternatingLeastSquares(
            factors=self.job.rank,
            regularization=options["lambda-user"] / options["background"],
            num_threads=self.job.threads,
            random_state=SEED,
        )

    def advance(self, sweeps: int) -> float:
        """By implicit's own clock, which leaves out the set-up that each call of fit repeats."""
        times: list[float] = []
        self.model.iterations = sweeps
        self.model.fit(self.confidences, False, lambda sweep, seconds, loss: times.append(seconds))
        return sum(times)

    def quality(self) -> float:
        data = self.job.data
        return recall(self.model.user_factors, self.model.item_factors, data.train, data.test)


def lister(users: Array, items: Array, seen: Sparse, threads: int) -> Callable[[], object]:
    model = AlternatingLeastSquares(factors=users.shape[1], num_threads=threads)
    model.user_factors, model.item_factors = users, items
    return lambda: model.recommend(np.arange(len(users)), seen, LIST_LENGTH)
