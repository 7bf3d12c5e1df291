"""The paper's part in planning a study: its split, its query sets, and departures from it."""

from collections.abc import Iterator
from dataclasses import replace

from mqsrun.datasets.sources.cache import NotFetched
from mqsrun.datasets.sources.catalogue import CATALOGUE
from mqsrun.errors import InputError
from mqsrun.evaluation.splitters import PredefinedSplit
from mqsrun.phrases import listed
from mqsrun.replication.authors import given_queries, published_split
from mqsrun.shipped import CONFIGS
from mqsrun.study.config import Config, load_config
from mqsrun.study.estimators.spec import MethodSpec
from mqsrun.study.planning.datasets import Notices, PlannedDataset, fetch_command
from mqsrun.study.planning.methods import plan_method, plan_methods
from mqsrun.study.planning.plan import Setup


def set_up_replication(config: Config, datasets: list[PlannedDataset], notices: Notices) -> Setup:
    """With whatever the config asks for of the paper."""
    config, datasets = _with_published_splits(config, datasets, notices)
    methods = _with_given_queries(config, datasets, plan_methods(config), notices)
    is_judged = config.compare_with_paper and config.split.draw == "published"
    if is_judged and (departures := listed(_departures(config, methods))):
        notices.add(
            "This study differs from the shipped paper.yaml, so a miss may be due to the change: "
            f"{departures}."
        )
    return Setup(config, datasets, methods)


def _with_published_splits(
    config: Config, datasets: list[PlannedDataset], notices: Notices
) -> tuple[Config, list[PlannedDataset]]:
    """All data sets get theirs, or none: a study never mixes published and drawn splits."""
    if config.split.draw != "published":
        return config, datasets
    for entry in config.datasets:
        if not entry.is_catalogued or not CATALOGUE[entry.name].split:
            raise config.error(f"{entry.name!r} has no published split", "split", "draw")
        if entry.groups or entry.folds or entry.holdout:
            raise entry.error("the published split goes with no `groups`, `folds` or `holdout`")
    try:
        splits = [published_split(planned.dataset) for planned in datasets]
    except NotFetched:
        lack = f"The published split is not downloaded (run `{fetch_command(config)}`)"
        notices.not_downloaded(lack, "a seeded split is drawn in its place")
        drawn = config.split.model_copy(update={"draw": "once"})
        return config.model_copy(update={"split": drawn}), datasets
    description = "the published split (40% train, 30% tune, 30% holdout)"
    return config, [
        replace(planned, splitter=PredefinedSplit(split, description))
        for planned, split in zip(datasets, splits, strict=True)
    ]


def _with_given_queries(
    config: Config, datasets: list[PlannedDataset], methods: list[MethodSpec], notices: Notices
) -> list[MethodSpec]:
    usable = []
    for method in methods:
        if not method.given_queries:
            usable.append(method)
        elif config.split.draw == "published":
            usable.append(_with_queries(method, config, datasets))
        else:
            notices.add(f"{method.name} is left out: its query sets need the published split.")
    if not usable:
        raise InputError(" ".join(notices.sentences))
    return usable


def _with_queries(method: MethodSpec, config: Config, datasets: list[PlannedDataset]) -> MethodSpec:
    entry = config.entry_of(method.entry_name)
    if "queries" not in method.params:
        raise entry.error(f"{entry.method} takes no query set", "queries")
    if config.coding != "paper":
        raise entry.error("the file holds the paper's codes: set `coding: paper`", "queries")
    path = config.path.parent / str(entry.queries)
    tables = {d.entry.name: d.dataset for d in datasets}
    params = {name: {"queries": given_queries(path, name, tables[name].X)} for name in tables}
    return replace(method, params_by_dataset=params)


def _departures(config: Config, methods: list[MethodSpec]) -> Iterator[str]:
    """Where a study that is judged against the paper does not do what the paper did."""
    if config.coding != "paper":
        yield f"the coding is {config.coding}"
    if config.time_limit:
        yield "runs have a time limit"
    for dataset in config.datasets:
        if dataset.options.model_dump(exclude_defaults=True):
            yield f"{dataset.name} is read with options"
    paper = load_config(CONFIGS / "paper.yaml")
    originals = {(entry.method, bool(entry.queries)): entry for entry in paper.methods}
    for method in methods:
        learner = config.entry_of(method.entry_name).method
        original = originals.get((learner, method.given_queries))
        if original and (method.given_queries or method.name == learner):  # it fills a column
            if method.search:
                yield f"{method.name} has a search"
            for key, value in plan_method(original, paper)[0].params.items():
                if (ours := method.params[key]) != value:
                    yield f"{method.name} has {key}={ours} (paper.yaml has {value})"
