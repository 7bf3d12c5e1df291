"""The kernels of mqs-plus, written plainly.

A row is (bins, class, weight) and a query is (column, the bins that say yes). A tree is a class, or
(query, yes tree, no tree). A column is (number of bins, has thresholds, has equalities).
"""

import math
from collections import Counter
from fractions import Fraction
from itertools import combinations, product


def is_leaf(tree):
    return not isinstance(tree, tuple)


def says_yes(row, query):
    column, bins = query
    return row[0][column] in bins


def between(column, low, high):
    return column, tuple(range(low, high + 1))


def split(rows, query):
    return [[row for row in rows if says_yes(row, query) == side] for side in (True, False)]


def weights(rows):
    totals = Counter()
    for _, label, weight in rows:
        totals[label] += weight
    return totals


def majority(rows):
    totals = weights(rows)
    return max(sorted(totals), key=totals.get, default=0)


def classify(tree, row):
    while not is_leaf(tree):
        tree = tree[1] if says_yes(row, tree[0]) else tree[2]
    return tree


def errors(tree, rows):
    return sum(row[2] for row in rows if classify(tree, row) != row[1])


def n_leaves(tree):
    return 1 if is_leaf(tree) else n_leaves(tree[1]) + n_leaves(tree[2])


def depth(tree):
    return 0 if is_leaf(tree) else 1 + max(depth(tree[1]), depth(tree[2]))


def subtrees(tree, rows, level=0):
    """Each subtree in preorder, with its rows and its depth."""
    yield tree, rows, level
    if not is_leaf(tree):
        for child, part in zip(tree[1:], split(rows, tree[0]), strict=True):
            yield from subtrees(child, part, level + 1)


def all_queries(columns):
    for column, (n_bins, has_thresholds, has_equalities) in enumerate(columns):
        if has_thresholds:
            yield from (
                between(column, low, high) for low in (0, 1) for high in range(low, n_bins - 1)
            )
        if has_equalities:
            yield from ((column, (value,)) for value in range(n_bins))


def all_subsets(columns):
    for column, (n_bins, has_thresholds, _) in enumerate(columns):
        for size in range(2, 0 if has_thresholds else n_bins + 1):
            yield from ((column, bins) for bins in combinations(range(n_bins), size))


def further_values(query, columns):
    """Those of a subset, but for the first."""
    column, bins = query
    return 0 if columns[column][1] else len(bins) - 1


def log_loss(rows):
    totals = weights(rows)
    return sum(weight * math.log(totals.total() / weight) for weight in totals.values())


def leaf_loss(rows, has_log_loss):
    return log_loss(rows) if has_log_loss else errors(majority(rows), rows)


def cost(tree, rows, columns, has_log_loss, penalty, fee):
    return sum(
        leaf_loss(here, has_log_loss) + penalty
        if is_leaf(subtree)
        else fee * further_values(subtree[0], columns)
        for subtree, here, _ in subtrees(tree, rows)
    )


def loss_of_row(tree, rows, row, has_log_loss):
    """If the row went down a tree whose leaves have learned from `rows`."""
    if not has_log_loss:
        return errors(tree, [row])
    while not is_leaf(tree):
        side = not says_yes(row, tree[0])
        tree, rows = tree[1 + side], split(rows, tree[0])[side]
    totals = weights(rows)
    return -row[2] * math.log(max(totals[row[1]] / totals.total(), 1e-4))


def information(rows, query):
    return -sum(map(log_loss, split(rows, query)))


def twoing(rows, query):
    yes, no = map(weights, split(rows, query))
    distance = sum(
        abs(Fraction(yes[label], yes.total()) - Fraction(no[label], no.total()))
        for label in yes | no
    )
    return yes.total() * no.total() * distance**2


def right_weight(rows, query):
    return sum(max(weights(part).values()) for part in split(rows, query))


def gini_purity(rows, query, n_sampled):
    """The first rows of each class stand for all of them."""
    yes, no = [], []
    for label, total in sorted(weights(rows).items()):
        sample = [row for row in rows if row[1] == label][:n_sampled]
        yes.append(weights(split(sample, query)[0]).total() * (total / weights(sample).total()))
        no.append(total - yes[-1])
    return sum(sum(w * w for w in side) / max(sum(side), 1) for side in (yes, no))


def random_tree(rows, columns, n_queries, min_split, n_sampled, rng):
    """Grown level by level, as the order of the random draws matters."""

    def pick(n_items):
        return int(rng.random() * n_items)

    def separating_query(rows):
        one = rows[pick(len(rows))]
        others = [row for row in rows if row[1] != one[1]]
        other, first = others[pick(len(others))], pick(len(columns))
        for column in [*range(first, len(columns)), *range(first)]:
            a, b = one[0][column], other[0][column]
            _, has_thresholds, has_equalities = columns[column]
            if a != b and (not has_thresholds or (has_equalities and rng.random() < 0.25)):
                return column, (a,)
            if a != b:
                return between(column, 0, min(a, b) + pick(abs(a - b)))
        return None

    queue, splits = [rows], {}
    for node, here in enumerate(queue):
        may_split = len(weights(here)) > 1 and len(here) >= min_split
        drawn = [separating_query(here) for _ in range(n_queries) if may_split]
        if any(drawn):
            query = max(filter(None, drawn), key=lambda query: gini_purity(here, query, n_sampled))
            splits[node] = query, len(queue)
            queue += split(here, query)

    def nest(node):
        if node not in splits:
            return majority(queue[node])
        query, yes = splits[node]
        return query, nest(yes), nest(yes + 1)

    return nest(0)


def prunings(tree, rows):
    """Every tree that is left if some nodes are made leaves."""
    yield majority(rows)
    if not is_leaf(tree):
        yes, no = split(rows, tree[0])
        for pair in product(prunings(tree[1], yes), prunings(tree[2], no)):
            yield tree[0], *pair


def refined(tree, rows, columns, penalty):
    if is_leaf(tree):
        return majority(rows)
    _, yes, no = tree
    options = [tree]
    for query in all_queries(columns):
        options += [(query, yes, no), (query, no, yes)]
    best = min(options, key=lambda option: errors(option, rows))
    child = min(no, yes, key=lambda option: errors(option, rows))
    if errors(child, rows) - errors(best, rows) <= penalty:
        return refined(child, rows, columns, penalty)
    parts = zip(best[1:], split(rows, best[0]), strict=True)
    return best[0], *(refined(subtree, part, columns, penalty) for subtree, part in parts)


def fewest_errors(rows, columns, levels):
    """Of all trees with at most so many levels of queries."""
    found = [errors(majority(rows), rows)]
    for query in all_queries(columns) if levels else ():
        found.append(sum(fewest_errors(part, columns, levels - 1) for part in split(rows, query)))
    return min(found)
