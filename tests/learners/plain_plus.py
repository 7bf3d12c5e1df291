"""The kernels of mqs-plus, written plainly. A row is a list; a query is (column, low, high)."""

from collections import Counter
from fractions import Fraction
from itertools import combinations


def says_yes(row, query):
    column, low, high = query
    return low <= row[column] <= high


def separates(queries, rows, y):
    return all(
        any(says_yes(rows[a], query) != says_yes(rows[b], query) for query in queries)
        for a, b in combinations(range(len(y)), 2)
        if y[a] != y[b]
    )


def split(group, query, rows):
    return [[at for at in group if says_yes(rows[at], query) == side] for side in (True, False)]


def purest(groups, queries, rows, y):
    def impurity(query):
        parts = [part for group in groups for part in split(group, query, rows) if part]
        return sum(
            Fraction(sum(y[a] != y[b] for a in part for b in part), len(part)) for part in parts
        )

    useful = [query for query in queries if any(all(split(g, query, rows)) for g in groups)]
    return min(useful, key=impurity, default=None)


def draw_queries(rows, y, equality_chance, n_pairs, offers_per_pair, limit, rng):
    def pick(items):
        return items[int(rng.random() * len(items))]

    def offers_of_a_pair():
        one, group = pick([(at, group) for group in groups for at in group])
        a, b = rows[one], rows[pick([at for at in group if y[at] != y[one]])]
        columns = list(range(len(a)))
        first = pick(columns)
        for column in [c for c in columns[first:] + columns[:first] if a[c] != b[c]][
            :offers_per_pair
        ]:
            values = [a[column], b[column]]
            if rng.random() < equality_chance[column]:
                value = pick(values)
                yield [column, value, value]
            else:
                yield [column, 0, pick(range(min(values), max(values)))]

    chosen, groups = [], [sorted(range(len(y)), key=y.__getitem__)]
    while len(chosen) < limit:
        groups = [group for group in groups if len({y[at] for at in group}) > 1]
        if not groups:
            break
        offers = [query for _ in range(n_pairs) for query in offers_of_a_pair()]
        chosen.append(purest(groups, offers, rows, y))
        groups = [part for group in groups for part in split(group, chosen[-1], rows)]
    return chosen


def pruned_tree(group, queries, rows, y, penalty):
    """The cost and the tree, which is a class or (query, yes tree, no tree)."""
    counts = Counter(y[at] for at in group)
    label = max(sorted(counts), key=counts.get)
    leaf = len(group) - counts[label] + penalty, label
    query = purest([group], queries, rows, y)
    if query is None:
        return leaf
    yes, no = (pruned_tree(part, queries, rows, y, penalty) for part in split(group, query, rows))
    return (yes[0] + no[0], (query, yes[1], no[1])) if yes[0] + no[0] < leaf[0] else leaf


def classify(tree, row):
    while isinstance(tree, tuple):
        tree = tree[1] if says_yes(row, tree[0]) else tree[2]
    return tree


def asked(tree):
    return {tuple(tree[0])} | asked(tree[1]) | asked(tree[2]) if isinstance(tree, tuple) else set()
