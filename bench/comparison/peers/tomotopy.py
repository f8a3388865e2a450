import numpy as np
import tomotopy

from ..scoring import tokens_of
from .work import SEED, Trainee, seconds_of


class Model(Trainee):
    """Learns alpha every ten sweeps, and picks its own parallel scheme, as by default."""

    def load(self) -> None:
        job = self.job
        alpha = job.options["alpha-sum"] / job.rank
        self.model = tomotopy.LDAModel(k=job.rank, alpha=alpha, eta=job.options["beta"], seed=SEED)
        for document in tokens_of(job.data.train):
            self.model.add_doc(list(map(str, document.tolist())))

    def advance(self, sweeps: int) -> float:
        return seconds_of(lambda: self.model.train(sweeps, self.job.threads, callback_interval=0))

    def quality(self) -> float:
        columns = np.argsort(np.array(list(self.model.used_vocabs), int))[self.job.perplexity.words]
        topics = [self.model.get_topic_word_dist(k)[columns] for k in range(self.job.rank)]
        return self.job.perplexity(np.array(topics), np.array(self.model.alpha))
