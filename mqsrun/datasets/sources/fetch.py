"""Bringing the files that do not ship. Nothing else in mqsrun uses the network."""

import hashlib
import io
import os
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from urllib.parse import quote, urlsplit
from urllib.request import url2pathname
from zipfile import BadZipFile, ZipFile

from mqsrun.datasets.sources import openml, uci
from mqsrun.datasets.sources.cache import KnownFile, Pin, RepositoryId, is_web_address
from mqsrun.datasets.sources.catalogue import dataset_names, find
from mqsrun.datasets.sources.download import (
    MAX_REPLY_BYTES,
    Downloader,
    FetchError,
    GivenUp,
    WrongHash,
    parsed,
)
from mqsrun.errors import DownloadError, InputError, unknown
from mqsrun.files import write_whole
from mqsrun.phrases import counted, grouped

_REPOSITORIES = {"uci": uci.download, "openml": openml.download}

Causes = dict[str, FetchError]  # what went wrong at each address


def fetch(
    sources: Iterable[str | KnownFile],
    *,
    splits: bool,
    mirror: str | None = None,
    force: bool = False,
    on_file: Callable[[str, str], None] = lambda name, outcome: None,
) -> None:
    """Put data sets, and with `splits` their published splits, in the data folder.

    A source is a name such as car, glass or uci:53, or a file at an address. A mirror (by
    default $MQSRUN_MIRROR) replaces every other address. `on_file` hears each file's name and
    what happened to it. Every file is tried before one DownloadError reports the failures.
    """
    fetcher = _Fetcher(_checked(mirror or os.environ.get("MQSRUN_MIRROR")), force)
    for item in dict.fromkeys(item for source in sources for item in _items(source, splits)):
        outcome = (
            fetcher.file(item) if isinstance(item, KnownFile) else fetcher.from_repository(item)
        )
        on_file(item.name, outcome)
    if fetcher.failures:
        raise _error(fetcher.failures)


def _items(source: str | KnownFile, splits: bool) -> list[KnownFile | RepositoryId]:
    if isinstance(source, KnownFile):
        return [source]
    if not (found := find(source)):
        raise InputError(unknown("data set", source, dataset_names()))
    if isinstance(found, RepositoryId):
        return [found]
    return [found.file, *(found.split if splits else ())]


@dataclass
class _Fetcher:
    mirror: str | None
    force: bool
    downloader: Downloader = field(default_factory=Downloader)
    failures: dict[str, Causes] = field(default_factory=dict)  # by the file's name

    def file(self, file: KnownFile, advice: str = "") -> str:
        """Try each address until one gives the right hash. `advice` is added to a wrong hash."""
        if file.is_shipped:
            return "shipped with mqsrun"
        if file.is_here() and not self.force:
            return "already here"
        names = filter(None, [file.original_name, file.name])
        causes: Causes = {}
        for address in map(self._in_mirror, names) if self.mirror else file.addresses:
            try:
                content = self._get(address, file.max_bytes)
                if address.endswith(".zip") and not file.original_name:
                    content = _member(content, file)
                _check_hash(hashlib.sha256(content).hexdigest(), file.sha256, advice)
            except FetchError as failure:
                causes[address] = failure
            else:
                write_whole(file.path, content)
                return "fetched"
        self.failures[file.name] = causes
        return "failed"

    def from_repository(self, name: RepositoryId) -> str:
        """The pin is written last, so that a failure leaves none."""
        old = name.stored_pin() if name.pin_path.exists() else None
        advice = f". If its source has changed it, delete {name.pin_path} to accept that"
        if old and not name.is_outdated(old):
            return self.file(name.file_of(old), advice)
        client = self.downloader
        try:
            if self.mirror:
                client.address = self._in_mirror(name.pin_path.name)
                pin, content = parsed(self._get(client.address, MAX_REPLY_BYTES), Pin), None
            else:
                pin, content = _REPOSITORIES[name.repository](name.number, client)
            if name.is_outdated(pin):
                raise FetchError("this pin is too old")
            if old:
                _check_hash(pin.sha256, old.sha256, advice)
            if content is not None:
                write_whole(name.file_of(pin).path, content)
            elif self.file(name.file_of(pin)) == "failed":
                return "failed"
        except FetchError as failure:
            if self.mirror and not isinstance(failure, GivenUp):
                failure.args = (f"{failure} (a fetch without a mirror writes this file)",)
            self.failures[name.name] = {client.address: failure}
            return "failed"
        write_whole(name.pin_path, pin.model_dump_json(indent=2))
        return "fetched"

    def _in_mirror(self, name: str) -> str:
        assert self.mirror
        return f"{self.mirror.rstrip('/')}/{quote(name) if is_web_address(self.mirror) else name}"

    def _get(self, address: str, max_bytes: int) -> bytes:
        if is_web_address(address):
            return self.downloader.get(address, max_bytes)
        try:
            with Path(address).open("rb") as source:
                size = os.fstat(source.fileno()).st_size
                return source.read(min(size, max_bytes))  # anything longer fails by its hash
        except OSError as error:
            raise FetchError(error.strerror) from error


def _check_hash(found: str, expected: str, advice: str) -> None:
    if found != expected:
        raise WrongHash(f"wrong SHA-256: got {found}, expected {expected}{advice}")


def _checked(mirror: str | None) -> str | None:
    """The mirror as a folder or a web address."""
    if not mirror or "://" not in mirror:
        return mirror and str(Path(mirror).expanduser())
    with suppress(ValueError):
        if (address := urlsplit(mirror)).scheme == "file":
            return url2pathname(address.path)
    if not is_web_address(mirror):
        raise InputError(f"the mirror {mirror} must be a folder or an http or https address")
    return mirror


def _member(archive: bytes, file: KnownFile) -> bytes:
    try:
        with ZipFile(io.BytesIO(archive)) as members:
            for member in members.namelist():
                if PurePosixPath(member).name == file.name:
                    return members.open(member).read(file.max_bytes)
    except (BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        raise FetchError(f"not a readable zip archive: {error}") from error
    raise FetchError(f"the zip archive has no {file.name}")


def _error(failures: dict[str, Causes]) -> DownloadError:
    causes = [pair for each in failures.values() for pair in each.items()]
    tried = {f"{url}: {cause}": cause for url, cause in causes if not isinstance(cause, GivenUp)}
    untried = grouped(
        (str(next(iter(each.values()))), name)
        for name, each in failures.items()
        if all(isinstance(cause, GivenUp) for cause in each.values())
    )
    lines = [f"could not fetch {counted(len(failures), 'file')}", *tried]
    lines += [f"not tried, after the failures at {at}: {', '.join(untried[at])}" for at in untried]
    changed = [line for line, cause in tried.items() if isinstance(cause, WrongHash)]
    return DownloadError("\n  ".join(lines), changed)
