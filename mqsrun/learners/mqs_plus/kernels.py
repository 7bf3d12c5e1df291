"""The compiled loops of `mqs-plus` that send rows down a tree; see `binning` for rows and queries.

They are in one file because they call each other; see `mqsrun.compiled.kernel`.
"""

import numpy as np

from mqsrun.compiled import inlined, kernel
from mqsrun.learners.mqs_plus.binning import RARE, BinnedRows

# A tree is a matrix with these columns and a row for each node. Parents come before children.
# A query is a column, and four words with a bit for each bin that answers yes.
COLUMN, BITS, QUERY_END = 0, 1, 5
# FEE is what the query costs, and LOSS is the loss of the node's rows if it were a leaf.
FEE, YES_CHILD, NO_CHILD, LABEL, LOSS = range(5, 10)
N_FIELDS = 10
LEAF = -1  # in place of a column

FORBIDDEN = 2**60  # the loss of a leaf with too few real rows
LEAST_SHARE = 1e-4  # stands for a class share of 0, whose log loss would be infinite

# How greedy growth scores a query. With the log loss, it is by ENTROPY. With errors, it is by the
# weight that two leaves get right. Higher up it is by Breiman's twoing criterion, which halves the
# classes where Gini would split off one: that saves depth.
ENTROPY, MAJORITY, TWOING = range(3)

EQUALITY_CHANCE = 0.25  # that a random query is `=`, in a column that allows `<=` too


def yes_bins(node: np.ndarray) -> np.ndarray:
    """The bins that answer yes to a node's query."""
    return np.flatnonzero(node[BITS:QUERY_END, None] >> np.arange(64) & 1)


def class_weights_of(tree: np.ndarray, data: BinnedRows, rows: np.ndarray) -> np.ndarray:
    """For each leaf and class, the weight of those of the rows that end there."""
    cells = leaves_of(tree, 0, data.bins, rows) * data.n_classes + data.y[rows]
    return np.bincount(cells, data.weights[rows], len(tree) * data.n_classes).reshape(len(tree), -1)


@kernel
def grow_random(
    data: BinnedRows, rows: np.ndarray, n_queries: int, min_split: int, rng: np.random.Generator
) -> np.ndarray:
    """An extremely randomized tree: each node takes the best of a few random queries, by Gini.

    A node with fewer than `min_split` rows stays a leaf.
    """
    rows = rows.copy()
    tree = np.zeros((2 * len(rows), N_FIELDS), dtype=np.int64)
    starts, stops = np.zeros(len(tree), dtype=np.int64), np.full(len(tree), len(rows))
    totals, yes = np.zeros(data.n_classes, np.int64), np.zeros(data.n_classes, np.int64)
    bins, y, weights = data.bins, data.y, data.weights
    node, n_nodes = 0, 1
    while node < n_nodes:
        here = rows[starts[node] : stops[node]]
        _describe(tree[node], data, here, totals)
        tree[node, COLUMN], best = LEAF, 0.0
        for _ in range(n_queries if tree[node, LOSS] and len(here) >= min_split else 0):
            column, low, high = _separating_query(data, here, rng)
            if column == LEAF:
                continue
            for row in here:
                cell = bins[column, row]
                yes[y[row]] += weights[row] * ((low <= cell) & (cell <= high))
            purity = _gini_purity(yes, totals)
            yes[:] = 0
            if purity > best:
                best = purity
                _ask_range(tree[node], column, low, high)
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
    """A tree of the best query at each node. Children share the leaves by their losses.

    Node i may ask about the columns in `columns[i]`; the nodes past its end take the last entry.
    """
    rows = rows.copy()
    tree = np.zeros((2 * min(len(rows), max_leaves), N_FIELDS), dtype=np.int64)
    starts, stops = np.zeros(len(tree), dtype=np.int64), np.full(len(tree), len(rows))
    depths, leaves = np.full(len(tree), max_depth), np.full(len(tree), max_leaves)
    totals = np.zeros(data.n_classes, dtype=np.int64)
    _describe(tree[0], data, rows, totals)
    node, n_nodes = 0, 1
    while node < n_nodes:
        tree[node, COLUMN] = LEAF
        if tree[node, LOSS] > penalty and depths[node] > 0 and leaves[node] > 1:
            here, allowed = rows[starts[node] : stops[node]], columns[min(node, len(columns) - 1)]
            is_last = depths[node] == 1 or leaves[node] == 2
            _ask_best(tree[node], data, here, allowed, is_last)
        if tree[node, COLUMN] != LEAF:
            yes, no = n_nodes, n_nodes + 1
            tree[node, YES_CHILD], tree[node, NO_CHILD] = yes, no
            _send_down(tree, node, data.bins, rows, starts, stops)
            for child in (yes, no):
                _describe(tree[child], data, rows[starts[child] : stops[child]], totals)
                depths[child] = depths[node] - 1
            share = tree[yes, LOSS] / max(tree[yes, LOSS] + tree[no, LOSS], 1)
            leaves[yes] = 1 + int((leaves[node] - 2) * share + 0.5)
            leaves[no] = leaves[node] - leaves[yes]
            n_nodes += 2
        node += 1
    return tree[:n_nodes].copy()


@kernel
def refine(tree: np.ndarray, data: BinnedRows, rows: np.ndarray, penalty: int) -> np.ndarray:
    """One pass of tree alternating optimization (Carreira-Perpiñán and Tavallali, 2018).

    From the top down, each node gets the query of least loss, given the subtrees below it.
    A node whose query saves no more than `penalty` is replaced by its better subtree.
    """
    tree, rows = tree.copy(), rows.copy()
    starts, stops = np.zeros(len(tree), dtype=np.int64), np.zeros(len(tree), dtype=np.int64)
    stops[0] = len(rows)
    totals = np.zeros(data.n_classes, dtype=np.int64)
    losses = _class_losses(tree, data, rows)
    for node in range(len(tree)):
        here = rows[starts[node] : stops[node]]
        while tree[node, COLUMN] != LEAF:
            yes, no = tree[node, YES_CHILD], tree[node, NO_CHILD]
            gains = _gains(tree, yes, no, losses, data, here)
            if _ask_most_gainful(tree[node], data, here, gains) - max(gains.sum(), 0) > penalty:
                _send_down(tree, node, data.bins, rows, starts, stops)
                break
            for field in range(N_FIELDS):
                tree[node, field] = tree[yes if gains.sum() > 0 else no, field]
        _describe(tree[node], data, here, totals)
    return tree


@kernel
def leaves_of(tree: np.ndarray, root: int, bins: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The leaf in which each of the rows ends, if it starts at the node `root`."""
    leaves = np.empty(len(rows), dtype=np.int64)
    for index, row in enumerate(rows):
        node = root
        while tree[node, COLUMN] != LEAF:
            node = tree[node, NO_CHILD - _says_yes(tree, node, bins[tree[node, COLUMN], row])]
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
def _ask_best(
    node: np.ndarray, data: BinnedRows, rows: np.ndarray, allowed: np.ndarray, is_last: bool
) -> None:
    """Give the node the first query of the highest score in the allowed columns, if any splits."""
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

    real_rows = rows[rows < data.n_real] if data.min_real else rows[:0]
    least, most = data.min_real, len(real_rows) - data.min_real  # real rows that may answer yes
    measure = ENTROPY if data.has_log_loss else MAJORITY if is_last else TWOING

    histogram, is_used = np.zeros((RARE + 1, n_classes)), np.zeros(RARE + 1, dtype=np.bool_)
    n_real, used = np.zeros(RARE + 1, dtype=np.int64), np.empty(RARE, dtype=np.int64)
    sums = np.zeros((2, n_classes))  # of the bins from 0 up to the present one, and from 1
    best = -np.inf
    for column in range(len(allowed)):
        if not allowed[column]:
            continue
        cells = data.bins[column]
        for index, row in enumerate(rows):
            histogram[cells[row], y[index]] += weights[index]
            is_used[cells[row]] = True
        for row in real_rows:
            n_real[cells[row]] += 1
        n_lows = (2 if is_used[0] else 1) if data.has_thresholds[column] else 0
        has_equalities = data.has_equalities[column]
        sums[:] = 0
        n_used = real_so_far = 0
        for high in range(data.n_bins[column]):
            if not is_used[high]:
                continue
            used[n_used], n_used, real_so_far = high, n_used + 1, real_so_far + n_real[high]
            for low in range(min(n_lows, high + 1) if high < data.n_bins[column] - 1 else 0):
                for label in range(n_classes):
                    sums[low, label] += histogram[high, label]
                score = _split_score(sums, low, totals, total, measure)
                if score > best and least <= real_so_far - low * n_real[0] <= most:
                    best = score
                    _ask_range(node, column, low, high)
            if has_equalities:
                score = _split_score(histogram, high, totals, total, measure)
                if score > best and least <= n_real[high] <= most:
                    best = score
                    _ask_range(node, column, high, high)

        # A subset is one end of the bins, in the order of a class's share. With two classes the
        # best subset is of this kind (Breiman et al., 1984).
        fee = data.value_fee * (2 * total if measure == TWOING else 1.0)  # on the score's scale
        for by in range(n_classes if data.has_subsets[column] and n_used > 2 else 0):
            _sort_by_share(used[:n_used], histogram, by)
            sums[:] = real_so_far = 0
            for size in range(1, n_used):
                real_so_far += n_real[used[size - 1]]
                for label in range(n_classes):
                    sums[0, label] += histogram[used[size - 1], label]
                score = _split_score(sums, 0, totals, total, measure) - (size - 1) * fee
                if score > best and least <= real_so_far <= most:
                    best = score
                    _ask_subset(node, column, used[:size], data.value_fee)

        for cell in used[:n_used]:
            is_used[cell], n_real[cell] = False, 0
            for label in range(n_classes):
                histogram[cell, label] = 0


@kernel
def _sort_by_share(cells: np.ndarray, histogram: np.ndarray, label: int) -> None:
    """Put the bins with the highest share of a class first. Insertion sort compiles quickly."""
    shares = np.empty(len(cells))
    for index, cell in enumerate(cells):
        share, place = histogram[cell, label] / histogram[cell].sum(), index
        while place and shares[place - 1] < share:
            cells[place], shares[place] = cells[place - 1], shares[place - 1]
            place -= 1
        cells[place], shares[place] = cell, share


@kernel
def _split_score(
    table: np.ndarray, line: int, totals: np.ndarray, total: float, measure: int
) -> float:
    """How good a query is whose yes side has the class weights `table[line]`."""
    n_yes = 0.0
    for label in range(table.shape[1]):
        n_yes += table[line, label]
    if n_yes == 0 or n_yes == total:
        return -np.inf
    if measure == ENTROPY:
        score = -_x_log_x(n_yes) - _x_log_x(total - n_yes)
        for label in range(table.shape[1]):
            score += _x_log_x(table[line, label]) + _x_log_x(totals[label] - table[line, label])
        return score
    if measure == MAJORITY:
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
def _class_losses(tree: np.ndarray, data: BinnedRows, rows: np.ndarray) -> np.ndarray:
    """For each leaf and class, the loss of a row of that class and of weight 1 in that leaf."""
    losses = np.zeros((len(tree), data.n_classes))
    if data.has_log_loss:
        for index, leaf in enumerate(leaves_of(tree, 0, data.bins, rows)):
            losses[leaf, data.y[rows[index]]] += data.weights[rows[index]]
    for node in range(len(tree)):
        total = max(losses[node].sum(), 1)
        for label in range(data.n_classes):
            if data.has_log_loss:
                losses[node, label] = -np.log(max(losses[node, label] / total, LEAST_SHARE))
            else:
                losses[node, label] = label != tree[node, LABEL]
    return losses


@kernel
def _gains(
    tree: np.ndarray, yes: int, no: int, losses: np.ndarray, data: BinnedRows, rows: np.ndarray
) -> np.ndarray:
    """For each row, the loss that is saved if it goes to the subtree `yes` instead of `no`."""
    if_yes, if_no = leaves_of(tree, yes, data.bins, rows), leaves_of(tree, no, data.bins, rows)
    gains, y, weights = np.empty(len(rows), dtype=np.int64), data.y, data.weights
    for index, row in enumerate(rows):
        gains[index] = weights[row] * (losses[if_no[index], y[row]] - losses[if_yes[index], y[row]])
    return gains


@kernel
def _ask_most_gainful(
    node: np.ndarray, data: BinnedRows, rows: np.ndarray, gains: np.ndarray
) -> int:
    """Give the node the query of the greatest gain after its fee, and return that gain.

    The subtrees may swap. The node's own query wins a tie.
    """
    swaps, best, own, cells = False, -node[FEE], node.reshape(1, -1), data.bins[node[COLUMN]]
    rows, gains, n_rows, total = rows.copy(), gains.copy(), 0, gains.sum()
    for index in range(len(rows)):  # keeps only the rows to which the side matters
        row, gain = rows[index], gains[index]
        best += gain * _says_yes(own, 0, cells[row])
        rows[n_rows], gains[n_rows] = row, gain
        n_rows += gain != 0

    histogram, subset = np.zeros(RARE + 1, dtype=np.int64), np.empty(RARE, dtype=np.int64)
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
                    best, swaps = max(gain, total - gain), 2 * gain < total
                    _ask_range(node, column, low, high)
        for high in range(n_bins if data.has_equalities[column] else 0):
            gain = histogram[high]
            if max(gain, total - gain) > best:
                best, swaps = max(gain, total - gain), 2 * gain < total
                _ask_range(node, column, high, high)
        for side in range(2 if data.has_subsets[column] else 0):  # the subset's subtree
            gain, size = side * total + data.value_fee, 0
            for cell in range(n_bins):
                profit = (1 - 2 * side) * histogram[cell] - data.value_fee
                if profit > 0:
                    subset[size], gain, size = cell, gain + profit, size + 1
            if size > 1 and gain > best:
                best, swaps = gain, side == 1
                _ask_subset(node, column, subset[:size], data.value_fee)
    if swaps:
        node[YES_CHILD], node[NO_CHILD] = node[NO_CHILD], node[YES_CHILD]
    return best


@kernel
def _ask_range(node: np.ndarray, column: int, low: int, high: int) -> None:
    node[COLUMN], node[FEE] = column, 0
    for word in range(QUERY_END - BITS):
        node[BITS + word] = _lowest_bits(high + 1 - 64 * word) ^ _lowest_bits(low - 64 * word)


@kernel
def _ask_subset(node: np.ndarray, column: int, cells: np.ndarray, value_fee: int) -> None:
    node[COLUMN], node[BITS:QUERY_END], node[FEE] = column, 0, (len(cells) - 1) * value_fee
    for cell in cells:
        node[BITS + (cell >> 6)] |= 1 << (cell & 63)


@kernel
def _lowest_bits(count: int) -> int:
    return -1 if count >= 64 else (1 << max(count, 0)) - 1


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
    others = np.empty(len(here), dtype=np.uint32)
    n_yes = n_no = 0
    for row in here:  # writes to both sides, as a branch here could not be predicted
        says_yes = _says_yes(tree, node, cells[row])
        here[n_yes] = others[n_no] = row
        n_yes, n_no = n_yes + says_yes, n_no + 1 - says_yes
    for index in range(n_no):
        here[n_yes + index] = others[index]
    yes, no = tree[node, YES_CHILD], tree[node, NO_CHILD]
    starts[yes], stops[no] = starts[node], stops[node]
    stops[yes] = starts[no] = starts[node] + n_yes


@inlined
def _says_yes(tree: np.ndarray, node: int, cell: int) -> int:
    return (tree[node, BITS + (cell >> 6)] >> (cell & 63)) & 1


@kernel
def _describe(node: np.ndarray, data: BinnedRows, rows: np.ndarray, totals: np.ndarray) -> None:
    """Give the node its first heaviest class and its loss. `totals` gets each class's weight."""
    totals[:] = n_real = 0
    y, weights = data.y, data.weights
    for row in rows:
        totals[y[row]] += weights[row]
        n_real += row < data.n_real
    node[LABEL], total = totals.argmax(), totals.sum()
    if n_real < data.min_real:
        node[LOSS] = FORBIDDEN
    elif data.has_log_loss:
        loss = 0.0
        for weight in totals:
            loss += weight * np.log(total / weight) if weight else 0.0
        node[LOSS] = loss
    else:
        node[LOSS] = total - totals[node[LABEL]]


@kernel
def _x_log_x(x: float) -> float:
    return x * np.log(x) if x > 0 else 0.0


@kernel
def _gini_purity(yes: np.ndarray, totals: np.ndarray) -> float:
    """The weight of the rows, less the Gini impurity of the two sides."""
    n_yes = n_no = yes_squares = no_squares = 0.0
    for label in range(len(totals)):
        with_yes, with_no = float(yes[label]), float(totals[label] - yes[label])
        n_yes, yes_squares = n_yes + with_yes, yes_squares + with_yes * with_yes
        n_no, no_squares = n_no + with_no, no_squares + with_no * with_no
    return yes_squares / n_yes + no_squares / n_no
