"""A local search for the tree of least cost within limits on its depth and its leaves."""

import math
from dataclasses import dataclass

import numpy as np

from mqsrun import progress
from mqsrun.learners.mqs_plus import kernels
from mqsrun.learners.mqs_plus.binning import BinnedRows, row_numbers
from mqsrun.learners.mqs_plus.kernels import LOSS, NO_CHILD, YES_CHILD
from mqsrun.learners.mqs_plus.pruning import prune

MAX_MOVES = 300
BUDGET = 100_000_000  # about the number of cells that all moves may read
# A smaller tree than this gets its share of both, but at least the share for errors or for risks.
FULL_EFFORT_LEAVES, LEAST_EFFORTS = 48, (0.5, 0.8)
COLUMN_SHARE = 0.5  # of the columns are open to a node that is grown again
OVERGROWTH = 2  # a subtree is grown to so many times its leaves, and then pruned
REFINEMENTS = 2
LEAST_GAIN = 0.015  # a leaf of a risk tree saves this part of the loss that an average one may save


@dataclass(frozen=True)
class TreeSearch:
    """A tree costs its loss and its queries' fees, plus `penalty` for each leaf."""

    data: BinnedRows
    penalty: int
    max_depth: int
    max_leaves: int

    def run(self, rng: np.random.Generator) -> np.ndarray:
        """Start from a greedy tree. Regrow random subtrees, and keep those that are no worse."""
        n_columns, n_rows = self.data.bins.shape
        all_rows, all_columns = row_numbers(n_rows), np.ones((1, n_columns), dtype=bool)
        best, cost = self._subtree(all_rows, self.max_depth, self.max_leaves, all_columns)
        least_effort = LEAST_EFFORTS[self.data.has_log_loss]
        work, effort = 0.0, np.clip(len(best) / 2 / FULL_EFFORT_LEAVES, least_effort, 1)
        for _ in range(round(effort * MAX_MOVES)):
            if work > effort * BUDGET:
                break
            node = int(rng.integers(len(best)))
            if best[node, LOSS] <= self.penalty:
                continue
            rows, depth, n_leaves = kernels.locate(best, node, self.data.bins)
            if depth == self.max_depth:
                continue
            progress.update(f"searching for a better tree than one of {len(best):,} nodes")
            # A subtree may gain leaves. Pruning the whole tree then takes them from elsewhere.
            n_leaves = max(n_leaves + n_leaves // 4, 2) + int(rng.integers(3))
            n_leaves, levels = min(n_leaves, self.max_leaves), self.max_depth - depth
            subtree, _ = self._subtree(rows, levels, n_leaves, self._random_columns(n_leaves, rng))
            tree, new_cost = prune(_graft(best, node, subtree), self.penalty, self.max_leaves)
            if new_cost <= cost:
                best, cost = tree, new_cost
            work += len(rows) * min(math.log2(n_leaves) + 1, levels) * (n_columns + 10)
            work += 500 * n_leaves * n_columns + n_rows
        best, cost = self._refined(best, all_rows, self.max_leaves)
        least = self.data.has_log_loss * LEAST_GAIN * (best[0, LOSS] - cost) / self.max_leaves
        return prune(best, max(self.penalty, int(least)), self.max_leaves)[0]

    def shrunk(self, tree: np.ndarray, max_leaves: int) -> np.ndarray:
        """A tree of this search, pruned to a lower limit and adapted to it."""
        if len(tree) < 2 * max_leaves:
            return tree
        return self._refined(tree, row_numbers(len(self.data.y)), max_leaves)[0]

    def _subtree(
        self, rows: np.ndarray, max_depth: int, max_leaves: int, columns: np.ndarray
    ) -> tuple[np.ndarray, int]:
        grown = kernels.grow_greedy(
            self.data, rows, max_depth, OVERGROWTH * max_leaves, self.penalty, columns
        )
        return self._refined(grown, rows, max_leaves)

    def _refined(
        self, tree: np.ndarray, rows: np.ndarray, max_leaves: int
    ) -> tuple[np.ndarray, int]:
        tree, cost = prune(tree, self.penalty, max_leaves)
        for _ in range(REFINEMENTS):
            refined = kernels.refine(tree, self.data, rows, self.penalty)
            refined, new_cost = prune(refined, self.penalty, max_leaves)
            if new_cost > cost:  # the gains count on probabilities that are bounded
                break
            tree, cost, old_cost = refined, new_cost, cost
            if cost == old_cost:
                break
        return tree, cost

    def _random_columns(self, n_leaves: int, rng: np.random.Generator) -> np.ndarray:
        """The columns that each node may ask about. The root often gets few, to try new ones."""
        draws = rng.random((2 * OVERGROWTH * n_leaves, len(self.data.bins)))
        shares = np.full((len(draws), 1), COLUMN_SHARE)
        shares[0] *= rng.random() ** 2
        return draws <= np.maximum(shares, draws.min(axis=1, keepdims=True))


def _graft(tree: np.ndarray, node: int, subtree: np.ndarray) -> np.ndarray:
    """The tree with `subtree` in the place of `node`. The old subtree stays, out of reach."""
    joined = np.vstack([tree, subtree])
    joined[len(tree) :, YES_CHILD : NO_CHILD + 1] += len(tree)
    joined[node] = joined[len(tree)]
    return joined
