"""`compare` gives the right ranking, or stops and names a way out that works."""

import json
import re
import shlex
from dataclasses import replace

import pandas as pd
import pytest
from click.testing import CliRunner

from mqsrun.cli import main
from mqsrun.evaluation.metrics import ACCURACY
from mqsrun.report.records import runs_csv
from mqsrun.report.summary import Summary
from tests.report.studies import run, study

WIDE = pd.DataFrame(
    {
        "dataset": ["d1", "d2", "d3", "d4"],
        "low": [0.614, 0.789, 0.594, 0.671],
        "mid": [0.653, 0.829, 0.729, 0.702],
        "high": [0.894, 0.869, 0.774, 0.951],
    }
)
LONG = WIDE.melt("dataset", var_name="method")
UP, DOWN = ["high", "mid", "low"], ["low", "mid", "high"]


@pytest.fixture
def compare(tmp_path, monkeypatch):
    """The result as JSON, or the message of a stop."""
    monkeypatch.chdir(tmp_path)

    def compare(table, flags="", name="scores.csv"):
        (tmp_path / name).write_text(table if isinstance(table, str) else table.to_csv(index=False))
        args = ["compare", name, "--json", *shlex.split(flags)]
        done = CliRunner().invoke(main, args, catch_exceptions=False)
        assert done.exit_code in (0, 2)
        return done.stderr if done.exit_code else json.loads(done.stdout)

    return compare


def advice(message, option):
    return " ".join(re.findall(rf"--{option} (?:'.*?'|[^ ]*\w)", message))


def named(name):
    return [LONG.rename(columns={"value": name}), LONG.assign(metric=name)]


LOWER = """rmse; MAPE; RMSE (test); logloss; log_loss; time_s; Time (s); fit_time; testMSE;
    Root_mean_squared_error; Percent_incorrect; classif.ce; brier_score; error rate;
    n_leaves; mean rank; gap ↓"""
HIGHER = """accuracy; R2; R²; r_squared; r2_score; F1-score; test_roc_auc_ovr; top5_acc; Acc. (%);
    Area_under_ROC; Kappa_statistic; F_measure; G-mean; balanced_accuracy; average_precision; Q ↑"""
UNKNOWN = """gap; accuracy drop; accuracy_std; 1-AUC; error_reduction; accuracy_loss; neg_recall;
    false_negative_rate; Fehler; neg_mean_squared_error"""


@pytest.mark.parametrize(
    ("name", "order"),
    [
        (n.strip(), order)
        for names, order in [(LOWER, DOWN), (HIGHER, UP)]
        for n in names.split(";")
    ],
)
def test_a_known_name_gives_the_direction(compare, name, order):
    for table in named(name):
        assert compare(table)["methods"] == order


@pytest.mark.parametrize("name", [name.strip() for name in UNKNOWN.split(";")])
def test_another_name_needs_an_option(compare, name):
    for table in named(name):
        assert "--lower-is-better or --higher-is-better" in compare(table)
    assert compare(table, "--lower-is-better")["methods"] == DOWN
    assert compare(table, "--higher-is-better")["methods"] == UP


def test_scikit_learns_losses_are_negated(compare):
    negated = LONG.assign(value=-LONG["value"])
    assert compare(negated.assign(scoring="neg_mean_squared_error"))["methods"] == DOWN
    assert compare(negated.rename(columns={"value": "mean_test_score"}))["methods"] == DOWN
    assert "sign" in compare(negated.assign(metric="rmse"))


def test_where_names_the_score_and_unlike_scores_are_not_averaged(compare):
    both = pd.concat([LONG.assign(metric="rmse"), LONG.assign(metric="r2")])
    assert compare(both, "--where metric=rmse")["methods"] == DOWN
    assert compare(both, "--where metric=r2")["methods"] == UP
    assert "which way" in compare(both, "--drop metric")


@pytest.mark.parametrize(
    ("table", "name"),
    [
        (WIDE, "rmse.csv"),
        (WIDE.rename(columns={"dataset": "Test error"}), "t.csv"),
        (WIDE.set_index("dataset").add_suffix("_rmse").reset_index(), "t.csv"),
        (LONG.assign(kind="mae"), "t.csv"),
        ("Table 3: RMSE of each method\n" + WIDE.to_csv(index=False), "t.csv"),
    ],
)
def test_a_cost_that_is_named_elsewhere_needs_an_option(compare, table, name):
    assert "suggests that lower is better" in compare(table, name=name)
    assert compare(table, "--lower-is-better", name)["methods"][0].startswith("low")


def test_with_no_name_the_finding_states_its_condition(compare):
    def finding(*flags):
        text = CliRunner().invoke(main, ["compare", "time_series.csv", *flags]).stdout
        return " ".join(text.partition("Findings")[2].split())

    assert compare(WIDE, name="time_series.csv")["methods"] == UP
    assert "if higher is better" in finding()
    assert "if higher is better" not in finding("--higher-is-better")


FOLDS = pd.DataFrame(
    [
        (dataset, method, f"fold{fold}", score)
        for dataset in "xyz"
        for method, scores in {"old": [0.9, 0.9, 0.5], "new": [0.87, 0.89, None]}.items()
        for fold, score in enumerate(scores)
    ],
    columns=["dataset", "method", "fold", "accuracy"],
)


@pytest.mark.parametrize(
    "table",
    [
        FOLDS,
        FOLDS.dropna(),
        FOLDS.rename(columns={"fold": "id"}),
        FOLDS.pivot_table("accuracy", ["dataset", "fold"], "method").reset_index(),
        FOLDS.pivot_table("accuracy", ["dataset", "method"], "fold").reset_index(),
        pd.concat([FOLDS, FOLDS[2:3], FOLDS[2:3]]),
    ],
)
def test_only_the_shared_folds_count(compare, table):
    result = compare(table)
    assert result["methods"] == ["old", "new"]
    assert "leaves out 3 scores" in result["notices"][0]


def test_all_runs_count_on_request(compare):
    assert compare(FOLDS, advice(compare(FOLDS)["notices"][0], "drop"))["methods"] == ["new", "old"]


def test_runs_that_cannot_be_paired_must_be_as_many(compare):
    assert "fewer scores" in compare(FOLDS.drop(columns="fold"))
    own_seeds = FOLDS.drop(columns="fold").assign(seed=range(100, 118))
    assert "share no run" in compare(own_seeds)
    assert compare(own_seeds.fillna(0.4))["methods"] == ["old", "new"]
    assert "may be one name" in compare(FOLDS.to_csv(index=False).replace(",old", ",Old", 1))
    assert "another score" in compare(pd.concat([FOLDS, FOLDS[:1].assign(accuracy=0.1)]))


@pytest.mark.parametrize("lacking", [1, 2])
def test_a_study_with_runs_that_did_not_finish_stops(compare, lacking):
    runs = [run(d, m, s, errors=e + s) for d in "xyz" for e, m in enumerate("abc") for s in (0, 1)]
    whole = study(runs)
    ranking = Summary(whole).analysis(ACCURACY).methods
    assert tuple(compare(runs_csv(whole))["methods"]) == ranking
    text = runs_csv(replace(whole, planned=whole.runs[lacking:]))
    assert "on 'x', some runs of the study have no score" in (message := compare(text))
    assert compare(text, advice(message, "where"))["datasets"] == ["y"]


def test_a_studys_seconds_include_the_solvers(compare):
    table = LONG.rename(columns={"value": "seconds"}).assign(seed=0, fold=0, holdout_rows=9)
    table["solver_seconds"] = table["method"].map({"low": 5})
    assert compare(table, "--score seconds")["methods"] == ["mid", "high", "low"]


def test_a_studys_unranked_methods_and_times_from_several_machines_do_not_count(compare):
    table = LONG.assign(seed=0, fold=0, holdout_rows=9, cpu_seconds=LONG["value"], machine="a")
    assert compare(table, "--score cpu_seconds")["methods"] == DOWN
    table.loc[0, "machine"] = "b"
    assert "on 'd1', the runs were timed on several" in compare(table, "--score cpu_seconds")
    assert compare(table, "--score value")["methods"] == UP
    table["ranked"] = table["method"] != "high"
    assert compare(table, "--score value")["methods"] == ["mid", "low"]


@pytest.mark.parametrize(
    "table",
    [
        WIDE.assign(low=WIDE["low"] * 100),
        WIDE.assign(low=WIDE["low"] * 100, mid=WIDE["mid"] * 100),
        WIDE.replace(0.594, 59.4),
    ],
)
def test_per_cents_beside_shares_stop(compare, table):
    for form in table, table.melt("dataset", var_name="method", value_name="accuracy"):
        assert "per cents" in (message := compare(form))
        assert compare(form, advice(message, "keep"))["datasets"] == list(WIDE["dataset"])
    times = table.melt("dataset", var_name="method", value_name="seconds")
    assert len(compare(times)["methods"]) == 3


def test_a_per_cent_sign_puts_a_score_on_the_scale_of_shares(compare):
    assert compare(WIDE.assign(low=WIDE["low"].map("{:.1%}".format)))["methods"] == UP


@pytest.mark.parametrize(
    ("name", "values", "scale"),
    [
        ("IR", [29.8, 8.4, 22.5, 15.0], 1),
        ("IR", [29.8, 8.4, 22.5, 15.0], 100),
        ("skew", [1.8, 2.4, 1.5, 9.1], 1),
        ("MB", [150.5, 820.1, 3.5, 999.9], 100),
        ("noise", [0.1, 0.15, 0.05, 0.2], 100),
        ("k", [3, 7, 5, 1], 1),
        ("alpha", 0.05, 1),
        ("split", [0.31, 0.7, 0.5, 0.6], 1),
        ("BEST", [0.99, 0.98, 0.97, 0.96], 1),
        ("MAPE", [0.99, 0.98, 0.97, 0.96], 1),
    ],
)
def test_a_column_that_may_be_no_method_stops(compare, name, values, scale):
    table = (WIDE.set_index("dataset") * scale).assign(**{name: values}).reset_index()
    assert advice(compare(table), "keep") == f"--keep {name}"
    assert compare(table, f"--drop {name}")["methods"] == UP
    assert name in compare(table, f"--keep {name}")["methods"]


def test_a_method_that_is_near_the_others_may_be_rounded_or_above_one(compare):
    table = WIDE.set_index("dataset")
    assert compare((table * 100).round({"low": 0}).reset_index())["methods"] == UP
    assert compare((table + 0.17).reset_index())["methods"] == UP
    assert "unknown name 'hihg'" in compare(WIDE, "--keep hihg")


def test_a_baseline_may_be_constant(compare):
    assert compare(WIDE.assign(dummy=0.5))["methods"] == [*UP, "dummy"]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (WIDE.to_csv(index=False) + "Mittel,0.667,0.728,0.872\n", "mean of the other data sets"),
        (WIDE.to_csv(index=False, header=False), "header"),
        (WIDE.rename(columns={"low": "a_acc", "mid": "a_f1"}), "one metric of several"),
        (LONG.to_csv(index=False).replace("d1,low", "d1,Low"), "may be one name"),
    ],
)
def test_other_doubts_stop_until_the_name_is_kept(compare, table, cause):
    assert cause in (message := compare(table))
    assert compare(table, advice(message, "keep"))["methods"]


@pytest.mark.parametrize("setting", ["depth", "min_samples_split", "param_max_leaves", "size"])
@pytest.mark.parametrize("folds", [{}, {"fold": 0}])
def test_settings_are_not_averaged(compare, setting, folds):
    table = LONG.rename(columns={"value": "accuracy"}).assign(**{setting: 8}, **folds)
    table = pd.concat([table.query("method == 'high'").assign(accuracy=0.1, **{setting: 2}), table])
    assert f"{setting!r} holds '2' and '8'" in (message := compare(table))
    assert compare(table, advice(message, "where"))["methods"] == UP
    assert compare(table, advice(message, "drop"))["methods"] == ["mid", "low", "high"]


def test_a_random_search_is_not_averaged_but_unnumbered_runs_are(compare):
    twice, drawn = pd.concat([LONG, LONG]).rename(columns={"value": "accuracy"}), range(24)
    assert "'alpha' holds" in compare(twice.assign(alpha=[n / 7 for n in drawn]))
    assert compare(twice.assign(fit_time=[n / 7 for n in drawn]))["methods"] == UP
    assert compare(twice.assign(random_state=[n // 12 for n in drawn]))["methods"] == UP


def test_a_comma_that_may_set_off_thousands_needs_an_option(compare):
    text = 'dataset,a,b\nx,"1,200",950\ny,"1,300",800\n'
    assert "--decimal" in compare(text)
    assert compare(text, "--decimal .")["methods"] == ["a", "b"]


def test_numbers_and_gaps_are_read_as_in_any_table(compare):
    assert "--decimal" in compare("dataset;a;b\nx;1,200;950\ny;1,300;800\n")
    assert compare("dataset\ta\tb\nx\t1.200\t2.500\ny\t1.300\t2.600\n")["methods"] == ["b", "a"]
    with_error = WIDE.to_csv(index=False).replace("0.614", "#DIV/0!")
    assert compare(with_error)["datasets"] == ["d2", "d3", "d4"]


def test_the_marks_under_a_studys_own_table_are_no_data_set(compare):
    table = WIDE.to_csv(index=False) + "wins/ties/losses,,4/0/0,4/0/0\n○/●,,0/0,3/0\n"
    assert list(compare(table)["mean_ranks"]) == UP
