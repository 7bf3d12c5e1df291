import re
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest

from mqsrun.errors import InputError
from mqsrun.experiment.planning import describe_plan, plan_study
from mqsrun.experiment.reporting import report_study
from mqsrun.experiment.running import run_study
from mqsrun.study.config import load_config
from mqsrun.study.results import load_tree
from tests.study.conftest import found

CART = {"name": "cart", "params": {"max_depth": "$depth"}}


def keys(lab):
    return {run.key for run in lab.plan().runs}


def plan(lab, text):
    lab.write("s.yaml", text)
    return plan_study(load_config(lab.config))


def test_at_each_value_it_is_the_study_with_that_value_written_in(lab, tmp_path):
    varied = lab.configure(CART, "id3", vary={"depth": [3, 1, None]}).run()
    assert varied.values == (3, 1, "null")
    for value, depth in zip(varied.values, [3, 1, None], strict=True):
        lab.configure({"name": "cart", "params": {"max_depth": depth}}, "id3")
        plain, part = lab.run(tmp_path / str(value)), varied.at(value)
        assert (part.variable, part.methods, part.datasets) == (None, plain.methods, plain.datasets)
        assert [(run.method, run.predictions) for run in part.runs] == [
            (run.method, run.predictions) for run in plain.runs
        ]
    assert varied.at(1).methods[0].given == ("max_depth",)


def test_a_run_that_does_not_depend_on_the_variable_is_done_once(lab):
    results = lab.configure(CART, lab.stunt(kind="Prepared"), vary={"depth": [1, 2, 3]}).run()
    assert (len(lab.logged("prepare")), len(lab.logged("fit"))) == (3, 3)
    assert Counter(run.value for run in results.runs if run.method == "stunt") == {1: 3, 2: 3, 3: 3}


def test_a_new_value_or_measure_repeats_no_run(lab):
    before = found(lab.configure({"name": "cart", "params": {"max_depth": 2}}, "id3").run())
    lab.configure(CART, "id3", vary={"depth": [2]}).run()
    assert lab.done == []
    lab.configure(CART, "id3", vary={"depth": [1, 2]}).run()
    assert [(task.cell.method, task.cell.value) for task in lab.done] == [("cart", 1)] * 3
    named = {"name": "id3", "latex": r"\textsc{Id3}"}
    metrics = ["leaves", "seconds", {"detail": "gap"}]
    results = lab.configure(CART, named, vary={"depth": [1, 2]}, metrics=metrics).run()
    assert lab.done == []
    assert results.methods[1].latex == r"\textsc{Id3}"
    assert found(results.at(2)).keys() == before.keys()


def test_a_value_is_read_as_the_type_of_its_place(lab):
    lab.write("t-010.csv", "a,y\n" + "u,0\nv,1\n" * 10)
    (run,) = plan(
        lab,
        "vary: {n: [010]}\nseeds: 1\ntime_limit: $n\nsplit: {max_rows: $n}\n"
        "datasets: [{name: t, path: t-$n.csv, credit: $n}]\n"
        "methods: [{estimator: 'stunts:Spy', latex: $n$, params: {pair: [$n, '$n', $nn x, '$m']}}]",
    ).runs
    assert (run.cell.value, run.cell.time_limit, len(run.split.rows().learning)) == (10, 10, 10)
    assert run.cell.spec.params == {"pair": (10, 10, "$nn x", "$m")}
    assert run.cell.spec.latex == "$n$"


def test_without_a_variable_a_dollar_sign_is_text(lab):
    text = "datasets: [zoo]\nmethods: [{estimator: 'stunts:Spy', params: {anything: $depth}}]"
    assert plan(lab, text).outline.methods[0].params == {"anything": "$depth"}


def test_with_time_limits_as_values_a_run_is_done_once_with_the_longest(lab):
    method = lab.stunt(kind="Prepared")
    results = lab.configure(method, vary={"limit": [1e-9, 500, 100]}, time_limit="$limit").run()
    assert [task.cell.time_limit for task in lab.done] == [500] * 6
    assert Counter(run.value for run in results.runs) == {100: 3, 500: 3}
    assert [timeout.value for timeout in results.timeouts] == [1e-9] * 3
    assert results.at(100).time_limit == 100


@pytest.mark.slow
def test_a_time_out_is_tried_again_only_for_a_longer_limit(lab):
    def run(*limits):
        lab.configure(lab.stunt("stall"), seeds=1, vary={"limit": limits}, time_limit="$limit")
        return [timeout.value for timeout in lab.run(jobs=1).timeouts], len(lab.logged("fit"))

    assert run(0.5, 1) == ([0.5, 1], 1)
    assert run(0.5, 0.7, 1) == ([0.5, 0.7, 1], 1)
    Path(f"{lab.log}.go").touch()
    assert run(1e-9, 100) == ([1e-9], 2)


def test_a_failure_has_its_value(lab):
    results = lab.configure(lab.stunt("$act"), seeds=1, vary={"act": ["rest", "raise"]}).run()
    assert [run.value for run in results.runs] == ["rest"]
    assert [failure.value for failure in results.at("raise").failures] == ["raise"]


def test_a_tree_is_chosen_by_its_value(lab):
    lab.configure(CART, vary={"depth": [1, 3]}).run()
    assert [load_tree(lab.out, "monk1", "cart", 0, 0, x).height for x in ("1", "3.0")] == [1, 3]
    for value in (None, "2", "deep"):
        with pytest.raises(InputError, match="choose a value of depth with --value, from 1, 3"):
            load_tree(lab.out, "monk1", "cart", 0, 0, value)
    assert "Variable: depth = 1, 3\nSeeds: 3\nRuns: 6" in describe_plan(lab.plan(), lab.out)


def test_measures_are_scores_or_gaps(lab):
    metrics = ["leaves", "seconds", {"detail": "rows", "name": "n", "lower_is_better": True}]
    results = lab.configure("cart", lab.stunt(kind="Prepared"), metrics=metrics, seeds=1).run()
    cart, stunt = results.runs
    assert (cart.scores["leaves"], cart.scores["seconds"]) == (cart.leaves, cart.seconds)
    assert cart.gaps == {"n": "the method's details_ have no 'rows'"}
    assert stunt.scores["n"] == len(stunt.holdout.train_rows) + len(stunt.holdout.tune_rows)
    assert stunt.gaps == {"leaves": "the method does not state its leaves"}
    assert [metric.lower_is_better for metric in results.metrics[:4]] == [True, True, True, False]


@pytest.mark.parametrize("split", [{"train": 100}, {"train": 60, "tune": 40, "stratify": True}])
def test_a_study_with_no_holdout_learns_from_all_rows(lab, split):
    theirs = "sklearn.tree:DecisionTreeClassifier"
    results = lab.configure("cart", theirs, split=split, seeds=1).run()
    assert (results.has_holdout, [m.name for m in results.metrics]) == (False, ["train_accuracy"])
    assert [(run.scores, run.predictions) for run in results.runs] == [
        ({"train_accuracy": 1}, ())
    ] * 2
    assert len(lab.done[0].split.rows().learning) == results.datasets[0].rows


def test_a_limit_that_leaves_all_rows_keeps_the_keys(lab):
    before = keys(lab.configure("cart", datasets=["zoo"]))
    assert keys(lab.configure("cart", datasets=["zoo"], split={"max_rows": 500})) == before


@pytest.mark.slow
def test_a_learning_curve_has_no_point_beyond_the_data(lab):
    curve = {"vary": {"n": [5000, 100, 20, 70]}, "split": {"max_rows": "$n"}, "seeds": 1}
    lab.configure("cart", "c45", datasets=["zoo", "lymp"], **curve)
    with pytest.warns(match="has only (70|103) learning rows, so it is left out at n = 5000"):
        study = run_study(lab.config, lab.out, debug=True)
    points = set(zip(study.runs.dataset, study.runs.n, strict=True))
    assert points == {("zoo", 20), ("zoo", 70), ("lymp", 20), ("lymp", 70), ("lymp", 100)}
    assert pd.read_csv(lab.out / "tables/accuracy-curve.csv").n.tolist() == [20, 70]
    view = report_study(lab.out, name="zoo", datasets=["zoo"])
    assert set(view.runs.n) == {20, 70}


def test_a_curve_that_is_all_beyond_the_data_is_refused(lab):
    lab.configure("cart", datasets=["zoo"], vary={"n": [100, 400]}, split={"max_rows": "$n"})
    with pytest.raises(InputError, match="vary: every value is above the 70 learning rows"):
        lab.plan()


def test_random_search_tries_so_many_combinations_of_a_vast_grid(lab):
    grid = {"after": list(range(200)), "stunt": [f"s{number}" for number in range(200)]}
    method = lab.stunt() | {"search": grid, "search_folds": 2, "search_trials": 3}
    results = lab.configure(method, seeds=2).run()
    assert len(lab.logged("fit")) == 2 * (3 * 2 + 1)
    assert results.runs[0].chosen != results.runs[1].chosen
    assert results.methods[0].search.trials == 3
    assert keys(lab).isdisjoint(keys(lab.configure(method | {"search_trials": 4}, seeds=2)))


def test_as_many_trials_as_combinations_are_the_grid_search(lab):
    method = {"name": "cart", "search": {"max_depth": [1, 2]}}
    assert keys(lab.configure(method)) == keys(lab.configure(method | {"search_trials": 2}))


DEPTH = "datasets: [zoo]\nmethods:\n- {name: cart, params: {max_depth: $d}}\n"
PLAIN = "datasets: [zoo]\nmethods:\n- cart\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (DEPTH, "line 3: .*only if `vary` lists it"),
        (DEPTH + "vary: [1, 2]", "line 4: vary: must have one variable"),
        (DEPTH + "vary: {d: [1], e: [2]}", "line 4: vary: must have one variable"),
        (DEPTH + "vary: {d: 3}", "line 4: vary.d: must be a list"),
        (DEPTH + "vary: {d: []}", "line 4: vary.d: must be a list"),
        (DEPTH + "vary:\n  d:\n  - 1\n  - 1.0", "line 7: vary.d: 1.0 is listed twice"),
        (DEPTH + "vary: {d: [[1]]}", "line 4: vary.d: each value must be a number or a word"),
        (DEPTH + "vary: {max-depth: [1]}", "line 4: vary.max-depth: a variable's name may"),
        (DEPTH + "vary: {Seed: [1]}", "line 4: vary.Seed: the name 'Seed' is taken"),
        (DEPTH + "vary: {d: [1]}\nmetrics: [{detail: d}]", "line 4: vary.d: a metric has this"),
        (DEPTH + "vary: {dd: [1]}", "line 3: .*unknown variable '.d'; did you mean '.dd'"),
        (DEPTH + "vary: {d: [1, -1]}", r"line 3: methods.params.max_depth: .*\(with d = -1\)"),
        (DEPTH + "vary: {d: [1]}\nseeds: $d", "line 5: seeds: .d can stand only in"),
        (DEPTH + "vary: {d: [1]}\ncompare_with_paper: yes", "line 4: vary: cannot go with"),
        (DEPTH + "- {name: c$d, method: c45}\nvary: {d: [1, 2]}", "line 2: methods: their names"),
        (PLAIN + "vary: {k: [2, null]}\nsplit: {folds: $k}", "line 5: split: .*give `seeds`"),
        (
            "datasets: [{name: bs, positive: $c}]\nmethods: [id3]\nvary: {c: [L, R]}",
            "line 1: .*same",
        ),
        (PLAIN + "vary: {d: [1]}", "line 4: vary.d: it is not used"),
        (PLAIN + "vary: {t: [1, 0]}\ntime_limit: $t", r"line 5: time_limit: .*\(with t = 0\)"),
        (PLAIN + "split: {max_rows: 1}", "line 4: split.max_rows: cannot be '1'"),
        (PLAIN + "split: {train: 100}\nmetrics: [f1]", "line 5: metrics: f1 needs a holdout"),
        (PLAIN + "metrics: [leafs]", "line 4: metrics: unknown metric 'leafs'; did you mean"),
        (PLAIN + "metrics: [{detail: }]", "line 4: metrics: `detail` must name one key"),
        (PLAIN + "metrics: [{detail: nodes}]", "line 4: metrics: the name 'nodes' is taken"),
        (PLAIN + "metrics: [{detail: a, function: 'b:c'}]", "either `function` or `detail`"),
        (PLAIN + "metrics: [{detail: a, params: {}}]", "`params` goes with `function`"),
        (PLAIN + "- {name: c45, search_trials: 3}", "line 4: .*`search_trials` goes with `search`"),
        (PLAIN + "- {name: c45, search: {max_depth: [1]}, search_trials: 0}", "trials: cannot be"),
        (PLAIN + "- {name: c45, search: {max_depth: [1]}, search_metric: leaves}", "unseen rows"),
        (PLAIN + '- {name: c45, latex: "\\textsc{C}"}', "line 4: methods.latex: .*single quotes"),
        (PLAIN + "- {name: c45, latex: '\\textsc{C'}", "line 4: methods.latex: .*in pairs"),
        (PLAIN + "- {name: c45, latex: $k_1$ my_tree}", "line 4: methods.latex: _ works only"),
        (DEPTH.replace("$d", "'${d}'") + "vary: {d: [1]}", "line 3: .*write .d without braces"),
        *(
            (
                DEPTH.replace("}}", f"}}, {key}: {{max_depth: [3]}}}}") + "vary: {d: [1]}",
                f"line 3: .*`{key}` would",
            )
            for key in ("search", "sweep")
        ),
        (PLAIN + "- {name: c45, latex: 5%}", r"line 4: methods.latex: write \\% for %"),
    ],
)
def test_a_mistake_is_named_with_its_line(lab, text, message):
    with pytest.raises(InputError, match=f"^{re.escape(str(lab.config))}, .*{message}"):
        plan(lab, text)
