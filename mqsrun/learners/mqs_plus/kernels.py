"""The compiled loops of `mqs-plus`: drawing a query set, and growing a tree on one.

Tables are ranks and queries are triples; see `queries`. `rows` always come sorted by class,
and every split keeps them so, which makes the work independent of the number of classes.
"""

import numpy as np

from mqsrun.compiled import kernel

# A tree is a matrix with a row for each node, parents first, and these columns.
QUERY, YES_CHILD, LABEL, ERRORS = range(4)  # the no child follows the yes child
LEAF = -1  # in place of a query

_TIE = 1e-12  # relative; sums of equal fractions differ in their last bits


def by_class(rows: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The rows in the order that the kernels need."""
    return rows[np.argsort(y[rows], kind="stable")]


@kernel
def draw_queries(
    ranks: np.ndarray,
    y: np.ndarray,
    rows: np.ndarray,
    equality_chance: np.ndarray,
    n_pairs: int,
    offers_per_pair: int,
    limit: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Add queries until all rows of different class answer differently, or up to `limit`.

    Each is the best of those that part a few random pairs of rows that are still confused.
    Equal rows must have equal classes.
    """
    chosen = np.empty((limit, 3), dtype=np.int32)
    offers = np.empty((n_pairs * offers_per_pair, 3), dtype=np.int32)
    rows = rows.copy()
    groups = np.zeros(len(rows), dtype=np.int64)  # of rows that have answered alike so far
    for size in range(limit):
        left = _drop_pure_groups(y, rows, groups)
        rows, groups = rows[:left], groups[:left]
        if left == 0:
            return chosen[:size]
        n_offers = 0
        for _ in range(n_pairs):
            one, other = _confused_pair(y, rows, groups, rng)
            room = offers[n_offers : n_offers + offers_per_pair]
            n_offers += _offer(ranks, one, other, equality_chance, room, rng)
        best = _purest(ranks, y, rows, groups, offers[:n_offers])
        for part in range(3):
            chosen[size, part] = offers[best, part]
        _split_groups(ranks, rows, groups, offers[best])
    return chosen


@kernel
def grow(
    ranks: np.ndarray, y: np.ndarray, rows: np.ndarray, queries: np.ndarray, budget: int
) -> np.ndarray:
    """Split by Gini, level by level, until the leaves are pure or `budget` answers are read."""
    rows = rows.copy()
    one_group = np.zeros(len(rows), dtype=np.int64)
    tree = np.empty((2 * len(rows), 4), dtype=np.int64)
    spans = np.empty((len(tree), 2), dtype=np.int64)
    spans[0, 0], spans[0, 1] = 0, len(rows)
    node, n_nodes = 0, 1
    while node < n_nodes:
        start, stop = spans[node, 0], spans[node, 1]
        here = rows[start:stop]
        tree[node, LABEL], tree[node, ERRORS] = _majority(y, here)
        tree[node, QUERY], tree[node, YES_CHILD] = LEAF, 0
        if tree[node, ERRORS] > 0 and budget > 0:
            budget -= len(here) * len(queries)
            tree[node, QUERY] = _purest(ranks, y, here, one_group, queries)
        if tree[node, QUERY] != LEAF:
            middle = start + _partition(ranks, here, queries[tree[node, QUERY]])
            tree[node, YES_CHILD] = n_nodes
            spans[n_nodes, 0], spans[n_nodes, 1] = start, middle
            spans[n_nodes + 1, 0], spans[n_nodes + 1, 1] = middle, stop
            n_nodes += 2
        node += 1
    return tree[:n_nodes]


@kernel
def pruned(tree: np.ndarray, penalty: float) -> np.ndarray:
    """The smallest subtree of least errors + penalty × leaves. Cut nodes stay, out of reach."""
    tree = tree.copy()
    cost = np.empty(len(tree))
    for node in range(len(tree) - 1, -1, -1):
        cost[node] = tree[node, ERRORS] + penalty
        yes = tree[node, YES_CHILD]
        if tree[node, QUERY] != LEAF and cost[yes] + cost[yes + 1] < cost[node] * (1 - _TIE):
            cost[node] = cost[yes] + cost[yes + 1]
        else:
            tree[node, QUERY] = LEAF
    return tree


@kernel
def classify(
    tree: np.ndarray, queries: np.ndarray, ranks: np.ndarray, rows: np.ndarray
) -> np.ndarray:
    labels = np.empty(len(rows), dtype=np.int32)
    for place, row in enumerate(rows):
        node = 0
        while tree[node, QUERY] != LEAF:
            query = tree[node, QUERY]
            says_yes = queries[query, 1] <= ranks[queries[query, 0], row] <= queries[query, 2]
            node = tree[node, YES_CHILD] + (not says_yes)
        labels[place] = tree[node, LABEL]
    return labels


@kernel
def _purest(
    ranks: np.ndarray, y: np.ndarray, rows: np.ndarray, groups: np.ndarray, queries: np.ndarray
) -> int:
    """The first query that leaves the least Gini impurity in the groups; LEAF if none splits."""
    n_rows = len(rows)
    ends = np.empty(n_rows, dtype=np.int64)  # of the runs of one group and class
    n_runs = 0
    for end in range(1, n_rows + 1):
        if end == n_rows or groups[end] != groups[end - 1] or y[rows[end]] != y[rows[end - 1]]:
            ends[n_runs] = end
            n_runs += 1

    cells = np.empty(n_rows, dtype=np.int32)
    best, best_purity = LEAF, 0.0
    for query in range(len(queries)):
        column, low, high = queries[query, 0], queries[query, 1], queries[query, 2]
        if query == 0 or column != queries[query - 1, 0]:
            for place in range(n_rows):
                cells[place] = ranks[column, rows[place]]
        purity, splits = 0.0, False
        start = n_yes = n_no = yes_squares = no_squares = 0
        for end in ends[:n_runs]:
            run, yes = cells[start:end], 0
            for place in range(len(run)):
                yes += (low <= run[place]) & (run[place] <= high)
            no = len(run) - yes
            n_yes, yes_squares = n_yes + yes, yes_squares + yes * yes
            n_no, no_squares = n_no + no, no_squares + no * no
            if end == n_rows or groups[end] != groups[start]:
                purity += yes_squares / max(n_yes, 1) + no_squares / max(n_no, 1)
                splits |= n_yes > 0 and n_no > 0
                n_yes = n_no = yes_squares = no_squares = 0
            start = end
        if splits and purity > best_purity * (1 + _TIE):
            best, best_purity = query, purity
    return best


@kernel
def _confused_pair(
    y: np.ndarray, rows: np.ndarray, groups: np.ndarray, rng: np.random.Generator
) -> tuple[int, int]:
    """A random row, and a random one of another class in its group."""
    one = int(rng.random() * len(rows))
    rivals = np.empty(len(rows), dtype=np.int64)
    n_rivals = 0
    for place in range(len(rows)):
        if groups[place] == groups[one] and y[rows[place]] != y[rows[one]]:
            rivals[n_rivals] = rows[place]
            n_rivals += 1
    return rows[one], rivals[int(rng.random() * n_rivals)]


@kernel
def _offer(
    ranks: np.ndarray,
    one: int,
    other: int,
    equality_chance: np.ndarray,
    offers: np.ndarray,
    rng: np.random.Generator,
) -> int:
    """Write a query for each column in which the rows differ, as room allows; count them."""
    n_columns, n_offers = len(ranks), 0
    first = int(rng.random() * n_columns)
    for step in range(n_columns):
        column = (first + step) % n_columns
        a, b = ranks[column, one], ranks[column, other]
        if a == b or n_offers == len(offers):
            continue
        if rng.random() < equality_chance[column]:
            low = high = a if rng.random() < 0.5 else b
        else:
            low, high = 0, min(a, b) + int(rng.random() * abs(a - b))
        offers[n_offers, 0], offers[n_offers, 1], offers[n_offers, 2] = column, low, high
        n_offers += 1
    return n_offers


@kernel
def _drop_pure_groups(y: np.ndarray, rows: np.ndarray, groups: np.ndarray) -> int:
    """Move the groups of more than one class to the front, and return how many rows they hold."""
    start = left = 0
    for end in range(1, len(rows) + 1):
        if end == len(rows) or groups[end] != groups[start]:
            if y[rows[start]] != y[rows[end - 1]]:
                for place in range(start, end):
                    rows[left], groups[left] = rows[place], groups[place]
                    left += 1
            start = end
    return left


@kernel
def _split_groups(
    ranks: np.ndarray, rows: np.ndarray, groups: np.ndarray, query: np.ndarray
) -> None:
    """Part each group by its answers. A group is named after the place where it starts."""
    start = 0
    for end in range(1, len(rows) + 1):
        if end == len(rows) or groups[end] != groups[start]:
            middle = start + _partition(ranks, rows[start:end], query)
            for place in range(start, end):
                groups[place] = start if place < middle else middle
            start = end


@kernel
def _partition(ranks: np.ndarray, rows: np.ndarray, query: np.ndarray) -> int:
    """Move the rows that say yes to the front, in their order, and return their number."""
    others = np.empty(len(rows), dtype=np.int64)
    n_yes = n_no = 0
    for row in rows:
        says_yes = (query[1] <= ranks[query[0], row]) & (ranks[query[0], row] <= query[2])
        rows[n_yes] = others[n_no] = row
        n_yes, n_no = n_yes + says_yes, n_no + (not says_yes)
    for place in range(n_no):
        rows[n_yes + place] = others[place]
    return n_yes


@kernel
def _majority(y: np.ndarray, rows: np.ndarray) -> tuple[int, int]:
    """The first of the most frequent classes, and the number of rows of other classes."""
    label = most = run = 0
    for place, row in enumerate(rows):
        run = run + 1 if place and y[row] == y[rows[place - 1]] else 1
        if run > most:
            label, most = y[row], run
    return label, len(rows) - most
