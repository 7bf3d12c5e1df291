"""What a config may say."""

import math
import re
from contextlib import suppress
from itertools import accumulate
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

import pydantic
from pydantic import Field, field_validator, model_validator

from mqsrun.datasets.formats.file import is_pattern, matching_files, stem
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.sources import catalogue
from mqsrun.datasets.sources.cache import SHA256, KnownFile, is_web_address, name_in
from mqsrun.datasets.sources.catalogue import RepositoryId
from mqsrun.errors import InputError, unknown
from mqsrun.evaluation.metrics import MEASURES, METRICS, TRAIN_ACCURACY
from mqsrun.evaluation.splitters import KFold, ShuffleSplit, Splitter
from mqsrun.learners.registry import METHODS
from mqsrun.study.config.document import Location
from mqsrun.study.results.records import Encoding

MAX_FOLDS = 10_000
MAX_SEEDS = 10_000
MAX_COMBINATIONS = 10_000
MAX_SECONDS = 1_000_000

Name = Annotated[str, Field(min_length=1, max_length=200)]
Text = Annotated[str, Field(min_length=1, max_length=4000)]
Folds = Annotated[int, Field(ge=2, le=MAX_FOLDS)]
Number = Annotated[int, Field(ge=0, lt=10**9)]
Share = Annotated[float, Field(ge=0, le=100)]
Grid = dict[str, Annotated[tuple[Any, ...], Field(min_length=1)]]  # each parameter's values

_SOURCES = ("path", "url", "uci", "openml", "generator")
_OF_GENERATORS = {"name", "generator", "params", "credit", "positive"}
_DETAILS = ("queries", "optimal", "solver_seconds", "tune_errors")  # those of MQS
# A metric's name becomes a column of runs.csv and the name of a table's files.
TAKEN_NAMES = {
    *METRICS,
    *("dataset", "method", "seed", "fold", "chosen", "holdout_rows", "time", "machine", "ranked"),
    *MEASURES,
    *_DETAILS,
}


class Section(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(frozen=True, extra="forbid")


class Entry(Section):
    """An item of `datasets`, `methods` or `metrics`."""

    name: Name

    _location: Location | None = None  # None if it comes from the command line
    _ALTERNATIVES: ClassVar[list[tuple[str, ...]]] = []  # keys of which it may have only one
    _NEEDS: ClassVar[dict[str, tuple[str, ...]]] = {}  # a key, and those of which it needs one

    @field_validator("estimator", "function", "generator", check_fields=False)
    @classmethod
    def _is_reference(cls, text: str | None, info: pydantic.ValidationInfo) -> str | None:
        if text and not re.fullmatch("[^:]+:[^:]+", text):
            kind = "Class" if info.field_name == "estimator" else "function"
            raise ValueError(f'{text!r} must have the form "module:{kind}"')
        return text

    @model_validator(mode="after")
    def _keys_go_together(self) -> Self:
        for keys in self._ALTERNATIVES:
            if len(given := self._given(keys)) > 1:
                raise ValueError(f"give either `{given[0]}` or `{given[1]}`, not both")
        for key, needed in self._NEEDS.items():
            is_given = key in self.model_fields_set and getattr(self, key) is not None
            if is_given and not self._given(needed):
                raise ValueError(f"`{key}` goes with `{'` or `'.join(needed)}`")
        return self

    def _given(self, keys: tuple[str, ...]) -> list[str]:
        return [key for key in keys if getattr(self, key) not in (None, {})]

    @property
    def is_in_file(self) -> bool:
        return self._location is not None

    def error(self, cause: object, *keys: str) -> InputError:
        return self._location.at(*keys).error(cause) if self._location else InputError(str(cause))


class DatasetEntry(ReadOptions, Entry):
    """With none of the first five keys, `name` is in the catalogue, or is a shipped config's."""

    path: Text | None = None  # a file, or a pattern of files
    url: Text | None = None
    uci: Number | None = None
    openml: Number | None = None
    generator: Name | None = None  # "module:function"
    params: dict[str, Any] = Field(default={})  # the generator's
    sha256: str | None = None
    credit: Text | None = None
    groups: Name | None = None  # a column; rows with equal values stay together in every split
    folds: Name | None = None  # a column that gives each row's fold
    holdout: Name | None = None  # a file of test rows
    positive: Name | None = None  # the class that metrics such as average precision are about

    _ALTERNATIVES: ClassVar = [_SOURCES, ("folds", "holdout")]
    _NEEDS: ClassVar = {"params": ("generator",), "sha256": ("url", "uci", "openml")}

    @model_validator(mode="before")
    @classmethod
    def _name_it(cls, given: Any, info: pydantic.ValidationInfo) -> Any:
        """The context, if any, is the folder in which files are looked for."""
        if isinstance(given, str):
            is_file = Path(given).suffix or is_pattern(given)
            if is_file and isinstance(catalogue.find(given), catalogue.Named):  # such as heart.c
                is_file = Path(info.context or "", given).is_file()
            given = {"url" if "://" in given else "path" if is_file else "name": given}
        if not isinstance(given, dict):
            return given
        for key in _SOURCES:
            if isinstance(given.get(key), str | int):
                return {"name": _default_name(key, str(given[key]))} | given
        if isinstance(given.get("name"), str) and (found := catalogue.find(given["name"])):
            given = given | {"name": found.name}
            if isinstance(found, RepositoryId):
                return given | {found.repository: found.number}
            if isinstance(given.get("drop"), list):  # it adds to the shipped one
                given["drop"] = [*found.keys.get("drop", ()), *given["drop"]]
            return found.keys | given
        return given

    @field_validator("sha256")
    @classmethod
    def _is_a_hash(cls, sha256: str | None) -> str | None:
        if sha256 is not None and not re.fullmatch(SHA256, sha256):
            raise ValueError("must be 64 hexadecimal digits, as `sha256sum FILE` prints them")
        return sha256 and sha256.lower()

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.generator and (stray := self.model_fields_set - _OF_GENERATORS):
            raise ValueError(f"`{min(stray)}` goes with a file, not with `generator`")
        if self.url and not is_web_address(self.url):
            raise ValueError("`url` must be an http or https address; for a file, use `path`")
        if self.url and not self.sha256:
            raise ValueError("a `url` needs a `sha256`, which `sha256sum FILE` prints for the file")
        if self.path and is_web_address(self.path):
            raise ValueError("give an address as `url`, with a `sha256`")
        if self.is_collection and (stray := self.model_fields_set - {"name"}):
            raise ValueError(f"`{min(stray)}` goes with one data set, not with all of {self.name}")
        if self.is_catalogued and not self.is_collection and self.name not in catalogue.CATALOGUE:
            names = catalogue.dataset_names() + catalogue.config_names()
            raise ValueError(unknown("data set", self.name, names))
        if self.holdout and self.path and Path(self.holdout) == Path(self.path):
            raise ValueError("`holdout` must be another file than `path`")
        return self

    @property
    def is_collection(self) -> bool:
        """Whether it stands for all the data sets of a shipped config."""
        return self.is_catalogued and self.name.casefold() in catalogue.config_names()

    @property
    def options(self) -> ReadOptions:
        given = self.model_fields_set & set(ReadOptions.model_fields)
        return ReadOptions(**{key: getattr(self, key) for key in given})

    @property
    def is_catalogued(self) -> bool:
        return not self._given(_SOURCES)

    @property
    def repository_id(self) -> RepositoryId | None:
        if self.uci is not None:
            return RepositoryId("uci", self.uci)
        return None if self.openml is None else RepositoryId("openml", self.openml)

    @property
    def download(self) -> KnownFile | str | None:
        """What `fetch` is asked for: a file at an address, or a name; None if for nothing."""
        if self.url and self.sha256:
            return KnownFile.at(self.url, self.sha256)
        return None if self.path or self.generator else (self.repository_id or self).name

    def check_pin(self) -> None:
        """Refuse data from a repository that is not what the config's `sha256` asks for."""
        name = self.repository_id
        if name and self.sha256 and (found := name.pin().sha256) != self.sha256:
            raise self.error(f"{name.name} was fetched with the SHA-256 {found}", "sha256")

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
    if key == "generator":
        return value.rpartition(":")[2] or key
    if key == "url":
        return stem(name_in(value)) if is_web_address(value) else "url"
    return stem(value) if key == "path" else f"{key}:{value}"


class MetricEntry(Entry):
    function: Name | None = None  # "module:function"
    detail: Name | None = None  # a key of `details_`; with neither, `name` is one of ours
    params: dict[str, Any] = Field(default={})
    lower_is_better: bool = False

    _ALTERNATIVES: ClassVar = [("function", "detail")]
    _NEEDS: ClassVar = {"params": ("function",), "lower_is_better": ("function", "detail")}

    @model_validator(mode="before")
    @classmethod
    def _name_it(cls, given: Any) -> Any:
        if isinstance(given, str):
            given = {"function" if ":" in given else "name": given}
        match given:
            case {"function": str(function)}:
                return {"name": function.rpartition(":")[2]} | given
            case {"detail": str(detail)}:
                return {"name": detail} | given
            case {"detail": _}:
                raise ValueError("`detail` must name one key of the learner's details_")
            case {"name": str(name)}:
                return given | {"name": name.casefold().replace("-", "_")}
        return given

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not (self.function or self.detail):
            if self.name not in METRICS | MEASURES:
                raise ValueError(unknown("metric", self.name, METRICS | MEASURES))
        elif self.name.casefold() in TAKEN_NAMES and not (self.name == self.detail in _DETAILS):
            raise ValueError(f"the name {self.name!r} is taken; give this metric another `name`")
        elif not (self.name.isidentifier() and self.name.isascii()):
            raise ValueError("a metric's name may have only the letters A to Z, digits and _")
        return self

    @property
    def needs_holdout(self) -> bool:
        return not (self.detail or self.name in (*MEASURES, TRAIN_ACCURACY.name))


class MethodEntry(Entry):
    method: Name | None = None
    estimator: Name | None = None
    latex: Text | None = None
    params: dict[str, Any] = Field(default={})
    encoding: Encoding | None = None
    queries: Name | None = None
    search: Grid = Field(default={})
    search_folds: Folds = 5
    search_metric: MetricEntry = MetricEntry(name="accuracy")
    search_trials: Annotated[int, Field(ge=1, le=MAX_COMBINATIONS)] | None = None
    sweep: Grid = Field(default={})

    _ALTERNATIVES: ClassVar = [("method", "estimator")]
    _NEEDS: ClassVar = {"queries": ("method",)} | dict.fromkeys(
        ["search_folds", "search_metric", "search_trials"], ("search",)
    )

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

    @field_validator("latex")
    @classmethod
    def _is_whole_latex(cls, latex: str | None) -> str | None:
        if latex and not latex.isprintable():  # in double quotes, YAML reads \t as a tab
            raise ValueError("must be one line in single quotes, as in '\\textsc{Mine}'")
        bare = re.sub(r"\\.", "", latex or "")
        depths = list(accumulate(((sign == "{") - (sign == "}") for sign in bare), initial=0))
        if min(depths) < 0 or depths[-1] or bare.count("$") % 2:
            raise ValueError("its braces and dollar signs must come in pairs")
        has_math_command = re.search(r"\\(\(|ensuremath)", latex or "")
        if not has_math_command and (stray := re.search("[_^]", "".join(bare.split("$")[::2]))):
            raise ValueError(
                f"{stray[0]} works only between dollar signs; in text, write \\{stray[0]}{{}}"
            )
        if stray := re.search("[%&#]", bare):
            raise ValueError(f"write \\{stray[0]} for {stray[0]}")
        return latex

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.method and self.method not in METHODS:
            raise ValueError(unknown("method", self.method, METHODS))
        if self.method and self.encoding:
            raise ValueError("`encoding` goes with `estimator`; a method's own goes in `params`")
        if twice := self.search.keys() & self.sweep.keys():
            raise ValueError(f"{min(twice)!r} cannot be both searched and swept")
        listed = {"search": {} if self.search_trials else self.search, "sweep": self.sweep}
        for key, values in listed.items():
            if (count := math.prod(map(len, values.values()))) > MAX_COMBINATIONS:
                advice = ", unless `search_trials` draws some" if key == "search" else ""
                raise ValueError(
                    f"`{key}` has {count:,} combinations; the limit is {MAX_COMBINATIONS:,}{advice}"
                )
        return self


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
        if self.draw == "published" and self.splitter != ShuffleSplit((40, 30, 30)):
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
            with suppress(pydantic.ValidationError):  # it is reported in its own place
                by_name[MetricEntry.model_validate(metric).name] = metric
        for method in methods:
            if isinstance(method, dict) and str(method.get("search_metric")) in by_name:
                method["search_metric"] = by_name[method["search_metric"]]
        return given
