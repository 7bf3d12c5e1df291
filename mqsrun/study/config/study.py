"""The top level of a config."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, PrivateAttr, ValidationError, model_validator

from mqsrun.errors import InputError
from mqsrun.study.config.datasets import DatasetEntry
from mqsrun.study.config.document import Location
from mqsrun.study.config.entry import Name, Section
from mqsrun.study.config.methods import MethodEntry
from mqsrun.study.config.metrics import MetricEntry
from mqsrun.study.config.split import SplitSettings

MAX_SEEDS = 10_000
MAX_SECONDS = 1_000_000


class Config(Section):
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

    _top: Location = PrivateAttr()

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

    @property
    def has_fixed_codes(self) -> bool:
        """Whether a category keeps the code that it has in the whole file, in every split."""
        return self.coding == "paper"

    @property
    def path(self) -> Path:
        return self._top.path

    def error(self, cause: object, *keys: str) -> InputError:
        return self._top.at(*keys).error(cause)
