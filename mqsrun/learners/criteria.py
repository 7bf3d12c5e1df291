"""Splitting criteria. Each scores a stack of branch-by-class tables, all of the same rows."""

import numpy as np

from mqsrun.learners.tables import Tables
from mqsrun.trees.sample import EPSILON


def x_log_x(weights: np.ndarray) -> np.ndarray:
    return weights * np.log2(np.where(weights < EPSILON, 1, weights))


def information(counts: np.ndarray) -> np.ndarray:
    """The entropy of each line of class counts, in bits, times its number of rows."""
    return x_log_x(counts.sum(axis=1)) - x_log_x(counts).sum(axis=1)


def bits_gained(tables: Tables) -> np.ndarray:
    """Information gain, times the number of rows."""
    return information(tables.sum(tables.counts)) - tables.sum(information(tables.counts))


def split_bits(tables: Tables) -> np.ndarray:
    """Split information, times the number of rows: the gain ratio's denominator."""
    weights = tables.counts.sum(axis=1)
    return x_log_x(tables.sum(weights)) - tables.sum(x_log_x(weights))


def gain(tables: Tables) -> int | None:
    """The table of the highest information gain, if any gains."""
    return _first_best(bits_gained(tables) / _n_rows(tables))


def gain_ratio(tables: Tables) -> int | None:
    """The table of the highest gain ratio, among those that gain no less than the average."""
    gains, splits = bits_gained(tables), tables.sizes > 1
    if not splits.any():
        return None
    eligible = (gains > gains[splits].mean() - EPSILON) & (gains > EPSILON * _n_rows(tables))
    return _first_best(eligible * gains / np.maximum(split_bits(tables), EPSILON))


def false_positives(tables: Tables) -> int | None:
    """The table that the False-Positives criterion picks, even if it gains nothing."""
    scores = false_positives_scores(tables).tolist()
    splits = np.flatnonzero(tables.sizes > 1).tolist()
    return max(splits, key=scores.__getitem__, default=None)


def false_positives_scores(tables: Tables) -> np.ndarray:
    """NA, Countzero and MaxNV of each table, to be compared in that order.

    This is a reconstruction: Boutsinas and Tsekouronas (2004) name these quantities, but the
    formula that joins them was not available to us.
    """
    true = tables.counts.max(axis=1)
    false = tables.counts.sum(axis=1) - true
    net = true - false
    most_net = np.maximum.reduceat(net, tables.starts)
    return np.column_stack([tables.sum(net), tables.sum(1 * (false == 0)), most_net])


def _n_rows(tables: Tables) -> float:
    return tables.counts[tables.lines(0)].sum()


def _first_best(scores: np.ndarray) -> int | None:
    best = scores.max()
    return int(np.argmax(scores > best * (1 - 1e-9))) if best >= EPSILON else None
