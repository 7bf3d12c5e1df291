"""A study's runs, each with its key. A run is a data set, a method, a repetition and a fold."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any

from mqsrun import progress
from mqsrun.errors import InputError, alike, unknown
from mqsrun.evaluation.metrics import QUALITY, TRAIN_ACCURACY, Metric, is_ours, positives_of
from mqsrun.masking import masked
from mqsrun.study.config.schema import Config
from mqsrun.study.estimators.encoding import StudyData
from mqsrun.study.estimators.modules import Reference
from mqsrun.study.estimators.settings import notice_of_codes
from mqsrun.study.estimators.spec import MethodSpec, MetricSpec
from mqsrun.study.planning.artefact import given_files
from mqsrun.study.planning.datasets import Notices, PlannedDataset
from mqsrun.study.planning.methods import plan_metric
from mqsrun.study.planning.splits import plan_splits, splitter_of
from mqsrun.study.planning.tasks import Cell, Task, key_of, runs_of
from mqsrun.study.results.records import DatasetInfo, Outline

MAX_RUNS = 1_000_000


@dataclass(frozen=True)
class Plan:
    outline: Outline
    runs: tuple[Task, ...]  # by value, data set, method, repetition and fold
    data: dict[str, StudyData]  # by key
    own_metrics: tuple[MetricSpec, ...]  # the user's functions
    readings: tuple[str, ...]  # what was read from each of the user's own files
    config: Config
    references: list[Reference]  # to all of the user's code
    rerun: frozenset[str] = frozenset()  # the methods whose stored runs are not to be used
    shard: tuple[int, int] = (1, 1)  # which of how many this call does

    @cached_property
    def share(self) -> list[Task]:
        """The shard's runs. They are dealt in turn, but those that share work stay together."""
        turns: dict[str, int] = {}
        works = (run.needs.key if run.needs else run.work_key or run.key for run in self.runs)
        number, count = self.shard
        is_ours = (turns.setdefault(work, len(turns)) % count == number - 1 for work in works)
        return list(compress(self.runs, is_ours))


def make_plan(
    config: Config,
    datasets: Sequence[PlannedDataset],
    methods: Sequence[MethodSpec],
    notices: Notices,
    rerun: Sequence[str] = (),
) -> Plan:
    _check_size(config, datasets, methods)
    has_holdout = any(_has_holdout(planned, config) for planned in datasets)
    for entry in config.metrics:
        if entry.needs_holdout and not has_holdout:
            raise entry.error(f"{entry.name} needs a holdout, and this study has none")
    control = _control(config, methods)
    again = _named(rerun, methods)
    metrics = [plan_metric(entry, config.path.parent) for entry in config.metrics]
    reported = _with_defaults([spec.build() for spec in metrics], has_holdout)
    ours = tuple(metric.name for metric in reported if is_ours(metric) and metric.function)
    runs: list[Task] = []
    data: dict[str, StudyData] = {}
    for planned in datasets:
        name = planned.entry.name
        progress.update(f"Splitting {name}")
        tables, splits = plan_splits(planned, config)
        data |= {table.key: table for table in tables}
        for method in methods:
            spec = _for_dataset(method, planned)
            _note_codes(spec, planned, notices)
            cell = Cell(name, spec, config.time_limit, config.value, ours, planned.positive)
            runs += runs_of(cell, splits)

    searched = [method.search_metric for method in methods if method.search_metric]
    used = [spec.build() for spec in (*searched, *metrics)]
    outline = Outline(
        name=config.name,
        datasets=tuple(_info(planned, used, config) for planned in datasets),
        methods=tuple(method.info() for method in methods),
        seeds=tuple(range(config.seeds)),
        draw=config.split.draw,
        coding=config.coding,
        alpha=config.alpha,
        compare_with_paper=config.compare_with_paper,
        notices=tuple(notices.sentences),
        metrics=reported,
        chosen_metrics=tuple(spec.name for spec in metrics),
        control=control,
        digits=config.digits,
        time_limit=config.time_limit,
        metric_code={one.name: key_of(metric=one.identity()) for one in metrics if one.function},
        split=config.split.model_dump(),
        listed=config.listed,
    )
    unknown_to_us = (p for p in datasets if p.entry.path or p.entry.repository_id)
    readings = tuple(planned.dataset.describe() for planned in unknown_to_us)
    own_metrics = tuple(spec for spec in metrics if spec.function)
    references = [one for method in methods for one in method.references]
    references += [spec.function for spec in metrics if spec.function]
    references += [planned.generated.code for planned in datasets if planned.generated]
    outline = replace(outline, artefact=given_files(config, references))
    return Plan(outline, tuple(runs), data, own_metrics, readings, config, references, again)


def _check_size(
    config: Config, datasets: Sequence[PlannedDataset], methods: Sequence[MethodSpec]
) -> None:
    count = sum(planned.splitter.folds for planned in datasets) * len(methods) * config.seeds
    count *= len(config.vary.get(config.variable or "", [None]))
    if count > MAX_RUNS:
        raise config.error(f"that makes {count:,} runs; the limit is {MAX_RUNS:,}", "seeds")


def _control(config: Config, methods: Sequence[MethodSpec]) -> str | None:
    if config.control is None:
        return None
    names = [method.name for method in methods if not method.given_queries]
    if not (found := alike(config.control, names)):
        raise config.error(unknown("method", config.control, names), "control")
    return found[0]


def _named(names: Sequence[str], methods: Sequence[MethodSpec]) -> frozenset[str]:
    """The name of a sweep stands for all of its values."""
    found: set[str] = set()
    for name in names:
        meant = [m for m in methods if alike(name, [m.name, m.entry_name])]
        if not meant:
            raise InputError(f"rerun: {unknown('method', name, [m.name for m in methods])}")
        found.update(method.name for method in meant)
    return frozenset(found)


def _has_holdout(planned: PlannedDataset, config: Config) -> bool:
    return bool(config.split.holdout or planned.entry.folds or planned.entry.holdout)


def _with_defaults(metrics: list[Metric], has_holdout: bool) -> tuple[Metric, ...]:
    defaults = QUALITY if has_holdout else (TRAIN_ACCURACY,)
    return tuple({metric.name: metric for metric in (*metrics, *defaults)}.values())


def _short_rows(planned: PlannedDataset, config: Config) -> int | None:
    """The learning rows, if they are fewer than `max_rows`."""
    if not config.split.max_rows:
        return None
    splits = planned.splitter.split(planned.dataset.y.factorize()[0], planned.groups, 0)
    most = max(len(split.learning) for split in splits)
    return most if most < config.split.max_rows else None


def _for_dataset(spec: MethodSpec, planned: PlannedDataset) -> MethodSpec:
    """Only a search depends on the positive class. All else is scored from stored predictions."""
    params = spec.params | spec.params_by_dataset.get(planned.entry.name, {})
    metric = spec.search_metric and spec.search_metric.build()
    positive = (
        planned.positive if metric and metric.positive(planned.classes, planned.positive) else None
    )
    return replace(spec, params=params, params_by_dataset={}, positive=positive)


def _note_codes(spec: MethodSpec, planned: PlannedDataset, notices: Notices) -> None:
    is_encoded = spec.encoding != "none"
    text = notice_of_codes(spec.example(), spec.params, spec.grid, planned.classes, is_encoded)
    if text:
        notices.add(f"{spec.name} {text}")


def _info(planned: PlannedDataset, metrics: Sequence[Metric], config: Config) -> DatasetInfo:
    dataset = planned.dataset
    kinds = [_kind(dtype) for dtype in dataset.X.dtypes]
    return DatasetInfo(
        planned.entry.name,
        rows=dataset.X.shape[0],
        attributes=dataset.X.shape[1],
        classes=dataset.y.nunique(),
        catalogued=dataset.catalogued,
        folds=planned.splitter.folds,
        splitting=splitter_of(planned, config).describe(),
        is_redrawn=planned.is_redrawn,
        groups=planned.entry.groups,
        credit=dataset.credit,
        digest=dataset.digest,
        files=planned.files,
        left_out_rows=dataset.left_out_rows,
        copied_rows=planned.copied_rows,
        positive=planned.positive,
        is_positive_named=bool(planned.entry.positive),
        positives=positives_of(metrics, planned.classes, planned.positive),
        kinds=dict(Counter(kinds)),
        gaps=dict(Counter(compress(kinds, dataset.X.isna().any()))),
        has_holdout=_has_holdout(planned, config),
        short_rows=_short_rows(planned, config),
        generator=planned.entry.generator,
        params=masked(planned.generated.params) if planned.generated else {},
    )


def _kind(dtype: Any) -> str:
    if dtype.kind in "Ob":
        return "ordered" if getattr(dtype, "ordered", False) else "nominal"
    return "date" if dtype.kind in "Mm" else "numeric"
