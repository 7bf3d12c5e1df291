"""The data folder: the files in it, each with a known hash, and the pins.

A data set such as uci:53 has no hash in advance. So its first fetch writes a pin: the data's hash,
and what the repository said of the columns. From then on only the pin counts, so that a change at
the repository cannot change a study.
"""

import hashlib
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Annotated, Self
from urllib.parse import unquote, urlsplit

from platformdirs import user_cache_path
from pydantic import BaseModel, Field, ValidationError, field_validator

from mqsrun.datasets import limits
from mqsrun.errors import InputError
from mqsrun.shipped import DATA

SHA256 = r"^[0-9a-fA-F]{64}$"
_ENDINGS = {"uci": "csv", "openml": "arff"}
_MAX_NAME = 100  # characters, to stay within the limits of file systems


class NotFetched(InputError):
    """A file is needed that `mqsrun fetch` has not brought yet."""


def data_folder() -> Path:
    """Where downloads are kept."""
    chosen = os.environ.get("MQSRUN_DATA")
    return Path(chosen).expanduser() if chosen else user_cache_path("mqsrun")


def is_web_address(text: str) -> bool:
    try:
        address = urlsplit(text)
    except ValueError:
        return False
    return address.scheme in ("http", "https") and bool(address.hostname)


def name_in(url: str) -> str:
    """The name of the file at an address."""
    return PurePosixPath(unquote(urlsplit(url).path)).name or "download"


@dataclass(frozen=True)
class KnownFile:
    """A file with known content, and the addresses to try for it in turn."""

    name: str
    sha256: str
    addresses: tuple[str, ...]
    max_bytes: int = limits.BYTES
    original_name: str | None = None  # if it is kept under another; a mirror may use either

    @classmethod
    def at(cls, url: str, sha256: str) -> Self:
        """Many addresses end in the same name, so the hash becomes part of ours."""
        name, sha256 = name_in(url), sha256.lower()
        portable = re.sub(r"[^A-Za-z0-9._-]", "_", name)[-_MAX_NAME:]
        return cls(f"{sha256[:12]}-{portable}", sha256, (url,), original_name=name)

    @property
    def is_shipped(self) -> bool:
        return (DATA / self.name).is_file()

    @property
    def path(self) -> Path:
        return (DATA if self.is_shipped else data_folder()) / self.name

    def is_here(self) -> bool:
        with suppress(NotFetched):
            return bool(self.verified(self.name))
        return False

    def verified(self, what: str, command: str = "mqsrun fetch") -> Path:
        """The path, if the hash is right. An error calls the file `what`, and advises `command`."""
        try:
            with self.path.open("rb") as file:
                found = hashlib.file_digest(file, "sha256").hexdigest()
        except OSError as error:
            raise NotFetched(
                f"{what} is not here ({self.path}: {error.strerror}); `{command}` downloads it"
            ) from error
        if found != self.sha256:
            cure = "install mqsrun again" if self.is_shipped else f"`{command}` replaces it"
            raise NotFetched(f"{what} is damaged ({self.path} has the wrong SHA-256); {cure}")
        return self.path


class Pin(BaseModel):
    format: int = 1  # from 2 on, an OpenML pin heeds the columns that the description excludes
    url: str
    sha256: Annotated[str, Field(pattern=SHA256)]
    title: str
    credit: str
    targets: list[str]
    features: list[str]  # every other column is an ID or a remark, and is left out
    nominal: list[str] = []  # these three are for a file that does not declare them itself
    numeric: list[str] = []
    missing: list[str] | None = None
    warnings: list[str] = []

    @field_validator("url")
    @classmethod
    def _on_the_web(cls, url: str) -> str:
        if not is_web_address(url):
            raise ValueError("must be an http or https address")
        return url


@dataclass(frozen=True)
class RepositoryId:
    """A data set that is named by its number in a repository, as uci:53 is."""

    repository: str
    number: int
    split = ()

    @classmethod
    def parse(cls, name: str) -> Self | None:
        """None if the name does not start with a repository's."""
        repository, colon, number = (part.strip() for part in name.casefold().partition(":"))
        if not colon or repository not in _ENDINGS:
            return None
        if not re.fullmatch(r"[0-9]{1,9}", number):
            raise InputError(
                f"{name!r}: give the number from the address of the data set's web page, as in "
                "uci:53 or openml:31"
            )
        return cls(repository, int(number))

    @property
    def name(self) -> str:
        return f"{self.repository}:{self.number}"

    @property
    def title(self) -> str:
        return self.stored_pin().title

    @property
    def file(self) -> KnownFile:
        return self.file_of(self.stored_pin())

    @property
    def pin_path(self) -> Path:
        return data_folder() / f"{self.repository}-{self.number}.json"

    def pin(self) -> Pin:
        if self.is_outdated(pin := self.stored_pin()):
            raise NotFetched(
                f"the pin of {self.name} is too old to know which columns OpenML excludes; "
                f"`mqsrun fetch {self.name}` renews it"
            )
        return pin

    def stored_pin(self) -> Pin:
        try:
            return Pin.model_validate_json(self.pin_path.read_bytes())
        except FileNotFoundError:
            raise NotFetched(
                f"the data set {self.name} is not here; `mqsrun fetch {self.name}` downloads it"
            ) from None
        except OSError as error:
            raise InputError(f"{self.pin_path}: cannot be read: {error.strerror}") from error
        except ValidationError:
            raise InputError(
                f"{self.pin_path} is damaged; delete it and run `mqsrun fetch {self.name}`"
            ) from None

    def is_outdated(self, pin: Pin) -> bool:
        return self.repository == "openml" and pin.format < 2

    def file_of(self, pin: Pin) -> KnownFile:
        name = f"{self.pin_path.stem}.{_ENDINGS[self.repository]}"
        return KnownFile(name, pin.sha256, (pin.url,))


def pinned() -> list[RepositoryId]:
    """The data sets of repositories that have been fetched."""
    names = (path.stem for path in data_folder().glob("*.json"))
    found = (re.fullmatch(rf"({'|'.join(_ENDINGS)})-([0-9]+)", name) for name in sorted(names))
    return [RepositoryId(match[1], int(match[2])) for match in found if match]
