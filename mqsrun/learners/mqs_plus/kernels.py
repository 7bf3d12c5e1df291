"""The compiled loops of `mqs-plus` that send rows down a tree; see `binning` for rows and queries.

They are in one file because they call each other; see `mqsrun.compiled.kernel`.
"""

from typing import Any

import numpy as np

from mqsrun.compiled import inlined, kernel, subroutine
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

SAMPLED_ROWS = 128  # of each class, on which a node's random queries are compared
LANES = 4  # histograms that are filled in one pass, so that no addition waits for the one before

# Indices in the hot loops are unsigned, because numba checks every signed index for a minus.
Index: Any = np.uint64


def yes_bins(node: np.ndarray) -> np.ndarray:
    """The bins that answer yes to a node's query."""
    return np.flatnonzero(node[BITS:QUERY_END, None] >> np.arange(64) & 1)


@kernel
def grow_random(
    data: BinnedRows, rows: np.ndarray, n_queries: int, min_split: int, rng: np.random.Generator
) -> np.ndarray:
    """An extremely randomized tree: each node takes the best of a few random queries, by Gini.

    The rows are sorted by class, and in a random order within it. A node with fewer than
    `min_split` rows stays a leaf.
    """
    rows, spare = rows.copy(), np.empty_like(rows)
    tree = np.empty((2 * len(rows), N_FIELDS), dtype=np.int64)
    starts, stops = np.zeros(len(tree), dtype=np.int64), np.full(len(tree), len(rows))
    # The rows of a class are a run. Of each, a sample stands for the whole.
    firsts, scales = np.zeros(data.n_classes + 1, np.int64), np.zeros(data.n_classes)
    totals, yes = np.zeros(data.n_classes), np.zeros(data.n_classes)
    bins, y, weights = data.bins, data.y, data.weights
    has_thresholds, has_equalities = data.has_thresholds, data.has_equalities
    node, n_nodes = 0, 1
    while node < n_nodes:
        start, stop, n_runs, heaviest = starts[node], stops[node], 0, 0.0
        tree[node], firsts[0] = 0, start
        while firsts[n_runs] < stop:
            first = end = firsts[n_runs]
            label, total, sampled = y[rows[first]], 0, 0
            while end < stop and y[rows[Index(end)]] == label:
                total += weights[rows[Index(end)]]
                end += 1
                sampled = total if end - first <= SAMPLED_ROWS else sampled
            totals[n_runs], scales[n_runs], firsts[n_runs + 1] = total, total / sampled, end
            if total > heaviest:
                tree[node, LABEL], heaviest = label, total
            n_runs += 1

        best, query = 0.0, (LEAF, 0, 0)
        for _ in range(n_queries if n_runs > 1 and stop - start >= min_split else 0):
            # Two random rows of different classes, and a random query that separates them
            one, run = start + int(rng.random() * (stop - start)), 0
            while firsts[run + 1] <= one:
                run += 1
            size = firsts[run + 1] - firsts[run]
            other = start + int(rng.random() * (stop - start - size))
            other += size * (other >= firsts[run])
            column, a, b, tries = int(rng.random() * len(bins)) - 1, 0, 0, 0
            while a == b and tries < len(bins):
                column, tries = column + 1 if column + 1 < len(bins) else 0, tries + 1
                a = int(np.int64(bins[column, rows[one]]))
                b = int(np.int64(bins[column, rows[other]]))
            if a == b:
                continue
            low = high = a
            if has_thresholds[column] and not (
                has_equalities[column] and rng.random() < EQUALITY_CHANCE
            ):
                low, high = 0, min(a, b) + int(rng.random() * abs(a - b))

            for run in range(n_runs):
                weight, end = 0, min(firsts[run + 1], firsts[run] + SAMPLED_ROWS)
                for index in range(Index(firsts[run]), Index(end)):
                    cell = bins[Index(column), rows[index]]
                    weight += weights[rows[index]] * (Index(cell - low) <= Index(high - low))
                yes[run] = weight * scales[run]
            purity = _gini_purity(yes, totals, n_runs)
            if purity > best:
                best, query = purity, (column, low, high)
        tree[node, COLUMN] = LEAF
        if query[0] != LEAF:
            _ask_range(tree[node], *query)
            tree[node, YES_CHILD], tree[node, NO_CHILD] = n_nodes, n_nodes + 1
            _send_down(tree, node, bins, rows, spare, starts, stops)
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
    rows, spare = rows.copy(), np.empty_like(rows)
    tree = np.zeros((2 * min(len(rows), max_leaves), N_FIELDS), dtype=np.int64)
    starts, stops = np.zeros(len(tree), dtype=np.int64), np.full(len(tree), len(rows))
    depths, leaves = np.full(len(tree), max_depth), np.full(len(tree), max_leaves)
    totals = np.empty((len(tree), data.n_classes + 1), dtype=np.int64)
    _tally(totals[0], data, rows)
    _describe(tree[0], data, totals[0])
    node, n_nodes = 0, 1
    while node < n_nodes:
        tree[node, COLUMN] = LEAF
        if tree[node, LOSS] > penalty and depths[node] > 0 and leaves[node] > 1:
            here, allowed = rows[starts[node] : stops[node]], columns[min(node, len(columns) - 1)]
            is_last = depths[node] == 1 or leaves[node] == 2
            _ask_best(tree[node], data, here, totals[node], allowed, is_last)
        if tree[node, COLUMN] != LEAF:
            yes, no = n_nodes, n_nodes + 1
            tree[node, YES_CHILD], tree[node, NO_CHILD] = yes, no
            _send_down(tree, node, data.bins, rows, spare, starts, stops)
            small, large = (yes, no) if 2 * stops[yes] < starts[node] + stops[node] else (no, yes)
            _tally(totals[small], data, rows[starts[small] : stops[small]])
            for field in range(totals.shape[1]):
                totals[large, field] = totals[node, field] - totals[small, field]
            for child in (yes, no):
                _describe(tree[child], data, totals[child])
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
    losses = _class_losses(tree, data, rows)
    tree, rows, spare = tree.copy(), rows.copy(), np.empty_like(rows)
    starts, stops = np.zeros(len(tree), dtype=np.int64), np.zeros(len(tree), dtype=np.int64)
    stops[0] = len(rows)
    if_yes, if_no = np.empty(len(data.y), np.uint32), np.empty(len(data.y), np.uint32)
    for node in range(len(tree)):
        here = rows[starts[node] : stops[node]]
        while tree[node, COLUMN] != LEAF:
            yes, no = tree[node, YES_CHILD], tree[node, NO_CHILD]
            find_leaves(tree, yes, data.bins, here, if_yes)
            find_leaves(tree, no, data.bins, here, if_no)
            gains = _gains(if_yes, if_no, losses, data, here)
            total = gains.sum()
            if _ask_most_gainful(tree[node], data, here, gains) - max(total, 0) > penalty:
                _send_down(tree, node, data.bins, rows, spare, starts, stops)
                break
            for field in range(N_FIELDS):
                tree[node, field] = tree[yes if total > 0 else no, field]
    totals = _totals(tree, data, rows, starts, stops)
    for node in range(len(tree)):
        _describe(tree[node], data, totals[node])
    return tree


@kernel
def class_weights_of(tree: np.ndarray, data: BinnedRows, rows: np.ndarray) -> np.ndarray:
    """For each node and class, the weight of those of the rows that get there."""
    rows, spare = rows.copy(), np.empty_like(rows)
    starts, stops = np.zeros(len(tree), dtype=np.int64), np.full(len(tree), len(rows))
    for node in range(len(tree)):
        if tree[node, COLUMN] != LEAF:
            _send_down(tree, node, data.bins, rows, spare, starts, stops)
    return _totals(tree, data, rows, starts, stops)[:, :-1]


@kernel
def find_leaves(
    tree: np.ndarray, root: int, bins: np.ndarray, rows: np.ndarray, leaves: np.ndarray
) -> None:
    """Set `leaves[row]` to the leaf in which each of the rows ends, if it starts at `root`."""
    rows, spare = rows.copy(), np.empty_like(rows)
    pending = [(root, 0, len(rows))]
    while pending:
        node, start, stop = pending.pop()
        column, yes, no = tree[node, COLUMN], tree[node, YES_CHILD], tree[node, NO_CHILD]
        if column == LEAF:
            for index in range(Index(start), Index(stop)):
                leaves[rows[index]] = node
        elif tree[yes, COLUMN] == LEAF and tree[no, COLUMN] == LEAF:  # no need to sort the rows
            for index in range(Index(start), Index(stop)):
                says_yes = _says_yes(tree, node, bins[Index(column), rows[index]])
                leaves[rows[index]] = no + (yes - no) * np.int64(says_yes)
        elif start < stop:
            middle = _partition(tree, node, bins, rows, spare, start, stop)
            pending.append((no, middle, stop))
            pending.append((yes, start, middle))


@kernel
def add_votes(tree: np.ndarray, bins: np.ndarray, rows: np.ndarray, votes: np.ndarray) -> None:
    """Add 1 to `votes[row, class]` for the class that the tree gives each of the rows."""
    leaves = np.empty(bins.shape[1], dtype=np.uint32)
    find_leaves(tree, np.int64(0), bins, rows, leaves)
    for row in rows:
        votes[row, tree[leaves[row], LABEL]] += 1


@kernel
def add_answers(
    tree: np.ndarray, answers: np.ndarray, bins: np.ndarray, rows: np.ndarray, sums: np.ndarray
) -> None:
    """Add `answers[leaf]` to `sums[row]`, for each of the rows and the leaf in which it ends."""
    leaves = np.empty(bins.shape[1], dtype=np.uint32)
    find_leaves(tree, np.int64(0), bins, rows, leaves)
    for row in rows:
        for label in range(Index(sums.shape[1])):
            sums[row, label] += answers[leaves[row], label]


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
    spare = np.empty_like(rows)
    for parent in range(node):
        if is_above[parent]:
            _send_down(tree, parent, bins, rows, spare, starts, stops)
            depth += 1
    return rows[starts[node] : stops[node]], depth, n_leaves[node]


@subroutine
def _ask_best(
    node: np.ndarray,
    data: BinnedRows,
    rows: np.ndarray,
    tally: np.ndarray,
    allowed: np.ndarray,
    is_last: bool,
) -> None:
    """Give the node the first query of the highest score in the allowed columns, if any splits.

    The rows are in rising order, so the real ones come first.
    """
    least, most = data.min_real, tally[-1] - data.min_real  # real rows that may answer yes
    if least > most:
        return
    # Deep nodes hold few of the classes, and are much quicker if only those are numbered.
    numbers, totals = np.zeros(data.n_classes, dtype=np.uint32), np.empty(data.n_classes)
    n_classes = 0
    for label in range(data.n_classes):
        if tally[label]:
            numbers[label], totals[n_classes] = n_classes, tally[label]
            n_classes += 1
    total = totals[:n_classes].sum()
    y, weights = np.empty((len(rows), 2), dtype=np.uint32), np.empty((len(rows), 2), dtype=np.int64)
    for index, row in enumerate(rows):
        y[index, 0], y[index, 1] = numbers[data.y[row]], numbers[data.other_y[row]]
        weights[index, 0], weights[index, 1] = data.weights[row], data.other_weights[row]
    measure = ENTROPY if data.has_log_loss else MAJORITY if is_last else TWOING

    histogram, is_used = np.zeros((RARE + 1, n_classes), np.int64), np.zeros(RARE + 1, np.bool_)
    n_real, used = np.zeros(RARE + 1, dtype=np.int64), np.empty(RARE + 1, dtype=np.int64)
    sums = np.zeros((2, n_classes), np.int64)  # of the bins from 0 to the present one, and from 1
    best = -np.inf
    for column in range(len(allowed)):
        if not allowed[column]:
            continue
        cells, n_bins = data.bins[column], data.n_bins[column]
        for index in range(Index(tally[-1])):
            cell = cells[rows[index]]
            histogram[cell, y[index, 0]] += weights[index, 0]
            n_real[cell] += 1
            is_used[cell] = True
        for index in range(Index(tally[-1]), Index(len(rows))):
            cell = cells[rows[index]]
            histogram[cell, y[index, 0]] += weights[index, 0]
            histogram[cell, y[index, 1]] += weights[index, 1]
            is_used[cell] = True
        n_used = 0
        for cell in range(n_bins):
            used[n_used], n_used = cell, n_used + is_used[cell]

        n_lows = (2 if is_used[0] else 1) if data.has_thresholds[column] else 0
        has_equalities = data.has_equalities[column]
        sums[:] = real_so_far = 0
        for high in used[:n_used]:
            real_so_far += n_real[high]
            for low in range(min(n_lows, high + 1) if high < n_bins - 1 else 0):
                for label in range(n_classes):
                    sums[low, label] += histogram[high, label]
                if least <= real_so_far - low * n_real[0] <= most:
                    score = _split_score(sums, low, totals, total, measure, best)
                    if score > best:
                        best = score
                        _ask_range(node, column, low, high)
            if has_equalities and least <= n_real[high] <= most:
                score = _split_score(histogram, high, totals, total, measure, best)
                if score > best:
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
                score = _split_score(sums, 0, totals, total, measure, best) - (size - 1) * fee
                if score > best and least <= real_so_far <= most:
                    best = score
                    _ask_subset(node, column, used[:size], data.value_fee)

        for cell in used[:n_used]:
            is_used[cell], n_real[cell] = False, 0
            for label in range(n_classes):
                histogram[cell, label] = 0


@subroutine
def _sort_by_share(cells: np.ndarray, histogram: np.ndarray, label: int) -> None:
    """Put the bins with the highest share of a class first. Insertion sort compiles quickly."""
    shares = np.empty(len(cells))
    for index, cell in enumerate(cells):
        share, place = histogram[cell, label] / histogram[cell].sum(), index
        while place and shares[place - 1] < share:
            cells[place], shares[place] = cells[place - 1], shares[place - 1]
            place -= 1
        cells[place], shares[place] = cell, share


@inlined
def _split_score(
    table: np.ndarray, line: int, totals: np.ndarray, total: float, measure: int, best: float
) -> float:
    """How good a query is whose yes side has the class weights `table[line]`.

    A score that cannot beat `best` may be given as minus infinity.
    """
    n_yes, line, labels = 0.0, Index(line), Index(table.shape[1])
    for label in range(labels):
        n_yes += table[line, label]
    n_no, score = total - n_yes, 0.0
    if n_yes == 0 or n_no == 0:
        score = -np.inf
    elif measure == ENTROPY:
        # The information gain is at most Pearson's chi-square, which needs no logarithms.
        for label in range(labels):
            score += (table[line, label] * total - totals[label] * n_yes) ** 2 / totals[label]
        if score < best * n_yes * n_no:
            score = -np.inf
        else:
            score = 0.0
            for label in range(labels):
                yes, share = table[line, label], totals[label] / total
                score += _x_log(yes, n_yes * share) + _x_log(totals[label] - yes, n_no * share)
    elif measure == MAJORITY:
        most_yes = most_no = 0.0
        for label in range(labels):
            most_yes = max(most_yes, table[line, label])
            most_no = max(most_no, totals[label] - table[line, label])
        score = most_yes + most_no
    else:
        for label in range(labels):
            score += abs(table[line, label] * total - totals[label] * n_yes)
        score = score * score / (n_yes * n_no)
    return score


@subroutine
def _class_losses(tree: np.ndarray, data: BinnedRows, rows: np.ndarray) -> np.ndarray:
    """For each leaf and class, the loss of a row of that class and of weight 1 in that leaf."""
    losses = np.full((len(tree), data.n_classes), 1.0 if data.counts_errors else 0.0)
    for node in range(len(tree)):
        losses[node, tree[node, LABEL]] = 0
    if data.has_log_loss:
        weights = class_weights_of(tree, data, rows)
        for node in range(len(tree)):
            total = max(weights[node].sum(), 1)
            for label in range(data.n_classes):
                losses[node, label] -= np.log(max(weights[node, label] / total, LEAST_SHARE))
    return losses


@subroutine
def _gains(
    if_yes: np.ndarray, if_no: np.ndarray, losses: np.ndarray, data: BinnedRows, rows: np.ndarray
) -> np.ndarray:
    """For each of the rows, the loss that is saved in the leaf `if_yes[row]` over `if_no[row]`."""
    gains = np.empty(len(rows), dtype=np.int64)
    y, weights, other_y, other_weights = data.y, data.weights, data.other_y, data.other_weights
    for index in range(Index(len(rows))):
        row = rows[index]
        yes, no, one, other = if_yes[row], if_no[row], y[row], other_y[row]
        gain = weights[row] * (losses[no, one] - losses[yes, one])
        gains[index] = gain + other_weights[row] * (losses[no, other] - losses[yes, other])
    return gains


@subroutine
def _ask_most_gainful(
    node: np.ndarray, data: BinnedRows, rows: np.ndarray, gains: np.ndarray
) -> int:
    """Give the node the query of the greatest gain after its fee, and return that gain.

    The subtrees may swap. The node's own query wins a tie, and stays if the other would leave a
    side too few real rows. `gains` is used up.
    """
    bins, own, own_column = data.bins, node.reshape(1, -1), Index(node[COLUMN])
    swaps, best, total = False, -node[FEE], 0
    all_rows, rows, n_rows = rows, rows.copy(), Index(0)
    for index in range(Index(len(rows))):  # keeps only the rows to which the side matters
        row, gain = rows[index], gains[index]
        best, total = best + gain * np.int64(_says_yes(own, 0, bins[own_column, row])), total + gain
        rows[n_rows], gains[n_rows] = row, gain
        n_rows += Index(gain != 0)

    before, best_before = node.copy(), best
    histograms, subset = np.empty((LANES, RARE + 1), np.int64), np.empty(RARE, dtype=np.int64)
    for column in range(len(bins)):
        if column % LANES == 0:
            histograms[:], last = 0, Index(len(bins) - 1)
            for index in range(n_rows):
                row, gain = rows[index], gains[index]
                for lane in range(LANES):
                    histograms[lane, bins[min(Index(column + lane), last), row]] += gain
        histogram, n_bins = histograms[column % LANES], data.n_bins[column]
        for low in range((2 if histogram[0] else 1) if data.has_thresholds[column] else 0):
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
    if not _leaves_enough(own, data, all_rows):
        for field in range(N_FIELDS):
            node[field] = before[field]
        return best_before if _leaves_enough(own, data, all_rows) else -FORBIDDEN
    if swaps:
        node[YES_CHILD], node[NO_CHILD] = node[NO_CHILD], node[YES_CHILD]
    return best


@subroutine
def _leaves_enough(tree: np.ndarray, data: BinnedRows, rows: np.ndarray) -> bool:
    """Whether the root's query gives each side its real rows. The rows are in rising order."""
    cells, n_yes, n_no = data.bins[tree[0, COLUMN]], 0, 0
    for row in rows:
        if row >= data.n_real or min(n_yes, n_no) >= data.min_real:
            break
        says_yes = int(np.int64(_says_yes(tree, 0, cells[row])))
        n_yes, n_no = n_yes + says_yes, n_no + 1 - says_yes
    return min(n_yes, n_no) >= data.min_real


@subroutine
def _ask_range(node: np.ndarray, column: int, low: int, high: int) -> None:
    node[COLUMN], node[FEE] = column, 0
    for word in range(QUERY_END - BITS):
        node[BITS + word] = _lowest_bits(high + 1 - 64 * word) ^ _lowest_bits(low - 64 * word)


@subroutine
def _ask_subset(node: np.ndarray, column: int, cells: np.ndarray, value_fee: int) -> None:
    node[COLUMN], node[BITS:QUERY_END], node[FEE] = column, 0, (len(cells) - 1) * value_fee
    for cell in cells:
        node[BITS + (cell >> 6)] |= 1 << (cell & 63)


@subroutine
def _lowest_bits(count: int) -> int:
    return -1 if count >= 64 else (1 << max(count, 0)) - 1


@inlined
def _send_down(
    tree: np.ndarray,
    node: int,
    bins: np.ndarray,
    rows: np.ndarray,
    spare: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
) -> None:
    """Sort a node's span of `rows` by their answers, and give each child its part of the span."""
    yes, no = tree[node, YES_CHILD], tree[node, NO_CHILD]
    starts[yes], stops[no] = starts[node], stops[node]
    stops[yes] = starts[no] = _partition(tree, node, bins, rows, spare, starts[node], stops[node])


@inlined
def _partition(
    tree: np.ndarray,
    node: int,
    bins: np.ndarray,
    rows: np.ndarray,
    spare: np.ndarray,
    start: int,
    stop: int,
) -> int:
    """Put a span's rows that answer yes first, in their order. Returns where the rest start."""
    column, middle, n_no = Index(tree[node, COLUMN]), Index(start), Index(0)
    for index in range(Index(start), Index(stop)):  # writes to both sides, and so has no branch
        row = rows[index]
        says_yes = _says_yes(tree, node, bins[column, row])
        rows[middle] = spare[n_no] = row
        middle, n_no = middle + says_yes, n_no + Index(1) - says_yes
    for index in range(n_no):
        rows[middle + index] = spare[index]
    return int(np.int64(middle))


@inlined
def _says_yes(tree: np.ndarray, node: int, cell: int) -> Any:
    return Index((tree[Index(node), Index(BITS + (cell >> 6))] >> (cell & 63)) & 1)


@subroutine
def _tally(totals: np.ndarray, data: BinnedRows, rows: np.ndarray) -> None:
    """`totals` gets the weight of each class, and then the number of real rows."""
    totals[:] = n_real = 0
    y, weights, other_y, other_weights = data.y, data.weights, data.other_y, data.other_weights
    for row in rows:
        totals[y[row]] += weights[row]
        totals[other_y[row]] += other_weights[row]
        n_real += row < data.n_real
    totals[-1] = n_real


@subroutine
def _totals(
    tree: np.ndarray, data: BinnedRows, rows: np.ndarray, starts: np.ndarray, stops: np.ndarray
) -> np.ndarray:
    """The tally of each node, from the spans of the leaves."""
    totals = np.empty((len(tree), data.n_classes + 1), dtype=np.int64)
    for node in range(len(tree) - 1, -1, -1):
        yes, no = tree[node, YES_CHILD], tree[node, NO_CHILD]
        if tree[node, COLUMN] == LEAF:
            _tally(totals[node], data, rows[starts[node] : stops[node]])
        else:
            for field in range(totals.shape[1]):
                totals[node, field] = totals[yes, field] + totals[no, field]
    return totals


@subroutine
def _describe(node: np.ndarray, data: BinnedRows, tally: np.ndarray) -> None:
    """Give the node its first heaviest class and its loss."""
    node[LABEL], total = tally[:-1].argmax(), tally[:-1].sum()
    log_loss = 0.0
    for label in range(data.n_classes if data.has_log_loss else 0):
        log_loss -= _x_log(tally[label], total)
    loss = int(log_loss) + data.counts_errors * (total - tally[node[LABEL]])
    node[LOSS] = FORBIDDEN if tally[-1] < data.min_real else loss


@inlined
def _x_log(x: float, divisor: float) -> float:
    return x * np.log(x / divisor) if x > 0 else 0.0


@inlined
def _gini_purity(yes: np.ndarray, totals: np.ndarray, n_classes: int) -> float:
    """The weight of the rows, less the Gini impurity of the two sides."""
    n_yes = n_no = yes_squares = no_squares = 0.0
    for label in range(n_classes):
        with_yes, with_no = yes[label], totals[label] - yes[label]
        n_yes, yes_squares = n_yes + with_yes, yes_squares + with_yes * with_yes
        n_no, no_squares = n_no + with_no, no_squares + with_no * with_no
    return yes_squares / max(n_yes, 1) + no_squares / max(n_no, 1)
