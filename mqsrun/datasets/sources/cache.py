"""The data folder, whose files each have a known hash."""

import hashlib
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Self
from urllib.parse import unquote, urlsplit

from platformdirs import user_cache_path

from mqsrun.datasets import limits
from mqsrun.errors import InputError
from mqsrun.shipped import DATA

SHA256 = r"^[0-9a-fA-F]{64}$"
_MAX_NAME = 100  # characters, to stay within the limits of file systems


class NotFetched(InputError):
    """A file is needed that `mqsrun fetch` has not brought yet."""


def data_folder() -> Path:
    """Where downloads are kept."""
    return Path(os.environ.get("MQSRUN_DATA") or user_cache_path("mqsrun")).expanduser()


def is_web_address(text: str) -> bool:
    with suppress(ValueError):
        return (address := urlsplit(text)).scheme in ("http", "https") and bool(address.hostname)
    return False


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

    def matches(self, content: bytes) -> bool:
        return hashlib.sha256(content).hexdigest() == self.sha256

    def is_here(self) -> bool:
        with suppress(OSError):
            return self.matches(self.path.read_bytes())
        return False

    def verified(self, what: str, command: str = "mqsrun fetch") -> Path:
        """The path, if the hash is right. An error calls the file `what`, and advises `command`."""
        if not os.access(self.path, os.R_OK):
            raise NotFetched(f"{what} is not here ({self.path}); `{command}` downloads it")
        if not self.is_here():
            cure = "install mqsrun again" if self.is_shipped else f"`{command}` replaces it"
            raise NotFetched(f"{what} is damaged ({self.path} has the wrong SHA-256); {cure}")
        return self.path
