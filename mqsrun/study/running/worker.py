"""Doing one job. This is the work of a worker, on this machine or another."""

import platform
import sys
import traceback
import warnings
from contextlib import suppress
from dataclasses import replace
from functools import cache
from importlib.metadata import PackageNotFoundError, version

from joblib import parallel_config

from mqsrun import __version__
from mqsrun.errors import InputError, InputWarning
from mqsrun.evaluation.metrics import TRAIN_ACCURACY, Predictions
from mqsrun.evaluation.search import Params, best_candidate, grid, inner_splits
from mqsrun.evaluation.splitters import Split
from mqsrun.phrases import shortened
from mqsrun.plain_json import as_json
from mqsrun.study.estimators.encoding import StudyData
from mqsrun.study.estimators.fitting import Trial
from mqsrun.study.estimators.inspection import inspect_estimator, own_tree
from mqsrun.study.estimators.modules import Reference
from mqsrun.study.estimators.spec import EstimatorSpec, SearchSpec
from mqsrun.study.results.store import Outcome, pack, pack_matrix
from mqsrun.study.running.jobs import Job, JobResult
from mqsrun.study.running.stopwatch import Stopwatch
from mqsrun.trees.model_file import tree_to_json

_LIBRARIES = ("numba", "numpy", "ortools", "pandas", "scikit-learn", "scipy")
_MAX_MESSAGE = 2_000
_MAX_TRACEBACK = 20_000


def attempt(data: StudyData, spec: EstimatorSpec, job: Job, stopwatch: Stopwatch) -> JobResult:
    """A failure comes back as a value, so that it ends nothing else."""
    try:
        return do(data, spec, job, stopwatch)
    except (Exception, SystemExit) as error:
        trace = _printable(traceback.format_exc()[-_MAX_TRACEBACK:])
        return JobResult(Outcome(failure=_message(error, spec), traceback=trace), [], 0.0)


def do(data: StudyData, spec: EstimatorSpec, job: Job, stopwatch: Stopwatch) -> JobResult:
    # The study fills the cores already, and processes of a worker's own would outlive it.
    with warnings.catch_warnings(record=True) as caught, parallel_config(backend="sequential"):
        spec.factory()  # its import is no part of the run
        for reference in spec.references:
            reference.check_compiled_files()
        if spec.revision_here() != spec.revision:
            raise InputError(f"the worker has another version of {spec.learner} than the study")
        with stopwatch.running():
            if job.random_state is None:
                prepared = Trial(spec, data, job.split, 0, {}).prepare()
                outcome = Outcome(pack(as_json(prepared, whole=True)))
            else:
                outcome = _run(data, spec, job, job.random_state, stopwatch)
    said = (shortened(_warning_text(found), _MAX_MESSAGE) for found in caught)
    return JobResult(outcome, list(dict.fromkeys(said)), stopwatch.seconds)


def _run(
    data: StudyData, spec: EstimatorSpec, job: Job, seed: int, stopwatch: Stopwatch
) -> Outcome:
    chosen = _search(data, spec, spec.search, job.split, seed) if spec.search else {}
    seconds = stopwatch.seconds if spec.search else 0.0
    trial = Trial(spec, data, job.split, seed, chosen)
    start = stopwatch.seconds
    trial.fit(job.prepared)
    seconds += stopwatch.seconds - start

    predictions = trial.predict_holdout()
    record = inspect_estimator(trial.estimator, trial.inputs.attributes)
    if not job.prepared:  # then any solving was done in `fit`, and is reported apart all the same
        seconds -= record["details"].get("solver_seconds", 0)
    record |= {
        "predictions": predictions.predicted,
        "decisions": None if predictions.decisions is None else predictions.decisions.tolist(),
        TRAIN_ACCURACY.name: trial.train_accuracy(),
        "chosen": as_json(chosen, whole=True) or None,
        "seconds": max(seconds, 0.0),
        "limited_seconds": stopwatch.seconds,  # all that a time limit covers
        "versions": _versions(spec),
        "libraries": spec.libraries,
    }
    tree = None if trial.has_class_codes else own_tree(trial.estimator)  # it must speak in names
    return Outcome(
        pack(record),
        pack(tree_to_json(tree)) if tree else None,
        None if predictions.probabilities is None else pack_matrix(predictions.probabilities),
    )


def _search(
    data: StudyData, spec: EstimatorSpec, search: SearchSpec, outer: Split, seed: int
) -> Params:
    metric = search.metric.build()

    def predict(params: Params, split: Split) -> Predictions:
        trial = Trial(spec, data, split, seed, params)
        trial.fit()
        return replace(trial.predict_holdout(metric.needs_probabilities), positive=search.positive)

    splits = inner_splits(outer, data.y, data.groups, search.folds, seed)
    return best_candidate(grid(search.grid), splits, predict, metric)


def _warning_text(found: warnings.WarningMessage) -> str:
    is_ours = found.category is InputWarning
    return str(found.message) if is_ours else f"{found.category.__name__}: {found.message}"


def _message(error: BaseException, spec: EstimatorSpec) -> str:
    """The exception, and where it left the user's own code."""
    text = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    sources = spec.learner.sources if isinstance(spec.learner, Reference) else {}
    own_files = {source.path for source in sources.values()}
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename in own_files]
    line = f" ({frames[-1].filename}, line {frames[-1].lineno})" if frames else ""
    return _printable(shortened(text, _MAX_MESSAGE) + line)


def _printable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _versions(spec: EstimatorSpec) -> dict[str, str]:
    """Of mqsrun, its libraries, and those that the user's estimator brings."""
    theirs = spec.learner.packages() if isinstance(spec.learner, Reference) else set()
    versions = {"mqsrun": __version__, "python": platform.python_version()}
    for name in (*_LIBRARIES, *sorted(theirs - {"mqsrun", "sklearn"})):
        if found := _version_of(name):
            versions[name] = found
    return versions


@cache
def _version_of(library: str) -> str | None:
    with suppress(PackageNotFoundError):
        return version(library)
    return getattr(sys.modules.get(library), "__version__", None)  # it has another name on PyPI
