"""Doing one task. This is the work of a worker, on this machine or another."""

import platform
import time
import traceback
import warnings
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from typing import Any

from joblib import parallel_config

from mqsrun import __version__
from mqsrun.errors import InputError, InputWarning
from mqsrun.evaluation.metrics import METRICS
from mqsrun.masking import masked
from mqsrun.phrases import shortened
from mqsrun.plain_json import as_json
from mqsrun.study.estimators.encoding import StudyData
from mqsrun.study.estimators.fitting import EstimatorOnSplit, searched_params
from mqsrun.study.estimators.inspection import details_of, importances_of, own_tree, size_of
from mqsrun.study.estimators.spec import MethodSpec
from mqsrun.study.estimators.usage import Used, recording
from mqsrun.study.planning.tasks import Task
from mqsrun.study.results import scoring
from mqsrun.study.results.packing import pack, pack_matrix
from mqsrun.study.results.store import Outcome, RunRecord
from mqsrun.study.running.machine import machine
from mqsrun.study.running.stopwatch import Stopwatch
from mqsrun.trees.model_file import tree_to_json

_LIBRARIES = ("numba", "numpy", "ortools", "pandas", "scikit-learn", "scipy")
_MAX_MESSAGE = 2_000
_MAX_TRACEBACK = 20_000
_MAX_WARNINGS = 10  # of one run


def attempt(data: StudyData, task: Task, stopwatch: Stopwatch) -> Outcome:
    """A failure comes back as a value, so that it ends nothing else."""
    try:
        return do(data, task, stopwatch)
    except (Exception, SystemExit) as error:
        spec = task.cell.spec
        trace = _printable(spec.masked(traceback.format_exc())[-_MAX_TRACEBACK:])
        return Outcome(failure=_message(error, spec), traceback=trace)


def do(data: StudyData, task: Task, stopwatch: Stopwatch) -> Outcome:
    spec = task.cell.spec
    with recording(spec.references, [spec.params, spec.grid]) as used:
        spec.factory()  # its import is no part of the run
        # The study fills the cores already, and processes of a worker's own would outlive it.
        sequential = parallel_config(backend="sequential")
        with warnings.catch_warnings(record=True) as caught, sequential, stopwatch.running():
            record, outcome = (
                _run(data, task, stopwatch) if task.is_run else _prepare(data, task, stopwatch)
            )
    said = _texts(caught, spec)
    record["warnings"] += said
    record["versions"] = _versions(used)
    return outcome._replace(
        record=pack(record),
        used=used,
        warnings=tuple(said),
        seconds=stopwatch.seconds + outcome.seconds,  # with the scoring, as it fills a batch too
    )


def _prepare(data: StudyData, task: Task, stopwatch: Stopwatch) -> tuple[Any, Outcome]:
    model = EstimatorOnSplit(task.cell.spec, data, task.split.rows(), task.random_state, {})
    start = stopwatch.times
    value = as_json(model.prepare(), whole=True)
    _, cpu_seconds = stopwatch.times - start
    return {"value": value, "cpu_seconds": cpu_seconds, "warnings": []}, Outcome()


def _run(data: StudyData, task: Task, stopwatch: Stopwatch) -> tuple[Any, Outcome]:
    spec, split, seed = task.cell.spec, task.split.rows(), task.random_state
    shared = task.prepared or {"value": None, "cpu_seconds": 0, "warnings": []}
    chosen, left_out = searched_params(spec, data, split, seed)
    searching = stopwatch.times if spec.search else 0
    model = EstimatorOnSplit(spec, data, split, seed, chosen)
    start = stopwatch.times
    model.fit(shared["value"])
    seconds, cpu_seconds = (searching + stopwatch.times - start).tolist()

    predictions, estimator = model.predict_holdout(), model.estimator
    size, details = size_of(estimator), details_of(estimator)
    if not shared["value"]:  # then `fit` did any solving itself, which is never part of `seconds`
        seconds -= details.get("solver_seconds", 0)
    record = RunRecord(
        nodes=size["nodes"],
        leaves=size["leaves"],
        height=size["height"],
        importances=importances_of(estimator, model.inputs.attributes),
        details=details if spec.is_ours else spec.masked(details),
        predictions=list(predictions.predicted),
        decisions=None if predictions.decisions is None else predictions.decisions.tolist(),
        train_accuracy=model.train_accuracy(),
        chosen=masked(as_json(chosen, whole=True)) or None,
        seconds=max(seconds, 0.0),
        cpu_seconds=cpu_seconds + shared["cpu_seconds"],
        machine=machine(),
        limited_seconds=stopwatch.seconds,
        versions={},
        left_out=masked(as_json(left_out, whole=True)),
        warnings=[*shared["warnings"]],
    )
    scoring_starts = time.perf_counter()
    with stopwatch.paused():  # a time limit is for the method alone
        metrics = [METRICS[name] for name in task.cell.metrics]
        scores = scoring.scores_of(replace(predictions, positive=task.cell.positive), metrics)
    scoring_seconds = time.perf_counter() - scoring_starts
    tree = None if model.has_class_codes else own_tree(estimator)  # a stored tree names its classes
    return record, Outcome(
        tree=pack(tree_to_json(tree.with_readings(data.readings))) if tree else None,
        probabilities=None
        if predictions.probabilities is None
        else pack_matrix(predictions.probabilities),
        scores=(task.cell.positive or "", scoring.OURS, scores),
        seconds=scoring_seconds,
    )


def _texts(caught: list[warnings.WarningMessage], spec: MethodSpec) -> list[str]:
    said = (spec.masked(_warning_text(found)) for found in caught)
    texts = (_printable(shortened(text, _MAX_MESSAGE)) for text in said)
    return list(dict.fromkeys(texts))[:_MAX_WARNINGS]


def _warning_text(found: warnings.WarningMessage) -> str:
    is_ours = found.category is InputWarning
    return str(found.message) if is_ours else f"{found.category.__name__}: {found.message}"


def _message(error: BaseException, spec: MethodSpec) -> str:
    """The exception, and where it left the user's own code."""
    text = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    sources = spec.code.sources if spec.code else {}
    own_files = {source.path for source in sources.values()}
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename in own_files]
    line = f" ({frames[-1].filename}, line {frames[-1].lineno})" if frames else ""
    return _printable(shortened(spec.masked(text), _MAX_MESSAGE) + line)


def _printable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _versions(used: Used) -> dict[str, str]:
    """Of mqsrun, its libraries, and those that the user's estimator brings."""
    libraries = (item.removeprefix("library ") for item in used if item.startswith("library "))
    theirs = {name: used[f"library {name}"].split()[0] for name in libraries if name != "sklearn"}
    return _our_versions() | theirs


@cache
def _our_versions() -> dict[str, str]:
    libraries = {name: version(name) for name in _LIBRARIES}
    return {"mqsrun": __version__, "python": platform.python_version(), **libraries}
