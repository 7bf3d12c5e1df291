"""ACDT on lists, with exact fractions. It draws the same random numbers as the product.

An ant grows its whole tree and then prunes it in two passes. A row is (cells, class).
"""

import math
from collections import Counter
from dataclasses import dataclass
from fractions import Fraction


@dataclass(eq=False)
class Node:
    train: list
    tune: list
    parent_test: tuple | None = None
    test: tuple | None = None
    children: tuple = ()

    @property
    def label(self):
        counts = Counter(label for _, label in self.train)
        return min(counts, key=lambda label: (-counts[label], label))

    @property
    def hits(self):
        return [label for _, label in self.tune].count(self.label)

    @property
    def right(self):
        return self.hits / len(self.tune) if self.tune else 0

    @property
    def wrong(self):
        return (len(self.tune) - self.hits) / len(self.tune) if self.tune else 0

    def preorder(self):
        return [self, *(node for child in self.children for node in child.preorder())]


def cell(row, column):
    return -math.inf if math.isnan(row[0][column]) else row[0][column]


def sides(rows, test):
    column, value = test
    left = [row for row in rows if cell(row, column) <= value]
    return left, [row for row in rows if cell(row, column) > value]


def tests_on(rows):
    return sorted({(column, cell(row, column)) for row in rows for column in range(len(row[0]))})


def twoing(rows, test):
    left, right = ([label for _, label in side] for side in sides(rows, test))
    if not right:
        return 0
    gap = sum(
        abs(Fraction(left.count(label), len(left)) - Fraction(right.count(label), len(right)))
        for label in {*left, *right}
    )
    return Fraction(len(left) * len(right), 4 * len(rows) ** 2) * gap**2


def is_no_better(node, child, n_tune):
    return node.right >= child.right


def is_not_clearly_better(node, child, n_tune):
    return child.wrong + math.sqrt(child.wrong * (1 - node.wrong) / n_tune) >= node.wrong


PASSES = (is_no_better, is_not_clearly_better)


def prune(root):
    for rule in PASSES:
        for node in root.preorder()[1:]:
            if all(rule(node, child, len(root.tune)) for child in node.children):
                node.test, node.children = None, ()


class PlainACDT:
    def __init__(self, settings, train, tune, rng):
        self.settings, self.train, self.tune, self.rng = settings, train, tune, rng
        tests = tests_on(train)
        level = math.log2(len({label for _, label in train})) / len(tests)
        self.pheromone = {(above, test): level for above in [None, *tests] for test in tests}

    def choose(self, node, draws):
        weights = {
            test: float(value) ** self.settings.heuristic_exponent
            * self.pheromone[node.parent_test, test] ** self.settings.pheromone_exponent
            for test in tests_on(node.train)
            if (value := twoing(node.train, test))
        }
        if draws[0] >= self.settings.greediness:
            reached = 0
            for test, weight in weights.items():
                reached += weight
                if reached > draws[1] * sum(weights.values()):
                    return test
        return max(weights, key=weights.get, default=None)

    def split(self, node, draws):
        if test := self.choose(node, draws):
            pairs = zip(sides(node.train, test), sides(node.tune, test), strict=True)
            node.test, node.children = test, tuple(Node(*pair, test) for pair in pairs)

    def grow(self):
        """The whole tree. Nodes that pruning will remove use up none of the ant's draws."""
        root, doomed = Node(self.train, self.tune), []
        queue = [root]
        for node, draws in zip(queue, self.rng.random((2 * len(self.train), 2)), strict=False):
            self.split(node, draws)
            is_doomed = node is not root and any(
                all(rule(node, child, len(self.tune)) for child in node.children) for rule in PASSES
            )
            (doomed if is_doomed else queue).extend(node.children)
        for node in doomed:
            self.split(node, (0.5, 0.5))
            doomed.extend(node.children)
        return root

    def ant(self):
        root = self.grow()
        prune(root)
        leaves = [node for node in root.preorder() if not node.children]
        accuracy = sum(leaf.hits for leaf in leaves) / len(self.tune)
        bonus = self.settings.size_weight / max(len(leaves) - 1, 1)
        return self.settings.accuracy_weight * accuracy + bonus, root

    def run(self):
        """The best quality and its tree."""
        winners = []
        for _ in range(self.settings.generations):
            quality, root = max([self.ant() for _ in range(self.settings.ants)], key=lambda x: x[0])
            winners.append((quality, root))
            for pair in self.pheromone:
                self.pheromone[pair] *= 1 - self.settings.evaporation
            for node in [root, *(node.children[0] for node in root.preorder() if node.children)]:
                if node.children:
                    self.pheromone[node.parent_test, node.test] += quality
        return max(winners, key=lambda x: x[0])
