import math
from itertools import combinations, compress
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.datasets import load_breast_cancer

from mqsrun import InputError, load_dataset, minimum_query_set
from mqsrun.cover import cp_sat
from mqsrun.cover.budget import Budget
from mqsrun.learners.mqs import candidates, search
from mqsrun.learners.mqs.candidates import (
    answers,
    candidate_queries,
    greedy_ranks,
    query_families,
    short_number,
)
from mqsrun.learners.mqs.distinct import merge_rows
from mqsrun.learners.mqs.query_set import Options, solve_query_set
from mqsrun.learners.mqs.search import search_all_queries
from mqsrun.replication.authors import published_split
from mqsrun.trees.questions import AtMost, Equals
from mqsrun.trees.sample import Sample
from mqsrun.trees.schema import Column
from tests.cover import plain_cover

# The minimum size on the published split, and the number of minimum sets.
PUBLISHED = {
    "bs": (16, 625),
    "bcw": (9, 6),
    "car": (14, 432),
    "derm": (9, 893),
    "hv84": (6, 51),
    "lymp": (6, 23),
    "monk1": (5, 9),
    "SHS": (8, 19),
    "soy-l": (10, 19),
    "ttt": (9, 2),
    "zoo": (5, 34),
}


def sample_of(rows, y, kind="numeric"):
    X = np.array(rows, dtype=float)
    schema = tuple(Column(f"x{place}", kind) for place in range(X.shape[1]))
    return Sample(schema, tuple(map(str, range(max(y) + 1))), X, np.array(y, dtype=int))


@st.composite
def tables(draw, values=4, most_rows=10):
    """Rows with gaps, repeats and contradictions."""
    cell = st.sampled_from([*range(values), None])
    n_rows, n_columns = draw(st.integers(1, most_rows)), draw(st.integers(1, 3))
    rows = [[draw(cell) for _ in range(n_columns)] for _ in range(n_rows)]
    return rows, [draw(st.integers(0, 2)) for _ in rows]


def separates(queries, sample):
    rows = merge_rows(sample, "majority")[0]
    return plain_cover.is_cover(answers(queries, rows.X).tolist(), rows.y, range(len(queries)))


def brute_force(rows, y, **forms):
    classes = plain_cover.distinct(rows, y, "majority")
    table = plain_cover.every_answer(list(classes), **forms)
    return plain_cover.minimum_covers(table, list(classes.values()))


@pytest.mark.slow
@pytest.mark.parametrize("name", PUBLISHED)
def test_published_sizes_by_both_solvers_and_the_counts(name, fetched):
    dataset = load_dataset(name, coding="paper")
    train = published_split(dataset).train
    X, y = dataset.X.iloc[train], dataset.y.iloc[train]
    size, optima = PUBLISHED[name]
    proved = minimum_query_set(X, y, duplicates="first", solver="cp-sat")
    counted = minimum_query_set(X, y, duplicates="first", solver="bitset", count=True)
    assert (len(proved.queries), proved.optimal, proved.proved_by) == (size, True, "cp-sat")
    assert (len(counted.queries), counted.optimal) == (size, True)
    assert (counted.optima, counted.all_counted) == (optima, True)
    assert proved.queries in counted.all_sets


@pytest.mark.parametrize("solver", ["bitset", "cp-sat"])
@given(tables(), st.sampled_from(["never", "always"]))
def test_size_and_count_equal_brute_force_with_thresholds_and_gaps(solver, table, thresholds):
    sample = sample_of(*table)
    found = solve_query_set(sample, Options(thresholds=thresholds, solver=solver), count=True)
    expected = brute_force(*table, equality=True, thresholds=thresholds == "always")
    assert (len(found.queries), found.optima) == (len(expected[0]), len(expected))
    assert found.optimal
    assert all(separates(queries, sample) for queries in found.all_sets)


@given(tables(values=2, most_rows=20), st.sampled_from(["majority", "first"]))
def test_distinct_rows(table, duplicates):
    rows, y = table
    expected = plain_cover.distinct(rows, y, duplicates)
    merged, overruled = merge_rows(sample_of(rows, y), duplicates)
    np.testing.assert_array_equal(merged.X, np.array(list(expected), dtype=float))
    assert merged.y.tolist() == list(expected.values())
    assert overruled == sum(expected[tuple(r)] != label for r, label in zip(rows, y, strict=True))


def test_distinct_rows_with_more_combinations_than_a_word_holds():
    rows = [*np.eye(100), np.zeros(100), -np.zeros(100)]
    assert len(merge_rows(sample_of(rows, [0] * 102), "first")[0]) == 101


@pytest.mark.parametrize(
    ("kind", "n_values", "thresholds", "forms"),
    [
        ("numeric", 2, "auto", {AtMost}),
        ("numeric", 12, "continuous", {Equals}),
        ("numeric", 13, "continuous", {AtMost}),
        ("numeric", 13, "auto", {AtMost}),
        ("numeric", 13, "never", {Equals}),
        ("numeric", 12, "always", {Equals, AtMost}),
        ("ordered", 13, "auto", {Equals}),
        ("ordered", 13, "always", {Equals, AtMost}),
        ("nominal", 13, "always", {Equals}),
    ],
)
def test_forms_of_query(kind, n_values, thresholds, forms):
    rows = [[None], *([value] for value in range(n_values))]
    missing, *others = candidate_queries(sample_of(rows, [0] * len(rows), kind), thresholds)
    assert missing == Equals(0, None)
    assert missing not in others
    assert set(map(type, others)) == forms


@pytest.mark.parametrize(
    ("low", "high", "number"),
    [(3, 4, 3.5), (1, 3, 2), (0.1, 0.2, 0.15), (1.23456, 1.9, 1.6), (-3, 4, 0), (980, 1100, 1040)],
)
def test_a_threshold_is_short_and_central(low, high, number):
    assert short_number(low, high) == number


@given(st.sets(st.floats(allow_nan=False, allow_infinity=False), min_size=2, max_size=2))
def test_a_threshold_parts_any_two_numbers(numbers):
    low, high = sorted(numbers)
    assert low <= short_number(low, high) < high
    assert short_number(low, math.nextafter(low, high)) == low


@pytest.mark.parametrize("kind", ["numeric", "nominal"])
def test_capped_candidates_still_separate_and_the_bound_is_true(kind, monkeypatch):
    monkeypatch.setattr(candidates, "MAX_CANDIDATES", 2)
    monkeypatch.setattr(candidates, "_SMALL_FAMILY", 1)
    monkeypatch.setattr(candidates, "FEW_VALUES", 0)
    stops = set()

    @given(tables(values=6))
    def check(table):
        sample = sample_of(*table, kind)
        found = solve_query_set(sample, Options(solver="bitset", budget=0.2))
        least = brute_force(*table, equality=kind == "nominal", thresholds=kind == "numeric")[0]
        assert separates(found.queries, sample)
        assert found.lower_bound <= len(least)
        assert found.optimal == (found.lower_bound == len(found.queries))
        stops.add((found.optimal, found.stopped_by))

    check()
    assert stops == {(True, None), (False, "candidate-cap")}


@given(tables(values=6, most_rows=20), st.sampled_from(["never", "always"]))
def test_greedy_ranks_equal_a_plain_greedy_cover(table, thresholds):
    sample = sample_of(*table)
    families = query_families(sample, thresholds)
    queries = [(f, rank) for f in range(len(families)) for rank in range(len(families[f]))]
    said = answers([families[f].query(rank) for f, rank in queries], sample.X).tolist()
    expected = [[] for _ in families]
    clauses = [clause for clause in plain_cover.clauses(said, sample.y) if clause]
    while clauses:
        hit = [sum(place in clause for clause in clauses) for place in range(len(queries))]
        best = hit.index(max(hit))
        expected[queries[best][0]].append(queries[best][1])
        clauses = [clause for clause in clauses if best not in clause]
    assert greedy_ranks(sample, families) == expected


def test_an_exact_boundary_survives_the_cap_and_is_proved():
    X = pd.DataFrame(np.random.default_rng(0).random((3000, 3)).round(4), columns=list("abc"))
    found = minimum_query_set(X, (X.a > 0.3712) & (X.c < 0.8), solver="bitset")
    assert (found.optimal, found.stopped_by) == (True, None)
    assert [query.column for query in found.queries] == [0, 2]


@given(tables(values=6), st.sampled_from(["never", "always"]))
def test_the_search_finds_a_minimum_set_of_a_small_table(table, thresholds):
    rows = merge_rows(sample_of(*table), "majority")[0]
    least = len(brute_force(*table, equality=True, thresholds=thresholds == "always")[0])
    assume(least)
    families = query_families(rows, thresholds)
    found = search_all_queries(candidates.all_queries(families), least, rows, families, Budget(1))
    assert len(found) == least
    assert separates(found, rows)


@pytest.mark.filterwarnings("ignore:overflow")  # the hash, as it runs uncompiled here
@given(st.integers(0, 999), st.integers(2, 40))
def test_signatures_find_the_pairs_that_no_query_or_one_separates(seed, n_rows):
    rng = np.random.default_rng(seed)
    sample = sample_of(rng.permutation(100)[:n_rows, None] >> np.arange(7) & 1, np.arange(n_rows))
    families = query_families(sample, "auto")
    cover = candidates.all_queries(families)
    with patch.object(search, "_swap", return_value=(1, 0, 1e9)) as swap:
        search_all_queries(cover, 0, sample, families, Budget(1))
    queries, rows, chosen = swap.call_args.args[:3]
    said = answers(cover, sample.X)
    rows.signatures[said[:, 0]] ^= queries.keys[chosen[0]]  # without the first query
    left = {pair: (said[pair[0]] != said[pair[1]])[1:] for pair in combinations(range(n_rows), 2)}

    def listed(start, end):
        return sorted(tuple(sorted(pair)) for pair in rows.pairs[start:end, :2].tolist())

    search._link_rows(rows)
    n_unmet = search._list_pairs(rows, 0, 0, 10**9)[1]
    assert listed(0, n_unmet) == [pair for pair, by in left.items() if not by.any()]
    for index, number in enumerate(chosen[1:]):
        _, end, _ = search._list_pairs(rows, queries.keys[number], n_unmet, 10**9)
        assert listed(n_unmet, end) == [p for p, by in left.items() if by[index] and by.sum() == 1]


def test_a_stalled_search_ends_early_and_a_larger_budget_buys_a_longer_one():
    rng = np.random.default_rng(0)
    sample = sample_of(rng.random((100, 4)), rng.integers(2, size=100))
    families, small, large = query_families(sample, "auto"), Budget(0.5), Budget(2)
    for budget in small, large:
        search_all_queries(candidates.greedy_queries(sample, families), 1, sample, families, budget)
    assert small.left > 0 and large.left > 0
    assert large.spent > 2 * small.spent


@pytest.mark.parametrize(("limit", "stop"), [("budget", "budget"), ("time_limit", "time-limit")])
def test_the_limit_that_ended_the_search_is_named(limit, stop):
    rng = np.random.default_rng(0)
    found = minimum_query_set(rng.random((100, 4)), rng.integers(2, size=100), **{limit: 1e-6})
    assert (found.optimal, found.stopped_by) == (False, stop)


def test_a_count_that_the_budget_cuts_short_says_so():
    X = (np.arange(256) >> np.arange(8)[:, None]) & 1  # every split of eight rows
    found = minimum_query_set(X, np.arange(8), solver="bitset", budget=0.01, count=True)
    assert (found.optimal, found.all_counted, found.stopped_by) == (True, False, "budget")


def test_the_search_over_all_thresholds_finds_eight_on_wdbc():
    sample = sample_of(*load_breast_cancer(return_X_y=True))
    first = solve_query_set(sample, Options(solver="bitset", budget=1e-9)).queries
    found = search_all_queries(list(first), 8, sample, query_families(sample, "auto"), Budget(5))
    assert len(first) > len(found) == 8
    assert separates(found, sample)


def test_a_hopeless_proof_is_given_up(monkeypatch):
    rng = np.random.default_rng(0)
    sample = sample_of(rng.random((300, 6)), rng.integers(2, size=300))
    monkeypatch.delattr(cp_sat, "fewest_columns")
    found, again = (solve_query_set(sample, Options(budget=3)) for _ in range(2))
    assert (found.optimal, found.stopped_by, found.queries) == (False, "budget", again.queries)
    assert separates(found.queries, sample)


@given(tables())
def test_a_set_that_relies_on_a_missing_value_says_so(table):
    rows = merge_rows(sample_of(*table), "majority")[0]
    found = minimum_query_set(sample_of(*table).X, table[1], solver="bitset")
    said, expected = answers(found.queries, rows.X), set()
    for a, b in combinations(range(len(rows)), 2):
        columns = [query.column for query in compress(found.queries, said[a] != said[b])]
        if rows.y[a] != rows.y[b] and np.isnan(rows.X[a, columns] + rows.X[b, columns]).all():
            expected |= {f"x{column}" for column in columns}
    assert set(found.relies_on_missing) == expected


def test_a_count_under_the_cap_is_not_complete():
    X = np.arange(3000.0)[:, None]
    found = minimum_query_set(X, X[:, 0] > 1234, solver="bitset", count=True)
    assert found.queries == (AtMost(0, 1234.5),)
    assert (found.optimal, found.all_counted, found.stopped_by) == (True, False, "candidate-cap")


def test_a_column_of_ids_is_thinned():
    rows = [[row, row % 3] for row in range(5000)]
    sample = sample_of(rows, [row % 3 == 0 or row == 4999 for row in range(5000)], "nominal")
    assert len(candidate_queries(sample, "auto")) <= candidates.MAX_CANDIDATES + 1
    assert solve_query_set(sample, Options(solver="bitset")).queries == (
        Equals(0, 4999),
        Equals(1, 0),
    )


def test_a_table_that_needs_too_many_queries_is_refused():
    X = pd.DataFrame({"customer": [f"c{row}" for row in range(40_000)]})
    with pytest.raises(InputError, match=r"more than 6,710 queries.*'customer'"):
        minimum_query_set(X, np.arange(40_000) % 2)


def test_the_result_speaks_in_the_table_s_own_words():
    X = pd.DataFrame({"sky": ["sun", "sun", "sun", "rain", None], "day": ["mon"] * 5})
    found = minimum_query_set(X, ["out", "out", "in", "in", "in"])
    assert (found.describe(), found.overruled_rows, found.optima) == (["sky = sun"], 1, None)


@pytest.mark.parametrize(
    "option", [{"solver": "highs"}, {"budget": 0}, {"time_limit": -1}, {"thresholds": True}]
)
def test_a_bad_option_is_named(option):
    with pytest.raises(InputError, match=next(iter(option))):
        minimum_query_set([[0], [1]], [0, 1], **option)


def powers_of_two():
    """Eight classes and three queries: the number of classes alone shows that to be the least."""
    return [[number >> bit & 1 for bit in range(3)] for number in range(8)], list(range(8))


def capped_with_a_rare_class():
    x = np.arange(3000.0)
    return x[:, None], np.sign(x - 1501)


def quick_trial():
    monk = load_dataset("monk1")
    return monk.X, monk.y


@pytest.mark.parametrize(
    ("table", "size"), [(quick_trial, 5), (powers_of_two, 3), (capped_with_a_rare_class, 2)]
)
def test_no_shortcut_makes_the_proof_for_cp_sat(table, size, monkeypatch):
    found = minimum_query_set(*table())
    assert (len(found.queries), found.optimal, found.proved_by) == (size, True, "cp-sat")

    def prove_nothing(_, clauses, bound, cost, budget):
        budget.spent = budget.seconds
        return bound, None

    monkeypatch.setattr(cp_sat, "fewest_columns", prove_nothing)
    found = minimum_query_set(*table())
    assert (len(found.queries), found.optimal, found.proved_by) == (size, False, None)
    assert found.stopped_by == "budget"
    assert minimum_query_set(*table(), solver="bitset").proved_by == "bitset"


def test_one_class_needs_no_query_and_no_proof():
    found = minimum_query_set([[0], [1]], [0, 0])
    assert (found.queries, found.optimal, found.proved_by) == ((), True, None)


def test_cp_sat_proves_the_bound_that_many_classes_give():
    y = np.arange(64)
    noise = np.random.default_rng(0).integers(2, size=(64, 120))
    found = minimum_query_set(np.c_[y[:, None] >> np.arange(6) & 1, noise], y, budget=4)
    assert (len(found.queries), found.lower_bound, found.proved_by) == (6, 6, "cp-sat")


def test_cp_sat_gives_up_if_its_own_bound_lags_far_behind(monkeypatch):
    rng = np.random.default_rng(0)
    X, y = rng.random((80, 6)), rng.integers(2, size=80)
    budgets, advance = set(), cp_sat.fewest_columns

    def noting_the_budget(at_least, clauses, bound, cost, budget):
        budgets.add(budget.seconds)
        return advance(at_least, clauses, bound, cost, budget)

    monkeypatch.setattr(cp_sat, "fewest_columns", noting_the_budget)
    found = minimum_query_set(X, y, budget=20)
    assert not found.optimal
    assert 0 < max(budgets) < 1
