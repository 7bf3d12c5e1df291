"""From a config's methods and metrics to specs, checked as far as can be done without rows."""

import inspect
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from mqsrun.errors import InputError
from mqsrun.evaluation.metrics import TRAIN_ACCURACY
from mqsrun.evaluation.search import grid
from mqsrun.learners import wrappers
from mqsrun.learners.base import TreeClassifier
from mqsrun.learners.registry import METHODS, learner_class
from mqsrun.study.config import Config, MethodEntry, MetricEntry
from mqsrun.study.estimators.class_params import has_own_weights
from mqsrun.study.estimators.encoding import suited_encoding
from mqsrun.study.estimators.modules import Reference, as_config_error
from mqsrun.study.estimators.params import (
    ParamReader,
    declared_param,
    estimator_param,
    python_param,
    read_grid,
    read_params,
)
from mqsrun.study.estimators.spec import EstimatorSpec, MetricSpec, SearchSpec
from mqsrun.study.results import MethodInfo, SearchInfo, SweepInfo

# Release 0.2.0 left a learner out of the key if only the user's code named it. Each is still left
# out while it has that release's revision: this one, or else 1.
_UNKEYED_REVISIONS = {"mqs-plus": 2}


@dataclass(frozen=True)
class PlannedMethod:
    """An entry of the config, or one value of its sweep."""

    entry: MethodEntry
    name: str
    spec: EstimatorSpec
    sweep: SweepInfo | None = None
    params_by_dataset: dict[str, dict[str, Any]] = field(default_factory=dict)

    def spec_for(self, dataset: str) -> EstimatorSpec:
        return replace(self.spec, params=self.spec.params | self.params_by_dataset.get(dataset, {}))

    def info(self) -> MethodInfo:
        spec, search = self.spec, self.spec.search
        return MethodInfo(
            self.name,
            str(spec.learner),
            spec.params,
            given_queries=self.entry.queries is not None,
            encoding=spec.encoding,
            search=SearchInfo(search.grid, search.folds, search.metric.name) if search else None,
            sweep=self.sweep,
        )


def plan_methods(config: Config) -> list[PlannedMethod]:
    methods: dict[str, PlannedMethod] = {}
    for entry in config.methods:
        for method in plan_method(entry, config):
            if methods.setdefault(method.name.casefold(), method) is not method:
                raise entry.error(f"{method.name!r} is listed twice", "sweep")
    return list(methods.values())


def plan_method(entry: MethodEntry, config: Config) -> list[PlannedMethod]:
    folder = config.path.parent
    spec, read = _ours(entry) if entry.method else _theirs(entry, folder)
    spec = replace(spec, params=spec.params | read_params(entry, "params", read))
    if entry.search:
        if entry.search_metric.name == TRAIN_ACCURACY.name:
            raise entry.error("a search needs a metric of unseen rows", "search_metric")
        metric = plan_metric(entry.search_metric, folder)
        search = SearchSpec(read_grid(entry, "search", read), entry.search_folds, metric)
        spec = replace(spec, search=search)

    methods = []
    for setting in grid(read_grid(entry, "sweep", read)):  # without a sweep, one empty setting
        variant = replace(spec, params=spec.params | setting)
        if entry.estimator:
            variant = _with_encoding(variant, entry, config)
        label = " ".join(f"{key}={value}" for key, value in setting.items())
        name = f"{entry.name}[{label}]" if setting else entry.name
        sweep = SweepInfo(entry.name, setting) if setting else None
        methods.append(PlannedMethod(entry, name, variant, sweep))
    return methods


def plan_metric(entry: MetricEntry, folder: Path) -> MetricSpec:
    if not entry.function:
        return MetricSpec(entry.name)
    with as_config_error(entry, "function", folder):
        function = Reference.find(entry.function, folder, _texts(entry.params))
        declared = inspect.signature(function.load()).parameters
    params = read_params(entry, "params", partial(python_param, declared, is_metric=True))
    return MetricSpec(entry.name, function, params, entry.lower_is_better)


def identity(spec: EstimatorSpec, estimator: Any) -> dict[str, Any]:
    """All that a run's result depends on, beside the rows and the seed.

    What mqsrun gains later counts only where it is used, so that stored runs keep their keys.
    """
    params = spec.params
    if spec.is_ours:
        defaults = spec.factory()().get_params()
        unused = {key for key in estimator.added_params if params[key] == defaults[key]}
        params = {key: value for key, value in params.items() if key not in unused}
    parts: dict[str, Any] = {
        "learner": str(spec.learner),
        "params": params,
        "revision": spec.revision,
        "encoding": spec.encoding,
    }
    if search := spec.search:
        parts["search"] = [list(search.grid.items()), search.folds, search.metric.identity()]
        if search.positive:
            parts["positive"] = search.positive
    if has_own_weights(estimator, search.grid if search else {}):
        parts["weights_by_text"] = True
    if _needs_looking_through(estimator):
        parts["unwrapped"] = True
    inside = [] if spec.is_ours else [estimator, *wrappers.descendants(estimator)]
    if revised := [p.revision for p in inside if isinstance(p, TreeClassifier) and p.revision > 1]:
        parts["revisions"] = revised  # of our learners inside the user's estimator
    named = {name: learner_class(name).revision for name in _named_learners(spec)}
    if named := {name: n for name, n in named.items() if n > _UNKEYED_REVISIONS.get(name, 1)}:
        parts["named"] = named
    return parts


def _named_learners(spec: EstimatorSpec) -> list[str]:
    """Our learners whose classes the user's code names. It may build them inside `fit`."""
    codes = [source.code for part in spec.references for source in part.sources.values()]
    codes = [code for code in codes if b"mqsrun" in code]
    return [name for name, m in METHODS.items() if any(m.estimator.encode() in c for c in codes)]


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)


def _needs_looking_through(estimator: Any) -> bool:
    """Whether it is a wrapper that hides its learner's wish for tune rows or for NaN."""
    hides_nan = wrappers.takes_nan(estimator) and not wrappers.input_tags(estimator).allow_nan
    return hides_nan or wrappers.takes_tune_indirectly(estimator)


def _ours(entry: MethodEntry) -> tuple[EstimatorSpec, ParamReader]:
    learner = learner_class(str(entry.method))
    defaults = learner().get_params()
    del defaults["random_state"]
    spec = EstimatorSpec(str(entry.method), defaults, learner.revision)
    return spec, partial(declared_param, learner)


def _theirs(entry: MethodEntry, folder: Path) -> tuple[EstimatorSpec, ParamReader]:
    with as_config_error(entry, "estimator", folder):
        texts = _texts([entry.params, entry.search, entry.sweep])
        reference = Reference.find(str(entry.estimator), folder, texts)
        read = partial(estimator_param, reference.load())
        return EstimatorSpec(reference, {}, reference.digest()), read


def _with_encoding(spec: EstimatorSpec, entry: MethodEntry, config: Config) -> EstimatorSpec:
    with as_config_error(entry, "estimator", config.path.parent):
        estimator = spec.example()
        if not (hasattr(estimator, "fit") and hasattr(estimator, "predict")):
            raise InputError(f"{entry.estimator!r} is no classifier: it needs `fit` and `predict`")
        if spec.search and (metric := spec.search.metric.build()).needs_probabilities:
            sources = ["predict_proba", *["decision_function"] * metric.takes_decisions]
            if not any(hasattr(estimator, source) for source in sources):
                needed = "` or `".join(sources)
                raise InputError(f"its `search_metric` needs `{needed}`, which it does not have")
        suited = suited_encoding(estimator, prefers_codes=config.has_fixed_codes)
    return replace(spec, encoding=entry.encoding or suited)
