import os
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mqsrun import InputError, InputWarning, ReadOptions, load_dataset
from mqsrun.cover import multicover, weighting
from mqsrun.panels import search
from mqsrun.panels.panel import minimum_panel
from tests.panels import plain_panel as plain
from tests.panels.tables import DIFFERENCE, OPTIONS, frame, random_table, seeds, small_tables

pytestmark = pytest.mark.filterwarnings("ignore::mqsrun.InputWarning")  # random cells draw them
redundancies = st.integers(1, 3)
tolerances = st.sampled_from([None, 0, 1, 2, 3])


def indices(panel):
    return list(map(int, panel.columns))


def by_class(pairs, counts):
    assert list(counts) == sorted(counts)
    assert len(set(pairs)) == len(pairs)
    return dict(zip(map(frozenset, pairs), counts, strict=True))


def some_columns(data, n_columns, most):
    return data.draw(st.sets(st.integers(0, n_columns - 1), max_size=most))


def markers(n_samples, n_markers):
    return np.random.default_rng(0).binomial(1, 0.15, (n_samples, n_markers))


@pytest.mark.parametrize("budget", [4, 1e-9])
@pytest.mark.parametrize("limited", [False, True])
@given(small_tables, redundancies, st.booleans(), st.data())
def test_every_option_agrees_with_brute_force(budget, limited, table, redundancy, priced, data):
    rows, y = table
    tolerance = data.draw(tolerances)
    n_columns = len(rows[0])
    dropped = some_columns(data, n_columns, min(2, n_columns - 1))
    required = some_columns(data, n_columns, 2) - dropped
    max_size = data.draw(st.integers(max(1, len(required)), 3)) if limited else None
    price = st.sampled_from([0, 0.25, 1, 1.5, 2, 7] if priced else [1])
    costs = {column: data.draw(price) for column in range(n_columns) if column not in dropped}
    found = minimum_panel(
        frame(rows),
        y,
        redundancy=redundancy,
        tolerance=tolerance,
        require=required,
        drop=dropped,
        costs=costs if priced else None,
        max_size=max_size,
        budget=budget / 20,
        **OPTIONS,
    )
    pairs = {pair: c - dropped for pair, c in plain.separating(rows, y, DIFFERENCE).items()}
    near = by_class(found.near_duplicates, found.near_duplicate_differences)
    assert near == plain.closest(pairs, y, tolerance or 0)
    pairs = plain.without_waived(pairs, tolerance)
    short = by_class(found.below_redundancy, found.below_redundancy_differences)
    assert short == plain.closest(pairs, y, redundancy - 1)
    assert found.pairs == sum(map(bool, pairs.values()))
    panel = indices(found)
    assert required <= set(panel) <= set(costs)
    assert found.size == len(set(panel)) <= (max_size or n_columns)
    score = len(plain.unresolved(pairs, panel, redundancy)), sum(map(costs.get, panel))
    assert (found.unresolved, found.cost) == score
    assert limited or found.unresolved == 0
    least = plain.best_score(pairs, costs, redundancy, required)[1]
    assert found.lower_bound <= least <= found.best_known
    assert found.optimal or budget < 1
    assert found.optimal == (found.stopped_by is None)
    if found.optimal:
        assert score == plain.best_score(pairs, costs, redundancy, required, max_size)
    inseparable = {frozenset({str(y[a]), str(y[b])}) for (a, b), c in pairs.items() if not c}
    assert set(map(frozenset, found.inseparable)) == inseparable
    assert len(found.inseparable) == len(inseparable)
    assert {frozenset({str(y[a]), str(y[b])}) for a, b in found.inseparable_rows} == inseparable
    assert not any(pairs[pair] for pair in found.inseparable_rows)


@given(small_tables, redundancies, tolerances, st.data())
def test_a_given_panel_is_judged(table, redundancy, tolerance, data):
    rows, y = table
    panel = some_columns(data, len(rows[0]), 7)
    options = OPTIONS | {"redundancy": redundancy, "tolerance": tolerance}
    found = minimum_panel(frame(rows), y, check=panel, budget=0.2, **options)
    pairs = plain.without_waived(plain.separating(rows, y, DIFFERENCE), tolerance)
    left = plain.unresolved(pairs, panel, redundancy)
    least = plain.best_score(pairs, dict.fromkeys(range(len(rows[0])), 1), redundancy)[1]
    assert sorted(indices(found)) == sorted(panel)
    assert (found.unresolved, found.lower_bound, found.best_known) == (len(left), least, least)
    assert found.optimal == (not left and len(panel) == least)
    named = {frozenset({str(y[a]), str(y[b])}) for a, b in left}
    assert set(map(frozenset, found.unresolved_pairs)) == named


@given(small_tables, redundancies, tolerances, st.data())
def test_no_other_backup_loses_fewer_pairs(table, redundancy, tolerance, data):
    rows, y = table
    check = some_columns(data, len(rows[0]), 4) or None
    options = OPTIONS | {"redundancy": redundancy, "tolerance": tolerance}
    found = minimum_panel(frame(rows), y, check=check, budget=1e-9, **options)
    pairs = plain.without_waived(plain.separating(rows, y, DIFFERENCE), tolerance)
    panel = set(indices(found))
    before = set(plain.unresolved(pairs, panel, redundancy))
    for column in panel:
        lost = {
            other: set(plain.unresolved(pairs, panel - {column} | {other}, redundancy)) - before
            for other in {None, *range(len(rows[0]))} - panel
        }
        backup = found.backups[str(column)]
        own = lost[backup.column and int(backup.column)]
        assert backup.lost == len(own) == min(map(len, lost.values()))
        named = {frozenset({str(y[a]), str(y[b])}) for a, b in own}
        assert set(map(frozenset, backup.lost_pairs)) == named


def test_lost_pairs_are_counted_when_they_are_too_many_to_list(monkeypatch):
    monkeypatch.setattr(search, "_MAX_CRITICAL_PAIRS", 4)
    X = markers(40, 60)
    found = minimum_panel(X, budget=1e-9)
    pairs = plain.separating(X.tolist(), range(40))
    for name, backup in found.backups.items():
        swapped = [int(n[1:]) for n in (*found.columns, backup.column) if n and n != name]
        assert backup.lost == len(plain.unresolved(pairs, swapped))


def test_near_duplicates_are_reported_and_waived_only_on_request(monkeypatch):
    monkeypatch.setattr("mqsrun.panels.table._CELLS_AT_ONCE", 70)
    X = markers(30, 300)
    X[[20, 21, 22]] = X[[5, 6, 7]]
    X[20, [0, 150, 299]] ^= 1
    X[21, :4] ^= 1
    reported, waived = (minimum_panel(X, tolerance=n, budget=1e-9) for n in (None, 4))
    assert (reported.near_limit, reported.near_duplicates) == (3, (("5", "20"),))
    assert {"x0", "x150", "x299"} & set(reported.columns)
    assert waived.near_duplicate_differences == (3, 4)
    assert (reported.pairs, waived.pairs) == (434, 432)
    assert reported.inseparable == waived.inseparable == (("7", "22"),)
    monkeypatch.setattr("mqsrun.panels.search.MAX_LIMITED_PAIRS", 1)
    with pytest.raises(InputError, match="would waive more than 1 pairs"):
        minimum_panel(X, tolerance=4)


def test_free_columns_are_taken_only_where_they_are_needed():
    X = pd.DataFrame({"a": [0, 0, 0, 1], "b": [0, 0, 1, 1], "c": [0, 1, 0, 1], "d": [*"wxyz"]})
    found = minimum_panel(X, costs={"a": 0, "b": 0, "c": 0, "d": 5})
    assert (set(found.columns), found.cost, found.optimal) == ({"b", "c"}, 0, True)


@given(small_tables)
def test_the_order_the_shares_and_the_substitutes(table):
    rows, y = table
    found = minimum_panel(frame(rows), y, budget=1e-9, **OPTIONS)
    pairs, panel = plain.separating(rows, y, DIFFERENCE), indices(found)
    assert found.pairs == sum(map(bool, pairs.values()))
    for size, column in enumerate(panel):
        left = [len(plain.unresolved(pairs, [*panel[:size], other])) for other in panel[size:]]
        assert left[0] == min(left)
        assert found.resolved[size] == 1 - left[0] / found.pairs
        substitutes = set(map(int, found.substitutes[str(column)]))
        columns = list(zip(*rows, strict=True))
        assert {c for c, cells in enumerate(columns) if cells == columns[column]} - {
            *panel
        } <= substitutes
        assert all((column in c) == (other in c) for c in pairs.values() for other in substitutes)


@settings(max_examples=8)
@given(seeds, redundancies)
def test_a_panel_is_valid_when_pairs_are_sampled(seed, redundancy):
    rows, y = random_table(seed, 130, 9, 100)
    with pytest.MonkeyPatch.context() as patch:
        for name in "_MIN_PAIRS", "_MAX_PAIRS", "_MAX_CRITICAL_PAIRS":
            patch.setattr(weighting, name, 4)
        found = minimum_panel(frame(rows), y, redundancy=redundancy, budget=0.05, **OPTIONS)
    pairs = plain.separating(rows, y, DIFFERENCE)
    assert plain.unresolved(pairs, indices(found), redundancy) == []


def test_the_search_is_repeatable_and_beats_greedy():
    X = markers(100, 300)
    greedy, first, again = (minimum_panel(X, budget=budget) for budget in (1e-9, 0.3, 0.3))
    assert first.columns == again.columns
    assert first.size < greedy.size
    assert first.stopped_by == "budget"
    assert 7 < first.lower_bound < first.size  # 100 rows need 7 bits, and a marker has under one
    assert len({tuple(row) for row in X[:, [int(name[1:]) for name in first.columns]]}) == 100


def test_a_time_limit_is_recorded():
    found = minimum_panel(markers(100, 300), budget=1e6, time_limit=0.1)
    assert (found.stopped_by, found.unresolved) == ("time-limit", 0)


@pytest.mark.parametrize("max_size", [None, 3])
def test_ctrl_c_gives_the_best_so_far(monkeypatch, max_size):
    def ctrl_c(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(weighting.WeightingSearch, "move", ctrl_c)
    found = minimum_panel(markers(100, 300), max_size=max_size)
    assert (found.stopped_by, found.optimal) == ("interrupt", False)
    assert found.size == 3 if max_size else found.unresolved == 0


def test_without_classes_each_row_is_its_own_even_if_a_name_repeats():
    X = pd.DataFrame({"m": ["AA", "AG", "AG"]}, index=["Gala", "Gala", "Fuji"])
    found = minimum_panel(X)
    assert (found.columns, found.inseparable) == (("m",), (("Gala", "Fuji"),))


def test_a_data_set_brings_its_classes_and_its_reading(tmp_path):
    (tmp_path / "t.csv").write_text("id,m,n\na,AG,CC\nb,GA,CC\nc,AA,CC\n")
    dataset = load_dataset(tmp_path / "t.csv", coding="states")
    found = minimum_panel(dataset)
    assert (found.columns, found.inseparable) == (("m",), (("a", "b"),))
    assert found.markers["m"].heterozygosity == pytest.approx(2 / 3)
    assert minimum_panel(dataset, [*"xxy"]).inseparable == ()
    for reading in {"genotypes": False}, {"calls": "alleles"}:
        with pytest.raises(InputError, match="read already"):
            minimum_panel(dataset, **reading)


def test_measurements_need_a_least_difference():
    X = pd.DataFrame({"length": [1.1, 1.3, 1.4], "size": [100, 104, 108]})
    with pytest.raises(InputError, match=r"'length' holds continuous numbers.*min_difference"):
        minimum_panel(X)
    found = minimum_panel(X, min_difference={"length": 0.2, "size": 5})
    assert (found.columns, found.inseparable) == (("length",), (("1", "2"),))
    many = pd.DataFrame({"allele": range(100, 140)})
    with pytest.raises(InputError, match="continuous"):
        minimum_panel(many)
    assert minimum_panel(many.astype("category")).inseparable == ()


@pytest.mark.parametrize(
    ("cells", "doubt", "way_out"),
    [
        ([0, 1, 3, 1, -1], "by '-1' in column 'm'", {"value": ["-1"]}),
        ([0, 1, 1, 99], "by '99'", {"value": [99]}),
        (["red", "No Call"], "by 'No Call'", {"value": "No Call"}),
        ([120, 124, 0], "by '0'", {"value": ["0"]}),
        ([1, 2] * 9 + ["12?"], r"by '12\?'", {"value": ["12?"]}),
        (["AG", "GA", "red", "red", "red"], "'AG' from 'GA'", {"genotypes": False}),
        (["1", "1/3"], "`either", {"either": "/"}),
        (["s1", "s2", "s3", "s4"], "seems to name the rows", {"require": "m"}),
    ],
)
def test_no_proof_rests_on_a_doubtful_cell(cells, doubt, way_out):
    with pytest.raises(InputError, match=doubt):
        minimum_panel(pd.DataFrame({"m": cells}))
    assert minimum_panel(pd.DataFrame({"m": cells}), **way_out).optimal


@pytest.mark.parametrize("word", ["NR", "n.r.", "error", "pending", "QNS", "TNP", "weak"])
@pytest.mark.parametrize("results", [("pos", "neg"), ("+", "-"), ("Yes", "No"), (True, False)])
def test_a_third_word_beside_two_results_is_doubtful(word, results):
    yes, no = results
    with_both = pd.DataFrame({"m": [yes, no, word]})
    with_one = pd.DataFrame({"m": [yes, yes, word], "n": [yes, no, no]})
    for X in with_both, with_one:
        with pytest.raises(InputError, match=f"by '{word}' in column 'm'"):
            minimum_panel(X)
        assert minimum_panel(X, value=[word]).inseparable == ()


@pytest.mark.parametrize(
    "columns",
    [
        {"m": ["-", "+", "++"]},
        {"m": ["no", "low", "high"]},
        {"m": ["pos", "neg", "pos/neg"]},
        {"m": ["red", "blue", "grey"], "n": [*"++-"], "o": [*"+--"]},
    ],
)
def test_other_states_are_no_third_word(columns):
    assert minimum_panel(pd.DataFrame(columns), either="/").columns == ("m",)


def test_a_doubtful_cell_outside_the_panel_stops_nothing():
    assert minimum_panel(pd.DataFrame({"m": [*"xyz"], "n": [*"xx-"]})).columns == ("m",)


@pytest.mark.parametrize("code", [-1, -9, -999, 99])
def test_a_code_among_measurements_is_doubtful(code):
    X = pd.DataFrame({"m": [3.1, code, 5.2, 7.4]})
    with pytest.raises(InputError, match=f"by '{code}'"):
        minimum_panel(X, min_difference=1)
    assert minimum_panel(X, min_difference=1, value=[code]).inseparable == ()


@pytest.mark.parametrize("cells", [[1.1, 2.2, 9], [-7.5, -9, 3.1], [-2.5, -1, 3.1]])
def test_a_plausible_measurement_is_not_doubtful(cells):
    assert minimum_panel(pd.DataFrame({"m": cells}), min_difference=1).inseparable == ()


@pytest.mark.parametrize("dtype", [object, "str", "string", pd.ArrowDtype(pa.string())])
@pytest.mark.parametrize("other", ["Pos", "pos ", "POS."])
def test_spellings_are_one_state_unless_they_are_declared(other, dtype):
    X = pd.DataFrame({"m": ["pos", other, "neg"], "n": [1, 1, 1]}, [*"aba"]).astype({"m": dtype})
    with pytest.warns(InputWarning, match="merged spellings in m"):
        assert minimum_panel(X).inseparable_rows == ((0, 1),)
    assert X.m.iloc[1] == other
    assert minimum_panel(X.astype("category")).inseparable == ()


def test_letter_case_tells_short_codes_apart():
    assert minimum_panel(pd.DataFrame({"m": ["R", "r"]}), genotypes=False).inseparable == ()


def test_calls_are_recognised_in_a_frame():
    X = pd.DataFrame({"tube": ["t1", "t2", "t3", "t4"], "m": ["AG", "g:a", "NN", "AA"]}, [*"abcd"])
    with pytest.warns(InputWarning, match="left out tube"):
        found = minimum_panel(X)
    assert sorted(map("".join, found.inseparable)) == ["ab", "ac", "bc", "cd"]


@pytest.mark.filterwarnings("error::mqsrun.InputWarning")
@pytest.mark.parametrize("cells", [["Y", "N"], [-1, 0, 1], ["0/0", "0/1", "1/1", None]])
def test_usual_codes_draw_no_warning(cells):
    assert minimum_panel(pd.DataFrame({"m": cells})).size == 1


def test_a_least_difference_says_where_it_applies_and_holds_for_float32():
    X = pd.DataFrame({"a": np.float32([0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7]), "n": [1] * 6 + [2]})
    assert minimum_panel(X, min_difference=0.1).inseparable == ()
    with pytest.raises(InputError, match="applies to no column"):
        minimum_panel(X[["n"]], min_difference=2)


def test_a_column_without_a_cost_costs_one():
    found = minimum_panel(pd.DataFrame({"a": [0, 1], "b": [0, 1]}), costs={"a": 1.1})
    assert found.columns == found.without_cost == ("b",)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"redundancy": 0}, "`redundancy` cannot be 0"),
        ({"require": ["aa"]}, "require: unknown column 'aa'; did you mean 'a'"),
        ({"require": ["a"], "drop": ["a"]}, "also dropped"),
        ({"drop": ["a", "b"]}, "leaves no column"),
        ({"require": ["a", "b"], "max_size": 1}, "2 columns are required"),
        ({"check": ["a"], "max_size": 1}, "cannot be combined"),
        ({"costs": {"a": -1, "b": 1}}, "`costs` for a cannot be -1"),
        ({"costs": {"a": float("nan"), "b": 1}}, "cannot be nan"),
        ({"costs": {"a": 1e-9, "b": 1e9}, "require": "b"}, "too far apart"),
        ({"costs": {"c": 1}}, "costs: unknown column"),
        ({"min_difference": {"b": 1}}, "does not hold only numbers"),
        ({"min_difference": {"a": 0}}, "`min_difference` for a cannot be 0"),
        ({"min_difference": 0}, "cannot be 0: it should be greater than 0"),
        ({"require": [7]}, "require: unknown column '7'"),
        ({"require": None}, "`require` cannot be None"),
        ({"either": "or"}, "`either` cannot be"),
        ({"y": [1, None]}, "every row needs a class"),
        ({"y": [1]}, "2 classes"),
    ],
)
def test_a_bad_option_is_explained(options, cause):
    with pytest.raises(InputError, match=cause):
        minimum_panel(pd.DataFrame({"a": [0, 1], "b": ["x", "y"]}), **options)


def test_a_table_past_a_limit_is_refused(monkeypatch):
    monkeypatch.setattr(weighting, "_MAX_PAIRS", 8)
    monkeypatch.setattr(multicover, "MAX_LIMITED_PAIRS", 100)
    with pytest.raises(InputError, match="more than 100 pairs"):
        minimum_panel(markers(50, 1))
    monkeypatch.setattr("mqsrun.panels.table.MAX_ROWS", 10)
    with pytest.raises(InputError, match="50 different rows"):
        minimum_panel(markers(50, 1))


@pytest.mark.parametrize(
    ("file", "reading", "options", "size", "n_inseparable"),
    [
        ("ants.csv", {}, {"either": "/"}, 16, 13),
        ("apple.csv", {"transpose": True, "missing": ["-1"]}, {}, 16, 1),
        ("apple.csv", {"transpose": True, "missing": ["-1"]}, {"redundancy": 2}, 31, 1),
    ],
)
def test_real_tables_are_proved(file, reading, options, size, n_inseparable):
    if "MQSRUN_PANELS" not in os.environ:
        pytest.skip("needs the marker tables: set MQSRUN_PANELS to a folder that holds them")
    path = Path(os.environ["MQSRUN_PANELS"], file)
    found = minimum_panel(load_dataset(path, ReadOptions(**reading), coding="states").X, **options)
    assert (found.size, found.optimal, len(found.inseparable)) == (size, True, n_inseparable)


def test_apple_needs_half_the_markers_once_its_near_duplicates_are_waived():
    if "MQSRUN_PANELS" not in os.environ:
        pytest.skip("needs the marker tables: set MQSRUN_PANELS to a folder that holds them")
    reading = ReadOptions(transpose=True, missing=["-1"])
    apple = load_dataset(Path(os.environ["MQSRUN_PANELS"], "apple.csv"), reading, coding="states")
    found = minimum_panel(apple.X, tolerance=12, budget=0.5)
    assert (found.size, len(found.near_duplicates), len(found.inseparable)) == (8, 51, 1)
