import numpy as np
from surprise import SVD, Dataset, Reader

from ..scoring import rmse
from .work import SEED, Trainee, seconds_of

SETTINGS = {"lr_all": 0.01, "reg_all": 0.04, "init_std_dev": 0.01}


class Model(Trainee):
    """SVD cannot go on from where it stopped, so each stop is a run from the start."""

    epochs = 0
    seconds = 0.0

    def load(self) -> None:
        ratings = self.job.data.train.tocoo()
        # An epoch goes user by user, so its objects lie in memory in that order.
        order = np.lexsort((np.random.default_rng(SEED).random(ratings.nnz), ratings.row))
        columns = (part[order] for part in (ratings.row, ratings.col, ratings.data.astype(float)))
        rows = (
            (int(user), int(item), float(stars), None)
            for user, item, stars in zip(*columns, strict=True)
        )
        self.ratings = Dataset(Reader()).construct_trainset(list(rows))

    def advance(self, sweeps: int) -> float:
        self.epochs += sweeps
        self.model = SVD(self.job.rank, self.epochs, random_state=SEED, **SETTINGS)
        before, self.seconds = self.seconds, seconds_of(lambda: self.model.fit(self.ratings))
        return self.seconds - before

    def quality(self) -> float:
        model, ratings, data = self.model, self.ratings, self.job.data
        users = np.column_stack([model.pu, model.bu + ratings.global_mean, np.ones(len(model.pu))])
        items = np.column_stack([model.qi, np.ones(len(model.qi)), model.bi])
        users = users[[ratings.to_inner_uid(user) for user in range(len(users))]]
        items = items[[ratings.to_inner_iid(item) for item in range(len(items))]]
        return rmse(users, items, data.train, data.test)
