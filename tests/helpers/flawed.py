"""Generated bots with flaws, each as a bot class and as plain functions for a brute force."""

from functools import cache, lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from mistakebound.bots import Adversary, Learner


class Strategy(NamedTuple):
    """A learner as functions of its memory. `losses` is capped at one more than the lies."""

    predict: object
    """From (memory, losses, round, x) to a label."""
    update: object = lambda memory, x, y: memory
    memory: object = None
    reads_round: bool = False


def create_vote(rows, lies, threshold, discount):
    """A weighted vote of `rows` that predicts 1 from the fraction `threshold` of the weight."""

    def vote(losses, x):
        weights = [discount**loss * (loss <= lies) for loss in losses]
        ones = sum(weight * row[x] for weight, row in zip(weights, rows, strict=True))
        return int(ones >= threshold * sum(weights))

    return vote


def create_biased_vote(rng, rows, lies, rounds):
    vote = create_vote(rows, lies, rng.choice([0.1, 0.25, 0.35, 0.65, 0.8]), rng.choice([0.25, 1]))
    return Strategy(lambda memory, losses, round_number, x: vote(losses, x))


def create_wrong_point(rng, rows, lies, rounds):
    """It is wrong at one point: always, or only until that point has occurred once or twice."""
    vote, wrong = create_vote(rows, lies, 0.5, 0.5), rng.randrange(len(rows[0]))
    limit = rng.choice([1, 2, rounds])
    return Strategy(
        lambda count, losses, round_number, x: vote(losses, x) ^ (x == wrong and count < limit),
        lambda count, x, y: count + (x == wrong and count < limit < rounds),
        0,
    )


def create_round_dependent(rng, rows, lies, rounds):
    votes = [create_vote(rows, lies, level, 0.5) for level in (0.5, rng.choice([0.1, 0.9]))]
    period, wrong_round = rng.randint(2, 3), rng.randint(1, 2 * rounds)
    return Strategy(
        lambda memory, losses, round_number, x: (
            votes[round_number % period == 0](losses, x) ^ (round_number == wrong_round)
        ),
        reads_round=True,
    )


def create_off_by_one_search(rng, rows, lies, rounds):
    middle_offset, low_offset, high_offset = rng.randint(-2, 2), *rng.choices([0, 0, 1], k=2)
    return Strategy(
        lambda ends, losses, round_number, x: int(2 * x < ends[0] + ends[1] + middle_offset),
        lambda ends, x, y: (
            (max(ends[0], x + 1 - low_offset), ends[1])
            if y
            else (ends[0], min(ends[1], x + high_offset))
        ),
        (0, len(rows[0])),
    )


FLAWS = create_biased_vote, create_wrong_point, create_round_dependent, create_off_by_one_search


def add_capped_losses(losses, rows, lies, x, y):
    return tuple(
        min(loss + (row[x] != y), lies + 1) for loss, row in zip(losses, rows, strict=True)
    )


def create_learner(name, strategy, rows, lies):
    # A bot that refers to a NamedTuple gets its own global generators, which slows every move.
    predict, update, memory, reads_round = strategy

    class Flawed(Learner):
        def start(self):
            self.memory, self.losses = memory, (0,) * len(rows)

        def predict(self, x):
            return predict(self.memory, self.losses, self.game.round if reads_round else None, x)

        def update(self, x, y):
            self.memory = update(self.memory, x, y)
            self.losses = add_capped_losses(self.losses, rows, lies, x, y)

    return type(name, (Flawed,), {})


@lru_cache(maxsize=2**14)
def list_successors(losses, rows, lies, x):
    """Each legal label of `x`, with the losses after it. Every strategy on `rows` shares this."""
    successors = ((y, add_capped_losses(losses, rows, lies, x, y)) for y in (0, 1))
    return [(y, after) for y, after in successors if min(after) <= lies]


def compute_max_mistakes(strategy, rows, lies, rounds):
    rows, predict = tuple(rows), cache(strategy.predict)

    @cache
    def maximise(memory, losses, round_number):
        if round_number > rounds:
            return 0
        visible_round = round_number if strategy.reads_round else None
        return max(
            (predict(memory, losses, visible_round, x) != y)
            + maximise(strategy.update(memory, x, y), after, round_number + 1)
            for x in range(len(rows[0]))
            for y, after in list_successors(losses, rows, lies, x)
        )

    return maximise(strategy.memory, (0,) * len(rows), 1)


class Automaton(NamedTuple):
    """An adversary. Each table is indexed by its state, and the last two by the prediction too."""

    points: list
    labels: list
    transitions: list

    @classmethod
    def create(cls, rng, point_count):
        states = range(rng.randint(2, 8))
        return cls(
            [rng.randrange(point_count) for _ in states],
            [[p ^ (rng.random() < 0.8) for p in (0, 1)] for _ in states],
            [[rng.choice(states) for _ in (0, 1)] for _ in states],
        )

    def create_adversary(self, name):
        points, labels, transitions = self  # See `create_learner`.

        class Scripted(Adversary):
            state = 0

            def pick(self):
                return points[self.state]

            def label(self, x, p):
                y = labels[self.state][p]
                return y if y in self.game.legal_labels(x) else 1 - y

            def update(self, x, p, y):
                self.state = transitions[self.state][p]

        return type(name, (Scripted,), {})

    def compute_min_mistakes(self, rows, lies, rounds):
        @cache
        def minimise(state, losses, rounds_left):
            if not rounds_left:
                return 0
            x, totals = self.points[state], []
            for p in (0, 1):
                y = self.labels[state][p]
                y = y if min(add_capped_losses(losses, rows, lies, x, y)) <= lies else 1 - y
                after = add_capped_losses(losses, rows, lies, x, y)
                totals.append(
                    (p != y) + minimise(self.transitions[state][p], after, rounds_left - 1)
                )
            return min(totals)

        return minimise(0, (0,) * len(rows), rounds)


def compute_worst_regret(weigh, expert_count, rounds, uses_regrets=False):
    """Over all 0/1 losses, for weights from (losses, regrets, squared regrets, round).

    Every distinct state is kept. A learner that reads only the losses has few.
    """
    vectors = np.array(list(product((0, 1), repeat=expert_count)), float)
    states, totals = np.zeros((1, 3, expert_count)), np.zeros(1)
    for round_number in range(1, rounds + 1):
        weights = weigh(*states.transpose(1, 0, 2), round_number)
        mixture_losses = weights @ vectors.T / weights.sum(axis=1, keepdims=True)
        regrets = (mixture_losses[:, :, None] - vectors) * uses_regrets
        steps = np.stack([np.broadcast_to(vectors, regrets.shape), regrets, regrets**2], axis=2)
        states = (states[:, None] + steps).reshape(-1, 3, expert_count)
        totals = (totals[:, None] + mixture_losses).ravel()
        best_first = np.argsort(-totals)
        keys = np.ascontiguousarray(states[best_first].reshape(len(totals), -1).round(10) + 0.0)
        _, first_indices = np.unique(keys.view(f"V{keys.shape[1] * 8}"), return_index=True)
        states, totals = states[best_first[first_indices]], totals[best_first[first_indices]]
    return float((totals - states[:, 0].min(axis=1)).max())
