"""Files with a known hash, and where they are kept."""

import hashlib
import os
import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Self
from urllib.parse import unquote, urlsplit

from platformdirs import user_cache_path

from mqsrun.datasets import limits
from mqsrun.errors import InputError
from mqsrun.shipped import DATA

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
class File:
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
        try:
            self.verified(self.name, "mqsrun fetch")
        except NotFetched:
            return False
        return True

    def verified(self, what: str, command: str) -> Path:
        """The path, if the hash is right. For messages, `command` fetches the file of `what`."""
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

    def read(self, what: str, command: str) -> bytes:
        return self.verified(what, command).read_bytes()
