from functools import cache
from itertools import permutations
from unittest.mock import patch

import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mqsrun import MQSClassifier, load_dataset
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


@numba.njit
def count_errors(order, rivals, scratch):
    return evolution.count_errors(order, rivals, scratch)


def kernel_errors(found, order):
    scratch = np.empty((3, len(found.rivals.present)), np.uint16)
    return found.settled_errors + count_errors(order.astype(np.uint32), found.rivals, scratch)


@given(seeds, st.integers(1, 60), st.integers(1, 200), st.integers(1, 12))
def test_the_kernel_counts_the_errors_of_algorithm_1(seed, n_train, n_tune, n_queries):
    data = problem(seed, n_train, n_tune, n_queries)
    order = np.random.default_rng(seed).permutation(n_queries)
    assert kernel_errors(find_rivals(*data), order) == plain_errors(data, order)


@pytest.mark.parametrize("n_queries", [15, 16, 17, 30, 63, 64, 65, 128, 150])
def test_the_kernel_is_exact_with_many_queries_and_many_rivals(n_queries):
    data = problem(n_queries, 400, 150, n_queries)
    found = find_rivals(*data)
    assert found.counts.max() > 64
    for seed in range(5):
        order = np.random.default_rng(seed).permutation(n_queries)
        assert kernel_errors(found, order) == plain_errors(data, order)


@given(seeds, st.integers(0, 5))
def test_the_search_finds_the_best_of_few_orders(seed, n_queries):
    data = problem(seed, 14, 25, n_queries)
    found = best_order(*data, PAPER, None, np.random.default_rng(seed))
    least = min(plain_errors(data, order) for order in permutations(range(n_queries)))
    assert sorted(found.order) == list(range(n_queries))
    assert plain_errors(data, found.order) == least
    assert not found.capped
    assert found.errors == (least if n_queries > 1 else None)


def test_breeding_beats_as_many_random_orders():
    data = problem(1, 300, 300, 16)
    rng, found = np.random.default_rng(0), find_rivals(*data)
    bred = best_order(*data, PAPER._replace(restarts=1), None, rng).order
    drawn = min(kernel_errors(found, rng.permutation(16)) for _ in range(500 * 16))
    assert kernel_errors(found, bred) < drawn


@given(seeds, st.integers(5, 9), st.integers(2, 4), st.sampled_from([0, 0.01, 0.5]))
@settings(max_examples=20)
def test_the_search_does_every_step_of_algorithm_2(seed, n_queries, tournament, mutation):
    data = problem(seed, 25, 60, n_queries)
    with patch.object(ordering, "evolve", wraps=evolution.evolve) as evolve:
        parameters = Evolution(3, 10, tournament, mutation)
        best = best_order(*data, parameters, None, np.random.default_rng(seed))
    population = evolve.call_args.args[0]

    rng, errors = np.random.default_rng(seed), cache(lambda *order: plain_errors(data, order))
    twin = plain.PlainSearch(lambda order: errors(*order), int(rng.integers(2**64, dtype="u8")))
    orders, met = [list(range(n_queries))] * population_size(n_queries, tournament), []
    for _ in range(3):
        orders = rng.permuted(orders, axis=1).tolist()
        met += twin.run(orders, 10 * n_queries, tournament, mutation)
    assert best.order.tolist() == min(met, key=twin.errors_of)
    assert best.errors == min(map(twin.errors_of, met))
    if population.best_errors[0]:  # or the search has stopped, as no order can be better
        assert population.orders.tolist() == orders


def test_by_default_the_search_is_as_long_as_the_papers():
    ttt = load_dataset("ttt")
    with patch.object(ordering, "evolve", wraps=evolution.evolve) as evolve:
        model = MQSClassifier(solver="bitset", random_state=0).fit(ttt.X, ttt.y)
    t = len(model.details_["queries"])
    steps = [call.args[3:5] for call in evolve.call_args_list]
    assert steps == 30 * [(0, population_size(t, 3) + 500 * t)]


def test_the_length_of_a_kernel_call_changes_nothing(monkeypatch):
    data = problem(3, 100, 100, 12)
    whole = best_order(*data, PAPER._replace(restarts=2), None, np.random.default_rng(0))
    monkeypatch.setattr(ordering, "_SECONDS_PER_CALL", 1e-5)
    sliced = best_order(*data, PAPER._replace(restarts=2), None, np.random.default_rng(0))
    assert sliced.order.tolist() == whole.order.tolist()


def test_a_budget_caps_the_search_repeatably_and_says_so():
    data = problem(4, 300, 300, 20)
    one, other = (best_order(*data, PAPER, 0.05, np.random.default_rng(0)) for _ in range(2))
    assert (one.capped, one.errors) == (True, None)
    assert one.order.tolist() == other.order.tolist()
    assert sorted(one.order) == list(range(20))


def test_the_population_is_2_t_ln_t():
    assert [population_size(t, 3) for t in (2, 5, 9, 16)] == [3, 16, 40, 89]
