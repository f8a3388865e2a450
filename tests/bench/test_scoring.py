"""The comparison's scorers against plain loops, and its reading of curves and targets."""

import math
import unittest
from types import SimpleNamespace

import numpy as np
from comparison.curves import Curve, Metric, Point
from comparison.rows import Row, at_least, at_most
from comparison.scoring import FOLD_IN_STEPS, Perplexity, recall, rmse


def sparse(dense):
    rows, columns = np.nonzero(dense)
    offsets = np.searchsorted(rows, np.arange(len(dense) + 1))
    return SimpleNamespace(indptr=offsets, indices=columns, data=dense[rows, columns])


class Scorers(unittest.TestCase):
    def setUp(self):
        self.random = np.random.default_rng(7)
        self.users, self.items = self.random.normal(size=(30, 4)), self.random.normal(size=(25, 4))
        parts = self.random.integers(5, size=(30, 25))
        stars = self.random.integers(1, 6, size=parts.shape)
        self.train, self.test = stars * (parts == 0), stars * (parts == 1)
        self.test[3] = 0

    def test_perplexity_is_that_of_a_fold_in_token_by_token(self):
        bags = self.random.poisson(0.4, size=(8, 40))
        bags[2] = bags[:, 5] = 0
        topics, alpha = self.random.dirichlet([0.3] * 40, size=3), np.array([0.1, 0.5, 2])
        scorer = Perplexity(sparse(bags), 3)

        logs = []
        for seen, unseen in scorer.halves:
            theta = alpha / alpha.sum()
            for _ in range(FOLD_IN_STEPS):
                shares = [theta * topics[:, word] / (theta @ topics[:, word]) for word in seen]
                theta = (alpha + sum(shares)) / (alpha.sum() + len(seen))
            logs += [math.log(theta @ topics[:, word]) for word in unseen]
        self.assertAlmostEqual(scorer(topics[:, scorer.words], alpha), math.exp(-np.mean(logs)), 3)

        rejoined = [np.bincount(np.concatenate(pair), minlength=40) for pair in scorer.halves]
        self.assertCountEqual([bag.tolist() for bag in rejoined], bags.tolist())
        self.assertEqual(len(logs), (bags.sum(axis=1) // 2).sum())

    def test_uniform_topics_have_the_perplexity_of_the_vocabulary(self):
        scorer = Perplexity(sparse(self.random.poisson(1, size=(5, 20))), 4)
        self.assertAlmostEqual(scorer(np.full((4, len(scorer.words)), 1 / 20), np.ones(4)), 20, 3)

    def test_recall_is_that_of_sorted_lists_without_training_likes(self):
        for length in 1, 6, 100:
            shares = []
            for user, known, wanted in zip(self.users, self.train, self.test, strict=True):
                best = sorted(np.flatnonzero(known == 0), key=lambda i, u=user: -u @ self.items[i])
                if wanted.any():
                    shares.append(
                        np.count_nonzero(wanted[best[:length]]) / np.count_nonzero(wanted)
                    )
            found = recall(self.users, self.items, sparse(self.train), sparse(self.test), length)
            self.assertAlmostEqual(found, np.mean(shares))

    def test_rmse_clips_predictions_to_the_scale(self):
        users = 3 * self.users
        errors = [
            min(5, max(1, users[user] @ self.items[item])) - self.test[user, item]
            for user, item in np.argwhere(self.test)
        ]
        found = rmse(users, self.items, sparse(self.train), sparse(self.test))
        self.assertAlmostEqual(found, math.sqrt(np.mean(np.square(errors))))


class Verdicts(unittest.TestCase):
    def test_a_curve_is_timed_where_it_first_reaches_the_goal(self):
        error = Metric("error", sign=-1, slack=0.25)
        runs = (1, 10), (4, 6), (8, 4), (16, 7)
        curve = Curve("any", 0, [Point(time, time, quality, 0) for time, quality in runs])
        self.assertEqual(error.goal(curve), 5)
        self.assertEqual([curve.seconds_to(goal, error) for goal in (11, 8, 4, 3)], [1, 2, 8, None])

    def test_a_ratio_is_above_one_where_topick_is_ahead(self):
        rows = {
            Row("time", "s", 1, 2, target=2): (2, "met"),
            Row("rate", "/s", 1, 2, target=2, more_is_better=True): (0.5, "missed"),
            Row("never got there", "s", None, 2, target=2): (None, "missed"),
            at_most("time", "ms", 200, 100): (0.5, "missed"),
            at_least("rate", "/s", 200, 100): (2, "met"),
            at_least("no goal", "/s", 200, None): (None, ""),
        }
        self.assertEqual({row: (row.ratio, row.verdict) for row in rows}, rows)
