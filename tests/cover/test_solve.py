import _thread
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from mqsrun import InputError
from mqsrun.cover import bitset, cp_sat, lazy, solve
from mqsrun.cover.bits import pack, transpose, unpack
from mqsrun.cover.budget import DEFAULT_BUDGET, Budget
from mqsrun.cover.clauses import Clauses, Pairs
from mqsrun.cover.solve import heaviest_cover, solve_cover
from tests.cover import plain_cover

both_solvers = pytest.mark.parametrize("solver", ["bitset", "cp-sat"])
seeds = st.integers(0, 2**32 - 1)


def minimum_cover(table, y, *, solver, budget=DEFAULT_BUDGET, time_limit=None, count=False):
    return solve_cover(Pairs(table, y), solver, Budget(budget, time_limit), count=count)


def random_table(seed, n_rows, n_columns, n_classes=2, yes=0.3):
    rng = np.random.default_rng(seed)
    table = rng.permutation(np.unique(rng.random((n_rows, n_columns)) < yes, axis=0))
    return table, rng.integers(n_classes, size=len(table))


small_tables = st.builds(
    random_table, seeds, st.integers(1, 24), st.integers(1, 12), st.integers(1, 5)
)
wide_tables = st.builds(random_table, seeds, st.integers(2, 25), st.sampled_from([63, 64, 65, 200]))


@pytest.fixture(scope="module")
def hard():
    """No proof is in reach."""
    return random_table(0, 400, 100)


@pytest.fixture(params=["helped", "alone"])
def help_for_solver(request, monkeypatch):
    """Alone, a solver starts from every query and one clause, with no local search."""
    if request.param == "alone":
        monkeypatch.setattr(solve, "_greedy_cover", lambda pairs, _: [*range(pairs.n_columns)])
        monkeypatch.setattr(solve._Loop, "_search_locally", lambda *_: None)
        monkeypatch.setattr(solve, "FIRST_CLAUSES", 1)
        monkeypatch.setattr(lazy, "_CLAUSES_PER_ROUND", 4)
        monkeypatch.setattr(bitset, "SLICE", 0.0)  # a pause after every node


@both_solvers
def test_size_count_and_list_equal_brute_force(solver, help_for_solver):
    @given(small_tables)
    def check(case):
        table, y = case
        found = minimum_cover(table, y, solver=solver, count=True)
        expected = plain_cover.minimum_covers(table.tolist(), y.tolist())
        assert tuple(found.columns) in expected
        assert (found.gap, found.all_counted) == (0, True)
        assert list(map(tuple, found.all_sets)) == expected

    check()


@pytest.mark.parametrize("seed", range(4))
def test_solvers_agree_on_large_sets_among_several_words_of_queries(seed):
    table, y = random_table(seed, 70, 140, n_classes=3, yes=0.025)
    ours, theirs = (minimum_cover(table, y, solver=solver) for solver in ("bitset", "cp-sat"))
    assert ours.gap == theirs.gap == 0
    assert len(ours.columns) == len(theirs.columns) >= 15
    assert plain_cover.is_cover(table.tolist(), y, ours.columns)


@given(wide_tables, st.data())
def test_unseparated_pairs_are_the_shortest_that_no_other_implies(case, data):
    table, y = case
    pairs = Pairs(table, y)
    assume(pairs.n_columns)
    table = table[:, pairs.kept]
    chosen = data.draw(st.sets(st.integers(0, table.shape[1] - 1), max_size=6))
    clauses = pairs.unseparated(list(chosen), 300, Budget(1))
    found = [frozenset(np.flatnonzero(row)) for row in unpack(clauses.words, table.shape[1])]
    missed = {one for one in plain_cover.clauses(table.tolist(), y) if not one & chosen}
    assert set(found) == {one for one in missed if not any(other < one for other in missed)}
    few = pairs.unseparated(list(chosen), 1, Budget(1))
    assert unpack(few.words, table.shape[1]).sum(axis=1).tolist() == sorted(map(len, missed))[:1]


@given(wide_tables)
def test_transposed_bits(case):
    table, _ = case
    assert np.array_equal(unpack(transpose(pack(table), table.shape[1]), len(table)), table.T)


def test_one_odd_row_among_many_is_not_overlooked():
    table = (np.arange(2**16)[:, None] >> np.arange(16)) & 1 == 1
    found = minimum_cover(table, np.arange(2**16) == 12345, solver="bitset")
    assert (found.columns, found.gap) == (list(range(16)), 0)


@both_solvers
@given(small_tables, st.sampled_from([1e-9, 1e-4, 3e-4, 1e-3, 3e-3]))
def test_any_budget_gives_a_cover_and_a_true_bound(solver, case, budget):
    table, y = case
    found = minimum_cover(table, y, solver=solver, budget=budget)
    assert plain_cover.is_cover(table.tolist(), y, found.columns)
    assert found.lower_bound <= len(plain_cover.minimum_covers(table.tolist(), y)[0])


@both_solvers
def test_a_search_cut_short_has_a_true_bound(solver):
    table, y = random_table(1, 70, 50)
    least = minimum_cover(table, y, solver="bitset").lower_bound
    bounds = [
        minimum_cover(table, y, solver=solver, budget=budget).lower_bound
        for budget in (0.003, 0.01, 0.03, 0.1)
    ]
    assert bounds[0] < least
    assert 1 < max(bounds) <= least


@both_solvers
def test_a_budget_is_reproducible_and_improves_on_the_first_cover(solver, hard):
    first, again = (minimum_cover(*hard, solver=solver, budget=0.3) for _ in range(2))
    assert first == again
    assert first.gap > 0
    assert plain_cover.is_cover(*hard, first.columns)
    assert len(first.columns) < len(minimum_cover(*hard, solver=solver, budget=1e-9).columns)


@given(seeds, st.integers(1, 150), st.sampled_from([12, 64, 70]), st.integers(2, 6))
def test_the_swap_search_makes_the_moves_of_a_plain_one(seed, n_clauses, n_columns, size):
    rng = np.random.default_rng(seed)
    members = rng.random((n_clauses, n_columns)) < 0.3
    members[np.arange(n_clauses), rng.integers(n_columns, size=n_clauses)] = True
    clauses, start = Clauses(pack(members), n_columns), rng.permutation(n_columns)[:size]
    search = lazy.SwapSearch(start.tolist())
    found = search.advance(clauses, Budget(1), 2e-5) is not None
    chosen, weights, n_swaps = search._chosen, search._weights, search._swaps
    sets = [set(np.flatnonzero(clause).tolist()) for clause in members]
    assert (found, chosen.tolist(), weights.tolist()) == plain_cover.swap(sets, start, n_swaps)


@both_solvers
def test_a_wall_limit_ends_the_search(solver, hard):
    found = minimum_cover(*hard, solver=solver, budget=1e6, time_limit=0.2, count=True)
    assert found.gap > 0 and not found.all_sets
    assert plain_cover.is_cover(*hard, found.columns)


def test_a_count_cut_short_says_so(monkeypatch):
    table = np.eye(5, dtype=bool)  # any four of the five queries will do
    assert len(minimum_cover(table, np.arange(5), solver="bitset", count=True).all_sets) == 5
    monkeypatch.setattr(solve, "MAX_SETS", 3)
    found = minimum_cover(table, np.arange(5), solver="bitset", count=True)
    assert (len(found.all_sets), found.all_counted, found.gap) == (3, False, 0)


def test_a_count_stops_with_the_budget():
    table = (np.arange(256) >> np.arange(8)[:, None]) & 1 == 1  # every split of eight rows
    assert len(minimum_cover(table, np.arange(8), solver="bitset", count=True).all_sets) == 840
    found = minimum_cover(table, np.arange(8), solver="bitset", budget=0.01, count=True)
    assert (found.gap, found.all_counted) == (0, False)
    assert found.columns in found.all_sets


@both_solvers
def test_equal_rows_of_different_class_are_refused(solver):
    with pytest.raises(ValueError, match="same answers"):
        minimum_cover(np.array([[True], [True], [False]]), np.array([0, 1, 1]), solver=solver)


@pytest.fixture
def ctrl_c_is_heard():
    """A background job starts with SIGINT ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("ctrl_c_is_heard")
@pytest.mark.parametrize(
    ("solver", "module", "search"), [("bitset", bitset, "_descend"), ("cp-sat", cp_sat, "_solve")]
)
def test_ctrl_c_ends_an_endless_solve(solver, module, search, hard, monkeypatch):
    threads, real = threading.active_count(), getattr(module, search)
    ctrl_c = threading.Timer(0.1, _thread.interrupt_main)

    def searching(*arguments):
        if ctrl_c.ident is None:
            ctrl_c.start()
        return real(*arguments)

    monkeypatch.setattr(module, search, searching)
    with pytest.raises(KeyboardInterrupt):
        minimum_cover(*hard, solver=solver, budget=1e6, time_limit=20)
    ctrl_c.join()
    assert threading.active_count() <= threads


@both_solvers
def test_solving_off_the_main_thread(solver):
    case = random_table(0, 30, 20)
    with ThreadPoolExecutor(1) as thread:
        found = thread.submit(minimum_cover, *case, solver=solver).result()
    assert found == minimum_cover(*case, solver=solver)


@pytest.mark.slow
def test_or_tools_is_loaded_only_for_cp_sat():
    script = (
        "import sys, mqsrun; mqsrun.minimum_query_set([[0], [1]], [0, 1], solver='bitset');"
        "sys.exit('ortools' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, timeout=120)


def test_a_clash_with_highspy_is_explained(monkeypatch):
    monkeypatch.setitem(sys.modules, "highspy", object())
    monkeypatch.setitem(sys.modules, "ortools.sat.python", None)  # importing it now fails
    monkeypatch.delitem(sys.modules, "mqsrun.cover.cp_sat")
    with pytest.raises(InputError, match=r"`highspy` was imported.*solver='bitset'"):
        minimum_cover(*random_table(0, 5, 5), solver="cp-sat")


@given(small_tables, seeds, st.sampled_from([1, 128]), st.sampled_from([0, 60]))
def test_the_heaviest_cover_is_that_of_brute_force(problem, seed, first_clauses, padding):
    table, y = problem
    rng, n_columns = np.random.default_rng(seed), table.shape[1]
    size = len(minimum_cover(table, y, solver="bitset").columns)
    weights = rng.integers(rng.choice([3, 100]), size=n_columns)
    covers = [
        one for one in combinations(range(n_columns), size) if plain_cover.is_cover(table, y, one)
    ]
    most = max(weights[list(one)].sum() for one in covers)
    # Copies of a column, with any lower weight, must change nothing.
    copies = rng.integers(n_columns, size=padding)
    table, weights = np.c_[table[:, copies], table], np.r_[weights[copies] // 2, weights]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(solve, "FIRST_CLAUSES", first_clauses)
        found, exhausted = heaviest_cover(table, y, weights + 1, np.zeros(size), Budget(10))
    assume(size)
    assert exhausted and len(found) == size and plain_cover.is_cover(table, y, found)
    assert weights[found].sum() == most
    assert heaviest_cover(table, y, weights, weights[found], Budget(10)) == ([], True)


@given(wide_tables, seeds)
def test_the_heaviest_cover_of_many_columns_is_the_heaviest_that_is_listed(problem, seed):
    table, y = problem
    listed = minimum_cover(table, y, solver="bitset", count=True)
    assume(listed.all_counted)
    weights = np.zeros(table.shape[1], dtype=int)
    used = sorted(set().union(*listed.all_sets))
    weights[used] = np.random.default_rng(seed).integers(1000, size=len(used))
    found, _ = heaviest_cover(table, y, weights + 1, np.zeros(len(listed.columns)), Budget(10))
    assert weights[found].sum() == max(weights[list(one)].sum() for one in listed.all_sets)
