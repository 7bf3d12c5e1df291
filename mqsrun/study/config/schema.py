"""What a config may say: its top level and its `split`."""

import math
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationError, model_validator

from mqsrun.errors import InputError
from mqsrun.evaluation.splitters import KFold, ShuffleSplit, Splitter
from mqsrun.study.config.document import Location
from mqsrun.study.config.entry import DatasetEntry, Folds, MethodEntry, MetricEntry, Name, Section
from mqsrun.study.results.records import Value

MAX_SEEDS = 10_000
MAX_SECONDS = 1_000_000

Share = Annotated[float, Field(ge=0, le=100)]


class SplitSettings(Section):
    train: Annotated[Share, Field(gt=0)] = 40
    tune: Share = 30
    holdout: Share = 30
    folds: Folds | None = None  # cross-validation, in place of the shares
    draw: Literal["per-seed", "once", "published"] = "per-seed"
    stratify: bool = False
    seed: Annotated[int, Field(ge=0)] = 0
    max_rows: Annotated[int, Field(ge=2)] | None = None  # to learn from

    @model_validator(mode="before")
    @classmethod
    def _parts_that_are_left_out(cls, given: Any) -> Any:
        """Train and holdout alone mean no tune, and learning from all rows means no holdout."""
        with suppress(AttributeError, KeyError, TypeError, ValueError):  # reported in its place
            if "holdout" in given and "train" in given:
                return {"tune": 0} | given
            if math.isclose(float(given["train"]) + float(given.get("tune", 0)), 100):
                return {"tune": 0, "holdout": 0} | given
        return given

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.folds and self.model_fields_set & {"train", "tune", "holdout"}:
            raise ValueError("give either `folds` or the shares of train, tune and holdout")
        if not math.isclose(sum(self.shares), 100, abs_tol=0.11):  # thirds may be rounded
            parts = " + ".join(f"{share:g}" for share in self.shares)
            raise ValueError(f"train, tune and holdout must add up to 100, not {parts}")
        if self.draw == "published" and (
            self.shares != (40, 30, 30) or self.stratify or self.folds
        ):
            raise ValueError("the published split is 40/30/30 and not stratified")
        return self

    @property
    def shares(self) -> tuple[float, float, float]:
        return self.train, self.tune, self.holdout

    @property
    def splitter(self) -> Splitter:
        if self.folds:
            return KFold(self.folds, self.stratify)
        return ShuffleSplit(self.shares, self.stratify)


class Settings(Section):
    name: Name
    description: str = ""
    datasets: Annotated[tuple[DatasetEntry, ...], Field(min_length=1)]
    methods: Annotated[tuple[MethodEntry, ...], Field(min_length=1)]
    split: SplitSettings = SplitSettings()
    seeds: Annotated[int, Field(ge=1, le=MAX_SEEDS)] = 30
    coding: Literal["natural", "paper"] = "natural"
    alpha: Annotated[float, Field(gt=0, lt=1)] = 0.05
    compare_with_paper: bool = False
    metrics: tuple[MetricEntry, ...] = ()
    control: Name | None = None
    digits: Annotated[int, Field(ge=1, le=8)] | None = None
    time_limit: Annotated[float, Field(gt=0, le=MAX_SECONDS)] | None = None
    vary: dict[str, tuple[str, ...]] = Field(default={})  # checked in variable.py

    @model_validator(mode="before")
    @classmethod
    def _folds_mean_one_repetition(cls, given: Any) -> Any:
        has_folds = isinstance(given.get("split"), dict) and given["split"].get("folds")
        return {"seeds": 1} | given if has_folds else given

    @model_validator(mode="before")
    @classmethod
    def _searches_may_name_own_metrics(cls, given: Any) -> Any:
        metrics, methods = given.get("metrics"), given.get("methods")
        if not (isinstance(metrics, list) and isinstance(methods, list)):
            return given
        by_name = {}
        for metric in metrics:
            with suppress(ValidationError):  # it is reported in its own place
                by_name[MetricEntry.model_validate(metric).name] = metric
        for method in methods:
            if isinstance(method, dict) and str(method.get("search_metric")) in by_name:
                method["search_metric"] = by_name[method["search_metric"]]
        return given


class Config(Settings):
    """The settings of a file. With a variable, they are those at one of its values."""

    top: Location
    listed: dict[str, Any]  # the file's name, and what it lists before any narrowing
    value: Value | None = None
    later: tuple["Config", ...] = ()  # `load_config` gives the first value's, with all the others

    @property
    def levels(self) -> tuple["Config", ...]:
        return self, *self.later

    @property
    def variable(self) -> str | None:
        return next(iter(self.vary), None)

    @property
    def path(self) -> Path:
        return self.top.path

    def entry_of(self, name: str) -> MethodEntry:
        return next(entry for entry in self.methods if entry.name == name)

    def error(self, cause: object, *keys: str) -> InputError:
        return self.top.at(*keys).error(cause)
