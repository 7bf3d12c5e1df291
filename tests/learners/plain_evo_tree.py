"""EVO-Tree on nested tuples, one row at a time. It draws the same random numbers as the product.

A leaf is a class, and a test is (column, threshold, yes, no).
"""

import math


def is_leaf(tree):
    return not isinstance(tree, tuple)


def predict(tree, row):
    while not is_leaf(tree):
        column, threshold, yes, no = tree
        tree = yes if row[column] > threshold else no
    return tree


def levels(tree):
    return 1 if is_leaf(tree) else 1 + max(levels(tree[2]), levels(tree[3]))


def subtrees(tree, path=()):
    yield path, tree
    if not is_leaf(tree):
        yield from subtrees(tree[2], (*path, 2))
        yield from subtrees(tree[3], (*path, 3))


def replaced(tree, path, new):
    if not path:
        return new
    parts = list(tree)
    parts[path[0]] = replaced(tree[path[0]], path[1:], new)
    return tuple(parts)


class PlainEvoTree:
    def __init__(self, settings, rows, labels, rng):
        self.settings, self.rows, self.labels, self.rng = settings, rows, labels, rng
        known = [[x for x in cells if not math.isnan(x)] for cells in zip(*rows, strict=True)]
        self.ranges = [(place, min(xs), max(xs)) for place, xs in enumerate(known) if xs]

    def pick(self, options):
        return options[int(self.rng.random() * len(options))]

    def shape(self, level):
        may_split = self.ranges and level < self.settings.initial_levels
        if may_split and self.rng.random() < self.settings.split_probability:
            return (None, None, self.shape(level + 1), self.shape(level + 1))
        return None

    def redrawn(self, tree, is_due):
        if is_leaf(tree):
            return self.pick(sorted(set(self.labels))) if is_due() else tree
        column, threshold, yes, no = tree
        if is_due():
            (column, low, high), share = self.pick(self.ranges), self.rng.random()
            threshold = sorted([low, low * (1 - share) + high * share, high])[1]
        return column, threshold, self.redrawn(yes, is_due), self.redrawn(no, is_due)

    def rated(self, tree):
        pairs = zip(self.rows, self.labels, strict=True)
        errors = sum(predict(tree, row) != label for row, label in pairs)
        return errors / len(self.rows) + self.settings.height_penalty * levels(tree), tree

    def cut(self, tree):
        nodes = list(subtrees(tree))
        return self.pick(nodes[: sum(is_leaf(node) for _, node in nodes)])

    def cross(self, a, b):
        (path_a, part_a), (path_b, part_b) = self.cut(a), self.cut(b)
        if not path_a:
            return part_b, a
        return replaced(a, path_a, part_b), replaced(b, path_b, part_a)

    def children(self, population):
        parents = [
            min((self.pick(population) for _ in range(self.settings.tournament)), key=first)[1]
            for _ in range(self.settings.parents)
        ]
        for a, b in zip(parents[::2], parents[1::2], strict=True):
            for child in self.cross(a, b):
                yield self.redrawn(child, lambda: self.rng.random() < self.settings.mutation)

    def run(self):
        """The best fitness, its tree and the number of generations."""
        settings = self.settings
        trees = [self.redrawn(self.shape(1), lambda: True) for _ in range(settings.population)]
        population = sorted(map(self.rated, trees), key=first)
        reference, stalled, generation = self.rated(trees[0])[0], 0, 0
        while generation < settings.generations and stalled < settings.patience:
            children = [self.rated(child) for child in self.children(population)]
            population = sorted(population + children, key=first)[: settings.population]
            generation += 1
            if abs(population[0][0] - reference) < settings.tolerance:
                stalled += 1
            else:
                reference, stalled = population[0][0], 0
        return *population[0], generation


def first(pair):
    return pair[0]
