"""The data sets known by name: where each comes from, where it is kept, how it is laid out.

`mqsrun list` and `mqsrun fetch` start quickly because this module needs no pandas.
"""

import hashlib
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import yaml

from mqsrun.errors import InputError, unknown
from mqsrun.shipped import DATA


class NotFetched(InputError):
    """A catalogued file is needed that `mqsrun fetch` has not brought yet."""


def data_folder() -> Path:
    """Where downloads are kept."""
    if chosen := os.environ.get("MQSRUN_DATA"):
        return Path(chosen).expanduser()
    from pooch import os_cache  # slow to import

    return os_cache("mqsrun")


@dataclass(frozen=True)
class File:
    """A file with known content, and the addresses to try for it in turn."""

    name: str
    sha256: str
    addresses: tuple[str, ...]

    @property
    def is_shipped(self) -> bool:
        return (DATA / self.name).is_file()

    @property
    def path(self) -> Path:
        return (DATA if self.is_shipped else data_folder()) / self.name

    def matches(self, content: bytes) -> bool:
        return hashlib.sha256(content).hexdigest() == self.sha256

    def is_here(self) -> bool:
        try:
            return self.matches(self.path.read_bytes())
        except OSError:
            return False

    def read(self, what: str, command: str) -> bytes:
        """The verified content. For messages, `what` names it and `command` fetches it."""
        try:
            content = self.path.read_bytes()
        except OSError as error:
            raise NotFetched(
                f"{what} is not here ({self.path}: {error.strerror}); `{command}` downloads it"
            ) from error
        if not self.matches(content):
            cure = "install mqsrun again" if self.is_shipped else f"`{command}` replaces it"
            raise NotFetched(f"{what} is damaged ({self.path} has the wrong SHA-256); {cure}")
        return content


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
    def is_shipped(self) -> bool:
        return self.file.is_shipped

    @property
    def has_published_split(self) -> bool:
        return bool(self.split)

    def is_here(self) -> bool:
        return self.file.is_here()


def _entry(name: str, facts: dict[str, Any], addresses: dict[str, str]) -> Entry:
    places = {"zip": facts.pop("zip"), "folder": facts.pop("folder")}

    def file(pin: dict[str, str], *routes: str) -> File:
        urls = tuple(addresses[route].format(file=pin["name"], **places) for route in routes)
        return File(pin["name"], pin["sha256"], urls)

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
