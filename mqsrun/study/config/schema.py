"""What a config may say: its entries, its `split` and its top level."""

import math
import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PrivateAttr,
    ValidationError,
    field_validator,
    model_validator,
)

from mqsrun.datasets.formats.file import stem
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.sources.cache import SHA256, File, RepositoryId, is_web_address, name_in
from mqsrun.datasets.sources.catalogue import lookup
from mqsrun.datasets.sources.patterns import is_pattern, matching_files
from mqsrun.errors import InputError, unknown
from mqsrun.evaluation.metrics import METRICS
from mqsrun.evaluation.splitters import KFold, ShuffleSplit, Splitter
from mqsrun.learners.registry import METHODS
from mqsrun.study.config.document import Location

MAX_FOLDS = 10_000

Name = Annotated[str, Field(min_length=1, max_length=200)]
Folds = Annotated[int, Field(ge=2, le=MAX_FOLDS)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Entry(Section):
    """An item of `datasets`, `methods` or `metrics`."""

    name: Name
    _location: Location | None = PrivateAttr(None)  # None if it comes from the command line

    @property
    def is_in_file(self) -> bool:
        return self._location is not None

    def error(self, cause: object, *keys: str) -> InputError:
        return self._location.at(*keys).error(cause) if self._location else InputError(str(cause))


def is_reference(text: str) -> bool:
    """Whether the text names something to import, as "module:name" does."""
    return bool(re.fullmatch(r"[^:]+:[^:]+", text))


Number = Annotated[int, Field(ge=0, lt=10**9)]
Text = Annotated[str, Field(min_length=1, max_length=4000)]

_SOURCES = ("path", "url", "uci", "openml")


class DatasetEntry(ReadOptions, Entry):
    """With none of the first four keys, `name` is in the catalogue."""

    path: Text | None = None  # a file, or a pattern of files
    url: Text | None = None
    uci: Number | None = None
    openml: Number | None = None
    sha256: str | None = None
    credit: Text | None = None
    groups: Name | None = None  # a column; rows with equal values stay together in every split
    folds: Name | None = None  # a column that gives each row's fold
    holdout: Name | None = None  # a file of test rows
    positive: Name | None = None  # the class that metrics such as average precision are about

    @model_validator(mode="before")
    @classmethod
    def _name_it(cls, given: Any) -> Any:
        if isinstance(given, str):
            is_file = Path(given).suffix or is_pattern(given)
            given = {"url" if "://" in given else "path" if is_file else "name": given}
        if not isinstance(given, dict):
            return given
        for key in _SOURCES:
            if isinstance(given.get(key), str | int):
                return {"name": _default_name(key, str(given[key]))} | given
        if isinstance(given.get("name"), str):
            if found := RepositoryId.parse(given["name"]):
                return given | {"name": str(found), found.repository: found.number}
            with suppress(InputError):  # a misspelt `path` is the likelier cause, and comes first
                return given | {"name": lookup(given["name"]).name}
        return given

    @field_validator("sha256")
    @classmethod
    def _is_a_hash(cls, sha256: str | None) -> str | None:
        if sha256 is not None and not re.fullmatch(SHA256, sha256):
            raise ValueError("must be 64 hexadecimal digits, as `sha256sum FILE` prints them")
        return sha256 and sha256.lower()

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(getattr(self, key) is not None for key in _SOURCES) > 1:
            raise ValueError("give only one of `path`, `url`, `uci` and `openml`")
        if self.url and not is_web_address(self.url):
            raise ValueError("`url` must be an http or https address; for a file, use `path`")
        if self.url and not self.sha256:
            raise ValueError("a `url` needs a `sha256`, which `sha256sum FILE` prints for the file")
        if self.path and is_web_address(self.path):
            raise ValueError("give an address as `url`, with a `sha256`")
        if self.is_catalogued:
            lookup(self.name)
        if self.sha256 and not (self.url or self.repository_id):
            raise ValueError("`sha256` goes with `url`, `uci` or `openml`")
        if self.folds and self.holdout:
            raise ValueError("give either `folds` or `holdout`, not both")
        if self.holdout and self.path and Path(self.holdout) == Path(self.path):
            raise ValueError("`holdout` must be another file than `path`")
        return self

    @property
    def options(self) -> ReadOptions:
        given = self.model_fields_set & set(ReadOptions.model_fields)
        return ReadOptions(**{key: getattr(self, key) for key in given})

    @property
    def is_catalogued(self) -> bool:
        return all(getattr(self, key) is None for key in _SOURCES)

    @property
    def repository_id(self) -> RepositoryId | None:
        if self.uci is not None:
            return RepositoryId("uci", self.uci)
        return None if self.openml is None else RepositoryId("openml", self.openml)

    @property
    def download(self) -> File | str | None:
        """What `fetch` is asked for: a file at an address, or a name. None for a user's file."""
        if self.url and self.sha256:
            return File.at(self.url, self.sha256)
        return None if self.path else str(self.repository_id or self.name)

    def check_pin(self) -> None:
        """Refuse data from a repository that is not what the config's `sha256` asks for."""
        name = self.repository_id
        if name and self.sha256 and (found := name.pin().sha256) != self.sha256:
            raise self.error(f"{name} was fetched with the SHA-256 {found}", "sha256")

    def expanded(self, folder: Path) -> list[Self]:
        """An entry for each file that a pattern matches. A file's own name may look like one."""
        if not self.path or not is_pattern(self.path):
            return [self]
        if (folder / Path(self.path).expanduser()).is_file():
            return [self]
        if self.holdout or self.name != _default_name("path", self.path):
            raise self.error("a pattern of files can have no `name` and no `holdout`")
        if not (files := matching_files(self.path, folder)):
            raise self.error(f"no file matches {self.path!r} in {folder.resolve()}", "path")
        return [
            self.model_copy(update={"name": name, "path": path}) for name, path in files.items()
        ]


def _default_name(key: str, value: str) -> str:
    if key == "url":
        return stem(name_in(value)) if is_web_address(value) else "url"
    return stem(value) if key == "path" else f"{key}:{value}"


# A metric's name becomes a column of runs.csv and the name of a table's files.
_TAKEN = {
    *METRICS,
    *("dataset", "method", "seed", "fold", "chosen", "holdout_rows", "seconds", "time"),
    *("nodes", "leaves", "height", "queries", "optimal", "solver_seconds", "tune_errors"),
}


class MetricEntry(Entry):
    function: Name | None = None  # "module:function"; without it, `name` is one of METRICS
    params: dict[str, Any] = Field(default={})
    lower_is_better: bool = False

    @model_validator(mode="before")
    @classmethod
    def _name_it(cls, given: Any) -> Any:
        if isinstance(given, str):
            given = {"function" if ":" in given else "name": given}
        if isinstance(given, dict) and isinstance(given.get("function"), str):
            return {"name": given["function"].rpartition(":")[2]} | given
        if isinstance(given, dict) and isinstance(given.get("name"), str):
            return given | {"name": given["name"].casefold().replace("-", "_")}
        return given

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.function:
            if self.name not in METRICS:
                raise ValueError(unknown("metric", self.name, METRICS))
            if stray := self.model_fields_set - {"name"}:
                raise ValueError(f"`{min(stray)}` goes with `function`")
        elif not is_reference(self.function):
            raise ValueError(f'the metric {self.function!r} must have the form "module:function"')
        elif self.name.casefold() in _TAKEN:
            raise ValueError(f"the name {self.name!r} is taken; give this metric another `name`")
        elif not (self.name.isidentifier() and self.name.isascii()):
            raise ValueError("a metric's name may have only the letters A to Z, digits and _")
        return self


MAX_COMBINATIONS = 10_000

Encoding = Literal["one-hot", "codes", "none"]
Grid = dict[str, Annotated[tuple[Any, ...], Field(min_length=1)]]  # each parameter's values


class MethodEntry(Entry):
    method: Name | None = None
    estimator: Name | None = None
    params: dict[str, Any] = Field(default={})
    encoding: Encoding | None = None
    queries: Name | None = None
    search: Grid = Field(default={})
    search_folds: Folds = 5
    search_metric: MetricEntry = MetricEntry(name="accuracy")
    sweep: Grid = Field(default={})

    @model_validator(mode="before")
    @classmethod
    def _name_it(cls, given: Any) -> Any:
        if isinstance(given, str):
            given = {"estimator" if ":" in given else "method": given}
        if not isinstance(given, dict):
            return given
        given = {key: value for key, value in given.items() if value is not None}
        if "estimator" in given:
            return {"name": str(given["estimator"]).rpartition(":")[2]} | given
        learner = given.get("method", given.get("name"))
        if not isinstance(learner, str):
            return given
        return {"name": learner.casefold()} | given | {"method": learner.casefold()}

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.method and self.estimator:
            raise ValueError("give either `method` or `estimator`, not both")
        if self.estimator and not is_reference(self.estimator):
            raise ValueError(f'the estimator {self.estimator!r} must have the form "module:Class"')
        if self.method and self.method not in METHODS:
            raise ValueError(unknown("method", self.method, METHODS))
        if self.method and self.encoding:
            raise ValueError("`encoding` goes with `estimator`; a method's own goes in `params`")
        if self.estimator and self.queries:
            raise ValueError("`queries` goes with `method`, not with `estimator`")
        self._check_grids()
        return self

    def _check_grids(self) -> None:
        if stray := not self.search and self.model_fields_set & {"search_folds", "search_metric"}:
            raise ValueError(f"`{min(stray)}` goes with `search`")
        if twice := self.search.keys() & self.sweep.keys():
            raise ValueError(f"{min(twice)!r} cannot be both searched and swept")
        for key, values in (("search", self.search), ("sweep", self.sweep)):
            if (count := math.prod(map(len, values.values()))) > MAX_COMBINATIONS:
                raise ValueError(
                    f"`{key}` has {count:,} combinations; the limit is {MAX_COMBINATIONS:,}"
                )


Share = Annotated[float, Field(ge=0, le=100)]


class SplitSettings(Section):
    train: Annotated[Share, Field(gt=0)] = 40
    tune: Share = 30
    holdout: Annotated[Share, Field(gt=0)] = 30
    folds: Folds | None = None  # cross-validation, in place of the shares
    draw: Literal["per-seed", "once", "published"] = "per-seed"
    stratify: bool = False
    seed: Annotated[int, Field(ge=0)] = 0

    @model_validator(mode="before")
    @classmethod
    def _two_parts_mean_no_tune(cls, given: Any) -> Any:
        has_both = isinstance(given, dict) and {"train", "holdout"} <= given.keys()
        return {"tune": 0} | given if has_both else given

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

    def entry_of(self, name: str) -> MethodEntry:
        return next(entry for entry in self.methods if entry.name == name)

    def error(self, cause: object, *keys: str) -> InputError:
        return self._top.at(*keys).error(cause)
