"""EVO-Tree: a genetic algorithm whose individuals are whole trees.

It follows the program that produced the paper's figures, which differs from the paper's text: the
fitness counts levels and not nodes, leaves mutate too, and the crossover gives two children and
has the two quirks noted in `evo_tree_kernel`.
"""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from mqsrun.learners.base import TreeClassifier
from mqsrun.learners.evo_tree_kernel import (
    LEAF,
    Batch,
    Domains,
    Planes,
    breed,
    count_levels,
    mistakes,
    random_tree,
    subtree_end,
)
from mqsrun.learners.parameters import Count, NonNegative, Probability
from mqsrun.trees.questions import YES, AtMost
from mqsrun.trees.sample import Sample
from mqsrun.trees.tree import Node, Tree

_BATCH = 25  # first trees scored in one call, which Ctrl-C has to wait for


@dataclass(kw_only=True, repr=False, eq=False)
class EvoTreeClassifier(TreeClassifier):
    """A binary tree of threshold tests, bred by a genetic algorithm.

    Categories are compared by their codes, and a missing value counts as the lowest. The class of
    a leaf evolves with the tree, so it need not be the majority of the rows that get there.

    Parameters
    ----------
    population : int, default=500
        The number of trees that survive each generation.
    parents : int, default=26
        The parents chosen, and the children born, in a generation. An even number.
    tournament : int, default=9
        A parent is the fittest of this many trees, drawn with replacement.
    mutation : float, default=0.05
        The chance that a child's node gets a new test or class.
    height_penalty : float, default=0.025 / 15
        The fitness, to be minimised, is the error rate plus this for each level.
    generations : int, default=1000
        The most generations.
    patience : int, default=100
        Stop after this many generations in a row without progress.
    tolerance : float, default=0.001
        The least gain in the best fitness that counts as progress.
    split_probability : float, default=0.5
        The chance that a node of a first tree is a test. Above 0.5 such trees would explode.
    initial_levels : int, default=100
        The most levels of a first tree, up to 1000.
    prune, random_state
        See `TreeClassifier`.

    Attributes
    ----------
    details_ : dict
        The number of `generations` bred, and the `fitness` of the best tree.
    """

    population: Count = 500
    parents: Annotated[int, Field(ge=2, multiple_of=2)] = 26
    tournament: Count = 9
    mutation: Probability = 0.05
    height_penalty: NonNegative = 0.025 / 15
    generations: Count = 1000
    patience: Count = 100
    tolerance: NonNegative = 0.001
    split_probability: Annotated[float, Field(ge=0, le=0.5)] = 0.5
    initial_levels: Annotated[int, Field(ge=1, le=1000)] = 100

    def _grow(self, train: Sample, tune: Sample, rng: np.random.Generator) -> Tree:
        judge = _Judge(train, self.height_penalty)
        trees, fitness = self._first_trees(judge, rng)
        reference, stalled, generation = fitness[0], 0, 0
        while generation < self.generations and stalled < self.patience:
            parents = Batch.of(trees[self._tournaments(fitness, rng)].tolist())
            children = breed(parents, judge.domains, float(self.mutation), rng)
            trees = np.concatenate([trees, np.fromiter(children.trees(), object)])
            fitness = np.concatenate([fitness, judge.fitness(children)])
            survivors = fitness.argsort(kind="stable")[: self.population]  # the older wins a tie
            trees, fitness = trees[survivors], fitness[survivors]
            generation, stalled = generation + 1, stalled + 1
            if abs(reference - fitness[0]) >= self.tolerance:
                reference, stalled = fitness[0], 0
        self.details_ = {"generations": generation, "fitness": float(fitness[0])}
        return _to_tree(trees[0], train)

    def _first_trees(
        self, judge: "_Judge", rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        levels = int(self.initial_levels) if len(judge.domains.columns) else 1
        chance = float(self.split_probability)
        trees = [random_tree(judge.domains, chance, levels, rng) for _ in range(self.population)]
        batches = (Batch.of(trees[at : at + _BATCH]) for at in range(0, len(trees), _BATCH))
        return np.fromiter(trees, object), np.concatenate(list(map(judge.fitness, batches)))

    def _tournaments(self, fitness: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        entrants = (rng.random((self.parents, self.tournament)) * len(fitness)).astype(int)
        return entrants[np.arange(self.parents), fitness[entrants].argmin(axis=1)]


class _Judge:
    """The learning rows in the kernels' form, and the fitness of trees on them."""

    def __init__(self, train: Sample, height_penalty: float) -> None:
        values = [np.unique(codes[~np.isnan(codes)]) for codes in train.X.T]
        starts = np.cumsum([0, *map(len, values)])
        columns = np.flatnonzero(np.diff(starts))
        self.domains = Domains(columns, np.concatenate(values), starts, np.unique(train.y))
        digits = [
            _digits(np.where(np.isnan(codes), 0, known.searchsorted(codes)))
            for known, codes in zip(values, train.X.T, strict=True)
        ]
        digits.append(_digits(train.y))
        self._planes = Planes(np.concatenate(digits), np.cumsum([0, *map(len, digits)]))
        self._rows = _digits(np.ones(len(train), dtype=int))  # without the last word's padding
        self._n_rows, self._height_penalty = len(train), height_penalty

    def fitness(self, batch: Batch) -> np.ndarray:
        levels = count_levels(batch)
        wrong = mistakes(batch, levels.max(), self.domains, self._planes) & self._rows
        return np.bitwise_count(wrong).sum(axis=1) / self._n_rows + self._height_penalty * levels


def _digits(numbers: np.ndarray) -> np.ndarray:
    """A bit plane for each binary digit of the numbers, lowest first."""
    places = np.arange(int(numbers.max()).bit_length())
    bits = np.zeros((len(places), 64 * math.ceil(len(numbers) / 64)), dtype=bool)
    bits[:, : len(numbers)] = numbers >> places[:, None] & 1
    return np.packbits(bits).view(np.uint64).reshape(len(places), bits.shape[1] // 64)


def _to_tree(nodes: np.ndarray, train: Sample) -> Tree:
    def expand(seed: tuple[int, np.ndarray]) -> tuple[Node, list[tuple[int, np.ndarray]]]:
        node, rows = seed
        counts, column, value = train.class_counts(rows), int(nodes[node, 0]), nodes[node, 1]
        if column == LEAF:
            return Node(counts, label=int(value)), []
        is_numeric = train.schema[column].kind == "numeric"
        question = AtMost(column, float(value if is_numeric else math.floor(value)))
        at_most = question.branch(train.X[rows, column]) == YES
        sides = [(subtree_end(nodes, node + 1), rows[at_most]), (node + 1, rows[~at_most])]
        return Node(counts, question), sides

    return Tree.build(train.schema, train.classes, (0, np.arange(len(train))), expand)
