"""A study's runs, each with its key. A run is a data set, a method, a repetition and a fold.

A key does not hold the value of a variable, only what the value changed. So a run that does not
depend on the variable has one key at all values, and is done once.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import NamedTuple

from mqsrun import progress
from mqsrun.errors import InputError, alike, unknown
from mqsrun.evaluation.metrics import QUALITY, TRAIN_ACCURACY, Metric, is_ours
from mqsrun.phrases import grouped, listed
from mqsrun.study.config import Config
from mqsrun.study.config.variable import naming_value
from mqsrun.study.estimators.encoding import StudyData
from mqsrun.study.estimators.modules import Reference
from mqsrun.study.estimators.settings import notice_of_codes
from mqsrun.study.estimators.spec import MethodSpec, MetricSpec
from mqsrun.study.planning.artefact import given_files
from mqsrun.study.planning.datasets import Notices, PlannedDataset
from mqsrun.study.planning.methods import plan_metric
from mqsrun.study.planning.tasks import Cell, Task, key_of, runs_of
from mqsrun.study.results.records import Level, Outline

MAX_RUNS = 1_000_000


class Setup(NamedTuple):
    """What is loaded for one value of a study's variable, or for a study that has none."""

    config: Config
    datasets: list[PlannedDataset]
    methods: list[MethodSpec]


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


def make_plan(setups: list[Setup], notices: Notices, rerun: Sequence[str] = ()) -> Plan:
    config, datasets, methods = setups[0]
    _check_size(setups)
    for setup in setups[1:]:
        _check_alike(setups[0], setup)
    control, again = _control(config, methods), _named(rerun, methods)
    specs = [plan_metric(entry, config.path.parent) for entry in config.metrics]
    metrics = _metrics(config, specs, any(one.has_holdout(config) for one in datasets))
    levels, runs, data = [], [], dict[str, StudyData]()
    for setup in setups:
        with naming_value(config.variable, setup.config.value):
            level, tasks, tables = _level(setup, metrics, notices)
        levels.append(level)
        runs += tasks
        data |= tables
    if len({setup.config.split.max_rows for setup in setups}) > 1:
        levels = _within_the_data(config, levels, notices)
        kept = {(level.value, info.name) for level in levels for info in level.datasets}
        runs = [run for run in runs if (run.cell.value, run.cell.dataset) in kept]

    loaded = [planned for setup in setups for planned in setup.datasets]
    own_metrics = tuple(spec for spec in specs if spec.function)
    references = [one for setup in setups for spec in setup.methods for one in spec.references]
    references += [spec.function for spec in specs if spec.function]
    references += [planned.generator for planned in loaded if planned.generator]
    outline = Outline(
        name=config.name,
        levels=tuple(levels),
        seeds=tuple(range(config.seeds)),
        draw=config.split.draw,
        coding=config.coding,
        alpha=config.alpha,
        compare_with_paper=config.compare_with_paper,
        notices=tuple(notices.sentences),
        metrics=metrics,
        chosen_metrics=tuple(spec.name for spec in specs),
        control=control,
        digits=config.digits,
        variable=config.variable,
        metric_code={spec.name: key_of(metric=spec.identity()) for spec in own_metrics},
        split=config.split.model_dump(),
        listed=config.listed,
        artefact=given_files(config, references),
    )
    unknown_to_us = (one.dataset for one in loaded if one.entry.path or one.entry.repository_id)
    readings = tuple(dict.fromkeys(dataset.describe() for dataset in unknown_to_us))
    return Plan(outline, tuple(runs), data, own_metrics, readings, config, references, again)


def _level(
    setup: Setup, metrics: Sequence[Metric], notices: Notices
) -> tuple[Level, list[Task], dict[str, StudyData]]:
    """With its runs, and their tables by key."""
    config, datasets, methods = setup
    ours = tuple(metric.name for metric in metrics if is_ours(metric) and metric.function)
    searched = [method.search_metric.build() for method in methods if method.search_metric]
    infos, runs, data = [], list[Task](), dict[str, StudyData]()
    for planned in datasets:
        progress.update(f"Splitting {planned.entry.name}")
        info, tables, splits = planned.split(config, [*searched, *metrics])
        infos.append(info)
        data |= {table.key: table for table in tables}
        for method in methods:
            spec = _for_dataset(method, planned, config, notices)
            cell = Cell(info.name, spec, config.time_limit, config.value, ours, planned.positive)
            # The paper compares times, so even a method that ignores its seed is fitted for each.
            runs += runs_of(cell, splits, is_each_fitted=config.compare_with_paper)
    level = Level(config.value, tuple(infos), tuple(m.info() for m in methods), config.time_limit)
    return level, runs, data


def _for_dataset(
    spec: MethodSpec, planned: PlannedDataset, config: Config, notices: Notices
) -> MethodSpec:
    """Only a search depends on the positive class. All else is scored from stored predictions."""
    params = spec.params | spec.params_by_dataset.get(planned.entry.name, {})
    spec = replace(spec, params=params, params_by_dataset={})
    is_encoded = spec.encoding != "none"
    if text := notice_of_codes(spec.example(), params, spec.grid, planned.classes, is_encoded):
        entry = config.entry_of(spec.entry_name)
        if not entry.encoding:
            way_out = f"If it is right as it is, set `encoding: {spec.encoding}`"
            raise entry.error(f"{spec.name} {text} {way_out}", "params")
        notices.add(f"{spec.name} {text}")
    metric = spec.search_metric and spec.search_metric.build()
    is_aimed = metric and metric.positive(planned.classes, planned.positive)
    return replace(spec, positive=planned.positive) if is_aimed else spec


def _check_size(setups: list[Setup]) -> None:
    config, datasets, methods = setups[0]
    folds = sum((one.splitter or config.split.splitter).folds for one in datasets)
    if (count := folds * len(methods) * config.seeds * len(setups)) > MAX_RUNS:
        raise config.error(f"that makes {count:,} runs; the limit is {MAX_RUNS:,}", "seeds")


def _check_alike(first: Setup, other: Setup) -> None:
    """What the values of a variable share, so that their results can stand in one table."""
    config = first.config
    same = f"must be the same at every value of ${config.variable}"
    names = f"their names {same}; give the entry a `name` without it, and keep it out of `sweep`"
    if [one.entry.name for one in first.datasets] != [one.entry.name for one in other.datasets]:
        raise config.error(names, "datasets")
    if [one.name for one in first.methods] != [one.name for one in other.methods]:
        raise config.error(names, "methods")
    for one, two in zip(first.datasets, other.datasets, strict=True):
        if one.positive != two.positive or one.has_holdout(config) != two.has_holdout(other.config):
            cause = f"the positive class of {one.entry.name}, and whether it has a holdout, {same}"
            raise config.error(cause, "datasets")
    if config.seeds != other.config.seeds:
        raise config.error(f"the number of repetitions {same}; give `seeds`", "split")


def _metrics(config: Config, specs: list[MetricSpec], has_holdout: bool) -> tuple[Metric, ...]:
    """Those of the config, and then those that every study has."""
    for entry in config.metrics:
        if entry.needs_holdout and not has_holdout:
            raise entry.error(f"{entry.name} needs a holdout, and this study has none")
    metrics = [*(spec.build() for spec in specs), *(QUALITY if has_holdout else [TRAIN_ACCURACY])]
    return tuple({metric.name: metric for metric in metrics}.values())


def _within_the_data(config: Config, levels: list[Level], notices: Notices) -> list[Level]:
    """A learning curve has no point at a size that the data set does not reach."""
    short = grouped(
        ((info.name, info.short_rows), str(level.value))
        for level in levels
        for info in level.datasets
        if info.short_rows
    )
    for (name, rows), values in short.items():
        where = f"{config.variable} = {listed(values)}"
        notices.add(f"{name} has only {rows:,} learning rows, so it is left out at {where}.")
    cut = (
        replace(level, datasets=tuple(info for info in level.datasets if not info.short_rows))
        for level in levels
    )
    if not (kept := [level for level in cut if level.datasets]):
        most = max(rows for _, rows in short)
        cause = f"every value is above the {most:,} learning rows that there are; add smaller ones"
        raise config.error(cause, "vary")
    return kept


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
