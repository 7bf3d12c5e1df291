"""A study's runs, each with its key. A run is a data set, a method, a repetition and a fold."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from mqsrun import progress
from mqsrun.errors import InputError, unknown
from mqsrun.evaluation.metrics import QUALITY, Metric, positives_of
from mqsrun.study.config import Config
from mqsrun.study.estimators.class_params import notice_of_codes
from mqsrun.study.estimators.spec import EstimatorSpec, MetricSpec
from mqsrun.study.planning.datasets import Notices, PlannedDataset
from mqsrun.study.planning.keys import key_of
from mqsrun.study.planning.methods import PlannedMethod, identity, plan_metric
from mqsrun.study.planning.splits import PlannedSplit, plan_splits
from mqsrun.study.planning.tasks import Cell, Task, fold_part
from mqsrun.study.results import DatasetInfo, Outline

MAX_RUNS = 1_000_000


@dataclass(frozen=True)
class Plan:
    outline: Outline
    runs: tuple[Task, ...]  # by data set, method, repetition and fold
    own_metrics: tuple[MetricSpec, ...]  # the user's functions
    readings: tuple[str, ...]  # what was read from each of the user's own files
    rerun: frozenset[str] = frozenset()  # the methods whose stored runs are not to be used


def make_plan(
    config: Config,
    datasets: Sequence[PlannedDataset],
    methods: Sequence[PlannedMethod],
    notices: Notices,
    rerun: Sequence[str] = (),
) -> Plan:
    _check_size(config, datasets, methods)
    control = _control(config, methods)
    again = _named(rerun, methods)
    metrics = [plan_metric(entry, config.path.parent) for entry in config.metrics]
    runs: list[Task] = []
    for planned in datasets:
        name = planned.entry.name
        progress.update(f"Splitting {name}")
        splits = plan_splits(planned, config)
        for method in methods:
            spec = _with_positive(method.spec_for(name), planned)
            _note_codes(method.name, spec, planned, notices)
            runs += _runs(Cell(name, method.name, splits[0][0].data, spec), splits)

    searched = [method.spec.search.metric for method in methods if method.spec.search]
    used = [spec.build() for spec in (*searched, *metrics)]
    outline = Outline(
        name=config.name,
        datasets=tuple(_info(planned, used) for planned in datasets),
        methods=tuple(method.info() for method in methods),
        seeds=tuple(range(config.seeds)),
        shares=config.split.shares,
        draw=config.split.draw,
        coding=config.coding,
        alpha=config.alpha,
        compare_with_paper=config.compare_with_paper,
        notices=tuple(notices.sentences),
        metrics=_with_quality([spec.build() for spec in metrics]),
        control=control,
        digits=config.digits,
        time_limit=config.time_limit,
    )
    unknown_to_us = (p for p in datasets if not (p.entry.is_catalogued or p.entry.url))
    readings = tuple(planned.dataset.describe() for planned in unknown_to_us)
    own_metrics = tuple(spec for spec in metrics if spec.function)
    return Plan(outline, tuple(runs), own_metrics, readings, again)


def _check_size(
    config: Config, datasets: Sequence[PlannedDataset], methods: Sequence[PlannedMethod]
) -> None:
    count = sum(planned.splitter.folds for planned in datasets) * len(methods) * config.seeds
    if count > MAX_RUNS:
        raise config.error(f"that makes {count:,} runs; the limit is {MAX_RUNS:,}", "seeds")


def _control(config: Config, methods: Sequence[PlannedMethod]) -> str | None:
    if config.control is None:
        return None
    names = {method.name.casefold(): method.name for method in methods if not method.entry.queries}
    if config.control.casefold() not in names:
        raise config.error(unknown("method", config.control, names.values()), "control")
    return names[config.control.casefold()]


def _named(names: Sequence[str], methods: Sequence[PlannedMethod]) -> frozenset[str]:
    """The name of a sweep stands for all of its values."""
    found: set[str] = set()
    for name in names:
        meant = [
            m for m in methods if name.casefold() in (m.name.casefold(), m.entry.name.casefold())
        ]
        if not meant:
            raise InputError(f"rerun: {unknown('method', name, [m.name for m in methods])}")
        found.update(method.name for method in meant)
    return frozenset(found)


def _with_quality(metrics: list[Metric]) -> tuple[Metric, ...]:
    return tuple({metric.name: metric for metric in (*metrics, *QUALITY)}.values())


def _with_positive(spec: EstimatorSpec, planned: PlannedDataset) -> EstimatorSpec:
    """Only a search depends on the positive class. All else is scored from stored predictions."""
    if not spec.search:
        return spec
    positive = spec.search.metric.unusual_positive(planned.classes, planned.entry.positive)
    return replace(spec, search=replace(spec.search, positive=positive))


def _note_codes(name: str, spec: EstimatorSpec, planned: PlannedDataset, notices: Notices) -> None:
    searched, is_encoded = spec.search.grid if spec.search else {}, spec.encoding != "none"
    text = notice_of_codes(spec.example(), spec.params, searched, planned.classes, is_encoded)
    if text and (sentence := f"{name} {text}") not in notices.sentences:
        notices.add(sentence)


def _info(planned: PlannedDataset, metrics: Sequence[Metric]) -> DatasetInfo:
    dataset = planned.dataset
    return DatasetInfo(
        planned.entry.name,
        rows=dataset.X.shape[0],
        attributes=dataset.X.shape[1],
        classes=dataset.y.nunique(),
        catalogued=dataset.catalogued,
        folds=planned.splitter.folds,
        splitting=planned.splitter.describe(),
        is_redrawn=planned.is_redrawn,
        groups=planned.entry.groups,
        credit=dataset.credit,
        left_out_rows=dataset.left_out_rows,
        copied_rows=planned.copied_rows,
        positive=planned.entry.positive,
        positives=positives_of(metrics, planned.classes, planned.entry.positive),
    )


def _runs(cell: Cell, splits: list[list[PlannedSplit]]) -> Iterator[Task]:
    spec, estimator = cell.spec, cell.spec.example()
    method = key_of(**identity(spec, estimator))
    shared = _preparation(spec, estimator)
    for repetition, folds in enumerate(splits):
        for split in folds:
            key = key_of(split=split.key, method=method, seed=repetition, **fold_part(split))
            needs = Task(key_of(split=split.key, **shared), cell, split) if shared else None
            work_key = key if _uses_seed(spec, estimator, split) else split.key + method
            yield Task(key, cell, split, repetition, needs, work_key)


def _uses_seed(spec: EstimatorSpec, estimator: Any, split: PlannedSplit) -> bool:
    """Only our own learners can promise that they do not. A search draws its inner folds."""
    return not spec.is_ours or spec.search is not None or estimator.uses_seed(split.has_tune)


def _preparation(spec: EstimatorSpec, estimator: Any) -> dict[str, Any] | None:
    """All that the method's preparation depends on beside the rows; None if it has none."""
    if spec.search or not hasattr(estimator, "preparation_key"):
        return None
    if (step := estimator.preparation_key()) is None:
        return None
    code = None if spec.is_ours else spec.revision
    return {
        "preparation": step,
        "code": code,
        "encoding": spec.encoding,
        "libraries": spec.libraries,
    }
