"""Reading a folder's store into records. It computes no score, and writes nothing."""

import math
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import fields, replace
from difflib import get_close_matches
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from mqsrun import progress
from mqsrun.errors import InputError, spelled
from mqsrun.evaluation.metrics import SECONDS, TRAIN_ACCURACY, Metric
from mqsrun.study.results.records import (
    Holdout,
    Level,
    Outline,
    Results,
    Run,
    Value,
)
from mqsrun.study.results.scoring import Scores
from mqsrun.study.results.store import PlannedRun, RunRecord, ScoreRow, Store, reading

if TYPE_CHECKING:
    from mqsrun.trees.tree import Tree

_FIELDS = {field.name for field in fields(Run)} - {"scores"}
_NOT_RECORDED = "the run has no value for it yet; run the experiment again"


def load_results(folder: str | Path) -> Results:
    with reading(Path(folder)) as store:
        return read_results(store, outline_of(store, folder), store.planned_runs(), store.scores())


def read_results(
    store: Store,
    outline: Outline,
    planned_runs: list[PlannedRun],
    score_rows: Iterable[ScoreRow],
) -> Results:
    scores: dict[tuple[str, str], Scores] = defaultdict(dict)
    for row in score_rows:
        scores[row.key, row.positive] |= row.values
    runs = []
    versions: dict[str, set[str]] = defaultdict(set)
    levels = outline.variable.levels if outline.variable else ()
    limits: dict[Value | None, float | None] = {level.value: level.time_limit for level in levels}
    causes, limits_hit = store.failures(), store.timeouts()
    holdout_of = cache(lambda split: _holdout(store, split))
    positives = {info.name: info.positive for info in outline.datasets}
    for number, planned in enumerate(planned_runs):
        progress.update(f"Reading run {number:,} of {len(planned_runs):,}")
        dataset, method, repetition, key, split, fold, value = planned
        limit, positive = limits.get(value, outline.time_limit) or np.inf, positives[dataset]
        run = partial(Run, dataset, method, repetition, holdout_of(split), fold, value)
        if record := store.run(key):
            for library, version in record["versions"].items():
                versions[library].add(version)
            done = run(**_found(record, store.probabilities(key), holdout_of(split)))
            _add_scores(done, outline.metrics, record, scores[key, positive or ""])
            # The store may have it from a study with a longer limit, or with none.
            is_late = max(done.total_seconds, record["limited_seconds"]) > limit
            runs.append(run("timed out") if is_late else done)
        elif key in causes:
            runs.append(run("failed", *causes[key]))
        else:
            runs.append(run("timed out" if limits_hit.get(key, 0) >= limit else "waiting"))
    outline = replace(outline, notices=(*outline.notices, *_mixed_code(store, planned_runs)))
    # Runs of one study may come from before and after an upgrade, or from unlike machines.
    listed = {library: ", ".join(sorted(found)) for library, found in versions.items()}
    return Results(**vars(outline), versions=listed, artefact=store.artefact(), planned=tuple(runs))


def _mixed_code(store: Store, runs: list[PlannedRun]) -> Iterator[str]:
    """As after an edit during a study, or an edit and then a call that ran only a part."""
    used, states = store.used(), defaultdict(set)
    for run in runs:
        for item, state in used.get(run.key, {}).items():
            states[run.method, item].add(state)
    for method, item in (key for key, found in states.items() if len(found) > 1):
        yield f"Runs of {method} used different versions of the {item}. Run the study again."


def load_tree(
    folder: str | Path,
    dataset: str,
    method: str,
    seed: int,
    fold: int = 0,
    value: Value | None = None,
) -> "Tree":
    """The tree of one run. Names match in any letter case. `value` is the study's variable's."""
    from mqsrun.trees.model_file import tree_from_json  # a report needs no trees

    with reading(Path(folder)) as store:
        outline = outline_of(store, folder)
        level = _level(value, outline, folder)
        folds = {info.name: info.folds for info in (level or outline).datasets}
        dataset = spelled("data set", dataset, folds, folder)
        method = spelled("method", method, [info.name for info in outline.methods], folder)
        if seed not in outline.seeds:
            raise InputError(f"{folder}: no seed {seed}; the seeds are 0 to {outline.seeds[-1]}")
        if fold not in range(folds[dataset]):
            raise InputError(f"{folder}: no fold {fold}; the folds are 0 to {folds[dataset] - 1}")
        place = dataset, method, seed, fold, level.value if level else None
        key = next((run.key for run in store.planned_runs() if run.place == place), "unplanned")
        if tree := store.tree(key):
            return tree_from_json(tree)
        if store.run(key):
            cause = "has no tree that mqsrun can show"
        elif failure := store.failures().get(key):
            cause = f"failed: {failure[0]}"
        else:
            cause = "ran out of time" if key in store.timeouts() else "has not been run yet"
    raise InputError(f"{folder}: {method} on {dataset} with seed {seed} {cause}")


def _level(given: Value | None, outline: Outline, folder: str | Path) -> Level | None:
    if not (variable := outline.variable):
        if given is not None:
            raise InputError(f"{folder}: the study has no variable, so it has no value {given}")
        return None
    for level in variable.levels:
        with suppress(ValueError):
            if given is not None and (
                str(given) == str(level.value) or float(given) == level.value
            ):
                return level
    values = ", ".join(map(str, variable.values))
    raise InputError(f"{folder}: choose a value of {variable.name} with --value, from {values}")


def _holdout(store: Store, split: str) -> Holdout:
    record, rows = store.record("splits", split), store.split_rows(split)
    return Holdout(
        _labels(record["truth"]),
        tuple(record["first_of_its_kind"]),
        frozenset(record["learned_classes"]),
        rows=np.array(rows["holdout"], dtype=np.int32),
        train_rows=np.array(rows["train"], dtype=np.int32),
        tune_rows=np.array(rows["tune"], dtype=np.int32),
        commonest_class=record["commonest_class"],
    )


def _found(record: RunRecord, flat: np.ndarray | None, holdout: Holdout) -> dict[str, Any]:
    """The fields of a run that is done."""
    return {name: value for name, value in record.items() if name in _FIELDS} | {
        "predictions": _labels(record["predictions"]),
        "probabilities": None if flat is None else flat.reshape(len(holdout.truth), -1),
        "decisions": None if record["decisions"] is None else np.array(record["decisions"]),
    }


def _add_scores(run: Run, metrics: tuple[Metric, ...], record: RunRecord, kept: Scores) -> None:
    values = {
        metric.name: _measured(run, metric)
        if metric.is_measure
        else kept.get(metric.name, _NOT_RECORDED)
        for metric in metrics
    }
    if record["train_accuracy"] is not None:
        values[TRAIN_ACCURACY.name] = record["train_accuracy"]
    for name, value in values.items():
        if isinstance(value, str):
            run.gaps[name] = value
        else:
            run.scores[name] = value


def _measured(run: Run, measure: Metric) -> float | str:
    """The value, or why there is none."""
    if measure.detail is None:
        value = run.total_seconds if measure == SECONDS else getattr(run, measure.name)
        return f"the method does not state its {measure.name}" if value is None else value
    if (value := run.details.get(measure.detail)) is None:
        near = get_close_matches(measure.detail, run.details.keys() - {measure.detail}, n=1)
        hint = f", but they have {near[0]!r}" if near else ""
        return f"the method's details_ have no {measure.detail!r}{hint}"
    if not (isinstance(value, int | float) and math.isfinite(value)):
        return f"{measure.detail!r} in the method's details_ is not a finite number"
    return float(value)


def outline_of(store: Store, folder: str | Path) -> Outline:
    if (stored := store.outline()) is None:
        raise InputError(f"{folder}: no study was run here")
    return Outline.from_json(stored)


def _labels(labels: list[str]) -> tuple[str, ...]:
    return tuple(map(sys.intern, labels))  # one string for a class, not one for each row
