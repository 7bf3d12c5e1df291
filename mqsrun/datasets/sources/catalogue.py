"""The data sets known by name: where each comes from, where it is kept, how it is laid out.

`mqsrun list` and `mqsrun fetch` start quickly because this module needs no pandas.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import yaml

from mqsrun.datasets.sources.cache import File
from mqsrun.errors import InputError, unknown
from mqsrun.shipped import DATA

_MAX_BYTES = 20_000_000  # far above the largest catalogued file


@dataclass(frozen=True)
class Entry:
    """One data set. A column is nominal unless it is listed as numeric or ordered."""

    name: str
    title: str
    credit: str
    doi: str
    file: File
    columns: list[str]  # a name for every field, in the file's order
    split: tuple[File, ...] = ()  # the published train, tune and holdout rows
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

    @property
    def has_published_split(self) -> bool:
        return bool(self.split)


def _entry(name: str, facts: dict[str, Any], addresses: dict[str, str]) -> Entry:
    places = {"zip": facts.pop("zip"), "folder": facts.pop("folder")}

    def file(pin: dict[str, str], *routes: str) -> File:
        urls = tuple(addresses[route].format(file=pin["name"], **places) for route in routes)
        return File(pin["name"], pin["sha256"], urls, _MAX_BYTES)

    facts["file"] = file(facts["file"], "zip", "legacy")
    facts["split"] = tuple(file(pin, "split") for pin in facts.get("split", ()))
    return Entry(name, **facts)


def _read_catalogue() -> dict[str, Entry]:
    document = yaml.safe_load((DATA / "catalogue.yaml").read_bytes())
    return {
        name: _entry(name, facts, document["addresses"])
        for name, facts in document["datasets"].items()
    }


CATALOGUE: Mapping[str, Entry] = _read_catalogue()


def lookup(name: str) -> Entry:
    """The entry with this short name, title or alias, whatever its case and punctuation."""
    for entry in CATALOGUE.values():
        if _letters(name) in map(_letters, (entry.name, entry.title, *entry.aliases)):
            return entry
    raise InputError(unknown("data set", name, CATALOGUE))


def _letters(name: str) -> str:
    return re.sub(r"[-_+'() ]", "", name.casefold())
