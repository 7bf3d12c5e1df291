"""The data sets that have a name: in catalogue.yaml, in a shipped config, or as uci:53 has.

One such as uci:53 has no hash in advance. So its first fetch writes a pin: the data's hash, and
what the repository said of the columns. From then on only the pin counts, so that a change at the
repository cannot change a study.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from pydantic import BaseModel, Field, ValidationError

from mqsrun.datasets.formats.file import stem
from mqsrun.datasets.sources.cache import SHA256, KnownFile, NotFetched, data_folder, name_in
from mqsrun.errors import InputError
from mqsrun.shipped import CONFIGS, DATA

_MAX_BYTES = 20_000_000  # far above the largest catalogued file
_ENDINGS = {"uci": "csv", "openml": "arff"}


@dataclass(frozen=True)
class Named:
    """A data set's file, and what its source says of it."""

    name: str
    title: str
    credit: str
    file: KnownFile
    split: tuple[KnownFile, ...] = ()  # the published train, tune and holdout rows
    aliases: Sequence[str] = ()
    keys: dict[str, Any] = field(default_factory=dict)  # of its entry in a shipped config
    warnings: Sequence[str] = ()

    targets: Sequence[str] = ()
    features: Sequence[str] | None = None  # if they are listed, other columns are left out
    drop: Sequence[str] = ()
    nominal: Sequence[str] = ()
    numeric: Sequence[str] = ()
    ordered: Mapping[str, Sequence[str]] = field(default_factory=dict)
    missing: Sequence[str] | None = None  # if they are listed, no other text is a marker

    # The form of a catalogued file.
    columns: Sequence[str] = ()  # a name for every field
    encoding: str = "ascii"
    separator: str = ","
    header: bool = False
    letters: bool = False  # the last field holds one column in each of its letters


class Pin(BaseModel):
    """The fields after the first three are those of `Named`."""

    format: int = 1  # from 2 on, an OpenML pin heeds the columns that the description excludes
    url: str = Field(pattern="(?i)^https?://[^/]")
    sha256: str = Field(pattern=SHA256)
    title: str
    credit: str
    targets: list[str]
    features: list[str]
    nominal: list[str] = []
    numeric: list[str] = []
    missing: list[str] | None = None
    warnings: list[str] = []


class RepositoryId(NamedTuple):
    """A data set's number in a repository."""

    repository: str
    number: int

    @property
    def name(self) -> str:
        return f"{self.repository}:{self.number}"

    @property
    def pin_path(self) -> Path:
        return data_folder() / f"{self.repository}-{self.number}.json"

    def stored_pin(self) -> Pin | None:
        try:
            return Pin.model_validate_json(self.pin_path.read_bytes())
        except FileNotFoundError:
            return None
        except (OSError, ValidationError):
            raise InputError(
                f"{self.pin_path} is damaged; delete it and run `mqsrun fetch {self.name}`"
            ) from None

    def is_outdated(self, pin: Pin) -> bool:
        return self.repository == "openml" and pin.format < 2

    def pin(self) -> Pin:
        command = f"`mqsrun fetch {self.name}`"
        if not (pin := self.stored_pin()):
            raise NotFetched(f"the data set {self.name} is not here; {command} downloads it")
        if self.is_outdated(pin):
            cause = "is too old to know which columns OpenML excludes"
            raise NotFetched(f"the pin of {self.name} {cause}; {command} renews it")
        return pin

    def named(self, pin: Pin) -> Named:
        name = f"{self.pin_path.stem}.{_ENDINGS[self.repository]}"
        facts = pin.model_dump(exclude={"format", "url", "sha256"})
        return Named(self.name, file=KnownFile(name, pin.sha256, (pin.url,)), **facts)


def _catalogued(name: str, facts: dict[str, Any], addresses: dict[str, str]) -> Named:
    places = {"zip": facts.pop("zip"), "folder": facts.pop("folder")}

    def file(pin: dict[str, str], *routes: str) -> KnownFile:
        urls = tuple(addresses[route].format(file=pin["name"], **places) for route in routes)
        return KnownFile(pin["name"], pin["sha256"], urls, _MAX_BYTES)

    facts["file"] = file(facts["file"], "zip", "legacy")
    facts["split"] = tuple(file(pin, "split") for pin in facts.get("split", ()))
    source = f"UCI Machine Learning Repository, doi:{facts.pop('doi')}"
    facts["credit"] = f"{facts['title']}, {facts['credit']}, {source}"
    if facts.get("numeric") == "all":
        facts["numeric"] = facts["columns"]
    usual = {"targets": ["class"], "nominal": facts["columns"], "missing": ["?"]}
    return Named(name, **usual | facts)


_DOCUMENT = yaml.safe_load((DATA / "catalogue.yaml").read_bytes())
CATALOGUE = {
    name: _catalogued(name, facts, _DOCUMENT["addresses"])
    for name, facts in _DOCUMENT["datasets"].items()
}


def config_names() -> list[str]:
    return sorted(path.stem for path in CONFIGS.glob("*.yaml"))


@cache
def _in_configs() -> list[Named]:
    found = []
    for config in config_names():
        content = (CONFIGS / f"{config}.yaml").read_bytes()
        for keys in yaml.safe_load(content)["datasets"] if b"url:" in content else ():
            if not isinstance(keys, dict) or "url" not in keys:
                continue
            name, credit = keys.get("name") or stem(name_in(keys["url"])), keys["credit"]
            title = f"{credit.partition(',')[0]} (in {config})"
            file = KnownFile.at(keys["url"], keys["sha256"])
            found.append(Named(name, title, credit, file, keys=keys, drop=keys.get("drop", ())))
    return found


def dataset_names() -> list[str]:
    return [*CATALOGUE, *(entry.name for entry in _in_configs())]


def known() -> list[Named]:
    """With those of the repositories that have been fetched."""
    paths = sorted(data_folder().glob("*.json"))
    matches = (re.fullmatch(r"(uci|openml)-([0-9]+)", path.stem) for path in paths)
    ids = [RepositoryId(match[1], int(match[2])) for match in matches if match]
    pinned = [each.named(pin) for each in ids if (pin := each.stored_pin())]
    return [*CATALOGUE.values(), *_in_configs(), *pinned]


def find(name: str) -> Named | RepositoryId | None:
    """By its short name, title or alias, in any case and punctuation; or as in uci:53."""
    for entries in CATALOGUE.values, _in_configs:  # the configs are read only if need be
        for entry in entries():
            if _letters(name) in map(_letters, (entry.name, entry.title, *entry.aliases)):
                return entry
    repository, colon, number = _letters(name).partition(":")
    if not colon or repository not in _ENDINGS:
        return None
    if not re.fullmatch(r"[^:]*: *[0-9]{1,9} *", name):
        raise InputError(
            f"{name!r}: give the number from the address of the data set's web page, as in "
            "uci:53 or openml:31"
        )
    return RepositoryId(repository, int(number))


def _letters(name: str) -> str:
    return re.sub(r"[-_+'() ]", "", name.casefold())
