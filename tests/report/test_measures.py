"""Time, size and a learner's own numbers in a report."""

import csv
from dataclasses import replace

import pytest

from mqsrun.evaluation.metrics import LEAVES, QUALITY, SECONDS, TRAIN_ACCURACY, Metric
from mqsrun.report.document import Figure, Table
from mqsrun.report.formats import to_html, to_markdown
from mqsrun.report.records import runs_csv
from tests.report.studies import (
    HOLDOUT,
    NO_TREE,
    grid,
    rows_of,
    run,
    study,
    table_of,
    timed_out,
    with_datasets,
)
from tests.report.test_write import composed

TIMED = {"metrics": (SECONDS, *QUALITY), "chosen_metrics": ("seconds",), "control": "c"}


def timed(dataset, method, seconds, **more):
    return run(dataset, method, seconds=seconds, scores={"seconds": seconds}, **more)


def test_a_measure_has_the_table_marks_and_figure_of_a_metric(undrawn):
    times = {"c": [9, 8, 9], "m": [0.0011, 0.0012, 0.0013]}
    runs = [timed("d", m, t, fold=fold) for m in times for fold, t in enumerate(times[m])]
    document = composed(study(runs, **TIMED))
    assert rows_of(document, "results") == [["d", "8.6667 ± 0.5774", "0.0012 ± 0.0001 ○"]]
    assert {"box-plots", "runs-finished"} <= {figure.name for figure in document.every(Figure)}
    assert "seconds" not in [row[1] for row in rows_of(document, "quality")]


@pytest.mark.parametrize(
    ("late", "factor", "bound"),
    [("", "4", "no time-out"), ("m", "0.566", "at most"), ("c", "10", "at least")],
)
def test_a_speed_up_is_a_geometric_mean_in_which_a_time_out_counts_as_the_limit(
    drawn, late, factor, bound
):
    runs = [timed("d", "c", 2), timed("d", "m", 1), timed("e", "c", 16), timed("e", "m", 2)]
    finished = tuple(each for each in runs if (each.dataset, each.method) != ("e", late))
    timeouts = (timed_out("e", late, 0),) if late else ()
    document = composed(study(runs, runs=finished, timeouts=timeouts, time_limit=100, **TIMED))
    assert rows_of(document, "speed-ups") == [["m", factor, "2", bound]]
    ends = [line.get_ydata()[-1] for line in drawn[0].axes[0].lines]
    assert ends == [50 if method == late else 100 for method in "cm"]


def test_runs_whose_times_do_not_compare_are_not_drawn_as_unfinished(drawn):
    machines = {("d", "c"): "a", ("d", "m"): "b", ("e", "c"): "a", ("e", "m"): "a"}
    composed(study([timed(*pair, 1, machine=machines[pair]) for pair in machines], **TIMED))
    assert [line.get_ydata()[-1] for line in drawn[0].axes[0].lines] == [100, 100]


def test_a_small_number_of_a_learners_own_is_not_rounded_to_0(undrawn):
    losses = {"c": 0, "m": -0.00012}
    runs = [run(d, m, scores={"loss": losses[m]}) for d in "de" for m in losses]
    document = composed(study(runs, metrics=(Metric("loss", detail="loss"), *QUALITY)))
    assert "0.00012" in rows_of(document, "results")[0][2]
    assert "0.00012" in rows_of(document, "overview")[1][3]


def test_each_chosen_measure_has_a_finding_and_leaves_replace_that_on_nodes(undrawn):
    sizes = {"c": {"scores": {"leaves": 4}}, "m": {"scores": {"leaves": 3}, "nodes": None}}
    runs = [run(d, m, **sizes[m]) for d in "de" for m in sizes]
    document = composed(study(runs, metrics=(*QUALITY, LEAVES), chosen_metrics=("leaves",)))
    _, second = document.sections[0].blocks[1]
    assert "m (mean 3.0, rank 1.00) ranks first for leaves" in second
    assert "There is no number of nodes for m." in table_of(document, "cost").caption


def test_time_outs_alone_give_no_speed_up_and_no_test(undrawn):
    runs = [timed(d, m, 1) for d in "de" for m in "cm"]
    timeouts = tuple(timed_out(each.dataset, each.method, 0) for each in runs)
    document = composed(study(runs, runs=(), timeouts=timeouts, time_limit=1, **TIMED))
    assert rows_of(document, "speed-ups") == [["m", None, "2", "neither bound"]]
    assert document.sections[0].blocks[1] == [
        "Every method timed out, and none ranks ahead for seconds."
    ]


def test_the_captions_say_whose_time_includes_a_solver(undrawn):
    solved = {"details": {"solver_seconds": 1.5}}
    runs = [timed(d, m, 1, **more) for d in "de" for m, more in [("c", {}), ("m", solved)]]
    document = composed(study(runs, **TIMED))
    for name in ("results", "overview", "speed-ups"):
        assert "For m, the time includes the solver's" in table_of(document, name).caption
    assert "solver" not in table_of(document, "results-accuracy").caption


def test_a_method_without_a_size_is_named_wherever_sizes_are_compared(undrawn):
    document = composed(study([*grid("def", "mno"), *grid("def", ["forest"], **NO_TREE)]))
    captions = {
        each.name: each.caption for kind in (Table, Figure) for each in document.every(kind)
    }
    for name in (
        *("results-nodes", "overview", "cost", "measures-ranks", "nodes-pairs", "height-pairs"),
        *("accuracy-against-size", "nodes-critical-difference"),
    ):
        assert "forest" in captions[name], name
    assert "forest" in document.sections[0].blocks[1][-1]


def test_a_study_with_no_holdout_speaks_of_none_and_tests_no_seeds(undrawn):
    own = Metric("loss", lower_is_better=True, detail="loss")
    runs = [
        replace(
            run("d", method, seed, details={"loss": loss}),
            holdout=replace(HOLDOUT, truth=()),
            predictions=(),
            scores={"train_accuracy": 0.9, "loss": loss},
        )
        for method, loss in [("c", 5), ("m", 2)]
        for seed in range(3)
    ]
    results = study(runs, metrics=(own, TRAIN_ACCURACY), control="c", is_redrawn=True)
    results = with_datasets(results, replace(results.datasets[0], has_holdout=False))
    document = composed(results)
    assert rows_of(document, "results") == [["d", "5.000", "2.000"]]
    assert not any(word in to_markdown(document) for word in ("holdout", "macro", "new splits"))
    assert runs_csv(results).splitlines()[0].count("loss") == 1


@pytest.mark.parametrize(
    ("details", "metrics", "columns"),
    [
        ({}, (), {"leaves": ["4", "4"]}),
        ({"leaves": 9}, (), {"leaves": ["4", "4"], "details_leaves": ["", "9"]}),
        ({"leaves": 9}, ("leaves",), {"leaves": ["4", "4"], "details_leaves": ["", "9"]}),
    ],
)
def test_a_learners_own_leaves_get_a_column_of_their_own(details, metrics, columns):
    results = study([run("d", "c"), run("d", "m", details=details)], chosen_metrics=metrics)
    rows = list(csv.DictReader(runs_csv(results).splitlines()))
    assert {key: [row[key] for row in rows] for key in rows[0] if "leaves" in key} == columns


def test_the_page_shows_the_chosen_metrics_and_folds_the_rest(undrawn):
    document = composed(study(grid("de", "mno"), chosen_metrics=("accuracy", "f1")))
    assert not table_of(document, "results-f1").detail
    for page, table in [(to_html(document), "<table>"), (to_markdown(document), "\n| --")]:
        shown = page[: page.index("<details")]
        assert shown.count(table) == 3
        assert page.count("<details") == page.count("</details>")
    assert all(section.folded for section in document.sections[2:])


@pytest.mark.parametrize(("nodes", "ending"), [(7, ", with a mean of 7.0."), (9, ".")])
def test_a_tie_in_size_gives_the_mean_if_all_methods_share_it(undrawn, nodes, ending):
    runs = [run("d", "m"), run("d", "n", nodes=nodes), run("e", "m", nodes=2 * nodes - 7)]
    findings = composed(study([*runs, run("e", "n")])).sections[0].blocks[1]
    assert f"Over 2 data sets, all methods have the same rank for nodes{ending}" in findings
