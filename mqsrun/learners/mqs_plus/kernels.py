"""The compiled loops of `mqs-plus` that send rows down a tree; see `binning` for rows and queries.

They are in one file because they call each other; see `mqsrun.compiled.kernel`.
"""

import numpy as np

from mqsrun.compiled import kernel
from mqsrun.learners.mqs_plus.binning import RARE, BinnedRows

# A tree is a matrix with these columns and a row for each node. Parents come before children.
# ERRORS is the weight of the rows that the node would get wrong as a leaf.
COLUMN, LOW, HIGH, YES_CHILD, NO_CHILD, LABEL, ERRORS = range(7)
N_FIELDS = 7
LEAF = -1  # in place of a column

EQUALITY_CHANCE = 0.25  # that a random query is `=`, in a column that allows `<=` too


@kernel
def grow_random(
    data: BinnedRows, rows: np.ndarray, n_queries: int, rng: np.random.Generator
) -> np.ndarray:
    """An extremely randomized tree: each node takes the best of a few random queries, by Gini."""
    rows = rows.copy()
    tree = np.zeros((2 * len(rows), N_FIELDS), dtype=np.int64)
    starts, stops = np.zeros(len(tree), dtype=np.int64), np.full(len(tree), len(rows))
    totals, yes = np.zeros(data.n_classes, np.int64), np.zeros(data.n_classes, np.int64)
    bins, y, weights = data.bins, data.y, data.weights
    node, n_nodes = 0, 1
    while node < n_nodes:
        here = rows[starts[node] : stops[node]]
        tree[node, LABEL], tree[node, ERRORS] = _majority(y, weights, here, totals)
        tree[node, COLUMN], best = LEAF, 0.0
        for _ in range(n_queries if tree[node, ERRORS] else 0):
            column, low, high = _separating_query(data, here, rng)
            if column == LEAF:
                continue
            for row in here:
                yes[y[row]] += weights[row] * _says_yes(bins[column, row], low, high)
            purity = _gini_purity(yes, totals)
            yes[:] = 0
            if purity > best:
                best, tree[node, COLUMN], tree[node, LOW], tree[node, HIGH] = (
                    purity, column, low, high,
                )  # fmt: skip
        if tree[node, COLUMN] != LEAF:
            tree[node, YES_CHILD], tree[node, NO_CHILD] = n_nodes, n_nodes + 1
            _send_down(tree, node, bins, rows, starts, stops)
            n_nodes += 2
        node += 1
    return tree[:n_nodes].copy()


@kernel
def grow_greedy(
    data: BinnedRows,
    rows: np.ndarray,
    max_depth: int,
    max_leaves: int,
    penalty: int,
    columns: np.ndarray,
) -> np.ndarray:
    """A tree of the best query at each node. Children share the leaves by their errors.

    Node i may ask about the columns in `columns[i]`; the nodes past its end take the last entry.
    """
    rows = rows.copy()
    tree = np.zeros((2 * min(len(rows), max_leaves), N_FIELDS), dtype=np.int64)
    starts, stops = np.zeros(len(tree), dtype=np.int64), np.full(len(tree), len(rows))
    depths, leaves = np.full(len(tree), max_depth), np.full(len(tree), max_leaves)
    totals = np.zeros(data.n_classes, dtype=np.int64)
    tree[0, LABEL], tree[0, ERRORS] = _majority(data.y, data.weights, rows, totals)
    node, n_nodes = 0, 1
    while node < n_nodes:
        tree[node, COLUMN] = LEAF
        if tree[node, ERRORS] > penalty and depths[node] > 0 and leaves[node] > 1:
            here, allowed = rows[starts[node] : stops[node]], columns[min(node, len(columns) - 1)]
            is_last = depths[node] == 1 or leaves[node] == 2
            tree[node, COLUMN], tree[node, LOW], tree[node, HIGH] = _best_query(
                data, here, allowed, is_last
            )
        if tree[node, COLUMN] != LEAF:
            yes, no = n_nodes, n_nodes + 1
            tree[node, YES_CHILD], tree[node, NO_CHILD] = yes, no
            _send_down(tree, node, data.bins, rows, starts, stops)
            for child in (yes, no):
                here = rows[starts[child] : stops[child]]
                tree[child, LABEL], tree[child, ERRORS] = _majority(
                    data.y, data.weights, here, totals
                )
                depths[child] = depths[node] - 1
            share = tree[yes, ERRORS] / max(tree[yes, ERRORS] + tree[no, ERRORS], 1)
            leaves[yes] = 1 + int((leaves[node] - 2) * share + 0.5)
            leaves[no] = leaves[node] - leaves[yes]
            n_nodes += 2
        node += 1
    return tree[:n_nodes].copy()


@kernel
def refine(tree: np.ndarray, data: BinnedRows, rows: np.ndarray, penalty: int) -> np.ndarray:
    """One pass of tree alternating optimization (Carreira-Perpiñán and Tavallali, 2018).

    From the top down, each node gets the query of fewest errors, given the subtrees below it.
    A node whose query saves no more than `penalty` is replaced by its better subtree.
    """
    tree, rows = tree.copy(), rows.copy()
    starts, stops = np.zeros(len(tree), dtype=np.int64), np.zeros(len(tree), dtype=np.int64)
    stops[0] = len(rows)
    totals = np.zeros(data.n_classes, dtype=np.int64)
    for node in range(len(tree)):
        here = rows[starts[node] : stops[node]]
        while tree[node, COLUMN] != LEAF:
            yes, no = tree[node, YES_CHILD], tree[node, NO_CHILD]
            gains = _gains(tree, yes, no, data, here)
            gain, query, swaps = _most_gainful_query(tree[node], data, here, gains)
            if gain - max(gains.sum(), 0) > penalty:
                tree[node, COLUMN], tree[node, LOW], tree[node, HIGH] = query
                if swaps:
                    tree[node, YES_CHILD], tree[node, NO_CHILD] = no, yes
                _send_down(tree, node, data.bins, rows, starts, stops)
                break
            for field in range(N_FIELDS):
                tree[node, field] = tree[yes if gains.sum() > 0 else no, field]
        tree[node, LABEL], tree[node, ERRORS] = _majority(data.y, data.weights, here, totals)
    return tree


@kernel
def leaves_of(tree: np.ndarray, root: int, bins: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The leaf in which each of the rows ends, if it starts at the node `root`."""
    leaves = np.empty(len(rows), dtype=np.int64)
    for index, row in enumerate(rows):
        node = root
        while tree[node, COLUMN] != LEAF:
            says_yes = _says_yes(bins[tree[node, COLUMN], row], tree[node, LOW], tree[node, HIGH])
            node = tree[node, NO_CHILD - says_yes]
        leaves[index] = node
    return leaves


@kernel
def add_votes(tree: np.ndarray, bins: np.ndarray, rows: np.ndarray, votes: np.ndarray) -> None:
    """Add 1 to `votes[row, class]` for the class that the tree gives each of the rows."""
    rows = rows.copy()
    starts, stops = np.zeros(len(tree), dtype=np.int64), np.full(len(tree), len(rows))
    for node in range(len(tree)):
        if tree[node, COLUMN] != LEAF:
            _send_down(tree, node, bins, rows, starts, stops)
        else:
            for row in rows[starts[node] : stops[node]]:
                votes[row, tree[node, LABEL]] += 1


@kernel
def locate(tree: np.ndarray, node: int, bins: np.ndarray) -> tuple[np.ndarray, int, int]:
    """The rows that reach a node, its depth, and the number of leaves below it."""
    n_leaves = np.ones(len(tree), dtype=np.int64)
    is_above = np.zeros(len(tree), dtype=np.bool_)
    for parent in range(len(tree) - 1, -1, -1):
        if tree[parent, COLUMN] != LEAF:
            yes, no = tree[parent, YES_CHILD], tree[parent, NO_CHILD]
            n_leaves[parent] = n_leaves[yes] + n_leaves[no]
            is_above[parent] = is_above[yes] or is_above[no] or yes == node or no == node
    rows, depth = np.arange(bins.shape[1], dtype=np.uint32), 0
    starts, stops = np.zeros(len(tree), dtype=np.int64), np.full(len(tree), len(rows))
    for parent in range(node):
        if is_above[parent]:
            _send_down(tree, parent, bins, rows, starts, stops)
            depth += 1
    return rows[starts[node] : stops[node]], depth, n_leaves[node]


@kernel
def _separating_query(
    data: BinnedRows, rows: np.ndarray, rng: np.random.Generator
) -> tuple[int, int, int]:
    """A random query that separates two random rows of different classes, unless they are equal."""
    bins, y = data.bins, data.y
    one = rows[int(rng.random() * len(rows))]
    index = int(rng.random() * len(rows))
    while y[rows[index]] == y[one]:
        index = (index + 1) % len(rows)
    first = int(rng.random() * len(bins))
    for step in range(len(bins)):
        column = (first + step) % len(bins)
        a, b = int(np.int64(bins[column, one])), int(np.int64(bins[column, rows[index]]))
        if a == b:
            continue
        if not data.has_thresholds[column] or (
            data.has_equalities[column] and rng.random() < EQUALITY_CHANCE
        ):
            return column, a, a
        return column, 0, min(a, b) + int(rng.random() * abs(a - b))
    return LEAF, 0, 0


@kernel
def _best_query(
    data: BinnedRows, rows: np.ndarray, allowed: np.ndarray, is_last: bool
) -> tuple[int, int, int]:
    """The first query of the highest `_split_score` in the allowed columns, if any splits."""
    # Deep nodes hold few of the classes, and are much quicker if only those are numbered.
    numbers, n_classes = np.full(data.n_classes, -1), 0
    y, weights = np.empty(len(rows), dtype=np.uint32), np.empty(len(rows))
    totals = np.zeros(data.n_classes)
    for index, row in enumerate(rows):
        if numbers[data.y[row]] < 0:
            numbers[data.y[row]] = n_classes
            n_classes += 1
        y[index], weights[index] = numbers[data.y[row]], data.weights[row]
        totals[y[index]] += weights[index]
    total = totals.sum()

    histogram, is_used = np.zeros((RARE + 1, n_classes)), np.zeros(RARE + 1, dtype=np.bool_)
    sums = np.zeros((2, n_classes))  # of the bins from 0 up to the present one, and from 1
    best, query = -1.0, (LEAF, 0, 0)
    for column in range(len(allowed)):
        if not allowed[column]:
            continue
        cells = data.bins[column]
        for index, row in enumerate(rows):
            histogram[cells[row], y[index]] += weights[index]
            is_used[cells[row]] = True
        n_lows = (2 if is_used[0] else 1) if data.has_thresholds[column] else 0
        has_equalities = data.has_equalities[column]
        sums[:] = 0
        for high in range(data.n_bins[column]):
            if not is_used[high]:
                continue
            for low in range(min(n_lows, high + 1) if high < data.n_bins[column] - 1 else 0):
                for label in range(n_classes):
                    sums[low, label] += histogram[high, label]
                score = _split_score(sums, low, totals, total, is_last)
                if score > best:
                    best, query = score, (column, low, high)
            if has_equalities:
                score = _split_score(histogram, high, totals, total, is_last)
                if score > best:
                    best, query = score, (column, high, high)
            is_used[high] = False
            for label in range(n_classes):
                histogram[high, label] = 0
    return query


@kernel
def _split_score(
    table: np.ndarray, line: int, totals: np.ndarray, total: float, is_last: bool
) -> float:
    """How good a query is whose yes side has the class weights `table[line]`; -1 if one is empty.

    Above two leaves, this is the weight that they get right. Elsewhere it is Breiman's twoing
    criterion, which halves the classes where Gini would split off one: that saves depth.
    """
    n_yes = 0.0
    for label in range(table.shape[1]):
        n_yes += table[line, label]
    if n_yes == 0 or n_yes == total:
        return -1.0
    if is_last:
        most_yes = most_no = 0.0
        for label in range(table.shape[1]):
            most_yes = max(most_yes, table[line, label])
            most_no = max(most_no, totals[label] - table[line, label])
        return most_yes + most_no
    distance = 0.0
    for label in range(table.shape[1]):
        distance += abs(table[line, label] * total - totals[label] * n_yes)
    return distance * distance / (n_yes * (total - n_yes))


@kernel
def _gains(tree: np.ndarray, yes: int, no: int, data: BinnedRows, rows: np.ndarray) -> np.ndarray:
    """For each row, the weight that is gained if it goes to the subtree `yes` instead of `no`."""
    if_yes, if_no = leaves_of(tree, yes, data.bins, rows), leaves_of(tree, no, data.bins, rows)
    gains = np.empty(len(rows), dtype=np.int64)
    for index, row in enumerate(rows):
        yes_is_right = tree[if_yes[index], LABEL] == data.y[row]
        no_is_right = tree[if_no[index], LABEL] == data.y[row]
        gains[index] = data.weights[row] * (int(yes_is_right) - int(no_is_right))
    return gains


@kernel
def _most_gainful_query(
    node: np.ndarray, data: BinnedRows, rows: np.ndarray, gains: np.ndarray
) -> tuple[int, tuple[int, int, int], bool]:
    """The greatest gain, its query, and whether the subtrees swap. The node's own wins a tie."""
    query, swaps, best = (node[COLUMN], node[LOW], node[HIGH]), False, 0
    rows, gains, n_rows, total = rows.copy(), gains.copy(), 0, gains.sum()
    for index in range(len(rows)):  # keeps only the rows to which the side matters
        row, gain = rows[index], gains[index]
        best += gain * _says_yes(data.bins[node[COLUMN], row], node[LOW], node[HIGH])
        rows[n_rows], gains[n_rows] = row, gain
        n_rows += gain != 0

    histogram = np.zeros(RARE + 1, dtype=np.int64)
    for column in range(len(data.bins)):
        cells, n_bins = data.bins[column], data.n_bins[column]
        histogram[:] = 0
        for index in range(n_rows):
            histogram[cells[rows[index]]] += gains[index]
        for low in range(2 if data.has_thresholds[column] else 0):
            gain = 0
            for high in range(low, n_bins - 1):
                gain += histogram[high]
                if max(gain, total - gain) > best:
                    best, query, swaps = (
                        max(gain, total - gain),
                        (column, low, high),
                        2 * gain < total,
                    )
        for high in range(n_bins if data.has_equalities[column] else 0):
            gain = histogram[high]
            if max(gain, total - gain) > best:
                best, query, swaps = max(gain, total - gain), (column, high, high), 2 * gain < total
    return best, query, swaps


@kernel
def _send_down(
    tree: np.ndarray,
    node: int,
    bins: np.ndarray,
    rows: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
) -> None:
    """Sort a node's span of `rows` by their answers, and give each child its part of the span."""
    here, cells = rows[starts[node] : stops[node]], bins[tree[node, COLUMN]]
    low, high = tree[node, LOW], tree[node, HIGH]
    others = np.empty(len(here), dtype=np.uint32)
    n_yes = n_no = 0
    for row in here:  # writes to both sides, as a branch here could not be predicted
        says_yes = _says_yes(cells[row], low, high)
        here[n_yes] = others[n_no] = row
        n_yes, n_no = n_yes + says_yes, n_no + (not says_yes)
    for index in range(n_no):
        here[n_yes + index] = others[index]
    yes, no = tree[node, YES_CHILD], tree[node, NO_CHILD]
    starts[yes], stops[no] = starts[node], stops[node]
    stops[yes] = starts[no] = starts[node] + n_yes


@kernel
def _says_yes(cell: int, low: int, high: int) -> bool:
    return (low <= cell) & (cell <= high)


@kernel
def _majority(
    y: np.ndarray, weights: np.ndarray, rows: np.ndarray, totals: np.ndarray
) -> tuple[int, int]:
    """The first heaviest class and the weight of the others. `totals` gets each class's weight."""
    totals[:] = 0
    for row in rows:
        totals[y[row]] += weights[row]
    label = int(totals.argmax())
    return label, totals.sum() - totals[label]


@kernel
def _gini_purity(yes: np.ndarray, totals: np.ndarray) -> float:
    """The weight of the rows, less the Gini impurity of the two sides."""
    n_yes = n_no = yes_squares = no_squares = 0
    for label in range(len(totals)):
        no = totals[label] - yes[label]
        n_yes, yes_squares = n_yes + yes[label], yes_squares + yes[label] * yes[label]
        n_no, no_squares = n_no + no, no_squares + no * no
    return yes_squares / n_yes + no_squares / n_no
