"""Random trees that use every kind of column and question, and rows to send down them."""

import numpy as np

from mqsrun.trees.questions import NO, UNDECIDED, YES, AtMost, Equals, Multiway, OneOf
from mqsrun.trees.schema import MISSING, UNSEEN, Column
from mqsrun.trees.tree import Node, Tree

SCHEMA = (
    Column("colour", "nominal", ("blue", "green", "red"), has_missing=True),
    Column("size", "ordered", ("small", "medium", "large")),
    Column("weight", "numeric", has_missing=True),
)
CLASSES = ("a", "b", "c")


def random_rows(rng, n_rows=40):
    X = rng.choice([0, 1, 2, 0, 1, 2, MISSING, UNSEEN], size=(n_rows, 3))
    X[np.isinf(X[:, 2]), 2] = 0.5
    return X


def cells_of(X, schema=SCHEMA):
    """Encoded rows as a user would have them."""
    return [
        {
            column.name: "novel" if code == UNSEEN else column.decode(code)
            for column, code in zip(schema, row, strict=True)
        }
        for row in X
    ]


def random_question(rng, binary=False):
    column, value = int(rng.integers(3)), float(rng.integers(2))
    return [
        Equals(column, value),
        Equals(column, None),
        AtMost(column, value, int(rng.choice([YES, NO, UNDECIDED]))),
        Multiway(column, ((0.0,), (1.0,), (2.0,))),
        Multiway(column, ((0.0, None), (1.0, 2.0))),
        OneOf(column % 2, (value, 2.0), int(rng.choice([YES, NO, UNDECIDED]))),
    ][rng.integers(3 if binary else 6)]


def random_tree(rng, spreads=False, binary=False):
    def expand(seed):
        counts, depth = seed
        if depth == 4 or rng.random() < 0.2:
            return Node(counts), ()
        question = random_question(rng, binary)
        even = [1 / question.n_branches] * question.n_branches
        parts = np.array([rng.multinomial(count, even) for count in counts]).T
        return Node(counts, question), [(part, depth + 1) for part in parts]

    return Tree.build(SCHEMA, CLASSES, (rng.integers(1, 30, size=3), 0), expand, spreads)


def chain(height):
    """A tree that asks `weight <= 0`, `weight <= 1` and so on, with classes that alternate."""

    def expand(seed):
        first, last = seed
        counts = np.bincount(np.arange(first, last + 1) % 2, minlength=3)
        if first == last:
            return Node(counts), ()
        return Node(counts, AtMost(2, float(first))), [(first, first), (first + 1, last)]

    return Tree.build(SCHEMA, CLASSES, (0, height), expand)
