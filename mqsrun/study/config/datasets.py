"""What an item of `datasets` may say."""

import re
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from mqsrun.datasets.formats.file import stem
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.sources.cache import SHA256, KnownFile, is_web_address, name_in
from mqsrun.datasets.sources.catalogue import (
    CATALOGUE,
    Named,
    RepositoryId,
    config_names,
    dataset_names,
    find,
)
from mqsrun.datasets.sources.patterns import is_pattern, matching_files
from mqsrun.errors import unknown
from mqsrun.study.config.entry import Entry, Name, Text, is_reference

Number = Annotated[int, Field(ge=0, lt=10**9)]

_SOURCES = ("path", "url", "uci", "openml", "generator")
_OF_GENERATORS = {"name", "generator", "params", "credit", "positive"}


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

    @model_validator(mode="before")
    @classmethod
    def _name_it(cls, given: Any, info: ValidationInfo) -> Any:
        """The context, if any, is the folder in which files are looked for."""
        if isinstance(given, str):
            is_file = Path(given).suffix or is_pattern(given)
            if is_file and isinstance(find(given), Named):  # a name such as heart.c
                is_file = Path(info.context or "", given).is_file()
            given = {"url" if "://" in given else "path" if is_file else "name": given}
        if not isinstance(given, dict):
            return given
        for key in _SOURCES:
            if isinstance(given.get(key), str | int):
                return {"name": _default_name(key, str(given[key]))} | given
        if isinstance(given.get("name"), str) and (found := find(given["name"])):
            given = given | {"name": found.name}
            if isinstance(found, RepositoryId):
                return given | {found.repository: found.number}
            if found.keys:
                return found.keys | given | _with_drop(found.keys, given)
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
            raise ValueError("give only one of `path`, `url`, `uci`, `openml` and `generator`")
        self._check_generator()
        if self.url and not is_web_address(self.url):
            raise ValueError("`url` must be an http or https address; for a file, use `path`")
        if self.url and not self.sha256:
            raise ValueError("a `url` needs a `sha256`, which `sha256sum FILE` prints for the file")
        if self.path and is_web_address(self.path):
            raise ValueError("give an address as `url`, with a `sha256`")
        if self.is_collection and (stray := self.model_fields_set - {"name"}):
            raise ValueError(f"`{min(stray)}` goes with one data set, not with all of {self.name}")
        if self.is_catalogued and not self.is_collection and self.name not in CATALOGUE:
            raise ValueError(unknown("data set", self.name, dataset_names() + config_names()))
        if self.sha256 and not (self.url or self.repository_id):
            raise ValueError("`sha256` goes with `url`, `uci` or `openml`")
        if self.folds and self.holdout:
            raise ValueError("give either `folds` or `holdout`, not both")
        if self.holdout and self.path and Path(self.holdout) == Path(self.path):
            raise ValueError("`holdout` must be another file than `path`")
        return self

    def _check_generator(self) -> None:
        if not self.generator:
            if "params" in self.model_fields_set:
                raise ValueError("`params` goes with `generator`")
        elif not is_reference(self.generator):
            raise ValueError('`generator` must have the form "module:function"')
        elif stray := self.model_fields_set - _OF_GENERATORS:
            raise ValueError(f"`{min(stray)}` goes with a file, not with `generator`")

    @property
    def is_collection(self) -> bool:
        """Whether it stands for all the data sets of a shipped config."""
        return self.is_catalogued and self.name.casefold() in config_names()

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


def _with_drop(shipped: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """A user's `drop` adds to the shipped one, as it does for a catalogued data set."""
    drop = given.get("drop")
    return {"drop": [*shipped.get("drop", ()), *drop]} if isinstance(drop, list) else {}


def _default_name(key: str, value: str) -> str:
    if key == "generator":
        return value.rpartition(":")[2] or key
    if key == "url":
        return stem(name_in(value)) if is_web_address(value) else "url"
    return stem(value) if key == "path" else f"{key}:{value}"
