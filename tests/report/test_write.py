import csv
import json
import re
import subprocess
import sys
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from mqsrun.errors import InputError
from mqsrun.evaluation.metrics import METRICS, QUALITY, Metric
from mqsrun.evaluation.statistics import analyse
from mqsrun.report.contents import Additions, compose
from mqsrun.report.document import Figure
from mqsrun.report.formats import to_markdown
from mqsrun.report.sections.protocol import paragraph
from mqsrun.report.sections.ranking import diagram
from mqsrun.report.summary import Summary
from mqsrun.report.write import terminal_text, write_report
from mqsrun.study.results.records import MethodInfo, SearchInfo, SweepInfo
from tests.report.studies import (
    HOLDOUT,
    NO_TREE,
    ODD_NAMES,
    SEED,
    failed,
    grid,
    rows_of,
    run,
    study,
    table_of,
    timed_out,
    with_datasets,
)

AUC = METRICS["roc_auc"]


def composed(results):
    return compose(Summary(results), Additions())


def markdown(results):
    return to_markdown(composed(results))


def lines(path):
    return path.read_text(encoding="utf-8").splitlines()


def test_runs_csv_has_every_metric_the_choice_and_a_learners_own_numbers(undrawn, tmp_path):
    details = {"gap": 0.5, "proved": True, "nodes": 99, "nan": float("nan"), "words": "no number"}
    scores = {"roc_auc": 0.75, "train_accuracy": 1.0}
    first = run("=d", errors=4, scores=scores, details=details, chosen={"depth": 2})
    second = run("=d", "forest", gaps={"roc_auc": "no probabilities"}, **NO_TREE)
    write_report(study([first, second], metrics=(AUC, *QUALITY)), tmp_path)
    assert lines(tmp_path / "runs.csv") == [
        "dataset,method,seed,accuracy,precision,recall,f1,nodes,height,holdout_rows,seconds,"
        "queries,optimal,solver_seconds,tune_errors,"
        "fold,train_accuracy,roc_auc,chosen,leaves,cpu_seconds,machine,random_state,"
        "gap,proved,details_nodes",
        f'\'=d,m,0,0.9,0.9,0.9,0.9,7,2,40,0.25,,,,,0,1,0.75,"{{""depth"": 2}}",4,,,'
        f"{SEED},0.5,true,99",
        f"'=d,forest,0,1,1,1,1,,,40,0.25,,,,,0,,,,,,,{SEED},,,",
    ]


def test_predictions_and_folds_are_written_on_request(undrawn, tmp_path):
    holdout = replace(HOLDOUT, rows=HOLDOUT.rows[::-1])
    probabilities = np.array([[1 / 3, 2 / 3]] * 40)
    runs = [run(holdout=holdout, errors=1, probabilities=probabilities), run(method="n")]
    write_report(study(runs[:1]), tmp_path)
    assert not (tmp_path / "predictions.csv").exists()

    write_report(study(runs), tmp_path, predictions=True)
    header, *rows = csv.reader(lines(tmp_path / "predictions.csv"))
    assert ",".join(header) == "dataset,method,seed,fold,row,truth,prediction,probabilities"
    assert rows[39][:7] == ["d", "m", "0", "0", "199", "a", "b"]
    assert json.loads(rows[39][7]) == {"a": 1 / 3, "b": 2 / 3}
    assert rows[40] == ["d", "n", "0", "0", "160", "a", "a", ""]
    folds = lines(tmp_path / "folds.csv")
    assert len(folds) == 201
    assert [folds[line] for line in (0, 1, 101, 200)] == [
        "dataset,seed,fold,row,part",
        "d,0,0,0,train",
        "d,0,0,100,tune",
        "d,0,0,199,holdout",
    ]


def test_exported_rows_are_numbered_as_in_the_file_with_its_rows_that_have_no_class(
    undrawn, tmp_path
):
    results = study([run()])
    left_out = (0, 5, 6, 170)
    dataset = replace(results.datasets[0], left_out_rows=left_out)
    write_report(with_datasets(results, dataset), tmp_path, predictions=True)
    kept = [str(row) for row in range(204) if row not in left_out]
    for name, expected in [("folds.csv", kept), ("predictions.csv", kept[160:])]:
        assert [line["row"] for line in csv.DictReader(lines(tmp_path / name))] == expected


def test_train_accuracy_is_reported_without_being_asked_for(undrawn):
    document = composed(study([run(d, scores={"train_accuracy": 0.75}) for d in "de"]))
    assert rows_of(document, "results-train_accuracy")[0] == ["d", "0.750"]
    assert "0.7500" in rows_of(document, "overview")[0]


FAILED = {"runs": (), "failures": (failed("d", "m", 0, "boom"),)}
LATE = {"runs": (), "timeouts": (timed_out("d", "m", 0), timed_out("e", "m", 0)), "time_limit": 1}
AWKWARD = {
    "one run": (study([run()]), "| d | 1.000 |"),
    "one method": (study(grid("de", "m")), "Over 2 data sets"),
    "one data set": (study(grid("d", "mno"), control="m"), "one split allows no t-test"),
    "two methods": (study(grid("defghi", "mn")), "Wilcoxon's"),
    "all ties": (study([run(d, m) for d in "de" for m in "mno"]), "| 0/4/0 | 0/4/0 | 0/4/0 |"),
    "no trees": (study(grid("de", "mn", **NO_TREE)), "| d | time |"),
    "some trees": (study([run(), run(method="n", **NO_TREE)]), "| d | nodes | 7.0 | – |"),
    "all failed": (study([run()], control="m", **FAILED), "The first was m on d: boom"),
    "all timed out": (study([run(), run("e")], **LATE), "m finished 0 of 2 runs"),
    "nothing run": (study([run()], runs=()), "unfinished, with 1 of 1 run still to do"),
    "no leading score": (study(grid("de", "mn"), metrics=(AUC, *QUALITY)), "| d | accuracy |"),
}


@pytest.mark.parametrize(("results", "sentence"), AWKWARD.values(), ids=AWKWARD)
def test_an_awkward_study_gets_plain_sentences_and_no_word_of_the_paper(undrawn, results, sentence):
    text = markdown(results)
    assert sentence in text
    assert not re.search(r"\b(nan|NaN|inf|None|paper|printed|Table \d)\b", text)


def test_a_method_with_a_failed_run_is_left_out_and_the_traceback_is_kept(undrawn, tmp_path):
    whole = study(grid("def", "mn"))
    failure = failed("f", "n", 1, "boom", traceback='Traceback:\n  File "mine.py", line 3')
    partial = study(whole.runs[:-1], failures=(failure,))
    document = composed(partial)
    assert "did not finish. This affects n on f." in document.notices[-1]
    assert rows_of(document, "accuracy")[2][2] is None
    assert "The ranks and wins leave out f, where" in to_markdown(document)
    write_report(partial, tmp_path)
    assert len(lines(tmp_path / "runs.csv")) == 1 + 11
    assert lines(tmp_path / "failures.txt") == [
        "n on f, seed 1, fold 0",
        "Failed: boom",
        *failure.traceback.splitlines(),
    ]


def test_a_method_that_times_out_ranks_last_however_good_its_other_runs(undrawn, tmp_path):
    methods = {"slow": 0, "m": 4, "n": 8}
    runs = [run(d, m, s, errors=methods[m]) for d in "de" for m in methods for s in range(3)]
    results = study(
        runs, runs=tuple(runs[1:]), timeouts=(timed_out("d", "slow", 0),), time_limit=60
    )
    document = composed(results)
    (notice,) = document.notices
    assert "60 s, slow finished 5 of 6 runs" in notice
    assert "ranks last" in notice
    assert rows_of(document, "results") == [
        ["d", "2 of 3", "0.900", "0.800"],
        ["e", "1.000", "0.900", "0.800"],
        ["mean", None, "0.900", "0.800"],
        ["mean rank", "2.00", "1.50", "2.50"],
        ["wins/ties/losses", "2/0/2", "3/0/1", "1/0/3"],
    ]
    write_report(results, tmp_path)
    assert lines(tmp_path / "tables" / "timeouts.csv") == ["dataset,method,seed,fold", "d,slow,0,0"]


def test_a_time_out_gives_no_rank_for_size_to_a_method_without_one(undrawn):
    runs = [*grid("de", "mn", seeds=1), run("e", "forest", **NO_TREE)]
    summary = Summary(study(runs, timeouts=(timed_out("d", "forest", 0),), time_limit=1))
    assert "forest" in summary.analysis(QUALITY[0]).methods
    assert "forest" not in summary.analysis(Metric("nodes", 1, lower_is_better=True)).methods


def test_a_metric_without_a_value_leaves_a_gap_and_a_sentence(undrawn):
    lacking = dict.fromkeys(["roc_auc", "brier"], "no probabilities")
    runs = [
        run(scores={"roc_auc": 0.8}),
        run(fold=1, gaps={"roc_auc": "only one class"}),
        *(run(method="n", fold=fold, gaps=lacking) for fold in (0, 1)),
    ]
    document = composed(study(runs, metrics=(AUC, *QUALITY)))
    assert rows_of(document, "results") == [["d", "0.800†", None]]
    assert "A mean with † leaves out" in to_markdown(document)
    assert document.notices == [
        "roc_auc cannot be computed for m on d (1 of 2 runs): only one class. The means are taken "
        "over the other runs.",
        "roc_auc and brier cannot be computed for n on d: no probabilities.",
    ]


def test_accuracy_no_better_than_the_commonest_class_is_named(undrawn):
    runs = [run(method=name, errors=errors) for name, errors in [("m", 19), ("n", 20), ("o", 21)]]
    (notice,) = composed(study(runs)).notices
    assert "commonest class" in notice
    assert notice.endswith("for n and o on d (0.500).")


def test_any_metric_leads_the_report_and_names_its_files_safely(undrawn):
    loss = Metric("my:loss", lower_is_better=True)
    runs = [
        run(d, m, seed, errors=errors, scores={"my:loss": 1 - errors / 10 + seed / 100})
        for d in "de"
        for errors, m in enumerate("mno")
        for seed in (0, 1)
    ]
    document = composed(study(runs, metrics=(loss, *QUALITY)))
    assert rows_of(document, "results")[3] == ["mean rank", "3.00", "2.00", "1.00"]
    assert rows_of(document, "results-accuracy")[3] == ["mean rank", "1.00", "2.00", "3.00"]
    figures = {figure.name: figure.caption for figure in document.every(Figure)}
    assert "my:loss" in figures["box-plots"]
    assert {"my-3a-loss-against-size", "accuracy-against-size"} <= set(figures)


def swept(runs):
    sweeps = {f"s{n}": SweepInfo("s", {"max_leaves": n}) for n in (8, 2, 4)}
    names = dict.fromkeys(each.method for each in runs)
    return study(runs, methods=tuple(MethodInfo(m, "cart", {}, sweep=sweeps.get(m)) for m in names))


def test_a_sweep_is_a_curve_in_the_order_of_size_on_each_data_set(drawn):
    runs = [run(d, f"s{n}", errors=8 // n, nodes=2 * n - 1) for d in "de" for n in (8, 2, 4)]
    composed(swept(runs))
    (drawing,) = {each for each in drawn if len(each.axes) == 2}
    for axes in drawing.axes:
        (curve,) = axes.lines
        assert curve.get_xydata().tolist() == [[3, 0.9], [7, 0.95], [15, 0.975]]


def test_a_sweeps_bars_reach_one_standard_deviation_to_each_side(drawn):
    composed(swept([run("d", "s2", seed, errors=4 * seed) for seed in range(3)]))
    (bars,) = [bars for each in drawn[::2] for bars in each.axes[0].collections]
    assert bars.get_segments()[0] == pytest.approx(np.array([[7, 0.8], [7, 1.0]]))


def test_a_sweep_without_sizes_gets_a_sentence(undrawn):
    assert "There is no number of nodes for s2." in markdown(swept([run(method="s2", **NO_TREE)]))


def test_the_protocol_names_all_that_decides_a_result(undrawn):
    search = SearchInfo({"max_depth": [2, 4]}, 5, "kappa", trials=2)
    methods = (
        MethodInfo("m", "my:Tree", {"depth": 3, "other": 1}, given=("depth",), encoding="one-hot"),
        MethodInfo("n", "cart", {"encoding": "codes"}, encoding="none", search=search),
        MethodInfo("o", "cart", {}, encoding="none", sweep=SweepInfo("small", {"max_leaves": 4})),
    )
    versions = {f"library{number}": "1.0" for number in range(20)}
    settings = {"methods": methods, "control": "m", "time_limit": 60, "versions": versions}
    results = study(grid("def", "mno"), is_redrawn=True, **settings)
    first, *others = results.datasets
    results = with_datasets(results, replace(first, groups="patient", credit="UCI"), *others)
    text = paragraph(Summary(results))
    for phrase in [
        "For d, we used a made-up split, repeated 2 times with new splits. Rows with the same",
        "value of “patient” were never separated. For e",
        "gave m the nominal attributes, if any, one-hot encoded, the ordered attributes",
        "gave n the nominal attributes, if any, as integer codes",
        "gave o the attributes without any encoding",
        "For m, we set depth=3. We gave n",
        "a random search of 2 combinations",
        "max_depth in {2, 4} by Cohen's kappa, with stratified 5-fold",
        "small with each value of max_leaves in {4}",
        "time limit of 60 s",
        "Holm's correction for the comparisons with m",
        "corrected resampled t-test",
        "library19 1.0",
    ]:
        assert phrase in text
    assert "d: UCI." in markdown(results)


def test_importances_are_averaged_with_0_for_an_attribute_not_used(undrawn):
    runs = [run(importances={"age": 0.5, "bmi": 0.5}), run(seed=1, importances={"bmi": 1.0})]
    assert rows_of(composed(study(runs)), "importances") == [
        ["d", "bmi", "0.750 ± 0.354"],
        ["d", "age", "0.250 ± 0.354"],
    ]


@pytest.mark.parametrize(
    ("datasets", "shown", "hidden"),
    [
        (3, "^d2 ", "^method +mean rank"),
        (40, "^d39 ", "d39 +precision"),
        (140, "^m +1", "^d9"),
    ],
)
def test_the_terminal_gets_the_tables_that_fit_and_the_findings_last(
    undrawn, datasets, shown, hidden
):
    document = composed(study(grid([f"d{d}" for d in range(datasets)], "mno", seeds=1)))
    text = terminal_text(document, Additions(), full=False)
    assert len(text.splitlines()) <= 150
    assert re.search(shown, text, re.MULTILINE)
    assert not re.search(hidden, text, re.MULTILINE)
    assert re.search(shown, text, re.MULTILINE).start() < text.index("Findings")
    whole = terminal_text(document, Additions(), full=True)
    assert "We compared 3 methods" in whole
    assert re.search(f"^d{datasets - 1} +precision", whole, re.MULTILINE)


@pytest.mark.slow
def test_the_same_results_give_the_same_bytes_whatever_the_names(tmp_path):
    results = study(grid(ODD_NAMES[:1], ODD_NAMES[:5]))
    written = []
    for folder in (tmp_path / "first", tmp_path / "second"):
        write_report(results, folder)
        written.append({path.name: path.read_bytes() for path in folder.rglob("*.*")})
    assert written[0] == written[1]
    header = next(csv.reader(written[0]["accuracy.csv"].decode().splitlines()))
    assert header[1::2] == ['<b>&_%"', "'=1+1", "a|b", "$x$", "Żółć café"]


def test_figures_have_room_left_beside_the_widest_names(undrawn):
    with warnings.catch_warnings(action="error"):  # matplotlib warns if its layout fails
        document = composed(study(grid("def", ["W" * 40, "\U00013000" * 40, "m"])))
    assert len(document.every(Figure)) == 4


def test_a_box_has_the_quartiles_and_the_extremes_of_its_methods_runs(drawn):
    errors = {"m": [0, 4, 8, 12, 20], "n": [4] * 5}
    composed(
        study([run(method=m, seed=s, errors=e) for m in errors for s, e in enumerate(errors[m])])
    )
    (axes,) = drawn[0].axes
    assert axes.yaxis_inverted()
    rows = {tick.get_text(): tick.get_position()[1] for tick in axes.get_yticklabels()}
    assert rows == {"m": 1, "n": 2}
    assert set(axes.patches[0].get_path().vertices[:, 0]) == {0.7, 0.9}
    lines = [(set(line.get_xdata()), np.mean(line.get_ydata())) for line in axes.lines]
    for whisker_or_median in [({0.5, 0.7}, 1), ({0.9, 1}, 1), ({0.8}, 1), ({0.9}, 2)]:
        assert whisker_or_median in lines


def test_an_earlier_reports_files_go_and_all_others_stay(undrawn, tmp_path):
    out, fresh = tmp_path / "out", tmp_path / "fresh"
    write_report(study(grid("de", "mno"), failures=FAILED["failures"]), out)
    mine = [out / "notes.md", out / "tables" / "mine.csv", tmp_path / "outside.csv"]
    for path in mine:
        path.write_text("mine")
    with (out / ".report-files").open("a") as record:
        record.write("../outside.csv\n")

    for folder in (out, fresh):
        write_report(study([run()]), folder)

    assert all(path.read_text() == "mine" for path in mine)
    left = {path.relative_to(out) for path in out.rglob("*.*") if path not in mine}
    assert left == {path.relative_to(fresh) for path in fresh.rglob("*.*")}


def test_a_folder_that_cannot_be_written_is_named(undrawn, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=r"file.*cannot be written"):
        write_report(study([run()]), tmp_path / "file" / "out")


@pytest.mark.slow
def test_reporting_imports_no_slow_library():
    program = (
        "import sys, mqsrun.experiment.reporting, mqsrun.replication.additions; print(*sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    )
    assert not {"sklearn", "scipy.stats", "numba", "ortools"} & set(done.stdout.split())


def test_the_caption_says_which_times_are_shared_between_runs():
    runs = [
        *(run("d", "each", seed, seconds=1 + seed) for seed in range(3)),
        *(run("d", "once", seed, seconds=1) for seed in range(3)),
        *(run("d", "staged", s, seconds=1 + s, details={"solver_seconds": 9}) for s in range(3)),
    ]
    caption = table_of(composed(study(runs)), "cost").caption
    assert "For staged, the time includes the solver's" in caption
    assert "For once on d, the seed changes nothing" in caption
    assert "For " not in table_of(composed(study(runs[:3])), "cost").caption


@pytest.mark.parametrize(
    ("datasets", "methods", "is_tested"),
    [
        ("de", "mn", False),
        ("defgh", "mn", False),
        ("defghi", "mn", True),
        ("de", "mno", False),
        ("def", "mno", True),
    ],
)
def test_a_test_that_could_find_nothing_is_left_out(
    undrawn, tmp_path, datasets, methods, is_tested
):
    write_report(study(grid(datasets, methods)), tmp_path)
    page = (tmp_path / "report.md").read_text("utf-8")
    assert ("Wilcoxon" in page) == (tmp_path / "tables/accuracy-pairs.csv").exists() == is_tested
    assert ("too few data sets for a significance test" in page) != is_tested


def test_the_page_and_the_terminal_give_what_was_asked_for_once(undrawn, tmp_path):
    results = study([run(d, m, errors=n) for d in "de" for n, m in [(7, "m"), (1, "n")]])
    terminal = write_report(results, tmp_path)
    for text in (terminal, (tmp_path / "report.md").read_text("utf-8")):
        assert len(re.findall(r"(?m)^\W*d\b.* 0\.825", text)) == 1
        assert "Results for precision" not in text
    assert (tmp_path / "tables/results-precision.tex").exists()


def test_overlapping_bars_of_a_critical_difference_diagram_never_merge(drawn):
    scores = pd.DataFrame([range(7)] * 8, columns=list("abcdefg"))
    analysis = analyse(scores, QUALITY[0], 0.05)
    diagram(analysis, "f")
    bars = [line for line in drawn[0].axes[0].lines if line.get_linewidth() == 3]
    assert len({bar.get_ydata()[0] for bar in bars}) == len(analysis.groups) > 1
