import math
from itertools import combinations, pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chi2_contingency, norm

from mqsrun.learners.chaid import CHAIDClassifier
from mqsrun.learners.merging import Scale, log_p_value, merge_values, n_groupings
from mqsrun.learners.tables import Tables

SCALES = list(Scale)


def merge(table, scale, alpha):
    """The groups of lines and the log p-value. The table stands behind another, as in a fit."""
    counts = np.vstack([table.sum(axis=0), table])
    tables = Tables(counts, np.zeros(len(counts)), np.array([0, 1]))
    numbers, (unsplit, log_p) = merge_values(tables, [Scale.FREE, scale], alpha)
    assert unsplit == math.inf
    return [np.flatnonzero(numbers[1:] == n).tolist() for n in np.unique(numbers[1:])], log_p


def plain_p(table, groups):
    merged = np.array([table[group].sum(axis=0) for group in groups])
    return chi2_contingency(merged[:, merged.any(axis=0)], correction=False).pvalue


def plain_merge(table, scale):
    groups = [[line] for line in range(len(table))]
    while len(groups) > 2:
        pairs = list(combinations(groups, 2) if scale == Scale.FREE else pairwise(groups))
        if scale == Scale.FLOATING and [0] in groups:
            pairs += [([0], group) for group in groups[2:]]
        first, second = max(pairs, key=lambda pair: plain_p(table, pair))
        if plain_p(table, (first, second)) < 0.05:
            break
        second += first
        groups.remove(first)
    return sorted(map(sorted, groups))


def partitions(values):
    if not values:
        yield []
        return
    for rest in partitions(values[1:]):
        yield [[values[0]], *rest]
        for place, group in enumerate(rest):
            yield [[values[0], *group], *rest[:place], *rest[place + 1 :]]


def repeated(values, counts):
    """A column and its classes, from a value-by-class table."""
    lines, classes = np.indices(np.shape(counts)).reshape(2, -1).repeat(np.ravel(counts), axis=1)
    return pd.DataFrame({"x": values.take(lines)}), classes


@settings(max_examples=30)
@given(st.integers(0, 10_000), st.sampled_from(SCALES))
def test_merging_equals_the_plain_way(seed, scale):
    rng = np.random.default_rng(seed)
    table = rng.uniform(1, 30, size=(rng.integers(2, 7), rng.choice([3, 4, 11, 20])))
    table *= rng.choice([0.3, 1, 30])
    table += 1
    table[rng.random(len(table)) < 0.4, 0] = 0
    groups, log_p = merge(table, scale, 0.05)
    assert sorted(groups) == plain_merge(table, scale)
    factor = n_groupings(len(table), len(groups), scale)
    assert math.exp(log_p) == pytest.approx(plain_p(table, groups) * factor, rel=1e-6, abs=0)


@pytest.mark.parametrize("scale", SCALES)
def test_bonferronis_factor_counts_the_possible_groupings(scale):
    def allowed(group):
        run = [value for value in group if value or scale != Scale.FLOATING]
        return scale == Scale.FREE or not run or run == list(range(run[0], run[-1] + 1))

    sizes = [len(groups) for groups in partitions(list(range(6))) if all(map(allowed, groups))]
    for size in range(2, 7):
        assert n_groupings(6, size, scale) == sizes.count(size)


@pytest.mark.parametrize("statistic", [3, 1000, 1500, 100_000])
def test_tiny_p_values_stay_comparable(statistic):
    assert log_p_value(statistic, 2) == pytest.approx(-statistic / 2)
    assert log_p_value(statistic, 1) == pytest.approx(math.log(2) + norm.logsf(statistic**0.5))


def test_the_correction_can_forbid_a_split():
    counts = [[13, 7], [13, 7], [8, 12], [8, 12]]  # p = 0.025, times 7
    X, y = repeated(pd.Categorical(list("abcd")), counts)
    assert CHAIDClassifier().fit(X, y).tree_.n_nodes == 1
    assert CHAIDClassifier(alpha_split=0.18).fit(X, y).tree_.n_nodes == 3


@pytest.mark.parametrize(
    ("ordered", "groups"),
    [(False, {(None, 1), (0, 2)}), (True, {(0,), (None, 1), (2,)})],
)
def test_only_neighbours_merge_in_an_ordered_column(ordered, groups):
    values = pd.Categorical(["a", "b", "c", None], ordered=ordered)
    X, y = repeated(values, [[20, 1], [1, 20], [20, 2], [2, 20]])
    assert set(CHAIDClassifier().fit(X, y).tree_.questions[0].groups) == groups


@pytest.mark.parametrize("if_missing", [0, 1, 2, 3])
def test_intervals_of_numbers_are_one_split_that_covers_unseen_numbers(if_missing):
    X = np.append(np.arange(100.0), [np.nan] * 10)[:, None]
    model = CHAIDClassifier(max_depth=1).fit(X, [0] * 30 + [1] * 40 + [2] * 30 + [if_missing] * 10)
    assert model.tree_.n_leaves == max(3, if_missing + 1)
    assert model.predict([[-7], [45.5], [500], [np.nan]]).tolist() == [0, 1, 2, if_missing]


def test_max_depth_counts_splits():
    X = np.tile([[0, 0], [0, 1], [1, 0], [1, 1]], (20, 1))
    heights = [CHAIDClassifier(max_depth=n).fit(X, X.all(axis=1)).tree_.height for n in (1, None)]
    assert heights == [1, 2]


def test_the_rarest_of_very_many_values_start_as_one_group():
    table = np.array([[1.0, 0], [0, 1]] * 500 + [[40, 0], [0, 40]] * 32)
    groups, _ = merge(table, Scale.FREE, 0.05)
    assert sorted(map(len, groups)) == [31, 32, 1001]
