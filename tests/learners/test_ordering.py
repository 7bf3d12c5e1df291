from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mqsrun.learners.mqs import evolution, ordering
from mqsrun.learners.mqs.ordering import Evolution, best_order, population_size
from mqsrun.learners.mqs.rivals import find_rivals
from tests.learners import plain_ordering as plain

PAPER = Evolution(restarts=30, iterations_per_query=500, tournament=3, mutation=0.01)
seeds = st.integers(0, 2**32 - 1)


def problem(seed, n_train, n_tune, n_queries, n_classes=3):
    """Answers and classes. Tune has repeats, contradictions and a class that train lacks."""
    rng = np.random.default_rng(seed)
    train = np.unique(rng.random((n_train, n_queries)) < 0.5, axis=0)
    tune = (rng.random((n_tune, n_queries)) < 0.5)[rng.integers(n_tune, size=n_tune)]
    train_y = rng.integers(n_classes, size=len(train))
    return train, train_y, tune, rng.integers(n_classes + 1, size=n_tune)


def plain_errors(data, order):
    train, train_y, tune, tune_y = (part.tolist() for part in data)
    rows = list(zip(train, train_y, strict=True)), list(zip(tune, tune_y, strict=True))
    return plain.count_errors(*rows, order)


def kernel_errors(rivalry, order):
    scratch = np.empty_like(rivalry.contest.present)
    contested = evolution.count_errors(order.astype(np.uint32), rivalry.contest, scratch)
    return rivalry.settled_errors + contested


@given(seeds, st.integers(1, 60), st.integers(1, 200), st.integers(1, 12))
def test_the_kernel_counts_the_errors_of_algorithm_1(seed, n_train, n_tune, n_queries):
    data = problem(seed, n_train, n_tune, n_queries)
    order = np.random.default_rng(seed).permutation(n_queries)
    assert kernel_errors(find_rivals(*data), order) == plain_errors(data, order)


@pytest.mark.parametrize("n_queries", [30, 63, 64, 65, 128, 150])
def test_the_kernel_is_exact_beyond_64_queries_and_64_rivals(n_queries):
    data = problem(n_queries, 200, 150, n_queries)
    rivalry = find_rivals(*data)
    assert np.diff(rivalry.contest.starts).max() > 64
    for seed in range(5):
        order = np.random.default_rng(seed).permutation(n_queries)
        assert kernel_errors(rivalry, order) == plain_errors(data, order)


@given(seeds, st.integers(0, 5))
def test_the_search_finds_the_best_of_few_orders(seed, n_queries):
    data = problem(seed, 14, 25, n_queries)
    found = best_order(*data, PAPER, None, np.random.default_rng(seed))
    least = min(plain_errors(data, order) for order in permutations(range(n_queries)))
    assert sorted(found.order) == list(range(n_queries))
    assert plain_errors(data, found.order) == least
    assert not found.capped


def test_breeding_beats_as_many_random_orders():
    data = problem(1, 300, 300, 16)
    rng, rivalry = np.random.default_rng(0), find_rivals(*data)
    bred = best_order(*data, PAPER._replace(restarts=1), None, rng).order
    drawn = min(kernel_errors(rivalry, rng.permutation(16)) for _ in range(500 * 16))
    assert kernel_errors(rivalry, bred) < drawn


@given(seeds, st.integers(2, 9))
def test_crossover_is_partially_mapped(seed, length):
    rng = np.random.default_rng(seed)
    parents = np.array([rng.permutation(length), rng.permutation(length)], dtype=np.uint32)
    child = parents[0].copy()
    evolution._cross(np.uint64(seed), child, parents, 1, np.empty_like(child))
    stretches = [(start, end) for start in range(length) for end in range(start + 2, length + 1)]
    assert child.tolist() in [plain.partially_mapped(*parents.tolist(), *s) for s in stretches]


def test_inherited_errors_are_true_errors():
    data = problem(2, 80, 120, 10)
    rivalry, rng = find_rivals(*data), np.random.default_rng(0)
    orders = np.array([rng.permutation(10) for _ in range(20)], dtype=np.uint32)
    population = evolution.Population(
        orders, np.zeros(20, dtype=int), orders[0].copy(), np.array([999]), np.ones(1, np.uint64)
    )
    n_scored = evolution.evolve(population, rivalry.contest, 0, 400, 3, 0.2)
    assert 20 < n_scored < 400
    errors = [plain_errors(data, order) - rivalry.settled_errors for order in orders]
    assert population.errors.tolist() == errors


def test_the_length_of_a_kernel_call_changes_nothing(monkeypatch):
    data = problem(3, 100, 100, 12)
    whole = best_order(*data, PAPER._replace(restarts=2), None, np.random.default_rng(0))
    monkeypatch.setattr(ordering, "_SECONDS_PER_CALL", 1e-5)
    sliced = best_order(*data, PAPER._replace(restarts=2), None, np.random.default_rng(0))
    assert sliced.order.tolist() == whole.order.tolist()


def test_a_budget_caps_the_search_repeatably_and_says_so():
    data = problem(4, 300, 300, 20)
    one, other = (best_order(*data, PAPER, 0.05, np.random.default_rng(0)) for _ in range(2))
    assert one.capped
    assert one.order.tolist() == other.order.tolist()
    assert sorted(one.order) == list(range(20))


def test_the_population_is_2_t_ln_t():
    assert [population_size(t, 3) for t in (2, 5, 9, 16)] == [3, 16, 40, 89]
