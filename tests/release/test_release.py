"""A program written against release 0.1.0 keeps working. Additions pass; losses and changes fail.

The folder `0.1.0/` was written by that release, through `record.py`. Never edit it.
"""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import mqsrun
from tests.release import observe

PINNED = Path(__file__).parent / "0.1.0"
SEEN = json.loads((PINNED / "seen.json").read_text())

each_method = pytest.mark.parametrize("method", observe.METHODS)


def lost(then, now, path=""):
    """Whatever the release had that is missing or different now."""
    if not isinstance(then, dict):
        return [] if then == now else [f"{path}: was {then!r}, is {now!r}"]
    missing = [f"{path}/{key}: missing" for key in then if key not in now]
    kept = [key for key in then if key in now]
    return missing + [loss for key in kept for loss in lost(then[key], now[key], f"{path}/{key}")]


@pytest.fixture(autouse=True)
def _among_the_inputs(tmp_path, monkeypatch):
    shutil.copytree(observe.INPUTS, tmp_path, dirs_exist_ok=True)
    (tmp_path / "study").mkdir()
    shutil.copy(PINNED / "runs.sqlite", tmp_path / "study")
    monkeypatch.chdir(tmp_path)


def test_a_loss_is_noticed_and_an_addition_is_not():
    then = {"a": {"b": 1, "c": {}}}
    assert lost(then, {"a": {"b": 1, "c": {"d": 2}}, "e": 3}) == []
    assert lost(then, {"a": {"b": 2}}) == ["/a/c: missing", "/a/b: was 1, is 2"]


@pytest.mark.parametrize("name", SEEN["arguments"])
def test_exported_names_keep_their_arguments(name):
    then, now = SEEN["arguments"][name], observe.arguments(name)
    assert name in mqsrun.__all__
    assert lost(then, now) == []
    assert all(now[new].get("default") != "required" for new in now.keys() - then.keys())


def test_results_keep_their_attributes():
    assert observe.attributes() == SEEN["attributes"]


@pytest.mark.parametrize("command", SEEN["flags"])
def test_commands_keep_their_flags(command):
    assert lost(SEEN["flags"][command], observe.flags(command)) == []


def test_every_config_key_is_accepted():
    assert "36" in observe.run("experiment", "every-key.yaml", "--dry-run")  # the number of runs


def test_queries_keeps_its_keys():
    keys = observe.json_keys("queries", "monk1", "--solver", "bitset", "--all")
    assert lost(SEEN["queries keys"], keys) == []


def test_compare_keeps_its_keys_and_files():
    keys = observe.json_keys("compare", "scores.csv", "--out", "compared")
    assert lost(SEEN["compare keys"], keys) == []
    assert lost(SEEN["compare files"], observe.files("compared")) == []


@each_method
def test_fit_keeps_its_keys(method):
    assert lost(SEEN["fit keys"][method], observe.fit(method, "model.json")) == []


@each_method
def test_a_model_file_opens_with_the_same_tree_and_predictions(method):
    assert observe.rules(PINNED / f"{method}.json") == SEEN["model rules"][method]
    assert observe.predictions(PINNED / f"{method}.json") == SEEN["predictions"][method]


@each_method
def test_the_store_shows_the_same_trees(method):
    assert observe.stored_rules("study", method) == SEEN["stored rules"][method]


def test_the_store_reports_the_same_runs_in_the_same_files():
    observe.run("report", "study")
    assert lost(SEEN["runs"], observe.runs("study")) == []
    assert lost(SEEN["study files"], observe.files("study")) == []


def test_stored_runs_are_not_repeated():
    """A repeated run would have other `seconds`. Two learners have changed, so theirs may be."""
    revised = ("mqs-plus", "acdt")
    kept = {name: row for name, row in SEEN["runs"].items() if row["method"] not in revised}
    methods = list(dict.fromkeys(row["method"] for row in kept.values()))
    study = mqsrun.run_study("study.yaml", "study", methods=methods, jobs=1)
    assert lost(kept, observe.runs(study.folder)) == []
    assert (len(study.runs), study.failures) == (len(kept), ())
    assert "zoo" in study.summary


def test_the_papers_study_keeps_its_files_and_columns(fetched):
    observe.run("experiment", *observe.SMALL_PAPER, "--out", "paper", "--strict")
    assert lost(SEEN["paper files"], observe.files("paper")) == []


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
