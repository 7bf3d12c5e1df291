"""From a config's methods and metrics to specs, checked as far as can be done without rows."""

import inspect
import math
from dataclasses import replace
from pathlib import Path

from mqsrun.errors import InputError
from mqsrun.evaluation.search import grid
from mqsrun.learners.registry import learner_class
from mqsrun.learners.wrappers import takes_nan, uses_tune
from mqsrun.masking import masked
from mqsrun.study.config import Config
from mqsrun.study.config.schema import MethodEntry, MetricEntry
from mqsrun.study.estimators.encoding import suited_encoding
from mqsrun.study.estimators.modules import Reference
from mqsrun.study.estimators.params import as_config_error, read_params
from mqsrun.study.estimators.spec import MethodSpec, MetricSpec
from mqsrun.study.results.records import SearchInfo, SweepInfo


def plan_methods(config: Config) -> list[MethodSpec]:
    methods: dict[str, MethodSpec] = {}
    for entry in config.methods:
        for method in plan_method(entry, config):
            if methods.setdefault(method.name.casefold(), method) is not method:
                raise entry.error(f"{method.name!r} is listed twice", "sweep")
    return list(methods.values())


def plan_method(entry: MethodEntry, config: Config) -> list[MethodSpec]:
    """The entry's method, or one for each value of its sweep."""
    folder = config.path.parent
    spec = _our_learner(entry) if entry.method else _users_estimator(entry, folder)
    factory = spec.factory()
    params = read_params(entry, "params", factory)
    given = tuple(name for name in params if name not in entry.search | entry.sweep)
    spec = replace(spec, params=spec.params | params, given=given, latex=entry.latex)
    if entry.search:
        if not entry.search_metric.needs_holdout:
            raise entry.error("a search needs a metric of unseen rows", "search_metric")
        metric = plan_metric(entry.search_metric, folder, _scope(entry))
        values, trials = read_params(entry, "search", factory), entry.search_trials
        if trials and trials >= math.prod(map(len, values.values())):
            trials = None  # that is the grid search, and has its key
        search = SearchInfo(values, entry.search_folds, metric.name, trials)
        spec = replace(spec, search=search, search_metric=metric)

    methods = []
    for setting in grid(read_params(entry, "sweep", factory)):  # with no sweep, one empty setting
        variant = replace(spec, params=spec.params | setting)
        if entry.estimator:
            variant = _with_encoding(variant, entry, config)
        variant = replace(variant, uses_tune=_uses_tune(variant))
        label = " ".join(f"{key}={value}" for key, value in masked(setting).items())
        name = f"{entry.name}[{label}]" if setting else entry.name
        sweep = SweepInfo(entry.name, setting) if setting else None
        methods.append(replace(variant, name=name, sweep=sweep))
    return methods


def plan_metric(entry: MetricEntry, folder: Path, scope: str = "metrics") -> MetricSpec:
    if not entry.function:
        return MetricSpec(entry.name, lower_is_better=entry.lower_is_better, detail=entry.detail)
    with as_config_error(entry, "function", folder):
        function = Reference.find(entry.function, folder, scope)
        inspect.signature(loaded := function.load())  # which fails if it is no function
    params = read_params(entry, "params", loaded, is_metric=True)
    return MetricSpec(entry.name, function, params, entry.lower_is_better)


def _scope(entry: MethodEntry) -> str:
    """Methods share their modules only if all their code comes from the same ones."""
    references = entry.estimator or "", entry.search_metric.function or ""
    return " ".join(reference.partition(":")[0] for reference in references)


def _our_learner(entry: MethodEntry) -> MethodSpec:
    learner = learner_class(str(entry.method))
    defaults = learner().get_params()
    del defaults["random_state"]
    return MethodSpec(
        entry.name,
        str(entry.method),
        defaults,
        given_queries=entry.queries is not None,
        revision=learner.revision,
    )


def _users_estimator(entry: MethodEntry, folder: Path) -> MethodSpec:
    with as_config_error(entry, "estimator", folder):
        reference = Reference.find(str(entry.estimator), folder, _scope(entry))
    return MethodSpec(entry.name, str(reference), {}, revision=reference.digest, code=reference)


def _with_encoding(spec: MethodSpec, entry: MethodEntry, config: Config) -> MethodSpec:
    with as_config_error(entry, "estimator", config.path.parent):
        estimator = spec.example()
        if not (hasattr(estimator, "fit") and hasattr(estimator, "predict")):
            raise InputError(f"{entry.estimator!r} is no classifier: it needs `fit` and `predict`")
        if spec.search_metric and (metric := spec.search_metric.build()).needs_probabilities:
            sources = ["predict_proba", *["decision_function"] * metric.takes_decisions]
            if not any(hasattr(estimator, source) for source in sources):
                needed = "` or `".join(sources)
                raise InputError(f"its `search_metric` needs `{needed}`, which it does not have")
        suited = suited_encoding(estimator, spec.params, prefers_codes=config.coding == "paper")
    encoding = entry.encoding or suited
    fills_gaps = encoding in ("one-hot", "codes") and not takes_nan(estimator)
    return replace(spec, encoding=encoding, fills_gaps=fills_gaps)


def _uses_tune(spec: MethodSpec) -> bool:
    """At any value of its search, which for our own learners may be the pruning."""
    searched = [{key: one} for key in spec.grid for one in spec.grid[key] if spec.is_ours]
    return any(map(uses_tune, [spec.example(), *(spec.build(0, **one) for one in searched)]))
