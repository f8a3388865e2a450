import numpy as np
from gensim.matutils import Sparse2Corpus
from gensim.models import LdaModel
from gensim.utils import FakeDict

from .work import SEED, Trainee, seconds_of


class Model(Trainee):
    """Online variational Bayes on one thread. A sweep is a pass over the documents."""

    def load(self) -> None:
        bags = self.job.data.train
        order = np.random.default_rng(SEED).permutation(bags.shape[0])
        self.corpus = list(Sparse2Corpus(bags[order], documents_columns=False))
        self.model = LdaModel(
            num_topics=self.job.rank,
            id2word=FakeDict(bags.shape[1]),
            eta=0.1,
            offset=10,
            chunksize=min(2000, max(100, bags.shape[0] // 10)),
            eval_every=None,
            random_state=SEED,
        )

    def advance(self, sweeps: int) -> float:
        seconds = 0.0
        for _ in range(sweeps):
            self.model.state.numdocs = 0  # or it would take the documents for new ones
            seconds += seconds_of(lambda: self.model.update(self.corpus))
        return seconds

    def quality(self) -> float:
        perplexity = self.job.perplexity
        return perplexity(self.model.get_topics()[:, perplexity.words], self.model.alpha)
