import csv
import io
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, precision_recall_fscore_support

from mqsrun.evaluation.metrics import quality
from mqsrun.replication import published
from mqsrun.replication.additions import additions, printed_tests
from mqsrun.replication.cells import Cell, as_in_paper, cause_of_miss, is_near, replicate
from mqsrun.report.summary import Summary
from mqsrun.study.results import DatasetInfo, Holdout
from tests.report.studies import method, run, study


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("bcd")), min_size=1))
def test_quality_equals_scikit_learns(rows):
    truth, predictions = zip(*rows, strict=True)
    macro = precision_recall_fscore_support(truth, predictions, average="macro", zero_division=0)
    expected = [accuracy_score(truth, predictions), *macro[:3]]
    assert list(quality(Counter(rows)).values()) == pytest.approx(expected)


def test_tables_4_and_5_follow_from_the_printed_table_2():
    first, second = printed_tests()
    assert first[:4] == pytest.approx((44, 24.0594, 0.0001, 0.6192), abs=5e-5)
    assert second[:4] == pytest.approx((44, 5.8, 0.1218, 0.5305), abs=5e-5)
    assert list(first.mean_ranks.values()) == pytest.approx(
        [3.1591, 2.6932, 2.5568, 3.9545, 2.6364], abs=5e-5
    )
    assert second.mean_ranks == pytest.approx(
        {"mqs": 2.8864, "c45": 2.4205, "cart": 2.2614, "acdt": 2.4318}, abs=5e-5
    )
    assert first.beating("evo-tree") == ["mqs", "c45", "cart", "acdt"]


def test_runs_are_summed_before_they_are_scored():
    runs = [run(predictions=(label,) * 40) for label in "ab"]
    assert as_in_paper("evo-tree", runs)["precision"] == 0.5  # each run alone has 0.25


def test_mqs_is_scored_on_distinct_rows_and_c45_on_the_classes_it_learned():
    holdout = Holdout(tuple("aaabz"), (True, False, False, True, True), frozenset("abc"))
    runs = [run(holdout=holdout, predictions=tuple("aaaba"))]
    assert as_in_paper("cart", runs)["accuracy"] == 4 / 5
    assert as_in_paper("mqs", runs)["accuracy"] == 2 / 3
    assert as_in_paper("c45", runs)["accuracy"] == 1
    assert as_in_paper("c45", runs)["recall"] == 2 / 3  # c was learned, and counts as 0


@pytest.mark.parametrize(
    ("learner", "of_seven_nodes", "of_a_leaf"),
    [
        ("mqs", (7, 2), (1, 0)),
        ("cart", (7, 2), (1, 0)),
        ("acdt", (7, 2), (1, 0)),
        ("c45", (7, 3), (1, 1)),
        ("evo-tree", (5, 3), (1, 1)),
    ],
)
def test_size_and_height_are_counted_the_papers_way(learner, of_seven_nodes, of_a_leaf):
    for tree, expected in [(run(), of_seven_nodes), (run(nodes=1, leaves=1, height=0), of_a_leaf)]:
        cells = as_in_paper(learner, [tree])
        assert (cells["size"], cells["height"]) == expected


def test_every_printed_cell_has_one_tolerance_and_every_cause_a_cell():
    printed = published.tables_2_and_3()
    ruled = [(rule.method, m) for rule in published.tolerances() for m in rule.measures]
    assert sorted(ruled) == sorted((c, m) for c in printed for m in printed.index.unique("measure"))
    for cause in published.causes():
        cells = [(dataset, measure) for dataset in cause.datasets for measure in cause.measures]
        assert set(cells) <= set(printed[cause.method].index)


def paper_study(**changes):
    runs = [run("monk1", "mqs", errors=8), run("monk1", "authors", errors=1, nodes=23)]
    methods = (method("mqs"), method("authors", "mqs", given_queries=True))
    settings = {"methods": methods, "compare_with_paper": True, "draw": "published"}
    return Summary(study(runs, **settings | changes))


def test_the_mqs_rows_come_from_the_authors_sets():
    rows = list(csv.DictReader(io.StringIO(additions(paper_study()).files["replication.csv"])))
    assert [row["measure"] for row in rows] == [*quality(Counter(["aa"])), "size", "height"]
    assert ",".join(rows[0].values()) == "monk1,mqs,accuracy,1,0.975,0.03,true,"
    assert ",".join(list(rows[4].values())[:-1]) == "monk1,mqs,size,20.3,23,2.03,false"
    assert rows[4]["note"]
    assert replicate(paper_study())[1][0].ours == 0.8


@pytest.mark.parametrize(
    "changes",
    [
        {"draw": "once"},
        {"draw": "per-seed"},
        {"datasets": (DatasetInfo("monk1", 432, 6, 2, catalogued=False),)},
        {"seeds": (0, 1)},
    ],
)
def test_only_complete_runs_on_the_papers_data_and_split_get_a_verdict(changes):
    assert replicate(paper_study(**changes))[0] == []


def test_a_misprint_is_a_miss_and_excuses_only_the_correct_value():
    cell = Cell("hv84", "c45", "precision", 0.93, 0.93697, 0.00005)
    assert not is_near(cell.ours, cell.published, cell.tolerance)
    assert "misprint" in cause_of_miss(cell, [run()])
    assert "misprint" not in cause_of_miss(cell._replace(ours=0.95), [run()])


@pytest.mark.parametrize(
    ("learner", "printed", "note"),
    [
        ("cart", 9, "one unseeded run"),
        ("cart", 31, "not known"),
        ("evo-tree", 14, "two standard errors"),
        ("evo-tree", 9, "not known"),
    ],
)
def test_a_miss_is_put_down_to_chance_only_if_our_runs_vary_that_much(learner, printed, note):
    runs = [run(nodes=size, leaves=size - 1) for size in (9, 25)] * 15  # a standard error of 2.1
    assert note in cause_of_miss(Cell("bs", learner, "size", printed, 17, 1), runs)
