"""The report of a study with a variable."""

import csv
from dataclasses import replace

import numpy as np
import pytest

from mqsrun.report.figures.scores import grows_by_factors
from mqsrun.report.varied import generalised
from mqsrun.report.write import write_report
from mqsrun.study.results.records import Level
from tests.report.studies import run, study, timed_out


def varied(values, errors, **changes):
    """`errors` gives those of a run from its value's place, data set, method and seed."""
    runs = [
        run(dataset, method, seed, errors=errors(place, dataset, method, seed), value=value)
        for place, value in enumerate(values)
        for dataset in "de"
        for method in "mn"
        for seed in range(3)
    ]
    results = study(runs, **changes)
    levels = (Level(v, results.datasets, results.methods, results.time_limit) for v in values)
    return replace(results, variable="k", levels=tuple(levels))


def crossing(place, dataset, method, seed):
    return 4 * seed + 8 * (dataset == "e") + (4 * place if method == "m" else 2)


def read(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


def test_means_bars_and_ranks_are_those_of_each_value(drawn, tmp_path):
    write_report(varied([10, 100, 1000], crossing), tmp_path, predictions=True)

    curve = read(tmp_path / "tables" / "accuracy-curve.csv")
    assert [(row["k"], row["m"]) for row in curve] == [
        ("10", "0.8"),
        ("100", "0.7"),
        ("1000", "0.6"),
    ]
    assert float(curve[0]["m sd"]) == pytest.approx(0.1 / 2**0.5)
    ranks = [
        (r["k"], r["method"], r["accuracy"]) for r in read(tmp_path / "tables/measures-ranks.csv")
    ]
    assert ranks[:4] == [("10", "m", "1"), ("10", "n", "2"), ("100", "n", "1"), ("100", "m", "2")]

    after_rules = (tmp_path / "tables/results.tex").read_text().split("\\midrule\n")[1:]
    assert [part.split(" & ")[1] for part in after_rules] == ["d", "mean"] * 3

    first, second = drawn[0].axes
    assert second.lines[0].get_ydata() == pytest.approx([0.7, 0.6, 0.5])
    assert first.collections[0].get_segments()[0][:, 1] == pytest.approx([0.8, 1.0])
    assert first.get_xscale() == "log"
    for name, lines in [("runs", 12), ("predictions", 12 * 40), ("folds", 6 * 200)]:
        assert [row["k"] for row in read(tmp_path / f"{name}.csv")].count("100") == lines


def test_a_curve_and_the_protocol_name_a_data_set_that_ran_out_of_rows(undrawn, tmp_path):
    whole = varied([20, 500], crossing)
    low, high = whole.levels
    high = replace(high, datasets=(replace(high.datasets[0], short_rows=160), high.datasets[1]))
    write_report(replace(whole, levels=(low, high)), tmp_path)
    for name in ("tables/accuracy-curve.tex", "protocol.tex"):
        text = " ".join((tmp_path / name).read_text().split())
        assert text.count("Only 160 learning rows exist for d,") == 1


def test_a_time_out_leaves_no_mean_over_fewer_data_sets(drawn, tmp_path):
    whole = varied(["small", "large"], crossing, time_limit=5)
    late = next(r for r in whole.runs if (r.value, r.dataset, r.method) == ("large", "e", "m"))
    runs = tuple(each for each in whole.runs if each is not late)
    timeouts = (timed_out("e", "m", 0, value="large"),)
    text = write_report(replace(whole, planned=(*runs, *timeouts)), tmp_path)

    curve = read(tmp_path / "tables" / "accuracy-curve.csv")
    assert [(row["m"], row["n"]) for row in curve] == [("0.8", "0.75"), ("5 of 6", "0.75")]
    assert "With k = large: Within the time limit" in text
    (axes,) = drawn[-1].axes
    line, cross, _ = axes.lines
    assert (np.isnan(line.get_ydata()).tolist(), cross.get_marker()) == ([False, True], "x")
    assert [tick.get_text() for tick in axes.get_xticklabels()] == ["small", "large"]


@pytest.mark.parametrize("values", [[3], [2, "null"]])
def test_an_unfinished_study_has_a_report(undrawn, tmp_path, values):
    whole = varied(values, crossing)
    for runs in [(), whole.runs[:7]]:
        assert "unfinished" in write_report(replace(whole, planned=runs), tmp_path)


def test_the_notices_count_the_runs_of_all_values_or_say_that_they_do_not(undrawn, tmp_path):
    whole = varied([1, 2, 4], crossing, time_limit=5)
    runs = [replace(each, warnings=["slow"]) for each in whole.runs if each.seed == 0]
    runs += [timed_out("e", "m", 1, value=value) for value in whole.values]
    text = " ".join(write_report(replace(whole, planned=tuple(runs)), tmp_path).split())
    assert "with 21 of 36 runs still to do" in text
    assert "m warned in 6 of 6 runs" in text
    assert "At each value of k: Within the time limit of 5 s, m finished 2 of 6 runs" in text


@pytest.mark.parametrize(
    ("values", "expected"),
    [([25, 50, 100, 400], True), ([2, 3, 4], False), ([0, 1, 100], False), (range(1, 21), False)],
)
def test_only_sizes_that_grow_by_factors_get_a_logarithmic_axis(values, expected):
    assert grows_by_factors(np.array(values, dtype=float)) == expected


def test_sentences_that_differ_only_in_the_value_become_one():
    texts = {k: [f"At most {k:,} of 5 rows.", "The same.", f"It is {2 * k}."] for k in (5, 1000)}
    assert generalised("k", texts) == [
        "At most <k> of 5 rows.",
        "The same.",
        "With k = 5: It is 10.",
        "With k = 1000: It is 2000.",
    ]
