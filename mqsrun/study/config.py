"""What a config may say, and how one is found and checked."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PrivateAttr,
    ValidationError,
    model_validator,
)

from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.sources.catalogue import lookup
from mqsrun.errors import InputError, unknown
from mqsrun.learners.registry import METHODS
from mqsrun.shipped import CONFIGS
from mqsrun.study.document import Place, read_document

MAX_SEEDS = 10_000

Name = Annotated[str, Field(min_length=1, max_length=200)]
Share = Annotated[float, Field(ge=0, le=100)]
Encoding = Literal["one-hot", "codes", "none"]


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class _Entry(_Section):
    """An item of `datasets` or `methods`."""

    name: Name
    _place: Place | None = PrivateAttr(None)  # None if it comes from the command line

    @property
    def is_in_file(self) -> bool:
        return self._place is not None

    def error(self, cause: object, *keys: str) -> InputError:
        return self._place.at(*keys).error(cause) if self._place else InputError(str(cause))


class DatasetEntry(ReadOptions, _Entry):
    path: Name | None = None  # without it, `name` is in the catalogue

    @model_validator(mode="before")
    @classmethod
    def _name_it(cls, given: Any) -> Any:
        if isinstance(given, str):
            given = {"path": given} if Path(given).suffix else {"name": given}
        if isinstance(given, dict) and isinstance(given.get("path"), str):
            return {"name": Path(given["path"]).stem} | given
        if isinstance(given, dict) and isinstance(given.get("name"), str):
            with suppress(InputError):  # a misspelt `path` is the likelier cause, and comes first
                return given | {"name": lookup(given["name"]).name}
        return given

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.path:
            lookup(self.name)
        return self

    @property
    def options(self) -> ReadOptions:
        given = self.model_fields_set & set(ReadOptions.model_fields)
        return ReadOptions(**{key: getattr(self, key) for key in given})


class MethodEntry(_Entry):
    method: Name | None = None
    estimator: Name | None = None
    params: dict[str, Any] = {}
    encoding: Encoding | None = None
    queries: Name | None = None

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
        if self.estimator and not re.fullmatch(r"[^:]+:[^:]+", self.estimator):
            raise ValueError(f'the estimator {self.estimator!r} must have the form "module:Class"')
        if self.method and self.method not in METHODS:
            raise ValueError(unknown("method", self.method, METHODS))
        if self.method and self.encoding:
            raise ValueError("`encoding` goes with `estimator`; a method's own goes in `params`")
        if self.estimator and self.queries:
            raise ValueError("`queries` goes with `method`, not with `estimator`")
        return self


class SplitSettings(_Section):
    train: Annotated[Share, Field(gt=0)] = 40
    tune: Share = 30
    holdout: Annotated[Share, Field(gt=0)] = 30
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
        if not math.isclose(sum(self.shares), 100, abs_tol=0.11):  # thirds may be rounded
            parts = " + ".join(f"{share:g}" for share in self.shares)
            raise ValueError(f"train, tune and holdout must add up to 100, not {parts}")
        if self.draw == "published" and (self.shares != (40, 30, 30) or self.stratify):
            raise ValueError("the published split is 40/30/30 and not stratified")
        return self

    @property
    def shares(self) -> tuple[float, float, float]:
        return self.train, self.tune, self.holdout


class Config(_Section):
    name: Name
    description: str = ""
    datasets: Annotated[tuple[DatasetEntry, ...], Field(min_length=1)]
    methods: Annotated[tuple[MethodEntry, ...], Field(min_length=1)]
    split: SplitSettings = SplitSettings()
    seeds: Annotated[int, Field(ge=1, le=MAX_SEEDS)] = 30
    coding: Literal["natural", "paper"] = "natural"
    alpha: Annotated[float, Field(gt=0, lt=1)] = 0.05
    compare_with_paper: bool = False

    _top: Place = PrivateAttr()

    @property
    def path(self) -> Path:
        return self._top.path

    def error(self, cause: object, *keys: str) -> InputError:
        return self._top.at(*keys).error(cause)


Entry = TypeVar("Entry", DatasetEntry, MethodEntry)
_SECTIONS: dict[str, type[BaseModel]] = {
    "datasets": DatasetEntry,
    "methods": MethodEntry,
    "split": SplitSettings,
}
# Where pydantic speaks of Python's types, say it in YAML's terms.
_CAUSES = {
    "missing": "this key is required",
    "model_type": "must be a mapping of keys to values",
    "dict_type": "must be a mapping of keys to values",
    "tuple_type": "must be a list, such as [a, b]",
    "too_short": "must not be empty",
}


def shipped_configs() -> dict[str, str]:
    """The names of the configs that come with mqsrun, each with its description."""
    paths = sorted(CONFIGS.glob("*.yaml"))
    return {path.stem: str(read_document(path)[0]["description"]) for path in paths}


def load_config(
    name_or_path: str | Path,
    *,
    datasets: Sequence[str] | None = None,
    methods: Sequence[str] | None = None,
    seeds: int | None = None,
) -> Config:
    """Read a config. `datasets` and `methods` pick from its entries, or name others."""
    config = _read(_find(name_or_path))
    changes: dict[str, Any] = {}
    if datasets is not None:
        changes["datasets"] = _picked(config.datasets, datasets, DatasetEntry, "data set")
    if methods is not None:
        changes["methods"] = _picked(config.methods, methods, MethodEntry, "method")
    if seeds is not None:
        if not 1 <= seeds <= MAX_SEEDS:
            raise InputError(f"seeds must be from 1 to {MAX_SEEDS:,}, not {seeds:,}")
        changes["seeds"] = seeds
    return config.model_copy(update=changes)


def _find(name_or_path: str | Path) -> Path:
    path = Path(name_or_path)
    if path.is_file():
        return path
    if path.suffix or len(path.parts) != 1:
        raise InputError(f"{path}: no such config file")
    shipped = {file.stem: file for file in CONFIGS.glob("*.yaml")}
    if path.name.casefold() not in shipped:
        raise InputError(unknown("config", path.name, sorted(shipped)))
    return shipped[path.name.casefold()]


def _read(path: Path) -> Config:
    content, top = read_document(path)
    if not isinstance(content, dict):
        raise top.error("a config is a mapping with the keys `datasets` and `methods`")
    try:
        config = Config.model_validate({"name": path.stem} | content)
    except ValidationError as error:
        raise _explained(error, top) from None
    config._top = top
    if config.name in (".", "..") or set(config.name) & set("/\\\0"):
        raise config.error("must be fit to name a folder", "name")
    _place_entries(config.datasets, top.at("datasets"))
    _place_entries(config.methods, top.at("methods"))
    return config


def _explained(error: ValidationError, top: Place) -> InputError:
    # A misspelt key also makes the right one go missing; the misspelling is the cause.
    first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
    keys, kind = first["loc"], first["type"]
    if kind == "extra_forbidden":
        section = _SECTIONS[str(keys[0])] if len(keys) > 1 else Config
        cause = unknown("key", str(keys[-1]), section.model_fields)
    elif kind == "value_error":
        cause = str(first["ctx"]["error"])
    else:
        given = "empty" if first["input"] is None else f"{first['input']!r:.60}"
        cause = _CAUSES.get(kind) or f"cannot be {given}: {first['msg'].replace('Input', 'it', 1)}"
    return top.at(*keys).error(cause)


def _place_entries(entries: Sequence[_Entry], place: Place) -> None:
    seen = set()
    for number, entry in enumerate(entries):
        entry._place = place.at(number)
        if entry.name.casefold() in seen:
            raise entry.error(f"{entry.name!r} is listed twice; give each entry its own `name`")
        seen.add(entry.name.casefold())


def _picked(
    entries: Sequence[Entry], names: Sequence[str], kind: type[Entry], noun: str
) -> tuple[Entry, ...]:
    listed = {entry.name.casefold(): entry for entry in entries}
    picked: dict[str, Entry] = {}
    for name in [names] if isinstance(names, str) else names:
        try:
            entry = listed.get(name.casefold()) or kind.model_validate(name)
        except ValidationError:
            raise InputError(unknown(noun, name, (entry.name for entry in entries))) from None
        picked[entry.name.casefold()] = listed.get(entry.name.casefold(), entry)
    if not picked:
        raise InputError(f"a study needs at least one {noun}")
    return tuple(picked.values())
