"""Bringing the files that do not ship. Nothing else in mqsrun uses the network."""

import hashlib
import io
import os
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path, PurePosixPath
from urllib.parse import quote, urlsplit
from urllib.request import url2pathname
from zipfile import BadZipFile, ZipFile

from mqsrun.datasets import limits
from mqsrun.datasets.sources.cache import KnownFile, is_web_address
from mqsrun.datasets.sources.catalogue import Pin, RepositoryId, dataset_names, find
from mqsrun.datasets.sources.download import Downloader, FetchError, GivenUp, WrongHash, parsed
from mqsrun.datasets.sources.repositories import from_openml, from_uci
from mqsrun.errors import DownloadError, InputError, unknown
from mqsrun.files import write_whole
from mqsrun.phrases import counted

_REPOSITORIES = {"uci": from_uci, "openml": from_openml}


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
    fetcher = _Fetcher(mirror or os.environ.get("MQSRUN_MIRROR", ""), force)
    for item in dict.fromkeys(item for source in sources for item in _items(source, splits)):
        outcome = fetcher.file(item) if isinstance(item, KnownFile) else fetcher.pinned(item)
        on_file(item.name, outcome)
    if fetcher.failures:
        raise _error(fetcher.failures)


def _items(source: str | KnownFile, splits: bool) -> list[KnownFile | RepositoryId]:
    if not (found := find(source) if isinstance(source, str) else source):
        raise InputError(unknown("data set", str(source), dataset_names()))
    if isinstance(found, KnownFile | RepositoryId):
        return [found]
    return [found.file, *(found.split if splits else ())]


class _Fetcher:
    def __init__(self, mirror: str, force: bool) -> None:
        if mirror.startswith("file://"):
            mirror = url2pathname(urlsplit(mirror).path)
        if "://" in mirror and not is_web_address(mirror):
            raise InputError(f"the mirror {mirror} must be a folder or an http or https address")
        self.mirror, self.force, self.client = mirror, force, Downloader()
        self.failures: dict[str, dict[str, FetchError]] = {}  # by the file, and by the address

    def file(self, file: KnownFile, advice: str = "") -> str:
        """Try each address until one gives the right hash. `advice` is added to a wrong hash."""
        if file.is_shipped:
            return "shipped with mqsrun"
        if file.is_here() and not self.force:
            return "already here"
        names, causes = filter(None, [file.original_name, file.name]), {}
        get = self._mirrored if self.mirror else self.client.get
        for place in names if self.mirror else file.addresses:
            try:
                content = get(place, file.max_bytes)
                if place.endswith(".zip") and not file.original_name:
                    content = _member(content, file)
                _check_hash(hashlib.sha256(content).hexdigest(), file.sha256, advice)
            except FetchError as failure:
                causes[self.client.address] = failure
            else:
                write_whole(file.path, content)
                return "fetched"
        self.failures[file.name] = causes
        return "failed"

    def pinned(self, name: RepositoryId) -> str:
        """The pin is written last, so that a failure leaves none."""
        advice = f". If its source has changed it, delete {name.pin_path} to accept that"
        if (old := name.stored_pin()) and not name.is_outdated(old):
            return self.file(name.named(old).file, advice)
        try:
            if self.mirror:
                pin, content = parsed(self._mirrored(name.pin_path.name), Pin), None
            else:
                pin, content = _REPOSITORIES[name.repository](name.number, self.client)
            if name.is_outdated(pin):
                raise FetchError("this pin is too old; a fetch without a mirror renews it")
            _check_hash(pin.sha256, (old or pin).sha256, advice)
        except FetchError as failure:
            self.failures[name.name] = {self.client.address: failure}
            return "failed"
        if content:
            write_whole(name.named(pin).file.path, content)
        elif self.file(name.named(pin).file) == "failed":
            return "failed"
        write_whole(name.pin_path, pin.model_dump_json(indent=2))
        return "fetched"

    def _mirrored(self, name: str, max_bytes: int = limits.BYTES) -> bytes:
        if is_web_address(self.mirror):
            return self.client.get(f"{self.mirror.rstrip('/')}/{quote(name)}", max_bytes)
        self.client.address = str(path := Path(self.mirror, name).expanduser())
        try:
            with path.open("rb") as source:  # anything longer fails by its hash
                return source.read(min(path.stat().st_size, max_bytes))
        except OSError as error:
            raise FetchError(str(error.strerror)) from error


def _check_hash(found: str, expected: str, advice: str) -> None:
    if found != expected:
        raise WrongHash(f"wrong SHA-256: got {found}, expected {expected}{advice}")


def _member(archive: bytes, file: KnownFile) -> bytes:
    try:
        with ZipFile(io.BytesIO(archive)) as members:
            for member in members.namelist():
                if PurePosixPath(member).name == file.name:
                    return members.open(member).read(file.max_bytes)
    except (BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        raise FetchError(f"not a readable zip archive: {error}") from error
    raise FetchError(f"the zip archive has no {file.name}")


def _error(failures: dict[str, dict[str, FetchError]]) -> DownloadError:
    tried: dict[str, FetchError] = {}
    untried = []
    for name, causes in failures.items():
        lines = {f"{at}: {why}": why for at, why in causes.items() if not isinstance(why, GivenUp)}
        tried |= lines
        untried += [] if lines else [name]
    message = "\n  ".join([f"could not fetch {counted(len(failures), 'file')}", *tried])
    if untried:
        message += f"\n  not tried, after those failures: {', '.join(untried)}"
    return DownloadError(message, [line for line in tried if isinstance(tried[line], WrongHash)])
