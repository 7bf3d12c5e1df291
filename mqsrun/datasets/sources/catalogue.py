"""The data sets known by name. Each has a `name`, a `title`, a `file` and perhaps a `split`.

`mqsrun list` and `mqsrun fetch` start quickly because this module needs no pandas.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal

import yaml

from mqsrun.datasets.formats.file import stem
from mqsrun.datasets.sources.cache import KnownFile, RepositoryId, name_in
from mqsrun.shipped import CONFIGS, DATA

_MAX_BYTES = 20_000_000  # far above the largest catalogued file


@dataclass(frozen=True)
class Catalogued:
    """A data set of catalogue.yaml. A column is nominal unless it is numeric or ordered."""

    name: str
    title: str
    credit: str
    doi: str
    file: KnownFile
    columns: list[str]  # a name for every field, in the file's order
    split: tuple[KnownFile, ...] = ()  # the published train, tune and holdout rows
    aliases: list[str] = field(default_factory=list)
    target: str = "class"
    drop: list[str] = field(default_factory=list)
    numeric: list[str] | Literal["all"] = field(default_factory=list)
    ordered: dict[str, list[str]] = field(default_factory=dict)
    missing: list[str] = field(default_factory=lambda: ["?"])
    encoding: str = "ascii"
    separator: str = ","
    header: bool = False
    letters: bool = False  # the last field holds one column in each of its letters

    @property
    def citation(self) -> str:
        return f"{self.title}, {self.credit}, UCI Machine Learning Repository, doi:{self.doi}"


@dataclass(frozen=True)
class Declared:
    """A data set that a shipped config declares by its address."""

    name: str
    title: str
    file: KnownFile
    keys: dict[str, Any]  # of its entry: `url`, `sha256`, `credit` and any `drop`
    split = aliases = ()


Named = Catalogued | Declared | RepositoryId


def _entry(name: str, facts: dict[str, Any], addresses: dict[str, str]) -> Catalogued:
    places = {"zip": facts.pop("zip"), "folder": facts.pop("folder")}

    def file(pin: dict[str, str], *routes: str) -> KnownFile:
        urls = tuple(addresses[route].format(file=pin["name"], **places) for route in routes)
        return KnownFile(pin["name"], pin["sha256"], urls, _MAX_BYTES)

    facts["file"] = file(facts["file"], "zip", "legacy")
    facts["split"] = tuple(file(pin, "split") for pin in facts.get("split", ()))
    return Catalogued(name, **facts)


def _read_catalogue() -> dict[str, Catalogued]:
    document = yaml.safe_load((DATA / "catalogue.yaml").read_bytes())
    return {
        name: _entry(name, facts, document["addresses"])
        for name, facts in document["datasets"].items()
    }


CATALOGUE: Mapping[str, Catalogued] = _read_catalogue()


def config_names() -> list[str]:
    return sorted(path.stem for path in CONFIGS.glob("*.yaml"))


@cache
def _declared() -> list[Declared]:
    found = []
    for config in config_names():
        content = (CONFIGS / f"{config}.yaml").read_bytes()
        for keys in yaml.safe_load(content)["datasets"] if b"url:" in content else ():
            if isinstance(keys, dict) and "url" in keys:
                name = keys.get("name") or stem(name_in(keys["url"]))
                title = f"{keys['credit'].partition(',')[0]} (in {config})"
                found.append(Declared(name, title, KnownFile.at(keys["url"], keys["sha256"]), keys))
    return found


def known() -> Iterator[Catalogued | Declared]:
    yield from CATALOGUE.values()
    yield from _declared()


def dataset_names() -> list[str]:
    return [entry.name for entry in known()]


def find(name: str) -> Named | None:
    """By its short name, title or alias, in any case and punctuation; or as in uci:53."""
    for entry in known():
        if _letters(name) in map(_letters, (entry.name, entry.title, *entry.aliases)):
            return entry
    return RepositoryId.parse(name)


def _letters(name: str) -> str:
    return re.sub(r"[-_+'() ]", "", name.casefold())
