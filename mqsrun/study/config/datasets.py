"""What an item of `datasets` may say."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    Field,
    field_validator,
    model_validator,
)

from mqsrun.datasets.formats.file import stem
from mqsrun.datasets.options import ReadOptions
from mqsrun.datasets.sources.cache import SHA256, File, RepositoryId, is_web_address, name_in
from mqsrun.datasets.sources.catalogue import lookup
from mqsrun.datasets.sources.patterns import is_pattern, matching_files
from mqsrun.errors import InputError
from mqsrun.study.config.entry import Entry, Name, Text

Number = Annotated[int, Field(ge=0, lt=10**9)]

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
