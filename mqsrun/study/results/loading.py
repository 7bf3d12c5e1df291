"""Reading a folder's store into records. It writes nothing."""

import math
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mqsrun import progress
from mqsrun.errors import InputError, spelled
from mqsrun.evaluation.metrics import SECONDS, TRAIN_ACCURACY, Metric
from mqsrun.study.results.records import Level, Outline, Results, Run, Value
from mqsrun.study.results.scoring import lacking_scores
from mqsrun.study.results.store import PlannedRun, Store, reading

if TYPE_CHECKING:
    from mqsrun.trees.tree import Tree

_NOT_RECORDED = "the run has no value for it yet; run the experiment again"


def load_results(folder: str | Path) -> Results:
    with reading(Path(folder)) as store:
        return read_results(store, store.outline(), store.planned_runs())


def read_results(store: Store, outline: Outline, planned_runs: Sequence[PlannedRun]) -> Results:
    runs = []
    versions: dict[str, set[str]] = defaultdict(set)
    limits = {level.value: level.time_limit or math.inf for level in outline.levels}
    scores, failures, limits_hit = map(store.column, ["scores", "failure", "limit_hit"])
    scores |= lacking_scores(store, outline, planned_runs)  # as in a store of an older format
    positives = outline.positives
    for number, planned in enumerate(planned_runs):
        progress.update(f"Reading run {number:,} of {len(planned_runs):,}")
        dataset, method, repetition, key, split, fold, value = planned
        run = partial(Run, dataset, method, repetition, store.holdout(split), fold, value)
        if record := store.get("record", key):
            for library, version in record.pop("versions").items():
                versions[library].add(version)
            limited_seconds, fit = record.pop("limited_seconds"), record.pop("train_accuracy")
            said, positive = store.predictions(planned, record, None), positives[dataset] or ""
            record |= {"predictions": said.predicted, "decisions": said.decisions}
            done = run(**record, probabilities=said.probabilities)
            _, kept = scores.get(key, {}).get(positive, (None, {}))
            _add_scores(done, outline, kept, fit)
            # The store may have it from a study with a longer limit, or with none.
            is_late = max(done.total_seconds, limited_seconds) > limits[value]
            runs.append(run("timed out") if is_late else done)
        elif key in failures:
            runs.append(run("failed", failures[key], store.get("traceback", key) or ""))
        else:
            runs.append(run("timed out" if limits_hit.get(key, 0) >= limits[value] else "waiting"))
    # Runs of one study may come from before and after an upgrade, or from unlike machines.
    listed = {library: ", ".join(sorted(found)) for library, found in versions.items()}
    return Results(**vars(outline), versions=listed, planned=tuple(runs))


def _add_scores(run: Run, outline: Outline, kept: dict[str, Any], fit: float | None) -> None:
    values = {}
    for one in outline.metrics:
        stored = kept.get(outline.score_name(one), _NOT_RECORDED)
        values[one.name] = _measured(run, one) if one.is_measure else stored
    if fit is not None:
        values[TRAIN_ACCURACY.name] = fit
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
        outline = store.outline()
        level = _level(outline, value, folder)
        folds = {info.name: info.folds for info in level.datasets}
        dataset = spelled("data set", dataset, folds, folder)
        method = spelled("method", method, [info.name for info in level.methods], folder)
        for noun, number, count in (
            ("seed", seed, len(outline.seeds)),
            ("fold", fold, folds[dataset]),
        ):
            if number not in range(count):
                raise InputError(f"{folder}: no {noun} {number}; the {noun}s are 0 to {count - 1}")
        place = dataset, method, seed, fold, level.value
        key = next((run.key for run in store.planned_runs() if run.place == place), "unplanned")
        if tree := store.get("tree", key):
            return tree_from_json(tree)
        if store.get("record", key):
            cause = "has no tree that mqsrun can show"
        elif failure := store.get("failure", key):
            cause = f"failed: {failure}"
        else:
            cause = "ran out of time" if store.get("limit_hit", key) else "has not been run yet"
    raise InputError(f"{folder}: {method} on {dataset} with seed {seed} {cause}")


def _level(outline: Outline, given: Value | None, folder: str | Path) -> Level:
    for level in outline.levels:
        with suppress(ValueError):
            if str(given) == str(level.value) or float(str(given)) == level.value:
                return level
    if not outline.variable:
        raise InputError(f"{folder}: the study has no variable, so it has no value {given}")
    values = ", ".join(map(str, outline.values))
    raise InputError(f"{folder}: choose a value of {outline.variable} with --value, from {values}")
