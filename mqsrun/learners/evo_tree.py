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

from mqsrun import progress
from mqsrun.cover.bits import pack
from mqsrun.learners import pcg
from mqsrun.learners.base import TreeClassifier
from mqsrun.learners.evo_tree_kernel import (
    MEMBER,
    NODE,
    BitTable,
    Domains,
    Population,
    Problem,
    evolve,
    move_trees,
    plant,
)
from mqsrun.learners.parameters import Count, NonNegative, Probability
from mqsrun.learners.tables import domain
from mqsrun.trees.questions import AtMost
from mqsrun.trees.sample import Sample
from mqsrun.trees.tree import NodeSplit, Tree

_WORK_PER_CALL = 10**7  # about trees × rows in one kernel call, which Ctrl-C has to wait for
_FIRST_POOL_SIZE = 2**16
_MAX_CACHED_WORDS = 2**18


@dataclass(kw_only=True, repr=False, eq=False)
class EvoTreeClassifier(TreeClassifier):
    """A binary tree of threshold tests, bred by a genetic algorithm.

    Categories are compared by their codes, and a missing value counts as the lowest. The class of
    a leaf evolves with the tree, so it need not be the majority of the rows that get there.

    Parameters
    ----------
    population : int, default=500
        The number of trees that survive each generation, up to 100,000.
    parents : int, default=26
        The parents chosen, and the children born, in a generation. An even number, up to 100,000.
    tournament : int, default=9
        A parent is the fittest of this many trees, up to 10,000, drawn with replacement.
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

    population: Annotated[int, Field(ge=1, le=100_000)] = 500
    parents: Annotated[int, Field(ge=2, le=100_000, multiple_of=2)] = 26
    tournament: Annotated[int, Field(ge=1, le=10_000)] = 9
    mutation: Probability = 0.05
    height_penalty: NonNegative = 0.025 / 15
    generations: Count = 1000
    patience: Count = 100
    tolerance: NonNegative = 0.001
    split_probability: Annotated[float, Field(ge=0, le=0.5)] = 0.5
    initial_levels: Annotated[int, Field(ge=1, le=1000)] = 100

    def _grow(self, train: Sample, tune: Sample, rng: np.random.Generator) -> Tree:
        problem, stream = _problem(train, self.height_penalty), pcg.stream_of(rng)
        population, first_fitness = self._plant(problem, stream)
        population, generations = self._evolve(population, problem, first_fitness, stream)
        fitness, start, end, _ = population.members[0].item()
        self.details_ = {"generations": generations, "fitness": fitness}
        return _to_tree(population.pool[start:end], problem.domains, train)

    def _plant(self, problem: Problem, stream: np.ndarray) -> tuple[Population, float]:
        """The first population, and the fitness of the first tree made."""
        levels = int(self.initial_levels) if len(problem.domains.testable) else 1
        members = np.zeros(self.population, MEMBER)
        members["fitness"] = np.inf  # of those still to be made
        population = _population(members, _FIRST_POOL_SIZE, levels + 1, problem)
        made, first_fitness, split = 0, math.inf, float(self.split_probability)
        while made < len(members):
            progress.update(f"EVO-Tree: making tree {made + 1:,} of {len(members):,}")
            due = min(self._trees_per_call(problem), len(members) - made) if made else 1
            done = plant(population, problem, due, split, levels, stream)
            if done < due:
                population = _with_more_room(population, problem)
            if not made:
                first_fitness = members["fitness"][0]
            made += done
        return population, first_fitness

    def _evolve(
        self, population: Population, problem: Problem, reference: float, stream: np.ndarray
    ) -> tuple[Population, int]:
        """Breed until the best fitness stalls, and count the generations."""
        breeding = np.empty(self.parents, MEMBER), int(self.tournament), float(self.mutation)
        per_call = math.ceil(self._trees_per_call(problem) / self.parents)
        bred = stalled = 0
        while due := min(self.generations - bred, self.patience - stalled, per_call):
            progress.update(f"EVO-Tree: generation {bred + 1:,} of at most {self.generations:,}")
            best = np.empty(due)
            done = evolve(population, problem, *breeding, stream, best)
            if done < due:
                population = _with_more_room(population, problem)
            for fitness in best[:done].tolist():
                bred, stalled = bred + 1, stalled + 1
                if reference - fitness >= self.tolerance:
                    reference, stalled = fitness, 0
        return population, bred

    def _trees_per_call(self, problem: Problem) -> int:
        work = problem.table.n_rows + self.population + self.tournament
        return math.ceil(_WORK_PER_CALL / work)


def _population(members: np.ndarray, n_nodes: int, n_levels: int, problem: Problem) -> Population:
    return Population(
        members=members,
        pool=np.empty(n_nodes, NODE),
        used=np.zeros(1, np.int64),
        mask_stack=np.empty((n_levels, problem.table.planes.shape[1]), np.uint64),
        level_stack=np.empty(n_levels, np.int64),
    )


def _with_more_room(old: Population, problem: Problem) -> Population:
    """The same trees, with more than twice the free nodes and with stacks for their children."""
    alive, free = np.sum(old.members["end"] - old.members["start"]), len(old.pool) - old.used[0]
    n_levels = max(len(old.level_stack), 2 * old.members["levels"].max())
    new = _population(old.members, 2 * (alive + free) + _FIRST_POOL_SIZE, n_levels, problem)
    move_trees(old, new)
    return new


def _problem(train: Sample, height_penalty: float) -> Problem:
    columns = [*train.X.T, train.y.astype(float)]
    values = [domain(codes) for codes in columns]
    sizes = np.array([len(known) for known in values])
    domains = Domains(
        values=np.concatenate(values),
        starts=np.append(0, np.cumsum(sizes)),
        column_of=np.repeat(np.arange(len(sizes)), sizes),
        testable=np.flatnonzero(sizes[:-1]),
    )
    return Problem(domains, _bit_table(columns, values), float(height_penalty))


def _bit_table(columns: list[np.ndarray], values: list[np.ndarray]) -> BitTable:
    planes = []
    for codes, known in zip(columns, values, strict=True):
        ranks = np.where(np.isnan(codes), 0, known.searchsorted(codes))
        digits = np.arange(int(ranks.max()).bit_length())
        planes.append(pack(ranks >> digits[:, None] & 1))
    n_words = planes[0].shape[1]
    n_masks = 2 ** min(sum(map(len, values)), _MAX_CACHED_WORDS // n_words).bit_length()
    return BitTable(
        n_rows=len(columns[0]),
        planes=np.concatenate(planes),
        starts=np.cumsum([0, *map(len, planes)]),
        masks=np.empty((n_masks, n_words), np.uint64),
        cached_values=np.full(n_masks, -1),
    )


def _to_tree(nodes: np.ndarray, domains: Domains, train: Sample) -> Tree:
    splits: dict[int, NodeSplit] = {}
    subtrees: list[int] = []  # a stack of the roots of those that have been read
    for index, (threshold, value, is_test) in reversed(list(enumerate(nodes.tolist()))):
        if is_test:
            column, above, at_most = int(domains.column_of[value]), subtrees.pop(), subtrees.pop()
            if train.schema[column].kind != "numeric":
                threshold = float(math.floor(threshold))
            splits[index] = NodeSplit(AtMost(column, threshold), (at_most, above))
        else:
            splits[index] = NodeSplit(label=int(domains.values[value]))
        subtrees.append(index)
    return Tree.from_splits(train, lambda index, _: splits[index])
