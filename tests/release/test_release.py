"""The files of every release open, and a program written against the latest keeps working.

Each folder with a version's name was written by that release, through `record.py`. Never edit it.
"""

import json
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import mqsrun
from tests.release import observe

# Each has its upgrade step.
CHANGED_DEFAULTS = ["/MQSClassifier/query_set/default", "/MQSClassifier/search_budget/default"]
# None lets `panel` recognise calls, and keep their bases.
CHANGED_DEFAULTS += ["/ReadOptions/genotypes/default", "/ReadOptions/bases/default"]
CHANGED_DEFAULTS += ["/minimum_panel/genotypes/default"]
RELEASES = ["0.1.0", "0.2.0", "0.3.0"]

latest = pytest.mark.parametrize("pinned", RELEASES[-1:], indirect=True)
each_method = pytest.mark.parametrize("method", observe.METHODS)


def lost(then, now, path=""):
    """Whatever the release had that is missing or different now."""
    if not isinstance(then, dict):
        return [] if then == now else [f"{path}: was {then!r}, is {now!r}"]
    missing = [f"{path}/{key}: missing" for key in then if key not in now]
    kept = [key for key in then if key in now]
    return missing + [loss for key in kept for loss in lost(then[key], now[key], f"{path}/{key}")]


@pytest.fixture(params=RELEASES)
def pinned(request, tmp_path, monkeypatch):
    """A release's folder. The test runs among the inputs, with that release's store in `study`."""
    folder = Path(__file__).parent / request.param
    shutil.copytree(observe.INPUTS, tmp_path, dirs_exist_ok=True)
    (tmp_path / "study").mkdir()
    shutil.copy(folder / "runs.sqlite", tmp_path / "study")
    monkeypatch.chdir(tmp_path)
    return folder


@pytest.fixture
def seen(pinned):
    return json.loads((pinned / "seen.json").read_text())


def test_a_loss_is_noticed_and_an_addition_is_not():
    then = {"a": {"b": 1, "c": {}}}
    assert lost(then, {"a": {"b": 1, "c": {"d": 2}}, "e": 3}) == []
    assert lost(then, {"a": {"b": 2}}) == ["/a/c: missing", "/a/b: was 1, is 2"]


@latest
def test_exported_names_keep_their_arguments(seen):
    now = {name: observe.arguments(name) for name in mqsrun.__all__}
    changed = [loss.partition(":")[0] for loss in lost(seen["arguments"], now)]
    assert sorted(changed) == sorted(CHANGED_DEFAULTS)
    for name, then in seen["arguments"].items():
        added = now[name].keys() - then.keys()
        assert [new for new in added if now[name][new].get("default") == "required"] == [], name


@latest
def test_results_keep_their_attributes(seen):
    assert observe.attributes() == seen["attributes"]


@latest
def test_commands_keep_their_flags(seen):
    assert lost(seen["flags"], {command: observe.flags(command) for command in seen["flags"]}) == []


@pytest.mark.parametrize(("config", "runs"), [("every-key", 36), ("every-key-0.2", 112)])
def test_every_config_key_is_accepted(config, runs):
    said = observe.run("experiment", observe.INPUTS / f"{config}.yaml", "--dry-run")
    assert f"Runs: {runs}," in said


@latest
def test_queries_keeps_its_keys(seen):
    keys = observe.json_keys("queries", "monk1", "--solver", "bitset", "--all")
    assert lost(seen["queries keys"], keys) == []


@latest
def test_compare_keeps_its_keys_and_files(seen):
    keys = observe.json_keys("compare", "scores.csv", "--out", "compared")
    assert lost(seen["compare keys"], keys) == []
    assert lost(seen["compare files"], observe.files("compared")) == []


@each_method
@latest
def test_fit_keeps_its_keys(seen, method):
    assert lost(seen["fit keys"][method], observe.fit(method, "model.json")) == []


def read_rule(rule):
    """Its outcome, and what it asks of a row whose values are all known."""
    premise, outcome = rule.split(" then ")
    conditions, colours = set(), {"blue", "green", "grün", "red"}
    for text in re.sub(r" or missing| or unseen|[()]|^if ", "", premise).split(" and "):
        if found := re.fullmatch(r"colour (=|!=|in|not in|is|is not) {?(.*?)}?", text):
            named = set(found[2].split(", "))
            colours = colours & named if found[1] in ("=", "in", "is") else colours - named
        else:
            conditions.add(text)
    return (outcome, colours), conditions


def lost_rules(recorded, printed):
    """Today's rules also cover missing and unseen values, and drop more implied conditions."""
    remaining = map(read_rule, printed)
    return [
        (outcome, conditions)
        for outcome, conditions in map(read_rule, recorded)
        if not any(same == outcome and fewer <= conditions for same, fewer in remaining)
    ]


@each_method
def test_a_model_file_opens_with_the_same_tree_and_predictions(pinned, seen, method):
    assert lost_rules(seen["model rules"][method], observe.rules(pinned / f"{method}.json")) == []
    assert observe.predictions(pinned / f"{method}.json") == seen["predictions"][method]


@each_method
def test_the_store_shows_the_same_trees(seen, method):
    assert lost_rules(seen["stored rules"][method], observe.stored_rules("study", method)) == []


def test_the_store_reports_the_same_runs_in_the_same_files(seen):
    observe.run("report", "study")
    assert lost(seen["runs"], observe.runs("study")) == []
    assert lost(seen["study files"], observe.files("study")) == []


def test_the_next_experiment_says_that_it_repeats_the_runs_and_equals_a_fresh_one(pinned):
    config = Path("study.yaml").read_text()
    Path("study.yaml").write_text(re.sub(r"  - (mqs.*|evo-tree|acdt)\n", "", config))
    with pytest.warns(mqsrun.InputWarning, match=r"36 runs that mqsrun 0\.[123]\.0 stored"):
        mqsrun.run_study("study.yaml", "study", debug=True)
    mqsrun.run_study("study.yaml", "fresh", debug=True)
    assert observe.tables("study")["quality.csv"] == observe.tables("fresh")["quality.csv"]


@pytest.mark.slow
@latest
def test_the_papers_study_keeps_its_files_and_columns(seen, fetched):
    observe.run("experiment", *observe.SMALL_PAPER, "--out", "paper", "--strict")
    assert lost(seen["paper files"], observe.files("paper")) == []


def test_a_learner_written_after_the_architecture_page_still_works():
    from mqsrun.learners.base import TreeClassifier
    from mqsrun.learners.mqs.candidates import answers, candidate_queries
    from mqsrun.learners.parameters import Count
    from mqsrun.trees.tree import Node, Tree

    @dataclass(kw_only=True, repr=False, eq=False)
    class RandomTreeClassifier(TreeClassifier):
        min_rows: Count = 2

        def _grow(self, train, tune, rng):
            queries = candidate_queries(train, "auto")
            says_yes = answers(queries, train.X)

            def expand(rows):
                counts, table = train.class_counts(rows), says_yes[rows]
                splitting = np.flatnonzero(table.any(axis=0) & ~table.all(axis=0))
                if len(rows) < self.min_rows or counts.max() == len(rows) or not len(splitting):
                    return Node(counts), []
                chosen = rng.choice(splitting)
                yes = table[:, chosen]
                return Node(counts, queries[chosen]), [rows[yes], rows[~yes]]

            return Tree.build(train.schema, train.classes, np.arange(len(train)), expand)

    zoo = mqsrun.load_dataset("zoo")
    assert RandomTreeClassifier(random_state=0).fit(zoo.X, zoo.y).score(zoo.X, zoo.y) == 1.0


def test_a_metric_a_splitter_and_a_reader_written_after_the_architecture_page_still_work(tmp_path):
    from mqsrun.datasets.formats.file import open_file
    from mqsrun.datasets.formats.layout import find_table
    from mqsrun.evaluation.metrics import Metric, Predictions
    from mqsrun.evaluation.splitters import Split

    def errors(predictions):
        truth, predicted = predictions.codes
        return np.sum(truth != predicted)

    metric = Metric("errors", digits=1, lower_is_better=True, function=errors)
    assert (
        metric.score(Predictions(truth=["a", "b"], predicted=["a", "a"], classes=["a", "b"])) == 1
    )

    split = Split(np.arange(3), np.arange(0), np.arange(3, 5))
    assert (len(split.train), len(split.holdout)) == (3, 2)

    (tmp_path / "t.jsonl").write_text('["size", "class"]\n[1, "a"]\n[2, "b"]\n')
    file = open_file(tmp_path / "t.jsonl", None)
    lines = enumerate(file.lines(), start=1)
    cells = ((number, [str(cell) for cell in json.loads(line)]) for number, line in lines)
    assert list(find_table(file.source, cells, mqsrun.ReadOptions()).header) == ["size", "class"]


@pytest.mark.parametrize("pinned", RELEASES[2:], indirect=True)
def test_risk_trees_keys_profiles_and_reports_give_what_they_gave(pinned):
    stored = json.loads((pinned / "stored.json").read_text())
    assert observe.probabilities(pinned / "risk.json", "things.csv") == stored["risk.json"]
    for ending in ("csv", "vcf"):
        samples, profiles = f"varieties.{ending}", pinned / f"profiles-of-{ending}.csv"
        key = pinned / f"key-of-{ending}.json"
        # Allele numbers give wrong names if a VCF swaps REF and ALT, so the user must vouch for it.
        options = ["--no-bases"] if "0/0" in profiles.read_text() else []
        assert observe.best_profiles(profiles, samples, *options) == stored[profiles.name]
        named = [row["prediction"] for row in observe.probabilities(key, samples, *options)]
        assert named == stored[key.name]
    observe.run("report", "study")
    assert lost(stored["tables"], observe.tables("study")) == []
