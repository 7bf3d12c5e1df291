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
    Domains,
    Population,
    Task,
    evolve,
    free_slots,
    plant,
    subtree_end,
    tree_in,
)
from mqsrun.learners.parameters import Count, NonNegative, Probability
from mqsrun.learners.tables import domain
from mqsrun.trees.questions import YES, AtMost
from mqsrun.trees.sample import Sample
from mqsrun.trees.tree import Node, Tree

_ROWS_PER_CALL = 10**7  # trees × rows that one kernel call scores, and Ctrl-C has to wait for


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
        task = _task(train, self.height_penalty)
        size = int(self.population)
        population = Population(free_slots(size), np.arange(size), np.full(size, np.inf))
        first_fitness = self._plant(population, task, rng)
        generations = self._evolve(population, task, first_fitness, rng)
        self.details_ = {"generations": generations, "fitness": float(population.fitness[0])}
        return _to_tree(tree_in(population.trees, population.slots[0]), train)

    def _plant(self, population: Population, task: Task, rng: np.random.Generator) -> float:
        """Fill the population, and return the fitness of the first tree made."""
        levels = int(self.initial_levels) if len(task.domains.columns) else 1
        shape = float(self.split_probability), levels
        plant(population, task, 1, *shape, rng)
        first_fitness = population.fitness[0]
        per_call = math.ceil(_ROWS_PER_CALL / task.n_rows)
        for planted in range(1, self.population, per_call):
            plant(population, task, min(per_call, int(self.population) - planted), *shape, rng)
        return first_fitness

    def _evolve(
        self, population: Population, task: Task, reference: float, rng: np.random.Generator
    ) -> int:
        """Breed until the best fitness stalls, and return the number of generations."""
        breeding = int(self.parents), int(self.tournament), float(self.mutation)
        per_call = math.ceil(_ROWS_PER_CALL / task.n_rows / self.parents)
        bred = stalled = 0
        while due := int(min(self.generations - bred, self.patience - stalled, per_call)):
            for best in evolve(population, task, due, *breeding, rng).tolist():
                bred, stalled = bred + 1, stalled + 1
                if reference - best >= self.tolerance:
                    reference, stalled = best, 0
        return bred


def _task(train: Sample, height_penalty: float) -> Task:
    values = [domain(codes) for codes in train.X.T]
    starts = np.cumsum([0, *map(len, values)])
    columns = np.flatnonzero(np.diff(starts))
    domains = Domains(columns, np.concatenate(values), starts, np.unique(train.y))
    planes = [
        _planes(np.where(np.isnan(codes), 0, known.searchsorted(codes)))
        for known, codes in zip(values, train.X.T, strict=True)
    ]
    planes.append(_planes(train.y))
    first_planes = np.cumsum([0, *map(len, planes)])
    return Task(np.concatenate(planes), first_planes, len(train), domains, float(height_penalty))


def _planes(numbers: np.ndarray) -> np.ndarray:
    """A row of 64-bit words for each binary digit of the numbers, lowest first."""
    places = np.arange(int(numbers.max()).bit_length())
    bits = np.zeros((len(places), 64 * math.ceil(len(numbers) / 64)), dtype=bool)
    bits[:, : len(numbers)] = numbers >> places[:, None] & 1
    words = np.packbits(bits, bitorder="little").view("<u8")
    return words.reshape(len(places), bits.shape[1] // 64)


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
